/** What GKE chooses for a new cluster or pool. The planner assumes none of these values, and `import` leaves them out. */
import { AUTHORIZED_NETWORKS } from "../spec/aliases.ts";
import type { Json } from "../spec/json.ts";
import { DEFAULT_SCOPES } from "./canonical-text.ts";

export type Defaults = Record<string, Json>;

const METRICS = "SYSTEM_COMPONENTS STORAGE HPA POD DAEMONSET DEPLOYMENT STATEFULSET CADVISOR KUBELET DCGM JOBSET";

export const CLUSTER_DEFAULTS: Defaults = {
  network: "default",
  subnetwork: "default",
  "ipAllocationPolicy.servicesIpv4CidrBlock": "34.118.224.0/20",
  "loggingConfig.componentConfig.enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"],
  "monitoringConfig.componentConfig.enableComponents": METRICS.split(" "),
  "monitoringConfig.managedPrometheusConfig.enabled": true,
  "addonsConfig.dnsCacheConfig.enabled": true,
  "addonsConfig.gcePersistentDiskCsiDriverConfig.enabled": true,
  "addonsConfig.kubernetesDashboard.disabled": true,
  "addonsConfig.networkPolicyConfig.disabled": true,
  "addonsConfig.cloudRunConfig.disabled": true,
  [`${AUTHORIZED_NETWORKS}.gcpPublicCidrsAccessEnabled`]: true,
  "shieldedNodes.enabled": true,
  "securityPostureConfig.mode": "BASIC",
  "podAutoscaling.hpaProfile": "PERFORMANCE",
  "anonymousAuthenticationConfig.mode": "LIMITED",
  "rbacBindingConfig.enableInsecureBindingSystemAuthenticated": true,
  "rbacBindingConfig.enableInsecureBindingSystemUnauthenticated": true,
};

/** The defaults that differ for a cluster with private nodes. */
export const PRIVATE_DEFAULTS: Defaults = {
  [`${AUTHORIZED_NETWORKS}.gcpPublicCidrsAccessEnabled`]: false,
  [`${AUTHORIZED_NETWORKS}.privateEndpointEnforcementEnabled`]: true,
};

/** Autopilot decides these, whatever values GKE reports for them. */
export const AUTOPILOT_DECIDES = [
  "addonsConfig.dnsCacheConfig",
  "addonsConfig.gcePersistentDiskCsiDriverConfig",
  "addonsConfig.gcpFilestoreCsiDriverConfig",
  "addonsConfig.gcsFuseCsiDriverConfig",
  "addonsConfig.statefulHaConfig",
  "addonsConfig.networkPolicyConfig",
  "autoscaling.enableNodeAutoprovisioning",
  "autoscaling.resourceLimits",
  "autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings",
  "autoscaling.autoscalingProfile",
  "defaultMaxPodsConstraint",
  "locations",
  "networkConfig.enableIntraNodeVisibility",
  "networkConfig.datapathProvider",
  "networkConfig.dnsConfig.clusterDns",
  "networkConfig.dnsConfig.clusterDnsScope",
  "networkPolicy",
  "nodePoolDefaults",
  "shieldedNodes",
  "verticalPodAutoscaling",
  "workloadIdentityConfig",
];

const nodeDefaults = (config: string, pool: string): Defaults => ({
  [`${config}diskSizeGb`]: 100,
  [`${config}diskType`]: "pd-balanced",
  [`${config}imageType`]: "COS_CONTAINERD",
  [`${config}oauthScopes`]: DEFAULT_SCOPES,
  [`${pool}management.autoUpgrade`]: true,
  [`${pool}management.autoRepair`]: true,
});

export const POOL_DEFAULTS: Defaults = {
  ...nodeDefaults("config.", ""),
  "config.shieldedInstanceConfig.enableIntegrityMonitoring": true,
  "upgradeSettings.maxSurge": 1,
  "autoscaling.locationPolicy": "BALANCED",
};

export const AUTOPROVISIONING = "autoscaling.autoprovisioningNodePoolDefaults";
export const AUTOPROVISIONING_DEFAULTS = nodeDefaults(`${AUTOPROVISIONING}.`, `${AUTOPROVISIONING}.`);

/** On Autopilot these cannot be set, and Terraform's provider neither sends nor compares them. */
export const AUTOPILOT_AUTOSCALING = [
  "autoscaling.resourceLimits",
  "autoscaling.autoscalingProfile",
  ...["diskSizeGb", "diskType", "imageType"].map((name) => `${AUTOPROVISIONING}.${name}`),
];

/** Settings that are not a cluster's to change while it has `flag`, which is how Terraform's provider treats them. */
export const DECIDED_ELSEWHERE = [
  {
    flag: "autopilot.enabled",
    by: "Autopilot",
    paths: [
      ...AUTOPILOT_AUTOSCALING,
      ...["clusterDns", "clusterDnsScope", "clusterDnsDomain"].map((name) => `networkConfig.dnsConfig.${name}`),
    ],
  },
  ...["config.flexStart", "queuedProvisioning.enabled"].map((flag) => ({
    flag,
    by: "GKE, which gives flex-start and queued pools the strategy SHORT_LIVED",
    paths: ["upgradeSettings"],
  })),
  { flag: "fleet.preRegistered", by: "the Fleet API, which registered the cluster", paths: ["fleet"] },
];
