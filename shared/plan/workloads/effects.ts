/** What each step does to a cluster's pools, and which steps can cost pods their place. */
import { poolsOf } from "../../fields/observed.ts";
import { ROWS } from "../../fields/table.ts";
import { lowersCeiling } from "../../fields/workloads.ts";
import { getAt, type JsonObject, listOf, setAt, textOf } from "../../spec/json.ts";
import type { FuturePool, Pools } from "../../workloads/nodes/future.ts";
import type { Node } from "../../workloads/snapshot/types.ts";
import { stateOf } from "../core/controller-state.ts";
import { liveNameOf, type PlanInput, poolDocuments } from "../core/input.ts";
import { finishesCreation, type Step, type StepOf } from "../core/step.ts";
import { isAutoscaled } from "../pool/nodes.ts";

/** A pool that GKE is deleting is gone already. `initialNodeCount` counts only where no autoscaler has had the pool. */
export function livePools(input: PlanInput): Pools {
  const { state, observation } = input;
  const scaled = poolDocuments(input).filter(({ resource }) => stateOf(state, resource).autoscaled);
  const names = new Set(scaled.map((document) => liveNameOf(state, document)));
  const staying = poolsOf(observation.cluster).filter(({ status }) => status !== "STOPPING");
  return new Map(
    staying.map((pool) => {
      const name = textOf(pool.name);
      return [name, { pool, perZone: isAutoscaled(pool) || names.has(name) ? 0 : Number(pool.initialNodeCount ?? 0) }];
    }),
  );
}

const recreates = ({ kind, impact }: Step): boolean => impact === "recreates-nodes" && kind !== "createPool";

const narrowsScaling = (before: JsonObject, after: JsonObject): boolean =>
  isAutoscaled(after) ? lowersCeiling("NodePool", before, after) : isAutoscaled(before);

/** `result` has only this step's changes, so just its own rows are laid over those of the steps before it. */
function updated(future: FuturePool, step: StepOf<"update">): FuturePool {
  const rows = [...ROWS.NodePool.values()].filter(
    ({ path, rule }) => rule.class === "mutable" && (rule.unit ?? path) === step.unit,
  );
  const pool = rows.reduce((each, { path }) => setAt(each, path, getAt(step.result, path)), future.pool);
  const capped = step.unit === "autoscaling" && narrowsScaling(future.pool, pool);
  return { ...future, pool, ...(capped && { capped }) };
}

function changed(future: FuturePool, step: Step): FuturePool {
  if (step.kind === "resize") return { ...future, perZone: Number(step.request.nodeCount), resized: true };
  const next = step.kind === "update" && (step.pool ?? step.unit === "locations") ? updated(future, step) : future;
  return recreates(step) ? { ...next, recreated: true } : next;
}

/** Switching an autoscaler off in order to delete its pool counts as part of that deletion. */
export const changesPools = (step: Step): boolean =>
  step.kind === "update"
    ? !step.prepares && (step.pool !== undefined || step.unit === "locations" || recreates(step))
    : step.pool !== undefined;

export function afterStep(pools: Pools, step: Step): Pools {
  if (!changesPools(step)) return pools;
  const next = new Map(pools);
  if (step.kind === "createPool")
    return next.set(step.pool, { pool: step.result, perZone: Number(step.result.initialNodeCount ?? 0) });
  if (step.kind === "deletePool") next.delete(step.pool);
  else for (const [name, future] of pools) if ((step.pool ?? name) === name) next.set(name, changed(future, step));
  return next;
}

const SCHEDULING_UNITS = ["config.labels", "config.taints", "config.taintConfig"];

/**
 * Whether the step removes or recreates nodes, or narrows where pods may land. A cluster's deletion is meant to take
 * its pods.
 */
export function needsCheck(step: Step, now: Pools): boolean {
  if (!changesPools(step) || finishesCreation(step)) return false;
  const live = now.get(step.pool ?? "")?.pool;
  if (step.kind === "deletePool") return live !== undefined;
  if (step.kind !== "update") return step.kind === "resize" ? step.impact !== "none" : recreates(step);
  if (step.unit === "autoscaling" && step.pool) return narrowsScaling(live ?? {}, step.result);
  return (
    recreates(step) || SCHEDULING_UNITS.includes(step.unit) || (step.unit === "locations" && step.impact !== "none")
  );
}

/** Which nodes GKE may drain for the step. A shrink picks them at random, so any of the pool's may go. */
export function drainedBy(step: Step, before: Pools): (node: Node) => boolean {
  const isMeant = ({ pool }: Node): boolean => before.has(pool) && (step.pool ?? pool) === pool;
  if (step.kind !== "update" || recreates(step)) return isMeant;
  const zones = listOf(step.result.locations);
  return (node) => step.unit === "locations" && isMeant(node) && !zones.includes(node.zone);
}
