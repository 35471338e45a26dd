/** What is read only when a plan asks for it. */
import type { Deprecation, Kept, Lookup, Observation, PlanInput } from "../plan/core/input.ts";
import type { MachineSize } from "../plan/core/machines.ts";
import { plan, type Plan } from "../plan/plan.ts";
import { isWorthReading, knownFailure } from "../plan/workloads/memory.ts";
import type { JsonObject } from "../spec/json.ts";
import { idOf, parentName } from "../spec/names.ts";
import type { Readiness } from "../workloads/readiness.ts";
import type { Snapshot } from "../workloads/snapshot/types.ts";
import { type Cache, NO_CACHE } from "./cache.ts";
import { readDeprecations } from "./insights.ts";
import { READINESS, readObjects, SNAPSHOT } from "./kubernetes/list.ts";
import { readMachineSize, typeIn } from "./machine-types.ts";
import type { Gke, GkeResult } from "./ports.ts";

export interface Lookups {
  serverConfig(parent: string): Promise<Lookup<JsonObject>>;
  deprecations(parent: string): Promise<Kept<Deprecation[]>>;
  upgradeInfo(cluster: string): Promise<Lookup<JsonObject>>;
  groupSize(url: string): Promise<Lookup<number>>;
  /** Takes a machine type's full name. The answer depends only on the type, and not on the project or zone. */
  machineSize(name: string): Promise<Lookup<MachineSize>>;
  region(name: string): Promise<Lookup<JsonObject>>;
  /** These two give nothing if this caller does not read the cluster now. The plan then goes on asking for them. */
  workloads?: (input: PlanInput, planned: Plan) => Promise<Lookup<Snapshot>> | Lookup<Snapshot>;
  readiness?: (input: PlanInput) => Promise<Lookup<Readiness>>;
}

function onceEach<T>(
  read: (name: string) => Promise<T>,
  keyOf: (name: string) => string = String,
): (name: string) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (name) => {
    const answer = answers.get(keyOf(name)) ?? read(name);
    answers.set(keyOf(name), answer);
    return answer;
  };
}

/** Each location and each machine type is read once, however many clusters ask. */
export function lookupsOn(
  gke: Pick<
    Gke,
    "getServerConfig" | "getUpgradeInfo" | "getGroupSize" | "getMachineType" | "getRegion" | "listInsights"
  >,
  cache: Cache = NO_CACHE,
): Lookups {
  const asLookup = <T>(result: GkeResult<T>): Lookup<T> =>
    result.ok ? { value: result.value } : { error: result.error.message };
  return {
    serverConfig: onceEach((parent) => gke.getServerConfig(parent).then(asLookup)),
    deprecations: onceEach((parent) => readDeprecations(gke, cache, parent)),
    upgradeInfo: (cluster) => gke.getUpgradeInfo(cluster).then(asLookup),
    groupSize: (url) => gke.getGroupSize(url).then(asLookup),
    machineSize: onceEach((name) => readMachineSize(gke, cache, name), typeIn),
    region: onceEach((name) => gke.getRegion(name).then(asLookup)),
  };
}

/**
 * Of the functions, only `reconcile` may read a cluster's Kubernetes API. A snapshot is large, so the pass takes the
 * lease before it reads one.
 */
export const passLookups = (gke: Gke, cache: Cache, takeLease: () => Promise<boolean>): Lookups => ({
  ...lookupsOn(gke, cache),
  workloads: async (input, { steps }) =>
    isWorthReading(input, steps) && (await takeLease())
      ? readObjects(gke, input.cluster, input.observation.cluster ?? {}, SNAPSHOT)
      : knownFailure(input.state),
  readiness: ({ cluster, observation }) => readObjects(gke, cluster, observation.cluster ?? {}, READINESS),
});

/** What the plan asks for and its input lacks, or nothing if no more is to be had. */
async function lookUp(input: PlanInput, planned: Plan, lookups: Lookups): Promise<Partial<Observation> | undefined> {
  const { observation: known } = input;
  const { needs } = planned;
  const parent = parentName(idOf(input.cluster));
  const asks = (name: keyof Observation): boolean => !known[name] && needs.some((need) => name in need);
  const urls = needs.flatMap((need) =>
    "groupUrl" in need && !known.groupSizes?.has(need.groupUrl) ? [need.groupUrl] : [],
  );
  const types = needs.flatMap((need) =>
    "machineType" in need && !known.machineSizes?.has(typeIn(need.machineType)) ? [need.machineType] : [],
  );
  const [regionName] = needs.flatMap((need) => ("region" in need && !known.region ? [need.region] : []));
  const [sizes, machines, serverConfig, deprecations, upgradeInfo, region, workloads, readiness] = await Promise.all([
    Promise.all([...new Set(urls)].map(async (url) => [url, await lookups.groupSize(url)] as const)),
    Promise.all(types.map(async (name) => [typeIn(name), await lookups.machineSize(name)] as const)),
    asks("serverConfig") ? lookups.serverConfig(parent) : undefined,
    asks("deprecations") ? lookups.deprecations(parent) : undefined,
    asks("upgradeInfo") ? lookups.upgradeInfo(input.cluster) : undefined,
    regionName ? lookups.region(regionName) : undefined,
    asks("workloads") ? lookups.workloads?.(input, planned) : undefined,
    asks("readiness") ? lookups.readiness?.(input) : undefined,
  ]);
  const single = Object.entries({ serverConfig, deprecations, upgradeInfo, region, workloads, readiness }).filter(
    ([, each]) => each,
  );
  if (single.length + sizes.length + machines.length === 0) return undefined;
  return {
    ...Object.fromEntries(single),
    groupSizes: new Map([...(known.groupSizes ?? []), ...sizes]),
    machineSizes: new Map([...(known.machineSizes ?? []), ...machines]),
  };
}

/** Plans, reads what the plan asks for, and plans again. */
export async function planWithLookups(input: PlanInput, lookups: Lookups): Promise<{ input: PlanInput; plan: Plan }> {
  const planned = plan(input);
  const more = planned.needs.length > 0 ? await lookUp(input, planned, lookups) : undefined;
  return more
    ? planWithLookups({ ...input, observation: { ...input.observation, ...more } }, lookups)
    : { input, plan: planned };
}
