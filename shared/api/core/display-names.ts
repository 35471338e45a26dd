/** Names for people: short ones, with a place only where two clusters have one name. */
import { clusterOf, idOf, shortName } from "../../spec/names.ts";

/** What to call a resource, given its full name. */
export type Namer = (resource: string) => string;

/** Tells whether another cluster, among `resources` and those asked about so far, has the name of a resource's. */
export function repeatsAmong(resources: string[]): (resource: string) => boolean {
  const clusters = new Map<string, Set<string>>();
  function repeats(resource: string): boolean {
    const cluster = clusterOf(resource);
    const namesakes = (clusters.get(shortName(cluster)) ?? new Set<string>()).add(cluster);
    clusters.set(shortName(cluster), namesakes);
    return namesakes.size > 1;
  }
  resources.forEach(repeats);
  return repeats;
}

export function placeOf(resource: string): string {
  const { project, location } = idOf(resource);
  return `${project}, ${location}`;
}

/** ` (acme-prod, us-central1)` for a name that repeats among `resources`, and nothing for any other. */
export function placesAmong(resources: string[]): Namer {
  const repeats = repeatsAmong(resources);
  return (resource) => (repeats(resource) ? ` (${placeOf(resource)})` : "");
}

/** Names for people: `shop/web`, with its project and location where the name repeats. */
export function displayNames(resources: string[]): Namer {
  const place = placesAmong(resources);
  return (resource) => shortName(resource) + place(resource);
}
