/** Which settings were chosen for which others. Successors, updates in place and the wait for a stuck field share this. */
import { type JsonObject, type Path, sameJson } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { prune } from "./desired.ts";
import { pathsMeet } from "./exclusive.ts";
import { gpuSlotsOf, seriesOf, sliceHostsOf, startsEmpty, takesItsDisk, type Values, valuesOf } from "./hardware.ts";

interface Dependency {
  values: string[];
  on: string[];
  /** Whether the values still fit after a change of what they depend on. Without `fits`, they always do. */
  fits?: (after: Values, before: Values) => boolean;
  /** An update in place can leave the values out. Any other value stays on the pool, since GKE cannot unset it. */
  unsent?: true;
  /** The dependency holds only for some pools. */
  when?: (pool: Values) => boolean;
}

const MACHINE = "config.machineType";
const DISK = "config.diskType";
const GPUS = "config.accelerators";
const TOPOLOGY = "placementPolicy.tpuTopology";
const RESERVATION = "config.reservationAffinity";
const MODELS = ["config.spot", "config.preemptible", "config.flexStart"];
const QUEUED = "queuedProvisioning";

const inConfig = (...names: string[]): string[] => names.map((name) => `config.${name}`);
const never = (): boolean => false;
const same =
  (read: (pool: Values) => unknown): Dependency["fits"] =>
  (after, before) =>
    read(after) === read(before);

/** A row may depend on the values of an earlier one. */
const OF_POOLS: Dependency[] = [
  ...MODELS.map((model): Dependency => {
    const others = MODELS.filter((other) => other !== model);
    return { values: [model], on: others, fits: (after) => !after(model) || !others.some(after) };
  }),
  { values: [QUEUED], on: MODELS, fits: (after) => !after(`${QUEUED}.enabled`) || after("config.flexStart") === true },
  { values: ["config.maxRunDuration", "upgradeSettings"], on: ["config.flexStart", QUEUED], fits: same(startsEmpty) },
  {
    values: [DISK],
    on: [MACHINE],
    fits: (after, before) => seriesOf(after) === seriesOf(before) || takesItsDisk(after),
  },
  {
    values: inConfig("bootDisk.provisionedIops", "bootDisk.provisionedThroughput"),
    on: [DISK],
    fits: never,
    unsent: true,
  },
  { values: ["config.storagePools"], on: [DISK], fits: never },
  { values: [GPUS, "config.gpuDirectConfig"], on: [MACHINE], fits: same(gpuSlotsOf) },
  { values: inConfig("minCpuPlatform", "nodeGroup", "soleTenantConfig"), on: [MACHINE], fits: same(seriesOf) },
  { values: [TOPOLOGY], on: [MACHINE], fits: (after) => (sliceHostsOf(after) ?? 0) > 1 },
  {
    values: [RESERVATION],
    on: [MACHINE, GPUS, ...MODELS, QUEUED],
    fits: (after) => after(`${RESERVATION}.consumeReservationType`) !== "SPECIFIC_RESERVATION",
  },
  // These are always carried over, since a pool without them would protect or store less.
  {
    values: inConfig("confidentialNodes", "localSsdCount", "localNvmeSsdBlockConfig", "ephemeralStorageLocalSsdConfig"),
    on: [MACHINE],
  },
  { values: ["config.enableConfidentialStorage"], on: [DISK] },
  { values: inConfig("sandboxConfig", "windowsNodeConfig"), on: ["config.imageType"] },
  { values: ["networkConfig.networkPerformanceConfig"], on: [MACHINE] },
  { values: ["nodeCount", "autoscaling"], on: [TOPOLOGY, MACHINE], when: (pool) => sliceHostsOf(pool) !== undefined },
];

const OF_CLUSTERS: Dependency[] = [
  {
    values: [
      "networkPolicy",
      "addonsConfig.networkPolicyConfig",
      "monitoringConfig.advancedDatapathObservabilityConfig",
      ...["enableFqdnNetworkPolicy", "enableCiliumClusterwideNetworkPolicy", "inTransitEncryptionConfig"].map(
        (name) => `networkConfig.${name}`,
      ),
    ],
    on: ["networkConfig.datapathProvider"],
  },
  {
    values: ["stackType", "additionalPodRangesConfig", "additionalIpRangesConfigs"].map(
      (name) => `ipAllocationPolicy.${name}`,
    ),
    on: ["ipAllocationPolicy.useIpAliases", "ipAllocationPolicy.useRoutes"],
  },
];

const isAmong = (path: Path, some: string[]): boolean => some.some((each) => pathsMeet(each.split("."), path));

/** Whether a change of one path makes sense only with the change of the other. */
export const areCoupled = (kind: Kind, live: JsonObject, a: Path, b: Path): boolean =>
  (kind === "Cluster" ? OF_CLUSTERS : OF_POOLS).some(
    ({ values, on, when }) =>
      ((isAmong(a, values) && isAmong(b, on)) || (isAmong(b, values) && isAmong(a, on))) &&
      (when?.(valuesOf(live)) ?? true),
  );

/** A value that no spec declares, and that was chosen for the old value of `on`. */
export interface Outdated {
  path: string;
  on: string;
  unsent: boolean;
}

/** The pool `after` without the values that it has only from `before`, and that no longer fit. */
export function withoutOutdated(
  before: JsonObject,
  after: JsonObject,
  desired: JsonObject,
): { pool: JsonObject; outdated: Outdated[] } {
  const [old, declared, outdated] = [valuesOf(before), valuesOf(desired), [] as Outdated[]];
  let pool = after;
  for (const { values, on, fits, unsent = false } of OF_POOLS) {
    const now = valuesOf(pool);
    const changed = on.find((path) => !sameJson([now(path) || null], [old(path) || null]));
    if (!changed || !fits || fits(now, old)) continue;
    const inherited = values.filter((path) => now(path) && declared(path) === undefined);
    outdated.push(...inherited.map((path) => ({ path, on: changed, unsent })));
    pool = inherited.reduce(prune, pool);
  }
  return { pool, outdated };
}
