/** The controller: a pure function of a rollout, its clusters' statuses, the results of its checks and the time. */
import { isReleased, isRunning } from "../../plan/core/holdback.ts";
import { type Timing, TIMING } from "../../plan/core/timing.ts";
import { rolloutCommand } from "../../plan/holdbacks/status.ts";
import { clip } from "../../spec/json.ts";
import { deadlineOf, soakOf, type Wave, wavesOf } from "../../spec/strategy.ts";
import { edited, inPhase, isFinishing, isQuick, labelOf, namesOf, progressOf, type Seen, stopped } from "./facts.ts";
import { doubtOf, judged, retried, type Terms } from "./judge.ts";
import { admitted, stillBusy } from "./places.ts";
import { isOver, type Rollout } from "./rollout.ts";
import { takenBack } from "./take-back.ts";
import type { RolloutPhase } from "./view-types.ts";

export interface Round {
  rollout: Rollout;
  clusters: Seen[];
  /** The clusters of the strategy's other rollouts. */
  others: Seen[];
  now: number;
  timing: Timing;
}

export interface Decision {
  rollout: Rollout;
  /** In the order of the round's, with their holdbacks as they are to be. */
  clusters: Seen[];
  /** The clusters that need a pass. */
  wake?: string[];
}

/** `gker dev --speed` divides every timer by the same number. */
const scaled = (milliseconds: number, timing: Timing): number =>
  Math.ceil((milliseconds * timing.stopMax) / TIMING.stopMax);

/** Looks meet at multiples of their interval, so that their timers collapse into one. */
const nextMultiple = (now: number, interval: number): number => (Math.floor(now / interval) + 1) * interval;

function settled(round: Round, phase: RolloutPhase, waitingFor: string, more: Partial<Rollout> = {}): Decision {
  const { rollout, clusters, now, timing } = round;
  const isActive = phase === "Running" || phase === "Undoing" || phase === "Soaking";
  const look = rollout.checkedUpTo ? now : nextMultiple(now, isActive ? timing.pollMax : timing.driftCheck);
  const dueAt = isOver({ phase }) ? undefined : Math.min(look, more.dueAt ?? Infinity);
  const next = { ...rollout, soakEndsAt: undefined, ...more, phase, waitingFor: clip(waitingFor, 1000), dueAt };
  return { rollout: next, clusters };
}

const stoppedAll = (round: Round): Round => ({ ...round, clusters: round.clusters.map(stopped) });
const withEdits = (round: Round, chosen: Seen[], edit: (seen: Seen) => Seen): Round => {
  const set = new Set(chosen);
  return { ...round, clusters: round.clusters.map((seen) => (set.has(seen) ? edit(seen) : seen)) };
};
const membersOf = ({ clusters }: Round, { name }: Wave): Seen[] =>
  clusters.filter(({ holdback }) => holdback.wave === name);

function admit(round: Round, wave: Wave, candidates: Seen[]): Seen[] {
  return admitted(candidates, [...round.clusters, ...round.others], wave, membersOf(round, wave).length);
}

const restarted = (seen: Seen, now: number): Seen =>
  edited(seen, {
    phase: "Updating",
    stopped: undefined,
    startedAt: now,
    unhealthy: seen.holdback.unhealthy ?? seen.unhealthy.map(({ resource }) => resource),
  });

/** Names what the clusters that are not finished wait for, what needs a person first. */
function waitOf(open: Seen[]): string {
  const running = open.filter(({ holdback }) => isRunning(holdback));
  const held = running.filter((seen) => progressOf(seen)?.standing === "held");
  const blocked = open.filter((seen) => progressOf(seen)?.needs);
  const [first] = running.length > 0 ? held : blocked;
  if (first) return `${namesOf(running.length > 0 ? held : blocked)}: ${progressOf(first)?.message}`;
  if (running.length > 0) return `Updating ${namesOf(running)}.`;
  const unseen = open.filter((seen) => !progressOf(seen) || seen.unreadable);
  if (unseen.length > 0) return `A current status of ${namesOf(unseen)}. ${unseen[0]?.unreadable ?? ""}`.trim();
  return `A place for ${namesOf(open)}, which another rollout or an operation under way takes.`;
}

function doubts({ rollout, clusters }: Round): string | undefined {
  if (rollout.checkedUpTo) return `Checks on the clusters after ${labelOf(rollout.checkedUpTo)}.`;
  const unsure = inPhase(clusters, "Updating", "Done").filter(doubtOf);
  return unsure[0] && `Checks on ${namesOf(unsure)}: ${doubtOf(unsure[0])}`;
}

function run(round: Round, wave: Wave, quick: boolean): Decision {
  const { rollout, now } = round;
  const at = { wave: wave.name, soaked: rollout.soaked.filter((name) => name !== wave.name) };
  const open = inPhase(membersOf(round, wave), "Updating").concat(inPhase(membersOf(round, wave), "Queued"));
  if (wave.approval && !quick && !rollout.approved.includes(wave.name))
    return settled(
      round,
      "AwaitingApproval",
      `Wave ${wave.name} needs approval: ${rolloutCommand("promote", rollout.id)}.`,
      at,
    );
  const doubt = quick ? undefined : doubts(round);
  if (doubt) return settled(round, "Running", doubt, at);
  // The health of a cluster before its release is the measure of its health after it, so that must be known.
  const ready = open.filter(
    (seen) => !isRunning(seen.holdback) && progressOf(seen) && !progressOf(seen)?.needs && !seen.unreadable,
  );
  const next = withEdits(round, admit(round, wave, ready), (seen) => restarted(seen, now));
  return settled(next, "Running", waitOf(inPhase(membersOf(next, wave), "Updating", "Queued")), at);
}

/** Gives nothing once the wave's soak is over. */
function soak(round: Round, wave: Wave, isLast: boolean): Decision | undefined {
  const { rollout, now, timing } = round;
  const members = membersOf(round, wave);
  const done = inPhase(members, "Done");
  if (soakOf(wave) === 0 || rollout.soaked.includes(wave.name) || members.length === 0) return undefined;
  if (done.length === 0) {
    // Reverting the canary by hand must not send the change on to production.
    if (isLast || inPhase(members, "Superseded").length < members.length) return undefined;
    const why = `Every cluster of wave ${wave.name} has left the rollout, so nothing has soaked. To go on: ${rolloutCommand("promote", rollout.id)}.`;
    return settled(round, "AwaitingApproval", why, { wave: wave.name, soakEndsAt: now });
  }
  const soakEndsAt =
    done.reduce((last, { holdback }) => Math.max(last, holdback.doneAt ?? 0), 0) + scaled(soakOf(wave), timing);
  const at = { wave: wave.name, soakEndsAt };
  if (now < soakEndsAt)
    return settled(round, "Soaking", doubts(round) ?? `The soak of wave ${wave.name}.`, { ...at, dueAt: soakEndsAt });
  // Nothing announces that a pool has fallen ill, so each cluster is read once more at the end.
  const unread = inPhase(round.clusters, "Done").filter(({ record }) => (record.lastPassAt ?? 0) < soakEndsAt);
  if (unread.length === 0) return undefined;
  const dueAt = nextMultiple(now, timing.boundary);
  return {
    ...settled(round, "Soaking", `A last look at ${namesOf(unread)}.`, { ...at, dueAt }),
    wake: unread.map(({ cluster }) => cluster),
  };
}

const failuresIn = ({ clusters }: Round): string => {
  const failed = inPhase(clusters, "Failed");
  return failed[0] ? `It failed on ${namesOf(failed)}. ${failed[0].holdback.message}` : "";
};

function lastOperations({ clusters }: Round): string | undefined {
  const busy = stillBusy(clusters);
  return busy.length > 0 ? `The end of an operation on ${namesOf(busy)}.` : undefined;
}

function throughWaves(given: Round, quick: boolean): Decision {
  const waves = wavesOf(given.rollout.spec);
  const isOpen = (wave: Wave): boolean => inPhase(membersOf(given, wave), "Queued", "Updating").length > 0;
  let round = given;
  for (const [index, wave] of waves.entries()) {
    if (isOpen(wave)) return run(round, wave, quick);
    const waiting = quick ? undefined : soak(round, wave, !waves.slice(index).some(isOpen));
    if (waiting) return waiting;
    round = { ...round, rollout: { ...round.rollout, soaked: [...new Set([...round.rollout.soaked, wave.name])] } };
  }
  const awaited = (quick ? undefined : doubts(round)) ?? lastOperations(round);
  if (awaited) return settled(round, "Running", awaited);
  const retired = withEdits(round, inPhase(round.clusters, "Done"), (seen) => edited(seen, { retired: true }));
  return settled(retired, "Done", failuresIn(round));
}

function termsOf({ rollout, now, timing }: Round, checked: boolean): Terms {
  return { now, deadline: scaled(deadlineOf(rollout.spec), timing), attempt: rollout.attempt, checked };
}

export const pauseOf = ({ pausedBy, id }: Rollout): string =>
  `Paused by ${pausedBy}, until ${rolloutCommand("resume", id)}.`;

function forward(given: Round): Decision {
  const { rollout } = given;
  const quick = isQuick(given.clusters);
  const terms = termsOf(given, !quick && !rollout.pausedBy && !rollout.halted);
  const round = { ...given, clusters: given.clusters.map((seen) => judged(retried(seen, rollout.attempt), terms)) };
  const tooMany = !quick && inPhase(round.clusters, "Failed").length > (rollout.spec.maxFailures ?? 0);
  if (tooMany && !rollout.halted && rollout.spec.onFailure === "undo") {
    const halted = failuresIn(round);
    return settled(stoppedAll(round), "Undoing", halted, {
      halted,
      undoneBy: "its strategy",
      pausedBy: undefined,
      dueAt: round.now,
    });
  }
  const halted = rollout.halted ?? (tooMany ? failuresIn(round) : undefined);
  if (halted) return settled(stoppedAll(round), "Halted", halted, { halted });
  return rollout.pausedBy ? settled(stoppedAll(round), "Paused", pauseOf(rollout)) : throughWaves(round, quick);
}

const isReached = ({ holdback }: Seen): boolean =>
  isReleased(holdback) || (holdback.phase === "Queued" && holdback.changes.some(({ earlier }) => earlier));

function sentBack(seen: Seen, { rollout, now }: Round): Seen {
  if (seen.holdback.back) return restarted(seen, now);
  const holdback = takenBack(seen.holdback, seen.record.begun);
  const phase = holdback.changes.length > 0 ? "Updating" : "Undone";
  if (phase === "Undone" && isFinishing(seen, holdback)) return seen;
  return edited(seen, { ...holdback, phase, startedAt: now, attempt: rollout.attempt });
}

function backward(given: Round): Decision {
  const { rollout } = given;
  const terms = termsOf(given, false);
  function advance(seen: Seen): Seen {
    if (seen.holdback.back) return judged(seen, terms);
    if (seen.holdback.phase === "Queued" && !isReached(seen))
      return edited(seen, { phase: "Undone", attempt: rollout.attempt });
    return isReleased(seen.holdback) && seen.holdback.phase !== "Done" ? edited(seen, { stopped: true }) : seen;
  }
  let round = { ...given, clusters: given.clusters.map(advance) };
  if (rollout.pausedBy) return settled(stoppedAll(round), "Paused", pauseOf(rollout));
  const isOpen = (seen: Seen): boolean => isReached(seen) || seen.holdback.phase === "Updating";
  // Only a pass that has seen the stop knows all that was begun, and a write in doubt may have begun nothing.
  const isReady = (seen: Seen): boolean =>
    isOpen(seen) &&
    !isRunning(seen.holdback) &&
    (seen.holdback.phase === "Done" ||
      seen.holdback.changes.length === 0 ||
      (progressOf(seen) !== undefined && !seen.inDoubt));
  for (const wave of wavesOf(rollout.spec)) {
    const ready = membersOf(round, wave).filter(isReady);
    const worstFirst = ready.toSorted(
      (a, b) => Number(a.holdback.phase === "Done") - Number(b.holdback.phase === "Done"),
    );
    round = withEdits(round, admit(round, wave, worstFirst), (seen) => sentBack(seen, given));
  }
  const open = round.clusters.filter(isOpen);
  const awaited = open.length > 0 ? waitOf(open) : lastOperations(round);
  if (!awaited) return settled(round, "Undone", failuresIn(round) || (rollout.halted ?? ""));
  const movedAtOnce = inPhase(round.clusters, "Undone").length > inPhase(given.clusters, "Undone").length;
  return settled(round, "Undoing", awaited, movedAtOnce ? { dueAt: round.now } : {});
}

export function decide(round: Round): Decision {
  const { rollout, clusters, now, timing } = round;
  const isEmpty = inPhase(clusters, "Superseded").length === clusters.length;
  if (rollout.undoneBy) return backward(round);
  if (rollout.phase !== "Preparing") return isEmpty ? settled(round, "Superseded", "") : forward(round);
  const isGone = isEmpty && (clusters.length > 0 || now >= rollout.createdAt + timing.lease);
  return isGone ? settled(round, "Superseded", "") : settled(round, "Preparing", rollout.waitingFor);
}
