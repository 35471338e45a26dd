import { type Message, children, flag, text } from "../protocol/json.ts";
import { Code, invalid, refuse } from "../protocol/status.ts";
import type { Dice } from "./ids.ts";
import type { Target } from "./names.ts";
import type { Switches } from "./switches.ts";

/** What GKE knows of a pool and does not show in the NodePool message. */
export interface PoolNotes {
  /** Nodes in each zone. */
  size: number;
  /** GKE added the GPU taint itself. */
  gpuTaint?: boolean;
  /** The pool's nodes predate a change of network policy. */
  needsRecreation?: boolean;
  /** Where a rollback of the pool's failed upgrade leads. */
  rollbackVersion?: string;
  /** The version that some of the pool's nodes got in that upgrade. */
  unfinishedVersion?: string;
}

export interface ClusterRecord {
  cluster: Message;
  pools: Record<string, PoolNotes>;
  rotatingIp?: boolean;
  /** Between the two steps of an upgrade. `until` is set when the first step's operation ends. */
  soak?: { previousVersion: string; seconds: number; until?: number };
}

/** A private copy of a cluster that is being changed, with what the change may depend on. */
export interface Draft extends ClusterRecord {
  target: Target;
  switches: Switches;
  dice: Dice;
  now: number;
}

export function poolsOf(cluster: Message | undefined): Message[] {
  return children(cluster, "nodePools");
}

export function findPool(cluster: Message | undefined, name: string): Message | undefined {
  return poolsOf(cluster).find((pool) => pool.name === name);
}

export function requirePool(cluster: Message, name: string): Message {
  refuseOnAutopilot(cluster);
  return findPool(cluster, name) ?? refuse(Code.notFound, `Not found: node pool "${name}" not found.`);
}

export function notesOf(record: ClusterRecord, pool: Message): PoolNotes {
  return record.pools[text(pool, "name")] as PoolNotes;
}

export function isAutopilot(cluster: Message): boolean {
  return flag(cluster, "autopilot.enabled");
}

export function refuseOnAutopilot(cluster: Message): void {
  if (isAutopilot(cluster)) invalid("Autopilot node pools cannot be accessed or modified.");
}

/** The release channel, or "" for none. */
export function channelOf(cluster: Message): string {
  return text(cluster, "releaseChannel.channel");
}
