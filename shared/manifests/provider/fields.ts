import { kept, type Rule, type Rules } from "../translation/rules.ts";

export const BASIC_AUTH: Rule = { dropped: "GKE no longer has basic authentication" };

/** The attributes of Terraform's provider, in camel case. Config Connector and Crossplane took their fields from it. */
export const PROVIDER_RULES: Rules = {
  Cluster: {
    ...kept(
      `datapathProvider defaultSnatStatus disableL4LbFirewallReconciliation dnsConfig enableFqdnNetworkPolicy
       enableCiliumClusterwideNetworkPolicy enableMultiNetworking gatewayApiConfig inTransitEncryptionConfig
       privateIpv6GoogleAccess serviceExternalIpsConfig`,
      "networkConfig",
    ),
    allowNetAdmin: "autopilot.workloadPolicyConfig.allowNetAdmin",
    authenticatorGroupsConfig: { to: "authenticatorGroupsConfig", turnsOn: "enabled" },
    clusterAutoscaling: "autoscaling",
    defaultMaxPodsPerNode: { to: "defaultMaxPodsConstraint.maxPodsPerNode", zeroIsUnset: true },
    enableAutopilot: "autopilot.enabled",
    enableBinaryAuthorization: "binaryAuthorization.enabled",
    enableIntranodeVisibility: "networkConfig.enableIntraNodeVisibility",
    enableL4IlbSubsetting: "networkConfig.enableL4ilbSubsetting",
    enableLegacyAbac: "legacyAbac.enabled",
    enableShieldedNodes: "shieldedNodes.enabled",
    ipAllocationPolicy: { to: "ipAllocationPolicy", turnsOn: "useIpAliases" },
    location: { gives: "the location" },
    masterAuthorizedNetworksConfig: { to: "masterAuthorizedNetworksConfig", turnsOn: "enabled" },
    minMasterVersion: "version",
    networkingMode: {
      to: "ipAllocationPolicy",
      values: { VPC_NATIVE: { useIpAliases: true }, ROUTES: { useRoutes: true } },
    },
    nodeLocations: "locations",
  },
  NodePool: {
    autoscaling: { to: "autoscaling", turnsOn: "enabled" },
    location: { gives: "the location" },
    maxPodsPerNode: { to: "maxPodsConstraint.maxPodsPerNode", zeroIsUnset: true },
    namePrefix: { refused: "a generated name cannot be found again; give the pool's real name instead" },
    nodeConfig: "config",
    nodeLocations: "locations",
  },
  NodeConfig: {
    guestAccelerator: "accelerators",
    hostMaintenancePolicy: { betaOnly: { maintenanceInterval: ["", "MAINTENANCE_INTERVAL_UNSPECIFIED"] } },
    loggingVariant: "loggingConfig.variantConfig.variant",
    resourceManagerTags: "resourceManagerTags.tags",
    taint: "taints",
  },
  AcceleratorConfig: { count: "acceleratorCount", type: "acceleratorType" },
  AdditionalPodNetworkConfig: { maxPodsPerNode: "maxPodsPerNode.maxPodsPerNode" },
  AddonsConfig: { cloudrunConfig: "cloudRunConfig" },
  AutoprovisioningNodePoolDefaults: { diskSize: "diskSizeGb" },
  ClusterAutoscaling: {
    autoProvisioningDefaults: "autoprovisioningNodePoolDefaults",
    enabled: "enableNodeAutoprovisioning",
  },
  LoggingConfig: { enableComponents: "componentConfig.enableComponents" },
  MaintenancePolicy: {
    ...kept("dailyMaintenanceWindow recurringWindow", "window"),
    maintenanceExclusion: { to: "window.maintenanceExclusions", keyedBy: "exclusionName" },
  },
  MasterAuth: { username: BASIC_AUTH, password: BASIC_AUTH },
  MonitoringConfig: {
    enableComponents: "componentConfig.enableComponents",
    managedPrometheus: "managedPrometheusConfig",
  },
  NodeConfigDefaults: { loggingVariant: "loggingConfig.variantConfig.variant" },
  NodePoolAutoConfig: { resourceManagerTags: "resourceManagerTags.tags" },
  PodCIDROverprovisionConfig: { disabled: "disable" },
  RecurringTimeWindow: kept("startTime endTime", "window"),
  ResourceUsageExportConfig: { enableResourceConsumptionMetering: "consumptionMeteringConfig.enabled" },
  SoleTenantConfig: { nodeAffinity: "nodeAffinities" },
  StandardRolloutPolicy: {
    batchNodeCount: { to: "batchNodeCount", zeroIsUnset: true },
    batchPercentage: { to: "batchPercentage", zeroIsUnset: true },
  },
  TimeWindow: { exclusionName: { gives: "the exclusion's key" }, exclusionOptions: "maintenanceExclusionOptions" },
};

/** Attributes that the provider gained after Config Connector took its copy. */
export const LATER_RULES: Rules = {
  Cluster: {
    autopilotClusterPolicyConfig: "autopilot.clusterPolicyConfig",
    autopilotPrivilegedAdmission: "autopilot.privilegedAdmissionConfig.allowlistPaths",
    dataplaneOptimizationMode: "networkConfig.dataplaneV2Config.scalabilityMode",
    networkPerformanceConfig: "networkConfig.networkPerformanceConfig",
  },
  NodeConfig: { gpudirectStrategy: "gpuDirectConfig.gpuDirectStrategy" },
  ClusterAutoscaling: {
    autoProvisioningLocations: "autoprovisioningLocations",
    defaultComputeClassEnabled: "defaultComputeClassConfig.enabled",
  },
  IPAllocationPolicy: { additionalIpRangesConfig: "additionalIpRangesConfigs" },
  LinuxNodeConfig: { hugepagesConfig: "hugepages" },
  NodeConfigDefaults: { insecureKubeletReadonlyPortEnabled: "nodeKubeletConfig.insecureKubeletReadonlyPortEnabled" },
  WindowsNodeConfig: { osversion: "osVersion" },
};
