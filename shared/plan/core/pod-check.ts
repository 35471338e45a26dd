/** What a step is known to do to pods, and what the controller state keeps of that. */
import type { Findings, WorkloadCheck } from "../../workloads/findings.ts";
import type { Baseline } from "../../workloads/readiness.ts";
import { IGNORED } from "../../workloads/words.ts";

/** What the check of a step's pods found. This type is stored as it stands. */
export interface PodVerdict {
  findings: Findings;
  /** A short digest of each owner and budget that holds the step. An approval covers these and no others. */
  subjects: string[];
  fitsRunningNodes: boolean;
}

/** `last` is what an earlier pass found. It goes on holding a step while the cluster is not read, or cannot be. */
export type PodCheck =
  | { kind: "ignored" }
  | { kind: "unread"; last?: PodVerdict }
  | { kind: "unreadable"; why: string; last?: PodVerdict }
  | { kind: "read"; last: PodVerdict };

export const verdictIn = (check: PodCheck | undefined): PodVerdict | undefined =>
  check?.kind === "ignored" ? undefined : check?.last;

/** The check as a plan and status show it. */
export function shownCheck(check: PodCheck | undefined): WorkloadCheck | undefined {
  const verdict = verdictIn(check);
  if (verdict && (check?.kind === "read" || verdict.subjects.length > 0)) return verdict.findings;
  if (check?.kind === "ignored") return { checked: false, why: IGNORED };
  return check?.kind === "unreadable" ? { checked: false, why: check.why } : undefined;
}

export interface WorkloadsMemory {
  /** The cluster could be read, and has not failed for ten minutes since. */
  wasRead?: boolean;
  /** Why the last read failed, while a step needs one. */
  failure?: string;
  /** Since when a step has waited for nothing but that. */
  failingSince?: number;
  /** By a digest of the step: the verdicts that hold one, or that free a pruned pool from its approval. */
  verdicts?: Record<string, PodVerdict>;
}

/** A rollout's watch over the cluster's workloads. */
export interface WorkloadsWatch {
  /** The workloads before the rollout's first write. None if the cluster could not be read then. */
  baseline?: Baseline;
  /** When the rollout's steps were first seen to be over. */
  endedAt?: number;
  /** Since when each controller or node has been short. */
  shortSince?: Record<string, number>;
  finding?: { result: "harm" | "unknown"; message: string };
}
