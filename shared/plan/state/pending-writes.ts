/** GKE's reads lag its writes, so each write is remembered until a read can be trusted to show it. */
import { comparableOf, poolNamed } from "../../fields/observed.ts";
import { digest, getAt, type JsonObject } from "../../spec/json.ts";
import { type ControllerState, type PendingWrite, withResource } from "../core/controller-state.ts";
import type { PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { advance } from "./lifecycle.ts";

export const isUnderWay = ({ stage }: PendingWrite): boolean => stage === "intended" || stage === "running";

/** The write is over, and a read should show it. A creation that failed may still have left something behind. */
export const leavesTrace = ({ stage, action }: PendingWrite): boolean =>
  stage === "succeeded" || (stage === "failed" && action === "create");

export const isCreatingCluster = ({ writes }: ControllerState): boolean =>
  writes.some(({ rpc }) => rpc === "CreateCluster");

/** No write of ours to this document's resource, or creation of its cluster, can still be missing from a read. */
export const isSettled = (state: ControllerState, resource: string): boolean =>
  !isCreatingCluster(state) && !state.writes.some((write) => write.resource === resource);

/** A digest of what a read shows for the values that a write changes. */
export function readBack({ pool, readback }: Pick<Step, "pool" | "readback">, cluster: JsonObject | undefined): string {
  const live = pool === undefined ? cluster : poolNamed(cluster, pool);
  if (!live || !cluster) return "absent";
  const comparable = comparableOf(pool === undefined ? "Cluster" : "NodePool", live, cluster);
  return digest(readback.map((path) => getAt(comparable, path) ?? null));
}

/** Makes ours what a creation will make, before it is sent, so that a crash cannot orphan it. */
export function applyClaim(state: ControllerState, { resource, claim, rpc }: PendingWrite): ControllerState {
  const claimed = (claim?.resources ?? []).reduce((next, name) => advance(next, name, "creationIntended"), state);
  if (claim?.successor) return withResource(claimed, resource, { successor: claim.successor });
  if (rpc !== "CreateCluster") return claimed;
  return {
    ...claimed,
    marked: claim?.marked,
    ownsDefaultPool: claim?.defaultPool,
    ownsBootstrapPool: claim?.bootstrap,
  };
}

/** Takes back the claim of a creation that was not made. */
export function dropClaim(state: ControllerState, { resource, claim, rpc }: PendingWrite): ControllerState {
  const disowned = (claim?.resources ?? []).reduce(
    (next, name) => withResource(advance(next, name, "disowned"), name, { ownedKeys: undefined }),
    state,
  );
  if (claim?.successor) return withResource(disowned, resource, { successor: undefined });
  return rpc === "CreateCluster" ? { ...disowned, ownsDefaultPool: undefined, ownsBootstrapPool: undefined } : disowned;
}

export const withCancellation = (
  state: ControllerState,
  pool: string,
  cancel: PendingWrite["cancel"],
): ControllerState => ({
  ...state,
  writes: state.writes.map((write) =>
    write.stage === "running" && write.pool === pool ? { ...write, cancel } : write,
  ),
});

export interface CheckedWrites {
  /** All pending writes, with `seen` set on those that the read shows. */
  writes: PendingWrite[];
  /** The read may be older than one of them. */
  stale: boolean;
  /** The writes whose settle time had ended when the read began. */
  settled: PendingWrite[];
}

export function checkWrites({
  state,
  observation,
  now,
}: Pick<PlanInput, "state" | "observation" | "now">): CheckedWrites {
  const shows = (write: PendingWrite): boolean =>
    leavesTrace(write) && readBack(write, observation.cluster) !== write.before;
  const isOver = ({ stage, settlesAt }: PendingWrite): boolean =>
    stage !== "running" && settlesAt <= (observation.at ?? now);
  const inDoubt = (write: PendingWrite): boolean => write.stage === "intended" || (leavesTrace(write) && !shows(write));
  const writes = state.writes.map((write) => (shows(write) ? { ...write, seen: true } : write));
  return { writes, stale: writes.some((write) => !isOver(write) && inDoubt(write)), settled: writes.filter(isOver) };
}

/** A deletion that a read has shown, of something that we have not created again since. */
export function isStandingDeletion(write: PendingWrite, writes: PendingWrite[]): boolean {
  if (write.action !== "delete" || !write.seen) return false;
  return !writes
    .slice(writes.indexOf(write))
    .some(({ action, pool }) => action === "create" && [undefined, write.pool].includes(pool));
}
