/** A resource's status, as it is stored and as `gker get -o json` prints it. */
import type { Change } from "../fields/change.ts";
import type { Impact } from "../fields/impact.ts";
import type { WriteRpc } from "../fields/rule.ts";
import type { JsonObject } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import type { WorkloadCheck } from "../workloads/findings.ts";
import type { Reason } from "./reasons.ts";

export interface Problem {
  resource: string;
  path: string;
  reason: Reason;
  message: string;
}

export interface Note {
  resource: string;
  message: string;
}

/** The phases that most need a person come first. */
export const PHASES = [
  "Stalled",
  "AwaitingApproval",
  "Drifted",
  "Paused",
  "Progressing",
  "Deleting",
  "Synced",
  "Abandoned",
  "Deleted",
] as const;

export type Phase = (typeof PHASES)[number];

export interface Condition {
  type: "Ready" | "Synced";
  status: "True" | "False" | "Unknown";
  reason: Reason;
  message: string;
  lastTransitionTime: string;
}

/** The nodes that a step adds and takes away, in all zones. */
export interface NodeChange {
  gained: number;
  lost: number;
}

/** A step that has not run, as status shows it: no request, and long values cut. */
export interface PendingStep {
  rpc: WriteRpc;
  impact: Impact;
  changes: Change[];
  /** Why the step has not started. */
  reason: Reason;
  /** What `approve` records for a step that needs approval. */
  approvalKey?: string;
  /** For a paused step, what would still hold it after `resume`. */
  afterResume?: Reason;
  nodes?: NodeChange;
  workloads?: WorkloadCheck;
}

export interface ResourceStatus {
  resource: string;
  kind: Kind;
  phase: Phase;
  conditions: Condition[];
  /** `name`, `version`, `status`; for clusters `id`, `channel`, `endpoint`, `dnsEndpoint`, `caCertificate`. */
  observed: JsonObject;
  problems: Problem[];
  notes: string[];
  pending: PendingStep[];
  /** The approval keys of the steps for which `pending` has no room. */
  unlistedApprovalKeys?: string[];
  operation?: { name: string; rpc: WriteRpc; startedAt: string };
  /** A digest of the documents and controls that this status was worked out from. */
  inputsDigest: string;
}

/** A phase, and why the resource is in it. */
export interface Verdict {
  phase: Phase;
  reason: Reason;
  message: string;
}
