/** What in a status needs a person. Notices and the console both go by it. */
import { approvalKeysOf, isRepairKey } from "./plan-id.ts";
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

/**
 * These reasons get no entry of their own. A rollout is reported once for all its clusters, a step stands for the steps
 * that are queued behind it, and a soak ends by itself.
 */
const TOLD_ELSEWHERE: Reason[] = ["RolloutStopped", "RolloutSkipped", "RolloutUndone", "Queued", "ControlPlaneSoaking"];

/** A phase shows only the worst, so a step can await approval behind a stalled field or a running operation. */
export function needsOf(status: ResourceStatus): Need[] {
  const { resource, phase, conditions, pending } = status;
  const synced = conditions.find(({ type }) => type === "Synced");
  if (!synced) return [];
  const { reason, message, lastTransitionTime: since } = synced;
  const kind = KINDS[phase];
  const own: Need[] = kind && !TOLD_ELSEWHERE.includes(reason) ? [{ kind, resource, reason, message, since }] : [];
  // A repair and an ordinary step are approved apart, so each is a need of its own.
  const hidden = [false, true].flatMap((ofRepairs): Need[] => {
    const isOfKind = (key: string | undefined): boolean => key !== undefined && isRepairKey(key) === ofRepairs;
    const isShown = own[0]?.kind === "approval" && (reason === "RepairNeedsApproval") === ofRepairs;
    if (isShown || !approvalKeysOf(status).some(isOfKind)) return [];
    const awaiting = pending.filter(({ approvalKey }) => isOfKind(approvalKey));
    const paths = [...new Set(awaiting.flatMap(({ changes }) => changes.map(({ path }) => path)))];
    const what = paths.slice(0, 3).join(", ") || "it";
    return ofRepairs
      ? [
          {
            kind: "approval",
            resource,
            reason: "RepairNeedsApproval",
            since,
            message: `Someone changed ${what} in GKE, and putting that back needs approval.`,
          },
        ]
      : [
          {
            kind: "approval",
            resource,
            reason: awaiting[0]?.reason ?? "NeedsApproval",
            since,
            message: `A change of ${what} needs approval.`,
          },
        ];
  });
  return [...own, ...hidden];
}
