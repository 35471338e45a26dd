/** What happened to one cluster's nodes, as seen from outside the product. Both stories keep one for each cluster. */
import type { Simulator } from "../../../infra/local/simulator/index.ts";
import type { Policy } from "../../../shared/spec/document.ts";
import { type Fields, type Live, poolsOf, type Value } from "../model/fields.ts";
import { BOOTSTRAP_POOL, CLUSTER_DOC, DEFAULT_POOL } from "../model/fleet.ts";
import type { Verdict } from "../oracles/verdict.ts";
import { declaredRowsOf, groupSize, LIMITS, rowsOf } from "./rows.ts";

export interface Doc {
  spec: Live;
  policy: Policy;
  absent?: boolean;
  pruned?: boolean;
  invalid?: boolean;
}

export type Docs = Record<string, Doc | undefined>;

/** What the product may remember of one row, and who else has changed that row since it surely saw it. */
export interface Memory {
  known: Set<Value | undefined>;
  mayBeEmpty: boolean;
  /** `at` is when GKE showed the value. An `inherited` change was made on the pool that this one replaces. */
  changes: { to: Value | undefined; at: number; inherited?: boolean }[];
}

export interface PoolNotes {
  /** When we created it, or the pool that it replaces. Someone else's has 0. */
  createdAt: number;
  /** When a pass that had read it, or the pool that it replaces, first stored its outcome. */
  seenAt?: number;
  /** When the last pass began that stored its outcome and had no reason to delete it. */
  keptAt?: number;
  rows: Map<string, Memory>;
  /** The limits that its autoscaler had when we switched that off for a deletion. */
  switchedOff?: string;
  /** The same, while someone's own call to switch it on has yet to show. */
  overtakenOff?: string;
  /** Its document was removed while its autoscaler was off. */
  wasLeftOff?: boolean;
  /** It is a successor that started above its declared size, after someone had resized a pool of its document. */
  startedWithTheirs?: boolean;
  /** When GKE last accepted a higher minimum for its autoscaler. */
  raisedAt?: number;
  /** The autoscaler has resized it, so `initialNodeCount` may not be its size. */
  wasScaled?: boolean;
  /** When someone last changed its limits, and its size, by hand. */
  limitedAt?: number;
  resizedAt?: number;
  /** The methods of our writes that GKE ignored, and whether someone has called one of them on the pool since. */
  ignored?: string[];
  looksReverted?: boolean;
  /** What it ran when we deleted it without approval, as a pruned pool. */
  wentUnasked?: { pool: Live; rows: Fields; at: number };
}

/** A `gker approve` that succeeded. It was given for what status showed at `at`. */
export interface Approval {
  docs: string[];
  at: number;
  repairs: boolean;
  revokedAt?: number;
}

/** One handler instance's work on the cluster. */
export interface Pass {
  began: number;
  read: Live | undefined;
  readAt: number;
}

/** A write of ours that GKE accepts. Its step was decided between the start of its pass and `calledAt`. */
export interface Sent extends Pass {
  rpc: string;
  request: Live;
  calledAt: number;
  truth: Live | undefined;
  /** The pool that it names, as it truly is. */
  pool: Live | undefined;
}

export interface Surroundings extends Pick<Verdict, "expect" | "count"> {
  sim: Simulator;
  now: () => number;
  resource: string;
  readLag: number;
}

export const createDiary = (surroundings: Surroundings) => ({
  ...surroundings,
  revisions: [{ at: 0, docs: {} }] as { at: number; docs: Docs }[],
  /** The applies that pruned pools, each with the pools that it newly declared. */
  prunes: [] as { at: number; pruned: string[]; added: string[] }[],
  approvals: [] as Approval[],
  /** By live name. */
  pools: new Map<string, PoolNotes>(),
  /** The exclusions that people have set, each from when GKE showed it and it had begun. */
  exclusions: [] as { setAt: number; from: number; to: number; scope: string }[],
  /** When the last change by someone else shows, and the last of ours. */
  othersUntil: 0,
  oursUntil: 0,
  /** A write of ours arrived after its lease. */
  hadLateWrite: false,
  /** The last pass that met no fault and stored its outcome, unless one that met a fault has stored its own since. */
  lastPass: undefined as Pass | undefined,
});

export type Diary = ReturnType<typeof createDiary>;

export const truthOf = ({ sim, resource }: Diary) => sim.peek(resource) as Live | undefined;
export const newest = ({ revisions }: Diary) => revisions.at(-1)?.docs ?? {};

/** The revisions that were in force at some time of a span. */
export const revisionsIn = ({ revisions }: Diary, from: number, to: number) =>
  revisions.flatMap(({ at, docs }, index) =>
    at <= to && (revisions[index + 1]?.at ?? Infinity) >= from ? [docs] : [],
  );

/** The document that governs a live pool: its namesake, or else the one whose successor it is, or the cluster's. */
export function docOf(docs: Docs, pool: string) {
  if (docs[pool]) return pool;
  return pool === BOOTSTRAP_POOL || pool === DEFAULT_POOL ? CLUSTER_DOC : pool.replace(/-[0-9a-f]{4}$/, "");
}

/** A document's live pools, the oldest first. */
export const poolsUnder = (docs: Docs, cluster: Live | undefined, doc: string) =>
  poolsOf(cluster).filter(({ name }) => name !== BOOTSTRAP_POOL && docOf(docs, name) === doc);

export const ignores = ({ policy }: Doc, row: string) =>
  Boolean(policy.ignore?.some((pattern) => `${row}.`.startsWith(`${pattern.replace(/\.\*$/, "")}.`)));

/** The rows of a live pool that a revision declares and does not ignore. */
export function declaredFor(docs: Docs, pool: string): Fields {
  const name = docOf(docs, pool);
  const doc = docs[name];
  if (!doc || pool === BOOTSTRAP_POOL) return {};
  const rows = declaredRowsOf(name === CLUSTER_DOC ? { config: doc.spec.nodeConfig } : doc.spec);
  return Object.fromEntries(Object.entries(rows).filter(([row, value]) => value !== undefined && !ignores(doc, row)));
}

/** Whether a revision has the product keep this document as it is declared. */
export const isEnforced = (docs: Docs, name: string) =>
  docs[name] !== undefined &&
  [name, CLUSTER_DOC].every((one) => {
    const doc = docs[one];
    return doc && !doc.absent && !doc.invalid && (doc.policy.mode ?? "enforce") === "enforce";
  });

export function notesOn({ pools }: Diary, pool: string) {
  const notes = pools.get(pool) ?? { createdAt: 0, rows: new Map() };
  pools.set(pool, notes);
  return notes;
}

/** What a pool truly has. An autoscaler that we switched off for a deletion counts as it was. */
export function trueRows(diary: Diary, pool: Live): Fields {
  const { switchedOff } = notesOn(diary, pool.name);
  return { ...rowsOf(pool, groupSize(diary.sim, pool)), ...(switchedOff && { [LIMITS]: switchedOff }) };
}

/** Whether someone approved what a document had pending at `since` or later, and had not taken that back. */
export const wasApproved = ({ approvals }: Diary, sent: Sent, docs: string[], since: number, repairs = false) =>
  approvals.some(
    (one) =>
      one.at >= since &&
      one.at <= sent.calledAt &&
      (one.revokedAt ?? Infinity) >= sent.began &&
      (one.repairs || !repairs) &&
      docs.some((doc) => one.docs.includes(doc)),
  );

/** "Such a call acts on what is there when it arrives", and a read may lag. */
export const wasOvertaken = ({ readLag }: Diary, { readAt }: Pass, changedAt: number) => changedAt >= readAt - readLag;
