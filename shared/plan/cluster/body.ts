/** The cluster that a creation sends. */
import { AUTOPILOT_AUTOSCALING, AUTOPROVISIONING } from "../../fields/defaults.ts";
import { canonicalSpec, prune, withCurrentNames, withoutAbsences } from "../../fields/desired.ts";
import { withoutComputedEnds } from "../../fields/resent.ts";
import { ROWS } from "../../fields/table.ts";
import { DEPRECATED_ALIASES, TELEMETRY } from "../../spec/aliases.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { getAt, type JsonObject, objectOf, setAt, without } from "../../spec/json.ts";
import { withCompleteBlocks, withOneName } from "../pool/body.ts";

/** GKE refuses a service string in a request that holds either list of components. */
function withOneTelemetryForm(cluster: JsonObject): JsonObject {
  if (!TELEMETRY.some(({ config }) => cluster[config])) return cluster;
  return TELEMETRY.reduce((body, { service, config }) => {
    const rest = without(body, service);
    return body[service] === "none" ? setAt(rest, `${config}.componentConfig.enableComponents`, []) : rest;
  }, cluster);
}

/** GKE ignores some settings at creation, so they follow as updates. */
function withoutLaterSettings(cluster: JsonObject): JsonObject {
  return [...ROWS.Cluster.values()].reduce((body, { path, rule }) => {
    const value = rule.class === "mutable" && rule.afterCreation ? getAt(body, path) : undefined;
    return value !== undefined && rule.class === "mutable" && rule.afterCreation?.(value) ? prune(body, path) : body;
  }, cluster);
}

/** The deprecated flag cannot be left unset in its block, and must agree with the current one. */
function withBothPrivateNodeFlags(cluster: JsonObject): JsonObject {
  const mirrored = cluster.privateClusterConfig && getAt(cluster, "networkConfig.defaultEnablePrivateNodes");
  return mirrored ? setAt(cluster, "privateClusterConfig.enablePrivateNodes", true) : cluster;
}

/** Ranges, a new subnetwork and IPv6 apply only with alias IPs, which gcloud and Terraform's provider then ask for. */
function withAliasIps(cluster: JsonObject): JsonObject {
  const policy = objectOf(cluster.ipAllocationPolicy);
  const implied =
    policy.useIpAliases ||
    policy.stackType === "IPV4_IPV6" ||
    Object.keys(policy).some((name) => policy[name] && /range|cidr|subnetwork/i.test(name));
  if (!implied || policy.useRoutes) return cluster;
  // Both clients keep the top-level pod range for clusters with routes.
  const podRange = DEPRECATED_ALIASES.Cluster.filter(({ deprecated }) => deprecated === "clusterIpv4Cidr");
  return withCurrentNames(setAt(cluster, "ipAllocationPolicy.useIpAliases", true), podRange);
}

/** A cluster without its pools and its version. */
export function clusterBody(name: string, spec: JsonObject): JsonObject {
  const declared = withoutComputedEnds(withoutAbsences(withOneName("Cluster", canonicalSpec("Cluster", spec))));
  const unsent = ["version", "minPatches", "nodeVersion", "initialNodeCount", "rollbackSafeUpgrade"];
  const own = [...unsent, ...(isAutopilot(spec) ? AUTOPILOT_AUTOSCALING : ["nodeConfig"])].reduce(prune, declared);
  const body = withoutLaterSettings(withOneTelemetryForm(withBothPrivateNodeFlags(withAliasIps({ name, ...own }))));
  const defaults = getAt(body, AUTOPROVISIONING);
  return defaults ? setAt(body, AUTOPROVISIONING, withCompleteBlocks(objectOf(defaults), "")) : body;
}
