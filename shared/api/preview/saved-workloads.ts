/** A cluster's workloads as a file saw them: the output of `kubectl get -o json`. */
import { poolsOf } from "../../fields/observed.ts";
import { messageOf } from "../../reconcile/errors.ts";
import { clip, getAt, isObject, type Json, textOf } from "../../spec/json.ts";
import { snapshotReducer } from "../../workloads/snapshot/reduce.ts";
import type { Snapshot } from "../../workloads/snapshot/types.ts";
import type { ReadOnlyGke } from "../core/ports.ts";

const HOW = "Save it with `kubectl get nodes,pods,pdb,pv,pvc,ds,deploy,sts -A -o json`.";

/** Several outputs may follow one another. The parser's own message would quote the file, which may hold secrets. */
function valuesIn(text: string): Json[] {
  if (text.trim() === "") throw new Error(`It is empty. ${HOW}`);
  if (!/^\s*[[{]/.test(text)) throw new Error(`It is not JSON. ${HOW}`);
  try {
    return text.split(/(?<=[\]}])\s*\n(?=\{\s*"(?:apiVersion|kind|items)")/).map((value) => JSON.parse(value));
  } catch {
    throw new Error(`It is not valid JSON, and may be cut short. ${HOW}`);
  }
}

/** The items of the API's own lists have no `kind`, and take it from the list. */
function objectsIn(value: Json): [kind: string, object: Json][] {
  const kindOf = (object: Json): string => textOf(getAt(object, "kind"));
  const [items, listed] = [getAt(value, "items"), kindOf(value).replace(/List$/, "")];
  return Array.isArray(items) ? items.map((item) => [kindOf(item) || listed, item]) : [[kindOf(value), value]];
}

export function savedWorkloads(text: string): Snapshot {
  const reducer = snapshotReducer();
  for (const [index, [kind, object]] of valuesIn(text).flat().flatMap(objectsIn).entries()) {
    const name = textOf(getAt(object, "metadata.name"));
    const place = `Item ${index + 1}${name && ` (${clip(`${kind} ${name}`.trim(), 120)})`}`;
    if (kind === "Status") throw new Error(`It holds an error of the Kubernetes API, and no objects. ${HOW}`);
    if (
      !isObject(object) ||
      !kind ||
      !isObject(object.metadata) ||
      textOf(object.apiVersion).startsWith("gke-reconciler/")
    )
      throw new Error(`${place} is not a Kubernetes object. ${HOW}`);
    try {
      reducer.add(kind, object);
    } catch (error) {
      throw new Error(`${place}: ${messageOf(error)}.`);
    }
  }
  const snapshot = reducer.finish([]);
  if (snapshot.nodeless.some(({ node }) => node) && snapshot.nodes.every(({ pods }) => pods.length === 0))
    throw new Error(`It lacks the nodes on which its pods run. ${HOW}`);
  return snapshot;
}

/** Why the file cannot be of a cluster with these pools, if it cannot. */
function whyForeign({ nodes }: Snapshot, pools: string[]): string | undefined {
  const named = [...new Set(nodes.map(({ pool }) => pool))];
  if (named.length === 0 || named.some((pool) => pools.includes(pool))) return undefined;
  const theirs = named
    .filter(Boolean)
    .slice(0, 3)
    .map((pool) => clip(pool, 60));
  const what =
    theirs.length > 0 ? `of the pools ${theirs.join(", ")}, and the cluster has none of these` : "of no GKE pool";
  return `Its nodes are ${what}. Was kubectl pointed at another cluster?`;
}

/** `gke`, with the file in place of the Kubernetes API of this cluster. It throws if the file is of another. */
export async function withSavedWorkloads(gke: ReadOnlyGke, cluster: string, snapshot: Snapshot): Promise<ReadOnlyGke> {
  const live = await gke.getCluster(cluster);
  const why =
    live.ok &&
    whyForeign(
      snapshot,
      poolsOf(live.value).map(({ name }) => textOf(name)),
    );
  if (why) throw new Error(why);
  return { ...gke, savedWorkloads: { value: snapshot } };
}
