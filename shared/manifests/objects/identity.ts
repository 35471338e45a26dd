import { clusterName, namePartFault, type ResourceId, splitName, withoutHost } from "../../spec/names.ts";
import { type Clusters, findClusters } from "./candidate.ts";
import { fail, type Item, type Place, quote, textAt, warn } from "./item.ts";

/** A project, location or name, and the field that holds it. If it is missing, errors point at that field. */
export type Stated = { value: string | undefined; place: Place };

/** The parts of a resource's name, as its object gives them. */
export interface Naming {
  name: Stated;
  project: Stated;
  location: Stated;
  /** The project of the object's Namespace or ProviderConfig. */
  inheritedProject?: string;
  /** A namespace's name, which Config Connector takes for the project when nothing else gives one. */
  guessedProject?: string;
}

/** A pool's cluster: an object of the input, or a name or path. */
export type Parent = Item | Stated;

export const stated = (item: Item, place: Place): Stated => ({ value: textAt(item, place), place });

function checked(item: Item, part: keyof ResourceId, { value, place }: Stated, remedy = ""): string | undefined {
  if (value === undefined) return fail(item, place, `the ${part === "pool" ? "name" : part} is missing${remedy}`);
  const fault = namePartFault(part, value);
  return fault ? fail(item, place, `the ${part} ${fault}`) : value;
}

function projectOf(item: Item, { project, inheritedProject, guessedProject }: Naming): string | undefined {
  const { options } = item.input;
  const known = project.value ?? inheritedProject ?? options.project;
  if (known === undefined && guessedProject !== undefined) {
    warn(
      item,
      ["metadata", "namespace"],
      `taking the namespace ${quote(guessedProject)} for the project; pass --project if it is not`,
    );
  }
  const value = known ?? guessedProject ?? options.fallbackProject;
  return checked(item, "project", { ...project, value }, "; set it here or pass --project");
}

export function clusterIdOf(item: Item, naming: Naming): ResourceId | undefined {
  const project = projectOf(item, naming);
  const value = naming.location.value ?? item.input.options.location;
  const location = checked(item, "location", { ...naming.location, value }, "; set it here or pass --location");
  const cluster = checked(item, "cluster", naming.name);
  return project && location && cluster ? { project, location, cluster } : undefined;
}

const fits = (wanted: string | undefined, actual: string): boolean => wanted === undefined || wanted === actual;

/** The cluster of a pool that says only `cluster: shop`. One `shop` in the input supplies the project and location. */
function clusterNamed(item: Item, name: Stated, naming: Naming, clusters: Clusters): ResourceId | undefined {
  const project = naming.project.value ?? naming.inheritedProject;
  const location = naming.location.value;
  const matches = findClusters(clusters, { cluster: name.value, project, location });
  if (matches.length === 1) return matches[0];
  const id = clusterIdOf(item, { ...naming, name });
  const [namesake] = findClusters(clusters, { cluster: name.value });
  if (id && namesake && findClusters(clusters, id).length === 0) {
    warn(
      item,
      name.place,
      `this is a pool of ${clusterName(id)}, not of ${clusterName(namesake)}, which is in the input`,
    );
  }
  return id;
}

function agreeing(item: Item, cluster: ResourceId, naming: Naming): ResourceId | undefined {
  const parts = (["project", "location"] as const).filter((part) => !fits(naming[part].value, cluster[part]));
  for (const part of parts) {
    fail(
      item,
      naming[part].place,
      `the pool's ${part} is ${quote(naming[part].value ?? "")}, but its cluster's is ${quote(cluster[part])}`,
    );
  }
  return parts.length === 0 ? cluster : undefined;
}

function parentIdOf(item: Item, parent: Parent, naming: Naming, clusters: Clusters): ResourceId | undefined {
  if ("root" in parent) {
    const id = clusters.ids.get(parent);
    return id && agreeing(item, id, naming);
  }
  if (!parent.value?.includes("/")) return clusterNamed(item, parent, naming, clusters);
  const path = splitName(withoutHost(parent.value));
  if (!path || path.pool) {
    return fail(
      item,
      parent.place,
      `${quote(parent.value)} is neither a cluster's name nor projects/P/locations/L/clusters/C`,
    );
  }
  const at = (value: string): Stated => ({ value, place: parent.place });
  const id = clusterIdOf(item, { name: at(path.cluster), project: at(path.project), location: at(path.location) });
  return id && agreeing(item, id, naming);
}

/** `parent` is absent when the reference to the cluster is at fault, which has been reported. */
export function poolIdOf(
  item: Item,
  parent: Parent | undefined,
  naming: Naming,
  clusters: Clusters,
): ResourceId | undefined {
  const cluster = parent && parentIdOf(item, parent, naming, clusters);
  const pool = checked(item, "pool", naming.name);
  return cluster && pool ? { ...cluster, pool } : undefined;
}
