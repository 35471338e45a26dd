/** What a person's verb does to a rollout and its members. The controller carries out the rest. */
import { wavesOf } from "../spec/strategy.ts";
import type { Course, RosterEntry } from "../store/schemas/members.ts";
import type { Rollout, RolloutPhase } from "../store/schemas/rollouts.ts";
import { hasFailedBack, inState, isIn, isPartlyBack, isSkipped } from "./member.ts";
import { isOver } from "./record.ts";
import { at, type Board } from "./round.ts";
import { isStopped, pauseOf } from "./stops.ts";
import { turnBack } from "./undo.ts";
import { isOpen } from "./waves.ts";

export type RolloutVerb = "promote" | "pause" | "resume" | "undo" | "skip";

export interface Order {
  verb: RolloutVerb;
  by: string;
  now: number;
  /** The clusters that the order names, by their full names. */
  clusters: string[];
  /** `promote --only`: by cluster, the keys of the paths that go ahead, or none if those are all that it has. */
  only?: { paths: string[]; byCluster: Map<string, string[] | undefined> };
  full?: boolean;
  approve?: boolean;
  /** `undo --versions`. */
  versions?: boolean;
}

const GOING: RolloutPhase[] = ["Running", "Soaking", "AwaitingApproval"];

/**
 * No verb is allowed while a rollout is `Preparing`: the rollout may still lack its canary, and `resume` would start it
 * without one.
 */
const ALLOWED_IN: Record<RolloutVerb, RolloutPhase[]> = {
  promote: GOING,
  pause: [...GOING, "Paused", "Halted", "Undoing"],
  resume: [...GOING, "Paused", "Halted", "Undoing", "Undone", "Done"],
  undo: [...GOING, "Paused", "Halted", "Undoing", "Undone", "Done"],
  skip: [...GOING, "Paused", "Halted", "Done"],
};

/** A plain `promote` needs something to pass. One with a flag says itself what it is for. */
export function isAllowed(rollout: Rollout, members: Course[], order: Pick<Order, "verb"> & Partial<Order>): boolean {
  const { verb, clusters = [], only, full, approve, versions } = order;
  const { phase, gates = [], undoneBy } = rollout;
  if (verb === "promote" && gates.length + clusters.length === 0 && !only && !full && !approve) return false;
  if (verb === "undo" && phase === "Undone")
    return members.some((member) => hasFailedBack(member) || (versions && isPartlyBack(member)));
  // A revert in git absorbs a rollout, and takes no version back.
  if (verb === "undo" && phase === "Superseded") return versions === true;
  return ALLOWED_IN[verb].includes(phase) && (verb !== "skip" || undoneBy === undefined);
}

export const canSkip = (member: Course): boolean => isOpen(member) || isIn(member, "failed", "rechecking", "arrived");

const ASKED = { ...at("Running", "The controller has yet to act on the request."), gates: undefined };

/** The wave that a promotion lets in, or that is under way. */
export const nextWave = ({ spec }: Rollout, members: Course[]): string | undefined =>
  wavesOf(spec).find(({ name }) => members.some((member) => member.wave === name && isOpen(member)))?.name;

function pastGates(rollout: Rollout): Partial<Rollout> {
  const { gates = [], wave = "", approved, soaked, withoutEvidence = [] } = rollout;
  return {
    ...(gates.includes("strategy") && { unconfirmed: undefined }),
    ...(gates.includes("approval") && { approved: [...approved, wave] }),
    ...(gates.includes("evidence") && { withoutEvidence: [...withoutEvidence, wave] }),
    ...(gates.includes("soak") && { soaked: [...soaked, wave] }),
  };
}

type Verb = (board: Board, rollout: Rollout, order: Order) => Rollout;

/** `--cluster` and `--only` let clusters or paths go ahead, and leave the rollout's own waits as they are. */
const promoteEarly: Verb = (board, rollout, { by, clusters, only, approve }) => {
  const isNamed = ({ cluster }: RosterEntry): boolean =>
    (clusters.length === 0 || clusters.includes(cluster)) && (only?.byCluster.has(cluster) ?? true);
  for (const member of board.members().filter(isNamed)) {
    const paths = only?.byCluster.get(member.cluster);
    const { ahead } = board.raise(member, { type: "promote", paths });
    // An approval covers all that a cluster is admitted with, so `--only` gives none where other paths are too.
    if (approve && (!paths || ahead?.paths)) board.raise(member, { type: "approve", by });
  }
  const everywhere = clusters.length === 0 ? (only?.paths ?? []) : [];
  return { ...rollout, ...ASKED, promotedPaths: [...new Set([...(rollout.promotedPaths ?? []), ...everywhere])] };
};

const promote: Verb = (board, rollout, order) => {
  const { by, clusters, only, full, approve } = order;
  if (clusters.length > 0 || only) return promoteEarly(board, rollout, order);
  const wave = nextWave(rollout, board.members());
  for (const member of approve ? board.members() : [])
    if (full === true || member.wave === wave) board.raise(member, { type: "approve", by });
  return { ...rollout, ...ASKED, ...(full ? { full: true, unconfirmed: undefined } : pastGates(rollout)) };
};

const pause: Verb = (board, given, { by }) => {
  const rollout = { ...given, pause: { by }, gates: undefined, soakClock: { elapsed: given.soakClock.elapsed } };
  for (const member of board.members().filter((each) => isStopped(rollout, each)))
    board.raise(member, { type: "stop", why: "paused" });
  return given.phase === "Halted" ? rollout : { ...rollout, ...at("Paused", pauseOf(rollout)) };
};

/** A rollout that was undone goes out again as a new one would. */
const ANEW = {
  undoneBy: undefined,
  versions: undefined,
  approved: [],
  withoutEvidence: undefined,
  promotedPaths: undefined,
  full: undefined,
};

const resume: Verb = (board, rollout, { now, clusters }) => {
  const { pause: paused, halted, undoneBy, attempt, soakClock } = rollout;
  if (paused && undoneBy && clusters.length === 0) return { ...rollout, ...ASKED, phase: "Undoing", pause: undefined };
  const again = board
    .members()
    .filter((each) => (isSkipped(each) ? clusters.includes(each.cluster) : isIn(each, "failed")));
  const stuck = inState(board.members(), "skipped").filter((each) => hasFailedBack(each) && !again.includes(each));
  for (const member of stuck) board.raise(member, { type: "return", why: "skip" });
  if (again.length + stuck.length === 0 && !paused && halted === undefined && !undoneBy) return rollout;
  for (const member of again) board.raise(member, { type: "retry", now, clock: soakClock.elapsed });
  return { ...rollout, ...ASKED, ...(undoneBy && ANEW), pause: undefined, halted: undefined, attempt: attempt + 1 };
};

const undo: Verb = (board, given, { by, versions }) => {
  const rollout = { ...given, versions: versions || given.versions };
  turnBack(board, rollout, true);
  return { ...rollout, ...ASKED, phase: "Undoing", undoneBy: by, pause: undefined };
};

/** A halt ends with the skip of a cluster that failed, unless too many others have. */
const skip: Verb = (board, rollout, { by, clusters }) => {
  const { pause: paused, halted, spec } = rollout;
  const named = board.members().filter((member) => clusters.includes(member.cluster) && canSkip(member));
  if (named.length === 0) return rollout;
  for (const member of named) board.raise(member, { type: "return", why: "skip", note: `Skipped by ${by}.` });
  const lifts =
    inState(named, "failed").length > 0 && inState(board.members(), "failed").length <= (spec.maxFailures ?? 0);
  return {
    ...rollout,
    ...((isOver(rollout) || (lifts && halted !== undefined)) && ASKED),
    halted: lifts ? undefined : halted,
    pause: paused && { ...paused, skipped: [...(paused.skipped ?? []), ...clusters] },
  };
};

const VERBS: Record<RolloutVerb, Verb> = { promote, pause, resume, undo, skip };

/** The rollout after an order that `isAllowed`. It is the same object if there is nothing to do. */
export const afterOrder = (board: Board, rollout: Rollout, order: Order): Rollout =>
  VERBS[order.verb](board, rollout, order);
