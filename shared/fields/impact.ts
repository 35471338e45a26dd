/** What a write does to running workloads. */
export type Impact =
  "none" | "evicts-pods" | "restarts-control-plane" | "recreates-nodes" | "removes-nodes" | "deletes" | "unknown";

const SEVERITY: Impact[] = [
  "none",
  "unknown",
  "restarts-control-plane",
  "evicts-pods",
  "removes-nodes",
  "recreates-nodes",
  "deletes",
];

export const worstImpact = (impacts: Impact[]): Impact =>
  SEVERITY.findLast((impact) => impacts.includes(impact)) ?? "none";

/** Each impact in words. */
export const IMPACTS: Record<Impact, string | undefined> = {
  none: undefined,
  "restarts-control-plane": "restarts the control plane",
  "evicts-pods": "evicts pods",
  "recreates-nodes": "recreates nodes",
  "removes-nodes": "removes nodes",
  deletes: "deletes it and what runs on it",
  unknown: "impact unknown",
};
