/** The nodes that a cluster will have once its pools have changed. A live node is preferred to any prediction. */
import { poolsOf } from "../../fields/observed.ts";
import { isSystemTaint, machineTypeOf } from "../../fields/taints.ts";
import { groupBy } from "../../spec/group-by.ts";
import { getAt, type JsonObject, listOf, objectOf, stableText, textOf, without } from "../../spec/json.ts";
import { once } from "../../spec/once.ts";
import { type NodeKind, placeMisfit } from "./placement.ts";
import { addTo } from "../snapshot/needs.ts";
import type { Amounts, Node, Pod, Snapshot, Taint } from "../snapshot/types.ts";
import { estimatedRoom, type Machine, measuredBy, type Room, sizingOf } from "./allocatable.ts";
import {
  declaredLabels,
  declaredTaints,
  HOSTNAME,
  isLasting,
  isSystemLabel,
  predictedLabels,
  showTaint,
  systemTaints,
  zoneLabels,
} from "./labels.ts";

/** A pool as some steps leave it. A pool that the steps leave alone is the same object from step to step. */
export interface FuturePool {
  /** GKE's message. */
  pool: JsonObject;
  /** The nodes of each zone, where a step sets that or GKE's count can be trusted. */
  perZone?: number;
  /** A step sets the pool's size, so it may have fewer nodes than now. */
  resized?: boolean;
  /** A step lowers the pool's ceiling. */
  capped?: boolean;
  recreated?: boolean;
}

/** By name. A pool that is deleted is missing. */
export type Pools = ReadonlyMap<string, FuturePool>;

export interface Cluster {
  snapshot: Snapshot;
  /** The cluster as GKE has it now. */
  live: JsonObject;
  machineOf(type: string): Machine | undefined;
}

export interface NodeGroup extends NodeKind {
  pool: string;
  /** The room on one node, beside its DaemonSets. */
  room: Room;
  /** The nodes that stay, with their pods. */
  nodes: Node[];
  /** The empty nodes that will be there. */
  coming: number;
  /** The further nodes that the autoscaler may add. */
  spare: number;
}

/** What becomes of one pool's nodes. */
export interface PoolNodes {
  groups: NodeGroup[];
  /** The most nodes that the autoscaler may add in all the pool's zones together. */
  spare: number;
  /** The live nodes whose pods must find a place anew. Where GKE picks nodes at random, that is all of them. */
  emptied: Node[];
}

/** What is worked out once for a snapshot. */
interface Present {
  nodes: Map<string, Node[]>;
  pools: Map<string, JsonObject>;
  /** The labels that a person or an operator has put on nodes. New nodes get them only if that happens again. */
  addedLabels: Set<string>;
  /** Declared taints that no node of their pool has, since an agent removes them once it runs. */
  startupTaints: Set<string>;
  futures: WeakMap<FuturePool, PoolNodes>;
}

const presents = new WeakMap<Cluster, Present>();

export const presentOf = (cluster: Cluster): Present =>
  once(presents, cluster, () => {
    const nodes = groupBy(cluster.snapshot.nodes, ({ pool }) => pool);
    const pools = new Map(poolsOf(cluster.live).map((pool) => [textOf(pool.name), pool]));
    const [addedLabels, startupTaints] = [new Set<string>(), new Set<string>()];
    for (const [name, own] of nodes) {
      const declared = new Map(declaredLabels(pools.get(name)));
      for (const { labels } of own)
        for (const key of labels.keys()) if (!declared.has(key) && !isSystemLabel(key)) addedLabels.add(key);
      const shown = new Set(own.flatMap(({ taints }) => taints.map(({ key }) => key)));
      for (const taint of declaredTaints(pools.get(name)))
        if (!shown.has(taint.key)) startupTaints.add(showTaint(taint));
    }
    return { nodes, pools, addedLabels, startupTaints, futures: new WeakMap() };
  });

export const requestsOf = (pods: Pod[]): Map<string, number> =>
  pods.reduce((total, { needs }) => addTo(total, needs.requests), new Map<string, number>());

const takenBy = ({ pods }: Pick<Node, "pods">, ...roles: Pod["role"][]): Amounts =>
  requestsOf(pods.filter(({ role }) => roles.includes(role)));

function less({ least, most, isOpen }: Room, surely: Amounts, perhaps: Amounts = surely): Room {
  const known = (side: Amounts, taken: Amounts): Amounts =>
    new Map([...side].map(([resource, amount]) => [resource, amount - (taken.get(resource) ?? 0)]));
  return { least: known(least, perhaps), most: known(most, surely), isOpen };
}

/** A node first pays for its static pods, and for each DaemonSet whose template fits its labels and taints. */
function besideDaemons({ snapshot }: Cluster, kind: NodeKind, whole: Room, like: Node | undefined): Room {
  const [surely, perhaps] = [new Map(like && takenBy(like, "static")), new Map(like && takenBy(like, "static"))];
  const taints = kind.taints.filter(isLasting);
  for (const needs of snapshot.daemonSets) {
    const answer = placeMisfit(needs, { ...kind, taints, names: new Set(), renamed: true })?.answer ?? "yes";
    const isTooLarge = [...needs.requests].some(([name, amount]) => amount > (whole.most.get(name) ?? Infinity));
    if (answer === "yes" && !isTooLarge) addTo(surely, needs.requests);
    if (answer !== "no") addTo(perhaps, needs.requests);
  }
  return less(whole, surely, perhaps);
}

const wholeOf = ({ allocatable }: Node): Room => ({ least: allocatable, most: allocatable });

/** All of a pool's settings that GKE's own labels may depend on. */
const hardwareOf = (pool: JsonObject | undefined): string =>
  stableText([pool?.maxPodsConstraint, pool?.networkConfig, without(objectOf(pool?.config), "labels", "taints")]);

const schedulingOf = (pool: JsonObject | undefined): string =>
  stableText([getAt(pool, "config.labels"), declaredTaints(pool)]);

const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", value: "", effect: "NoSchedule" };

/** The live nodes that stay, with the labels and taints that their pool is given in place. */
function keptGroups(cluster: Cluster, name: string, future: FuturePool, nodes: Node[]): NodeGroup[] {
  const { pools, addedLabels, startupTaints } = presentOf(cluster);
  const [old, { pool, recreated = false }] = [pools.get(name), future];
  const [dropped, oldTaints] = [new Map(declaredLabels(old)), declaredTaints(old).map(showTaint)];
  const added = declaredTaints(pool).filter(
    (each) => !oldTaints.includes(showTaint(each)) && !startupTaints.has(showTaint(each)),
  );
  const removed = oldTaints.filter((each) => !declaredTaints(pool).map(showTaint).includes(each));
  const declared = new Map(declaredLabels(pool));
  const isUnsure = (key: string): boolean => recreated && addedLabels.has(key) && !declared.has(key);
  // GKE cordons nodes while it works on their pool. Any other cordon is a person's.
  const isCordoned = (node: Node): boolean => node.cordoned && !recreated && old?.status !== "RECONCILING";
  const taintsOn = (node: Node): Taint[] => [
    ...[...node.taints.filter((each) => !removed.includes(showTaint(each))), ...added].filter(isLasting),
    ...(isCordoned(node) ? [CORDON] : []),
  ];
  const own = (node: Node): [string, string][] =>
    [...node.labels].filter(([key]) => key !== HOSTNAME && !dropped.has(key));
  const keyOf = (node: Node): string =>
    JSON.stringify([
      own(node),
      taintsOn(node),
      [...node.allocatable],
      Array.from(takenBy(node, "daemon", "static"), String).sort(),
    ]);
  return [...groupBy(nodes, keyOf).values()].flatMap((alike) =>
    alike.slice(0, 1).map((first): NodeGroup => {
      const labels = new Map([...(first.zone ? zoneLabels(first.zone) : []), ...own(first), ...declared]);
      const names = new Set(alike.flatMap((node) => [node.name]));
      const kind = { labels, isUnsure, names, renamed: recreated, taints: taintsOn(first) };
      const room =
        schedulingOf(old) === schedulingOf(pool)
          ? less(wholeOf(first), takenBy(first, "daemon", "static"))
          : besideDaemons(cluster, kind, wholeOf(first), first);
      return { ...kind, pool: name, room, nodes: alike, coming: 0, spare: 0 };
    }),
  );
}

/** The nodes that a pool has yet to get in one zone. `former` are live nodes that may keep their names among them. */
function freshGroup(
  cluster: Cluster,
  pool: JsonObject,
  zone: string,
  former: Node[],
): Omit<NodeGroup, "coming" | "spare"> {
  const { nodes, pools, addedLabels, startupTaints } = presentOf(cluster);
  const name = textOf(pool.name);
  const twin = hardwareOf(pools.get(name)) === hardwareOf(pool) ? nodes.get(name)?.[0] : undefined;
  const predicted = predictedLabels(pool, zone);
  const dropped = new Map(declaredLabels(pools.get(name)));
  const copied = [...(twin?.labels ?? [])].filter(
    ([key]) => isSystemLabel(key) && key !== HOSTNAME && !dropped.has(key),
  );
  const all = [...predicted, ...copied, ...zoneLabels(zone), ...declaredLabels(pool)];
  const labels = new Map(all.flatMap(([key, value]) => (value === undefined ? [] : [[key, value] as const])));
  const isUnsure = (key: string): boolean => !predicted.has(key) && (isSystemLabel(key) ? !twin : addedLabels.has(key));
  // Whether GKE tainted a GPU pool was decided at its creation.
  const gkes = twin
    ? twin.taints.filter(({ key }) => systemTaints(pool, [{}]).some((each) => each.key === key))
    : systemTaints(pool, [...pools.values()]);
  // GKE may list its own taints among the declared ones, and drops them with the machine that they were for.
  const isLeftOver = ({ key }: Taint): boolean =>
    isSystemTaint(key, pools.get(name) ?? {}) && !isSystemTaint(key, pool);
  const declared = declaredTaints(pool).filter((each) => !startupTaints.has(showTaint(each)) && !isLeftOver(each));
  const taints = [...declared, ...gkes].filter(isLasting);
  const kind = { labels, isUnsure, names: new Set(former.map((node) => node.name)), renamed: true, taints };
  const sized =
    twin ??
    [...pools].flatMap(([other, each]) => (sizingOf(each) === sizingOf(pool) ? (nodes.get(other)?.[0] ?? []) : []))[0];
  const estimate = estimatedRoom(pool, cluster.live, cluster.machineOf(machineTypeOf(pool)));
  const whole = twin ? wholeOf(twin) : measuredBy(sized?.allocatable, estimate);
  return {
    ...kind,
    pool: name,
    room: besideDaemons(cluster, kind, whole, sized ?? cluster.snapshot.nodes[0]),
    nodes: [],
  };
}

const limitOf = (pool: JsonObject, name: string): number | undefined =>
  getAt(pool, "autoscaling.enabled") ? Number(getAt(pool, ["autoscaling", name]) ?? 0) || undefined : undefined;

export const zonesOf = (pool: JsonObject, live: JsonObject): string[] =>
  [pool.locations, live.locations, [live.location ?? ""]]
    .map(listOf)
    .find((zones) => zones.length > 0)
    ?.map(textOf) ?? [];

function poolNodes(cluster: Cluster, future: FuturePool): PoolNodes {
  const { pool, perZone = 0, resized, capped, recreated } = future;
  const name = textOf(pool.name);
  const { nodes, pools } = presentOf(cluster);
  const [live, old, zones] = [nodes.get(name) ?? [], pools.get(name), zonesOf(pool, cluster.live)];
  const [zoneLimit, totalLimit] = [limitOf(pool, "maxNodeCount"), limitOf(pool, "totalMaxNodeCount")];
  const byZone = groupBy(live, ({ zone }) => zone || (zones[0] ?? ""));
  const lostZones = old ? zonesOf(old, cluster.live).filter((zone) => !zones.includes(zone)) : [];
  const staying = [...byZone].filter(([zone]) => !lostZones.includes(zone)).flatMap(([, own]) => own);
  const isOverTotal = capped === true && staying.length > (totalLimit ?? Infinity);
  const isRebuilt = recreated === true && hardwareOf(old) !== hardwareOf(pool);
  const canGrow = pool.status !== "ERROR";
  const parts = [...new Set([...zones, ...byZone.keys()])].map((zone) => {
    const own = byZone.get(zone) ?? [];
    const wanted = resized ? perZone : Math.max(own.length, canGrow ? perZone : 0);
    const most = capped ? (zoneLimit ?? Infinity) : Infinity;
    const count = lostZones.includes(zone) || isOverTotal ? 0 : Math.min(wanted, most);
    const kept = isRebuilt || count < own.length ? [] : own;
    const spare = canGrow && zones.includes(zone) ? Math.max(0, (totalLimit ?? zoneLimit ?? 0) - count) : 0;
    return { zone, own, kept, count, spare };
  });
  const fresh = parts
    .filter(({ kept, count, spare }) => count - kept.length + spare > 0)
    .map(({ zone, own, kept, count, spare }): NodeGroup => {
      const group = freshGroup(cluster, pool, zone, kept.length > 0 ? [] : own);
      return { ...group, coming: count - kept.length, spare };
    });
  const counted = parts.reduce((total, { count }) => total + count, 0);
  return {
    groups: [
      ...keptGroups(
        cluster,
        name,
        future,
        parts.flatMap(({ kept }) => kept),
      ),
      ...fresh,
    ],
    spare: totalLimit === undefined ? Infinity : Math.max(0, totalLimit - counted),
    emptied: parts.flatMap(({ own, kept }) => (kept.length > 0 ? [] : own)),
  };
}

const NO_POOL: FuturePool = { pool: {} };

/** By pool. Nodes that are of no pool stay as they are, and those of a pool that GKE no longer has are left out. */
export function futureOf(cluster: Cluster, pools: Pools): Map<string, PoolNodes> {
  const present = presentOf(cluster);
  const gone = [...present.pools.keys()].filter((name) => !pools.has(name));
  return new Map<string, PoolNodes>([
    ...[...pools, ["", NO_POOL] as const].map(
      ([name, future]) => [name, once(present.futures, future, () => poolNodes(cluster, future))] as const,
    ),
    ...gone.map((name): [string, PoolNodes] => [
      name,
      { groups: [], spare: 0, emptied: present.nodes.get(name) ?? [] },
    ]),
  ]);
}
