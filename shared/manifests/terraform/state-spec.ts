/** A state does not say what was configured, so it is read as GKE's own message, of which `import`'s choice is kept. */
import { clusterSpec, poolSpec } from "../../fields/chosen.ts";
import { prune } from "../../fields/desired.ts";
import { baseOf } from "../../fields/observed.ts";
import {
  getAt,
  isObject,
  type Json,
  type JsonObject,
  isEmptyObject,
  setOwn,
  objectOf,
  setAt,
  textOf,
  without,
} from "../../spec/json.ts";
import type { Kind } from "../../spec/names.ts";
import { hasPrefix, isFloor, minorName, minorOf } from "../../spec/versions.ts";

/** A cluster's copy of one of its pools, and what says nothing of the resource as it runs now. */
export const NOT_LIVE: Record<Kind, string[]> = {
  Cluster: ["node_config", "node_version", "initial_node_count", "min_master_version"],
  NodePool: ["version", "node_count"],
};

/** A state has 0 where GKE left a number out. */
function withoutZeros(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutZeros);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, member]) => member !== 0);
  return Object.fromEntries(entries.map(([key, member = null]) => [key, withoutZeros(member)]));
}

/** GKE has a network's short name at the top, and its path in `networkConfig`. The provider stores the path. */
export function asLiveCluster(translated: JsonObject): JsonObject {
  return ["network", "subnetwork"].reduce(
    (live, field) => {
      const path = textOf(live[field]);
      return path.includes("/")
        ? { ...setAt(live, ["networkConfig", field], path), [field]: path.split("/").at(-1) }
        : live;
    },
    objectOf(withoutZeros(translated)),
  );
}

/** `import` takes a missing field for one that is off. In a state it may be newer than the provider, or withheld. */
const onlyStated = (kind: Kind, spec: JsonObject, translated: JsonObject): JsonObject =>
  statedIn(spec, [baseOf(kind, translated), translated]);

/** The values that one of `sources` has at the same path. A block that loses all its values goes too. */
function statedIn(block: JsonObject, sources: (Json | undefined)[]): JsonObject {
  const kept: JsonObject = {};
  for (const [key, value] of Object.entries(block)) {
    const stated = sources.map((source) => getAt(source, [key]));
    if (value === undefined || stated.every((each) => each === undefined)) continue;
    const rest = isObject(value) ? statedIn(value, stated) : value;
    if (!isEmptyObject(rest) || isEmptyObject(value)) setOwn(kept, key, rest);
  }
  return kept;
}

/** The team's floor while the cluster still runs it, and otherwise the minor that it runs. */
function versionOf({ min_master_version: floor, master_version: running }: JsonObject): JsonObject {
  const [wanted, live] = [textOf(floor), textOf(running)];
  if (!isFloor(live)) return {};
  return { version: isFloor(wanted) && hasPrefix(live, wanted) ? wanted : minorName(minorOf(live)) };
}

export function clusterFromState(resource: string, translated: JsonObject, values: JsonObject): JsonObject {
  const spec = onlyStated("Cluster", clusterSpec(resource, asLiveCluster(translated)), translated);
  return { ...versionOf(values), ...spec };
}

/** GKE never returns the first. The provider stores the second as false when GKE leaves it out, which means true. */
function withoutGuesses(pool: JsonObject): JsonObject {
  const quota = "config.kubeletConfig.cpuCfsQuota";
  const rest = prune(pool, "networkConfig.createPodRange");
  return getAt(pool, quota) === false ? prune(rest, quota) : rest;
}

/** `cluster` comes from `asLiveCluster`, and is empty if the input lacks the cluster. The result has no `nodeCount` yet. */
export function poolFromState(translated: JsonObject, cluster: JsonObject): JsonObject {
  const known = withoutGuesses(translated);
  return onlyStated("NodePool", without(poolSpec(objectOf(withoutZeros(known)), cluster), "nodeCount"), known);
}
