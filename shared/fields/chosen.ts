/** Short documents for a live cluster: what someone chose, and nothing that GKE did. */
import { type Canonical, canonicalOf } from "./canonical.ts";
import {
  AUTOPILOT_DECIDES,
  AUTOPROVISIONING,
  AUTOPROVISIONING_DEFAULTS,
  CLUSTER_DEFAULTS,
  type Defaults,
  POOL_DEFAULTS,
  PRIVATE_DEFAULTS,
} from "./defaults.ts";
import { prune } from "./desired.ts";
import { diffMessage, effectiveValue, offSwitches, valueMeets, valueOfAbsence } from "./diff.ts";
import { baseOf, poolsOf } from "./observed.ts";
import { withoutComputedEnds } from "./resent.ts";
import { isSystemTaint, withoutTaints } from "./taints.ts";
import { IP_ENDPOINTS } from "../spec/aliases.ts";
import { isAutopilot } from "../spec/combinations.ts";
import { type Field, type Message, specMessage } from "../spec/descriptor.ts";
import { type Finding, MARKER_LABEL, type NamedDocument } from "../spec/document.ts";
import {
  getAt,
  isEmptyObject,
  type Json,
  type JsonObject,
  listOf,
  objectOf,
  setAt,
  textOf,
  without,
} from "../spec/json.ts";
import { BOOTSTRAP_POOL, idOf, isZone, type Kind, poolName } from "../spec/names.ts";
import { mapMembers, withoutOutputs } from "../spec/outputs.ts";
import { withoutSecrets } from "../spec/secrets.ts";
import { checkDocument } from "../spec/validate.ts";
import { minorName, minorOf } from "../spec/versions.ts";

/** `null` for a value that equals its absence. A chosen block, or a member of a list or map, counts even when empty. */
function shorten(field: Field, canonical: Canonical, value: Json): Json {
  if (field.type === "enum" && !field.values.includes(textOf(value))) return null;
  const says = field.type !== "message" || field.oneof !== undefined || field.shape !== "single";
  const short = field.type === "message" ? withoutEmptyValues(field.message, objectOf(value)) : value;
  if (field.type === "message") return says || !isEmptyObject(short) ? short : null;
  const silent =
    field.shape === "single" &&
    !field.oneof &&
    valueMeets(field, canonical, valueOfAbsence(field, canonical), effectiveValue(field, canonical, value));
  return silent ? null : value;
}

function shortenField(field: Field, canonical: Canonical, value: Json): Json {
  const short = mapMembers(field, value, (member) => shorten(field, canonical, member));
  if (field.shape === "single") return short;
  if (field.shape === "list") {
    const members = listOf(short).filter((member) => member !== null);
    return members.length > 0 ? members : null;
  }
  const entries = Object.entries(objectOf(short)).filter(([key]) => !canonical.gkeAdds?.(key));
  return entries.length > 0 ? Object.fromEntries(entries) : null;
}

/** Without the values that equal their absence, the keys that GKE added, and the settings of blocks that are off. */
function withoutEmptyValues(message: Message, value: JsonObject): JsonObject {
  const idle = offSwitches(message, value).flatMap(({ settings }) => settings);
  const entries = Object.entries(without(value, ...idle)).map(([name, member]) => {
    const field = message.fields.get(name);
    return [name, field ? shortenField(field, canonicalOf(message, field), member ?? null) : null] as const;
  });
  return Object.fromEntries(entries.filter(([, member]) => member !== null));
}

/** Leaves out each value that is GKE's default, and spells out each that is not, even where it is a zero. */
function againstDefaults(kind: Kind, spec: JsonObject, live: JsonObject, defaults: Defaults): JsonObject {
  return Object.entries(defaults).reduce((short, [path, value]) => {
    const [difference] = diffMessage(specMessage(kind), setAt({}, path, value), live, []);
    if (!difference) return prune(short, path);
    if (getAt(short, path) !== undefined) return short;
    const zero = path.endsWith("enableComponents") ? [] : path.endsWith("maxSurge") ? 0 : undefined;
    const held = difference.from ?? zero;
    return held === undefined || textOf(held).endsWith("UNSPECIFIED") ? short : setAt(short, path, held);
  }, spec);
}

const pruneAll = (spec: JsonObject, paths: (string | false)[]): JsonObject =>
  paths.reduce((short, path) => (path ? prune(short, path) : short), spec);

const PICKED_BY_GKE = /^10\..*\/14$/;

/** A range with a name of GKE's choosing was made by GKE, and a cluster made anew would get another range. */
function madeRanges(live: JsonObject): (string | false)[] {
  const named = (range: string): string => textOf(getAt(live, `ipAllocationPolicy.${range}SecondaryRangeName`));
  const isMade = (range: string): boolean => /^(gke-.*-(pods|services)-[0-9a-f]{8})?$/.test(named(range));
  const pickedByGke = PICKED_BY_GKE.test(textOf(getAt(live, "ipAllocationPolicy.clusterIpv4CidrBlock")));
  const endpointSubnetwork = `${IP_ENDPOINTS}.privateEndpointSubnetwork`;
  return [
    ...["cluster", "services"].map(
      (range) => `ipAllocationPolicy.${range}${isMade(range) ? "SecondaryRangeName" : "Ipv4CidrBlock"}`,
    ),
    pickedByGke && "ipAllocationPolicy.clusterIpv4CidrBlock",
    Boolean(
      getAt(live, "privateClusterConfig.masterIpv4CidrBlock") ??
        textOf(getAt(live, endpointSubnetwork)).endsWith("-pe-subnet"),
    ) && endpointSubnetwork,
  ];
}

/** The blocks in `ipAllocationPolicy` are for alias IPs only. */
function asRoutesBased(spec: JsonObject): JsonObject {
  const range = textOf(getAt(spec, "ipAllocationPolicy.clusterIpv4CidrBlock"));
  return {
    ...spec,
    ...(range && !PICKED_BY_GKE.test(range) && { clusterIpv4Cidr: range }),
    ipAllocationPolicy: { useRoutes: true },
  };
}

export const isOthersLabel = (key: string): boolean =>
  [MARKER_LABEL, "managed-by-cnrm"].includes(key) || /^(goog-|cnrm-lease-)/.test(key);

/** The short name serves, except under Shared VPC. */
function networkName(live: JsonObject, field: string, project: string): Json | undefined {
  const path = textOf(getAt(live, ["networkConfig", field]));
  return path && !path.startsWith(`projects/${project}/`) ? path : live[field];
}

export function clusterSpec(cluster: string, live: JsonObject): JsonObject {
  const { project, location } = idOf(cluster);
  const names = {
    network: networkName(live, "network", project),
    subnetwork: networkName(live, "subnetwork", project),
  };
  const base = { ...withoutOutputs(specMessage("Cluster"), withoutSecrets(baseOf("Cluster", live))), ...names };
  const own = without(
    base,
    "name",
    "nodePools",
    "nodeConfig",
    "initialNodeCount",
    "initialClusterVersion",
    "masterAuth",
    "loggingService",
    "monitoringService",
  );
  const labels = Object.entries(objectOf(live.resourceLabels)).filter(([key]) => !isOthersLabel(key));
  const short = withoutEmptyValues(specMessage("Cluster"), {
    ...withoutComputedEnds(own),
    resourceLabels: Object.fromEntries(labels),
    locations: listOf(live.locations).map(textOf).sort(),
  });
  const shared = textOf(names.network).includes("/");
  const defaults = {
    ...(shared ? without(CLUSTER_DEFAULTS, "network", "subnetwork") : CLUSTER_DEFAULTS),
    ...(getAt(base, "networkConfig.defaultEnablePrivateNodes") && PRIVATE_DEFAULTS),
    ...(getAt(live, AUTOPROVISIONING) && AUTOPROVISIONING_DEFAULTS),
  };
  const chosen = againstDefaults("Cluster", short, base, defaults as Defaults);
  const routed = getAt(live, "ipAllocationPolicy.useIpAliases") ? chosen : asRoutesBased(chosen);
  // With monitoring off GKE still lists components, in a form that it would not accept.
  const unmonitored =
    live.monitoringService === "none" &&
    listOf(getAt(live, "monitoringConfig.componentConfig.enableComponents")).length > 0;
  const spec = pruneAll(unmonitored ? { ...routed, monitoringService: "none" } : routed, [
    ...madeRanges(base),
    "ipAllocationPolicy.useIpAliases",
    unmonitored && "monitoringConfig.componentConfig",
    isZone(location) && listOf(live.locations).length <= 1 && "locations",
    getAt(live, `${IP_ENDPOINTS}.enabled`) === false && `${IP_ENDPOINTS}.authorizedNetworksConfig`,
    ...(isAutopilot(live) ? AUTOPILOT_DECIDES : []),
  ]);
  // Given a version and no channel, GKE would choose a channel by the version.
  const version = textOf(live.currentMasterVersion) && minorName(minorOf(textOf(live.currentMasterVersion)));
  return {
    ...(version && { version }),
    // A channel that is newer than the descriptor is read as a number, and left for validation to drop.
    releaseChannel: { channel: getAt(live, "releaseChannel.channel") ?? "UNSPECIFIED" },
    ...without(spec, "releaseChannel"),
  };
}

/** What a new pool would take from this cluster. */
function inherited(cluster: JsonObject): Defaults {
  const identity = getAt(cluster, "workloadIdentityConfig.workloadPool");
  const values = {
    locations: cluster.locations,
    "maxPodsConstraint.maxPodsPerNode": getAt(cluster, "defaultMaxPodsConstraint.maxPodsPerNode"),
    "networkConfig.podRange": getAt(cluster, "ipAllocationPolicy.clusterSecondaryRangeName"),
    "networkConfig.subnetwork": getAt(cluster, "networkConfig.subnetwork"),
    "networkConfig.enablePrivateNodes": getAt(baseOf("Cluster", cluster), "networkConfig.defaultEnablePrivateNodes"),
    "config.workloadMetadataConfig.mode": identity ? "GKE_METADATA" : undefined,
  };
  return Object.fromEntries(Object.entries(values).filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** The pool's version is left out while its minor is the control plane's, unless `keepsVersion`. */
export function poolSpec(live: JsonObject, cluster: JsonObject, keepsVersion = false): JsonObject {
  const untainted = withoutTaints(baseOf("NodePool", live), (key) => isSystemTaint(key, live));
  const base = withoutOutputs(specMessage("NodePool"), withoutSecrets(untainted));
  const short = withoutEmptyValues(specMessage("NodePool"), without(base, "name", "version", "initialNodeCount"));
  const chosen = againstDefaults("NodePool", short, base, { ...POOL_DEFAULTS, ...inherited(cluster) });
  const pulls = "config.kubeletConfig.maxParallelImagePulls";
  const spec = pruneAll(chosen, [
    "networkConfig.podIpv4CidrBlock",
    getAt(live, "config.metadata.disable-legacy-endpoints") === "true" && "config.metadata.disable-legacy-endpoints",
    [2, 3].includes(Number(getAt(live, pulls))) && pulls,
    getAt(live, "upgradeSettings.strategy") === "BLUE_GREEN" && "upgradeSettings.maxSurge",
    !live.upgradeSettings && "upgradeSettings",
  ]);
  const size = Number(live.initialNodeCount ?? 0);
  const [minor, clusterMinor] = [minorOf(textOf(live.version)), minorOf(textOf(cluster.currentMasterVersion))];
  return {
    ...(minor > 0 && (keepsVersion || minor < clusterMinor) && { version: minorName(minor) }),
    ...(getAt(live, "autoscaling.enabled") ? size > 0 && { initialNodeCount: size } : { nodeCount: size }),
    ...spec,
  };
}

/** GKE may hold what a spec cannot say. Leaving that out only leaves it unmanaged. */
export function withoutFaults(resource: string, spec: JsonObject): { spec: JsonObject; dropped: Finding[] } {
  const checked = checkDocument(resource, { spec });
  if (checked.ok) return { spec: checked.document.spec, dropped: [] };
  const rest = checked.faults.reduce((short, { path: [, ...path] }) => {
    const end = path.findIndex((part) => typeof part === "number");
    return path.length > 0 ? setAt(short, path.slice(0, end < 0 ? undefined : end).map(String), undefined) : short;
  }, spec);
  if (rest === spec) return { spec, dropped: [] };
  const next = withoutFaults(resource, rest);
  return { spec: next.spec, dropped: [...checked.faults, ...next.dropped] };
}

const validDocument = (resource: string, spec: JsonObject): NamedDocument => ({
  resource,
  document: { spec: withoutFaults(resource, spec).spec },
});

export function importCluster(cluster: string, live: JsonObject, poolVersions = false): NamedDocument[] {
  const isGkes = (pool: JsonObject): boolean =>
    isAutopilot(live) || getAt(pool, "autoscaling.autoprovisioned") === true || pool.name === BOOTSTRAP_POOL;
  const pools = poolsOf(live).filter((pool) => !isGkes(pool));
  return [
    validDocument(cluster, clusterSpec(cluster, live)),
    ...pools.map((pool) => validDocument(poolName(cluster, textOf(pool.name)), poolSpec(pool, live, poolVersions))),
  ];
}
