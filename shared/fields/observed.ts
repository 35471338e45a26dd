/** Turns a live cluster or pool into canonical values. */
import { DEPRECATED_ALIASES } from "../spec/aliases.ts";
import {
  cachedByObject,
  getAt,
  type Json,
  type JsonObject,
  listOf,
  objectOf,
  setAt,
  textOf,
  without,
} from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { withCurrentNames, withShortReservations } from "./desired.ts";

export const poolsOf = (cluster: JsonObject | undefined): JsonObject[] => listOf(cluster?.nodePools).map(objectOf);

export const poolNamed = (cluster: JsonObject | undefined, name: string): JsonObject | undefined =>
  poolsOf(cluster).find((pool) => pool.name === name);

/** No channel and UNSPECIFIED are the same. */
export const channelOf = (cluster: Json | undefined): string =>
  textOf(getAt(cluster, "releaseChannel.channel")) || "UNSPECIFIED";

const BASES = {
  Cluster: cachedByObject((live) => withCurrentNames(without(live, "nodeConfig"), DEPRECATED_ALIASES.Cluster)),
  NodePool: cachedByObject((live) => withCurrentNames(live, DEPRECATED_ALIASES.NodePool)),
};

/** Requests start from this: the live message with each setting under its current name only. */
export const baseOf = (kind: Kind, live: JsonObject): JsonObject => BASES[kind](live);

function fill(value: JsonObject, path: string, fallback: Json | undefined): JsonObject {
  const held = getAt(value, path);
  const unset = held === undefined || textOf(held).endsWith("UNSPECIFIED");
  return unset && fallback !== undefined ? setAt(value, path, fallback) : value;
}

function comparableCluster(base: JsonObject): JsonObject {
  // The top-level names are short, so under Shared VPC they hide the project.
  const { network = base.network, subnetwork = base.subnetwork } = objectOf(base.networkConfig);
  const routed = fill(base, "ipAllocationPolicy.useRoutes", !getAt(base, "ipAllocationPolicy.useIpAliases"));
  const ranged = fill(routed, "ipAllocationPolicy.servicesIpv4CidrBlock", base.servicesIpv4Cidr);
  const tiered = fill(ranged, "enterpriseConfig.desiredTier", getAt(base, "enterpriseConfig.clusterTier"));
  return { ...tiered, network, subnetwork };
}

function comparablePool(base: JsonObject, cluster: JsonObject): JsonObject {
  const cgroups = textOf(getAt(base, "config.effectiveCgroupMode")).replace("EFFECTIVE_", "") || undefined;
  const [, project = ""] = /projects\/([^/]+)/.exec(textOf(cluster.selfLink)) ?? [];
  const inherited: [string, Json | undefined][] = [
    ["config.linuxNodeConfig.cgroupMode", cgroups],
    ["config.confidentialNodes", cluster.confidentialNodes],
  ];
  return inherited.reduce((pool, [path, fallback]) => fill(pool, path, fallback), withShortReservations(base, project));
}

// One plan asks for each of these many times, and a live cluster is slow to copy.
const clusterToCompare = cachedByObject((live) => comparableCluster(baseOf("Cluster", live)));
const poolsToCompare = cachedByObject((cluster) =>
  cachedByObject((live) => comparablePool(baseOf("NodePool", live), cluster)),
);

/** What a spec is compared with: the base, and what is in effect where GKE reports it in another place. */
export function comparableOf(kind: Kind, live: JsonObject, cluster: JsonObject): JsonObject {
  return kind === "Cluster" ? clusterToCompare(live) : poolsToCompare(cluster)(live);
}
