/** The entries in a diary: what users store and approve, what others do in GKE, and our own writes. */
import { type Fields, type Live, poolIn, poolsOf } from "../model/fields.ts";
import type { Role } from "./autoscaler.ts";
import {
  declaredFor,
  type Diary,
  docOf,
  type Docs,
  newest,
  notesOn,
  poolsUnder,
  revisionsIn,
  type Sent,
  trueRows,
  truthOf,
  wasOvertaken,
} from "./diary.ts";
import { forgetUndeclared, inherit, memoryOf, rememberWrite } from "./memory.ts";
import { recordPrune } from "./prunes.ts";
import { groupSize, LIMITS, OFF, requestedRows, rowsOf, SIZE } from "./rows.ts";

/** For all that one command has stored for the cluster. */
export function recordRevision(diary: Diary, docs: Docs) {
  const before = newest(diary);
  if (JSON.stringify(before) === JSON.stringify(docs)) return;
  diary.revisions.push({ at: diary.now(), docs });
  recordPrune(diary, before);
  forgetUndeclared(diary);
  for (const [pool, notes] of diary.pools) if (notes.switchedOff && !docs[docOf(docs, pool)]) notes.wasLeftOff = true;
}

const targetsOf = (cluster: Live | undefined, request: Live) =>
  poolsOf(cluster).filter(
    ({ name }) => request.update?.desiredLocations || request.name?.endsWith(`/nodePools/${name}`),
  );

function recordExclusions(diary: Diary, { maintenancePolicy }: Live, endsAt: number) {
  for (const old of diary.exclusions) old.to = Math.min(old.to, endsAt + diary.readLag);
  for (const one of Object.values<Live>(maintenancePolicy.window.maintenanceExclusions)) {
    const [from, to] = [Math.max(endsAt, Date.parse(one.startTime)), Date.parse(one.endTime)];
    diary.exclusions.push({ setAt: endsAt, from, to, scope: one.maintenanceExclusionOptions.scope });
  }
}

function recordMinimum(diary: Diary, { name, autoscaling: had }: Live, { autoscaling }: Live) {
  const minimum = (limits: Live | undefined) =>
    (limits?.enabled && (limits.minNodeCount ?? limits.totalMinNodeCount)) || 0;
  if (minimum(autoscaling) > minimum(had)) notesOn(diary, name).raisedAt = diary.now();
}

function startAfresh(diary: Diary) {
  diary.pools.clear();
  diary.exclusions = [];
}

/** For someone else's call that GKE has just accepted, and whose effect shows at `endsAt`. */
export function recordByHand(diary: Diary, rpc: string, request: Live, endsAt: number) {
  diary.othersUntil = Math.max(diary.othersUntil, endsAt);
  if (rpc === "CreateCluster") startAfresh(diary);
  if (rpc === "CreateNodePool") diary.pools.delete(request.nodePool.name);
  if (rpc === "SetMaintenancePolicy") recordExclusions(diary, request, endsAt);
  for (const pool of targetsOf(truthOf(diary), request)) {
    const [notes, before] = [notesOn(diary, pool.name), rowsOf(pool, groupSize(diary.sim, pool))];
    notes.looksReverted ||= notes.ignored?.includes(rpc);
    recordMinimum(diary, pool, request);
    for (const [row, to] of Object.entries(requestedRows(rpc, request, before))) {
      if (to === before[row] && !(row === SIZE && notes.wasScaled)) continue;
      memoryOf(diary, pool.name, row).changes.push({ to, at: endsAt });
      if (row === LIMITS)
        Object.assign(notes, { limitedAt: endsAt, overtakenOff: notes.switchedOff, switchedOff: undefined });
      if (row === SIZE) notes.resizedAt = endsAt;
    }
  }
}

/** The autoscaler's nodes are someone's change where someone has switched it on or given it room. */
export function recordScaling(diary: Diary, pool: string, size: number) {
  const notes = notesOn(diary, pool);
  notes.wasScaled = true;
  diary.othersUntil = Math.max(diary.othersUntil, diary.now());
  if (notes.limitedAt) memoryOf(diary, pool, SIZE).changes.push({ to: size, at: diary.now() });
}

type Outcome = Parameters<typeof rememberWrite>[4];

/** The pool that this one is to replace, as the sender read it. */
function predecessorOf(diary: Diary, sent: Sent, pool: string) {
  const docs = revisionsIn(diary, sent.began, sent.calledAt).at(-1) ?? {};
  const [old] = poolsUnder(docs, sent.read, docOf(docs, pool));
  return old && old.name !== pool ? old : undefined;
}

function recordRows(diary: Diary, sent: Sent, pool: string, before: Fields, after: Fields, outcome: Outcome) {
  const old = predecessorOf(diary, sent, pool);
  const had = old && [rowsOf(old, old.initialNodeCount ?? 0), trueRows(diary, poolIn(sent.truth, old.name) ?? old)];
  const read = poolIn(sent.read, pool);
  const seen = read ? rowsOf(read, read.initialNodeCount ?? 0) : before;
  for (const [row, to] of Object.entries(after)) {
    // Someone set the same value while our call was on its way. It is still one that "we last wrote".
    if (to === before[row] && to !== seen[row]) memoryOf(diary, pool, row).known.add(to);
    if (to === before[row]) continue;
    const isCarried = had?.some((rows) => rows[row] === to);
    const from = isCarried ? to : had?.[1]?.[row];
    if (old && (isCarried || (row === SIZE && to !== declaredFor(newest(diary), pool)[SIZE])))
      inherit(diary, old.name, pool, { row, from, to });
    else rememberWrite(diary, sent, pool, { row, from: row in before ? before[row] : to, to }, outcome);
  }
}

function recordCreation(diary: Diary, sent: Sent, pool: Live, outcome: Outcome) {
  const old = predecessorOf(diary, sent, pool.name);
  const {
    createdAt = diary.now(),
    seenAt,
    limitedAt,
    resizedAt,
    raisedAt,
    looksReverted,
  } = old ? notesOn(diary, old.name) : {};
  diary.pools.set(pool.name, { createdAt, seenAt, limitedAt, resizedAt, raisedAt, looksReverted, rows: new Map() });
  const docs = newest(diary);
  const declared = declaredFor(docs, pool.name)[SIZE];
  const wasResized = [...diary.pools].some(
    ([name, notes]) => notes.resizedAt && docOf(docs, name) === docOf(docs, pool.name),
  );
  notesOn(diary, pool.name).startedWithTheirs = wasResized && pool.initialNodeCount > Number(declared);
  recordRows(diary, sent, pool.name, {}, rowsOf(pool, pool.initialNodeCount ?? 0), outcome);
}

/** A value that a successor took, and that people have since taken back on the old pool, is one that "we last wrote". */
function recordHandover(diary: Diary, sent: Sent, old: Live) {
  const docs = newest(diary);
  const successor = poolsUnder(docs, sent.truth, docOf(docs, old.name)).find(({ name }) => name !== old.name);
  const had = trueRows(diary, old);
  for (const [row, { known, changes }] of successor ? notesOn(diary, successor.name).rows : []) {
    if (!memoryOf(diary, old.name, row).known.has(had[row])) continue;
    for (const { to, inherited } of changes) if (inherited) known.add(to);
  }
}

/** For a write of ours that GKE has just accepted. `takesEffect` is false if its operation will fail or do nothing. */
export function recordSent(diary: Diary, sent: Sent, role: Role | undefined, takesEffect: boolean, outcome: Outcome) {
  const { rpc, request } = sent;
  if (rpc === "CreateCluster") startAfresh(diary);
  if (rpc.startsWith("Create")) {
    const made = poolsOf(truthOf(diary)).filter(({ name }) => !request.nodePool || name === request.nodePool.name);
    return made.forEach((pool) => recordCreation(diary, sent, pool, outcome));
  }
  if (rpc === "DeleteNodePool" && sent.pool) return recordHandover(diary, sent, sent.pool);
  for (const pool of targetsOf(sent.truth, request)) {
    const [notes, before] = [notesOn(diary, pool.name), trueRows(diary, pool)];
    if (!takesEffect) notes.ignored = [...(notes.ignored ?? []), rpc];
    if (role === "switches off for a deletion") {
      // "Such a call acts on what is there when it arrives", so it also clears limits that no read has shown.
      const read = wasOvertaken(diary, sent, notes.limitedAt ?? 0) ? poolIn(sent.read, pool.name) : undefined;
      const limits = read ? rowsOf(read, 0)[LIMITS] : before[LIMITS];
      if (takesEffect && limits !== OFF) notes.switchedOff = String(limits);
      continue;
    }
    if (rpc === "SetNodePoolAutoscaling" && takesEffect)
      Object.assign(notes, { switchedOff: undefined, wasLeftOff: false });
    recordMinimum(diary, pool, request);
    recordRows(diary, sent, pool.name, before, requestedRows(rpc, request, before), outcome);
  }
}
