import type { WriteRpc } from "../fields/rule.ts";
import type { JsonObject } from "../spec/json.ts";
import type { Store } from "../store/port.ts";
import type { CloudEvent } from "../store/schemas/notices.ts";
import type { Kubernetes } from "./kubernetes/port.ts";
import type { Settings } from "./settings.ts";

/** A document or a control changed, a rollout moved the cluster, GKE reported a change, or the state's `dueAt` came. */
export const CAUSES = ["spec", "rollout", "gke", "timer"] as const;

/** Names a cluster or pool. The other fields only let a pass see that it has nothing new to learn. */
export interface WorkMessage {
  resource: string;
  cause?: (typeof CAUSES)[number];
  dueAt?: number;
}

/** A message without a project is the Scheduler's tick. `request` lets `gker sweep --wait` recognise its own check. */
export interface SweepMessage {
  project?: string;
  request?: string;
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
  /** The entries for security bulletins that a project's logs still hold, from this time on. */
  listBulletins(project: string, since: number): Promise<GkeResult<JsonObject[]>>;
}

/**
 * Messages are proto3 JSON, as the REST API writes them; an enum value that the client does not know is a number.
 * Each call has a deadline, and never throws. A read whose connection was lost is tried once more; a write never is.
 */
export interface Gke extends Advice, Kubernetes {
  getCluster(name: string): Promise<GkeResult<JsonObject>>;
  listClusters(project: string): Promise<GkeResult<{ clusters: JsonObject[]; missingZones: string[] }>>;
  /** `projects/P/locations/L/operations/ID`. */
  getOperation(name: string): Promise<GkeResult<JsonObject>>;
  /** `parent` is `projects/P/locations/L`, here and in `getServerConfig`. */
  listOperations(parent: string): Promise<GkeResult<JsonObject[]>>;
  getServerConfig(parent: string): Promise<GkeResult<JsonObject>>;
  /** `name` is a cluster's or a pool's. The reply has the support dates of the minor that the resource runs. */
  getUpgradeInfo(name: string): Promise<GkeResult<JsonObject>>;
  /** The `targetSize` of one of a pool's `instanceGroupUrls`, from Compute. */
  getGroupSize(url: string): Promise<GkeResult<number>>;
  /**
   * Compute's reply for `projects/P/zones/Z/machineTypes/T`. For an older x86 type, the reply has no `architecture`.
   */
  getMachineType(name: string): Promise<GkeResult<JsonObject>>;
  /** Compute's reply for `projects/P/regions/R`. */
  getRegion(name: string): Promise<GkeResult<JsonObject>>;
  /** Gives the Operation. The deadline runs from the moment of the call, so no write is sent after the lease ends. */
  write(rpc: WriteRpc, request: JsonObject): Promise<GkeResult<JsonObject>>;
}

export interface Series {
  labels: Record<string, string>;
  /** The value may be NaN or infinite. */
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
  /** Of a person's decision: its id, its command, the name that they stated, and the account that Firestore saw. */
  decision?: string;
  verb?: string;
  by?: string;
  account?: string;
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
