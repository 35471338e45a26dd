/** Whether it is worth waiting for a rollout, or for the resources from which it holds something back. */
import type { ClusterProgress, RolloutPhase, RolloutView, WaveView } from "../../rollout/view-types.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { ResourceStatus } from "../../status/resource-status.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Standing, standingOf, worstStanding } from "../status/standing.ts";
import { conditionOf, isStale, statusesOf } from "../status/statuses.ts";
import { type ClusterView, viewCluster } from "../status/view.ts";

const STANDINGS: Record<RolloutPhase, Standing> = {
  Preparing: "busy",
  Running: "busy",
  Soaking: "busy",
  Undoing: "busy",
  AwaitingApproval: "held",
  Paused: "held",
  Halted: "stalled",
  Undone: "stalled",
  Done: "done",
  Superseded: "done",
};

export interface JudgedRollout {
  rollout: RolloutView;
  standing: Standing;
}

export const clustersOf = ({ waves }: RolloutView): ClusterProgress[] => waves.flatMap(({ clusters }) => clusters);

const updatingIn = (clusters: ClusterProgress[]): ClusterProgress[] =>
  clusters.filter(({ phase }) => phase === "Updating");

/** Whether a further cluster may start while those that are under way wait. An undo works in all waves at once. */
function hasNext({ phase }: RolloutView, { clusters }: WaveView): boolean {
  const next = phase === "Undoing" ? "Done" : updatingIn(clusters).length > 0 && "Queued";
  return clusters.some((cluster) => cluster.phase === next);
}

/** The statuses of the clusters that are `Updating`, with their pools. */
export const readUpdating = async ({ store, clock }: ApiPorts, rollout: RolloutView): Promise<ResourceStatus[]> =>
  statusesOf(
    await inParallel(updatingIn(clustersOf(rollout)), ({ resource }) => viewCluster(store, resource, clock.now())),
  );

/** A rollout that is under way is `held` when all that it waits for is its clusters' own approvals, windows or pauses. */
export async function judgeRollout(ports: ApiPorts, rollout: RolloutView): Promise<JudgedRollout> {
  const standing = STANDINGS[rollout.phase];
  const updating = updatingIn(clustersOf(rollout));
  const isStuck =
    updating.length > 0 && updating.every(({ held }) => held) && !rollout.waves.some((wave) => hasNext(rollout, wave));
  if (standing !== "busy" || !isStuck) return { rollout, standing };
  // Just after `gker approve`, the verdict `held` is that of a pass which had not seen the approval.
  return { rollout, standing: (await readUpdating(ports, rollout)).some(isStale) ? "busy" : "held" };
}

/** What a rollout means for one of its clusters. One that is not awaited there any more leaves it to its status. */
function standingFor({ rollout, standing }: JudgedRollout, { phase, held }: ClusterProgress): Standing {
  const isAwaited = phase === "Queued" || phase === "Updating" || rollout.phase === "Undoing";
  if (isAwaited) return standing === "busy" && held ? "done" : standing;
  return phase === "Failed" || standing === "stalled" ? "stalled" : "done";
}

/** An undone rollout holds its paths also where GKE matches the spec, as after an upgrade, whose version stays. */
function isPastUndo({ phase }: RolloutView, cluster: ClusterProgress, statuses: ResourceStatus[]): boolean {
  const differs = statuses.some((status) => conditionOf(status, "Synced")?.reason === "RolloutUndone");
  return phase === "Undone" && cluster.phase !== "Failed" && !differs;
}

/** A rollout's standing for those who wait only for these clusters. */
export function narrowRollout(judged: JudgedRollout, views: ClusterView[]): JudgedRollout {
  const awaited = new Map(views.map(({ cluster, resources }) => [cluster, resources]));
  const own = clustersOf(judged.rollout).filter((cluster) => {
    const statuses = awaited.get(cluster.resource);
    return statuses && !isPastUndo(judged.rollout, cluster, statuses);
  });
  return { ...judged, standing: worstStanding(own.map((cluster) => standingFor(judged, cluster))) };
}

export const waitsForWave = (status: ResourceStatus): boolean =>
  conditionOf(status, "Synced")?.reason === "WaitingForWave";

/** A resource that waits for its wave stands as its rollouts do, once one of them has stopped. */
export function standingWith(statuses: ResourceStatus[], rollouts: JudgedRollout[]): Standing {
  const hasStopped = rollouts.some(({ standing }) => standing === "held" || standing === "stalled");
  const own = standingOf(statuses.filter((status) => !(hasStopped && waitsForWave(status))));
  return worstStanding([own, ...rollouts.map(({ standing }) => standing)]);
}

export { concurrencyOf } from "../../spec/strategy.ts";
