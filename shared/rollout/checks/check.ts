import type { Ports } from "../../reconcile/ports.ts";
import type { RosterEntry } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import type { Reports } from "./report.ts";

/**
 * `harm` is something seen to have gone wrong, which `onFailure: undo` answers. `failed` fails the cluster and undoes
 * nothing. `unknown` holds the rollout.
 */
export type Finding = { result: "harm" | "failed" | "unknown"; message: string };

export interface CheckInput {
  ports: Pick<Ports, "store" | "metrics" | "clock" | "settings">;
  rollout: Rollout;
  /** The clusters that the rollout has admitted, and that are neither stopped nor failed. */
  members: RosterEntry[];
  /** Only of the clusters that are under way, or of which a pass has news. */
  reports: Reports;
  /** The time by which the round needs its answer. */
  until: number;
}

export interface Checked {
  /** By cluster. One that passes has none. */
  findings: Map<string, Finding>;
  /** What the rollout's record keeps for people, or for the check's next run. */
  kept?: Partial<Rollout>;
}

/** A check is added to the list in `all.ts`. */
export type Check = (input: CheckInput) => Checked | Promise<Checked>;
