/** What every card and row is worked out beside. */
import { groupBy } from "../../spec/group-by.ts";
import { clusterOf, idOf, shortName } from "../../spec/names.ts";
import type { Subject } from "../../status/remedies/all.ts";
import type { KnownCluster } from "../mirror/snapshot.ts";

export interface Context {
  /** The clusters that have a spec. */
  clusters: Map<string, KnownCluster>;
  /** The names that several clusters have, with or without a spec. */
  namesakes: Set<string>;
  /** The ids of the rollouts that keep some path from being enforced. */
  holding: Set<string>;
  now: number;
}

export function contextOf(clusters: Map<string, KnownCluster>, names: string[], now: number): Context {
  const repeated = [...groupBy(names, shortName)].filter(([, same]) => same.length > 1);
  const holds = [...clusters.values()].flatMap(({ view }) => view.controls.holds ?? []);
  return {
    clusters,
    namesakes: new Set(repeated.map(([name]) => name)),
    holding: new Set(holds.filter(({ admission }) => admission.kind !== "done").map(({ rollout }) => rollout)),
    now,
  };
}

/** What a remedy's commands call these resources. For several, `NAME` stays, and stands for each. */
export function subjectOf({ namesakes }: Context, [first, ...others]: string[]): Subject {
  if (!first) return {};
  const { project, location, cluster } = idOf(first);
  const place = namesakes.has(cluster) ? ` --project ${project} --location ${location}` : "";
  const isOneCluster = others.every((other) => clusterOf(other) === clusterOf(first));
  return {
    name: others.length === 0 ? shortName(first) + place : undefined,
    cluster: isOneCluster ? cluster + place : undefined,
  };
}
