import type { WriteRpc } from "../fields/rule.ts";
import type { JsonObject } from "../spec/json.ts";
import type { Settings } from "./settings.ts";

/** A user's document as it is stored: anything at all, since console edits skip validation. */
export interface StoredSpec {
  resource: string;
  data: JsonObject;
  /** Changes on every write that changes the document, and is never reused, even after a deletion. */
  version: string;
}

/**
 * Our own flat collections. `state` and `controls` are keyed by cluster name, and `sweeps` by project id or the name of
 * a probe or a lane. `rollouts` has strategies, rollouts and their clusters, with a group's name in place of the project.
 * `inventory` has rules, each cluster's bulletins, and cached answers of Google's. `notices` has the outbox.
 */
export type Collection = "state" | "controls" | "sweeps" | "rollouts" | "inventory" | "notices";

/** Bodies are JSON text, so that no key or value of a user's can meet Firestore's rules for fields. */
export interface Envelope {
  format: number;
  key: string;
  project: string;
  /** Epoch milliseconds. The only field besides `project` that is queried. */
  dueAt?: number;
  body: string;
}

export interface StoredEnvelope extends Envelope {
  version: string;
}

export interface HistoryEnvelope {
  format: number;
  cluster: string;
  at: number;
  /** Hex digits. Writing the same cluster, time and id again leaves one entry. */
  id: string;
  expiresAt: number;
  body: string;
}

export interface WriteOptions {
  /** The version that must be there; `undefined` when the document must not exist. */
  expected: string | undefined;
  /** The cluster's specs and controls must still be exactly these, in the same transaction. */
  unchanged?: { specs: StoredSpec[]; controlsVersion: string | undefined };
  /** The caller has no use for the new version, which costs Firestore a read. It gets one that no document has. */
  last?: boolean;
  /** Written if and only if the document is. */
  history?: HistoryEnvelope[];
  /** Entries of the outbox, likewise. */
  notices?: Envelope[];
}

/** One transaction that changes a cluster's controls, with what must change together with them. */
export interface Commit {
  cluster: string;
  unchanged: NonNullable<WriteOptions["unchanged"]>;
  /** Documents of `rollouts` that must still have these versions too. */
  guards?: { key: string; version: string }[];
  envelopes: { collection: Collection; envelope: Envelope }[];
  /** Without `data`, the document is removed. */
  specs?: { resource: string; data?: JsonObject }[];
  history?: HistoryEnvelope[];
}

export type Written = { kind: "written"; version: string } | { kind: "conflict" };

/** Methods throw when the store cannot be reached. Lists of specs are sorted by name. */
export interface Store {
  /** A cluster's document and those of its pools, as of one instant. */
  readSpecs(cluster: string): Promise<StoredSpec[]>;
  hasSpecs(cluster: string): Promise<boolean>;
  listProjects(): Promise<string[]>;
  /** Only documents whose path is shaped like a resource name, with `locations/`. */
  readProjectSpecs(project: string): Promise<StoredSpec[]>;
  /** Replaces or, without `data`, removes documents of one cluster, if its specs are still `expected`. */
  writeSpecs(
    cluster: string,
    writes: { resource: string; data?: JsonObject }[],
    expected: StoredSpec[],
    /** Written if and only if the documents are. */
    history?: HistoryEnvelope[],
  ): Promise<"written" | "conflict">;

  read(collection: Collection, key: string): Promise<StoredEnvelope | undefined>;
  readProject(collection: Collection, project: string): Promise<StoredEnvelope[]>;
  /** Replaces the document or, without an envelope, removes it. */
  write(collection: Collection, key: string, envelope: Envelope | undefined, options: WriteOptions): Promise<Written>;
  commit(commit: Commit): Promise<"written" | "conflict">;
  /** States, or rollouts, with `dueAt` at or before `time`, the longest overdue first. */
  listDue(time: number, limit: number, collection?: "state" | "rollouts"): Promise<{ key: string; dueAt: number }[]>;

  appendHistory(entries: HistoryEnvelope[]): Promise<void>;
  /** Newest first. */
  readHistory(cluster: string, limit: number): Promise<HistoryEnvelope[]>;
}

/** Tells the console what to read again. It begins at the moment when it is handed over. */
export interface Watch {
  /**
   * The keys that were written since the last call: clusters, the fleet's, and rollouts that are or were unfinished.
   * With `lost`, anything may have changed, and the watch is of no further use.
   */
  changes(): string[] | "lost";
  close(): Promise<void>;
}

/** Names a cluster or pool. The rest only lets a pass see that it has nothing new to learn. */
export interface WorkMessage {
  resource: string;
  /** `spec`: a document or a control changed. `gke`: GKE reported a change. `timer`: the state's `dueAt` came. */
  cause?: "spec" | "gke" | "timer";
  dueAt?: number;
}

/** Without a project it is the Scheduler's tick. `request` lets `gker sweep --wait` recognise its own check. */
export interface SweepMessage {
  project?: string;
  request?: string;
}

/** A notice, in the JSON form of CloudEvents 1.0. */
export interface CloudEvent {
  specversion: "1.0";
  id: string;
  source: string;
  type: string;
  subject: string;
  time: string;
  datacontenttype: "application/json";
  data: { text: string; count: number; resources: { resource: string; message: string }[] };
}

/** Methods throw when the queue cannot be reached. */
export interface Queue {
  publish(message: WorkMessage): Promise<void>;
  /** Publishes at `time`. An id is spent for good once used; using it again is a success that does nothing. */
  schedule(message: WorkMessage, time: number, id: string): Promise<void>;
  publishSweep(message: SweepMessage): Promise<void>;
  publishNotice?(notice: CloudEvent): Promise<void>;
  /** Writes a probe's name to a project's logs, for its sink to bring to `onGkeEvent`. */
  logProbe?(project: string, probe: string): Promise<void>;
}

export interface GkeError {
  /** A gRPC code. Failing to find credentials is UNAUTHENTICATED; failing to connect, UNAVAILABLE. */
  code: number;
  message: string;
  /** From ErrorInfo, when GKE sent one. */
  reason?: string;
}

export type GkeResult<T> = { ok: true; value: T } | { ok: false; error: GkeError };

/** What other services of Google's know of GKE. Each method reads every page, and never throws. */
export interface Advice {
  /** Recommender's diagnosis insights in `projects/P/locations/L`. */
  listInsights(parent: string): Promise<GkeResult<JsonObject[]>>;
  /** The entries for security bulletins that a project's logs still hold. */
  listBulletins(project: string): Promise<GkeResult<JsonObject[]>>;
}

/**
 * Messages are proto3 JSON, as the REST API writes them; an enum value that the client does not know is a number.
 * Each call has a deadline, and never throws. A read whose connection was lost is tried once more; a write never is.
 */
export interface Gke extends Advice {
  getCluster(name: string): Promise<GkeResult<JsonObject>>;
  listClusters(project: string): Promise<GkeResult<{ clusters: JsonObject[]; missingZones: string[] }>>;
  /** `projects/P/locations/L/operations/ID`. */
  getOperation(name: string): Promise<GkeResult<JsonObject>>;
  /** `projects/P/locations/L`, as for the next. */
  listOperations(parent: string): Promise<GkeResult<JsonObject[]>>;
  getServerConfig(parent: string): Promise<GkeResult<JsonObject>>;
  /** Of a cluster or a pool. It has the support dates of its minor. */
  getUpgradeInfo(name: string): Promise<GkeResult<JsonObject>>;
  /** The `targetSize` of one of a pool's `instanceGroupUrls`, from Compute. */
  getGroupSize(url: string): Promise<GkeResult<number>>;
  /** Gives the Operation. Its deadline runs from the moment of the call, so it cannot be sent after the lease. */
  write(rpc: WriteRpc, request: JsonObject): Promise<GkeResult<JsonObject>>;
}

export interface Series {
  labels: Record<string, string>;
  /** It may be NaN or infinite. */
  value: number;
}

/** No data is a success with no series. A scalar is one series with no labels. */
export type MetricsResult = { ok: true; series: Series[] } | { ok: false; message: string };

export interface Metrics {
  /** An instant PromQL query in a project's metrics scope. It ends within `timeout` milliseconds, and never throws. */
  query(project: string, promql: string, timeout: number): Promise<MetricsResult>;
}

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
}

export interface LogEntry {
  severity: "DEBUG" | "INFO" | "NOTICE" | "WARNING" | "ERROR";
  action: string;
  message: string;
  resource?: string;
  operation?: string;
  rpc?: string;
  reason?: string;
}

export type Log = (entry: LogEntry) => void;

export interface Ports {
  store: Store;
  queue: Queue;
  gke: Gke;
  metrics?: Metrics;
  clock: Clock;
  log: Log;
  settings: Settings;
}
