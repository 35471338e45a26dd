/** A cluster spends its wave's soak between the two steps of its upgrade, while an undo can still take the upgrade back. */
import { atSpeed, DAY } from "../plan/core/timing.ts";
import { soakOf, type Wave, wavesOf } from "../spec/strategy.ts";
import { isoTime } from "../spec/time.ts";
import type { Course, RosterEntry } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { inState, isAtWork, isIn, waitsForPlace } from "./member.ts";
import { namesOf } from "./record.ts";
import { at, type Board, type Position, type Round } from "./round.ts";
import { doubtOf, inCheckDelay } from "./soak.ts";

/** By the rollout's clock, which runs only while its checks pass. */
function timeLeft({ wave, firstStep }: RosterEntry, { rollout, timing }: Round): number {
  const soak = soakOf(wavesOf(rollout.spec).find(({ name }) => name === wave) ?? { name: wave });
  return atSpeed(soak, timing) - (rollout.soakClock.elapsed - (firstStep?.soak?.from ?? 0));
}

/** Lets each upgrade be completed that has soaked, or that a person has promoted. */
export function endFirstSteps(board: Board, round: Round): void {
  const { rollout, findings } = round;
  const members = board.members();
  const unasked = new Set(inCheckDelay(members, round).map(({ cluster }) => cluster));
  const isChecked = findings !== undefined && doubtOf(rollout, members) === undefined;
  for (const member of inState(members, "soaking")) {
    const hasSoaked = isChecked && !unasked.has(member.cluster) && timeLeft(member, round) <= 0;
    if (hasSoaked || (rollout.full ?? rollout.soaked.includes(member.wave))) board.raise(member, { type: "complete" });
  }
}

/** Where a wave stands whose open clusters are all between the two steps. */
export function soakFirstSteps(board: Board, round: Round, wave: Wave, soaking: RosterEntry[]): Position {
  const ends = soaking.map((member) => round.now + Math.max(0, timeLeft(member, round))).sort((a, b) => a - b);
  const doubt = doubtOf(round.rollout, board.members());
  const waitingFor = doubt ?? `The soak of wave ${wave.name}, before the upgrade of ${namesOf(soaking)} is completed.`;
  const dueAt = ends.find((end) => end > round.now);
  return at("Soaking", waitingFor, { wave: wave.name, gates: ["soak"], soakEndsAt: ends.at(-1), dueAt });
}

/** Until when an undo can take the cluster's control plane back. */
export const rollbackEnd = ({ firstStep }: Course): number | undefined => firstStep?.until;

/** Names the clusters whose way back GKE is going to close, and the first such time. Empty if there is none. */
export function showRollbackEnd(members: Course[], now: number): string {
  const open = members.filter((member) => (rollbackEnd(member) ?? 0) > now);
  if (open.length === 0) return "";
  const first = isoTime(open.reduce((time, member) => Math.min(time, rollbackEnd(member) ?? time), Infinity));
  const when = `${open.length > 1 ? "from" : "at"} ${first}`;
  return `GKE completes the upgrade of ${namesOf(open)} by itself ${when}, after which no undo takes it back.`;
}

/** The clusters on which nothing moves, although their way back ends within a day. */
export function nearRollbackEnd(
  rollout: Rollout,
  members: Course[],
  { now, timing }: Pick<Round, "now" | "timing">,
): Course[] {
  const moves = (member: Course): boolean =>
    isAtWork(member) ||
    (isIn(member, "soaking") && !member.doubt) ||
    (!rollout.pause && (waitsForPlace(member) || isIn(member, "returnQueued")));
  return members.filter((member) => (rollbackEnd(member) ?? Infinity) - now <= atSpeed(DAY, timing) && !moves(member));
}
