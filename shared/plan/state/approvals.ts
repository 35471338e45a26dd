/** An approval covers exactly the steps that it was given for, once. */
import { digest, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { REPAIR_KEY } from "../../status/plan-id.ts";
import type { ControllerState } from "../core/controller-state.ts";
import type { Approval } from "../core/controls.ts";
import type { PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { ownership } from "./lifecycle.ts";

/**
 * What an approval of this step is recorded as: first exactly, then without the old values. The second serves a step
 * that was approved before they could be known, and an upgrade, whose start GKE moves by its own patches.
 */
export function approvalKeys(step: Step): [string, ...string[]] {
  const { kind, resource, rpc, changes, foreseen, pool } = step;
  // A document that is declared absent in mid-replacement has two deletions, and the first must not use up the other's approval.
  if (step.kind === "deletePool" && step.purpose === "declared" && pool !== idOf(resource).pool)
    return [digest([resource, rpc, changes, pool])];
  const loose = digest([resource, rpc, changes.map(({ path, to }) => [path, to])]);
  return foreseen || kind === "upgrade" ? [loose] : [digest([resource, rpc, changes]), loose];
}

/**
 * The decisions that an ordinary approval does not make: letting nodes go without their replacement, undoing someone's
 * change, upgrading inside a maintenance exclusion, and stranding pods.
 */
const OWN_DECISIONS = ["capacity", "repair", "exclusion", "pods"] as const;
type Decision = (typeof OWN_DECISIONS)[number];

/** A repair's key has GKE's values too, so that it does not cover a further change by hand. */
export function ownApprovalKey(decision: Decision, step: Step): string {
  const { resource, rpc, pool, changes, repairs } = step;
  const values = changes.map(({ path, to }) => [path, to]);
  return decision === "repair"
    ? REPAIR_KEY + digest([resource, rpc, pool, values, repairs])
    : digest([decision, resource, rpc, pool, values]);
}

/** The key of a decision that covers only what was shown: these owners and budgets, or this exclusion. */
export const scopedApprovalKey = (decision: Decision, step: Step, subjects: string[]): string =>
  [ownApprovalKey(decision, step), ...subjects].join("+");

export function isApprovedFor(open: OpenApprovals, decision: Decision, step: Step, subjects: string[]): boolean {
  const prefix = `${ownApprovalKey(decision, step)}+`;
  const approved = [...open.keys()].filter((key) => key.startsWith(prefix)).flatMap((key) => key.split("+"));
  return subjects.every((subject) => approved.includes(subject));
}

/** An autoscaler may add nodes after an approval, so the key of a resize's repair ends in the size that was shown. */
export function repairApproval(open: OpenApprovals, step: Step): { key: string; isGiven: boolean } {
  const key = ownApprovalKey("repair", step);
  if (step.kind !== "resize") return { key, isGiven: open.has(key) };
  const size = Number(step.changes[0]?.from);
  const covers = (given: string): boolean => given.startsWith(`${key}+`) && Number(given.split("+")[1]) >= size;
  return { key: `${key}+${size}`, isGiven: [...open.keys()].some(covers) };
}

const keysOf = (step: Step): string[] => [
  ...approvalKeys(step),
  ...OWN_DECISIONS.map((decision) => ownApprovalKey(decision, step)),
];

/** What the state keeps to show that one approval of one step is used up. */
const markOf = (approval: Approval, key: string): string => digest([approval.id, key]).slice(0, 12);

export const marksOf = (approval: Approval): string[] => approval.keys.map((key) => markOf(approval, key));

/** An approval does not pass to a namesake. One that was given before the cluster existed covers the one we create. */
function isForThisCluster({ cluster, observation, state }: PlanInput, { clusterId }: Approval): boolean {
  if (clusterId !== undefined) return clusterId === textOf(observation.cluster?.id);
  return !observation.cluster || ["creating", "ours"].includes(ownership(state, cluster));
}

/** For each approved key that is not used up, the marks that will use it up. */
export type OpenApprovals = Map<string, string[]>;

export function openApprovals(input: PlanInput): OpenApprovals {
  const used = new Set(input.state.usedApprovals);
  const open: OpenApprovals = new Map();
  for (const approval of input.controls.approvals.filter((entry) => isForThisCluster(input, entry))) {
    for (const key of approval.keys) {
      const mark = markOf(approval, key);
      const [ofStep = key] = key.split("+");
      for (const each of used.has(mark) ? [] : new Set([key, ofStep]))
        open.set(each, [...(open.get(each) ?? []), mark]);
    }
  }
  return open;
}

export const approvalMarks = (open: OpenApprovals, step: Step): string[] =>
  open.size === 0 ? [] : keysOf(step).flatMap((key) => open.get(key) ?? []);

/** An approval lasts only while its step is pending, so that it cannot cover the same change months later. */
export function expireApprovals(input: PlanInput, steps: Step[]): ControllerState {
  const open = openApprovals(input);
  const alive = new Set(steps.flatMap((step) => approvalMarks(open, step)));
  const marks = input.controls.approvals.flatMap(marksOf);
  return { ...input.state, usedApprovals: marks.filter((mark) => !alive.has(mark)) };
}
