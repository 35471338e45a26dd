/** What Firestore would bill for the calls of a store, as the Firestore adapter makes them. */
import type { Store, StoredSpec, WriteOptions } from "../../shared/reconcile/ports.ts";
import { kindOf } from "../../shared/spec/names.ts";

/** Firestore bills each document that a query returns, and one for a query that returns none. */
const billed = (...queries: unknown[][]) => queries.reduce((sum, { length }) => sum + Math.max(length, 1), 0);

const specReads = (specs: StoredSpec[]) =>
  billed(...["Cluster", "NodePool"].map((kind) => specs.filter(({ resource }) => kindOf(resource) === kind)));
const unchangedReads = (unchanged: WriteOptions["unchanged"]) => (unchanged ? specReads(unchanged.specs) + 1 : 0);

type Price<Method extends keyof Store> = (
  result: Awaited<ReturnType<Store[Method]>>,
  ...args: Parameters<Store[Method]>
) => [reads: number, writes: number];

const PRICES: { [Method in keyof Store]: Price<Method> } = {
  read: () => [1, 0],
  readProject: (found) => [billed(found), 0],
  readHistory: (found) => [billed(found), 0],
  listDue: (found) => [billed(found), 0],
  listProjects: (found) => [billed(found), 0],
  readProjectSpecs: (specs) => [specReads(specs), 0],
  readSpecs: (specs) => [specReads(specs), 0],
  hasSpecs: () => [2, 0],
  appendHistory: (_, entries) => [0, entries.length],
  writeSpecs: (_, _cluster, writes, expected, history = []) => [specReads(expected), writes.length + history.length],
  // A write reads its version back.
  write: (_, _collection, _key, _envelope, { unchanged, history = [], notices = [] }) => [
    1 + unchangedReads(unchanged),
    1 + history.length + notices.length,
  ],
  commit: (_, { unchanged, guards = [], envelopes, specs = [], history = [] }) => [
    unchangedReads(unchanged) + guards.length,
    envelopes.length + specs.length + history.length,
  ],
};

/** The same store, with a running count. */
export function metered(store: Store) {
  const used = { reads: 0, writes: 0 };
  const methods = Object.entries(PRICES).map(([name, price]) => [
    name,
    async (...args: unknown[]) => {
      const result = await Reflect.apply(store[name as keyof Store], store, args);
      const [reads, writes] = Reflect.apply(price, undefined, [result, ...args]);
      used.reads += reads;
      used.writes += writes;
      return result;
    },
  ]);
  return { store: Object.fromEntries(methods) as Store, used };
}
