import { API_VERSION } from "../../spec/document.ts";
import { didYouMean, nearest } from "../../spec/suggest.ts";
import { fail, type Item, objectAt, type Place } from "../objects/item.ts";

/** `namespace` and `annotations` are there because Kustomize and Helm stamp them on everything. */
const METADATA = ["name", "labels", "annotations", "namespace"];
const COMMON = ["apiVersion", "kind", "metadata", "policy", "spec", "extends"];

const KEYS = {
  Cluster: { root: [...COMMON, "state", "poolDefaults", "pools"], metadata: ["project", "location", ...METADATA] },
  NodePool: { root: [...COMMON, "state"], metadata: ["project", "location", ...METADATA, "cluster"] },
  Template: { root: [...COMMON, "poolDefaults", "pools"], metadata: METADATA },
  RolloutStrategy: { root: ["apiVersion", "kind", "metadata", "spec"], metadata: METADATA },
  Rule: { root: ["apiVersion", "kind", "metadata", "spec"], metadata: METADATA },
};

/** Fails even with --ignore-unknown: dropping `polcy` would remove its guards, and `projet` would pick another project. */
export function refuseOtherKeys(item: Item, place: Place, known: string[]): void {
  for (const key of Object.keys(objectAt(item, place)).filter((name) => !known.includes(name))) {
    fail(
      item,
      [...place, key],
      `unknown field${didYouMean(nearest(key, known)) || `; the fields here are ${known.join(", ")}`}`,
    );
  }
}

/** Checks a native manifest's `apiVersion`, and the keys of its top level and its `metadata`. */
export function checkEnvelope(item: Item, kind: keyof typeof KEYS): void {
  if (item.root.apiVersion !== API_VERSION) fail(item, ["apiVersion"], `this release reads only ${API_VERSION}`);
  refuseOtherKeys(item, [], KEYS[kind].root);
  refuseOtherKeys(item, ["metadata"], KEYS[kind].metadata);
}
