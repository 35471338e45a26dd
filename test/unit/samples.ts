/** Specs made from the descriptor: for each field, values that GKE would take. */
import { type Leaf, leaves } from "../../scripts/reference/fields.ts";
import { SWITCHES } from "../../shared/fields/switches.ts";
import { isUnspecified } from "../../shared/spec/aliases.ts";
import { fieldAt, specMessage } from "../../shared/spec/descriptor.ts";
import { isObject, type Json, type JsonObject, setAt } from "../../shared/spec/json.ts";
import type { Kind } from "../../shared/spec/names.ts";

const KEY = "projects/demo-project/locations/us-central1/keyRings/ring/cryptoKeys/key";
const SECRET = "projects/demo-project/secrets/ca/versions/1";
const SUBNET = "projects/demo-project/regions/us-central1/subnetworks/extra";

/** By field name, where the type alone would give nonsense. */
const VALUES: Record<string, Json[]> = {
  version: ["1.35"],
  nodeVersion: ["1.35"],
  minPatches: [["1.35.1"]],
  initialClusterVersion: ["1.35"],
  locations: [["us-central1-a", "us-central1-b"]],
  autoprovisioningLocations: [["us-central1-b"]],
  loggingService: ["none"],
  monitoringService: ["none"],
  enableComponents: [["SYSTEM_COMPONENTS", "APISERVER"], []],
  workloadPool: ["demo-project.svc.id.goog"],
  machineType: ["n2-standard-4"],
  imageType: ["ubuntu_containerd"],
  diskType: ["pd-ssd"],
  diskSizeGb: [50],
  sizeGb: [60],
  oauthScopes: [["cloud-platform"]],
  serviceAccount: ["nodes@demo-project.iam.gserviceaccount.com"],
  keyName: [KEY],
  bootDiskKmsKey: [KEY],
  topic: ["projects/demo-project/topics/gke"],
  project: ["demo-project"],
  startTime: ["3:00"],
  recurrence: ["FREQ=WEEKLY;BYDAY=SU,SA"],
  clusterIpv4Cidr: ["10.96.0.0/14"],
  clusterIpv4CidrBlock: ["/19"],
  podIpv4CidrBlock: ["/20"],
  nodeIpv4Cidr: ["10.1.0.0/20"],
  nodeIpv4CidrBlock: ["10.1.0.0/20"],
  servicesIpv4Cidr: ["10.2.0.0/20"],
  servicesIpv4CidrBlock: ["/21"],
  masterIpv4CidrBlock: ["172.16.0.0/28"],
  maxPodsPerNode: [64],
  maxNodeCount: [7],
  totalMaxNodeCount: [7],
  minNodeCount: [1],
  totalMinNodeCount: [1],
  batchPercentage: [0.3],
  cidrBlocks: [[{ cidrBlock: "203.0.113.0/24", displayName: "office" }, { cidrBlock: "198.51.100.7/32" }]],
  taints: [[{ key: "example.com/batch", value: "yes", effect: "NO_SCHEDULE" }]],
  accelerators: [[{ acceleratorType: "nvidia-tesla-t4", acceleratorCount: 1 }]],
  resourceLimits: [
    [
      { resourceType: "memory", maximum: 64 },
      { resourceType: "cpu", minimum: 1, maximum: 16 },
    ],
  ],
  maintenanceExclusions: [{ "new.year": { startTime: "2027-02-01T09:00:00+09:00", endTime: "2027-02-03T00:00:00Z" } }],
  additionalIpRangesConfigs: [[{ subnetwork: SUBNET, podIpv4RangeNames: ["pods"] }]],
  additionalNodeNetworkConfigs: [[{ network: "extra", subnetwork: "extra" }]],
  additionalPodNetworkConfigs: [[{ subnetwork: "extra", secondaryPodRange: "pods" }]],
  certificateAuthorityDomainConfig: [
    [{ fqdns: ["a.example.com"], gcpSecretManagerCertificateConfig: { secretUri: SECRET } }],
  ],
  registryHosts: [[{ server: "example.com", hosts: [{ host: "mirror.example.com", dialTimeout: "1m" }] }]],
  complianceStandards: [[{ standard: "cis_gke_v1_5_0" }]],
  nodeAffinities: [[{ key: "group", operator: "IN", values: ["a"] }]],
  secondaryBootDisks: [[{ diskImage: "images/cache", mode: "CONTAINER_IMAGE_CACHE" }]],
};

function valuesOf({ field, message }: Leaf): Json[] {
  if (field.type === "timestamp")
    return [field.name === "startTime" ? "2027-01-02T09:00:00+01:00" : "2027-01-02T20:00:00Z"];
  if (message.name === "TimeOfDay" || message.name === "Date") return [field.name === "year" ? 2027 : 3];
  const known = VALUES[field.name];
  if (known) return known;
  if (field.shape === "map") return [{ "sample-key": "sample" }];
  const singles: Json[] =
    field.type === "enum"
      ? field.values.filter((name) => !isUnspecified(name))
      : {
          bool: [true, false],
          string: ["sample"],
          int32: [3],
          int64: [3],
          float: [0.5],
          duration: ["2h"],
          message: [{}],
        }[field.type];
  return field.shape === "list" ? [singles.slice(0, 2)] : singles;
}

const WINDOW = { startTime: "2027-01-02T01:00:00Z", endTime: "2027-01-02T13:00:00Z" };
const LIMITS = VALUES.resourceLimits?.[0] ?? [];

/** What a field cannot stand without, by the start of its path. */
const COMPANIONS: Record<string, JsonObject> = {
  "autoscaling.enableNodeAutoprovisioning": { autoscaling: { resourceLimits: LIMITS } },
  "autoscaling.autoprovisioningLocations": { autoscaling: { resourceLimits: LIMITS } },
  "autoscaling.minNodeCount": { autoscaling: { maxNodeCount: 9 } },
  "autoscaling.totalMinNodeCount": { autoscaling: { totalMaxNodeCount: 9 } },
  "autoscaling.enabled": { autoscaling: { maxNodeCount: 9 } },
  "autoscaling.locationPolicy": { autoscaling: { maxNodeCount: 9 } },
  "config.nodeImageConfig": { config: { nodeImageConfig: { image: "mine", imageProject: "demo-project" } } },
  "nodeConfig.nodeImageConfig": { nodeConfig: { nodeImageConfig: { image: "mine", imageProject: "demo-project" } } },
  "config.flexStart": { autoscaling: { enabled: true, maxNodeCount: 9 } },
  loggingService: { monitoringService: "none" },
  monitoringService: { loggingService: "none" },
  networkPolicy: { addonsConfig: { networkPolicyConfig: { disabled: false } } },
  "databaseEncryption.state": { databaseEncryption: { keyName: KEY } },
  "maintenancePolicy.window.recurringWindow": {
    maintenancePolicy: { window: { recurringWindow: { window: WINDOW, recurrence: "FREQ=DAILY" } } },
  },
  "notificationConfig.pubsub": { notificationConfig: { pubsub: { topic: VALUES.topic?.[0] } } },
};

export function merge(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]) => {
    const old = base[key];
    return [key, isObject(old) && isObject(value) ? merge(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** Switches on each block that the path runs through. */
function switchedOn(kind: Kind, path: string[]): JsonObject {
  return path.reduce<JsonObject>((spec, name, depth) => {
    const holder = depth === 0 ? undefined : fieldAt(specMessage(kind), path.slice(0, depth));
    if (holder?.type !== "message") return spec;
    return (SWITCHES[holder.message.name] ?? [])
      .filter(({ settings }) => settings.includes(name))
      .reduce((next, { field: switchName, off }) => {
        const field = holder.message.fields.get(switchName);
        const text = switchName === "project" ? "demo-project" : "CUSTOM_CONTAINERD";
        const choices =
          field?.type === "enum"
            ? field.values.filter((value) => !isUnspecified(value))
            : [field?.type === "bool" || text];
        return setAt(
          next,
          [...path.slice(0, depth), switchName],
          choices.find((value) => !off.includes(value)),
        );
      }, spec);
  }, {});
}

export interface Sample extends Leaf {
  kind: Kind;
  value: Json;
  spec: JsonObject;
}

/** A spec for each value of each writable field. */
export function samples(kind: Kind): Sample[] {
  return leaves(kind)
    .filter(({ output, path }) => !output && path !== "name")
    .flatMap((leaf) => {
      const needed = Object.entries(COMPANIONS).filter(([start]) => leaf.path.startsWith(start));
      const base = needed.reduce(
        (spec, [, companion]) => merge(spec, companion),
        switchedOn(kind, leaf.path.split(".")),
      );
      return valuesOf(leaf).map((value) => ({ ...leaf, kind, value, spec: setAt(base, leaf.path, value) }));
    });
}

/** The sample of `accelerators` adds a GPU, which takes a new pool. */
export const isMutable = ({ rule, path }: Leaf) => rule?.class === "mutable" && !path.endsWith(".accelerators");
