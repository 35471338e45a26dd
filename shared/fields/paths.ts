/** A canonical spec as single values: each field, each key of a map or of the taints, and each other list whole. */
import { fieldAt, type Message, specMessage } from "../spec/descriptor.ts";
import {
  getAt,
  isEmptyObject,
  isObject,
  type Json,
  type JsonObject,
  listOf,
  objectOf,
  type Path,
  sameJson,
} from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { canonicalOf } from "./canonical.ts";
import { membersByKey } from "./diff.ts";
import { type Switch, SWITCHES } from "./switches.ts";

export interface PathValue {
  path: Path;
  value: Json;
}

const isBlock = (value: Json): value is JsonObject => isObject(value) && !isEmptyObject(value);

function collect(message: Message, block: JsonObject, parent: Path): PathValue[] {
  return Object.entries(block).flatMap(([name, value]): PathValue[] => {
    const [field, path] = [message.fields.get(name), [...parent, name]];
    if (!field || value === undefined) return [];
    const canonical = canonicalOf(message, field);
    const below = (inner: Json, at: Path): PathValue[] =>
      field.type === "message" && isBlock(inner) ? collect(field.message, inner, at) : [{ path: at, value: inner }];
    if (field.shape !== "map" && !canonical.keyedBy) return below(value, path);
    return [...membersByKey(canonical, value)].flatMap(([key, member]) => below(member, [...path, key]));
  });
}

/** The value of a taint's key is the list of the taints with that key. */
export const valuesIn = (kind: Kind, spec: JsonObject): PathValue[] => collect(specMessage(kind), spec, []);

const isTaint = ({ path, value }: PathValue): boolean => path.at(-2) === "taints" && Array.isArray(value);

/** The reverse of `valuesIn`. No emptied block is left, since one can mean "switch this off". */
export function specFrom(values: PathValue[]): JsonObject {
  const spec: JsonObject = {};
  // A label may be named `__proto__`, which a plain assignment would not store.
  const put = <T extends Json>(block: JsonObject, key: string, value: T): T =>
    Object.defineProperty(block, key, { value, enumerable: true, writable: true, configurable: true })[key] as T;
  for (const each of values) {
    const path = isTaint(each) ? each.path.slice(0, -1) : each.path;
    const key = path.at(-1) ?? "";
    const block = path.slice(0, -1).reduce((outer, name) => put(outer, name, objectOf(getAt(outer, [name]))), spec);
    put(block, key, isTaint(each) ? [...listOf(block[key]), ...listOf(each.value)] : structuredClone(each.value));
  }
  return spec;
}

export function valueAt(root: JsonObject, path: Path): Json | undefined {
  const parent = getAt(root, path.slice(0, -1));
  return Array.isArray(parent) ? membersByKey({ keyedBy: "key" }, parent).get(path.at(-1) ?? "") : getAt(root, path);
}

/** The path up to its key, if it lies in a map or in the taints. */
export function keyPathOf(kind: Kind, path: Path): Path | undefined {
  const isCollection = (_: string, depth: number): boolean =>
    (fieldAt(specMessage(kind), path.slice(0, depth + 1))?.shape ?? "single") !== "single";
  const depth = path.slice(0, -1).findIndex(isCollection);
  return depth < 0 ? undefined : path.slice(0, depth + 2);
}

/** The message that holds the path's field at each depth, as far as the path leads through single blocks. */
export function messagesAlong(kind: Kind, path: Path): Message[] {
  const messages = [specMessage(kind)];
  for (const name of path.slice(0, -1)) {
    const field = messages.at(-1)?.fields.get(name);
    if (field?.type !== "message" || field.shape !== "single") break;
    messages.push(field.message);
  }
  return messages;
}

/** What a live message has at a path, with the default that applies where GKE leaves a field out. */
export function effectiveAt(kind: Kind, live: JsonObject, path: Path): Json | undefined {
  if (keyPathOf(kind, path)) return valueAt(live, path);
  return messagesAlong(kind, path).reduce<Json | undefined>((block, message, depth) => {
    const field = message.fields.get(path[depth] ?? "");
    if (!field) return undefined;
    const fallback = canonicalOf(message, field).absent ?? (field.type === "bool" ? false : undefined);
    return getAt(block, [field.name]) ?? fallback;
  }, live);
}

export interface SwitchAt {
  message: Message;
  /** The path of the block that has the switch. */
  block: Path;
  row: Switch;
}

/** The switches that the path is, or is a setting of. */
export const switchesAlong = (kind: Kind, path: Path): SwitchAt[] =>
  messagesAlong(kind, path).flatMap((message, depth) =>
    (SWITCHES[message.name] ?? [])
      .filter(({ field, settings }) => [field, ...settings].includes(path[depth] ?? ""))
      .map((row) => ({ message, block: path.slice(0, depth), row })),
  );

/** Tells whether a path is one of these, or lies above or below one, in time that does not grow with their number. */
export function meetsAnyOf(paths: Path[]): (path: Path) => boolean {
  const prefixesOf = (path: Path): string[] => path.map((_, depth) => path.slice(0, depth + 1).join("\n"));
  const [whole, above] = [new Set(paths.map((path) => path.join("\n"))), new Set(paths.flatMap(prefixesOf))];
  return (path) => whole.size > 0 && (above.has(path.join("\n")) || prefixesOf(path).some((each) => whole.has(each)));
}

/** The paths on which two messages have different values. */
export function pathsDiffering(kind: Kind, a: JsonObject, b: JsonObject): Path[] {
  const paths = new Map([...valuesIn(kind, a), ...valuesIn(kind, b)].map(({ path }) => [path.join("\n"), path]));
  const differs = (path: Path): boolean => !sameJson([effectiveAt(kind, a, path)], [effectiveAt(kind, b, path)]);
  // An empty block has no value of its own, and the fields that fill it are listed.
  const isEmptyBlock = (path: Path): boolean => [a, b].every((side) => isObject(valueAt(side, path)));
  return [...paths.values()].filter((path) => differs(path) && !isEmptyBlock(path));
}
