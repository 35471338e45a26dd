import { type Field, type Message, specMessage } from "../../spec/descriptor.ts";
import { getAt, isEmptyObject, isObject, type Json, type JsonObject, objectOf, setAt } from "../../spec/json.ts";
import { isOutput } from "../../spec/outputs.ts";
import { nearest } from "../../spec/suggest.ts";
import { type Candidate, noteOrigin } from "../objects/candidate.ts";
import { choiceAt, fail, flagOf, type Place, quote, textAt, unknownField, valueAt, warn } from "../objects/item.ts";
import type { Referent } from "./references.ts";
import { destinationOf, type FieldTable, keysOf, type Move, type Rule, ruleFor } from "./rules.ts";

export interface Translation {
  candidate: Candidate;
  table: FieldTable;
  /** The name or path that a reference, such as `networkRef`, resolves to. */
  resolve(place: Place, referent: Referent): string | undefined;
  /** Takes the keys that have no rule, which are otherwise errors. */
  onUnknown?(place: Place): void;
}

/** A place in the user's file, and the native path that it is becoming. */
type Cursor = { source: Place; native: Place };

/** Lists that GKE fills in when they are empty. Any other empty list, such as `tags: []`, means none. */
const CHOSEN_BY_GKE = new Set(["oauthScopes", "locations", "autoprovisioningLocations"]);

const isBlank = (value: Json | undefined): boolean =>
  value === undefined ||
  value === null ||
  value === "" ||
  (typeof value === "object" && Object.values(value).every(isBlank));

/** A form for comparing values, in which `"true"`, `yes` and `true` are equal. */
const spelling = (value: Json | undefined): string =>
  JSON.stringify(flagOf(value) ?? value ?? "")
    .replaceAll('"', "")
    .toUpperCase();

/** Two spellings of one setting may stand side by side, as long as they agree. */
function combine(old: Json | undefined, value: Json, onConflict: () => void): Json {
  if (old === undefined) return value;
  if (isObject(old) && isObject(value)) {
    const added = Object.entries(value).map(([key, member]) => [
      key,
      combine(getAt(old, [key]), member ?? null, onConflict),
    ]);
    return { ...old, ...Object.fromEntries(added) };
  }
  if (spelling(old) !== spelling(value)) onConflict();
  return old;
}

/** The key to suggest for an unknown one: `nodeLocations` for GKE's `locations`, or else the nearest in spelling. */
function suggestion(table: FieldTable, message: Message, key: string): string | undefined {
  const keys = keysOf(table, message);
  const renamed = keys.find((other) => {
    const rule = ruleFor(table, message, other);
    return rule && "to" in rule && rule.to === key;
  });
  return renamed ?? nearest(key, keys);
}

function leaveOut({ candidate: { item } }: Translation, rule: Exclude<Rule, Move>, place: Place): void {
  const value = valueAt(item, place);
  if ("gives" in rule || isBlank(value)) return;
  if ("dropped" in rule) return warn(item, place, `dropped: ${rule.dropped}`);
  if ("refused" in rule) return fail(item, place, rule.refused);
  const block = Array.isArray(value) ? value[0] : value;
  const isOff =
    isObject(block) && Object.entries(rule.betaOnly).every(([path, off]) => off.includes(spelling(getAt(block, path))));
  if (isOff) return warn(item, place, "dropped: only GKE's beta API has it, and this value changes nothing");
  if (item.input.options.ignoreUnknown) return warn(item, place, "dropped: only GKE's beta API can set this");
  return fail(item, place, "only GKE's beta API can set this; remove it, and an existing cluster keeps what it has");
}

function mapValue({ candidate: { item } }: Translation, values: Record<string, Json>, place: Place): Json | undefined {
  const key = flagOf(valueAt(item, place))?.toString();
  const choice = key !== undefined && key in values ? key : choiceAt(item, place, Object.keys(values));
  return choice === undefined ? undefined : (values[choice] ?? undefined);
}

function translateBlock(translation: Translation, message: Message, move: Move, at: Cursor): Json | undefined {
  const { candidate } = translation;
  const { item } = candidate;
  const value = valueAt(item, at.source);
  if (Array.isArray(value) && value.length > 1) return fail(item, at.source, "takes one block, not a list of several");
  if (Array.isArray(value) && value.length === 0) return undefined;
  // Terraform's schema, and so Crossplane's first one, wraps a single block in a list.
  const source = Array.isArray(value) ? [...at.source, 0] : at.source;
  noteOrigin(candidate, at.native, source);
  const block = translateMessage(translation, message, { source, native: at.native });
  if (move.turnsOn) return { [move.turnsOn]: true, ...block };
  return isEmptyObject(block) ? undefined : { ...move.defaults, ...block };
}

/** The key of a block that the rules spell as `name`. */
function keyNamed({ candidate, table }: Translation, place: Place, name: string): string {
  return Object.keys(objectOf(valueAt(candidate.item, place))).find((key) => table.spell?.(key) === name) ?? name;
}

function translateList(translation: Translation, message: Message, move: Move, at: Cursor): Json | undefined {
  const { candidate } = translation;
  const { item } = candidate;
  const list = valueAt(item, at.source);
  if (!Array.isArray(list)) return fail(item, at.source, "must be a list");
  const members = new Map<string | number, JsonObject>();
  for (const index of list.keys()) {
    const source = [...at.source, index];
    const key = move.keyedBy ? textAt(item, [...source, keyNamed(translation, source, move.keyedBy)]) : members.size;
    if (key === undefined) fail(item, source, `needs ${move.keyedBy}`);
    else if (members.has(key)) fail(item, source, `${move.keyedBy} ${quote(String(key))} is repeated`);
    else {
      const native = [...at.native, key];
      noteOrigin(candidate, native, source);
      const member = translateMessage(translation, message, { source, native });
      if (move.keyedBy || !isEmptyObject(member)) members.set(key, member);
    }
  }
  if (!move.keyedBy) return [...members.values()];
  return members.size > 0 ? Object.fromEntries(members) : undefined;
}

function translateValue(translation: Translation, field: Field, move: Move, at: Cursor): Json | undefined {
  const value = valueAt(translation.candidate.item, at.source);
  if (value === undefined || value === "" || (move.zeroIsUnset && spelling(value) === "0")) return undefined;
  if (move.refersTo) return translation.resolve(at.source, move.refersTo);
  if (move.values) return mapValue(translation, move.values, at.source);
  if (field.type === "message") {
    return (field.shape === "single" ? translateBlock : translateList)(translation, field.message, move, at);
  }
  const isEmpty = field.shape === "map" ? isEmptyObject(value) : CHOSEN_BY_GKE.has(field.name) && isBlank(value);
  return isEmpty ? undefined : value;
}

function translateMessage(translation: Translation, message: Message, at: Cursor): JsonObject {
  const { candidate, table } = translation;
  const block = valueAt(candidate.item, at.source) ?? {};
  if (!isObject(block)) return fail(candidate.item, at.source, "must be a map of fields") ?? {};
  let result: JsonObject = {};
  for (const key of Object.keys(block)) {
    const source = [...at.source, key];
    const rule = ruleFor(table, message, table.spell?.(key) ?? key);
    if (!rule && translation.onUnknown) translation.onUnknown(source);
    else if (!rule) unknownField(candidate.item, source, () => suggestion(table, message, key));
    else if (!("to" in rule)) leaveOut(translation, rule, source);
    else result = applyMove(translation, message, rule, { source, native: at.native }, result);
  }
  return result;
}

function applyMove(translation: Translation, message: Message, move: Move, at: Cursor, result: JsonObject): JsonObject {
  const { candidate } = translation;
  const { item } = candidate;
  const { holder, field } = destinationOf(message, move);
  if (isOutput(holder, field)) return result;
  const path = move.to.split(".");
  const native = [...at.native, ...path];
  const value = translateValue(translation, field, move, { source: at.source, native });
  if (value === undefined) return result;
  if (field.type !== "message" || field.shape !== "single" || move.values) noteOrigin(candidate, native, at.source);
  if (move.replacedBy) warn(item, at.source, `an older spelling, read as ${move.replacedBy}`);
  const conflict = (): void => fail(item, at.source, `contradicts another field that also sets ${move.to}; keep one`);
  return setAt(result, path, combine(getAt(result, path), value, conflict));
}

/** The native spec for the fields at `source`. It notes in the candidate where each came from. */
export function translate(translation: Translation, source: Place): JsonObject {
  noteOrigin(translation.candidate, ["spec"], source);
  return objectOf(translateMessage(translation, specMessage(translation.candidate.kind), { source, native: ["spec"] }));
}
