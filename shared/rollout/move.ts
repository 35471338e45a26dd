/** Stores events: a member, its cluster's hold, the roster and the rollout's record change in one commit. */
import type { Controls } from "../plan/core/controls.ts";
import { type Admission, type Hold, type PathChange, pathKey } from "../plan/core/hold.ts";
import { among, reachOf } from "../plan/core/reach.ts";
import { listLeft } from "../plan/held/progress.ts";
import { CHANGED_SINCE } from "../plan/held/versions-back.ts";
import { putHistory, type Signature } from "../reconcile/history.ts";
import { rearmed, withHolds } from "../reconcile/holds.ts";
import type { Ports } from "../reconcile/ports.ts";
import { sameJson } from "../spec/json.ts";
import { inParallel } from "../spec/parallel.ts";
import { UnreadableRecord } from "../store/envelope.ts";
import { CONTROLS, MEMBER, ROLLOUT, ROSTER } from "../store/kinds.ts";
import type { Expectation, Put } from "../store/port.ts";
import { placeOf, put, read, remove, unchanged } from "../store/records.ts";
import {
  completeMember,
  memberName,
  readMember,
  readRollout,
  replacing,
  type StoredRollout,
} from "../store/rollouts.ts";
import { admissionOf } from "../store/schemas/admission.ts";
import type { Member } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { CONFLICT, retryOnConflict } from "../store/update.ts";
import { isIn, type MemberEvent, nextMember, restores, RETURNING } from "./member.ts";
import { isOver } from "./record.ts";
import { entryOf, pageName, type Roster } from "./roster.ts";
import { trialsOf } from "./trials.ts";
import { historyLine } from "./view.ts";

/** With a signature, the moves are a person's. */
type MovePorts = Pick<Ports, "store" | "queue" | "clock"> & { signature?: Signature };

/** By cluster, in the order in which they are to be stored. With no event, the member only catches up with its hold. */
export type Moves = Map<string, MemberEvent[]>;

/** A rollout as it was last read or written. */
export interface Opened {
  stored: StoredRollout;
  roster: Roster;
  /** Why a member could not be moved. The others were, so that one cluster's damaged record delays no halt. */
  unreadable?: UnreadableRecord;
}

const HELD: Admission = { kind: "held", why: "wave" };

/** The member with only these changes, which remembers the others as trials that prove nothing. */
function keeping(member: Member, isKept: (change: PathChange) => boolean): Member {
  const dropped = member.changes.filter((change) => !isKept(change));
  if (dropped.length === 0) return member;
  const takenOut = [...(member.takenOut ?? []), ...trialsOf(dropped)];
  return { ...member, changes: member.changes.filter(isKept), takenOut };
}

/** A member on its way forward loses the paths that later revisions have taken. Any other keeps its record as it is. */
function caughtUp(member: Member, hold: Hold | undefined, rollout: Rollout): Member {
  const isRecord =
    (isOver(rollout) && rollout.phase !== "Superseded") || rollout.undoneBy !== undefined || isIn(member, "done");
  if (isRecord || isIn(member, "gone")) return { ...member, holdsNothing: hold?.changes.length ? undefined : true };
  const held = new Set(hold?.changes.map(pathKey));
  const rest = keeping(member, (change) => held.has(pathKey(change)));
  return rest.changes.length > 0 ? rest : nextMember(rest, { type: "leave" });
}

/** A way back on which nothing was written, or whose paths have all been taken, ends where it starts. */
function withEmptyWayEnded(member: Member, hold: Hold | undefined): Member {
  const hasVersions = hold !== undefined && member.written.some(({ wrote }) => wrote);
  if (!isIn(member, ...RETURNING) || hasVersions || member.written.some(among(hold?.changes.flatMap(reachOf) ?? [])))
    return member;
  const left = listLeft(member.written.map((written) => [written, CHANGED_SINCE]));
  return nextMember(member, { type: "returned", left });
}

/** Paths that went ahead to their old values are no part of the change any more, and are enforced like any others. */
function withoutRestored(before: Member, after: Member): Member {
  if (!restores(before) || after.ahead || !isIn(after, "queued")) return after;
  const isRestored = among(after.changes.filter((change) => change.restores && !change.unshowable).flatMap(reachOf));
  const written = after.written.filter((each) => !isRestored(each));
  return { ...keeping(after, (change) => !change.restores), written };
}

/** The cluster's holds, with an empty one for versions that are to go back after git has lowered their floors. */
export function holdsFor(member: Member, holds: Hold[], { id, strategy, createdAt }: Rollout): Hold[] {
  const goesBack = member.versions && isIn(member, ...RETURNING) && member.written.some(({ wrote }) => wrote);
  if (!goesBack || holds.some((each) => each.rollout === id)) return holds;
  const { wave, revision } = member;
  return [...holds, { rollout: id, strategy, wave, since: createdAt, revision, admission: HELD, changes: [] }];
}

/** The member after its events, and its cluster's controls with the hold that follows from that. */
function advance(
  found: Member,
  controls: Controls,
  events: MemberEvent[],
  rollout: Rollout,
): { member: Member; controls: Controls } {
  const moved = events.reduce<Member>((each, event) => withoutRestored(each, nextMember(each, event)), found);
  const holds = holdsFor(moved, controls.holds ?? [], rollout);
  const hold = holds.find((each) => each.rollout === rollout.id);
  const next = withEmptyWayEnded(caughtUp(moved, hold, rollout), hold);
  const [admission, own] = [admissionOf(next), new Set(next.changes.map(pathKey))];
  const changes = admission && hold ? hold.changes.filter((change) => own.has(pathKey(change))) : [];
  if (!hold || (sameJson(admission, hold.admission) && changes.length === hold.changes.length))
    return { member: next, controls };
  const member = { ...next, revision: next.revision + 1 };
  const changed = { ...hold, revision: member.revision, admission: admission ?? HELD, changes };
  const hadFailed = isIn(found, "failed") || "failure" in found.state;
  const isRetry = events.some(({ type }) => type === "retry" || (type === "return" && hadFailed));
  const all = holds.map((each) => (each === hold ? changed : each));
  return { member, controls: withHolds(isRetry ? rearmed(controls, member) : controls, all) };
}

interface Prepared {
  member: Member;
  expect: Expectation[];
  put: Put[];
  /** The cluster's hold changes, so the cluster needs a pass. */
  wakes: boolean;
}

async function prepare(
  { store, clock, signature }: MovePorts,
  rollout: Rollout,
  [cluster, events]: [string, MemberEvent[]],
): Promise<Prepared[]> {
  const [stored, controls] = await Promise.all([
    readMember(store, rollout.id, cluster),
    read(store, CONTROLS, cluster),
  ]);
  if (!stored.value) return [];
  const found = await completeMember(store, rollout, stored.value, controls.value);
  const next = advance(found.member, found.controls, events, rollout);
  const wakes = next.controls !== controls.value;
  if (!wakes && sameJson(next.member, stored.value)) return [];
  const [before, after] = [historyLine(found.member), historyLine(next.member)];
  const message = `Rollout ${rollout.id}, wave ${next.member.wave}: ${after}`;
  const puts = [
    put(MEMBER, memberName(rollout.id, cluster), next.member),
    ...(wakes ? [put(CONTROLS, cluster, next.controls)] : []),
    ...(before === after
      ? []
      : [putHistory({ ...signature, at: clock.now(), resource: cluster, kind: "RolloutChanged", message })]),
  ];
  return [{ member: next.member, expect: [unchanged(stored), unchanged(controls)], put: puts, wakes }];
}

/** The roster with these members' entries, and the writes that store it. A rollout that gets no rounds has none. */
function withEntries({ pages, stored }: Roster, members: Member[], rollout: Rollout): { roster: Roster; put: Put[] } {
  const entries = new Map(members.map((member) => [member.cluster, entryOf(member, rollout)]));
  const next = pages.map((page) =>
    page.some(({ cluster }) => entries.has(cluster)) ? page.map((each) => entries.get(each.cluster) ?? each) : page,
  );
  // An apply may still be adding members to a `Preparing` or `Superseded` rollout, so a stored roster could lack some.
  if (rollout.dueAt === undefined || rollout.phase === "Preparing" || rollout.phase === "Superseded") {
    const removals = Array.from({ length: stored }, (_, index) => remove(ROSTER, pageName(rollout, index)));
    return { roster: { pages: next, stored: 0 }, put: removals };
  }
  const puts = next.flatMap((page, index) =>
    page === pages[index] && stored > 0 ? [] : [put(ROSTER, pageName(rollout, index), page)],
  );
  return { roster: { pages: next, stored: next.length }, put: puts };
}

/** Few enough that one busy cluster seldom spoils the commit for the others. */
const BATCH = 40;
/** Half of what Firestore takes in one request. */
const BATCH_BYTES = 5 * 1024 * 1024;

/** How many of the prepared moves fit in one commit. */
function fitting(prepared: Prepared[][]): number {
  let bytes = 0;
  const beyond = prepared.findIndex(([move]) => {
    for (const each of move?.put ?? []) bytes += "envelope" in each ? Buffer.byteLength(each.envelope?.body ?? "") : 0;
    return bytes > BATCH_BYTES;
  });
  return beyond < 0 ? prepared.length : Math.max(1, beyond);
}

export interface Outcome {
  rollout: Rollout;
  moves: Moves;
  /** The record while some moves are still to be stored. It must keep the rollout open. By default `rollout`. */
  meanwhile?: Rollout;
  /** What must hold for each commit, and what goes in the last. */
  expect?: Expectation[];
  put?: Put[];
  /** No member is moved after this time. */
  until?: number;
}

/** Commits these moves with the record. The record gets a new version each time, which is what guards the roster. */
async function commitBatch(
  { store }: MovePorts,
  opened: Opened,
  prepared: Prepared[],
  { rollout, expect = [], put: also = [] }: Pick<Outcome, "rollout" | "expect" | "put">,
): Promise<Opened | typeof CONFLICT> {
  const { stored } = opened;
  const entries = withEntries(
    opened.roster,
    prepared.map(({ member }) => member),
    rollout,
  );
  const puts = [...prepared.flatMap((move) => move.put), ...entries.put, ...also];
  if (puts.length === 0 && sameJson(rollout, stored.value)) return opened;
  const value = { ...rollout, commits: (stored.value.commits ?? 0) + 1 };
  const [record, place] = [replacing(stored, value), placeOf(ROLLOUT, rollout.id)];
  const { written, versions } = await store.commit({
    expect: [...record.expect, ...prepared.flatMap((move) => move.expect), ...expect],
    put: [...record.put, ...puts],
    versionsOf: [place],
  });
  return written
    ? { stored: { ...place, name: rollout.id, version: versions[0], value }, roster: entries.roster }
    : CONFLICT;
}

/**
 * Stores the moves in their order, and then the record. Gives nothing if someone else changed the rollout meanwhile, or
 * time ran out. What was stored until then stands.
 */
export async function commitMoves(ports: MovePorts, opened: Opened, outcome: Outcome): Promise<Opened | undefined> {
  const { store, queue, clock } = ports;
  const { stored } = opened;
  const { meanwhile = outcome.rollout, expect, until = Infinity } = outcome;
  const moves = [...outcome.moves];
  let { unreadable } = opened;
  function leaveOut(error: unknown): [] {
    if (!(error instanceof UnreadableRecord)) throw error;
    unreadable = error;
    return [];
  }
  async function attempt(count: number): Promise<Opened | undefined | typeof CONFLICT> {
    if (count > 1 && (await readRollout(store, stored.value))?.version !== stored.version) return undefined;
    if (moves.length > 0 && clock.now() > until) return undefined;
    const all = await inParallel(moves.slice(0, BATCH), (move) => prepare(ports, meanwhile, move).catch(leaveOut));
    const size = fitting(all);
    const [prepared, rest] = [all.slice(0, size).flat(), new Map(moves.slice(size))];
    const next = await commitBatch(ports, opened, prepared, rest.size > 0 ? { rollout: meanwhile, expect } : outcome);
    if (next === CONFLICT) return CONFLICT;
    // Should one of these messages be lost, the controller misses the cluster's verdict and sends another.
    const woken = prepared.filter(({ wakes }) => wakes);
    await Promise.allSettled(woken.map(({ member }) => queue.publish({ resource: member.cluster, cause: "rollout" })));
    return rest.size > 0
      ? commitMoves(ports, { ...next, unreadable }, { ...outcome, moves: rest })
      : { ...next, unreadable };
  }
  return retryOnConflict(`the rollout ${stored.value.id}`, attempt, () => undefined);
}
