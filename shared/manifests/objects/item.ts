import { clip, isObject, type Json, type JsonObject, showPath } from "../../spec/json.ts";
import { didYouMean, nearest } from "../../spec/suggest.ts";
import { type Usage, use } from "../yaml/limits.ts";
import { type Located, locateMember, typedText } from "../yaml/locate.ts";

/** `inFolder`: the user named the file's folder, and not the file itself. */
export type Source = { file: string; text: string; inFolder?: boolean };

export type Diagnostic = {
  file: string;
  line?: number;
  /** The field's path in the user's dialect, not in the native spec. */
  path?: string;
  message: string;
};

export type ReadOptions = {
  project?: string;
  location?: string;
  /** Used when nothing else gives a project. */
  fallbackProject?: string;
  ignoreUnknown?: boolean;
  /** Overrides, each key applied to the kinds that take it. */
  policy?: Record<string, string>;
};

/** The options, objects and diagnostics of one call of `readManifests`, across all its files. */
export interface Input {
  options: ReadOptions;
  /** Every object, ours or not, by `group/kind`. */
  byType: Map<string, Item[]>;
  usage: Usage;
  errors: Diagnostic[];
  warnings: Diagnostic[];
}

/** One object of the input, in any dialect or of a foreign kind. */
export interface Item {
  input: Input;
  file: string;
  line: number;
  /** Of a Terraform resource, which is found by this and not by a line. */
  address?: string;
  root: JsonObject;
  /** `root` with its lines. */
  node: Located;
  group: string;
  kind: string;
  failed: boolean;
  /** On an object that is merged from several, such as a cluster and its templates. `node` then says nothing of it. */
  merged?: {
    originOf(place: Place): Origin;
    note(level: "error" | "warning", place: Place, message: string): void;
  };
}

/** Where a value was written. */
export type Origin = { item: Item; place: Place };

/** A path from an object's root. */
export type Place = readonly (string | number)[];

function memberOf(value: Json | undefined, key: string | number): Json | undefined {
  if (Array.isArray(value)) return typeof key === "number" ? value[key] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export const valueAt = (item: Item, place: Place): Json | undefined =>
  place.reduce<Json | undefined>(memberOf, item.root) ?? undefined;

/** The line and spelling of the value at a place. A missing field gets the line of its nearest parent. */
export function markAt(item: Item, place: Place): { line: number; typed?: string } {
  const origin = item.merged?.originOf(place);
  if (origin) return markAt(origin.item, origin.place);
  let { node } = item;
  for (const key of place) {
    const member = locateMember(node, key);
    if (!member) return { line: node.line };
    node = member;
  }
  return { line: node.line, typed: typedText(node) };
}

export function report(input: Input, error: Diagnostic): void {
  use(input.usage, "errors");
  input.errors.push(error);
}

function diagnostic(item: Item, place: Place, message: string): Diagnostic {
  // Without a space after the colon, a secret becomes part of its key.
  const shown = showPath(place).replace(/\b(password|clientKey)[:= ].*/s, "$1…");
  if (item.address)
    return { file: item.file, path: clip([item.address, shown].filter(Boolean).join("."), 600), message };
  const path = place.length > 0 ? { path: clip(shown, 300) } : {};
  return { file: item.file, line: markAt(item, place).line, ...path, message };
}

export function fail(item: Item, place: Place, message: string): undefined {
  item.failed = true;
  if (item.merged) item.merged.note("error", place, message);
  else report(item.input, diagnostic(item, place, message));
  return undefined;
}

export function warn(item: Item, place: Place, message: string): undefined {
  if (item.merged) item.merged.note("warning", place, message);
  else {
    use(item.input.usage, "warnings");
    item.input.warnings.push(diagnostic(item, place, message));
  }
  return undefined;
}

export const quote = (text: string): string => JSON.stringify(clip(text, 120));

export function unknownField(item: Item, place: Place, suggest: () => string | undefined): undefined {
  const { options, errors, warnings } = item.input;
  // Finding a suggestion is slow, and nobody reads thousands.
  const hint = errors.length + warnings.length < 1000 ? didYouMean(suggest()) : "";
  if (options.ignoreUnknown) return warn(item, place, `unknown field, dropped${hint}`);
  return fail(item, place, `unknown field${hint || "; --ignore-unknown drops it"}`);
}

export function objectAt(item: Item, place: Place): JsonObject {
  const value = valueAt(item, place) ?? {};
  return isObject(value) ? value : (fail(item, place, "must be a map of fields") ?? {});
}

export function onlyKeys(item: Item, place: Place, known: readonly string[]): void {
  for (const key of Object.keys(objectAt(item, place))) {
    if (!known.includes(key)) unknownField(item, [...place, key], () => nearest(key, known));
  }
}

/** A scalar as it was typed, so that `007` stays `007`. Empty text is unset. */
export function textAt(item: Item, place: Place): string | undefined {
  const value = valueAt(item, place);
  if (typeof value === "object") return fail(item, place, "must be text, not a map or a list");
  if (value === undefined || typeof value === "string") return value || undefined;
  return markAt(item, place).typed ?? String(value);
}

export function textMapAt(item: Item, place: Place): Record<string, string> {
  const keys = Object.keys(objectAt(item, place)).filter((key) => valueAt(item, [...place, key]) !== undefined);
  return Object.fromEntries(keys.map((key) => [key, textAt(item, [...place, key]) ?? ""]));
}

/** Kubernetes reads YAML 1.1, where `yes` and `on` are true as well. */
export function flagOf(value: Json | undefined): boolean | undefined {
  if (typeof value !== "string") return typeof value === "boolean" ? value : undefined;
  return /^(true|yes|on)$/i.test(value) ? true : /^(false|no|off)$/i.test(value) ? false : undefined;
}

export function flagAt(item: Item, place: Place): boolean | undefined {
  const value = valueAt(item, place);
  if (value === undefined || value === "") return undefined;
  return flagOf(value) ?? fail(item, place, "must be true or false");
}

/** One of a few words, in any case. */
export function choiceAt<T extends string>(item: Item, place: Place, choices: readonly T[]): T | undefined {
  const text = textAt(item, place)?.toLowerCase();
  if (text === undefined) return undefined;
  return (
    choices.find((choice) => choice.toLowerCase() === text) ?? fail(item, place, `must be one of ${choices.join(", ")}`)
  );
}

/** Annotations with this prefix set policies. */
export const ANNOTATION_PREFIX = "gke-reconciler/";
export const annotation = (key: string): Place => ["metadata", "annotations", key];
export const nameOf = (item: Item): string | undefined => textAt(item, ["metadata", "name"]);
export const namespaceOf = (item: Item): string | undefined => textAt(item, ["metadata", "namespace"]);
export const whereIs = ({ file, line }: { file: string; line: number }): string => `${file}:${line}`;
