import { PROVIDER_RULES } from "../provider/fields.ts";
import { type FieldTable, mergeRules, type Rule, words } from "../translation/rules.ts";

const network: Rule = { to: "network", refersTo: "network" };
const subnetwork: Rule = { to: "subnetwork", refersTo: "subnetwork" };
const account: Rule = { to: "serviceAccount", refersTo: "account" };
const bootDiskKey: Rule = { to: "bootDiskKmsKey", refersTo: "kmsKey" };
const oldAccount: Rule = { to: "serviceAccount", replacedBy: "serviceAccountRef.external" };

export const KCC_FIELDS: FieldTable = {
  rules: mergeRules(PROVIDER_RULES, {
    Cluster: {
      clusterTelemetry: { betaOnly: { type: ["ENABLED", "UNSPECIFIED"] } },
      labels: { to: "resourceLabels", replacedBy: "metadata.labels" },
      network: { ...network, replacedBy: "networkRef.external" },
      networkRef: network,
      podSecurityPolicyConfig: { betaOnly: { enabled: ["FALSE"] } },
      protectConfig: {
        betaOnly: {
          "workloadConfig.auditMode": ["", "DISABLED", "MODE_UNSPECIFIED"],
          workloadVulnerabilityMode: ["", "DISABLED", "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED"],
        },
      },
      removeDefaultNodePool: { gives: "policy.removeDefaultPool" },
      resourceID: { gives: "the name" },
      subnetwork: { ...subnetwork, replacedBy: "subnetworkRef.external" },
      subnetworkRef: subnetwork,
      workloadIdentity: { to: "workloadIdentityConfig", replacedBy: "workloadIdentityConfig" },
    },
    NodePool: { clusterRef: { gives: "the cluster" }, resourceID: { gives: "the name" } },
    NodeConfig: {
      bootDiskKMSCryptoKeyRef: bootDiskKey,
      ephemeralStorageConfig: { betaOnly: { localSsdCount: ["0"] } },
      nodeGroupRef: { to: "nodeGroup", refersTo: "nodeGroup" },
      serviceAccount: oldAccount,
      serviceAccountRef: account,
    },
    AdditionalIPRangesConfig: { subnetworkRef: subnetwork },
    AdditionalNodeNetworkConfig: { networkRef: network, subnetworkRef: subnetwork },
    AdditionalPodNetworkConfig: { subnetworkRef: subnetwork },
    AddonsConfig: {
      istioConfig: { betaOnly: { disabled: ["TRUE"] } },
      kalmConfig: { betaOnly: { enabled: ["FALSE"] } },
    },
    AutoprovisioningNodePoolDefaults: {
      bootDiskKMSKeyRef: bootDiskKey,
      serviceAccount: oldAccount,
      serviceAccountRef: account,
    },
    CertificateConfig: { secretRef: { to: "gcpSecretManagerSecretUri", refersTo: "secretVersion" } },
    GCPSecretManagerCertificateConfig: { secretRef: { to: "secretUri", refersTo: "secretVersion" } },
    IPAllocationPolicy: {
      createSubnetwork: { to: "createSubnetwork", replacedBy: "GKE's field of that name" },
      subnetworkName: { to: "subnetworkName", replacedBy: "GKE's field of that name" },
      useIpAliases: { to: "useIpAliases", replacedBy: "networkingMode" },
    },
    NodeNetworkConfig: { subnetworkRef: subnetwork },
    PlacementPolicy: { policyNameRef: { to: "policyName", refersTo: "placementPolicy" } },
    PrivateClusterConfig: { privateEndpointSubnetworkRef: { to: "privateEndpointSubnetwork", refersTo: "subnetwork" } },
    PubSub: { topicRef: { to: "topic", refersTo: "topic" } },
    SandboxConfig: { sandboxType: "type" },
    WorkloadIdentityConfig: { identityNamespace: "workloadPool" },
    WorkloadMetadataConfig: {
      // SECURE, which conceals metadata, is only in GKE's beta API.
      nodeMetadata: {
        to: "mode",
        values: { GKE_METADATA_SERVER: "GKE_METADATA", EXPOSE: "GCE_METADATA", UNSPECIFIED: null },
      },
    },
  }),
  lacks: {
    AcceleratorConfig: words("acceleratorCount acceleratorType"),
    AdditionalIPRangesConfig: words("subnetwork"),
    AdditionalNodeNetworkConfig: words("network subnetwork"),
    AdditionalPodNetworkConfig: words("subnetwork"),
    AddonsConfig: words(`agentSandboxConfig cloudRunConfig highScaleCheckpointingConfig kubernetesDashboard
      lustreCsiDriverConfig nodeReadinessConfig podSnapshotConfig rayOperatorConfig sliceControllerConfig
      slurmOperatorConfig statefulHaConfig`),
    AdvancedDatapathObservabilityConfig: words("enableRelay"),
    AdvancedMachineFeatures: words("performanceMonitoringUnit"),
    AutoprovisioningNodePoolDefaults: words("bootDiskKmsKey diskSizeGb diskType insecureKubeletReadonlyPortEnabled"),
    BlueGreenSettings: words("autoscaledRolloutPolicy"),
    CertificateConfig: words("gcpSecretManagerSecretUri"),
    Cluster: words(`alphaClusterFeatureGates anonymousAuthenticationConfig autopilot autoscaling
      compliancePostureConfig controlPlaneEgress defaultMaxPodsConstraint enterpriseConfig fleet
      gkeAutoUpgradeConfig initialClusterVersion legacyAbac locations managedMachineLearningDiagnosticsConfig
      managedOpentelemetryConfig minPatches name networkConfig nodeCreationConfig nodePools podAutoscaling
      rbacBindingConfig resourceLabels rollbackSafeUpgrade scheduleUpgradeConfig secretManagerConfig secretSyncConfig
      shieldedNodes userManagedKeysConfig version`),
    ClusterAutoscaling: words(`autopilotGeneralProfile autoprovisioningLocations autoprovisioningNodePoolDefaults
      enableNodeAutoprovisioning`),
    DNSConfig: words("additiveVpcScopeDnsDomain"),
    DNSEndpointConfig: words("enableK8sCertsViaDns"),
    GCPSecretManagerCertificateConfig: words("secretUri"),
    IPAllocationPolicy: words(`autoIpamConfig clusterIpv4Cidr ipv6AccessType networkTierConfig nodeIpv4Cidr
      nodeIpv4CidrBlock servicesIpv4Cidr tpuIpv4CidrBlock useRoutes`),
    IPEndpointsConfig: words("authorizedNetworksConfig enablePublicEndpoint globalAccess privateEndpointSubnetwork"),
    LinuxNodeConfig: words(`accurateTimeConfig customNodeInit diskIoScheduler hugepages nodeKernelModuleLoading
      nodeVfioConfig transparentHugepageDefrag transparentHugepageEnabled`),
    LoggingConfig: words("componentConfig"),
    MaintenanceExclusionOptions: words("endTimeBehavior"),
    MaintenancePolicy: words("disruptionBudget window"),
    ManagedPrometheusConfig: words("autoMonitoringConfig"),
    MasterAuthorizedNetworksConfig: words("privateEndpointEnforcementEnabled"),
    MonitoringConfig: words("componentConfig managedPrometheusConfig"),
    NodeConfig: words(`accelerators bootDisk bootDiskKmsKey consolidationDelay enableConfidentialStorage flexStart
      gpuDirectConfig localSsdEncryptionMode loggingConfig maxRunDuration nodeGroup nodeImageConfig
      secondaryBootDiskUpdateStrategy secondaryBootDisks storagePools taintConfig taints`),
    NodeConfigDefaults: words("containerdConfig loggingConfig nodeKubeletConfig"),
    NodeKubeletConfig: words(`allowedUnsafeSysctls containerLogMaxFiles containerLogMaxSize crashLoopBackOff
      evictionMaxPodGracePeriodSeconds evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
      insecureKubeletReadonlyPortEnabled maxParallelImagePulls memoryManager shutdownGracePeriodCriticalPodsSeconds
      shutdownGracePeriodSeconds singleProcessOomKill topologyManager`),
    NodeNetworkConfig: words("acceleratorNetworkProfile networkPerformanceConfig subnetwork"),
    NodePool: words(
      "bestEffortProvisioning config locations maintenancePolicy maxPodsConstraint minPatches name nodeDrainConfig",
    ),
    NodePoolAutoConfig: words("linuxNodeConfig nodeKubeletConfig"),
    NodePoolAutoscaling: words("autoprovisioned"),
    PlacementPolicy: words("policyName"),
    PodCIDROverprovisionConfig: words("disable"),
    PrivateClusterConfig: words("privateEndpointSubnetwork"),
    PubSub: words("topic"),
    RecurringTimeWindow: words("window"),
    ResourceUsageExportConfig: words("consumptionMeteringConfig"),
    SandboxConfig: words("type"),
    SoleTenantConfig: words("minNodeCpus nodeAffinities"),
    TimeWindow: words("maintenanceExclusionOptions"),
  },
};
