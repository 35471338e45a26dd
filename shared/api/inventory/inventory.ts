/** `gker inventory`: every cluster and pool that exists, with or without a spec, and what is at risk. */
import { byGravity, type Entry, type Risk, type Unknown } from "../../fleet/inventory/entry.ts";
import { type ListedProject, takeInventory } from "../../fleet/inventory/take.ts";
import { laidOver, readRules } from "../../fleet/stored-objects.ts";
import { type Cache, cacheIn, NO_CACHE } from "../../reconcile/cache.ts";
import { readProjectClusters, type StoredCluster } from "../../reconcile/inputs.ts";
import type { Clock } from "../../reconcile/ports.ts";
import { groupBy } from "../../spec/group-by.ts";
import { idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { Rule } from "../../spec/rule.ts";
import { matchesSelector, type Selector } from "../../spec/selector.ts";
import { meetsFloor } from "../../spec/versions.ts";
import { FAN_OUT, FLEET_KEY } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { readValue } from "../../store/records.ts";
import { listProjects } from "../../store/specs.ts";
import type { ReadOnlyGke } from "../core/ports.ts";

export interface InventoryInput {
  gke: ReadOnlyGke;
  store?: Store;
  clock: Clock;
  /** By default the deployment's projects, the projects that have specs, and `moreProjects`. */
  projects?: string[];
  moreProjects?: string[];
  /** Laid over the stored ones. */
  rules?: Rule[];
  /** By default the store's. */
  cache?: Cache;
  /** What the store holds of a project, for a caller that has read it already. */
  storedIn?: (project: string) => StoredCluster[];
}

export async function readInventory(input: InventoryInput): Promise<Entry[]> {
  const { gke, store, clock, rules = [], moreProjects = [] } = input;
  const [watched, storedRules] = store ? await Promise.all([watchedProjects(store), readRules(store)]) : [[], []];
  const names =
    input.projects ?? [...(watched ?? []), ...(store ? await listProjects(store) : []), ...moreProjects].sort();
  const projects = await inParallel(new Set(names), async (project): Promise<ListedProject> => {
    const [listed, stored] = await Promise.all([
      gke.listClusters(project),
      input.storedIn?.(project) ?? (store ? readProjectClusters(store, project) : []),
    ]);
    return { project, listed, stored };
  });
  const { cache = store ? cacheIn(store, clock) : NO_CACHE } = input;
  return takeInventory(
    { gke, store, cache, readsLogs: true },
    projects,
    laidOver<Rule>(storedRules, rules),
    clock.now(),
  );
}

/** None if the deployment takes any project, as a local stack does. */
const watchedProjects = async (store: Store): Promise<string[] | undefined> =>
  (await readValue(store, FAN_OUT, FLEET_KEY)).managedProjects;

export interface InventoryFilter {
  location?: string;
  selector?: Selector;
  below?: string;
  /** A bulletin's id or a CVE's, in any case. */
  bulletin?: string;
}

export const isOfBulletin = ({ kind, id, cveIds = [] }: Risk, wanted: string): boolean =>
  kind === "SecurityBulletin" && [id, ...cveIds].some((each) => each.toLowerCase() === wanted.trim().toLowerCase());

/** What cannot be told is kept, since leaving it out would say that it is clear. */
export function filterInventory(entries: Entry[], { location, selector, below, bulletin }: InventoryFilter): Entry[] {
  const isAffected = ({ findings, unknown }: Entry): boolean =>
    bulletin === undefined ||
    findings.some((risk) => isOfBulletin(risk, bulletin)) ||
    unknown.some(({ kind }) => kind === "SecurityBulletin");
  const matches = (entry: Entry): boolean =>
    (!location || idOf(entry.resource).location === location) &&
    (!selector || matchesSelector(selector, entry.labels)) &&
    (!below || !meetsFloor(entry.version, below)) &&
    isAffected(entry);
  return entries.filter((entry) => entry.kind === "Project" || matches(entry));
}

export type Grouped<T> = T & { resources: string[] };

function grouped<T extends Risk | Unknown>(entries: Entry[], pick: (entry: Entry) => T[]): Grouped<T>[] {
  const all = entries.flatMap((entry) => pick(entry).map((item) => ({ item, resource: entry.resource })));
  return [...groupBy(all, ({ item }) => JSON.stringify(item)).values()].flatMap((same) =>
    same[0] ? [{ ...same[0].item, resources: same.map(({ resource }) => resource) }] : [],
  );
}

/** Each finding once, with the resources that have it: the gravest first, and then the commonest. */
export const groupRisks = (entries: Entry[]): Grouped<Risk>[] =>
  grouped(entries, ({ findings }) => findings).sort(
    (a, b) => byGravity(a, b) || b.resources.length - a.resources.length,
  );

export const groupUnknowns = (entries: Entry[]): Grouped<Unknown>[] => grouped(entries, ({ unknown }) => unknown);
