/** Labels, taints and other maps are owned key by key, so that other people's keys stay. */
import { fieldAt, type Message, specMessage } from "../spec/descriptor.ts";
import { getAt, isObject, type Json, type JsonObject, type Path } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { type Canonical, canonicalOf } from "./canonical.ts";
import { membersByKey } from "./diff.ts";
import type { Difference } from "./rule.ts";
import { rowFor } from "./table.ts";
import { isSystemTaint } from "./taints.ts";

/** Keys of maps and keyed lists, by the path of the map or list. */
export type Keys = Record<string, string[]>;

function collect(message: Message, value: JsonObject, path: Path): [Path, string[]][] {
  return Object.entries(value).flatMap(([name, member]): [Path, string[]][] => {
    const field = message.fields.get(name);
    if (!field) return [];
    const canonical = canonicalOf(message, field);
    if (field.shape === "map" || canonical.keyedBy)
      return [[[...path, name], [...membersByKey(canonical, member).keys()]]];
    return field.type === "message" && isObject(member) ? collect(field.message, member, [...path, name]) : [];
  });
}

/** The keys that a spec declares, where they can be removed again. */
export function declaredKeys(kind: Kind, desired: JsonObject): Keys {
  const removable = collect(specMessage(kind), desired, []).filter(
    ([path]) => rowFor(kind, path)?.rule.class === "mutable",
  );
  return Object.fromEntries(removable.map(([path, keys]) => [path.join("."), keys]));
}

function formAt(kind: Kind, path: Path): Canonical {
  const holder = fieldAt(specMessage(kind), path.slice(0, -1));
  const message = holder?.type === "message" ? holder.message : specMessage(kind);
  const field = message.fields.get(path.at(-1) ?? "");
  return field ? canonicalOf(message, field) : {};
}

/** Owned keys that the spec no longer declares and GKE still holds. GKE's own members cannot be removed. */
export function droppedKeys(kind: Kind, owned: Keys, declared: Keys, live: JsonObject): Difference[] {
  return Object.entries(owned).flatMap(([dotted, keys]) => {
    const of = dotted.split(".");
    const canonical = formAt(kind, of);
    const held: Map<string, Json> = membersByKey(canonical, getAt(live, of));
    const kept = new Set(declared[dotted]);
    const isGkes = (key: string): boolean =>
      canonical.keyedBy ? isSystemTaint(key, live) : (canonical.gkeAdds?.(key) ?? false);
    return keys
      .filter((key) => !kept.has(key) && held.has(key) && !isGkes(key))
      .map((key) => ({ path: [...of, key], from: held.get(key), to: undefined, member: { of, key } }));
  });
}

export function keysOf(differences: Difference[]): Keys {
  const keys: Keys = {};
  for (const { member } of differences) if (member) (keys[member.of.join(".")] ??= []).push(member.key);
  return keys;
}

export function unionOfKeys(...all: (Keys | undefined)[]): Keys {
  const joined: Keys = {};
  for (const keys of all) {
    for (const [path, list] of Object.entries(keys ?? {})) if (list.length > 0) (joined[path] ??= []).push(...list);
  }
  const union: Keys = {};
  for (const path of Object.keys(joined).sort()) union[path] = [...new Set(joined[path])].sort();
  return union;
}

export function filterKeys(keys: Keys, keep: (path: string, key: string) => boolean): Keys {
  return unionOfKeys(
    Object.fromEntries(Object.entries(keys).map(([path, list]) => [path, list.filter((key) => keep(path, key))])),
  );
}
