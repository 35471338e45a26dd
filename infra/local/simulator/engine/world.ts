import { type Dice, uuid } from "../gke/ids.ts";
import { type ClusterRecord, type Draft, notesOf, poolsOf } from "../gke/model.ts";
import { type Target, printedName } from "../gke/names.ts";
import type { Switches } from "../gke/switches.ts";
import { compareVersions } from "../gke/versions.ts";
import { canonical } from "../protocol/canonical.ts";
import { messageType } from "../protocol/descriptor.ts";
import { type Message, copy, force, text, texts } from "../protocol/json.ts";
import { Code, refuse } from "../protocol/status.ts";
import { type Store, current, save } from "./store.ts";

export interface Limits {
  writesPerMinute: number;
  clustersPerLocation: number;
  operationsPerCluster: number;
  /** The Compute quota of each project in each region. */
  cpusPerRegion: number;
  /** Reads of Recommender in a day, by all callers together. Without a support plan, Google allows 100. */
  insightReadsPerDay: number;
}

/** What callers have no permission to use. */
export interface Denied {
  projects?: string[];
  serviceAccounts?: string[];
}

/** A Pub/Sub message. `data` is not base64. */
export interface SimEvent {
  kind: "audit" | "notification";
  data: string;
  attributes: Record<string, string>;
}

export interface Fault {
  /** An RPC name, or "*". */
  rpc: string;
  times: number;
  code?: number;
  message?: string;
  effect?: "ignore" | "lose-reply" | "stockout" | "fail";
  /** Only calls about this resource, or about anything under it. */
  resource?: string;
}

/** The answer to every PromQL query that contains the text. `null` is no data. */
export interface Metric {
  contains: string;
  value: number | null;
}

/** What the services around GKE hold. It is replaced, never changed. */
export interface Advice {
  bulletins: { project: string; entry: Message }[];
  insights: { resource: string; insight: Message }[];
  /** Each as `PROJECT/recommender`. */
  disabledApis: string[];
}

export const NO_ADVICE: Advice = { bulletins: [], insights: [], disabledApis: [] };

/** An operation that has not ended. */
export interface Job {
  id: string;
  type: string;
  rpc: string;
  request: Message;
  target: Target;
  principal: string;
  /** What is busy while the operation runs, so that GKE refuses other operations on it. */
  lock: "cluster" | "pool" | "none";
  startedAt: number;
  due: number;
  /** The status that the cluster or pool had before the operation. */
  restingStatus: string;
  /** Set when the operation sends upgrade notifications. */
  versions?: { from: string; to: string };
  fault?: Fault;
  /** The operation is ABORTING. */
  cancelled?: boolean;
}

/** Something that GKE does later, without an operation. */
export interface Chore {
  chore: "endSoak" | "recreateNodes" | "phase";
  target: Target;
  due: number;
  /** The blue-green phase that begins, and its operation. */
  phase?: string;
  operation?: string;
}

export interface World {
  store: Store;
  /** Soonest first. */
  agenda: (Job | Chore)[];
  /** By cluster name. */
  jobs: Map<string, Job[]>;
  faults: Fault[];
  /** Oldest first. */
  metrics: Metric[];
  advice: Advice;
  /** When each read of Recommender came. These times are not saved. */
  insightReads: number[];
  /** The objects of each Kubernetes API, by the cluster's id. It is replaced, never changed. */
  workloads: Record<string, Message[]>;
  dice: Dice;
  switches: Switches;
  limits: Limits;
  denied: Denied;
  duration: (operationType: string) => number;
  /** How long a soak or a wait of GKE's lasts that is set to this many milliseconds. */
  waitMs: (ms: number) => number;
  /** The simulated time: that of the current call or, while catching up, of the operation that is ending. */
  now: number;
  /** Events that the owner has not been given yet; absent if nobody listens. */
  outbox?: SimEvent[];
  changed: boolean;
}

export function refuseMissingCluster(target: Target): never {
  refuse(Code.notFound, `Not found: ${printedName({ ...target, pool: "" })}.`);
}

export function draftOf(world: World, target: Target, record?: ClusterRecord): Draft {
  const source = record ?? copy(current(world.store, target)) ?? refuseMissingCluster(target);
  return { ...source, target, switches: world.switches, dice: world.dice, now: world.now };
}

/** The deprecated cluster fields that summarise its pools. */
function rollUp(draft: Draft): void {
  const { cluster } = draft;
  const pools = poolsOf(cluster);
  const versions = pools.map((pool) => text(pool, "version")).sort(compareVersions);
  const groups = pools.flatMap((pool) => texts(pool, "instanceGroupUrls"));
  const nodes = pools.reduce((sum, pool) => sum + notesOf(draft, pool).size * texts(pool, "locations").length, 0);
  force(cluster, {
    instanceGroupUrls: groups.length > 0 ? groups : undefined,
    currentNodeVersion: versions[0] ?? cluster.currentNodeVersion,
    currentNodeCount: nodes || undefined,
    nodeConfig: pools[0]?.config,
  });
  if (pools.length === 0) delete cluster.nodePools;
}

/** Drops the fields that a change left at their default. It is the costliest step, so a change of status skips it. */
export function tidy(draft: Draft): void {
  draft.cluster = canonical(messageType("Cluster"), { ...draft.cluster, nodeConfig: undefined });
}

/** Stores the draft, which must not be used afterwards. */
export function commit(world: World, draft: Draft, renewEtags = true): void {
  const { cluster, pools, rotatingIp, soak, target } = draft;
  rollUp(draft);
  if (renewEtags) {
    cluster.etag = uuid(world.dice);
    for (const pool of poolsOf(cluster)) if (pool.name === target.pool) pool.etag = uuid(world.dice);
  }
  save(world.store, target, { cluster, pools, rotatingIp, soak }, world.now);
  world.changed = true;
}

export function schedule({ agenda }: World, item: Job | Chore): void {
  agenda.splice(agenda.findLastIndex(({ due }) => due <= item.due) + 1, 0, item);
}
