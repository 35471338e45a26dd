/** Names who changed a resource in GKE, where the audit log gave it. */
import {
  type ControllerState,
  type PendingWrite,
  replacementNames,
  stateOf,
  withResource,
} from "../plan/core/controller-state.ts";
import type { Step } from "../plan/core/step.ts";
import { HOUR } from "../plan/core/timing.ts";
import type { Plan } from "../plan/plan.ts";
import { DEFAULT_POOL, idOf, poolName } from "../spec/names.ts";
import type { Store } from "../store/port.ts";
import type { HistoryEntry } from "../store/schemas/history.ts";
import { readHistory } from "./history.ts";

const LOOKED_AT = 100;
/** How far an audit entry may lie from the pass that first saw its effect. */
const NEAR = HOUR;

/** The changes in GKE that were not ours, the newest first. */
async function changesByOthers(store: Store, cluster: string): Promise<HistoryEntry[]> {
  const history = await readHistory(store, cluster, LOOKED_AT);
  const ourOperations = new Set(history.filter(({ kind }) => kind === "StepStarted").map(({ operation }) => operation));
  const changes = history.filter(({ kind, actor }) => kind === "GkeChanged" && actor);
  const us = new Set(
    changes.filter(({ operation }) => operation && ourOperations.has(operation)).map(({ actor }) => actor),
  );
  return changes.filter(({ actor }) => !us.has(actor));
}

/** The deletion of a replaced pool undoes the updates that its successor lacks. */
const callsUndoneBy = ({ kind, rpc }: Step): string[] =>
  kind === "deletePool" ? ["UpdateNodePool", "SetNodePoolAutoscaling"] : [rpc];

const nameIn = (entry: HistoryEntry | undefined): string | undefined => entry?.actor?.slice(0, 120);

/** Adds who was behind each field that was just stopped for being reverted, and each change that awaits a repair. */
export async function blame(
  store: Store,
  cluster: string,
  { state, steps }: Plan,
  now: number,
): Promise<ControllerState> {
  const resources = Object.entries(state.resources);
  const reverts = resources.flatMap(([resource, { fields = {} }]) =>
    Object.entries(fields)
      .filter(([, { stopped, revertedBy }]) => stopped === "RevertedByOthers" && !revertedBy)
      .map(([id, record]) => ({ resource, id, record })),
  );
  const repairs = resources.flatMap(([resource, { repair }]) =>
    repair && !repair.by && now - repair.since < NEAR ? [{ resource, repair }] : [],
  );
  if (reverts.length + repairs.length === 0) return state;
  const changes = await changesByOthers(store, cluster);
  function changesOf(resource: string): HistoryEntry[] {
    // A replaced pool and default-pool go by other names in the audit log.
    const pools = resource === cluster ? [DEFAULT_POOL] : replacementNames(stateOf(state, resource));
    const names = [resource, ...pools.map((pool) => poolName(cluster, pool))];
    return changes.filter((change) => names.includes(change.resource));
  }
  const blamed = reverts.reduce((next, { resource, id, record }) => {
    const revertedBy = nameIn(changesOf(resource)[0]) ?? "someone";
    return withResource(next, resource, {
      fields: { ...next.resources[resource]?.fields, [id]: { ...record, revertedBy } },
    });
  }, state);
  return repairs.reduce((next, { resource, repair }) => {
    const rpcs = steps.filter((step) => step.resource === resource && step.repairs).flatMap(callsUndoneBy);
    // Only a call that could have made this change counts, since naming nobody is better than naming the wrong person.
    const isCause = ({ at, message }: HistoryEntry): boolean =>
      at > repair.since - NEAR && rpcs.some((rpc) => message.startsWith(rpc));
    const by = nameIn(changesOf(resource).find(isCause));
    return by ? withResource(next, resource, { repair: { ...repair, by } }) : next;
  }, blamed);
}

/**
 * A write that no read has shown was either ignored by GKE or undone at once. Only the audit log tells the two cases
 * apart, and a write that was undone must not simply be sent again.
 */
export async function noteUndoneWrites(
  store: Store,
  cluster: string,
  state: ControllerState,
  now: number,
): Promise<ControllerState> {
  const unseen = state.writes.filter(
    ({ action, stage, seen, leaves, settlesAt }) =>
      action === "update" && stage === "succeeded" && !seen && leaves && settlesAt <= now,
  );
  if (unseen.length === 0) return state;
  const changes = await changesByOthers(store, cluster);
  const wasUndone = ({ pool, rpc, startedAt }: PendingWrite): boolean =>
    changes.some(
      ({ resource, at, message }) => idOf(resource).pool === pool && at > startedAt && message.startsWith(rpc),
    );
  return {
    ...state,
    writes: state.writes.map((write) =>
      unseen.includes(write) && wasUndone(write) ? { ...write, seen: true } : write,
    ),
  };
}
