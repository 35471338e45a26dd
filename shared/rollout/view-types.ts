/** A rollout as `gker rollout status -o json` prints it. */

import type { Change } from "../fields/change.ts";
import type { Impact } from "../fields/impact.ts";
import type { CheckSummary, RolloutCount, RolloutPhase, UndoCount } from "../store/schemas/rollouts.ts";

export type { CheckSummary, RolloutPhase };

export interface ClusterProgress {
  resource: string;
  phase: "Queued" | "Updating" | "Done" | "Failed" | "Skipped" | "Undone";
  message: string;
  /** The paths that the rollout changes there, such as `web: spec.config.machineType`. They carry no values. */
  changes: string[];
  /** The same paths with their values, where `null` is unset. Secrets are hidden. */
  values: (Change & { resource: string })[];
  /** What each of `values` does to workloads, in the same order. */
  impacts: Impact[];
  /** The cluster is among those that get the next places, to go forward or back. */
  next?: boolean;
  /** The cluster is held by its own approval, window or pause, or by what another rollout holds. */
  held?: boolean;
  /**
   * RFC 3339. The control plane is between two steps. An undo can take it back until this time, when GKE completes the
   * upgrade.
   */
  rollbackUntil?: string;
  /** The changes that an undo or a skip could not take back, each with its reason. */
  left?: string[];
}

export interface WaveView {
  name: string;
  /** In clusters. */
  maxConcurrent: number;
  /** RFC 3339, while the wave soaks. */
  soakEndsAt?: string;
  clusters: ClusterProgress[];
}

export interface RolloutHead {
  id: string;
  strategy: string;
  /** The apply's `--message`, or empty. */
  message: string;
  author: string;
  /** RFC 3339. */
  createdAt: string;
  phase: RolloutPhase;
  /**
   * What the rollout waits for, or why it stopped, by name. Once it is over, only failures and what an undo left are
   * named.
   */
  waitingFor: string;
}

export interface RolloutView extends RolloutHead {
  waves: WaveView[];
  /** Once an undo has been asked for. */
  undo?: UndoCount;
  /** What the checks gave at `checkedAt`, in RFC 3339. They do not run while it is stopped, undone or over. */
  checks?: CheckSummary[];
  checkedAt?: string;
  checksRunning?: boolean;
}

/** A line of `gker rollout list`. */
export type RolloutSummary = RolloutHead & RolloutCount;
