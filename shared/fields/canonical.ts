import type { Field, Message } from "../spec/descriptor.ts";
import type { Json } from "../spec/json.ts";
import { withoutHost } from "../spec/names.ts";
import {
  accountName,
  expandScope,
  isAddedScope,
  kubeletDuration,
  platformName,
  rangeSatisfies,
  recurrenceRule,
  sameProject,
  sameResource,
} from "./canonical-text.ts";
import { SYSTEM_TAINTS } from "./taints.ts";

/** How a field's values compare, where its type alone does not say. */
export interface Canonical {
  /** Rewrites declared text, or one member of a list into several, as GKE wants it. */
  send?: (text: string) => string | string[];
  /** Whether the text that GKE holds meets the text that was declared. */
  meets?: (want: string, have: string) => boolean;
  /** The value that is meant when GKE returns nothing, if that is not the type's zero. */
  absent?: Json;
  /** `""`, 0 or UNSPECIFIED is a setting here. Elsewhere they leave the choice to GKE. */
  zeroIsSet?: true;
  /** `[]` or `false` leaves the choice to GKE here. Elsewhere they are settings. */
  emptyIsUnset?: true;
  /** Lists are sets, except these. */
  ordered?: true;
  /** The field that tells the members of a list apart, so that a rewritten member keeps its undeclared settings. */
  identity?: string;
  /** The list is owned key by key, like a map. */
  keyedBy?: string;
  /** Keys or members that GKE adds by itself. */
  gkeAdds?: (key: string) => boolean;
}

const equalAs =
  (rewrite: (text: string) => string): Canonical["meets"] =>
  (want, have) =>
    rewrite(want) === rewrite(have);

const all = (canonical: Canonical, message: string, ...fields: string[]): Record<string, Canonical> =>
  Object.fromEntries(fields.map((field) => [`${message}.${field}`, canonical]));

const ZERO: Canonical = { zeroIsSet: true };
const LINK: Canonical = { send: withoutHost, meets: (want, have) => have !== "" && sameResource(want, have) };
const RANGE: Canonical = { meets: rangeSatisfies };
const ANY_CASE: Canonical = { meets: equalAs((text) => text.toLowerCase()) };
const DURATION: Canonical = { meets: equalAs(kubeletDuration) };
const absent = (value: Json, canonical: Canonical = {}): Canonical => ({ ...canonical, absent: value });

const nodeSettings = (message: string): Record<string, Canonical> => ({
  [`${message}.oauthScopes`]: { send: expandScope, gkeAdds: isAddedScope, emptyIsUnset: true },
  [`${message}.serviceAccount`]: absent("default", { meets: equalAs(accountName) }),
  [`${message}.imageType`]: { ...ANY_CASE, send: (type) => type.toUpperCase() },
  [`${message}.minCpuPlatform`]: { meets: equalAs(platformName) },
  [`${message}.shieldedInstanceConfig`]: absent({ enableIntegrityMonitoring: true }),
  [`${message}.diskType`]: ANY_CASE,
  [`${message}.bootDiskKmsKey`]: LINK,
});

const nodes: Record<string, Canonical> = {
  ...nodeSettings("NodeConfig"),
  ...nodeSettings("AutoprovisioningNodePoolDefaults"),
  "AutoprovisioningNodePoolDefaults.management": absent({ autoUpgrade: true, autoRepair: true }),
  "NodeConfig.machineType": ANY_CASE,
  "NodeConfig.storagePools": LINK,
  "NodeConfig.labels": { gkeAdds: (key) => key.startsWith("sandbox.gke.io/") },
  "NodeConfig.resourceLabels": { gkeAdds: (key) => key.startsWith("goog-gke") },
  "NodeConfig.taints": { keyedBy: "key", gkeAdds: (key) => SYSTEM_TAINTS.has(key) },
  "NodeConfig.accelerators": { identity: "acceleratorType" },
  "NodeConfig.localSsdCount": ZERO,
  "NodeConfig.localSsdEncryptionMode": absent("STANDARD_ENCRYPTION"),
  "LocalNvmeSsdBlockConfig.localSsdCount": ZERO,
  "ReservationAffinity.consumeReservationType": absent("ANY_RESERVATION"),
  "WorkloadMetadataConfig.mode": absent("GCE_METADATA"),
  "LoggingVariantConfig.variant": absent("DEFAULT"),
  "TaintConfig.architectureTaintBehavior": absent("ARM"),
  "InitScript.args": { ordered: true },
  "ContainerdConfig.registryHosts": { identity: "server" },
  "RegistryHostConfig.hosts": { identity: "host", ordered: true },
  "GCPSecretManagerCertificateConfig.secretUri": LINK,
  "CertificateConfig.gcpSecretManagerSecretUri": LINK,
  "LinuxNodeConfig.sysctls": { meets: equalAs((text) => text.trim().split(/\s+/).join(" ")) },
};

const kubelet: Record<string, Canonical> = {
  "NodeKubeletConfig.cpuManagerPolicy": absent("none"),
  "NodeKubeletConfig.cpuCfsQuota": absent(true),
  "NodeKubeletConfig.cpuCfsQuotaPeriod": absent("100ms", DURATION),
  "NodeKubeletConfig.imageMinimumGcAge": absent("2m", DURATION),
  "NodeKubeletConfig.imageMaximumGcAge": absent("0s", DURATION),
  "NodeKubeletConfig.imageGcLowThresholdPercent": absent(80),
  "NodeKubeletConfig.imageGcHighThresholdPercent": absent(85),
  "NodeKubeletConfig.containerLogMaxSize": absent("10Mi"),
  "NodeKubeletConfig.containerLogMaxFiles": absent(5),
  "TopologyManager.policy": absent("none"),
  "TopologyManager.scope": absent("container"),
  "MemoryManager.policy": absent("None", ANY_CASE),
};

const pools: Record<string, Canonical> = {
  "NodePool.locations": { emptyIsUnset: true },
  "NodePool.minPatches": { emptyIsUnset: true },
  "NodePool.initialNodeCount": ZERO,
  ...all(ZERO, "NodePoolAutoscaling", "minNodeCount", "totalMinNodeCount"),
  ...all(ZERO, "UpgradeSettings", "maxSurge", "maxUnavailable"),
  "UpgradeSettings.strategy": absent("SURGE"),
  "MaxPodsConstraint.maxPodsPerNode": absent("110"),
  "NodeNetworkConfig.podIpv4CidrBlock": RANGE,
  "NodeNetworkConfig.subnetwork": LINK,
  ...all(LINK, "AdditionalNodeNetworkConfig", "network", "subnetwork"),
  "AdditionalPodNetworkConfig.subnetwork": LINK,
  "NetworkPerformanceConfig.totalEgressBandwidthTier": ZERO,
};

const network: Record<string, Canonical> = {
  ...all(LINK, "Cluster", "network", "subnetwork"),
  ...all(RANGE, "IPAllocationPolicy", "clusterIpv4CidrBlock", "servicesIpv4CidrBlock"),
  ...all({ emptyIsUnset: true }, "IPAllocationPolicy", "useIpAliases", "useRoutes"),
  "IPAllocationPolicy.stackType": absent("IPV4"),
  "IPAllocationPolicy.additionalIpRangesConfigs": { identity: "subnetwork" },
  "AdditionalIPRangesConfig.subnetwork": LINK,
  "AdditionalIPRangesConfig.status": absent("ACTIVE"),
  "NetworkTierConfig.networkTier": absent("NETWORK_TIER_DEFAULT"),
  "PrivateClusterConfig.masterIpv4CidrBlock": RANGE,
  ...all(absent(true), "IPEndpointsConfig", "enabled", "enablePublicEndpoint"),
  "IPEndpointsConfig.privateEndpointSubnetwork": LINK,
  "MasterAuthorizedNetworksConfig.cidrBlocks": { identity: "cidrBlock" },
  "NetworkConfig.datapathProvider": absent("LEGACY_DATAPATH"),
  "NetworkConfig.privateIpv6GoogleAccess": absent("PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED"),
  "NetworkConfig.inTransitEncryptionConfig": absent("IN_TRANSIT_ENCRYPTION_DISABLED"),
  "ClusterNetworkPerformanceConfig.totalEgressBandwidthTier": ZERO,
  "DataplaneV2Config.scalabilityMode": absent("DISABLED"),
  "DNSConfig.clusterDns": absent("PLATFORM_DEFAULT"),
  "DNSConfig.clusterDnsScope": absent("CLUSTER_SCOPE"),
  "DNSConfig.clusterDnsDomain": absent("cluster.local"),
  "DNSConfig.additiveVpcScopeDnsDomain": ZERO,
  "GatewayAPIConfig.channel": absent("CHANNEL_DISABLED"),
  "ControlPlaneEgress.mode": absent("VIA_CONTROL_PLANE"),
};

const cluster: Record<string, Canonical> = {
  "Cluster.locations": { emptyIsUnset: true },
  "Cluster.minPatches": { emptyIsUnset: true },
  "ReleaseChannel.channel": ZERO,
  "GkeAutoUpgradeConfig.patchMode": ZERO,
  "WorkloadIdentityConfig.workloadPool": ZERO,
  "Fleet.project": { zeroIsSet: true, meets: sameProject },
  "DailyMaintenanceWindow.startTime": { zeroIsSet: true, send: (time) => time && time.trim().padStart(5, "0") },
  ...all(ZERO, "TimeOfDay", "hours", "minutes", "seconds"),
  "RecurringTimeWindow.recurrence": { meets: equalAs(recurrenceRule) },
  "RecurringMaintenanceWindow.recurrence": { meets: equalAs(recurrenceRule) },
  ...all(absent({ disabled: true }), "AddonsConfig", "kubernetesDashboard", "networkPolicyConfig", "cloudRunConfig"),
  "CloudRunConfig.loadBalancerType": absent("LOAD_BALANCER_TYPE_EXTERNAL"),
  "ClusterAutoscaling.resourceLimits": { identity: "resourceType" },
  "ClusterAutoscaling.autoscalingProfile": absent("BALANCED"),
  "ResourceLimit.minimum": ZERO,
  "DatabaseEncryption.state": absent("DECRYPTED", { meets: equalAs((state) => String(state === "DECRYPTED")) }),
  "DatabaseEncryption.keyName": LINK,
  "EnterpriseConfig.desiredTier": absent("STANDARD"),
  "PubSub.topic": LINK,
  "BinaryAuthorization.evaluationMode": absent("DISABLED"),
  "SecurityPostureConfig.mode": absent("DISABLED"),
  "SecurityPostureConfig.vulnerabilityMode": absent("VULNERABILITY_DISABLED"),
  "CompliancePostureConfig.mode": absent("DISABLED"),
  "AnonymousAuthenticationConfig.mode": absent("ENABLED"),
  "AutoMonitoringConfig.scope": absent("NONE"),
  "ManagedOpenTelemetryConfig.scope": absent("NONE"),
  "NodeCreationConfig.nodeCreationMode": absent("VIA_KUBELET"),
};

/** By `Message.field`, so that a row holds wherever its message appears. */
export const CANONICAL = new Map(Object.entries({ ...nodes, ...kubelet, ...pools, ...network, ...cluster }));

const known = new Map<Field, Canonical>();

export function canonicalOf(message: Message, field: Field): Canonical {
  if (!known.has(field)) known.set(field, CANONICAL.get(`${message.name}.${field.name}`) ?? {});
  return known.get(field) ?? {};
}
