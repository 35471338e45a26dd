/** What can be told from a rollout's own record. */
import { someOf } from "../spec/counting.ts";
import { idOf, shortName } from "../spec/names.ts";
import type { Course } from "../store/schemas/members.ts";
import type { Rollout, RolloutPhase } from "../store/schemas/rollouts.ts";

const OVER: RolloutPhase[] = ["Done", "Undone", "Superseded"];

export const isOver = ({ phase }: Pick<Rollout, "phase">): boolean => OVER.includes(phase);

/** Whether an apply that overlaps this rollout absorbs it. A rollout that is being undone is not absorbed. */
export const isUnfinished = (rollout: Rollout): boolean => !isOver(rollout) && rollout.undoneBy === undefined;

/** Checks stop with a pause, a halt or an undo. */
export const runsChecks = (rollout: Rollout): boolean =>
  isUnfinished(rollout) && !rollout.pause && rollout.halted === undefined;

export const BY_ITS_STRATEGY = "its strategy";

export const clusterInProject = (cluster: string): string => `${shortName(cluster)} in ${idOf(cluster).project}`;

export function namesOf(members: Pick<Course, "cluster">[]): string {
  const names = members.slice(0, 3).map(({ cluster }) => clusterInProject(cluster));
  return someOf(names, names.length, members.length);
}
