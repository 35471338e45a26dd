/** Where we mean to differ from Terraform's provider. differences.ts names the sources. */
import type { Row } from "./compare.ts";
import { COMMON_DIFFERENCES, ENDPOINTS, NAP, NEW_ENDPOINTS, NEW_NAP, updated } from "./differences.ts";

/** Each cluster and its twin. */
const both = (...names: string[]) => names.flatMap((name) => [name, `${name}-back`]);

/** One reason, with the cases and values that it holds for. */
const rows = (why: string, source: string, ...places: Omit<Row, "why" | "source">[]): Row[] =>
  places.map((place) => ({ why, source, ...place }));

const AUTHORIZED = `${NEW_ENDPOINTS}.ipEndpointsConfig.authorizedNetworksConfig`;
const MONITORING = "UpdateCluster.desiredMonitoringConfig";
const POOL_NETWORK = "UpdateNodePool.nodeNetworkConfig";

const creations: Row[] = [
  ...rows(
    "The provider fills in GKE's own default, or an empty block, for a setting that nobody declared.",
    "cluster.go 6097, 6629, 7064 and 8571; node_pool.go 1314 and 1673; node_config.go 1657 and 2060",
    {
      theirs: {
        [`${ENDPOINTS}.dnsEndpointConfig.enableK8sCertsViaDns`]: false,
        [NAP]: {},
        "CreateCluster.autoscaling.defaultComputeClassConfig": {},
        "CreateCluster.monitoringConfig.componentConfig": {},
        "CreateCluster.nodeConfig.loggingConfig.variantConfig": {},
        "CreateNodePool.config.kubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "CreateNodePool.config.loggingConfig.variantConfig": {},
        "CreateNodePool.networkConfig.enablePrivateNodes": false,
        "CreateNodePool.upgradeSettings.strategy": "SURGE",
      },
    },
    { cases: both("autopilot"), theirs: { "CreateCluster.networkConfig.enableIntraNodeVisibility": true } },
  ),
  {
    why: "The provider spells out the CPU quota beside any kubelet setting. GKE enforces the quota without that.",
    source: "node_config.go 1880; the API's comment on cpuCfsQuota; gcloud's util.py sends it only if it is given",
    theirs: { "CreateNodePool.config.kubeletConfig.cpuCfsQuota": true },
  },
  {
    why: "The provider labels the clusters that it creates.",
    source: "cluster.go 267",
    theirs: { "CreateCluster.resourceLabels.goog-terraform-provisioned": "true" },
  },
  {
    why: "The provider creates a default pool and deletes it. We start with the declared pools.",
    source: "cluster.go 2932; gcloud's ParseNodePools also gives the first pools in the creation",
    cases: both("accelerators", "hardware", "pools"),
    theirs: { "CreateCluster.initialNodeCount": 1 },
  },
  {
    why: "A pool that is created with its cluster gets the cluster's version, which meets the pool's floor.",
    source: "gcloud's ParseNodePools sets a version only for --node-version",
    cases: both("versions"),
    theirs: { "CreateNodePool.version": /^"1\.3[45]"$/ },
  },
  {
    why: "We complete partial upgrade settings with GKE's surge of 1, where the provider's zero would switch surge off.",
    source: "gcloud's `node-pools create` gives --max-surge-upgrade the default 1",
    cases: both("partial"),
    ours: { "CreateNodePool.upgradeSettings.maxSurge": 1 },
  },
  {
    why: "GKE starts with the disk driver on. The provider says so and we do not; both then switch it off.",
    source: "cluster.go 3221; the recording containercluster-addon",
    cases: ["addons"],
    theirs: { "CreateCluster.addonsConfig.gcePersistentDiskCsiDriverConfig.enabled": true },
  },
];

const declaredFalse = rows(
  "The manifest says false. Go's client leaves a false out unless the provider forces it, and we send it.",
  "cluster.go 2974, 3032 to 3041, 3972, 6620 and 6824; node_config.go 2054. The API marks each as optional",
  { cases: ["autopilot"], ours: { "CreateCluster.autopilot.workloadPolicyConfig.allowNetAdmin": false } },
  { cases: ["nap-switch"], ours: { "CreateCluster.autoscaling": {} } },
  {
    cases: ["endpoints"],
    theirs: { "CreateCluster.networkConfig": {} },
    ours: { "CreateCluster.networkConfig.defaultEnablePrivateNodes": false },
  },
  {
    cases: ["dataplane"],
    ours: {
      "CreateCluster.networkConfig.disableL4LbFirewallReconciliation": false,
      "CreateCluster.networkConfig.enableCiliumClusterwideNetworkPolicy": false,
      "CreateCluster.networkConfig.enableFqdnNetworkPolicy": false,
    },
  },
  {
    cases: ["partial"],
    theirs: { "CreateCluster.secretManagerConfig.rotationConfig": {} },
    ours: { "CreateCluster.secretManagerConfig.rotationConfig.enabled": false },
  },
  {
    cases: updated("partial-back"),
    theirs: { "UpdateCluster.desiredSecretManagerConfig.rotationConfig": {} },
    ours: { "UpdateCluster.desiredSecretManagerConfig.rotationConfig.enabled": false },
  },
  {
    cases: updated("autopilot-back"),
    theirs: { "UpdateCluster.desiredAutopilotWorkloadPolicyConfig": {} },
    ours: { "UpdateCluster.desiredAutopilotWorkloadPolicyConfig.allowNetAdmin": false },
  },
  { cases: updated("pools-back"), ours: { "UpdateNodePool.kubeletConfig.cpuCfsQuota": false } },
);

/** The provider sends each block whole, from its state. */
const unchanged: Row[] = [
  ...rows(
    "The provider resends add-ons that do not change. GKE merges them.",
    "cluster.go 3922; gcloud's _AddonsConfig sends only those that a flag names",
    {
      cases: updated("basic"),
      theirs: {
        "UpdateCluster.desiredAddonsConfig.dnsCacheConfig.enabled": true,
        "UpdateCluster.desiredAddonsConfig.gcePersistentDiskCsiDriverConfig.enabled": true,
      },
    },
    {
      cases: updated(...both("addons")),
      theirs: { "UpdateCluster.desiredAddonsConfig.networkPolicyConfig.disabled": true },
    },
  ),
  ...rows(
    "The provider sends false for an endpoint setting that GKE does not report. GKE keeps what a request leaves out.",
    "cluster.go 6485 and 6629; gcloud's _GetDesiredControlPlaneEndpointsConfig; the recording containercluster-enablek8stokensviadns",
    {
      cases: updated("dns-only", ...both("endpoints", "partial")),
      theirs: { [`${NEW_ENDPOINTS}.ipEndpointsConfig.globalAccess`]: false },
    },
    { cases: updated("private-back"), theirs: { [`${AUTHORIZED}.gcpPublicCidrsAccessEnabled`]: false } },
    { cases: updated("partial-back"), theirs: { [`${AUTHORIZED}.privateEndpointEnforcementEnabled`]: false } },
  ),
  ...rows(
    "The provider resends the parts of monitoring and of the security posture that do not change.",
    "cluster.go 6310 and 7064; gcloud's UpdateClusterCommon sends each part alone",
    {
      cases: updated(...both("telemetry", "partial")),
      theirs: { [`${MONITORING}.advancedDatapathObservabilityConfig.enableRelay`]: false },
    },
    { cases: updated(...both("dataplane", "partial")), theirs: { [`${MONITORING}.componentConfig`]: {} } },
    { cases: updated(...both("dataplane")), theirs: { [`${MONITORING}.managedPrometheusConfig`]: {} } },
    { cases: updated(...both("partial")), theirs: { "UpdateCluster.desiredSecurityPostureConfig.mode": "BASIC" } },
  ),
  {
    why: "The provider resends Autopilot's own limits and profile, and GKE has refused Autopilot's own values.",
    source: "hashicorp/terraform-provider-google#24688; gcloud's CreateClusterAutoscalingCommon resends neither",
    cases: updated(...both("autopilot")),
    theirs: {
      "UpdateCluster.desiredClusterAutoscaling.autoscalingProfile": "OPTIMIZE_UTILIZATION",
      "UpdateCluster.desiredClusterAutoscaling.resourceLimits": ["cpu", "memory"].map((resourceType) => ({
        resourceType,
        maximum: "1000000000",
      })),
    },
  },
  {
    why: "When auto-provisioning's defaults change, we send them as GKE holds them. The provider leaves out an unchanged management, and spells an unset CPU platform.",
    source: "cluster.go 6151; in the recording containercluster-autoscaling-basic, GKE accepts an unchanged management",
    cases: updated(...both("nap")),
    theirs: { [`${NEW_NAP}.minCpuPlatform`]: "automatic" },
    ours: { [`${NEW_NAP}.management.autoRepair`]: true, [`${NEW_NAP}.management.autoUpgrade`]: true },
  },
  ...rows(
    "The provider resends a pool's whole network, of which only two settings can change.",
    "node_pool.go 2030; gcloud's UpdateNodePoolRequest sends the one setting",
    {
      cases: updated(...both("private", "hardware")),
      theirs: {
        [`${POOL_NETWORK}.podIpv4CidrBlock`]: /^"[\d.]+\/(14|20)"$/,
        [`${POOL_NETWORK}.podRange`]: /^"(pods|fast)"$/,
        [`${POOL_NETWORK}.subnetwork`]: /subnetworks\/(nodes|default)"$/,
      },
    },
    {
      cases: updated(...both("hardware")),
      theirs: { [`${POOL_NETWORK}.createPodRange`]: true, [`${POOL_NETWORK}.enablePrivateNodes`]: false },
    },
  ),
  ...rows(
    "With any change of disk the provider sends the machine type and a bootDisk. We send what changes, as diskType and diskSizeGb.",
    "node_config.go 3938; gcloud's UpdateNodePoolRequest does as we do",
    {
      cases: updated(...both("basic", "partial", "pools")),
      theirs: {
        "UpdateNodePool.bootDisk": {},
        "UpdateNodePool.together": /^\["bootDisk",("diskSizeGb",)?("diskType",)?"machineType"\]$/,
      },
    },
    { cases: updated(...both("basic")), theirs: { "UpdateNodePool.machineType": "e2-standard-2" } },
    { cases: updated(...both("partial")), theirs: { "UpdateNodePool.machineType": "e2-medium" } },
    {
      cases: updated(...both("pools")),
      theirs: { "UpdateNodePool.machineType": "n2-standard-4" },
      ours: { "UpdateNodePool.together": /^\["diskSizeGb","diskType"(,"machineType")?\]$/ },
      moved: {
        "UpdateNodePool.bootDisk.diskType": "UpdateNodePool.diskType",
        "UpdateNodePool.bootDisk.sizeGb": "UpdateNodePool.diskSizeGb",
      },
    },
  ),
];

const otherwise: Row[] = [
  {
    why: "With a Hyperdisk's IOPS the provider resends the machine type. We resend the disk's own type and size, since bootDisk may be replaced whole.",
    source: "node_config.go 3938",
    cases: updated(...both("accelerators")),
    theirs: { "UpdateNodePool.machineType": "n4-standard-4", "UpdateNodePool.together": ["bootDisk", "machineType"] },
    ours: { "UpdateNodePool.bootDisk.diskType": "hyperdisk-balanced", "UpdateNodePool.bootDisk.sizeGb": "100" },
  },
  {
    why: "GKE has two calls for a pool's image type, and we use the one that takes the pool's etag.",
    source: "Cluster API's checkDiffAndPrepareUpdateConfig does the same",
    moved: { "UpdateCluster.desiredImageType": "UpdateNodePool.imageType" },
  },
  {
    why: "We name the patch that GKE offers for a minor, so that the plan shows it and a pool never passes its control plane.",
    source: "cluster.go 4694 and node_pool.go 1896 pass on either form",
    cases: updated("versions"),
    theirs: { "UpdateCluster.desiredMasterVersion": "1.35", "UpdateNodePool.nodeVersion": "1.35" },
    ours: {
      "UpdateCluster.desiredMasterVersion": /^"1\.35\.\d+-gke\.\d+"$/,
      "UpdateNodePool.nodeVersion": /^"1\.35\.\d+-gke\.\d+"$/,
    },
  },
  {
    why: "The provider upgrades a pool that has the minor already, since the text differs from GKE's. To us it is a floor.",
    source: "node_pool.go 1896",
    cases: updated("versions-back"),
    theirs: { "UpdateNodePool.nodeVersion": "1.35" },
  },
  {
    why: 'In a Crossplane manifest "" is unset, so an empty workload pool gives a warning and no request.',
    source: "cluster.go 6775; docs/moving-in.md",
    cases: updated("security-back"),
    theirs: { "UpdateCluster.desiredWorkloadIdentityConfig": {} },
  },
];

export const PROVIDER_DIFFERENCES = [...COMMON_DIFFERENCES, ...creations, ...declaredFalse, ...unchanged, ...otherwise];
