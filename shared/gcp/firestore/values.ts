/** A user's document, between JSON and what Firestore's client takes and gives. */
import { type DocumentData, DocumentReference, GeoPoint, Timestamp, VectorValue } from "@google-cloud/firestore";
import type { Json, JsonObject } from "../../spec/json.ts";

/** Firestore refuses an empty key and any like `__name__`. They gain a `~`, as does a key that looks escaped. */
const escapeKey = (key: string): string => (/^~*(__.*__)?$/s.test(key) ? `~${key}` : key);
const unescapeKey = (key: string): string => (/^~+(__.*__)?$/s.test(key) ? key.slice(1) : key);

function toStoredValue(value: Json): Json {
  if (Array.isArray(value)) return value.map(toStoredValue);
  if (typeof value === "object" && value !== null) return toStored(value);
  // The client would store -0 as a double.
  return value === 0 ? 0 : value;
}

export function toStored(object: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) =>
      value === undefined ? [] : [[escapeKey(key), toStoredValue(value)]],
    ),
  );
}

/** The types that JSON lacks come only from the Firestore console. Validation then judges what they are read as. */
function fromConsoleValue(value: unknown, root: string): Json {
  if (value instanceof Timestamp) return new Date(value.toMillis()).toISOString().replace(".000Z", "Z");
  if (value instanceof DocumentReference) return `${root}/${value.path}`;
  if (value instanceof GeoPoint) return `${value.latitude},${value.longitude}`;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof VectorValue) return { __type__: "__vector__", value: value.toArray() };
  return "(a Firestore value of an unknown type)";
}

function fromStoredValue(value: unknown, root: string): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  // Integers come as bigint and doubles as number. One that JSON cannot hold, such as 2^62 or NaN, is read as text.
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) return value.map((item) => fromStoredValue(item, root));
  const isMap = Object.getPrototypeOf(value) === Object.prototype;
  return isMap ? fromStored(value as DocumentData, root) : fromConsoleValue(value, root);
}

/** Keys are sorted, since Firestore sends them in a different order each time. `root` starts a reference's name. */
export function fromStored(data: DocumentData | undefined, root: string): JsonObject {
  const entries = Object.entries(data ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, value]) => [unescapeKey(key), fromStoredValue(value, root)]));
}
