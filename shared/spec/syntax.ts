import { isIPv4, isIPv6 } from "node:net";
import { AUTHORIZED_NETWORKS } from "./aliases.ts";
import type { Finding } from "./document.ts";
import { clip, getAt, type Json, type JsonObject, listOf, objectOf, textOf } from "./json.ts";
import { isZone, type Kind, namePartFault } from "./names.ts";
import { readTimeOfDay } from "./policy.ts";

/** Findings at paths below the value that was checked. */
type Check = (value: Json) => Finding[];

const quote = (value: Json): string => JSON.stringify(typeof value === "string" ? clip(value, 80) : value);

const must =
  (holds: (value: Json) => boolean, rule: string): Check =>
  (value) =>
    holds(value) ? [] : [{ path: [], message: `${quote(value)} must be ${rule}` }];
const matching = (pattern: RegExp, rule: string): Check => must((value) => pattern.test(textOf(value)), rule);
const below = (part: string | number, findings: Finding[]): Finding[] =>
  findings.map(({ path, message }) => ({ path: [part, ...path], message }));
const each =
  (check: Check): Check =>
  (value) =>
    listOf(value).flatMap((item, index) => below(index, check(item)));
const member =
  (name: string, check: Check): Check =>
  (value) =>
    below(name, check(getAt(value, [name]) ?? ""));
const keys =
  (check: Check): Check =>
  (value) =>
    Object.keys(objectOf(value)).flatMap((key) => below(key, check(key)));
const values =
  (check: Check): Check =>
  (value) =>
    Object.entries(objectOf(value)).flatMap(([key, item]) => below(key, check(item ?? "")));
const atMost =
  (limit: number): Check =>
  (value) => {
    const count = Object.keys(value ?? {}).length;
    return count > limit ? [{ path: [], message: `has ${count} entries, and GKE allows ${limit}` }] : [];
  };

function isCidr(value: Json): boolean {
  const [, address = "", size] = /^([^/]*)\/(\d{1,3})$/.exec(textOf(value)) ?? [];
  return isIPv4(address) ? Number(size) <= 32 : isIPv6(address) && Number(size) <= 128;
}

const KUBERNETES_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const KUBERNETES_RULE = "up to 63 letters, digits, -, _ and ., starting and ending with a letter or digit";
const kubernetesKey = matching(
  new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${KUBERNETES_NAME}$`),
  `a Kubernetes key: an optional domain and /, then ${KUBERNETES_RULE}`,
);
const kubernetesValue = matching(new RegExp(`^(${KUBERNETES_NAME})?$`), KUBERNETES_RULE);

const LABEL_RULE = "up to 63 lowercase letters, digits, _ and -";
const resourceLabels = [
  atMost(64),
  keys(matching(/^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u, `${LABEL_RULE}, starting with a letter`)),
  values(matching(/^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u, LABEL_RULE)),
];

const version = matching(
  /^(latest|-|\d{1,3}\.\d{1,3}(\.\d{1,4}(-gke\.\d{1,12})?)?)$/,
  'a version such as "1.34", "1.34.8" or "1.34.8-gke.1278000", with no leading v',
);
const patches = each(
  matching(/^\d{1,3}\.\d{1,3}\.\d{1,4}(-gke\.\d{1,12})?$/, 'a patch such as "1.34.8" or "1.34.8-gke.1278000"'),
);
const zones = each(
  must((zone) => !namePartFault("location", textOf(zone)) && isZone(textOf(zone)), "a zone such as us-central1-a"),
);
const range = must((value) => isCidr(value) || /^\/\d\d?$/.test(textOf(value)), "a range such as 10.96.0.0/14, or /14");
const networks = each(member("cidrBlock", must(isCidr, "a range such as 203.0.113.0/24; one address is /32")));
const count = must((value) => Number(value) >= 0, "zero or more");
const diskSize = must((size) => Number(size) === 0 || Number(size) >= 10, "at least 10 (GB)");
const tags = each(matching(/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/, "up to 63 lowercase letters, digits and hyphens"));
const effect = matching(
  /^(NO_SCHEDULE|PREFER_NO_SCHEDULE|NO_EXECUTE)$/,
  "NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE",
);

const distinctTaints: Check = (value) => {
  const seen = new Set<string>();
  return listOf(value).flatMap((taint, index) => {
    const identity = `${textOf(getAt(taint, "key"))}:${textOf(getAt(taint, "effect"))}`;
    return seen.size === seen.add(identity).size ? [{ path: [index], message: `repeats the taint ${identity}` }] : [];
  });
};

const nodeChecks = (config: string): Record<string, Check[]> => ({
  [`${config}.labels`]: [keys(kubernetesKey), values(kubernetesValue)],
  [`${config}.resourceLabels`]: resourceLabels,
  [`${config}.metadata`]: [keys(matching(/^[-\w]{1,127}$/, "up to 127 letters, digits, - and _"))],
  [`${config}.tags`]: [tags],
  [`${config}.taints`]: [
    each(member("key", kubernetesKey)),
    each(member("value", kubernetesValue)),
    each(member("effect", effect)),
    distinctTaints,
  ],
  [`${config}.accelerators`]: [
    each(
      member(
        "acceleratorCount",
        must((count) => count === "" || Number(count) > 0, "at least 1"),
      ),
    ),
  ],
  [`${config}.diskSizeGb`]: [diskSize],
  [`${config}.bootDisk.sizeGb`]: [diskSize],
});

const same = (paths: string[], check: Check): Record<string, Check[]> =>
  Object.fromEntries(paths.map((path) => [path, [check]]));

const CHECKS: Record<Kind, Record<string, Check[]>> = {
  Cluster: {
    ...nodeChecks("nodeConfig"),
    ...same(["version", "nodeVersion", "initialClusterVersion"], version),
    ...same(["locations", "autoscaling.autoprovisioningLocations"], zones),
    ...same(["masterAuthorizedNetworksConfig.cidrBlocks", `${AUTHORIZED_NETWORKS}.cidrBlocks`], networks),
    ...same(["clusterIpv4Cidr", "privateClusterConfig.masterIpv4CidrBlock"], range),
    ...same(
      ["cluster", "node", "services"].map((name) => `ipAllocationPolicy.${name}Ipv4CidrBlock`),
      range,
    ),
    ...same(
      ["network", "subnetwork"],
      matching(/^(.*\/)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/, "a name such as default, or a full path"),
    ),
    minPatches: [patches],
    resourceLabels,
    initialNodeCount: [count],
    "nodePoolAutoConfig.networkTags.tags": [tags],
    "maintenancePolicy.window.maintenanceExclusions": [atMost(20)],
    "maintenancePolicy.window.dailyMaintenanceWindow.startTime": [
      must((time) => "value" in readTimeOfDay(time), 'a time of day in UTC, such as "03:00"'),
    ],
  },
  NodePool: {
    ...nodeChecks("config"),
    ...same(["nodeCount", "initialNodeCount", "upgradeSettings.maxSurge", "upgradeSettings.maxUnavailable"], count),
    ...same(
      ["min", "max", "totalMin", "totalMax"].map((bound) => `autoscaling.${bound}NodeCount`),
      count,
    ),
    version: [version],
    minPatches: [patches],
    locations: [zones],
    "networkConfig.podIpv4CidrBlock": [range],
  },
};

/** Values of the right type that GKE would still refuse. */
export function syntaxFaults(kind: Kind, spec: JsonObject): Finding[] {
  return Object.entries(CHECKS[kind]).flatMap(([path, checks]) => {
    const value = getAt(spec, path);
    if (value === undefined || value === "") return [];
    return checks
      .flatMap((check) => check(value))
      .map((finding) => ({ ...finding, path: ["spec", ...path.split("."), ...finding.path] }));
  });
}
