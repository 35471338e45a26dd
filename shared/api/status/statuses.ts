import { type Pause, pausesOn } from "../../plan/core/controls.ts";
import { textOf } from "../../spec/json.ts";
import { clusterOf, idOf, poolName } from "../../spec/names.ts";
import type { Condition, PendingStep, ResourceStatus } from "../../status/resource-status.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type ClusterView, viewCluster, viewProject } from "./view.ts";

/** Past this many clusters, one read of their project is quicker than a read of each. */
export const FEW_CLUSTERS = 5;

/** The views of the clusters of `resources`, with the status of only those resources. */
export async function readViews({ store, clock }: ApiPorts, resources: string[]): Promise<ClusterView[]> {
  const wanted = new Set(resources);
  const clusters = [...new Set(resources.map(clusterOf))];
  const views = await inParallel(new Set(clusters.map((name) => idOf(name).project)), (project) => {
    const here = clusters.filter((name) => idOf(name).project === project);
    if (here.length > FEW_CLUSTERS) return viewProject(store, project, clock.now());
    return Promise.all(here.map((cluster) => viewCluster(store, cluster, clock.now())));
  });
  const found = new Map(views.flat().map((view) => [view.cluster, view]));
  return clusters
    .flatMap((cluster) => found.get(cluster) ?? [])
    .map((view) => ({ ...view, resources: view.resources.filter(({ resource }) => wanted.has(resource)) }));
}

export const statusesOf = (views: ClusterView[]): ResourceStatus[] => views.flatMap((view) => view.resources);

export const conditionOf = (status: ResourceStatus, type: Condition["type"]): Condition | undefined =>
  status.conditions.find((condition) => condition.type === type);

/** No pass has seen the resource's latest spec yet, so its pending steps are unknown. */
export const isStale = (status: ResourceStatus): boolean => conditionOf(status, "Synced")?.reason === "Pending";

/** The full name that a replaced pool has in GKE, such as `.../nodePools/web-e663` for `web`. */
export function replacementOf({ resource, observed }: ResourceStatus): string | undefined {
  const [{ pool }, live] = [idOf(resource), textOf(observed.name)];
  return pool && live && live !== pool ? poolName(clusterOf(resource), live) : undefined;
}

export type ResourceStep = PendingStep & { resource: string };

export const pendingOf = (statuses: ResourceStatus[]): ResourceStep[] =>
  statuses.flatMap(({ resource, pending }) => pending.map((step) => ({ resource, ...step })));

/** The pauses in force on a resource: its own and its cluster's. */
export const pausesOf = (view: ClusterView, resource: string, now: number): Pause[] =>
  pausesOn(view.controls, [resource, view.cluster], now);

export { approvalKeysOf, isRepairKey, planIdOf } from "../../status/plan-id.ts";
