/** What `apply` would do to the documents of one cluster. Nothing here reads or writes. */
import { fullPolicy, type NamedDocument } from "../../spec/document.ts";
import { sameJson } from "../../spec/json.ts";
import { kindOf } from "../../spec/names.ts";
import type { Rule } from "../../spec/rule.ts";
import type { Strategy } from "../../spec/strategy.ts";
import { checkGroup } from "../../spec/validate.ts";
import type { StoredSpec } from "../../store/port.ts";
import type { OrderOptions, OrderWarning } from "./commit-order.ts";
import { type OwnerOptions, ownerConflicts } from "./owners.ts";
import { newDeletions, onDeleteOf } from "./deletions.ts";
import { type RawDocument, validDocument } from "../documents/stored.ts";
import { byCluster, resourcesOf } from "../core/names.ts";
import type { Outcome } from "../core/report.ts";
import type { Conflict } from "../core/result.ts";
import type { ParkedValues } from "../rollouts/planned.ts";
import type { RevertedUpgrade } from "../rollouts/reverted-upgrade.ts";

export interface ApplyOptions extends OwnerOptions, OrderOptions {
  /** Marks absent the owner's stored specs that the input lacks. */
  prune?: boolean;
  /** Refuses an input that newly deletes more clusters and pools than this. */
  maxDeletions?: number;
  /** Lets what the input changes take effect at once, and takes those paths out of every rollout. */
  now?: boolean;
  /** The input's rollout strategies and rules. */
  strategies?: Strategy[];
  rules?: Rule[];
}

export type ApplyWarning =
  | ParkedValues
  | RevertedUpgrade
  | OrderWarning
  /** The pool is not pruned, because its cluster is abandoned and stays in GKE. */
  | { kind: "poolNotPruned"; pool: string }
  /** The cluster is pruned, and `onDelete: refuse` keeps it and its pools in GKE. */
  | { kind: "pruneRefused"; cluster: string }
  /** Deleting these needs approval: a pruned cluster and its pools, or all the pools that a cluster still declares. */
  | { kind: "pruneNeedsApproval"; cluster: string; resources: string[] }
  /** The cluster sets this policy and these changed pools do not. */
  | { kind: "poolsUnguarded"; cluster: string; policy: "approval" | "window"; pools: string[] };

export interface ClusterApply {
  cluster: string;
  stored: StoredSpec[];
  /** The input's documents, with their owner. */
  given: NamedDocument[];
  /** The valid ones among the documents that pruning marks absent. */
  pruned: NamedDocument[];
  /** The owner's documents that the input lacks, under `prune`, whether or not they are absent already. */
  lacking: string[];
  writes: RawDocument[];
  /** What counts toward `maxDeletions`. */
  deletions: string[];
  outcomes: Outcome[];
  conflicts: Conflict[];
  warnings: ApplyWarning[];
}

/**
 * A pruned cluster with `onDelete: abandon` stays in GKE, so its pools are spared: removing its folder must not delete
 * its nodes. For a cluster with `onDelete: refuse`, the planner keeps the pools.
 */
function choosePruned(cluster: string, lacking: StoredSpec[]): { marked: StoredSpec[]; spared: StoredSpec[] } {
  const clusterSpec = lacking.find(({ resource }) => resource === cluster);
  const clusterStays = clusterSpec && validDocument(clusterSpec)?.document.policy?.onDelete === "abandon";
  const present = lacking.filter(({ data }) => data.state !== "absent");
  const isSpared = (spec: StoredSpec): boolean =>
    clusterStays === true &&
    spec !== clusterSpec &&
    fullPolicy(kindOf(spec.resource), validDocument(spec)?.document.policy).onDelete === "delete";
  return { marked: present.filter((spec) => !isSpared(spec)), spared: present.filter(isSpared) };
}

/** A pool inherits its cluster's mode but not its `approval` or `window`, which whoever set those may not expect. */
function unguardedPools(cluster: string, documents: NamedDocument[], changed: NamedDocument[]): ApplyWarning[] {
  const guards = documents.find(({ resource }) => resource === cluster)?.document.policy ?? {};
  return (["approval", "window"] as const).flatMap((policy) => {
    const pools = changed.filter(
      ({ resource, document }) => resource !== cluster && document.policy?.[policy] === undefined,
    );
    if (pools.length === 0 || (guards[policy] ?? "none") === "none") return [];
    return [{ kind: "poolsUnguarded", cluster, policy, pools: resourcesOf(pools) }];
  });
}

/** What keeps the pruned documents from being deleted at once. `remaining` are the cluster's other documents. */
function pruneGuards(cluster: string, pruned: RawDocument[], remaining: NamedDocument[]): ApplyWarning[] {
  const own = pruned.find(({ resource }) => resource === cluster);
  if (own && onDeleteOf(own) === "refuse") return [{ kind: "pruneRefused", cluster }];
  const resources = resourcesOf(pruned.filter((spec) => onDeleteOf(spec) === "delete"));
  const keepsPool = remaining.some(({ resource, document }) => resource !== cluster && document.state !== "absent");
  return resources.length > 0 && (own || !keepsPool) ? [{ kind: "pruneNeedsApproval", cluster, resources }] : [];
}

export function prepareCluster(
  cluster: string,
  given: NamedDocument[],
  stored: StoredSpec[],
  options: ApplyOptions,
): ClusterApply {
  const before = new Map(stored.map(({ resource, data }) => [resource, data]));
  const names = new Set(resourcesOf(given));
  const replaced = stored.filter(({ resource }) => names.has(resource));
  const others = stored.filter(({ resource }) => !names.has(resource));
  const lacking = options.prune ? others.filter(({ data }) => data.owner === options.owner) : [];
  const { marked, spared } = choosePruned(cluster, lacking);
  const absent = marked.map(({ resource, data }) => ({ resource, data: { ...data, state: "absent" } }));
  const pruned = absent.flatMap((spec) => validDocument(spec) ?? []);
  const kept = others.filter((spec) => !marked.includes(spec)).flatMap((spec) => validDocument(spec) ?? []);
  const changed = given.filter(({ resource, document }) => !sameJson(document, before.get(resource)));
  const resultOf = (each: NamedDocument): Outcome["result"] =>
    !before.has(each.resource) ? "created" : changed.includes(each) ? "configured" : "unchanged";
  const groupFaults = checkGroup(byCluster([...given, ...pruned, ...kept]));
  const writes = [...changed.map(({ resource, document }) => ({ resource, data: document })), ...absent];
  return {
    cluster,
    stored,
    given,
    pruned,
    lacking: resourcesOf(lacking),
    writes,
    deletions: newDeletions(cluster, stored, writes),
    outcomes: byCluster([
      ...given.map((each): Outcome => ({ resource: each.resource, result: resultOf(each) })),
      ...absent.map(({ resource }): Outcome => ({ resource, result: "pruned" })),
    ]),
    conflicts: [
      ...ownerConflicts(replaced, options),
      ...groupFaults.map(({ resource, finding }): Conflict => ({ kind: "invalidGroup", resource, finding })),
    ],
    warnings: [
      ...spared.map(({ resource }): ApplyWarning => ({ kind: "poolNotPruned", pool: resource })),
      ...pruneGuards(cluster, absent, [...given, ...kept]),
      ...unguardedPools(cluster, [...given, ...kept], changed),
    ],
  };
}
