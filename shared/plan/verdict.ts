/** Which phase a resource is in, and why. */
import { andMore, andMoreInBrackets, count } from "../spec/counting.ts";
import { clip, getAt, type JsonObject, listOf, textOf } from "../spec/json.ts";
import { redactText } from "../spec/secrets.ts";
import type { Phase, Problem, Verdict } from "../status/resource-status.ts";
import type { Backoff, PendingWrite } from "./core/controller-state.ts";
import { type EffectiveSpec, isValid } from "./core/effective-spec.ts";
import { summarise } from "./core/step.ts";
import type { PlannedStep } from "./gates/gate.ts";
import { pauseMessage } from "./gates/mode.ts";
import { isUnderWay, leavesTrace } from "./state/pending-writes.ts";

export interface StatusFacts {
  document: EffectiveSpec;
  documents: EffectiveSpec[];
  live: JsonObject | undefined;
  steps: PlannedStep[];
  writes: PendingWrite[];
  problems: Problem[];
  deleted: boolean;
  /** The resource is a pool that is still declared, of a cluster that is declared absent and is gone. */
  wentWithCluster: boolean;
  /** The present document to which this absent one's pool has passed. */
  heir: string | undefined;
  stale: boolean;
  /** A backoff that holds every step of the cluster. */
  backoff: Backoff | undefined;
  /** The last refusal of the resource's next step, if that is about to be tried again. */
  retry: Backoff | undefined;
  /** The live pools that GKE is working on. */
  busyPools: string[];
}

const fromProblem = (phase: Phase, problems: Problem[]): Verdict | undefined => {
  const [first] = problems;
  return first && { phase, reason: first.reason, message: first.message + andMoreInBrackets(problems.length - 1) };
};

function describeRunning({ action, rpc, summary, pool }: PendingWrite): string {
  if (action === "update") return `${rpc} is running: ${summary}`;
  return `GKE is ${action === "create" ? "creating" : "deleting"} ${pool ? `pool ${pool}` : "the cluster"}`;
}

/** GKE says in the resource's conditions what holds up its creation or deletion. */
function obstacleOf({ document, live }: StatusFacts): string {
  if (live?.status !== "PROVISIONING" && live?.status !== "STOPPING") return "";
  const said =
    listOf(live.conditions)
      .map((entry) => textOf(getAt(entry, "message")))
      .join("; ") || textOf(live.statusMessage);
  return said && ` It reports: ${clip(redactText(said, [document.written, live]), 800)}`;
}

const activePhase = ({ document }: StatusFacts): Phase => (document.absent ? "Deleting" : "Progressing");

function ourWrite(facts: StatusFacts): Verdict | undefined {
  const { steps, writes, stale } = facts;
  const phase = activePhase(facts);
  const running = writes.find(({ stage }) => stage === "running");
  if (running) {
    const obstacle = obstacleOf(facts);
    const left = steps.filter(({ key }) => key !== running.key).length;
    const rest = left > 0 ? `; ${count(left, "more step")} to go` : "";
    return {
      phase,
      reason: "OperationRunning",
      message: `${describeRunning(running)}${rest}${obstacle && `.${obstacle}`}`,
    };
  }
  const unsure = writes.find((write) => isUnderWay(write) || (stale && leavesTrace(write)));
  return (
    unsure && {
      phase,
      reason: "Settling",
      message: `Waiting for GKE to show the outcome of ${unsure.rpc}: ${unsure.summary}`,
    }
  );
}

function nextStep(facts: StatusFacts): Verdict | undefined {
  const { steps, backoff, retry, busyPools } = facts;
  const phase = activePhase(facts);
  const next = steps.find(({ gate }) => !gate) ?? steps.find(({ gate }) => gate?.phase === "Progressing");
  if (!next) return undefined;
  if (next.gate) return { phase, reason: next.gate.reason, message: next.gate.message };
  const refusal = backoff ?? retry;
  if (refusal) return { phase: refusal.stalled ? "Stalled" : phase, reason: refusal.reason, message: refusal.message };
  const wait =
    busyPools.length > 0
      ? `Waits for the operation on pool ${busyPools.slice(0, 3).join(", ")}. Next`
      : "Next, once GKE is free";
  return { phase, reason: "Queued", message: `${wait}: ${summarise(next)}` };
}

/** GKE is creating or deleting the resource, and not at our request. */
function othersOperation(facts: StatusFacts): Verdict | undefined {
  const { document, live, steps } = facts;
  const phase = activePhase(facts);
  if (document.mode !== "enforce" || (document.absent && steps.length === 0)) return undefined;
  if (live?.status === "PROVISIONING")
    return { phase, reason: "Provisioning", message: `GKE is creating it.${obstacleOf(facts)}` };
  if (live?.status === "STOPPING")
    return { phase, reason: "Stopping", message: `GKE is deleting it.${obstacleOf(facts)}` };
  return undefined;
}

function waiting({ steps }: StatusFacts): Verdict | undefined {
  for (const phase of ["Stalled", "AwaitingApproval", "Drifted", "Paused"]) {
    const all = steps.filter(({ gate }) => gate?.phase === phase);
    const step =
      all.find(({ gate }) => gate?.reason === "RepairNeedsApproval") ??
      all.find(({ gate }) => gate?.approvalKey) ??
      all.find(({ gate }) => gate?.reason !== "Queued" && !gate?.inherited) ??
      all[0];
    const more = all.length > 1 ? `,${andMore(all.length - 1, "step")}` : "";
    if (step?.gate) return { ...step.gate, message: `${step.gate.message} Pending: ${summarise(step)}${more}` };
  }
  return undefined;
}

function atRest({ document, live, deleted, heir }: StatusFacts): Verdict {
  if (!document.absent && !live) {
    const message = "It does not exist in GKE, and is not created while its cluster is to be deleted.";
    return { phase: document.mode === "observe" ? "Drifted" : "Stalled", reason: "ClusterMissing", message };
  }
  if (!document.absent) return { phase: "Synced", reason: "InSync", message: "GKE matches the spec." };
  if (heir && live)
    return { phase: "Deleted", reason: "Deleted", message: `Its pool stays in GKE, under the spec of ${heir}.` };
  if (deleted && document.pool && live && live.name !== document.pool)
    return {
      phase: "Deleted",
      reason: "Deleted",
      message: `Its pool ${textOf(live.name)} stays in GKE, and no spec governs it.`,
    };
  if (deleted) return { phase: "Deleted", reason: "Deleted", message: "It is gone from GKE." };
  // Deleted promises that a namesake is safe, which holds only once a trusted read has confirmed the deletion.
  if (!live)
    return {
      phase: "Deleting",
      reason: "Settling",
      message: "GKE does not show it, but a write of ours may yet create it.",
    };
  return { phase: "Abandoned", reason: "Abandoned", message: "It stays in GKE, and is no longer managed." };
}

export function verdictOf(facts: StatusFacts): Verdict {
  const { document, problems } = facts;
  if (!isValid(document)) return fromProblem("Stalled", document.faults) ?? atRest(facts);
  if (facts.wentWithCluster) return { phase: "Deleted", reason: "Deleted", message: "It went with its cluster." };
  if (document.mode === "paused")
    return { phase: "Paused", reason: "Paused", message: pauseMessage(document, facts.documents) };
  const stuck = fromProblem(document.mode === "observe" ? "Drifted" : "Stalled", problems);
  return ourWrite(facts) ?? nextStep(facts) ?? othersOperation(facts) ?? stuck ?? waiting(facts) ?? atRest(facts);
}
