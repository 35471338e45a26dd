/** One cluster's part in one rollout. These types are stored as they stand, so they may only grow. */
import { digest, type Json, type JsonObject, type Path } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";

/** One value that a rollout changes. `from` or `to` is missing where the document does not have the value. */
export interface HeldChange {
  resource: string;
  /** From the document's root: a leaf below `spec`, or `state` for a whole pool that is added or pruned. */
  path: Path;
  from?: Json;
  to?: Json;
  /** `from` came from other rollouts, which did not finish here. */
  earlier?: Earlier;
  /** An undo set `from` to what GKE had held, since the document had no such value. */
  undeclared?: boolean;
  /** What passes recorded with their intents, copied here once the cluster is done. */
  begun?: Begun;
}

/** What a change keeps of the rollouts that it was taken over from. */
export interface Earlier {
  rollouts: string[];
  /** What was in force before them. */
  from?: Json;
  /** Where they led back to that same value: the one in between, which GKE may still hold. */
  via?: { from?: Json };
  /** Their value had arrived before the cluster failed, so they left no step unsent. */
  arrived?: boolean;
}

/** What has been sent to GKE for a change. */
export interface Begun {
  /** The key of the step that began to create, replace or delete its pool. */
  poolStep?: string;
  /** What GKE held before the first write. It is null if unset, and missing if too large to keep. */
  live?: Json;
}

export type ClusterPhase = "Queued" | "Updating" | "Done" | "Failed" | "Skipped" | "Undone" | "Superseded";

export interface Holdback {
  rollout: string;
  strategy: string;
  /** When the rollout was stored. */
  createdAt?: number;
  wave: string;
  /** The cluster's labels, for the variables of checks. */
  labels: JsonObject;
  phase: ClusterPhase;
  changes: HeldChange[];
  /** It was released, and has been put back on its old values. */
  back?: boolean;
  /** No further step of it may start. */
  stopped?: boolean;
  /** It is done and its rollout is over, so the cluster's controls no longer list it. */
  retired?: boolean;
  /** The rollout's count of resumes when the cluster failed, or was skipped or undone. */
  attempt?: number;
  startedAt?: number;
  doneAt?: number;
  /** The resources that were unhealthy before it was released. */
  unhealthy?: string[];
  /** Since when its checks have had no result. */
  unknownSince?: number;
  /** Why it failed, or who skipped it. */
  message?: string;
  /** The changes that could not be taken back, each with its reason. */
  left?: string[];
  /** It only restores what an unfinished rollout changed. */
  restores?: boolean;
  /** The rollouts whose changes it took over. */
  takenFrom?: { rollout: string; strategy: string; failed?: boolean }[];
}

/** Whether the stored values are in force, and not the old ones. */
export const isReleased = ({ phase, back }: Holdback): boolean =>
  !back && (phase === "Updating" || phase === "Done" || phase === "Failed");

/** Whether its steps are let through now. */
export const isRunning = ({ phase, stopped }: Holdback): boolean => phase === "Updating" && !stopped;

/** What a halt or a pause must stop. A cluster that failed to restore its old values is still trying. */
export const sendsSteps = (holdback: Holdback): boolean =>
  isRunning(holdback) || (holdback.phase === "Failed" && !holdback.back && !holdback.stopped);

/** Whether the cluster's controls list it. */
export const isListed = ({ changes, retired, phase }: Holdback): boolean =>
  changes.length > 0 && !retired && phase !== "Superseded";

/** The value from before this rollout and from before any that it took over. */
export const originalOf = ({ from, earlier }: HeldChange): Json | undefined => (earlier ? earlier.from : from);

export const changeKey = ({ resource, path }: HeldChange): string => digest([resource, path]);

/** `web: spec.config.spot`. It shows no value, so it can hold no secret. */
export function showChange({ resource, path, to }: HeldChange): string {
  const { pool } = idOf(resource);
  const what = path[0] === "state" ? `the pool's ${to === "absent" ? "deletion" : "creation"}` : path.join(".");
  return pool ? `${pool}: ${what}` : what;
}

/** What a pass must have planned with, for its verdict on a holdback to count. */
export const holdbackToken = (holdback: Holdback): string =>
  digest([
    holdback.changes.map(({ resource, path, from, to }) => [resource, path, from, to]),
    [isReleased(holdback), holdback.stopped, holdback.attempt, holdback.startedAt],
  ]);

/** What the cluster would plan in any case, whichever side of a holdback were in force. */
export interface Background {
  holdback: Holdback;
  steps: Set<string>;
  problems: Set<string>;
  /** Some of its changes are left out of this plan, so that others can be sent without them. */
  setAside?: boolean;
}
