import { LATER_RULES, PROVIDER_RULES } from "../provider/fields.ts";
import type { Referent } from "../translation/references.ts";
import { type FieldTable, mergeRules, type Rule, words } from "../translation/rules.ts";

/** A field that may be written out, named by a reference or found by a selector. */
function referable(to: string, refersTo: Referent): Record<string, Rule> {
  return Object.fromEntries([to, `${to}Ref`, `${to}Selector`].map((key) => [key, { to, refersTo }]));
}

export const CROSSPLANE_FIELDS: FieldTable = {
  rules: mergeRules(mergeRules(PROVIDER_RULES, LATER_RULES), {
    Cluster: {
      ...referable("network", "network"),
      ...referable("subnetwork", "subnetwork"),
      deletionProtection: { gives: "policy.onDelete" },
      enableK8SBetaApis: "enableK8sBetaApis",
      ignoreNodeCountChanges: { dropped: "the size of a cluster's default pool is never enforced" },
      project: { gives: "the project" },
      removeDefaultNodePool: { gives: "policy.removeDefaultPool" },
      skipNodePoolRefresh: { dropped: "it only tunes how Crossplane reads the cluster" },
    },
    NodePool: {
      cluster: { gives: "the cluster" },
      clusterRef: { gives: "the cluster" },
      clusterSelector: { gives: "the cluster" },
      ignoreNodeCountChanges: { gives: "policy.ignore" },
      project: { gives: "the project" },
    },
    NodeConfig: {
      ...referable("serviceAccount", "account"),
      index: { dropped: "it is only Crossplane's key for merging lists" },
    },
    DNSEndpointConfig: { enableK8SCertsViaDns: "enableK8sCertsViaDns", enableK8STokensViaDns: "enableK8sTokensViaDns" },
    HugepagesConfig: { hugepageSize1G: "hugepageSize1g", hugepageSize2M: "hugepageSize2m" },
    PrivateClusterConfig: referable("privateEndpointSubnetwork", "subnetwork"),
  }),
  lacks: {
    AcceleratorConfig: words("acceleratorCount acceleratorType"),
    AddonsConfig: words("cloudRunConfig highScaleCheckpointingConfig kubernetesDashboard nodeReadinessConfig"),
    AdvancedDatapathObservabilityConfig: words("relayMode"),
    AutoprovisioningNodePoolDefaults: words("diskSizeGb insecureKubeletReadonlyPortEnabled"),
    BlueGreenSettings: words("autoscaledRolloutPolicy"),
    Cluster: words(`alphaClusterFeatureGates autopilot autoscaling compliancePostureConfig controlPlaneEgress
      defaultMaxPodsConstraint enableK8sBetaApis initialClusterVersion legacyAbac locations
      managedMachineLearningDiagnosticsConfig managedOpentelemetryConfig minPatches name networkConfig nodePools
      rollbackSafeUpgrade scheduleUpgradeConfig shieldedNodes version`),
    ClusterAutoscaling: words(`autopilotGeneralProfile autoprovisioningLocations autoprovisioningNodePoolDefaults
      defaultComputeClassConfig enableNodeAutoprovisioning`),
    DNSEndpointConfig: words("enableK8sCertsViaDns enableK8sTokensViaDns"),
    HugepagesConfig: words("hugepageSize1g hugepageSize2m"),
    IPAllocationPolicy: words(`additionalIpRangesConfigs clusterIpv4Cidr createSubnetwork ipv6AccessType
      nodeIpv4Cidr nodeIpv4CidrBlock servicesIpv4Cidr subnetworkName tpuIpv4CidrBlock useIpAliases useRoutes`),
    IPEndpointsConfig: words("authorizedNetworksConfig enablePublicEndpoint globalAccess privateEndpointSubnetwork"),
    LinuxNodeConfig: words("customNodeInit diskIoScheduler hugepages nodeVfioConfig"),
    LoggingConfig: words("componentConfig"),
    MaintenancePolicy: words("window"),
    MonitoringConfig: words("componentConfig managedPrometheusConfig"),
    NodeConfig: words(`accelerators consolidationDelay gpuDirectConfig loggingConfig
      secondaryBootDiskUpdateStrategy taints`),
    NodeConfigDefaults: words("loggingConfig nodeKubeletConfig"),
    NodePool: words("bestEffortProvisioning config locations maintenancePolicy maxPodsConstraint minPatches name"),
    NodePoolAutoscaling: words("autoprovisioned"),
    PodCIDROverprovisionConfig: words("disable"),
    RecurringTimeWindow: words("window"),
    ResourceUsageExportConfig: words("consumptionMeteringConfig"),
    SoleTenantConfig: words("nodeAffinities"),
    TimeWindow: words("maintenanceExclusionOptions"),
    WindowsNodeConfig: words("osVersion"),
  },
};
