import type { Verdict } from "../../status/resource-status.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import type { PlanInput } from "../core/input.ts";
import type { Writer } from "../core/step-owners.ts";
import type { Step } from "../core/step.ts";
import type { OpenApprovals } from "../state/approvals.ts";

/** Why a step may not start yet. */
export interface ClosedGate extends Verdict {
  /** When to look again, if time alone can open it. */
  until?: number;
  /** Status also lists the gate as a problem, of this field or, if empty, of the whole resource. */
  path?: string;
  /** What `gker approve` records to open the gate. */
  approvalKey?: string;
  /** The gate is really that of the step which this step prepares. */
  inherited?: boolean;
}

export type PlannedStep = Step & {
  key: string;
  /** The first gate that is closed to it. None: it may start. */
  gate?: ClosedGate;
  /** A digest of all that could change GKE's answer to it. */
  inputs: string;
  /** For a paused step, the gate that would hold it after `gker resume`. */
  afterResume?: ClosedGate;
  /** The approvals that the step uses up if it succeeds. */
  approvalMarks: string[];
};

export interface GateInput {
  input: PlanInput;
  step: PlannedStep;
  document: EffectiveSpec;
  /** The step's own document, and those of the other resources that the step acts on. */
  governing: EffectiveSpec[];
  /** All the cluster's steps, by key and without their gates. */
  steps: Map<string, PlannedStep>;
  /** The steps before this one, with their gates. */
  earlier: Map<string, PlannedStep>;
  approvals: OpenApprovals;
  shortfalls: Shortfall[];
  writers: Writer[];
}

/** A gate gives nothing when it is open. A new gate goes in the list in `all.ts`. */
export type Gate = (input: GateInput) => ClosedGate | undefined;

/** A declared pool that does not yet have the nodes that its spec asks for. */
export interface Shortfall {
  pool: string;
  /** The steps that will bring the missing nodes. */
  steps: PlannedStep[];
  /** `coming`: the capacity needs only time. `held`: it waits for an approval or a window. `stuck`: it may never come. */
  outlook: "coming" | "held" | "stuck";
  /** Such as "does not exist yet". */
  state: string;
}
