/** A rollout's own history: who started and steered it, and the phases that it went through. */
import { putHistory } from "../reconcile/history.ts";
import { ROLLOUT } from "../store/kinds.ts";
import type { RecordPut } from "../store/port.ts";
import type { HistoryEntry } from "../store/schemas/history.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import type { Order, RolloutVerb } from "./orders.ts";
import { clusterInProject } from "./record.ts";

export const rolloutResource = (id: string): string => `${ROLLOUT.prefix}${id}`;

export const rolloutEntry = ({ id }: { id: string }, entry: Omit<HistoryEntry, "resource" | "kind">): RecordPut =>
  putHistory({ ...entry, resource: rolloutResource(id), kind: "RolloutChanged" });

const GATES: Record<NonNullable<Rollout["gates"]>[number], string> = {
  strategy: "the wait after an edit of its strategy",
  approval: "the approval",
  evidence: "the lack of evidence",
  soak: "the soak",
};

function showPromotion({ gates = [], wave }: Rollout, { clusters, only, full }: Order): string {
  if (only) return `Promoted only ${only.paths.join(", ")}`;
  if (clusters.length > 0) return "Promoted ahead of the wave";
  if (full) return "Promoted in full, past every wave";
  if (gates.length === 0) return "Promoted";
  return `Promoted past ${gates.map((gate) => GATES[gate]).join(" and ")}${wave ? ` of wave ${wave}` : ""}`;
}

function showResumption({ pause, halted, undoneBy }: Rollout): string {
  const lifted = [
    ...(pause ? [`the pause by ${pause.by}`] : []),
    ...(halted !== undefined && !undoneBy ? ["the halt"] : []),
  ];
  if (lifted.length > 0) return `Resumed, lifting ${lifted.join(" and ")}`;
  return undoneBy ? `Resumed after the undo by ${undoneBy}` : "Resumed";
}

const ORDERS: Record<RolloutVerb, (before: Rollout, order: Order) => string> = {
  promote: showPromotion,
  pause: () => "Paused",
  resume: showResumption,
  undo: () => "Asked for the undo",
  skip: () => "Skipped",
};

/** What a person's order decides, given the rollout as they found it. */
export function showOrder(before: Rollout, order: Order): string {
  const { verb, clusters, approve } = order;
  const named = clusters.length > 0 ? ` (${clusters.map(clusterInProject).join(", ")})` : "";
  return `${ORDERS[verb](before, order)}${named}${approve ? ", with the approvals that policies ask for" : ""}`;
}
