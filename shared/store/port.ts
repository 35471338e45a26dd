/** What an adapter offers. Callers go through `records.ts` and `specs.ts`, which give these calls their types. */
import type { JsonObject } from "../spec/json.ts";

/** A user's document as it is stored: anything at all, since edits in the Firestore console skip validation. */
export interface StoredSpec {
  resource: string;
  data: JsonObject;
  /** Changes on every write that changes the document, and is never reused, even after a deletion. */
  version: string;
}

/** Our own flat collections. `kinds.ts` says what each holds. */
export const COLLECTIONS = ["state", "controls", "sweeps", "rollouts", "inventory", "notices", "history"] as const;

export type Collection = (typeof COLLECTIONS)[number];

export interface Place {
  collection: Collection;
  key: string;
}

/** One of our own records. The body is JSON text, so that no key or value of a user's meets Firestore's rules for fields. */
export interface Envelope {
  format: number;
  body: string;
  /** Epoch milliseconds. It is the only field that is queried. */
  dueAt?: number;
  /** The store removes the record some time after this, and reads give it until then. */
  expiresAt?: number;
}

export interface StoredEnvelope extends Envelope {
  key: string;
  /** As `StoredSpec.version`. */
  version: string;
}

export type Range =
  /** By key. With `through`, the range goes on to that key, so that one query reads two neighbouring kinds. */
  | { prefix: string; through?: string }
  /** The records with a `dueAt` at or before this time, the longest overdue first. */
  | { dueBy: number };

export type RecordQuery = { collection: Collection; limit?: number } & Range;

/** What `list` can be asked for. Each answer is as of one instant. */
export interface Lists {
  /** By name: a cluster's document and its pools', or those of a project whose path is shaped like a resource name. */
  specs: { query: { cluster: string; limit?: 1 } | { project: string }; item: StoredSpec };
  /** The projects that have specs, by name. */
  projects: { query: object; item: string };
  records: { query: RecordQuery; item: StoredEnvelope };
  /** As `records`, without fetching bodies, which may have a megabyte each. */
  keys: { query: RecordQuery; item: Pick<StoredEnvelope, "key" | "dueAt"> };
}

/** An adapter's function for each list. */
export type Listers = { [L in keyof Lists]: (query: Lists[L]["query"]) => Promise<Lists[L]["item"][]> };

/** The record still has this version or, without one, does not exist. */
export type RecordExpectation = Place & { version: string | undefined };
/** The cluster's specs are still exactly these. */
export type SpecsExpectation = { cluster: string; specs: StoredSpec[] };
export type Expectation = RecordExpectation | SpecsExpectation;

/** Replaces a record whole or, without an envelope, removes it. */
export type RecordPut = Place & { envelope?: Envelope };
/** Replaces a spec whole or, without `data`, removes it. */
export type SpecPut = { resource: string; data?: JsonObject };
export type Put = RecordPut | SpecPut;

/** One transaction: all of `put` is written if all of `expect` holds, and otherwise nothing is. */
export interface Commit {
  expect?: Expectation[];
  put: Put[];
  /** The records among `put` whose new version the caller needs. Each costs Firestore a read. */
  versionsOf?: Place[];
}

export interface Committed {
  written: boolean;
  /** In the order of `versionsOf`, if it was written. */
  versions: string[];
}

/** Methods throw when the store cannot be reached. */
export interface Store {
  get(place: Place): Promise<StoredEnvelope | undefined>;
  list<L extends keyof Lists>(what: L, query: Lists[L]["query"]): Promise<Lists[L]["item"][]>;
  commit(commit: Commit): Promise<Committed>;
}

/** Tells the console what to read again. A watch reports changes from the moment when the caller gets it. */
export interface Watch {
  /**
   * The keys that were written since the last call: clusters, the fleet's, and rollouts that are or were unfinished.
   * With `lost`, anything may have changed, and the watch is of no further use.
   */
  changes(): string[] | "lost";
  close(): Promise<void>;
}

export const samePlace = (a: Place, b: Place): boolean => a.collection === b.collection && a.key === b.key;

/** Whether both lists hold the same documents at the same versions, in any order. */
export function sameVersions(found: StoredSpec[], expected: StoredSpec[]): boolean {
  const versions = new Map(expected.map(({ resource, version }) => [resource, version]));
  return found.length === versions.size && found.every(({ resource, version }) => versions.get(resource) === version);
}
