/** What one change of a cluster's pools does to its pods. */
import { groupBy } from "../spec/group-by.ts";
import { clip, getAt } from "../spec/json.ts";
import { blockedBy } from "./budgets.ts";
import type { Findings, Stranded } from "./findings.ts";
import { type Layout, layoutOf, managedOn, misfitAnywhere, overflowOf, packs, unwelcomeIn } from "./fit.ts";
import { type Cluster, futureOf, type Pools, presentOf } from "./nodes/future.ts";
import { once } from "../spec/once.ts";
import type { Misfit } from "./nodes/placement.ts";
import { POOL_LABEL } from "./snapshot/reduce.ts";
import type { Needs, Node, Pod } from "./snapshot/types.ts";
import { drainWarnings } from "./warnings.ts";

export interface PoolChange {
  /** The pools as GKE has them, before this change, and after it. */
  now: Pools;
  before: Pools;
  after: Pools;
  /** Whether GKE may evict the pods of this node. */
  drains: (node: Node) => boolean;
  heedsBudgets: boolean;
  /** The pool that takes the place of a deleted one. */
  successor?: string;
}

export interface Outcome {
  findings: Findings;
  /** Every pod that must move surely has a place on nodes that run, and none is lost. */
  fitsRunningNodes: boolean;
}

const layouts = new WeakMap<Pools, Layout>();
const overflows = new WeakMap<Layout, Map<Pod, string>>();

function layoutAt(cluster: Cluster, pools: Pools, now: Pools): Layout {
  return once(layouts, pools, () =>
    layoutOf(futureOf(cluster, pools), pools === now ? undefined : layoutAt(cluster, now, now)),
  );
}

const overflowAt = (layout: Layout): Map<Pod, string> => once(overflows, layout, () => overflowOf(layout));

/** Says what, if anything, lets GKE make a node of a kind that no pool has. */
function provisionerOf({ live }: Cluster): string | undefined {
  if (getAt(live, "autoscaling.enableNodeAutoprovisioning")) return "auto-provisioning may make a node for it";
  const hasClass = getAt(live, "autoscaling.defaultComputeClassConfig.enabled");
  return hasClass ? "the default compute class may make a node for it" : undefined;
}

function causeOf({ cause, key }: Misfit, { successor }: PoolChange): string {
  return key === POOL_LABEL && successor ? `${cause}, and the new pool is ${successor}` : cause;
}

interface Judged {
  stranded: Map<Pod, string>;
  /** By owner. */
  unsure: Map<string, string>;
}

/** A pod that fitted nowhere before the change, and that the change does not evict, is no worse off. */
function judge(cluster: Cluster, change: PoolChange, drained: Pod[], before: Layout, after: Layout): Judged {
  const { stranded, unsure }: Judged = { stranded: new Map(), unsure: new Map() };
  const [evicted, provisioner] = [new Set(drained), provisionerOf(cluster)];
  const changed = after.groups.filter((group) => !before.groups.includes(group));
  const touched = new Set([...drained, ...managedOn(changed.flatMap(({ nodes }) => nodes))]);
  const adrift = [...after.moving.values(), ...after.groups.map((group) => [...unwelcomeIn(group)])].flat();
  function strand(pod: Pod, cause: string): void {
    const excuse = pod.needs.placedBy ?? provisioner;
    if (excuse) unsure.set(pod.owner, `no pool has a place for it, but ${excuse}`);
    else stranded.set(pod, cause);
  }
  function judgeAlike(needs: Needs, pods: Pod[]): void {
    const misfit = misfitAnywhere(needs, after);
    const isNews = misfit !== undefined && misfit.answer !== misfitAnywhere(needs, before)?.answer;
    for (const pod of pods.filter((each) => isNews || evicted.has(each))) {
      if (misfit?.answer === "no") strand(pod, causeOf(misfit, change));
      else if (misfit)
        unsure.set(pod.owner, needs.placedBy ?? `${misfit.cause}, which the new nodes may or may not offer`);
    }
    const further = needs.placedBy ?? (needs.unmodelled && `it has ${needs.unmodelled}`);
    if (further) for (const { owner } of pods.filter((pod) => touched.has(pod))) once(unsure, owner, () => further);
  }
  for (const [needs, pods] of groupBy([...new Set([...touched, ...adrift])], (pod) => pod.needs))
    judgeAlike(needs, pods);
  const overflow = overflowAt(after);
  for (const [pod, cause] of overflow) if (evicted.has(pod) || !overflowAt(before).has(pod)) strand(pod, cause);
  return { stranded, unsure };
}

function byOwner(stranded: Map<Pod, string>): Stranded[] {
  return [...groupBy([...stranded], ([{ owner }]) => owner)]
    .map(([owner, own]) => ({ owner, pods: own.length, cause: clip(own[0]?.[1] ?? "", 400) }))
    .sort((a, b) => (a.owner < b.owner ? -1 : 1));
}

const TIGHT = "The fit is tight: the pods that must move may not all find room";
const AFTER_SCALING = "Some pods that must move stay Pending until the autoscaler has added nodes";

export function checkChange(cluster: Cluster, change: PoolChange): Outcome {
  const { snapshot } = cluster;
  const [before, after] = [layoutAt(cluster, change.before, change.now), layoutAt(cluster, change.after, change.now)];
  const nodes = [...presentOf(cluster).nodes.values()].flat().filter(change.drains);
  const evicted = nodes.flatMap(({ pods }) => pods.filter(({ role }) => role === "managed" || role === "bare"));
  const { stranded, unsure } = judge(cluster, change, managedOn(nodes), before, after);
  const owners = byOwner(stranded);
  for (const { owner } of owners) unsure.delete(owner);
  const runs = packs(after, false);
  const room = runs || overflowAt(after).size > 0 ? [] : [packs(after, true) ? AFTER_SCALING : TIGHT];
  const unlisted = snapshot.webhooks || evicted.length === 0 ? [] : ["admission webhooks, which could not be listed"];
  const findings: Findings = {
    checked: true,
    stranded: owners,
    blocked: change.heedsBudgets ? blockedBy(snapshot, evicted) : [],
    warnings: [...room, ...drainWarnings({ snapshot, evicted, after })],
    notChecked: [...[...unsure].map(([owner, why]) => clip(`${owner}: ${why}`, 500)).sort(), ...unlisted],
  };
  const losesNone = evicted.every(({ role }) => role === "managed");
  return { findings, fitsRunningNodes: runs && losesNone && stranded.size + unsure.size === 0 };
}
