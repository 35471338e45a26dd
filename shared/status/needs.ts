/** What in a status needs a person. Notices and the console both go by it. */
import { approvalKeysOf } from "./plan-id.ts";
import type { Reason } from "./reasons.ts";
import type { Phase, ResourceStatus } from "./resource-status.ts";

export interface Need {
  kind: "approval" | "stall" | "drift" | "pause";
  resource: string;
  reason: Reason;
  message: string;
  /** Since when the resource has not been `Synced`, or has been paused, in RFC 3339. */
  since: string;
}

const KINDS: Partial<Record<Phase, Need["kind"]>> = {
  AwaitingApproval: "approval",
  Stalled: "stall",
  Drifted: "drift",
  Paused: "pause",
};

/** A rollout speaks for all its clusters, and a step for those that are queued behind it. */
const TOLD_ELSEWHERE: Reason[] = ["RolloutStopped", "RolloutSkipped", "RolloutUndone", "Queued"];

/** A phase shows only the worst, so a step can await approval behind a stalled field or a running operation. */
export function needsOf(status: ResourceStatus): Need[] {
  const { resource, phase, conditions, pending } = status;
  const synced = conditions.find(({ type }) => type === "Synced");
  if (!synced) return [];
  const { reason, message, lastTransitionTime: since } = synced;
  const kind = KINDS[phase];
  const own: Need[] = kind && !TOLD_ELSEWHERE.includes(reason) ? [{ kind, resource, reason, message, since }] : [];
  if (own[0]?.kind === "approval" || approvalKeysOf(status).length === 0) return own;
  const awaiting = pending.filter(({ approvalKey }) => approvalKey);
  const paths = [...new Set(awaiting.flatMap(({ changes }) => changes.map(({ path }) => path)))];
  const hidden = `A change of ${paths.slice(0, 3).join(", ") || "it"} needs approval.`;
  return [
    ...own,
    { kind: "approval", resource, reason: awaiting[0]?.reason ?? "NeedsApproval", message: hidden, since },
  ];
}
