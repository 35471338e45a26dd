/** No step strands a pod that we can see, or starts before the pods have been looked at. */
import { andMoreInBrackets } from "../../spec/counting.ts";
import { commandOn } from "../../status/commands.ts";
import { showBlocked, showStranded } from "../../workloads/words.ts";
import { type PlanInput, workloadsPolicy } from "../core/input.ts";
import { verdictIn } from "../core/pod-check.ts";
import { atSpeed, MINUTE } from "../core/timing.ts";
import { isApprovedFor, scopedApprovalKey } from "../state/approvals.ts";
import { isUnderWay } from "../state/pending-writes.ts";
import type { Gate } from "./gate.ts";

export const podsGate: Gate = ({ step, approvals }) => {
  const { findings, subjects = [] } = verdictIn(step.pods) ?? {};
  if (!findings || isApprovedFor(approvals, "pods", step, subjects)) return undefined;
  const [first, ...others] = [...findings.stranded.map(showStranded), ...findings.blocked.map(showBlocked)];
  return {
    reason: findings.stranded.length > 0 ? "WouldStrandPods" : "DrainWouldBlock",
    phase: "AwaitingApproval",
    message: `${first}${andMoreInBrackets(others.length)}. To go ahead all the same: ${commandOn("approve", step.resource)}.`,
    approvalKey: scopedApprovalKey("pods", step, subjects),
  };
};

const PATIENCE = 10 * MINUTE;

/** Until when a cluster that could be read before is tried again. None once that is over. */
export function patienceEnd({ state: { workloads }, now, timing }: PlanInput): number | undefined {
  const end = (workloads?.failingSince ?? now) + atSpeed(PATIENCE, timing);
  return workloads?.wasRead && now < end ? end : undefined;
}

export const workloadsReadGate: Gate = ({ input, step: { pods } }) => {
  const { state, now, timing } = input;
  if (!pods || pods.kind === "ignored") return undefined;
  if (pods.kind !== "unreadable") {
    if (pods.kind === "read" && !state.writes.some(isUnderWay)) return undefined;
    return { reason: "Queued", phase: "Progressing", message: "Its pods are checked once no operation of ours runs." };
  }
  const [reason, end] = ["WorkloadsUnknown" as const, patienceEnd(input)];
  if (end !== undefined) {
    const message = `The cluster's workloads could be read before, so they are tried for ten minutes. ${pods.why}`;
    return { reason, phase: "Progressing", message, until: Math.min(end, now + timing.pollMax) };
  }
  if (workloadsPolicy(input) !== "require") return undefined;
  const message = `policy.workloads is require, and the cluster's workloads cannot be read. ${pods.why}`;
  return { reason, phase: "Drifted", message, until: now + timing.slowRetryMin };
};
