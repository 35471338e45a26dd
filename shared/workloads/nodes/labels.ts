/** The labels and taints that GKE gives the nodes of a pool. */
import { isSystemTaint, machineTypeOf, runsWindows, SYSTEM_TAINTS, isAddedAgain } from "../../fields/taints.ts";
import { getAt, type JsonObject, listOf, objectOf, textOf } from "../../spec/json.ts";
import { POOL_LABEL, ZONE_LABELS } from "../snapshot/reduce.ts";
import type { Taint } from "../snapshot/types.ts";

const GKE = "cloud.google.com/";
const ARCH = "kubernetes.io/arch";
export const HOSTNAME = "kubernetes.io/hostname";

/** Whether GKE or Kubernetes sets this label, as opposed to a pool's spec or a person. */
export const isSystemLabel = (key: string): boolean => /(^|\.)(gke\.io|google\.com|kubernetes\.io|k8s\.io)\//.test(key);

export const declaredLabels = (pool: JsonObject | undefined): [string, string][] =>
  Object.entries(objectOf(getAt(pool, "config.labels"))).map(([key, value]) => [key, textOf(value)]);

export const zoneLabels = (zone: string): [string, string][] => ZONE_LABELS.map((key) => [key, zone]);

export const familyOf = (pool: JsonObject): string =>
  machineTypeOf(pool)
    .replace(/^custom-.*/, "n1")
    .split("-")[0] ?? "";

/** The labels that follow from a pool's settings. One that is `undefined` is known to be missing. */
export function predictedLabels(pool: JsonObject, zone: string): Map<string, string | undefined> {
  const config = objectOf(pool.config);
  const both = (key: string, old: string, value: string): [string, string][] => [
    [key, value],
    [old, value],
  ];
  const when = (isOn: unknown, value = "true"): string | undefined => (isOn ? value : undefined);
  const [gpu] = listOf(config.accelerators).map((each) => textOf(getAt(each, "acceleratorType")));
  const lacks = (taint: string, ...keys: string[]): [string, undefined][] =>
    isSystemTaint(taint, pool) ? [] : keys.map((key) => [GKE + key, undefined]);
  const model = config.spot ? "spot" : config.preemptible ? "preemptible" : "standard";
  return new Map<string, string | undefined>([
    [POOL_LABEL, textOf(pool.name)],
    [`${GKE}machine-family`, familyOf(pool)],
    [`${GKE}gke-spot`, when(config.spot)],
    [`${GKE}gke-preemptible`, when(config.preemptible)],
    ...(config.flexStart ? [] : [[`${GKE}gke-provisioning`, model] as const]),
    ...lacks("nvidia.com/gpu", "gke-accelerator", "gke-gpu-driver-version"),
    ...lacks("google.com/tpu", "gke-tpu-accelerator", "gke-tpu-topology"),
    ...(gpu ? [[`${GKE}gke-accelerator`, gpu] as const] : []),
    ["sandbox.gke.io/runtime", when(isSystemTaint("sandbox.gke.io/runtime", pool), "gvisor")],
    ...both("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type", machineTypeOf(pool)),
    ...both(ARCH, `beta.${ARCH}`, isSystemTaint(ARCH, pool) ? "arm64" : "amd64"),
    ...both("kubernetes.io/os", "beta.kubernetes.io/os", runsWindows(pool) ? "windows" : "linux"),
    ...both("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region", zone.replace(/-[^-]+$/, "")),
    ...zoneLabels(zone),
    ...declaredLabels(pool),
  ]);
}

const EFFECTS: Record<string, string> = {
  NO_SCHEDULE: "NoSchedule",
  NO_EXECUTE: "NoExecute",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
};

export const declaredTaints = (pool: JsonObject | undefined): Taint[] =>
  listOf(getAt(pool, "config.taints")).map((taint) => ({
    key: textOf(getAt(taint, "key")),
    value: textOf(getAt(taint, "value")),
    effect: EFFECTS[textOf(getAt(taint, "effect"))] ?? "",
  }));

const SYSTEM_VALUES: Record<string, string> = {
  [ARCH]: "arm64",
  "sandbox.gke.io/runtime": "gvisor",
  "node.kubernetes.io/os": "windows",
};

/** The taints that GKE adds to `pool` by itself, in a cluster that has these `pools`. */
export function systemTaints(pool: JsonObject, pools: JsonObject[]): Taint[] {
  const isWaived = (key: string): boolean =>
    key === ARCH && getAt(pool, "config.taintConfig.architectureTaintBehavior") === "NONE";
  return [...SYSTEM_TAINTS.keys()]
    .filter((key) => isAddedAgain(key, pool, { nodePools: pools }) && !isWaived(key))
    .map((key) => ({ key, value: SYSTEM_VALUES[key] ?? "present", effect: "NoSchedule" }));
}

/** Taints that come and go with a node's condition, its start or the autoscaler's work. */
const PASSING =
  /^(node\.kubernetes\.io\/(?!os$)|node\.cloudprovider\.kubernetes\.io\/|(ignore|startup|status)-taint\.|node\.cilium\.io\/agent-not-ready$|readiness\.k8s\.io\/|cloud\.google\.com\/(impending-node-termination|active-node-maintenance)$|\w+ClusterAutoscaler$)/;

/** Whether a taint keeps pods off a node for good. */
export const isLasting = ({ key, effect }: Taint): boolean =>
  (effect === "NoSchedule" || effect === "NoExecute") && !PASSING.test(key);

export const showTaint = ({ key, value, effect }: Taint): string => `${key}${value && `=${value}`}:${effect}`;
