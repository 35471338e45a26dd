/** What the manifests of a RolloutStrategy and of a Rule have in common. */
import { type FleetKind, type FleetObject, fleetResource } from "../../spec/fleet-object.ts";
import { isEmptyObject, isObject, type Json, type JsonObject } from "../../spec/json.ts";
import { namePartFault } from "../../spec/names.ts";
import type { CheckedSpec } from "../../spec/readers.ts";
import { fail, flagOf, type Item, nameOf, type Place, textAt, textMapAt, valueAt, whereIs } from "../objects/item.ts";
import { checkEnvelope } from "./keys.ts";

/** A value with its names and labels as they were typed, so that `wave: 01` matches that label, and `yes` as true. */
function asTyped(item: Item, place: Place): Json {
  const value = valueAt(item, place) ?? null;
  if (Array.isArray(value)) return value.map((_, index) => asTyped(item, [...place, index]));
  if (isObject(value))
    return Object.fromEntries(Object.keys(value).map((key) => [key, asTyped(item, [...place, key])]));
  if (value !== null && (place.at(-2) === "selector" || place.at(-1) === "name")) return textAt(item, place) ?? "";
  return place.at(-1) === "approval" ? (flagOf(value) ?? value) : value;
}

/** Makes a reader for one input, which refuses a name that it has met before. */
export function fleetObjectReader<Spec extends JsonObject>(
  kind: FleetKind,
  check: (spec: Json) => CheckedSpec<Spec>,
): (item: Item) => FleetObject<Spec> | undefined {
  const firsts = new Map<string, Item>();
  return (item) => {
    checkEnvelope(item, kind);
    const name = nameOf(item) ?? "";
    const first = firsts.get(name);
    // A strategy or rule is named as a cluster is, since its name becomes part of a Firestore path too.
    const fault = name ? namePartFault("cluster", name) : "is missing";
    if (fault) fail(item, ["metadata", "name"], fault);
    else if (first)
      fail(
        item,
        [],
        `${fleetResource(kind, name)} is defined twice, at ${whereIs(first)} and ${whereIs(item)}; keep one`,
      );
    else firsts.set(name, item);
    const labels = textMapAt(item, ["metadata", "labels"]);
    const checked = check(asTyped(item, ["spec"]));
    if (!checked.ok) for (const { path, message } of checked.faults) fail(item, path, message);
    return checked.ok && !item.failed
      ? { name, ...(!isEmptyObject(labels) && { labels }), spec: checked.spec }
      : undefined;
  };
}
