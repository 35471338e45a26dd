/** Which live values travel with a change. All do, since most updates replace a whole message, except these. */
import { AUTHORIZED_NETWORKS } from "../spec/aliases.ts";
import { isAutopilot } from "../spec/combinations.ts";
import { apiMessage } from "../spec/descriptor.ts";
import { getAt, type JsonObject, listOf, objectOf, setAt, without } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { CANONICAL } from "./canonical.ts";
import { AUTOPROVISIONING } from "./defaults.ts";
import { withoutIdleSettings } from "./desired.ts";
import { endsWithSupport } from "./diff.ts";
import { changesAt, type Difference } from "./rule.ts";
import { GPU_TAINT, isAddedAgain, withoutTaints } from "./taints.ts";

const AUTHORIZING = `${AUTHORIZED_NETWORKS}.enabled`;

const below = (parent: string, ...names: string[]): string[] => names.map((name) => `${parent}.${name}`);

/** A cluster's values that are sent only when they change. GKE keeps each of them when a request leaves it out. */
const ONLY_WHEN_CHANGED: { paths: string[]; when?: (cluster: JsonObject, differences: Difference[]) => boolean }[] = [
  // gcloud sends each part alone. With monitoring off, GKE still lists components in a form that it refuses.
  {
    paths: below(
      "monitoringConfig",
      "componentConfig",
      "managedPrometheusConfig",
      "advancedDatapathObservabilityConfig",
    ),
  },
  { paths: below("securityPostureConfig", "mode", "vulnerabilityMode") },
  // Terraform's provider and gcloud both leave this block out.
  { paths: [AUTOPROVISIONING] },
  // "Overriding Autopilot autoscaling settings is not allowed", even with Autopilot's own values.
  {
    paths: [
      ...below(
        "autoscaling",
        "resourceLimits",
        "autoscalingProfile",
        "autoprovisioningLocations",
        "autopilotGeneralProfile",
      ),
      ...below(AUTOPROVISIONING, "management", "upgradeSettings", "imageType", "diskType", "diskSizeGb"),
    ],
    when: isAutopilot,
  },
  /**
   * GKE reports these while authorized networks are off. Neither gcloud nor Terraform's provider sends them then, or in
   * the request that switches authorized networks on.
   */
  {
    paths: below(AUTHORIZED_NETWORKS, "gcpPublicCidrsAccessEnabled", "privateEndpointEnforcementEnabled"),
    when: (cluster, differences) => !getAt(cluster, AUTHORIZING) || changesAt(differences, AUTHORIZING),
  },
];

const EXCLUSIONS = ["maintenancePolicy", "window", "maintenanceExclusions"];

/** GKE computes the end of an exclusion that lasts until the end of support, and Terraform's provider sends none. */
export const withoutComputedEnds = (cluster: JsonObject): JsonObject =>
  Object.entries(objectOf(getAt(cluster, EXCLUSIONS)))
    .filter(([, exclusion]) => endsWithSupport(objectOf(exclusion)))
    .reduce((rest, [name]) => setAt(rest, [...EXCLUSIONS, name, "endTime"], undefined), cluster);

function resentOfCluster(cluster: JsonObject, differences: Difference[]): JsonObject {
  return ONLY_WHEN_CHANGED.flatMap(({ paths, when }) => ((when?.(cluster, differences) ?? true) ? paths : []))
    .filter((path) => !changesAt(differences, path))
    .reduce((rest, path) => setAt(rest, path, undefined), withoutComputedEnds(without(cluster, "nodePools")));
}

/** GKE refuses its own sandbox label and GPU taint in a request, and keeps its labels and taints without being asked. */
function resentOfPool(pool: JsonObject, differences: Difference[], cluster: JsonObject): JsonObject {
  const changed = new Set(differences.map(({ member }) => member?.key));
  // A GPU taint with another value than GKE's is someone's own.
  const ownGpuTaint = listOf(getAt(pool, "config.taints")).some(
    (taint) => getAt(taint, "key") === GPU_TAINT && getAt(taint, "value") !== "present",
  );
  const travels = (key: string): boolean => changed.has(key) || (key === GPU_TAINT && ownGpuTaint);
  const untainted = withoutTaints(pool, (key) => !travels(key) && isAddedAgain(key, pool, cluster));
  return Object.keys(objectOf(getAt(pool, "config.labels")))
    .filter((key) => CANONICAL.get("NodeConfig.labels")?.gkeAdds?.(key))
    .reduce((rest, key) => setAt(rest, ["config", "labels", key], undefined), untainted);
}

/** What requests take their values from, given the cluster or pool as the differences leave it. */
export function resent(kind: Kind, result: JsonObject, differences: Difference[], cluster: JsonObject): JsonObject {
  const kept = kind === "Cluster" ? resentOfCluster(result, differences) : resentOfPool(result, differences, cluster);
  return withoutIdleSettings(apiMessage(kind), kept);
}
