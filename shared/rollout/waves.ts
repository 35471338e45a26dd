/** The way forward: wave by wave, each behind its approval and the evidence of those before it. */
import { type Wave, wavesOf } from "../spec/strategy.ts";
import { rolloutCommand } from "../status/commands.ts";
import type { Course, RosterEntry } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { lackOfEvidence } from "./evidence.ts";
import { endFirstSteps, soakFirstSteps } from "./first-step.ts";
import { inState, isAtWork, isIn, RETURNING, BEGUN, waitsForPlace } from "./member.ts";
import { failuresIn, leftBehind } from "./outcome.ts";
import { givePlaces, lastOperations, waitOf } from "./places.ts";
import { BY_ITS_STRATEGY, namesOf } from "./record.ts";
import { at, type Board, type Position, type Round } from "./round.ts";
import { doubtOf, endSoaks, inCheckDelay, soakWave } from "./soak.ts";
import { holdOrResume, isStopped, pauseOf } from "./stops.ts";

/** The halt, or the undo, that these members' failures call for. */
export function afterFailures(rollout: Rollout, members: RosterEntry[]): Rollout {
  const { maxFailures = 0, onFailure } = rollout.spec;
  const failed = inState(members, "failed");
  if (rollout.halted !== undefined || rollout.undoneBy || failed.length <= maxFailures) return rollout;
  const harmed = failed.filter(({ state }) => state.kind === "failed" && state.cause === "harm");
  const undoes = onFailure === "undo" && harmed.length > maxFailures && !rollout.pause;
  return { ...rollout, halted: failuresIn(failed), ...(undoes && { undoneBy: BY_ITS_STRATEGY }) };
}

/** Whether the member has yet to arrive, and has neither failed nor been sent back. */
export const isOpen = (member: Course): boolean => isIn(member, "queued", ...BEGUN, "held");

/** The members that their wave has yet to admit. A member that waits with only some paths gets the rest too. */
const awaitWave = (members: RosterEntry[]): RosterEntry[] =>
  members.filter((member) => isIn(member, "queued") || (isIn(member, "waiting") && member.ahead?.paths));

/** What keeps a wave from admitting these members. Those that are ahead in full need nothing of it. */
function gateOf(board: Board, round: Round, wave: Wave, candidates: RosterEntry[]): Position | undefined {
  const { rollout } = round;
  const { id, approved, withoutEvidence = [] } = rollout;
  const waiting = candidates.filter(({ ahead }) => !ahead || ahead.paths);
  const needsApproval = wave.approval && !approved.includes(wave.name) && waiting.some((each) => !each.waveApproved);
  const known = { rollout, members: board.members() };
  const lack = withoutEvidence.includes(wave.name) ? undefined : lackOfEvidence(known, round, waiting);
  if (!needsApproval && !lack) return undefined;
  const gates = [...(needsApproval ? ["approval" as const] : []), ...(lack ? ["evidence" as const] : [])];
  const more = { wave: wave.name, gates };
  if (!needsApproval && lack?.coming) return at("Running", lack.message, more);
  const need = needsApproval ? `Wave ${wave.name} needs approval` : `To start wave ${wave.name} all the same`;
  return at("AwaitingApproval", `${lack ? `${lack.message} ` : ""}${need}: ${rolloutCommand("promote", id)}.`, more);
}

function runWave(board: Board, round: Round, wave: Wave): Position {
  const ofWave = (): RosterEntry[] => board.members().filter((member) => member.wave === wave.name && isOpen(member));
  if (ofWave().every((member) => isIn(member, "soaking"))) return soakFirstSteps(board, round, wave, ofWave());
  const candidates = awaitWave(ofWave());
  const gate = gateOf(board, round, wave, candidates);
  if (gate) return gate;
  const doubt = doubtOf(round.rollout, board.members());
  if (doubt) return at("Running", doubt, { wave: wave.name });
  // The wave's next cluster waits until the checks have run on the last one.
  const beside = inCheckDelay(board.members(), round);
  givePlaces(board, round, {
    candidates: candidates.filter(({ ahead }) => !ahead || ahead.paths),
    whole: true,
    beside,
  });
  const awaitsChecks = beside.length > 0 && !ofWave().some(isAtWork) && awaitWave(ofWave()).length > 0;
  const waitingFor = awaitsChecks ? `The first checks on ${namesOf(beside)}.` : waitOf(ofWave());
  return at("Running", waitingFor, { wave: wave.name });
}

function ending(board: Board, round: Round): Position {
  const members = board.members();
  const returning = inState(members, ...RETURNING);
  const doubt = round.rollout.full ? undefined : doubtOf(round.rollout, members);
  const awaited = doubt ?? (returning.length > 0 ? waitOf(returning) : lastOperations(members));
  if (awaited) return at("Running", awaited);
  for (const member of members) board.raise(member, { type: "finish" });
  return at("Done", leftBehind(members));
}

function throughWaves(board: Board, round: Round): Position {
  const { rollout } = round;
  if (rollout.full) {
    givePlaces(board, round, { candidates: awaitWave(board.members()), whole: true });
    const open = board.members().filter((member) => isOpen(member) || isIn(member, "rechecking"));
    return open.length > 0 ? at("Running", waitOf(open), { wave: open[0]?.wave }) : ending(board, round);
  }
  for (const wave of wavesOf(rollout.spec)) {
    if (board.members().some((member) => member.wave === wave.name && isOpen(member)))
      return runWave(board, round, wave);
    const soaking = soakWave(board, round, wave);
    if (soaking) return soaking;
  }
  return ending(board, round);
}

/** After an edit of the strategy, old values wait for `promote` too, since nobody has agreed to the new `maxConcurrent`. */
const goesAhead = ({ unconfirmed }: Rollout, { ahead }: RosterEntry): boolean =>
  ahead?.why === "promoted" || (ahead !== undefined && !unconfirmed);

/** Gives places to the clusters that go back after a skip, that go ahead of their wave, or that were admitted before. */
function outOfTurn(board: Board, round: Round): void {
  const { rollout } = round;
  const free = board.members().filter((member) => !isStopped(rollout, member));
  const isDoubted = !rollout.full && doubtOf(rollout, free) !== undefined;
  const candidates = [
    ...inState(free, "returnQueued"),
    ...free.filter((member) => goesAhead(rollout, member) && (isIn(member, "queued") || waitsForPlace(member))),
    ...free.filter((member) => !member.ahead && waitsForPlace(member) && !isDoubted),
  ];
  givePlaces(board, round, { candidates });
}

export const unconfirmedOf = ({ id, unconfirmed }: Rollout): Position =>
  at("AwaitingApproval", `${unconfirmed} To begin: ${rolloutCommand("promote", id)}.`, { gates: ["strategy"] });

export function forward(board: Board, round: Round): Position {
  const { rollout, now } = round;
  const { halted, pause, unconfirmed, soakClock } = rollout;
  for (const member of board.members()) {
    // The rollout was undone, and has been resumed since.
    const wasUndone = isIn(member, "back") || ("why" in member.state && member.state.why === "undo");
    holdOrResume(
      board,
      rollout,
      wasUndone ? board.raise(member, { type: "retry", now, clock: soakClock.elapsed }) : member,
    );
  }
  endSoaks(board, round);
  endFirstSteps(board, round);
  outOfTurn(board, round);
  if (halted !== undefined) return at("Halted", halted);
  if (pause) return at("Paused", pauseOf(rollout));
  const position = unconfirmed ? unconfirmedOf(rollout) : throughWaves(board, round);
  // A wait for `promote --cluster` should not end at the gate that the cluster has just been let past.
  const early = board
    .members()
    .filter((member) => goesAhead(rollout, member) && isOpen(member) && !isIn(member, "waiting"));
  const isBusy = position.phase === "AwaitingApproval" && early.length > 0;
  return isBusy ? { ...position, ...at("Running", `${waitOf(early)} ${position.waitingFor}`) } : position;
}
