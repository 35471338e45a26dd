import { cachedByObject, isObject, type Json, type JsonObject, objectOf } from "../../spec/json.ts";
import { namePartFault } from "../../spec/names.ts";
import { didYouMean, nearest } from "../../spec/suggest.ts";
import { isTemplate } from "../native/dialect.ts";
import { refuseOtherKeys } from "../native/keys.ts";
import { type Item, objectAt, type Place } from "../objects/item.ts";
import { filledMembers, refuseBlank } from "./merge.ts";
import type { Layer, Scope } from "./tree.ts";

/** `poolDefaults` takes no `state`: one line there would delete every pool. */
const DEFAULT_KEYS = ["metadata", "policy", "spec"];

function checkPool(item: Item, place: Place, keys: string[]): void {
  refuseOtherKeys(item, place, keys);
  refuseOtherKeys(item, [...place, "metadata"], ["labels"]);
}

/** Checks the keys of `poolDefaults` and of each entry of `pools`, and says whether they can be merged. */
export function checkPools(item: Item): boolean {
  const before = item.input.errors.length;
  checkPool(item, ["poolDefaults"], DEFAULT_KEYS);
  for (const name of Object.keys(objectAt(item, ["pools"])))
    checkPool(item, ["pools", name], [...DEFAULT_KEYS, "state"]);
  return item.input.errors.length === before;
}

export const pick = (value: Json, ...keys: string[]): Json =>
  isObject(value) ? Object.fromEntries(keys.filter((key) => key in value).map((key) => [key, value[key]])) : value;

/** The annotations are kept because they may set policies. */
const ownParts = cachedByObject(
  (root): JsonObject => ({
    ...objectOf(pick(root, "policy", "spec", "state")),
    metadata: pick(objectOf(root.metadata), "labels", "annotations"),
  }),
);
const inheritedParts = cachedByObject(
  (root): JsonObject => ({
    ...objectOf(pick(root, "policy", "spec")),
    metadata: pick(objectOf(root.metadata), "labels"),
  }),
);

/** What a manifest says of its own resource, or what a template says of a cluster. */
export const ownLayer = (item: Item): Layer =>
  isTemplate(item)
    ? { item, place: [], value: inheritedParts(item.root), literal: false }
    : { item, place: [], value: ownParts(item.root), literal: true };

/** The `pools` or `poolDefaults` of each object that has them, after the last that says `null`. */
export function blocksOf(items: Item[], key: "pools" | "poolDefaults", scope: Scope): Layer[] {
  let layers: Layer[] = [];
  for (const item of items) {
    const value = item.root[key];
    if (value === undefined) continue;
    const layer = { item, place: [key], value, literal: false };
    if (value === null && layers.length > 0) refuseBlank(layer, scope);
    layers = value === null ? [] : [...layers, layer];
  }
  return layers;
}

function removePool(pools: Map<string, unknown>, name: string, layer: Layer, scope: Scope): void {
  refuseBlank(layer, scope);
  if (pools.delete(name)) return;
  const hint = pools.size < 100 ? didYouMean(nearest(name, pools.keys())) : "";
  scope.note("warning", layer, `removes nothing, since no such pool is inherited${hint}`);
}

/** Each pool's entries, by name. `null` drops the entries before it. */
export function poolEntries(items: Item[], scope: Scope): Map<string, Layer[]> {
  const pools = new Map<string, Layer[]>();
  for (const [name, layer] of blocksOf(items, "pools", scope).flatMap((block) => [...filledMembers(block, scope)])) {
    const fault = namePartFault("pool", name);
    if (fault) scope.note("error", layer, `the pool's name ${fault}`);
    else if (layer.value === null) removePool(pools, name, layer, scope);
    else pools.set(name, [...(pools.get(name) ?? []), layer]);
  }
  return pools;
}
