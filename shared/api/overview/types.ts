/**
 * The fleet as the console shows it. The console's server and page come from one package, so none of this is a released
 * interface.
 */
import type { Entry, Risk } from "../../fleet/inventory/entry.ts";
import type { CheckSummary, ClusterProgress, RolloutPhase } from "../../rollout/view-types.ts";
import type { Json, JsonObject } from "../../spec/json.ts";
import type { Severity } from "../../spec/severity.ts";
import type { NodeChange, PendingStep, Phase } from "../../status/resource-status.ts";
import type { RolloutCount } from "../../store/schemas/rollouts.ts";
import type { RecentHistory } from "../mirror/details.ts";
import type { CapacityChange } from "../preview/capacity.ts";
import type { SharedValue } from "../rollouts/values.ts";

export type { RecentHistory, SharedValue };

/** An action that would change something now. Without a resource, `resume` is for the fleet, a project or a location. */
export type Offer =
  | { verb: "approve" | "approveRepairs" | "reconcile"; resource: string }
  | { verb: "pause" | "resume"; resource?: string; project?: string; location?: string }
  | { verb: "promote" | "pauseRollout" | "undo" | "undoVersions"; rollout: string }
  /** With a resource, that skipped cluster is admitted again. */
  | { verb: "resumeRollout"; rollout: string; resource?: string }
  | { verb: "skip"; rollout: string; resource: string };

export type ShownPhase = Phase | "Unmanaged";

export interface Step extends Pick<PendingStep, "rpc" | "impact" | "changes" | "workloads"> {
  resource: string;
  /** Only a preview, which reads GKE, has `recreated` and `resources`. */
  nodes?: Partial<NodeChange> & { recreated?: number };
  resources?: CapacityChange;
  /** Why the step has not started, as a sentence. */
  waits?: string;
}

/** Of the oldest minor that a cluster runs, on its control plane or in a pool. */
export interface Support {
  minor: string;
  /** `null` is unknown. */
  date: string | null;
  /** The pools that run this minor, if the control plane is newer. */
  pools: string[];
}

export interface ClusterRow extends Pick<Entry, "version" | "channel"> {
  cluster: string;
  /** The worst phase of the cluster and its pools. */
  phase: ShownPhase;
  message: string;
  pools: string[];
  /** None until the cluster has a version. */
  support?: Support;
  labels: JsonObject;
  /** The ids of the findings of the cluster and its pools, and the gravest severity among them. */
  findings: string[];
  severity?: Severity;
}

export interface RolloutRow {
  id: string;
  strategy: string;
  phase: RolloutPhase;
  message: string;
  author: string;
  createdAt: number;
  waitingFor: string;
  count: RolloutCount;
  /** The rollout keeps a path of some cluster from being enforced. A rollout that is over may still do so. */
  holdsPaths: boolean;
}

export type NeedKind = "approval" | "rollout" | "stall" | "finding" | "pause" | "drift";

/** The word on a card's badge. */
export type CardStatus = Phase | RolloutPhase | Severity | "Failed" | "Skipped" | "NoData" | "Frozen" | "Scheduled";

/** One cause, however many resources have it. */
export interface Card {
  kind: NeedKind;
  status: CardStatus;
  /** A reason of status, or a finding's id or kind. It may only repeat `status`. */
  title: string;
  cause: string;
  remedy: string;
  resources: string[];
  rollout?: RolloutRow;
  /** What a pause of the fleet covers, such as `acme-prod`. */
  scope?: string;
  since?: number;
  steps?: Step[];
  actions: Offer[];
}

export interface AttentionPage {
  cards: Card[];
  /** What the inventory could not read, each with its remedy. */
  unknown: string[];
  phases: Partial<Record<ShownPhase, number>>;
  rollouts: RolloutRow[];
}

export interface FleetPage extends Pick<AttentionPage, "unknown"> {
  clusters: ClusterRow[];
}

export interface FieldRow {
  path: string;
  declared: Json;
  /** `null` is unset. The value is missing where GKE could not be read, or has no such resource. */
  live?: Json;
  /** From status, since values that are spelt differently may mean the same. */
  mark?: "differs" | "held" | "ignored";
}

/** A cluster or one of its pools. */
export interface Panel {
  resource: string;
  phase: ShownPhase;
  message: string;
  /** GKE was read, and has no such resource. */
  isMissing: boolean;
  /** Such as the version and the machine type, by their labels. */
  facts: [label: string, value: string][];
  fields: FieldRow[];
  steps: Step[];
  notes: string[];
  findings: Risk[];
  actions: Offer[];
}

export interface ClusterPage {
  row: ClusterRow;
  cards: Card[];
  /** The cluster's first. */
  panels: Panel[];
  rollouts: RolloutRow[];
  /** Missing while the history is being read. */
  history?: RecentHistory;
  /** Why the live values, or the history, are missing. */
  gaps: string[];
}

export interface RolloutsPage {
  rollouts: RolloutRow[];
}

export interface WaveCluster extends Pick<ClusterProgress, "resource" | "message" | "left" | "next"> {
  /** The phase of `rollout status`, or a finer word where that would say too much. */
  status: ClusterProgress["phase"] | "Waiting" | "GoingBack" | "PartlyBack" | "NotReached";
  actions: Offer[];
}

export interface WavePicture {
  name: string;
  maxConcurrent: number;
  /** In milliseconds. */
  soak: number;
  soaking?: { from: number; until: number };
  needsApproval: boolean;
  isCurrent: boolean;
  count: RolloutCount;
  clusters: WaveCluster[];
}

export interface RolloutChecks {
  /** Each check of the strategy. One that has not run has no summary. */
  each: { name: string; min?: number; max?: number; summary?: CheckSummary }[];
  /** When the summaries were made. */
  at?: number;
  areRunning: boolean;
}

export interface RolloutPage {
  row: RolloutRow;
  /** What needs a person, beyond what the rollout's phase says. */
  cards: Card[];
  waves: WavePicture[];
  values: SharedValue[];
  checks: RolloutChecks;
  history?: RecentHistory;
  gaps: string[];
  actions: Offer[];
}
