/** What a pass, or an apply, stores for the rollouts that its cluster is in. */
import type { Controls } from "../plan/core/controls.ts";
import type { EffectiveSpec } from "../plan/core/effective-spec.ts";
import { bearsOnCluster, type Hold, type Written } from "../plan/core/hold.ts";
import { withoutVoid } from "../plan/held/changes.ts";
import type { RolloutProgress } from "../plan/held/progress.ts";
import { mergeWritten } from "../plan/held/written.ts";
import { isUnderWay } from "../plan/state/pending-writes.ts";
import { digest, sameJson } from "../spec/json.ts";
import { poolName } from "../spec/names.ts";
import { strategyResource } from "../spec/strategy.ts";
import { CONTROLS, MEMBER, NEWS } from "../store/kinds.ts";
import type { Commit, Put, Store } from "../store/port.ts";
import { commit, put, readValue, unchanged } from "../store/records.ts";
import { memberName, readMember } from "../store/rollouts.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import { hasFinding, isFailing, type News } from "../store/schemas/holds.ts";
import type { Member } from "../store/schemas/members.ts";
import { type Inputs, inputsUnchanged } from "./inputs.ts";
import type { Ports } from "./ports.ts";

const putNews = ({ strategy, rollout }: Hold, cluster: string, about: News["about"], at: number): Put =>
  put(NEWS, `${strategy}/${rollout}/${about}/${cluster}`, { rollout, cluster, about, at });

export function withHolds(controls: Controls, holds: Hold[]): Controls {
  const holding = holds.filter(bearsOnCluster);
  return { ...controls, holds: holding.length > 0 ? holding : undefined };
}

/** The holds that have lost paths, and whose rollouts must be told. A hold that is `done` is left out. */
export const shrunk = (before: Hold[] = [], after: Hold[]): Hold[] =>
  before.filter(
    ({ rollout, admission, changes }) =>
      admission.kind !== "done" &&
      (after.find((each) => each.rollout === rollout)?.changes.length ?? 0) < changes.length,
  );

/** The writes that give a cluster these holds, and tell each rollout that loses a path by them. */
export const putHolds = (cluster: string, controls: Controls, holds: Hold[], now: number): Put[] => [
  put(CONTROLS, cluster, withHolds(controls, holds)),
  ...shrunk(controls.holds, holds).map((hold) => putNews(hold, cluster, "paths", now)),
];

/** A new request ends the backoffs of the resources that are tried again, and re-arms their stopped fields. */
export function rearmed(controls: Controls, { cluster, rollout, revision, changes }: Member): Controls {
  const request = digest([rollout, revision]);
  const requests = changes.map(({ pool }) => [pool ? poolName(cluster, pool) : cluster, request]);
  return { ...controls, poolRequests: { ...controls.poolRequests, ...Object.fromEntries(requests) } };
}

const strategiesOf = (holds: Pick<Hold, "strategy">[]): string[] =>
  [...new Set(holds.map(({ strategy }) => strategy))].map(strategyResource);

/**
 * Asks for a round of these holds' rollouts. An open rollout always has a `dueAt`, so a lost message only delays the
 * round.
 */
export async function wakeRolloutsNow({ queue }: Pick<Ports, "queue">, holds: Pick<Hold, "strategy">[]): Promise<void> {
  await Promise.allSettled(strategiesOf(holds).map((resource) => queue.publish({ resource })));
}

/** As `wakeRolloutsNow`, at the next boundary, so that the news of many clusters costs one round. */
export async function wakeRolloutsSoon(
  { queue, clock, settings }: Pick<Ports, "queue" | "clock" | "settings">,
  holds: Pick<Hold, "strategy">[],
): Promise<void> {
  const { boundary } = settings.timing;
  const time = Math.ceil((clock.now() + 1) / boundary) * boundary;
  await Promise.allSettled(
    strategiesOf(holds).map((resource) => queue.schedule({ resource }, time, digest([resource, time]))),
  );
}

/**
 * Deletes the held paths that an edit in the Firestore console has voided, so that they cannot count again. False if
 * there are none.
 */
export async function dropVoid(
  ports: Ports,
  cluster: string,
  inputs: Inputs,
  documents: EffectiveSpec[],
): Promise<boolean> {
  const { holds: before = [] } = inputs.controls;
  const holds = withoutVoid(before, documents);
  if (holds.every((hold, index) => hold === before[index])) return false;
  // The inputs' controls have the fleet's pauses too.
  const own = await readValue(ports.store, CONTROLS, cluster);
  const change = { expect: inputsUnchanged(cluster, inputs), put: putHolds(cluster, own, holds, ports.clock.now()) };
  if (await commit(ports.store, change)) await wakeRolloutsSoon(ports, shrunk(before, holds));
  return true;
}

/** What goes in the intent's commit, so that no write reaches GKE before its rollout knows the way back. */
export async function recordWritten(store: Store, cluster: string, byRollout: Map<string, Written[]>): Promise<Commit> {
  const change: Required<Pick<Commit, "expect" | "put">> = { expect: [], put: [] };
  for (const [rollout, written] of byRollout) {
    const stored = await readMember(store, rollout, cluster);
    if (!stored.value) continue;
    change.expect.push(unchanged(stored));
    change.put.push(
      put(MEMBER, memberName(rollout, cluster), {
        ...stored.value,
        written: mergeWritten(stored.value.written, written),
      }),
    );
  }
  return change;
}

const progressIn = ({ progress }: ClusterRecord, { rollout }: Hold): RolloutProgress | undefined =>
  progress?.find((each) => each.rollout === rollout);

/**
 * The standing that a rollout assumes for a cluster while it does not read that cluster. None if the rollout reads the
 * cluster in every round, or never.
 */
function assumedStanding({ admission }: Hold): RolloutProgress["standing"] | undefined {
  if (admission.kind === "arrived") return "done";
  return admission.kind === "done" || ("turn" in admission && admission.turn === "now") ? undefined : "gated";
}

/** Whether a pass has learned something that the rollout goes by. */
function hasNews(hold: Hold, before: ClusterRecord, after: ClusterRecord): boolean {
  const [old, next] = [progressIn(before, hold), progressIn(after, hold)];
  const factsOf = ({ standing, message, ...rest }: Partial<RolloutProgress> = {}): unknown =>
    standing && { ...rest, revision: undefined, standing, message: standing === "gated" ? message : undefined };
  if (next && !before.unreadable !== !after.unreadable) return true;
  if (!sameJson([factsOf(old)], [factsOf(next)])) return next !== undefined;
  return old?.revision !== next?.revision && (next?.standing !== assumedStanding(hold) || hasFinding(next));
}

/**
 * News is stored with the cluster's record, so that a rollout cannot miss harm to a cluster that it no longer reads.
 */
export const newsFor = (
  cluster: string,
  { holds = [] }: Controls,
  before: ClusterRecord,
  after: ClusterRecord,
  now: number,
): Put[] =>
  holds
    .filter((hold) => assumedStanding(hold) && hasNews(hold, before, after))
    .map((hold) => putNews(hold, cluster, "progress", now));

/** Wakes the rollouts that have something to learn from the pass. After harm, they are woken at once. */
export async function tellRollouts(
  ports: Ports,
  { holds = [] }: Controls,
  before: ClusterRecord,
  after: ClusterRecord,
): Promise<void> {
  const [wasWriting, isWriting] = [before, after].map(({ state }) => state.writes.some(isUnderWay));
  // A cluster that was stopped in mid-operation keeps its place until the operation ends.
  const concerned = holds.filter(
    (hold) =>
      hasNews(hold, before, after) ||
      (hold.admission.kind !== "done" && hold.admission.kind !== "arrived" && wasWriting && !isWriting),
  );
  const isHarmed = (hold: Hold): boolean => isFailing(progressIn(after, hold));
  await (concerned.some(isHarmed) ? wakeRolloutsNow : wakeRolloutsSoon)(ports, concerned);
}
