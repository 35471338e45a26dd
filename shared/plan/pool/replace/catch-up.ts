/**
 * The old pool may change after its successor was created. The old pool goes only once the successor has all that it
 * has.
 */
import { canonicalOf } from "../../../fields/canonical.ts";
import type { Change } from "../../../fields/change.ts";
import { forcedSizeOf, valuesOf } from "../../../fields/hardware.ts";
import { comparableOf } from "../../../fields/observed.ts";
import { effectiveAt, meetsAnyOf, messagesAlong, pathsDiffering } from "../../../fields/paths.ts";
import type { Difference } from "../../../fields/rule.ts";
import type { Path } from "../../../spec/json.ts";
import { type Draft, mergeDrafts } from "../../core/draft.ts";
import type { PlanInput } from "../../core/input.ts";
import type { Step } from "../../core/step.ts";
import { changeOf, compare, type PoolComparison } from "../../update/comparison.ts";
import { changeByOthers, costsNodesOrPods } from "../../update/known-values.ts";
import type { ManagedPool } from "../../update/managed-resource.ts";
import { updateSteps } from "../../update/requests.ts";
import type { PoolContext } from "../context.ts";
import { groupSizes, isAutoscaled, liveNodes, resizeStep, sum, zoneCount } from "../nodes.ts";
import { successorSize } from "./successor.ts";

/** Whether GKE sets this key itself, such as the label that names a pool's provisioning model. */
function isKeyOfGke(path: Path): boolean {
  const message = messagesAlong("NodePool", path.slice(0, -1)).at(-1);
  const field = message?.fields.get(path.at(-2) ?? "");
  return !!message && !!field && canonicalOf(message, field).gkeAdds?.(path.at(-1) ?? "") === true;
}

/** The settings in which a successor differs from the old pool. Its size and version follow rules of their own. */
export function differencesOf(old: ManagedPool, successor: ManagedPool): Difference[] {
  const [before = {}, after = {}] = [old, successor].map(({ live, cluster }) =>
    comparableOf("NodePool", live, cluster),
  );
  return pathsDiffering("NodePool", before, after)
    .filter((path) => path[0] !== "version" && !isKeyOfGke(path))
    .map((path) => ({ path, from: effectiveAt("NodePool", before, path), to: effectiveAt("NodePool", after, path) }));
}

const lossesOf = (old: ManagedPool, successor: ManagedPool): Difference[] =>
  differencesOf(old, successor).filter((difference) => costsNodesOrPods(difference, old.live, successor.live));

/** Someone's changes to the old pool that its deletion would undo at the cost of nodes or pods, once `first` has run. */
export function undoneByRetiring(
  old: ManagedPool,
  successor: ManagedPool,
  first: Step[],
  { state }: PlanInput,
): { repairs: string; changes: Change[] } | undefined {
  const isGiven = meetsAnyOf(first.flatMap(({ kind, paths }) => (kind === "update" ? paths : [])));
  const theirs = lossesOf(old, successor).filter(({ path }) => !isGiven(path) && changeByOthers(state, old, [path]));
  const paths = theirs.map(({ path }) => path);
  const repairs = changeByOthers(state, old, paths);
  return repairs ? { repairs, changes: theirs.map((difference) => changeOf(old, difference)) } : undefined;
}

/** Where the spec has come to agree with the old pool, the successor is given that value before the old pool goes. */
function keptSettings({ managed: old, mutable }: PoolComparison, successor: ManagedPool, { state }: PlanInput): Step[] {
  const isLost = meetsAnyOf(lossesOf(old, successor).map(({ path }) => path));
  const isOldToo = meetsAnyOf(mutable.map(({ path }) => path));
  return updateSteps(successor, compare(successor, state).mutable, state).filter(
    ({ paths }) => paths.some((path) => isLost(path) && !isOldToo(path)) && !changeByOthers(state, successor, paths),
  );
}

function fixedGrowth(successor: ManagedPool, oldNodes: number): Partial<Draft> {
  const { live, desired, cluster } = successor;
  const [size, zones] = [Number(live.initialNodeCount ?? 0), zoneCount(live, cluster)];
  const wanted = successorSize(isAutoscaled(desired) ? {} : desired, live, oldNodes, zones);
  return { steps: wanted > size ? [resizeStep(successor, size, wanted, Array<number>(zones).fill(size))] : [] };
}

/**
 * An autoscaler removes idle nodes again, so a successor that has one is grown only when the old pool's deletion could
 * start.
 */
function autoscaledGrowth(
  old: ManagedPool,
  successor: ManagedPool,
  oldNodes: number,
  input: PlanInput,
): Partial<Draft> {
  if (successor.live.status !== "RUNNING") return {};
  const { sizes, missingLookup, needs } = groupSizes(successor, input);
  const zones = sizes.length || 1;
  const perZone = Math.ceil(oldNodes / zones);
  // GKE gives every zone the same size, so a smaller one than the fullest zone's would remove nodes there.
  if (sum(sizes) >= oldNodes || perZone < Math.max(...sizes)) return { needs };
  const step = resizeStep(successor, Math.min(...sizes), perZone, sizes);
  return { needs, steps: [{ ...step, missingLookup, prepares: { kind: "deletePool", pool: old.pool } }] };
}

/** Whether these steps resize a pool, or change what its size means. Its next size is then worked out after them. */
export const changesSizing = (steps: Step[]): boolean =>
  steps.some(
    ({ kind, paths }) => kind === "resize" || paths.some(meetsAnyOf([["locations"], ["autoscaling", "enabled"]])),
  );

/** The steps that the successor needs before the old pool goes. Its size is settled last, since its zones may change. */
export function catchUp(comparison: PoolComparison, successor: ManagedPool, { input }: PoolContext): Partial<Draft> {
  const { managed: old } = comparison;
  if (old.live.status === "STOPPING") return {};
  const settings = keptSettings(comparison, successor, input);
  if (changesSizing(settings) || forcedSizeOf(valuesOf(successor.live)) !== undefined) return { steps: settings };
  const { total, needs } = liveNodes(input, old);
  const growth = isAutoscaled(successor.live)
    ? autoscaledGrowth(old, successor, total, input)
    : fixedGrowth(successor, total);
  const steps = [...settings, ...(growth.steps ?? []).map((step): Step => ({ ...step, after: settings }))];
  return mergeDrafts({ needs }, { ...growth, steps });
}
