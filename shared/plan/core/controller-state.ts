/** All that a pass knows beyond the specs and GKE. None of it is ever desired state. */
import type { Keys } from "../../fields/owned-keys.ts";
import type { JsonObject, Path } from "../../spec/json.ts";
import type { Reason } from "../../status/reasons.ts";
import type { Machines } from "./machines.ts";
import type { WorkloadsMemory, WorkloadsWatch } from "./pod-check.ts";
import type { Action, Claim, Step } from "./step.ts";

/** A write, from its intent until GKE's reads can be trusted to show it. */
export interface PendingWrite extends Pick<Step, "resource" | "pool" | "rpc" | "impact" | "readback"> {
  /** The key of the write's step. */
  key: string;
  action: Action;
  summary: string;
  stage: "intended" | "running" | "succeeded" | "failed";
  startedAt: number;
  operation?: string;
  /** While the write is not running: the time from which reads can be trusted. */
  settlesAt: number;
  /** A digest of the values at `readback` before the write. */
  before: string;
  /** The write's reply was lost, so its operation was picked by target and time, and may be someone else's. */
  guessed?: boolean;
  /** The operation was seen ABORTING, so someone cancelled it, however it ends. */
  aborting?: boolean;
  /** A read has shown the write's effect. */
  seen?: boolean;
  /** The loop breaker's ids of the write's changes. */
  fields: string[];
  /** A digest of all that could change GKE's answer, for the backoff if it fails. */
  inputs: string;
  /** As `inputs`, for the backoff that follows if the operation is cancelled. */
  asked?: string;
  /** The approvals that the write uses up if it succeeds. */
  approvalMarks: string[];
  claim?: Claim;
  /** The write adds capacity, which counts only once the write is over. */
  grows?: boolean;
  /** The version that the write upgrades or downgrades to. */
  version?: string;
  /**
   * Some of the paths that the write serves, if it recreates a pool's nodes and is no way back. We cancel only such an
   * update.
   */
  paths?: Path[];
  /** We cancel the write's operation, in order to roll it back. */
  cancel?: "intended" | "accepted";
  /** For each known value that the write changes: the digest that was known, the one in GKE, and the one that it leaves. */
  leaves?: { pool: string; id: string; known: string; from: string; to: string }[];
}

/** For each disruptive row of the field table, by its id: a digest of what we last wrote, or saw with no difference. */
export type KnownValues = Record<string, string>;

/** The `notBefore` of a step that someone cancelled. */
export const NEVER = Date.UTC(9999, 0);

/** A refusal or failure, which is not repeated before `notBefore` unless its inputs change. */
export interface Backoff {
  reason: Reason;
  message: string;
  /** The field to blame, when that is not simply the step's first. */
  path?: string;
  /** A digest of all that could change GKE's answer. */
  inputs: string;
  attempts: number;
  notBefore: number;
  /** Only a person, or a long wait, will help. */
  stalled: boolean;
  /** The step was a creation. */
  ofCreation?: boolean;
}

/** What the loop breaker knows of one field and one desired value. */
export interface FieldRecord {
  /** A digest of the documents when the field was last looked at. */
  spec: string;
  /** Successful writes that changed nothing. */
  strikes: number;
  revertedAt: number[];
  /** The field last had the desired value. */
  landed: boolean;
  stopped?: "WriteIneffective" | "RevertedByOthers";
  revertedBy?: string;
  touchedAt: number;
}

/** How we came by a resource. Ownership is `creating` from the intent until a read shows that the creation was ours. */
export type Ownership = "unknown" | "creating" | "ours" | "adopted";

/** `deleting`: the spec says absent. `deleted`: GKE has confirmed it, so a later namesake is left alone. */
export type Lifecycle = { phase: Ownership } | { phase: "deleting"; ownership: Ownership } | { phase: "deleted" };

export interface ResourceState {
  lifecycle: Lifecycle;
  ownedKeys?: Keys;
  /** The pool's name in GKE, after a replacement. */
  liveName?: string;
  /** The name of the pool that is replacing it. */
  successor?: string;
  /** The target of an upgrade that failed, since `version` may show it all the same. */
  failedUpgrade?: string;
  /** The paths of an update that we have cancelled, and that has neither been rolled back nor sent again. */
  cancelled?: Path[];
  creationError?: string;
  /** The autoscaler has had the pool since its size was last known. */
  autoscaled?: boolean;
  /** The highest minimum that the pool is known to have reached, in all the zones that it had then. */
  minimum?: [nodes: number, zones: number];
  /** By the pool's name in GKE: the settings of each autoscaler that we switched off, in order to delete that pool. */
  switchedOff?: Record<string, JsonObject>;
  /** What a pruned pool last ran, if its apply pruned others too. */
  ran?: Machines[];
  /** The id of the prune that the pool was created for. */
  createdFor?: string;
  /** A digest of the document when it last needed no step. Any new difference is then someone else's doing. */
  inSyncWith?: string;
  /** By the loop breaker's id of the change. */
  fields?: Record<string, FieldRecord>;
  /** A digest of the documents for which the loop breaker ran out of room, and stopped every write. */
  stoppedWith?: string;
  /** The last of `Controls.poolRequests` that was honoured for it. */
  request?: string;
  /** The mark of the approval by which it was adopted, while the approved steps are not yet done. */
  adoptedBy?: string;
  /** Someone's change that a disruptive step would undo: its digest, when it was first seen, and who made it. */
  repair?: { id: string; since: number; by?: string };
}

/**
 * A digest of a path's value in GKE, when that last changed, when someone else last changed it (or 0), and the
 * `startedAt` of the last write that a change was put down to.
 */
export type Watched = [value: string, changedAt?: number, byHandAt?: number, lastWrite?: number];

/** The soak of a two-step upgrade of the control plane. */
export interface TwoStep {
  /** The minor that the upgrade leads to. */
  minor: number;
  previousVersion: string;
  /** When GKE completes the upgrade by itself. */
  until?: number;
  /** We sent the upgrade's first step. */
  ours?: boolean;
}

export interface ControllerState {
  clusterId?: string;
  /** The creation under way carries the marker label. */
  marked?: boolean;
  /** We created these pools with the cluster, and they have no document. */
  ownsDefaultPool?: boolean;
  ownsBootstrapPool?: boolean;
  /** default-pool has or had a document of its own, and the cluster's has not adopted it since. */
  defaultPoolHadDocument?: boolean;
  resources: Record<string, ResourceState>;
  writes: PendingWrite[];
  /** By step key. */
  backoffs: Record<string, Backoff>;
  /** Holds every step: the cluster is busy, or the project is throttled. */
  clusterBackoff?: Backoff;
  /** When the cluster's next writes may be sent, if the project's pace makes them wait. */
  turnAt?: number;
  usedApprovals: string[];
  /** The last `Controls.request` that was honoured. */
  request?: string;
  /** By the pool's name in GKE, with "" for the cluster itself. */
  known?: Record<string, KnownValues>;
  /** For each path of a rollout, by a digest of the path. A cluster can have thousands, so the entries are tuples. */
  watched?: Record<string, Watched>;
  /** By rollout: the pools that were unhealthy before it began here, with "" for the cluster itself. */
  unhealthyBefore?: Record<string, string[]>;
  twoStep?: TwoStep;
  workloads?: WorkloadsMemory;
  /** By rollout. */
  watches?: Record<string, WorkloadsWatch>;
}

export const EMPTY_STATE: ControllerState = { resources: {}, writes: [], backoffs: {}, usedApprovals: [] };

export const UNKNOWN_RESOURCE: ResourceState = { lifecycle: { phase: "unknown" } };

export const stateOf = (state: ControllerState, resource: string): ResourceState =>
  state.resources[resource] ?? UNKNOWN_RESOURCE;

export function withResource(state: ControllerState, resource: string, patch: Partial<ResourceState>): ControllerState {
  const held = stateOf(state, resource);
  // A patch that changes nothing adds no entry, so documents of which nothing is known take no room.
  if (Object.entries(patch).every(([name, value]) => value === held[name as keyof ResourceState])) return state;
  return { ...state, resources: { ...state.resources, [resource]: { ...held, ...patch } } };
}

export function mapResources(state: ControllerState, change: (held: ResourceState) => ResourceState): ControllerState {
  const entries = Object.entries(state.resources).map(([resource, held]) => [resource, change(held)] as const);
  return { ...state, resources: Object.fromEntries(entries) };
}

/** A replaced pool's names in GKE, which only this state ties to its document. */
export const replacementNames = ({ liveName, successor }: ResourceState): string[] =>
  [liveName, successor].filter((name) => name !== undefined);

/** Whether the state is worth keeping although no document is left. */
export const outlivesSpecs = ({ writes, resources }: ControllerState): boolean =>
  writes.length > 0 || Object.values(resources).some((held) => replacementNames(held).length > 0);
