/** Clusters and pools by name. Where several clusters have one name, each also gets its project and location. */
import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { clusterOf, idOf, shortName } from "../../../shared/api/core/vocabulary.ts";
import { clusterAddress } from "../client/address.ts";
import { useSome } from "./text.tsx";

export const NamesakesContext = createContext<string[]>([]);

export const placeOf = (resource: string): string => `${idOf(resource).project} · ${idOf(resource).location}`;

/** Gives ` (acme-prod · us-east1)` for a namesake, and nothing for any other resource. */
export function usePlace(): (resource: string) => string {
  const namesakes = useContext(NamesakesContext);
  return (resource) => (namesakes.includes(idOf(resource).cluster) ? ` (${placeOf(resource)})` : "");
}

interface Named {
  resource: string;
  /** The project and location already stand beside the name. */
  isPlaced?: boolean;
}

export function Name({ resource, isPlaced }: Named): JSX.Element {
  const place = usePlace()(resource);
  return (
    <>
      {shortName(resource)}
      {place && !isPlaced && <span class="place">{place}</span>}
    </>
  );
}

export const ResourceLink = (named: Named): JSX.Element => (
  <a href={clusterAddress(clusterOf(named.resource))} title={placeOf(named.resource)}>
    <Name {...named} />
  </a>
);

/** The first few, in a `line`, and a button for the rest. */
export function ResourceLinks({ resources, isPlaced }: { resources: string[]; isPlaced?: boolean }): JSX.Element {
  const [shown, more] = useSome(resources, 4, 50);
  return (
    <>
      {shown.map((resource) => (
        <ResourceLink key={resource} resource={resource} isPlaced={isPlaced} />
      ))}
      {more}
    </>
  );
}
