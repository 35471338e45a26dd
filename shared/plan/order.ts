/** The order of a cluster's steps. */
import { getAt, type Json } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { type Step, type StepId, stepKey } from "./core/step.ts";
import { AUTOSCALED_BLUE_GREEN } from "./update/cautions.ts";
import { IDENTITY_ADDONS, WORKLOAD_POOL } from "./update/prerequisites.ts";

type Test = (step: Step) => boolean;

/** Matches both halves of a unit that the loop breaker split, so that a stopped field keeps its place. */
const updates =
  (level: Kind, unit: string): Test =>
  (step) =>
    step.kind === "update" && step.unit === unit && !step.part && (step.pool === undefined) === (level === "Cluster");
const createsPool: Test = ({ kind }) => kind === "createPool";
const either =
  (...tests: Test[]): Test =>
  (step) =>
    tests.some((test) => test(step));
/** Matches a step after which its cluster or pool has such a value at `path`. */
const leaves =
  (test: Test, path: string, holds: (value: Json | undefined) => boolean): Test =>
  (step) =>
    test(step) && "result" in step && holds(getAt(step.result, path));

const isUnset = (value: Json | undefined): boolean => !value;
const isManual = (management: Json | undefined): boolean =>
  management !== undefined && !(getAt(management, "autoUpgrade") && getAt(management, "autoRepair"));

const policyAddon = updates("Cluster", "addonsConfig.networkPolicyConfig");
const networkPolicy = updates("Cluster", "networkPolicy");
const identity = updates("Cluster", "workloadIdentityConfig");
const channel = updates("Cluster", "releaseChannel");
const metadata = updates("NodePool", "config.workloadMetadataConfig");
const management = updates("NodePool", "management");

const machine = updates("NodePool", "machine");
const autoscalerOn = leaves(updates("NodePool", "autoscaling"), "autoscaling.enabled", Boolean);
const autoscalerOff = leaves(updates("NodePool", "autoscaling"), "autoscaling.enabled", isUnset);
const upgradeSettings = updates("NodePool", "upgradeSettings");
const flexStart = updates("NodePool", "config.flexStart");
const gvnic = updates("NodePool", "config.gvnic");

/** Between two pools' steps there is no order. */
interface Order {
  first: Test;
  later: Test;
}

/** A setting is switched on after a change to what it needs, and off before. `field` is its switch. */
function needs(
  level: Kind,
  unit: string,
  field: string,
  needed: Test,
  isOn: (value: Json | undefined) => boolean = Boolean,
): Order[] {
  const [setting, path] = [updates(level, unit), `${unit}.${field}`];
  return [
    { first: needed, later: leaves(setting, path, isOn) },
    { first: leaves(setting, path, (value) => !isOn(value)), later: needed },
  ];
}

const loadBalancing = updates("Cluster", "addonsConfig.httpLoadBalancing");

/** What GKE refuses, or undoes, in the other order. Other steps keep the order of the field table, and wait for none. */
const ORDER: Order[] = [
  ...[...IDENTITY_ADDONS, "secretManagerConfig", "secretSyncConfig"].flatMap((unit) =>
    needs("Cluster", unit, "enabled", identity),
  ),
  ...needs("Cluster", "meshCertificates", "enableCertificates", identity),
  ...needs("Cluster", "addonsConfig.cloudRunConfig", "disabled", loadBalancing, isUnset),
  ...needs(
    "Cluster",
    "networkConfig.gatewayApiConfig",
    "channel",
    loadBalancing,
    (name) => name !== "CHANNEL_DISABLED",
  ),
  ...needs("Cluster", "gkeAutoUpgradeConfig", "patchMode", channel, (mode) => mode === "ACCELERATED"),
  ...needs(
    "NodePool",
    "networkConfig.networkPerformanceConfig",
    "totalEgressBandwidthTier",
    either(machine, gvnic),
    (tier) => tier === "TIER_1",
  ),
  ...needs("NodePool", "config.fastSocket", "enabled", gvnic),
  ...needs("NodePool", "config.confidentialNodes", "enabled", machine, (enabled) => enabled !== false),
  ...needs("NodePool", "config.gcfsConfig", "enabled", updates("NodePool", "image")),
  { first: autoscalerOn, later: leaves(upgradeSettings, AUTOSCALED_BLUE_GREEN, Boolean) },
  { first: upgradeSettings, later: autoscalerOff },
  { first: autoscalerOn, later: leaves(flexStart, "config.flexStart", Boolean) },
  { first: leaves(flexStart, "config.flexStart", isUnset), later: autoscalerOff },
  ...needs("NodePool", "queuedProvisioning", "enabled", flexStart),
  { first: flexStart, later: updates("NodePool", "config.maxRunDuration") },
  { first: machine, later: updates("NodePool", "config.accelerators") },
  { first: policyAddon, later: leaves(networkPolicy, "networkPolicy.enabled", Boolean) },
  { first: leaves(networkPolicy, "networkPolicy.enabled", isUnset), later: policyAddon },
  {
    first: leaves(identity, WORKLOAD_POOL, Boolean),
    later: leaves(
      either(metadata, createsPool),
      "config.workloadMetadataConfig.mode",
      (mode) => mode === "GKE_METADATA",
    ),
  },
  { first: metadata, later: leaves(identity, WORKLOAD_POOL, isUnset) },
  {
    first: leaves(channel, "releaseChannel.channel", (name) => name === "UNSPECIFIED"),
    later: leaves(either(management, createsPool), "management", isManual),
  },
  {
    first: leaves(management, "management", (flags) => !isManual(flags)),
    later: leaves(channel, "releaseChannel.channel", (name) => name !== "UNSPECIFIED"),
  },
  {
    first: updates("Cluster", "locations"),
    later: either(updates("NodePool", "locations"), leaves(createsPool, "locations", Boolean)),
  },
  // A new pool that follows the cluster's zones comes before a zone is removed, since it may have to take its pods.
  {
    first: (step) => step.kind === "update" && step.unit === "locations" && !step.pool && step.capacity !== "shrinks",
    later: createsPool,
  },
  {
    first: either(
      updates("Cluster", "ipAllocationPolicy.additionalPodRangesConfig"),
      updates("Cluster", "ipAllocationPolicy.additionalIpRangesConfigs"),
    ),
    later: either(
      leaves(createsPool, "networkConfig.podRange", Boolean),
      leaves(createsPool, "networkConfig.subnetwork", Boolean),
    ),
  },
];

/**
 * Changes of the maintenance policy go last, since GKE checks an exclusion against the end of support of the version
 * that is running.
 */
const goesLast = updates("Cluster", "maintenancePolicy");

/** Adds the dependencies between steps, and sorts them so that each comes after those that it waits for. */
export function inOrder(steps: Step[]): Step[] {
  const rules = ORDER.map(({ first, later }) => ({ later, firsts: steps.filter(first) }));
  const linked = [...steps.filter((step) => !goesLast(step)), ...steps.filter(goesLast)].map((step) => {
    const extra = rules
      .flatMap(({ later, firsts }) => (firsts.length > 0 && later(step) ? firsts : []))
      .filter(({ pool }) => !pool || !step.pool || pool === step.pool);
    return extra.length > 0 ? { ...step, after: [...step.after, ...extra] } : step;
  });
  return sorted(linked);
}

/** Each step comes after those that it waits for, and otherwise keeps its place. */
export function sorted(linked: Step[]): Step[] {
  const unplaced = new Map(linked.map((step) => [stepKey(step), step]));
  const placed: Step[] = [];
  const place = (id: StepId): void => {
    const step = unplaced.get(stepKey(id));
    if (!step) return;
    unplaced.delete(stepKey(id));
    step.after.forEach(place);
    placed.push(step);
  };
  linked.forEach(place);
  return placed;
}
