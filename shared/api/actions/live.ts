/** Plans clusters against GKE as it is now, since status is only as new as the last pass. */
import { redactChange } from "../../fields/change.ts";
import { shownCheck } from "../../plan/core/pod-check.ts";
import { messageOf } from "../../reconcile/errors.ts";
import { readProjectClusters, type StoredCluster, unreadableIn } from "../../reconcile/inputs.ts";
import { groupBy } from "../../spec/group-by.ts";
import { idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { Store } from "../../store/port.ts";
import type { ReadOnlyGke } from "../core/ports.ts";
import { withCapacity } from "../preview/capacity.ts";
import { heldBy } from "../preview/cluster-preview.ts";
import type { ForeseeInput, ForeseenStep } from "../preview/foresee.ts";
import { previewLookups } from "../preview/lookups.ts";
import { readLive } from "../preview/preview.ts";
import type { Unknown } from "../preview/unsettled.ts";
import { FEW_CLUSTERS } from "../status/statuses.ts";
import { readStoredCluster } from "../status/view.ts";
import type { ActionPorts, ActionStep } from "./action.ts";

export interface Looked<T> {
  /** By cluster, in the order in which they were asked for. */
  found: Map<string, T>;
  unknown: Unknown[];
}

async function readStored(store: Store, project: string, clusters: string[]): Promise<StoredCluster[]> {
  if (clusters.length <= FEW_CLUSTERS) return inParallel(clusters, (cluster) => readStoredCluster(store, cluster));
  const wanted = new Set(clusters);
  return (await readProjectClusters(store, project)).filter(({ cluster }) => wanted.has(cluster));
}

/** Does the work for each cluster that can be read. A store that cannot be read throws, as everywhere. */
export async function lookAt<T>(
  { store, clock, withGke }: ActionPorts,
  clusters: string[],
  work: (input: ForeseeInput) => Promise<T>,
): Promise<Looked<T>> {
  const [found, why] = [new Map<string, T>(), new Map<string, string>()];
  const projects = await inParallel(
    groupBy(withGke ? clusters : [], (cluster) => idOf(cluster).project),
    async ([project, own]) => ({ project, own, stored: await readStored(store, project, own) }),
  );
  async function lookWith(gke: ReadOnlyGke): Promise<void> {
    const lookups = previewLookups(gke, store, clock.now());
    await inParallel(projects, async ({ project, own, stored }) => {
      const live = await readLive(gke, project, own);
      await inParallel(stored, async (each) => {
        const fault = "ok" in live ? `GKE cannot be read: ${live.error.message}` : unreadableIn(each)?.message;
        const input = { stored: each, pruned: new Set<string>(), lookups, now: clock.now() };
        if (fault) why.set(each.cluster, fault);
        else if (!("ok" in live)) found.set(each.cluster, await work({ ...input, live: live.get(each.cluster) }));
      });
    });
  }
  let rest = "GKE was not read";
  if (projects.length > 0)
    await withGke?.(lookWith).catch((error: unknown) => (rest = `GKE cannot be read: ${messageOf(error)}`));
  return {
    found: new Map(clusters.flatMap((cluster) => (found.has(cluster) ? [[cluster, found.get(cluster) as T]] : []))),
    unknown: clusters.filter((each) => !found.has(each)).map((cluster) => ({ cluster, why: why.get(cluster) ?? rest })),
  };
}

/** The steps with the nodes that each one touches. */
export async function actionSteps(
  { stored, live, lookups }: ForeseeInput,
  steps: ForeseenStep[],
): Promise<ActionStep[]> {
  const counted = await withCapacity(stored.cluster, live, steps, lookups, true);
  return counted.map((step) => {
    const { resource, rpc, impact, changes, nodes, resources, recreated } = step;
    const reason = step.wait?.reason ?? heldBy(step);
    const all = recreated ? { gained: 0, lost: 0, ...nodes, recreated } : nodes;
    const more = { ...(all && { nodes: all }), ...(resources && { resources }), ...(reason && { heldBy: reason }) };
    const workloads = shownCheck(step.pods);
    return { resource, rpc, impact, changes: changes.map(redactChange), ...more, ...(workloads && { workloads }) };
  });
}
