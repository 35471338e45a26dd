/** A copy of the store in memory, and how it is read: whole at first, and then only where it has changed. */
import { readProjectClusters, type StoredCluster } from "../../reconcile/inputs.ts";
import { isOver } from "../../rollout/record.ts";
import { entryOf, readRoster } from "../../rollout/roster.ts";
import { lacksCount } from "../../rollout/view.ts";
import { sameJson } from "../../spec/json.ts";
import { splitName } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { FLEET_CONTROLS, FLEET_KEY, ROLLOUT } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { tryRead } from "../../store/records.ts";
import { readAllRollouts, readMember, readMembers, readRollout } from "../../store/rollouts.ts";
import type { Member, RosterEntry } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import { listProjects } from "../../store/specs.ts";
import { type ClusterView, readStoredCluster, viewStored } from "../status/view.ts";

export interface KnownCluster {
  stored: StoredCluster;
  view: ClusterView;
}

export interface KnownRollout {
  rollout: Rollout;
  /** By cluster. */
  members: Map<string, Member>;
}

/** A rollout that is over and holds no path needs nobody, so its members are read only when someone opens it. */
export type ListedRollout = KnownRollout | { rollout: Rollout; members?: undefined };

/** A snapshot is never changed, so what is worked out from one can be cached with it. */
export interface Snapshot {
  /** The clusters that have a spec. */
  clusters: Map<string, KnownCluster>;
  /** All that are stored, by id. */
  rollouts: Map<string, ListedRollout>;
}

const known = (stored: StoredCluster, now: number): KnownCluster => ({ stored, view: viewStored(stored, now) });

export async function withMembers(store: Store, rollout: Rollout): Promise<KnownRollout> {
  const members = await readMembers(store, rollout);
  return { rollout, members: new Map(members.map((member) => [member.cluster, member])) };
}

export async function readSnapshot(store: Store, now: number): Promise<Snapshot> {
  const [all, projects] = await Promise.all([readAllRollouts(store, now), listProjects(store)]);
  // A rollout gets its expiry once it is over and holds no path.
  const rollouts = await inParallel(
    all,
    async ({ value: rollout }): Promise<ListedRollout> =>
      rollout.expiresAt === undefined || lacksCount(rollout) ? withMembers(store, rollout) : { rollout },
  );
  const stored = (await inParallel(projects, (project) => readProjectClusters(store, project))).flat();
  return {
    clusters: new Map(stored.filter(({ specs }) => specs.length > 0).map((each) => [each.cluster, known(each, now)])),
    rollouts: new Map(rollouts.map((each) => [each.rollout.id, each])),
  };
}

/** An open rollout's record changes each minute, so its roster tells which few members to read again. */
async function withMoved(store: Store, rollout: Rollout, before: Map<string, Member>): Promise<KnownRollout> {
  function hasMoved(entry: RosterEntry): boolean {
    const member = before.get(entry.cluster);
    // A pass records its writes in the member alone.
    return !member || !sameJson({ ...entryOf(member, rollout), wrote: entry.wrote }, entry);
  }
  const moved = (await readRoster(store, rollout)).pages.flat().filter(hasMoved);
  const fresh = await inParallel(moved, ({ cluster }) => readMember(store, rollout.id, cluster));
  const members = new Map(before);
  for (const { value } of fresh) if (value) members.set(value.cluster, value);
  return { rollout, members };
}

async function updateRollout(store: Store, { rollouts }: Snapshot, key: string): Promise<void> {
  const id = key.split("/").at(-1) ?? "";
  const [before, rollout] = [rollouts.get(id), (await readRollout(store, { id }))?.value];
  if (!rollout) return void rollouts.delete(id);
  const kept = before?.rollout.phase === rollout.phase && !isOver(rollout) && before.members;
  rollouts.set(id, await (kept ? withMoved(store, rollout, kept) : withMembers(store, rollout)));
}

async function updateCluster(store: Store, { clusters }: Snapshot, cluster: string, now: number): Promise<void> {
  const stored = await readStoredCluster(store, cluster);
  if (stored.specs.length > 0) clusters.set(cluster, known(stored, now));
  else clusters.delete(cluster);
}

/** The snapshot after the keys that a `Watch` gave. */
export async function updateSnapshot(store: Store, old: Snapshot, keys: string[], now: number): Promise<Snapshot> {
  const next: Snapshot = { clusters: new Map(old.clusters), rollouts: new Map(old.rollouts) };
  if (keys.includes(FLEET_KEY)) {
    const fleetControls = await tryRead(store, FLEET_CONTROLS, FLEET_KEY);
    for (const [cluster, { stored }] of old.clusters)
      next.clusters.set(cluster, known({ ...stored, fleetControls }, now));
  }
  await inParallel(
    keys.filter((key) => key.startsWith(ROLLOUT.prefix)),
    (key) => updateRollout(store, next, key),
  );
  await inParallel(keys.filter(splitName), (cluster) => updateCluster(store, next, cluster, now));
  return next;
}
