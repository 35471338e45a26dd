/** Where a cluster stands in a new rollout, given where it stood in those that this one absorbs. */
import { pathKey } from "../../plan/core/hold.ts";
import type { Course, Member, MemberState } from "../../store/schemas/members.ts";
import { isIn, isSkipped, RETURNING } from "../member.ts";
import { hasValue, trialsOf } from "../trials.ts";
import type { Merged } from "./merge.ts";
import { type Source, unstartedOrigin } from "./source.ts";

type Standing = Pick<Course, "state" | "ahead" | "soak" | "admittedAt" | "waveApproved" | "approvedBy">;

const isOnItsWayBack = ({ member }: Source): boolean => isIn(member, "skipped", "back", ...RETURNING);

/** The paths that return to what GKE had go ahead of the wave. If no other causes a write, the whole cluster does. */
function aheadOf({ changes }: Merged): Course["ahead"] {
  const restoring = changes.filter(({ restores }) => restores);
  if (restoring.length === 0) return undefined;
  const isAll = changes.every(({ restores }) => restores);
  return { why: "restores", paths: isAll ? undefined : restoring.map(pathKey) };
}

/** A skip holds all the paths. What the cluster got from a rollout that did not skip it stays, until an undo. */
function skippedState(sources: Source[]): MemberState {
  const states = sources.filter(isOnItsWayBack).map(({ member }) => member.state);
  const note = states.map((state) => ("note" in state ? state.note : "")).findLast(Boolean) ?? "";
  const other = sources.find((source) => !isOnItsWayBack(source) && source.member.written.length > 0);
  const ends = states.flatMap((state) => ("left" in state ? [state] : []));
  if (!other && ends.length < states.length) return { kind: "returnQueued", why: "skip", note };
  const kept = other ? [`what rollout ${other.rollout.id} wrote (that one had not skipped it)`] : [];
  return {
    kind: "skipped",
    note,
    left: [...kept, ...ends.flatMap(({ left }) => left)],
    failure: ends.find((end) => end.failure)?.failure,
  };
}

/**
 * The shortest of a cluster's soaks in the absorbed rollouts. The new rollout's clock starts at 0, so time that has
 * been served lies before that.
 */
function shortestSoak(sources: Source[]): Course["soak"] {
  const soaks = sources.flatMap(({ member: { soak }, rollout }) =>
    soak ? [{ ...soak, from: soak.from - rollout.soakClock.elapsed }] : [],
  );
  if (soaks.length < sources.length) return undefined;
  const unfinished = soaks.filter(({ over }) => !over);
  const inert = soaks.flatMap((soak) => soak.inert ?? []);
  return {
    arrivedAt: Math.max(...soaks.map(({ arrivedAt }) => arrivedAt)),
    changedAt: Math.max(...soaks.map(({ changedAt }) => changedAt)),
    from: Math.max(...(unfinished.length > 0 ? unfinished : soaks).map(({ from }) => from)),
    over: unfinished.length === 0 || undefined,
    inert: inert.length > 0 ? inert : undefined,
  };
}

/** A soak says nothing of a value that GKE could not show meanwhile, such as a field of a cluster that was absent. */
function hasNewTrial({ changes }: Merged, sources: Source[]): boolean {
  const tried = new Set(sources.flatMap(({ member }) => trialsOf(member.changes)));
  return trialsOf(changes).some((trial) => hasValue(trial) && !tried.has(trial));
}

/** The least advanced of a cluster's states in the absorbed rollouts. */
function carried(merged: Merged, sources: Source[], wave: string): Standing {
  const ahead = aheadOf(merged);
  if (sources.some(isOnItsWayBack)) return { state: skippedState(sources) };
  const members = sources.map(({ member }) => member);
  const isApproved = ({ member, rollout }: Source): boolean =>
    member.wave === wave && (member.waveApproved ?? rollout.approved.includes(wave));
  const approvals = {
    waveApproved: sources.every(isApproved) || undefined,
    approvedBy: members.every(({ approvedBy }) => approvedBy) ? members[0]?.approvedBy : undefined,
  };
  const failed = members.find((member) => isIn(member, "failed"));
  const awaitsWave = (member: Member): boolean => member.admittedAt === undefined || member.ahead?.paths !== undefined;
  if (ahead?.paths ?? members.some(awaitsWave))
    return { ...approvals, ahead, state: failed?.state ?? { kind: "queued" } };
  const admittedAt = Math.min(...members.map((member) => member.admittedAt ?? 0));
  const state: MemberState = failed?.state ?? { kind: "held", why: "preparing" };
  return {
    ...approvals,
    ahead,
    state,
    admittedAt,
    soak: hasNewTrial(merged, sources) ? undefined : shortestSoak(sources),
  };
}

/** `absorbed` are the sources whose rollouts are absorbed. With `edited`, the cluster starts again. */
export function standingOf(merged: Merged, absorbed: Source[], edited: boolean, wave: string): Standing {
  if (merged.changes.length === 0) return { state: { kind: "gone" } };
  const holding = absorbed.filter(({ hold }) => hold);
  if (edited || holding.length === 0) return { state: { kind: "queued" }, ahead: aheadOf(merged) };
  return carried(merged, holding, wave);
}

/** What the start of the new rollout needs to know. What an apply that died had noted is inherited. */
export function originOf(absorbed: Source[], edited: boolean, unconfirmed: string | undefined): Member["origin"] {
  const earlier = absorbed.flatMap((source) => unstartedOrigin(source) ?? []);
  const failed = absorbed.filter((source) => isIn(source.member, "failed") && !unstartedOrigin(source));
  const failedIn = [...earlier.flatMap((origin) => origin.failedIn ?? []), ...failed.map(({ rollout }) => rollout.id)];
  const isRestarted = edited || earlier.some((origin) => origin.edited);
  const wasSkipped = absorbed.some(({ member }) => isSkipped(member)) || earlier.some(({ ended }) => ended === "skip");
  const ended = failedIn.length > 0 ? "failure" : wasSkipped ? "skip" : undefined;
  return {
    absorbed: [
      ...new Set([...earlier.flatMap((origin) => origin.absorbed), ...absorbed.map(({ rollout }) => rollout.id)]),
    ],
    edited: isRestarted || undefined,
    ended: isRestarted ? ended : undefined,
    failedIn: failedIn.length > 0 ? failedIn : undefined,
    unconfirmed,
  };
}
