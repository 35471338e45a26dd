import { hash } from "node:crypto";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** A path stays a list until it is shown, since map keys may hold dots. */
export type Path = readonly string[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Dotted paths come from our own tables, so they are few, and each is split thousands of times in a sweep. */
const splitPaths = new Map<string, Path>();

function segments(path: Path | string): Path {
  if (typeof path !== "string") return path;
  const known = splitPaths.get(path);
  if (known) return known;
  splitPaths.set(path, path.split("."));
  return segments(path);
}

/** Own properties only, so that a label named `constructor` is just a label. */
export function getAt(root: Json | undefined, path: Path | string): Json | undefined {
  let value = root;
  for (const key of segments(path)) {
    if (!isObject(value) || !Object.hasOwn(value, key)) return undefined;
    value = value[key];
  }
  return value ?? undefined;
}

/** A copy of `root` with `value` at `path`; `undefined` removes it. */
export function setAt(root: Json | undefined, path: Path | string, value: Json | undefined): JsonObject {
  const keys = segments(path);
  if (value === undefined && getAt(root, keys) === undefined) return objectOf(root);
  const rebuild = (object: JsonObject, depth: number): JsonObject => {
    const key = keys[depth] ?? "";
    const child = depth + 1 < keys.length ? rebuild(objectOf(getAt(object, [key])), depth + 1) : value;
    return child === undefined ? without(object, key) : { ...object, [key]: child };
  };
  return rebuild(objectOf(root), 0);
}

/** Copies key by key, since V8 makes an object slow to read and to copy once a key has been deleted from it. */
export function without(object: JsonObject, ...keys: string[]): JsonObject {
  const rest: JsonObject = {};
  for (const key of Object.keys(object)) if (!keys.includes(key)) setOwn(rest, key, object[key]);
  return rest;
}

/** Assigning to `__proto__` would set the prototype. */
export function setOwn(object: JsonObject, key: string, value: Json | undefined): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Remembers a function's result for each object, which is safe since no JSON value here is ever mutated. */
export function cachedByObject<T, K extends object = JsonObject>(compute: (value: K) => T): (value: K) => T {
  const results = new WeakMap<K, T>();
  return (value) => {
    const result = results.get(value) ?? compute(value);
    results.set(value, result);
    return result;
  };
}

export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");
export const isEmptyObject = (value: Json | undefined): boolean => isObject(value) && Object.keys(value).length === 0;

/** Most keys and values need no escape, and are quoted faster by hand. */
const PLAIN = /^[ !#-[\]-~]*$/;
const quoted = (text: string): string => (PLAIN.test(text) ? `"${text}"` : JSON.stringify(text));

/** JSON with sorted keys: equal values give equal text. */
export function stableText(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(stableText).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  let members = "";
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) members += `,${quoted(key)}:${stableText(value[key])}`;
  }
  return `{${members.slice(1)}}`;
}

/** Whether two values have the same `stableText`, without writing it. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  return isObject(a) && isObject(b) ? sameMembers(a, b) : (a ?? null) === (b ?? null);
}

function sameMembers(a: JsonObject, b: JsonObject): boolean {
  let unmatched = 0;
  for (const key of Object.keys(a)) {
    if (a[key] === undefined) continue;
    if (!Object.hasOwn(b, key) || b[key] === undefined || !sameJson(a[key], b[key])) return false;
    unmatched--;
  }
  for (const key of Object.keys(b)) if (b[key] !== undefined) unmatched++;
  return unmatched === 0;
}

export const digestOfText = (text: string): string => hash("sha256", text).slice(0, 16);

export const digest = (value: unknown): string => digestOfText(stableText(value));

/** `config.taints[0].key`, as messages show it. */
export function showPath(path: readonly (string | number)[]): string {
  return path.map((part, index) => (typeof part === "number" ? `[${part}]` : index ? `.${part}` : part)).join("");
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function showValue(value: unknown): string {
  return value === undefined || value === null ? "unset" : clip(JSON.stringify(value), 200);
}

/** Every scalar, list and empty block in a value, with its path. */
export function leavesOf(value: Json | undefined, path: Path = []): [Path, Json][] {
  if (value === undefined) return [];
  const members = isObject(value) ? Object.entries(value) : [];
  if (members.length === 0) return path.length > 0 ? [[path, value]] : [];
  return members.flatMap(([key, member]) => leavesOf(member, [...path, key]));
}

export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsDeeperThan(member, levels - 1));
}
