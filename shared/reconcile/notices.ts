/** The notices that a cluster's statuses cause. */
import type { Controls } from "../plan/core/controls.ts";
import { draftsSteps } from "../plan/core/hold.ts";
import { atSpeed, DAY } from "../plan/core/timing.ts";
import { groupBy } from "../spec/group-by.ts";
import { digest } from "../spec/json.ts";
import { idOf } from "../spec/names.ts";
import { type Need, needsOf } from "../status/needs.ts";
import { approvalKeysOf, isRepairKey } from "../status/plan-id.ts";
import type { ResourceStatus } from "../status/resource-status.ts";
import type { Put } from "../store/port.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import type { Told } from "../store/schemas/notices.ts";
import { putNotice, toTell } from "./outbox.ts";
import type { Ports } from "./ports.ts";

/** What makes a need the same as an earlier one. Values are left out, since they may change while the need stays. */
function identityOf({ kind, reason, since, message }: Need, status: ResourceStatus, { approvals }: Controls): unknown {
  if (kind === "pause") return since;
  // This need's message gives the hold's age in days, so the need is told again each day.
  if (reason === "HeldPathChanged") return message;
  if (kind !== "approval") {
    const changes = kind === "drift" ? status.pending.flatMap((step) => step.changes) : [];
    return [reason, [...new Set([...status.problems, ...changes].map(({ path }) => path))].sort()];
  }
  // A repair's key may end in a size that an autoscaler keeps changing.
  const stable = (key: string): string => (isRepairKey(key) ? key.replace(/\+.*/, "") : key);
  const keys = approvalKeysOf(status)
    .filter((key) => isRepairKey(key) === (reason === "RepairNeedsApproval"))
    .map(stable)
    .sort();
  // Once someone has approved these steps, the same steps again are a new need, however soon.
  return [keys, approvals.findLast((approval) => approval.keys.some((key) => keys.includes(stable(key))))?.id];
}

const prefixOf = (resource: string): string => digest(resource).slice(0, 8);

/** The outbox's new entries, and what the record must remember with them. Nothing, while notices are off. */
export function clusterNotices(
  { clock, settings: { notices, timing } }: Pick<Ports, "clock" | "settings">,
  { statuses, told }: Pick<ClusterRecord, "statuses" | "told">,
  controls: Controls,
): { entries: Put[]; told?: Told } {
  if (!notices) return { entries: [] };
  const now = clock.now();
  const rollsOut = (resource: string): boolean =>
    (controls.holds ?? []).some(
      ({ admission, changes }) => draftsSteps(admission) && changes.some(({ pool }) => pool === idOf(resource).pool),
    );
  function isWorthTelling({ kind, resource, reason, since }: Need): boolean {
    if (kind === "pause") return now - Date.parse(since) >= atSpeed(DAY, timing);
    // Every cluster of a rollout would report its closed window. The rollout has its own notice for a long wait.
    return reason !== "OutsideWindow" || !rollsOut(resource);
  }
  const present = statuses.flatMap((status) =>
    needsOf(status)
      .filter(isWorthTelling)
      .map((need) => ({
        ...need,
        key: prefixOf(need.resource) + digest([need.kind, identityOf(need, status, controls)]).slice(0, 10),
      })),
  );
  const busy = new Set(
    statuses.flatMap(({ resource, phase }) =>
      phase === "Progressing" || phase === "Deleting" ? prefixOf(resource) : [],
    ),
  );
  const next = toTell(told, present, { now, timing }, (key) => busy.has(key.slice(0, 8)));
  const entries = [...groupBy(next.fresh, ({ kind, reason }) => `${kind} ${reason}`).values()].flatMap((resources) =>
    resources[0] ? putNotice({ kind: resources[0].kind, subject: resources[0].reason, at: now, resources }) : [],
  );
  return { entries, told: next.told };
}

/**
 * Time alone can make a notice due, as when a pause has lasted a day. A pass that is under way will record the notice.
 */
export const hasNoticeDue = (
  ports: Pick<Ports, "clock" | "settings">,
  record: ClusterRecord,
  controls: Controls,
): boolean => record.leasedUntil === undefined && clusterNotices(ports, record, controls).entries.length > 0;
