/** Which pods would fit nowhere. Only what is certain counts as stranded. */
import { groupBy } from "../spec/group-by.ts";
import { type NodeGroup, type PoolNodes, requestsOf } from "./nodes/future.ts";
import { once } from "../spec/once.ts";
import { closest, type Misfit, misfitOf, mostOf, namedBy, placeMisfit } from "./nodes/placement.ts";
import { addTo } from "./snapshot/needs.ts";
import { showAmount } from "./snapshot/quantity.ts";
import type { Amounts, Needs, Node, Pod } from "./snapshot/types.ts";

/** The nodes of a cluster at one point of a plan. */
export interface Layout {
  pools: Map<string, PoolNodes>;
  groups: NodeGroup[];
  /** The pods that must find another node: those of nodes that go, and those that their node would no longer take. */
  moving: Map<Needs, Pod[]>;
}

const misfits = new WeakMap<NodeGroup, Map<Needs, Misfit | "fits">>();

export function misfitIn(needs: Needs, group: NodeGroup): Misfit | undefined {
  const known = once(misfits, group, () => new Map<Needs, Misfit | "fits">());
  const found = once(known, needs, () => misfitOf(needs, group, group.room) ?? "fits");
  return found === "fits" ? undefined : found;
}

const NO_NODES: Misfit = { answer: "no", stage: 0, cause: "no node would be left" };

/** Why a pod fits, or may fit, on no node, even with only the DaemonSets beside it. */
export function misfitAnywhere(needs: Needs, { groups }: Layout): Misfit | undefined {
  if (groups.some((group) => !misfitIn(needs, group))) return undefined;
  return closest(groups.map((group) => misfitIn(needs, group))) ?? NO_NODES;
}

export const managedOn = (nodes: Node[]): Pod[] =>
  nodes.flatMap(({ pods }) => pods.filter(({ role }) => role === "managed"));

const unwelcome = new WeakMap<NodeGroup, Set<Pod>>();

/**
 * The pods that the group's nodes would no longer take. They run on until the next drain, and cannot come back then.
 */
export const unwelcomeIn = (group: NodeGroup): Set<Pod> =>
  once(unwelcome, group, () => {
    const own = [...groupBy(managedOn(group.nodes), ({ needs }) => needs)];
    return new Set(own.flatMap(([needs, pods]) => (misfitIn(needs, group)?.answer === "no" ? pods : [])));
  });

/** `now` is the layout before any step, in which a pod may be unwelcome on its node already. */
export function layoutOf(pools: Map<string, PoolNodes>, now?: Layout): Layout {
  const groups = [...pools.values()].flatMap((each) => each.groups);
  const already = new Set(now?.groups.flatMap((group) => [...unwelcomeIn(group)]));
  const displaced = now ? groups.flatMap((group) => [...unwelcomeIn(group)].filter((pod) => !already.has(pod))) : [];
  const moving = [...[...pools.values()].flatMap(({ emptied }) => managedOn(emptied)), ...displaced];
  return { pools, groups, moving: groupBy(moving, ({ needs }) => needs) };
}

/** What the pods that stay on a node take of it, beside its DaemonSets. */
const usedOn = (node: Node, group: NodeGroup): Amounts =>
  requestsOf(
    node.pods.filter(
      (pod) => !["daemon", "static"].includes(pod.role) && !pod.isPlaceholder && !unwelcomeIn(group).has(pod),
    ),
  );

const used = new WeakMap<NodeGroup, Amounts[]>();
const usedIn = (group: NodeGroup): Amounts[] => once(used, group, () => group.nodes.map((node) => usedOn(node, group)));

/** The most that these nodes can have free, with each autoscaled pool at its ceiling. */
function freeIn(groups: NodeGroup[], resource: string, { pools }: Layout): number {
  let free = 0;
  for (const [pool, own] of groupBy(groups, (group) => group.pool)) {
    let spare = pools.get(pool)?.spare ?? 0;
    for (const group of own) {
      const [room, added] = [Math.max(0, mostOf(group.room, resource)), Math.min(spare, group.spare)];
      spare -= added;
      if (group.coming + added > 0) free += room * (group.coming + added);
      for (const taken of usedIn(group)) free += Math.max(0, room - (taken.get(resource) ?? 0));
    }
  }
  return free;
}

/** Pods that may use the same nodes. */
interface Demand {
  groups: Set<NodeGroup>;
  pods: Pod[];
  requests: Amounts;
}

const counted = (pods: Pod[]): Pod[] => pods.filter(({ isPlaceholder, needs }) => !isPlaceholder && !needs.placedBy);

function demandsOf(layout: Layout): Demand[] {
  const all = [...layout.moving].map(([needs, pods]) => ({
    pods: counted(pods),
    indexes: layout.groups.flatMap((group, index) => (misfitIn(needs, group)?.answer === "no" ? [] : [index])),
  }));
  const placeable = all.filter(({ indexes, pods }) => indexes.length > 0 && pods.length > 0);
  return [...groupBy(placeable, ({ indexes }) => indexes.join()).values()].map((same) => {
    const pods = same.flatMap((each) => each.pods);
    const groups = new Set(same[0]?.indexes.flatMap((index) => layout.groups[index] ?? []));
    return { groups, pods, requests: requestsOf(pods) };
  });
}

/** The pods that ask for more than is free on all the nodes that they may use, each with the cause. */
export function overflowOf(layout: Layout): Map<Pod, string> {
  const demands = demandsOf(layout);
  const choices = [...demands.map(({ groups }) => groups), new Set(demands.flatMap(({ groups }) => [...groups]))];
  const overflow = new Map<Pod, string>();
  for (const choice of choices.toSorted((a, b) => a.size - b.size)) {
    // Pods that overflow a narrower choice are blamed already, and would only drag the others in.
    const within = demands.filter(
      ({ groups, pods }) => [...groups].every((group) => choice.has(group)) && !pods.some((pod) => overflow.has(pod)),
    );
    const asked = within.reduce((total, { requests }) => addTo(total, requests), new Map<string, number>());
    for (const [resource, amount] of asked) {
      const free = freeIn([...choice], resource, layout);
      if (amount <= free) continue;
      const cause = `Together, the pods that must move ask for ${showAmount(resource, amount)}, and the nodes that they may use have ${showAmount(resource, free)} free`;
      for (const pod of within.flatMap(({ pods }) => pods))
        if (pod.needs.requests.get(resource) && !overflow.has(pod)) overflow.set(pod, cause);
    }
  }
  return overflow;
}

/** One node's free room while pods are tried on it. */
interface Bin {
  name?: string;
  free: Map<string, number>;
}

/** The nodes of a group, and the one at which the search goes on, so that full nodes are not tried again and again. */
interface Shelf {
  group: NodeGroup;
  bins: Bin[];
  next: number;
}

function shelvesOf({ groups, pools }: Layout, withSpare: boolean): Shelf[] {
  const spare = new Map([...pools].map(([name, each]) => [name, withSpare ? each.spare : 0]));
  const sharing = groupBy(
    groups.filter((group) => group.spare > 0),
    ({ pool }) => pool,
  );
  return groups.map((group) => {
    const added = Math.min(
      group.spare,
      Math.floor((spare.get(group.pool) ?? 0) / (sharing.get(group.pool)?.length ?? 1)),
    );
    const running = group.nodes.flatMap(({ name, ready }, index) =>
      ready ? [{ name, free: addTo(new Map(group.room.least), usedIn(group)[index] ?? new Map(), -1) }] : [],
    );
    const empty = Array.from({ length: Math.min(group.coming + added, MOST_NODES) }, () => ({
      free: new Map(group.room.least),
    }));
    return { group, bins: [...running, ...empty], next: 0 };
  });
}

/** GKE's limit for a pool in one zone. */
const MOST_NODES = 1000;

/** Puts as many of the pods on the shelf as it has room for, and gives the number that are left. */
function stow(shelf: Shelf, needs: Needs, pods: number): number {
  const { group, bins } = shelf;
  const asked = [...needs.requests].filter(([, amount]) => amount > 0);
  const isChoosy = namedBy(needs).length > 0;
  let left = pods;
  for (let tried = 0; tried < bins.length; tried++) {
    const { name, free } = bins[shelf.next] ?? { free: new Map<string, number>() };
    const room = Math.min(left, ...asked.map(([resource, amount]) => Math.floor((free.get(resource) ?? 0) / amount)));
    if (room > 0 && !(isChoosy && placeMisfit(needs, group, name ?? "new"))) {
      addTo(free, needs.requests, -room);
      left -= room;
    }
    if (left === 0) break;
    shelf.next = (shelf.next + 1) % bins.length;
  }
  return left;
}

/** Whether a simple packing, the largest pods first, finds a node for each pod that surely fits somewhere. */
export function packs(layout: Layout, withSpare: boolean): boolean {
  const sizeOf = ({ requests }: Needs): number => (requests.get("cpu") ?? 0) + (requests.get("memory") ?? 0) / 2 ** 22;
  const moving = [...layout.moving].filter(([needs]) => !misfitAnywhere(needs, layout));
  const shelves = moving.length > 0 ? shelvesOf(layout, withSpare) : [];
  return moving
    .sort(([a], [b]) => sizeOf(b) - sizeOf(a))
    .every(([needs, pods]) => {
      const stowOn = (left: number, shelf: Shelf): number =>
        left > 0 && !misfitIn(needs, shelf.group) ? stow(shelf, needs, left) : left;
      return shelves.reduce(stowOn, counted(pods).length) === 0;
    });
}
