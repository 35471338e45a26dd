/** Turns Terraform's clusters and pools into native ones. */
import { withoutFaults } from "../../fields/chosen.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { getAt, type JsonObject, listOf, objectOf, textOf, without } from "../../spec/json.ts";
import { clusterName, DEFAULT_POOL, formatName, isZone, type ResourceId, splitName } from "../../spec/names.ts";
import { addCluster, type Candidate, type Clusters, newCandidate, setPolicy, sourceOf } from "../objects/candidate.ts";
import { clusterIdOf, type Naming, poolIdOf } from "../objects/identity.ts";
import { fail, type Input, type Item, valueAt, warn } from "../objects/item.ts";
import { mendScalars } from "../objects/scalars.ts";
import { addOwnZone, settleAsProvider } from "../provider/settle.ts";
import { translate } from "../translation/translate.ts";
import { isInUse, settingsOf, TERRAFORM_FIELDS } from "./fields.ts";
import type { Resource } from "./resources.ts";
import { asLiveCluster, clusterFromState, NOT_LIVE, poolFromState } from "./state-spec.ts";
import { type Mark, SENSITIVE, UNKNOWN, withoutMarked } from "./withheld.ts";

const WITH_STATE = "pass the state too, as a second -f";

const WITHHELD: Record<Mark, string> = {
  [SENSITIVE]: "left out, since it is sensitive; GKE keeps what it has, and create: false is set",
  [UNKNOWN]: `left out, since the plan does not know it yet, and create: false is set; ${WITH_STATE}`,
};

function itemOf(input: Input, { file, address, kind }: Resource): Item {
  const node = { node: undefined, line: 1, lineAt: (): number => 1 };
  return { input, file, line: 1, address, root: {}, node, group: "terraform", kind, failed: false };
}

/** A state's `id` has the whole name. Before provider 3 wrote it so, and in a plan, the attributes have its parts. */
function namingOf({ names }: Resource): Naming & { cluster?: string } {
  const id = splitName(names.id ?? "");
  return {
    name: { value: id ? (id.pool ?? id.cluster) : names.name, place: ["name"] },
    project: { value: id?.project ?? names.project, place: ["project"] },
    location: { value: id?.location ?? names.location, place: ["location"] },
    cluster: id ? clusterName(id) : names.cluster,
  };
}

function idOf(item: Item, resource: Resource, clusters: Clusters, parent?: Item): ResourceId | undefined {
  const naming = namingOf(resource);
  const unknown = (key: string): undefined => fail(item, [key], `the plan does not know it yet; ${WITH_STATE}`);
  if (!resource.state && !naming.name.value) return unknown("name");
  if (resource.kind === "Cluster") return clusterIdOf(item, naming);
  if (!resource.state && !parent && !naming.cluster) return unknown("cluster");
  return poolIdOf(item, parent ?? { value: naming.cluster, place: ["cluster"] }, naming, clusters);
}

/** A resource that lacks a setting must not be created from its manifest, as it would come up without it. */
function translateValues(candidate: Candidate, values: JsonObject): void {
  const { item } = candidate;
  item.root = withoutMarked(values, (place, mark) => {
    warn(item, place, WITHHELD[mark]);
    setPolicy(candidate, "create", false, place);
  });
  candidate.spec = translate(
    {
      candidate,
      table: TERRAFORM_FIELDS,
      resolve: () => undefined,
      onUnknown(place) {
        if (isInUse(String(place.at(-1)), valueAt(item, place)))
          warn(item, place, "left out: GKE's v1 API has no such field here, and GKE keeps what it has");
      },
    },
    [],
  );
}

/** Switches that the provider leaves out: its block for Google Groups is there whether they are on or off. */
function withoutEmptyGroup(spec: JsonObject): JsonObject {
  return getAt(spec, "authenticatorGroupsConfig.securityGroup") ? spec : without(spec, "authenticatorGroupsConfig");
}

const isAutoscaled = ({ autoscaling }: JsonObject): boolean =>
  listOf(autoscaling).length > 0 || autoscaling === SENSITIVE;
const hasOwnSize = (values: JsonObject): boolean => !isAutoscaled(values) && values.ignore_node_count_changes !== true;

/** The provider caches instance groups over a resize, and counts 0 if it finds none. GKE's own count then says otherwise. */
function sizeOf(item: Item, state: JsonObject): JsonObject {
  const { node_count: size, initial_node_count: recorded } = state;
  if (!hasOwnSize(state) || typeof size !== "number") return {};
  if (size === recorded || !recorded) return { nodeCount: size };
  warn(
    item,
    ["node_count"],
    "left out: initial_node_count differs, so the pool's size is in doubt; set nodeCount yourself",
  );
  return {};
}

/** `live` holds each cluster that was read from a state, for the values that its pools inherit. */
function specFromState(candidate: Candidate, state: JsonObject, live: Map<string, JsonObject>): JsonObject {
  const { id, kind, item } = candidate;
  translateValues(candidate, without(settingsOf(state), ...NOT_LIVE[kind]));
  addOwnZone(candidate);
  const translated = withoutEmptyGroup(objectOf(mendScalars(candidate)));
  if (!id) return {};
  const cluster = clusterName(id);
  if (kind === "NodePool") return { ...sizeOf(item, state), ...poolFromState(translated, live.get(cluster) ?? {}) };
  // The provider leaves a zonal cluster's own zone out, and a pool that is only there is not pinned to it.
  live.set(cluster, { ...(isZone(id.location) && { locations: [id.location] }), ...asLiveCluster(translated) });
  return clusterFromState(cluster, translated, state);
}

function specFromCode(candidate: Candidate, { state, configured = {} }: Resource): JsonObject {
  const settings = settingsOf(configured);
  translateValues(candidate, hasOwnSize({ ...configured, ...state }) ? settings : without(settings, "node_count"));
  settleAsProvider(candidate);
  return withoutEmptyGroup(objectOf(candidate.spec));
}

/** GKE may hold what a spec cannot say. A mistake in code alone stays an error. */
function dropFaults(candidate: Candidate): void {
  if (!candidate.id) return;
  const { spec, dropped } = withoutFaults(formatName(candidate.id), objectOf(mendScalars(candidate)));
  for (const { path, message } of dropped) warn(candidate.item, sourceOf(candidate, path), `left out: ${message}`);
  candidate.spec = spec;
}

function readPolicy(candidate: Candidate, values: JsonObject): void {
  const { deletion_protection: isProtected, deletion_policy: policy } = values;
  const set = (onDelete: string, key: string): void => setPolicy(candidate, "onDelete", onDelete, [key]);
  if (isProtected === true) set("refuse", "deletion_protection");
  else if (policy === "ABANDON" || policy === "PREVENT")
    set(policy === "ABANDON" ? "abandon" : "refuse", "deletion_policy");
  else if (isProtected === false) set("delete", "deletion_protection");
  if (values.remove_default_node_pool === true && !isAutopilot(candidate.spec))
    setPolicy(candidate, "removeDefaultPool", true, ["remove_default_node_pool"]);
}

/** A cluster's `node_pool` only mirrors GKE, so the pools in it are not declared. Someone should know of those left over. */
function warnOfOtherPools({ item, id, spec }: Candidate, state: JsonObject, declared: Set<string>): void {
  if (!id || isAutopilot(spec)) return;
  const isCovered =
    state.remove_default_node_pool === true || getAt(spec, "initialNodeCount") || getAt(spec, "nodeConfig");
  const others = listOf(state.node_pool)
    .map((pool) => textOf(getAt(pool, "name")))
    .filter((pool) => /^(?!nap-)[a-z]/.test(pool) && !(pool === DEFAULT_POOL && isCovered))
    .filter((pool) => !declared.has(formatName({ ...id, pool })));
  if (others.length === 0) return;
  const command = `gker import ${clusterName(id)}`;
  warn(
    item,
    ["node_pool"],
    `these pools have no resource in the input, and stay unmanaged: ${others.join(", ")}; \`${command}\` prints them`,
  );
}

/** A candidate for each resource, in their order. `others` are those of the input's manifests. */
export function terraformCandidates(
  input: Input,
  resources: Resource[],
  others: Candidate[],
): Map<Resource, Candidate> {
  const clusters: Clusters = { ids: new Map(), byName: new Map() };
  const live = new Map<string, JsonObject>();
  const made = new Map<Resource, Candidate>();
  const clustersFirst = resources.toSorted((a, b) => Number(a.kind === "NodePool") - Number(b.kind === "NodePool"));
  for (const resource of clustersFirst) {
    const { kind, state, configured, parent, instance } = resource;
    const item = itemOf(input, resource);
    const candidate = newCandidate(item, kind, idOf(item, resource, clusters, parent && made.get(parent)?.item));
    if (kind === "Cluster") addCluster(clusters, item, candidate.id);
    candidate.spec = configured ? specFromCode(candidate, resource) : specFromState(candidate, state ?? {}, live);
    if (state) dropFaults(candidate);
    readPolicy(candidate, instance?.values ?? {});
    made.set(resource, candidate);
  }
  const declared = new Set([...made.values(), ...others].flatMap(({ id }) => (id ? [formatName(id)] : [])));
  for (const [{ kind, state }, candidate] of made)
    if (kind === "Cluster" && state) warnOfOtherPools(candidate, state, declared);
  return new Map(
    resources.flatMap((resource) => (made.has(resource) ? [[resource, made.get(resource) as Candidate]] : [])),
  );
}
