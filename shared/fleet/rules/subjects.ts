/** What rules judge: each cluster and pool as it runs, and as its spec would leave it. */
import { TO_BE_CREATED } from "../../cel/messages.ts";
import { desiredOf, withCurrentNames } from "../../fields/desired.ts";
import { baseOf, poolsOf } from "../../fields/observed.ts";
import { afterChanges } from "../../fields/overlay.ts";
import { versionOf } from "../../plan/upgrade/floor.ts";
import { firstPoolSpec, managedDefaultPool, startsWithDefaultPool } from "../../plan/cluster/default-pool.ts";
import type { ControllerState } from "../../plan/core/controller-state.ts";
import { NO_CONTROLS } from "../../plan/core/controls.ts";
import { type EffectiveSpec, effectiveSpecs, isWanted, type RawSpec } from "../../plan/core/effective-spec.ts";
import { clusterDocument, liveNameOf, livePoolOf, type PlanInput, poolDocuments } from "../../plan/core/input.ts";
import { TIMING } from "../../plan/core/timing.ts";
import { poolBody } from "../../plan/pool/body.ts";
import { compare } from "../../plan/update/comparison.ts";
import { asManagedCluster, asManagedPool, type ManagedResource } from "../../plan/update/managed-resource.ts";
import { floorOf } from "../../plan/upgrade/path.ts";
import { DEPRECATED_ALIASES, type DeprecatedAlias, IP_ENDPOINTS } from "../../spec/aliases.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { fieldAt, specMessage } from "../../spec/descriptor.ts";
import { getAt, type Json, type JsonObject, objectOf, setAt, textOf } from "../../spec/json.ts";
import { DEFAULT_POOL, idOf, type Kind, poolName } from "../../spec/names.ts";
import { meetsFloor } from "../../spec/versions.ts";

export interface Subject {
  /** A replaced pool has its document's name. */
  resource: string;
  /** A document that is not absent describes the resource. */
  managed: boolean;
  /** The labels of the resource's documents. A cluster that has none goes by its resource labels in GKE. */
  labels: JsonObject;
  /** None if the resource does not exist yet. */
  live?: JsonObject;
  /** None if the resource is to be deleted. This is the very same object as `live` if the spec changes nothing. */
  declared?: JsonObject;
}

/** All that is known of one cluster. */
export interface ClusterFacts {
  cluster: string;
  live: JsonObject | undefined;
  specs: RawSpec[];
  state: ControllerState;
}

function deprecatedValue(
  kind: Kind,
  { deprecated, convert }: DeprecatedAlias,
  current: Json,
  live?: JsonObject,
): Json | undefined {
  if (!convert) return current;
  const field = fieldAt(specMessage(kind), deprecated.split("."));
  const choices = field?.type === "enum" ? field.values.slice(1) : field?.type === "bool" ? [true, false] : [current];
  return [getAt(live, deprecated) ?? [], choices].flat().find((choice) => convert(choice) === current);
}

/** A rule must see a setting whether it asks by the current name or the deprecated one. */
function withBothNames(kind: Kind, value: JsonObject, live?: JsonObject): JsonObject {
  return DEPRECATED_ALIASES[kind].reduce((both, alias) => {
    const current = getAt(value, alias.current);
    return current === undefined ? both : setAt(both, alias.deprecated, deprecatedValue(kind, alias, current, live));
  }, value);
}

const asItRuns = (kind: Kind, live: JsonObject): JsonObject =>
  withBothNames(kind, withCurrentNames(live, DEPRECATED_ALIASES[kind]), live);

/** Nothing if the spec changes nothing. */
function asChanged(managed: ManagedResource, state: ControllerState): JsonObject | undefined {
  const { kind, live, desired } = managed;
  const { mutable, immutable } = compare(managed, state);
  const [floor = "", size] = [floorOf(managed), getAt(live, "autoscaling.enabled") ? undefined : desired.nodeCount];
  const steered = {
    ...(!meetsFloor(versionOf(managed), floor) && { [managed.pool ? "version" : "currentMasterVersion"]: floor }),
    ...(size !== undefined && size !== (live.initialNodeCount ?? 0) && { initialNodeCount: size }),
  };
  if (mutable.length + immutable.length + Object.keys(steered).length === 0) return undefined;
  const changed = afterChanges(specMessage(kind), baseOf(kind, live), [...mutable, ...immutable]);
  return withBothNames(kind, { ...changed, ...steered }, live);
}

/** A new cluster has these two values unless its spec says otherwise, and most rules depend on them. */
const NEW_CLUSTER = { "autopilot.enabled": false, [`${IP_ENDPOINTS}.enabled`]: true };

function newCluster({ resource, written }: EffectiveSpec): JsonObject {
  const { cluster: name, location } = idOf(resource);
  const desired = desiredOf("Cluster", written);
  const known = Object.entries(NEW_CLUSTER).reduce(
    (all, [path, value]) => setAt(all, path, getAt(all, path) ?? value),
    desired,
  );
  const short = (path: Json | undefined): string | undefined => textOf(path).split("/").at(-1) || undefined;
  const names = { name, location, network: short(desired.network), subnetwork: short(desired.subnetwork) };
  const version = meetsFloor(textOf(desired.version), "1.0") ? desired.version : undefined;
  return withBothNames("Cluster", { ...known, ...names, currentMasterVersion: version, [TO_BE_CREATED]: true });
}

function newPool(name: string, spec: JsonObject): JsonObject {
  const body = withCurrentNames(poolBody(name, spec), DEPRECATED_ALIASES.NodePool);
  const version = meetsFloor(textOf(spec.version), "1.0") ? spec.version : undefined;
  return withBothNames("NodePool", { ...body, version, [TO_BE_CREATED]: true });
}

type Part = Omit<Subject, "labels">;

function livePools(input: PlanInput, cluster: JsonObject): Part[] {
  const { state } = input;
  const own = clusterDocument(input);
  const defaultPool = own && isWanted(own) ? managedDefaultPool(input, own, cluster) : undefined;
  const documents = new Map(poolDocuments(input).map((document) => [liveNameOf(state, document), document]));
  return poolsOf(cluster).map((pool) => {
    const [name, live] = [textOf(pool.name), asItRuns("NodePool", pool)];
    const document = documents.get(name);
    const resource = document?.resource ?? poolName(input.cluster, name);
    if (document?.absent) return { resource, managed: false, live };
    const managed = document ? asManagedPool(input, document, pool, cluster) : name === DEFAULT_POOL && defaultPool;
    return { resource, managed: Boolean(managed), live, declared: (managed && asChanged(managed, state)) || live };
  });
}

function poolParts(input: PlanInput): Part[] {
  const {
    state,
    observation: { cluster },
  } = input;
  const own = clusterDocument(input);
  if (isAutopilot(cluster ?? own?.written)) return [];
  const missing = poolDocuments(input).filter(
    (document) => isWanted(document) && !livePoolOf(state, document, cluster),
  );
  const first =
    !cluster && own && startsWithDefaultPool(input, own) ? [{ pool: DEFAULT_POOL, written: firstPoolSpec(own) }] : [];
  return [
    ...(cluster ? livePools(input, cluster) : []),
    ...[...first, ...missing].map(({ pool = "", written }) => ({
      resource: poolName(input.cluster, pool),
      managed: true,
      declared: newPool(pool, written),
    })),
  ];
}

function clusterPart(input: PlanInput, pools: Part[]): Part {
  const { cluster: resource, observation, state } = input;
  const own = clusterDocument(input);
  const managed = own !== undefined && !own.absent;
  const nodePools = pools.flatMap(({ declared }) => (declared ? [declared] : []));
  if (!observation.cluster)
    return { resource, managed, declared: own && isWanted(own) ? { ...newCluster(own), nodePools } : undefined };
  const running = asItRuns("Cluster", observation.cluster);
  const live = { ...running, nodePools: pools.flatMap((pool) => (pool.live ? [pool.live] : [])) };
  if (own?.absent) return { resource, managed, live };
  const changed = own && asChanged(asManagedCluster(own, observation.cluster), state);
  const isSame = !changed && pools.every((pool) => pool.declared === pool.live);
  return { resource, managed, live, declared: isSame ? live : { ...(changed ?? running), nodePools } };
}

/** The cluster, and then its pools. Autopilot's pools are GKE's own, and are left out. */
export function subjectsOf({ cluster, live, specs, state }: ClusterFacts): [Subject, ...Subject[]] {
  const documents = effectiveSpecs(cluster, specs, NO_CONTROLS, false, 0);
  const input = {
    cluster,
    documents,
    controls: NO_CONTROLS,
    observation: { cluster: live },
    state,
    now: 0,
    timing: TIMING,
  };
  const declared = new Map(specs.map(({ resource, data }) => [resource, objectOf(data.labels)]));
  const common = declared.get(cluster) ?? objectOf(live?.resourceLabels);
  const labelled = (part: Part): Subject => ({ ...part, labels: { ...common, ...declared.get(part.resource) } });
  const pools = poolParts(input);
  return [labelled(clusterPart(input, pools)), ...pools.map(labelled)];
}
