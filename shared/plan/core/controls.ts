/** What people say about a cluster apart from its specs. These types are stored as they stand, so they may only grow. */
import type { Hold } from "./hold.ts";

export interface Pause {
  resource: string;
  reason?: string;
  /** The pause is a freeze, which holds only disruptive steps. */
  disruptive?: boolean;
  /** When the pause begins, if that is later than `at`. Epoch milliseconds, as all our times. */
  from?: number;
  until?: number;
  by: string;
  at: number;
  /** The id of the fleet's pause that it comes from. */
  fleet?: string;
}

export interface Approval {
  id: string;
  /** None when the cluster did not exist yet. */
  clusterId?: string;
  keys: string[];
  /** For each key, the name of the pool document whose step it is, or "" for the cluster's. */
  pools?: string[];
  by: string;
  at: number;
}

/** Says that a document is absent because `apply --prune` missed its manifest, and not because someone said so. */
export interface PruneMark {
  resource: string;
  id: string;
  /** The pruned resource is a pool, and its cluster was to go too. */
  withCluster?: boolean;
}

export interface Controls {
  pauses: Pause[];
  approvals: Approval[];
  /** A new value asks for a pass, and re-arms all stopped fields and refused steps. */
  request?: string;
  /** As `request`, for one pool, by its document's resource. */
  poolRequests?: Record<string, string>;
  pruned?: PruneMark[];
  /** The pools that a pruning apply newly declared here, by the id that the marks of that apply share. */
  createdBeside?: Record<string, string[]>;
  /** The fleet's pauses that were lifted for this cluster, or for one of its pools. */
  resumed?: { fleet: string; resource: string }[];
  /** The cluster's part in each rollout that still bears on it. */
  holds?: Hold[];
}

export const NO_CONTROLS: Controls = { pauses: [], approvals: [] };

export const endOf = ({ until }: Pick<Pause, "until">): number => until ?? Number.MAX_SAFE_INTEGER;

export const hasBegun = ({ from = 0 }: Pick<Pause, "from">, now: number): boolean => from <= now;

/** The pauses that have not ended. Some may have yet to begin. */
export const activePauses = (controls: Controls, now: number): Pause[] =>
  controls.pauses.filter((pause) => endOf(pause) > now);

/** The pauses of any of these resources that have not ended, the longest lasting first. */
export const pausesOn = (controls: Controls, resources: string[], now: number): Pause[] =>
  activePauses(controls, now)
    .filter(({ resource }) => resources.includes(resource))
    .sort((a, b) => endOf(b) - endOf(a));

/** The pauses that hold every step now or, with `disruptive`, every disruptive one. */
export const pausesHolding = (controls: Controls, resources: string[], now: number, disruptive = false): Pause[] =>
  pausesOn(controls, resources, now).filter((pause) => hasBegun(pause, now) && (disruptive || !pause.disruptive));

/** The id of the prune whose apply newly declared this pool. */
export const pruneAwaiting = ({ createdBeside = {} }: Controls, resource: string): string | undefined =>
  Object.keys(createdBeside).find((id) => createdBeside[id]?.includes(resource));
