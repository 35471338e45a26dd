import { getAt, type Json, type JsonObject, listOf, objectOf, textOf } from "../spec/json.ts";
import {
  createOnly,
  type Difference,
  immutable,
  type Rules,
  shared,
  type UpdateInput,
  updatePool,
  via,
  zonesImpact,
} from "./rule.ts";
import { autoscalingImpact, nodeLabelImpact, tagImpact, taintImpact } from "./workloads.ts";

const RECREATES = "recreates-nodes";

/** An empty list in a request cannot be told from one that was not sent. */
const empties = ({ to }: Difference): boolean => Array.isArray(to) && to.length === 0;

/** A missing flag would be read as false. */
const management = ({ value }: UpdateInput): JsonObject => ({
  management: { autoUpgrade: false, autoRepair: false, ...objectOf(value) },
});

/** A pool that leaves blue-green has no surge numbers, and with none at all no node could ever be upgraded. */
function upgradeSettings({ value, live }: UpdateInput): JsonObject {
  const wasBlueGreen = getAt(live, "upgradeSettings.strategy") === "BLUE_GREEN";
  const bare = getAt(value, "strategy") === "SURGE" && !getAt(value, "maxSurge") && !getAt(value, "maxUnavailable");
  return { upgradeSettings: { ...objectOf(value), ...(wasBlueGreen && bare && { maxSurge: 1 }) } };
}

const lifecycle: Rules = {
  ...createOnly("", "name", "initialNodeCount", "bestEffortProvisioning"),
  ...immutable("", "maxPodsConstraint", "placementPolicy"),
  management: via("SetNodePoolManagement", management, "none"),
  // These settings are sent before anything that recreates nodes, since they say how nodes are recreated.
  upgradeSettings: updatePool(upgradeSettings, "none"),
  nodeDrainConfig: updatePool("nodeDrainConfig", "unknown"),
  maintenancePolicy: updatePool("maintenancePolicy", "unknown"),
  autoscaling: via("SetNodePoolAutoscaling", "autoscaling", autoscalingImpact),
  nodeCount: { class: "steered", rpc: "SetNodePoolSize", impact: "removes-nodes" },
  locations: updatePool("locations", zonesImpact),
  queuedProvisioning: updatePool("queuedProvisioning", "unknown"),
  version: { class: "steered", rpc: "UpdateNodePool", impact: RECREATES },
  minPatches: { class: "steered", rpc: "UpdateNodePool", impact: RECREATES },
};

const network: Rules = {
  ...createOnly("networkConfig.", "createPodRange"),
  ...immutable("networkConfig.", "podRange", "podIpv4CidrBlock", "podCidrOverprovisionConfig", "subnetwork"),
  ...immutable("networkConfig.", "additionalNodeNetworkConfigs", "additionalPodNetworkConfigs"),
  ...immutable("networkConfig.", "acceleratorNetworkProfile"),
  "networkConfig.enablePrivateNodes": updatePool("nodeNetworkConfig.enablePrivateNodes", "unknown"),
  "networkConfig.networkPerformanceConfig": updatePool("nodeNetworkConfig.networkPerformanceConfig", RECREATES),
};

const scheduling: Rules = {
  "config.labels": updatePool("labels.labels", nodeLabelImpact),
  "config.taints": updatePool(({ value }) => ({ taints: { taints: listOf(value) } }), taintImpact),
  "config.taintConfig": updatePool("taintConfig", "none"),
  "config.tags": updatePool("tags.tags", tagImpact),
  "config.resourceManagerTags": updatePool("resourceManagerTags", tagImpact),
  "config.consolidationDelay": updatePool("consolidationDelay", "unknown"),
};

/** One request, so that the nodes are recreated once. GKE takes the disk as `bootDisk` or as two fields, not both. */
function machine({ next, differences }: UpdateInput): JsonObject {
  const changed = new Set(differences.map(({ path }) => path[1]));
  const sent = (name: string): JsonObject => (changed.has(name) ? { [name]: next(`config.${name}`) } : {});
  const sizeGb = next("config.diskSizeGb");
  const size = typeof sizeGb === "number" ? String(sizeGb) : undefined;
  const disk = changed.has("bootDisk")
    ? { bootDisk: Object.assign({ diskType: next("config.diskType"), sizeGb: size }, next("config.bootDisk")) }
    : { ...sent("diskType"), ...(changed.has("diskSizeGb") && { diskSizeGb: size }) };
  return { ...sent("machineType"), ...disk, ...sent("storagePools") };
}

const gpusIn = (accelerators: Json | undefined): string =>
  listOf(accelerators)
    .map((one) => `${textOf(getAt(one, "acceleratorType"))}=${Number(getAt(one, "acceleratorCount"))}`)
    .sort()
    .join();

const changesGpus = ({ path, from, to }: Difference): boolean =>
  path[1] === "accelerators" && gpusIn(from) !== gpusIn(to);

/** In place GKE changes only the drivers and the sharing of GPUs, and refuses another type or count. */
const needsNewPool = (difference: Difference): boolean => empties(difference) || changesGpus(difference);

const machineRule = updatePool(machine, RECREATES, { unit: "machine", irreversible: needsNewPool });

const hardware: Rules = {
  ...shared(machineRule, "config.", "machineType", "diskType", "diskSizeGb", "bootDisk", "storagePools"),
  "config.accelerators": updatePool("accelerators", RECREATES, { irreversible: needsNewPool }),
  "config.gvnic": updatePool("gvnic", RECREATES),
  "config.fastSocket": updatePool("fastSocket", RECREATES),
  "config.confidentialNodes": updatePool("confidentialNodes", RECREATES),
  "config.maxRunDuration": updatePool("maxRunDuration", RECREATES),
  "config.flexStart": updatePool("flexStart", RECREATES),
  ...immutable("config.", "preemptible", "spot", "minCpuPlatform", "advancedMachineFeatures", "gpuDirectConfig"),
  ...immutable("config.", "localSsdCount", "localNvmeSsdBlockConfig", "ephemeralStorageLocalSsdConfig"),
  ...immutable("config.", "localSsdEncryptionMode", "bootDiskKmsKey", "enableConfidentialStorage"),
  ...immutable("config.", "secondaryBootDisks", "secondaryBootDiskUpdateStrategy"),
  ...immutable("config.", "nodeGroup", "soleTenantConfig", "reservationAffinity"),
};

const image = ({ next }: UpdateInput): JsonObject => ({
  imageType: next("config.imageType"),
  image: next("config.nodeImageConfig.image"),
  imageProject: next("config.nodeImageConfig.imageProject"),
});

const software: Rules = {
  ...shared(updatePool(image, RECREATES, { unit: "image" }), "config.", "imageType", "nodeImageConfig"),
  "config.resourceLabels": updatePool("resourceLabels.labels", RECREATES),
  "config.workloadMetadataConfig": updatePool("workloadMetadataConfig", RECREATES),
  "config.kubeletConfig": updatePool("kubeletConfig", RECREATES),
  "config.linuxNodeConfig": updatePool("linuxNodeConfig", RECREATES),
  "config.windowsNodeConfig": updatePool("windowsNodeConfig", RECREATES),
  "config.containerdConfig": updatePool("containerdConfig", RECREATES),
  "config.gcfsConfig": updatePool("gcfsConfig", RECREATES),
  "config.loggingConfig": updatePool("loggingConfig", RECREATES),
  ...immutable("config.", "serviceAccount", "oauthScopes", "metadata", "shieldedInstanceConfig", "sandboxConfig"),
};

export const POOL_RULES: Rules = { ...lifecycle, ...network, ...scheduling, ...hardware, ...software };
