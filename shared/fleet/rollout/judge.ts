/** Whether a cluster that is on its way has arrived, or come to harm. */
import { isRunning } from "../../plan/core/holdback.ts";
import { clip } from "../../spec/json.ts";
import { shortName } from "../../spec/names.ts";
import { edited, isFinishing, progressOf, type Seen } from "./facts.ts";
import { withRecorded } from "./take-back.ts";

export interface Terms {
  now: number;
  deadline: number;
  attempt: number;
  /** False on the way back, where only the steps themselves can fail. */
  checked: boolean;
}

/** No result is never taken for a good one. */
export function doubtOf({ unreadable, check }: Seen): string | undefined {
  if (unreadable !== undefined) return unreadable;
  return check?.result === "unknown" ? check.message : undefined;
}

function failedCheck(seen: Seen, { now, deadline }: Terms): string | undefined {
  const { unknownSince = now } = seen.holdback;
  if (seen.check?.result === "failed") return seen.check.message;
  const doubt = doubtOf(seen);
  return doubt && now - unknownSince >= deadline ? `Its checks had no result by the deadline. ${doubt}` : undefined;
}

function harmOf(seen: Seen, terms: Terms): string | undefined {
  const { holdback, unhealthy, eviction } = seen;
  const { startedAt = 0 } = holdback;
  const sick = unhealthy.find(({ resource }) => !holdback.unhealthy?.includes(resource));
  if (sick) return `${shortName(sick.resource)} has become unhealthy. ${sick.message}`;
  return eviction && eviction.at >= startedAt ? eviction.message : failedCheck(seen, terms);
}

/** When the cluster runs out of time, if it goes on working. Before any pass has seen the release, all time counts. */
export function deadlineAt(seen: Seen, deadline: number): number | undefined {
  const { holdback } = seen;
  if (!isRunning(holdback)) return undefined;
  const progress = progressOf(seen);
  if (!progress) return (holdback.startedAt ?? 0) + deadline;
  return progress.workingSince === undefined ? undefined : progress.workingSince + deadline - progress.workedMs;
}

/** Until a cluster that is tried again has started, its status is still that of the failure. */
const awaitsRetry = ({ holdback }: Seen): boolean => holdback.phase === "Updating" && !holdback.startedAt;

function failureOf(seen: Seen, terms: Terms): string | undefined {
  if (awaitsRetry(seen)) return terms.checked ? failedCheck(seen, terms) : undefined;
  const progress = progressOf(seen);
  if (progress?.standing === "stalled") return progress.message;
  if ((deadlineAt(seen, terms.deadline) ?? Infinity) <= terms.now)
    return `It was not done by the deadline. ${progress?.message ?? seen.unreadable ?? "No pass has seen the change."}`;
  return terms.checked ? harmOf(seen, terms) : undefined;
}

/** A cluster that a resume finds done soaks from then, and answers for no earlier harm. */
const timed = (seen: Seen, now: number): Seen =>
  seen.holdback.phase === "Done" && !seen.holdback.startedAt ? edited(seen, { startedAt: now, doneAt: now }) : seen;

export function judged(given: Seen, terms: Terms): Seen {
  const { now, attempt, checked } = terms;
  const seen = timed(given, now);
  const { holdback, record } = seen;
  if (holdback.phase !== "Updating" && holdback.phase !== "Done") return seen;
  const failure = failureOf(seen, terms);
  if (failure !== undefined) {
    // The way back is not held up where it has failed, since nothing is better than the old values.
    const stops = !holdback.back && !holdback.restores;
    return edited(seen, {
      phase: "Failed",
      message: clip(failure, 600),
      attempt,
      stopped: stops || undefined,
      retired: undefined,
      unknownSince: undefined,
    });
  }
  const unknownSince = checked && doubtOf(seen) ? (holdback.unknownSince ?? now) : undefined;
  if (holdback.phase === "Done" || awaitsRetry(seen) || progressOf(seen)?.standing !== "done")
    return edited(seen, { unknownSince });
  if (holdback.back) return isFinishing(seen, holdback) ? seen : edited(seen, { phase: "Undone", stopped: undefined });
  const done = withRecorded(holdback, record.begun);
  return edited(seen, { ...done, phase: "Done", doneAt: now, stopped: undefined, unknownSince });
}

/** After `resume`, a cluster that failed keeps its released values and waits for a place. One that went back queues again. */
export function retried(seen: Seen, attempt: number): Seen {
  const { phase, back, changes, attempt: last = attempt } = seen.holdback;
  if (last >= attempt || phase === "Superseded" || (!back && !["Failed", "Skipped", "Undone"].includes(phase)))
    return seen;
  const fresh = { attempt, message: undefined };
  const unreleased = {
    back: undefined,
    stopped: undefined,
    startedAt: undefined,
    unhealthy: undefined,
    left: undefined,
  };
  // An undo left every change in force, so there is nothing to send, and no pass will give a verdict.
  if (changes.length === 0) return edited(seen, { ...fresh, ...unreleased, phase: "Done", doneAt: undefined });
  if (phase === "Failed" && !back)
    return edited(seen, { ...fresh, phase: "Updating", stopped: true, startedAt: undefined });
  return edited(seen, { ...fresh, ...unreleased, phase: "Queued" });
}
