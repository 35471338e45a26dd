import { AUTHORIZED_NETWORKS, IP_ENDPOINTS, TELEMETRY } from "../spec/aliases.ts";
import { apiMessage } from "../spec/descriptor.ts";
import { getAt, type JsonObject, listOf, objectOf, setAt } from "../spec/json.ts";
import type { Impact } from "./impact.ts";
import {
  always,
  changesAt,
  createOnly,
  type Difference,
  immutable,
  missingFrom,
  type Rules,
  shared,
  switchesOff,
  update,
  type UpdateInput,
  via,
  zonesImpact,
} from "./rule.ts";

const identity: Rules = {
  ...createOnly("", "name", "initialNodeCount", "initialClusterVersion", "masterAuth"),
  ...immutable("", "description", "enableKubernetesAlpha", "alphaClusterFeatureGates", "enableTpu"),
  ...immutable("", "confidentialNodes", "defaultMaxPodsConstraint", "scheduleUpgradeConfig", "autopilot.enabled"),
  resourceLabels: via(
    "SetLabels",
    ({ value, live }) => ({ resourceLabels: value ?? {}, labelFingerprint: live.labelFingerprint }),
    "none",
  ),
  fleet: update("desiredFleet", "unknown", {
    irreversible: ({ path, from, to }) => path.at(-1) === "project" && Boolean(from) && Boolean(to),
  }),
  "enterpriseConfig.desiredTier": update("desiredEnterpriseConfig.desiredTier"),
};

const maintenance = ({ value, live }: UpdateInput): JsonObject => ({
  maintenancePolicy: {
    window: {},
    ...objectOf(value),
    resourceVersion: getAt(live, "maintenancePolicy.resourceVersion"),
  },
});

const upgrades: Rules = {
  releaseChannel: update("desiredReleaseChannel", "none"),
  gkeAutoUpgradeConfig: update("gkeAutoUpgradeConfig"),
  // This field travels in each minor upgrade of the control plane, and is never compared.
  rollbackSafeUpgrade: { class: "steered", rpc: "UpdateCluster", impact: "none" },
  version: { class: "steered", rpc: "UpdateCluster", impact: "restarts-control-plane" },
  minPatches: { class: "steered", rpc: "UpdateCluster", impact: "restarts-control-plane" },
  nodeVersion: { class: "steered", rpc: "UpdateNodePool", impact: "recreates-nodes" },
  maintenancePolicy: via("SetMaintenancePolicy", maintenance, "none"),
};

const services = ({ next }: UpdateInput): JsonObject => ({
  desiredLoggingService: next("loggingService") ?? TELEMETRY[0].on,
  desiredMonitoringService: next("monitoringService") ?? TELEMETRY[1].on,
});

/** Switching a control plane component's logs on or off restarts the control plane. */
function loggingImpact({ from, to }: Difference): Impact {
  const changed = [...missingFrom(from, to), ...missingFrom(to, from)];
  return changed.every((name) => name === "SYSTEM_COMPONENTS" || name === "WORKLOADS")
    ? "unknown"
    : "restarts-control-plane";
}

const observability: Rules = {
  ...shared(update(services, "unknown", { unit: "services" }), "", "loggingService", "monitoringService"),
  loggingConfig: update("desiredLoggingConfig", loggingImpact),
  monitoringConfig: update("desiredMonitoringConfig"),
  managedOpentelemetryConfig: update("desiredManagedOpentelemetryConfig"),
  managedMachineLearningDiagnosticsConfig: update("desiredManagedMachineLearningDiagnosticsConfig"),
  notificationConfig: update("desiredNotificationConfig"),
  costManagementConfig: update("desiredCostManagementConfig"),
  resourceUsageExportConfig: update("desiredResourceUsageExportConfig"),
};

const addon = (name: string, ...options: [impact?: Impact, extras?: Parameters<typeof update>[2]]): Rules => ({
  [`addonsConfig.${name}`]: update(`desiredAddonsConfig.${name}`, ...options),
});

/** GKE merges add-ons, so each goes alone and a refused one holds back no other. */
const addons: Rules = {
  ...Object.assign({}, ...[...apiMessage("AddonsConfig").fields.keys()].map((name) => addon(name))),
  ...addon("dnsCacheConfig", "recreates-nodes"),
  ...addon("gcePersistentDiskCsiDriverConfig", "unknown", { afterCreation: (value) => !getAt(value, "enabled") }),
};

const security: Rules = {
  workloadIdentityConfig: update("desiredWorkloadIdentityConfig"),
  legacyAbac: via("SetLegacyAbac", ({ value }) => ({ enabled: getAt(value, "enabled") ?? false }), "unknown"),
  shieldedNodes: update("desiredShieldedNodes", "recreates-nodes"),
  databaseEncryption: update("desiredDatabaseEncryption"),
  binaryAuthorization: update("desiredBinaryAuthorization"),
  authenticatorGroupsConfig: update("desiredAuthenticatorGroupsConfig"),
  meshCertificates: update("desiredMeshCertificates"),
  identityServiceConfig: update("desiredIdentityServiceConfig"),
  securityPostureConfig: update("desiredSecurityPostureConfig"),
  compliancePostureConfig: update("desiredCompliancePostureConfig"),
  secretManagerConfig: update("desiredSecretManagerConfig"),
  secretSyncConfig: update("desiredSecretSyncConfig"),
  rbacBindingConfig: update("desiredRbacBindingConfig"),
  anonymousAuthenticationConfig: update("desiredAnonymousAuthenticationConfig"),
  userManagedKeysConfig: update("desiredUserManagedKeysConfig"),
  ...immutable("userManagedKeysConfig.", "clusterCa", "etcdApiCa", "etcdPeerCa", "aggregationCa"),
  "enableK8sBetaApis.enabledApis": update(
    ({ differences: [apis] }) => ({ desiredK8sBetaApis: { enabledApis: missingFrom(apis?.from, apis?.to) } }),
    "unknown",
    { irreversible: ({ from, to }) => missingFrom(from, to).length === 0 },
  ),
};

function podRanges({ differences: [names] }: UpdateInput): JsonObject {
  const [added, removed] = [missingFrom(names?.from, names?.to), missingFrom(names?.to, names?.from)];
  return {
    ...(added.length > 0 && { additionalPodRangesConfig: { podRangeNames: added } }),
    ...(removed.length > 0 && { removedAdditionalPodRangesConfig: { podRangeNames: removed } }),
  };
}

const addresses: Rules = {
  ...immutable("", "network", "subnetwork", "privateClusterConfig.masterIpv4CidrBlock"),
  ...createOnly("ipAllocationPolicy.", "createSubnetwork", "subnetworkName", "nodeIpv4CidrBlock", "tpuIpv4CidrBlock"),
  ...immutable("ipAllocationPolicy.", "useIpAliases", "useRoutes", "ipv6AccessType", "podCidrOverprovisionConfig"),
  ...immutable("ipAllocationPolicy.", "clusterIpv4CidrBlock", "clusterSecondaryRangeName"),
  ...immutable("ipAllocationPolicy.", "servicesIpv4CidrBlock", "servicesSecondaryRangeName"),
  "ipAllocationPolicy.stackType": update("desiredStackType"),
  "ipAllocationPolicy.autoIpamConfig": update("desiredAutoIpamConfig"),
  "ipAllocationPolicy.networkTierConfig": update("desiredNetworkTierConfig"),
  "ipAllocationPolicy.additionalPodRangesConfig": update(podRanges, "unknown", { afterCreation: always }),
  "ipAllocationPolicy.additionalIpRangesConfigs": update(
    "desiredAdditionalIpRangesConfig.additionalIpRangesConfigs",
    "unknown",
    { afterCreation: always },
  ),
};

function networkPolicy({ value }: UpdateInput): JsonObject {
  const enabled = getAt(value, "enabled") === true;
  return { networkPolicy: enabled ? { provider: "CALICO", ...objectOf(value) } : { enabled } };
}

const GOOGLE_ACCESS = `${AUTHORIZED_NETWORKS}.gcpPublicCidrsAccessEnabled`;

/**
 * Access from Google's public addresses is on by default. In recorded requests, other clients close that access when
 * they close the public endpoint.
 */
function endpoints({ next, value, desired, differences }: UpdateInput): JsonObject {
  const isPublic = `${IP_ENDPOINTS}.enablePublicEndpoint`;
  const closes = changesAt(differences, isPublic) && next(isPublic) === false;
  const whole = { controlPlaneEndpointsConfig: value };
  const sent = closes ? setAt(whole, GOOGLE_ACCESS, getAt(desired, GOOGLE_ACCESS) ?? false) : whole;
  return { desiredControlPlaneEndpointsConfig: sent.controlPlaneEndpointsConfig };
}

/** A declared CLUSTER_SCOPE equals an absent scope, so it is no difference, but it travels with Cloud DNS. */
function dns({ value, desired }: UpdateInput): JsonObject {
  const clusterDnsScope = getAt(desired, "networkConfig.dnsConfig.clusterDnsScope");
  const scoped = clusterDnsScope && getAt(value, "clusterDns") === "CLOUD_DNS";
  return { desiredDnsConfig: { ...objectOf(value), ...(scoped && { clusterDnsScope }) } };
}

const oneWay = { irreversible: switchesOff };

const network: Rules = {
  controlPlaneEndpointsConfig: update(endpoints),
  ...immutable(`${IP_ENDPOINTS}.`, "privateEndpointSubnetwork"),
  controlPlaneEgress: update("desiredControlPlaneEgress"),
  networkPolicy: via("SetNetworkPolicy", networkPolicy, "recreates-nodes"),
  ...immutable("networkConfig.", "datapathProvider", "dataplaneV2Config"),
  "networkConfig.enableIntraNodeVisibility": update("desiredIntraNodeVisibilityConfig.enabled", "recreates-nodes"),
  "networkConfig.enableL4ilbSubsetting": update("desiredL4ilbSubsettingConfig.enabled", "unknown", oneWay),
  "networkConfig.enableFqdnNetworkPolicy": update("desiredEnableFqdnNetworkPolicy", "unknown", oneWay),
  "networkConfig.dnsConfig": update(dns),
  "networkConfig.defaultEnablePrivateNodes": update("desiredDefaultEnablePrivateNodes"),
  "networkConfig.defaultSnatStatus": update("desiredDefaultSnatStatus"),
  "networkConfig.privateIpv6GoogleAccess": update("desiredPrivateIpv6GoogleAccess"),
  "networkConfig.serviceExternalIpsConfig": update("desiredServiceExternalIpsConfig"),
  "networkConfig.gatewayApiConfig": update("desiredGatewayApiConfig"),
  "networkConfig.enableMultiNetworking": update("desiredEnableMultiNetworking"),
  "networkConfig.networkPerformanceConfig": update("desiredNetworkPerformanceConfig"),
  "networkConfig.inTransitEncryptionConfig": update("desiredInTransitEncryptionConfig"),
  "networkConfig.enableCiliumClusterwideNetworkPolicy": update("desiredEnableCiliumClusterwideNetworkPolicy"),
  "networkConfig.disableL4LbFirewallReconciliation": update("desiredDisableL4LbFirewallReconciliation"),
};

const DEFAULTS = "nodePoolDefaults.nodeConfigDefaults";
const READ_ONLY_PORT = "insecureKubeletReadonlyPortEnabled";

const nodes: Rules = {
  locations: update(({ value }) => ({ desiredLocations: listOf(value) }), zonesImpact),
  autoscaling: update("desiredClusterAutoscaling"),
  verticalPodAutoscaling: update("desiredVerticalPodAutoscaling"),
  podAutoscaling: update("desiredPodAutoscaling"),
  nodeCreationConfig: update("desiredNodeCreationConfig"),
  "autopilot.workloadPolicyConfig": update("desiredAutopilotWorkloadPolicyConfig"),
  "autopilot.privilegedAdmissionConfig": update("desiredPrivilegedAdmissionConfig"),
  "autopilot.clusterPolicyConfig": update("desiredAutopilotClusterPolicyConfig"),
  [`${DEFAULTS}.gcfsConfig`]: update("desiredGcfsConfig", "recreates-nodes"),
  [`${DEFAULTS}.loggingConfig`]: update("desiredNodePoolLoggingConfig"),
  [`${DEFAULTS}.containerdConfig`]: update("desiredContainerdConfig"),
  [`${DEFAULTS}.nodeKubeletConfig.${READ_ONLY_PORT}`]: update(`desiredNodeKubeletConfig.${READ_ONLY_PORT}`),
  "nodePoolAutoConfig.networkTags": update("desiredNodePoolAutoConfigNetworkTags"),
  "nodePoolAutoConfig.resourceManagerTags": update("desiredNodePoolAutoConfigResourceManagerTags"),
  [`nodePoolAutoConfig.nodeKubeletConfig.${READ_ONLY_PORT}`]: update(
    `desiredNodePoolAutoConfigKubeletConfig.${READ_ONLY_PORT}`,
    "recreates-nodes",
  ),
  "nodePoolAutoConfig.linuxNodeConfig.cgroupMode": update(
    "desiredNodePoolAutoConfigLinuxNodeConfig.cgroupMode",
    "unknown",
    {
      afterCreation: always,
    },
  ),
  ...immutable("", `${DEFAULTS}.nodeKubeletConfig`),
  ...immutable("nodePoolAutoConfig.", "nodeKubeletConfig", "linuxNodeConfig"),
};

export const CLUSTER_RULES: Rules = {
  ...identity,
  ...upgrades,
  ...observability,
  ...addons,
  ...security,
  ...addresses,
  ...network,
  ...nodes,
};
