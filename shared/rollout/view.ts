/** A rollout as people see it. */
import { redactChange } from "../fields/change.ts";
import { mainChanges, showChange } from "../plan/core/hold.ts";
import { someOf } from "../spec/counting.ts";
import { groupBy } from "../spec/group-by.ts";
import { poolName } from "../spec/names.ts";
import { concurrencyOf, wavesOf } from "../spec/strategy.ts";
import { isoTime } from "../spec/time.ts";
import type { Member, MemberState } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import type { Report, Reports } from "./checks/report.ts";
import { countOf, phaseOf, undoCountOf } from "./count.ts";
import { rollbackEnd } from "./first-step.ts";
import { impactOf } from "./impact.ts";
import { hasFailedBack, isIn, isPartlyBack, isSkipped, type Kind, RETURNING } from "./member.ts";
import { startingNext } from "./next.ts";
import { runsChecks } from "./record.ts";
import type { ClusterProgress, RolloutHead, RolloutSummary, RolloutView } from "./view-types.ts";

export { countOf, phaseOf };

function arrival({ soak }: Member): string {
  const inert = soak?.inert ?? [];
  if (inert.length === 0) return "It has the new values.";
  return `Nothing is left to write. It does not enforce ${someOf(inert)}, so it proves nothing for that.`;
}

function wayEnd({ written }: Member, { note, left, failure }: Extract<MemberState, { left: string[] }>): string {
  if (failure !== undefined) return `It could not go back. ${failure}`;
  if (written.length === 0) return `The change never reached it. ${note}`;
  return `${left.length > 0 ? "It is only partly back" : "It is back on its old values"}. ${note}`;
}

type Wording<K extends Kind> = (member: Member, state: Extract<MemberState, { kind: K }>, report?: Report) => string;

const verdictIn = (report: Report | undefined): string =>
  report?.progress?.message ?? report?.unreadable ?? "No pass has seen the change yet.";

const MESSAGES: { [K in Kind]: Wording<K> } = {
  queued: () => "It waits for its place.",
  updating: (_member, _state, report) => verdictIn(report),
  blueGreen: (_, { message }) => message,
  soaking: (_, { message }) => message,
  waiting: (_, { message }) => message,
  held({ soak }, { why }) {
    if (why === "place") return "It waits for a place, to go on.";
    return soak ? "It had the new values when the rollout stopped." : "It has stopped part of the way.";
  },
  rechecking: () => "It had the new values when the rollout stopped, and is being read again.",
  arrived: arrival,
  done: arrival,
  failed: (_, { message }) => message,
  returnQueued: (_, { note }) => `It waits for a place, to go back. ${note}`,
  returning: (_member, _state, report) => `Going back. ${verdictIn(report)}`,
  returnWaiting: (_, { message }) => `Going back. ${message}`,
  skipped: wayEnd,
  back: wayEnd,
  gone: () => "",
};

const messageOf = (member: Member, report?: Report): string =>
  (MESSAGES[member.state.kind] as Wording<Kind>)(member, member.state, report).trim();

/** What the cluster's history says of a member. An entry is added whenever this changes. */
export function historyLine(member: Member): string {
  const { state } = member;
  if (isSkipped(member) && "note" in state && !hasFailedBack(member)) return `Skipped: ${state.note}`;
  if (isIn(member, ...RETURNING)) return "Going back to its old values";
  if (isPartlyBack(member)) return "Undone, and only partly back";
  const phase = phaseOf(member) ?? "Superseded";
  return phase === "Failed" ? `Failed: ${messageOf(member)}` : phase;
}

function progressOf(member: Member, report: Report | undefined, isNext: boolean): ClusterProgress[] {
  const { cluster, state } = member;
  const [phase, changes] = [phaseOf(member), mainChanges(member.changes)];
  if (!phase) return [];
  const until = rollbackEnd(member);
  const values = changes.map(({ pool, path, from = null, to = null }) => ({
    resource: pool ? poolName(cluster, pool) : cluster,
    ...redactChange({ path: path.join("."), from, to }),
  }));
  return [
    {
      resource: cluster,
      phase,
      message: messageOf(member, report),
      changes: changes.map(showChange),
      values,
      impacts: changes.map(impactOf),
      ...(until !== undefined && { rollbackUntil: isoTime(until) }),
      ...(isNext && { next: true }),
      ...("left" in state && state.left.length > 0 && { left: state.left }),
      ...(isIn(member, "waiting", "returnWaiting") && { held: true }),
    },
  ];
}

function headOf(rollout: Rollout): RolloutHead {
  const { id, strategy, message, author, createdAt, phase, waitingFor } = rollout;
  return { id, strategy, message, author, createdAt: isoTime(createdAt), phase, waitingFor };
}

/** Whether the rollout's own record lacks what its summary needs, as one that format 2 stored does. */
export const lacksCount = ({ count, undoneBy }: Rollout): boolean => !count || (undoneBy !== undefined && !count.undo);

/** With no members, the summary goes by the count in the record. */
export function summaryOf(rollout: Rollout, members?: Member[]): RolloutSummary {
  const { undo, ...count } = (members ? countOf(members) : rollout.count) ?? countOf([]);
  const back = rollout.undoneBy !== undefined && { undo: members ? undoCountOf(members) : undo };
  return { ...headOf(rollout), ...count, ...back };
}

export function viewOf(rollout: Rollout, members: Member[], reports?: Reports): RolloutView {
  const { phase, soakEndsAt, checks, checkedAt, undoneBy } = rollout;
  const next = startingNext(rollout, members);
  const byWave = groupBy(phase === "Superseded" ? [] : members, ({ wave }) => wave);
  const waves = wavesOf(rollout.spec).map((wave) => ({
    name: wave.name,
    maxConcurrent: concurrencyOf(wave, byWave.get(wave.name)?.length ?? 0),
    ...(phase === "Soaking" &&
      wave.name === rollout.wave &&
      soakEndsAt !== undefined && { soakEndsAt: isoTime(soakEndsAt) }),
    clusters: (byWave.get(wave.name) ?? []).flatMap((member) =>
      progressOf(member, reports?.get(member.cluster), next.has(member.cluster)),
    ),
  }));
  return {
    ...headOf(rollout),
    waves,
    ...(undoneBy !== undefined && { undo: undoCountOf(members) }),
    ...(checks && { checks, checksRunning: runsChecks(rollout) }),
    ...(checkedAt !== undefined && { checkedAt: isoTime(checkedAt) }),
  };
}
