/** One call to GKE that a spec asks for. */
import { type Change, redactChange } from "../../fields/change.ts";
import type { Impact } from "../../fields/impact.ts";
import type { Keys } from "../../fields/owned-keys.ts";
import type { WriteRpc } from "../../fields/rule.ts";
import { andMore } from "../../spec/counting.ts";
import { clip, type JsonObject, type Path, showValue } from "../../spec/json.ts";
import type { Reason } from "../../status/reasons.ts";
import type { NodeChange } from "../../status/resource-status.ts";
import type { Machines } from "./machines.ts";
import type { PodCheck } from "./pod-check.ts";

/** Tells a step from the others of its cluster, and is the same from pass to pass. `pool` is the pool's name in GKE. */
export type StepId =
  | { kind: "createCluster"; pool?: undefined }
  | { kind: "deleteCluster"; pool?: undefined }
  | { kind: "createPool"; pool: string }
  | { kind: "deletePool"; pool: string }
  | { kind: "resize"; pool: string }
  /** `interim`: a patch of the same minor follows it. */
  | { kind: "upgrade"; pool?: string; minor: number; interim?: boolean }
  | { kind: "completeUpgrade"; pool?: undefined; minor: number }
  | { kind: "downgrade"; pool?: string; version: string }
  /** These two stop an update of a pool's nodes, and take back what it has done. */
  | { kind: "cancel"; pool: string }
  | { kind: "rollback"; pool: string }
  | {
      kind: "update";
      pool?: string;
      /** The row of the field table, or the unit that several rows share. */
      unit: string;
      /** The step holds the unit's fields that the loop breaker stopped, so that the others can go on without them. */
      stopped?: boolean;
      /** The first half of a swap of zones. */
      part?: "add";
    };

/** What a creation makes ours, recorded before it is sent. */
export interface Claim {
  resources?: string[];
  defaultPool?: boolean;
  bootstrap?: boolean;
  /** False when the labels left no room for the marker. */
  marked?: boolean;
  /** The pool that is created to replace the document's own. */
  successor?: string;
}

/** Why GKE may refuse a step, to be said if it does. */
export interface Risk {
  reason: Reason;
  path: string;
  message: string;
}

interface Common {
  /** The document that asks for the step. */
  resource: string;
  rpc: WriteRpc;
  /** proto3 JSON. */
  request: JsonObject;
  impact: Impact;
  changes: Change[];
  /** The canonical paths of the document that the step serves. They tell whether the step is a rollout's. */
  paths: Path[];
  /** The steps that must be over first. */
  after: StepId[];
  /** The values that the step changes, by which a later read shows whether GKE has the change yet. */
  readback: Path[];
  /** Other documents whose resources the step creates, moves or deletes. Their approval and window hold the step too. */
  alsoFor?: string[];
  /** The keys of maps and keyed lists that it makes ours, by document. */
  owns?: Record<string, Keys>;
  risk?: Risk;
  nodes?: NodeChange;
  /** A step that shrinks the cluster waits for those that grow it. The two halves of a replacement cancel out. */
  capacity?: "grows" | "shrinks";
  /** Which pools the step takes out of zones of their own, as a sentence. */
  evicts?: string;
  /** What the cluster would lose although no spec asks for that, as a sentence. */
  loses?: string;
  /** The step takes nodes or pods away to undo someone else's change in GKE. This is a digest of that change. */
  repairs?: string;
  /** The document of the pool that was changed by hand, where the step is a cluster's. */
  repairsFor?: string;
  /** The step takes a version back below this entry of `minPatches`. */
  crossesPatch?: string;
  /**
   * The step only prepares this deletion, and starts when the deletion could. A replacement's drain setting goes
   * earlier.
   */
  prepares?: StepId;
  /** A pool that must be RUNNING at the moment when it starts. */
  needsRunning?: string;
  /** The step's cluster or pool does not exist yet, so the old values in `changes` are guesses. */
  foreseen?: boolean;
  /** The step was drafted without something that must be read from GKE before the step is sent. */
  missingLookup?: string;
  /** The step can cost pods their place, and this is what is known of that. */
  pods?: PodCheck;
}

/** `result` is the cluster or pool as the step leaves it. */
interface Details {
  createCluster: { claim: Claim };
  deleteCluster: unknown;
  createPool: { claim: Claim; result: JsonObject };
  deletePool: {
    purpose: "declared" | "bootstrap" | "replaced" | "rollback";
    /** The nodes of a declared pool that GKE is not yet deleting. With `unreadSize`, their number is a guess. */
    runs?: Machines;
    unreadSize?: boolean;
    /** The pool was pruned, and this says why the new pools of that apply cannot stand in for it. */
    uncovered?: string;
  };
  resize: unknown;
  /** With `soaks`, the upgrade is the first of two steps. `wayBack` says how the upgrade could be undone. */
  upgrade: { from: string; version: string; soaks?: boolean; wayBack?: string };
  completeUpgrade: unknown;
  downgrade: unknown;
  cancel: unknown;
  rollback: unknown;
  update: {
    result: JsonObject;
    /** Stands for all that differs in the step's unit, when that is more than one value. */
    differencesId?: string;
  };
}

export type StepOf<K extends StepId["kind"]> = Extract<StepId, { kind: K }> & Common & Details[K];
export type Step = { [K in StepId["kind"]]: StepOf<K> }[StepId["kind"]];

export type Action = "create" | "update" | "delete";

const ACTIONS: Record<StepId["kind"], Action> = {
  createCluster: "create",
  createPool: "create",
  deleteCluster: "delete",
  deletePool: "delete",
  resize: "update",
  upgrade: "update",
  completeUpgrade: "update",
  downgrade: "update",
  cancel: "update",
  rollback: "update",
  update: "update",
};

export const actionOf = ({ kind }: StepId): Action => ACTIONS[kind];

function keySuffix(id: StepId): string {
  if (id.kind === "update") return [id.unit, id.stopped && "stopped", id.part].filter(Boolean).join(":");
  if (id.kind === "upgrade") return `version:1.${id.minor}${id.interim ? ":interim" : ""}`;
  if (id.kind === "completeUpgrade") return `complete:1.${id.minor}`;
  if (id.kind === "downgrade") return `back:${id.version}`;
  if (id.kind === "cancel" || id.kind === "rollback") return id.kind;
  return id.kind === "resize" ? "nodeCount" : actionOf(id);
}

/** A step's id as text, for maps and for the stored state. It is only ever compared, and must stay as it is. */
export const stepKey = (id: StepId): string => `${id.pool ?? ""}:${keySuffix(id)}`;

/** The update of a unit that can be sent, as opposed to the part of it that the loop breaker stopped. */
export const activeUpdate = (steps: Step[], unit: string): StepOf<"update"> | undefined =>
  steps.filter((step) => step.kind === "update").find((step) => step.unit === unit && !step.stopped && !step.part);

/** Removing the bootstrap pool finishes a creation that was already allowed, so no approval or window holds it. */
export const finishesCreation = (step: Step): boolean => step.kind === "deletePool" && step.purpose === "bootstrap";

/** The steps that `approval: disruptive` and a window hold. */
export const isDisruptive = (step: Step): boolean => step.impact !== "none" && !finishesCreation(step);

/** GKE runs these alone. An autoscaling update is one, although it names a pool. */
export const isClusterLevel = ({ rpc, pool }: Pick<Step, "rpc" | "pool">): boolean =>
  pool === undefined || rpc === "SetNodePoolAutoscaling";

/** `config.machineType: "e2-medium" to "e2-standard-4"`, for status, logs and history. */
export function summarise(step: Step): string {
  const { changes, pool } = step;
  if (actionOf(step) !== "update") return `${actionOf(step)} ${pool ? `pool ${pool}` : "the cluster"}`;
  const shown = changes
    .slice(0, 3)
    .map(redactChange)
    .map(({ path, from, to }) => `${path}: ${showValue(from)} to ${showValue(to)}`);
  return clip(shown.join(", "), 400) + andMore(changes.length - shown.length);
}
