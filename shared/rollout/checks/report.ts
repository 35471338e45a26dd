/** What a cluster's own record says to a rollout. */
import type { RolloutProgress } from "../../plan/held/progress.ts";
import { isUnderWay } from "../../plan/state/pending-writes.ts";
import { inParallel } from "../../spec/parallel.ts";
import { STATE } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { type Tried, tryRead } from "../../store/records.ts";
import type { ClusterRecord } from "../../store/schemas/cluster.ts";
import type { Course } from "../../store/schemas/members.ts";

export interface Report {
  /** From a pass that planned with the member as it now is. An earlier verdict never counts. */
  progress?: RolloutProgress;
  /** One of our writes is under way in the cluster, or may be. */
  writing: boolean;
  /** Why GKE, or the cluster's record, cannot be read. */
  unreadable?: string;
  lastPassAt: number;
}

/** By cluster. */
export type Reports = Map<string, Report>;

export function reportIn(stored: Tried<ClusterRecord>, rollout: string, { revision }: Course): Report {
  if (stored.error) return { writing: false, unreadable: stored.error.message, lastPassAt: 0 };
  const { progress, state, unreadable, lastPassAt = 0 } = stored.value;
  return {
    progress: unreadable ? undefined : progress?.find((each) => each.rollout === rollout && each.revision === revision),
    writing: state.writes.some(isUnderWay),
    unreadable: unreadable?.message,
    lastPassAt,
  };
}

/** Read the reports after the members, so that a record shows every intent from before its member was stopped. */
export async function readReports(store: Store, rollout: string, members: Course[]): Promise<Reports> {
  const reportOf = async (member: Course): Promise<[string, Report]> => [
    member.cluster,
    reportIn(await tryRead(store, STATE, member.cluster), rollout, member),
  ];
  return new Map(await inParallel(members, reportOf));
}
