import type { Lookup } from "../../plan/core/input.ts";
import { cacheIn } from "../../reconcile/cache.ts";
import { readObjects, SNAPSHOT } from "../../reconcile/kubernetes/list.ts";
import { type Lookups, lookupsOn } from "../../reconcile/lookups.ts";
import type { JsonObject } from "../../spec/json.ts";
import { once } from "../../spec/once.ts";
import type { Store } from "../../store/port.ts";
import type { Snapshot } from "../../workloads/snapshot/types.ts";
import type { ReadOnlyGke } from "../core/ports.ts";

/** A preview plans a cluster several times, and reads its workloads once. It watches no rollout. */
export function previewLookups(gke: ReadOnlyGke, store: Store | undefined, now: number): Lookups {
  const read = new WeakMap<JsonObject, Promise<Lookup<Snapshot>>>();
  const shared = lookupsOn(gke, store && cacheIn(store, { now: () => now }));
  return {
    ...lookupsOn(gke),
    // Recommender's quota is the whole organisation's, so a preview shares the functions' answers.
    deprecations: (parent) => shared.deprecations(parent),
    workloads: ({ cluster, observation: { cluster: live = {} } }) =>
      gke.savedWorkloads ?? once(read, live, () => readObjects(gke, cluster, live, SNAPSHOT)),
  };
}
