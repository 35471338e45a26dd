/** Values that must not or cannot be declared. Each is marked where it stands, and removed before translation. */
import { isObject, type Json, type JsonObject, listOf, objectOf } from "../../spec/json.ts";
import type { Place } from "../objects/item.ts";
import { words } from "../translation/rules.ts";

/** No value of GKE's holds a NUL, so nothing else is taken for a mark. */
export const SENSITIVE = "\0sensitive";
export const UNKNOWN = "\0unknown";
export type Mark = typeof SENSITIVE | typeof UNKNOWN;

export const isMark = (value: Json | undefined): value is Mark => value === SENSITIVE || value === UNKNOWN;

/** The blocks that may repeat. Every other block is a list of at most one, which GKE has as a single message. */
export const REPEATED = new Set(
  words(`additional_ip_ranges_config additional_node_network_configs additional_pod_network_configs cidr_blocks
    certificate_authority_domain_config guest_accelerator maintenance_exclusion node_affinity registry_hosts
    resource_limits secondary_boot_disks taint`),
);

const isBlank = (value: Json | undefined): boolean =>
  value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);

/** Marks what `flags` says is sensitive. `flags` has the shape of the value, with `true` at each such place. */
export function markFlagged(value: Json, flags: Json | undefined): Json {
  if (flags === true) return isBlank(value) ? value : SENSITIVE;
  if (typeof flags !== "object" || flags === null) return value;
  if (Array.isArray(value)) return value.map((member, index) => markFlagged(member, listOf(flags)[index]));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member = null]) => [key, markFlagged(member, objectOf(flags)[key])]),
  );
}

/** Marks the value at one of raw state's `sensitive_attributes`. A member of a set has no index, so its set is marked. */
export function markPath(value: Json, [step, ...rest]: Json[]): Json {
  const { value: held } = objectOf(step);
  const key = isObject(held) ? held.value : held;
  if (Array.isArray(value) && typeof key === "number")
    return value.map((member, index) => (index === key ? markPath(member, rest) : member));
  if (!isObject(value) || typeof key !== "string") return markFlagged(value, true);
  return Object.hasOwn(value, key) ? { ...value, [key]: markPath(value[key] ?? null, rest) } : value;
}

function markIn(value: Json | undefined): Mark | undefined {
  if (isMark(value)) return value;
  return typeof value === "object" && value !== null ? Object.values(value).map(markIn).find(Boolean) : undefined;
}

/** A list that lacked one member would have that member removed from GKE, so it is withheld whole. */
function markOf(key: string, value: Json): Mark | undefined {
  if (!Array.isArray(value)) return isMark(value) ? value : undefined;
  return REPEATED.has(key) ? markIn(value) : value.find(isMark);
}

/** The values without what is marked, and without registry headers, which carry credentials. */
export function withoutMarked(
  values: JsonObject,
  report: (place: Place, mark: Mark) => void,
  place: Place = [],
): JsonObject {
  const entries = Object.entries(values).flatMap(([key, value = null]) => {
    const at = [...place, key];
    const mark = key === "header" && listOf(value).length > 0 ? SENSITIVE : markOf(key, value);
    if (mark) report(at, mark);
    const inside = (member: Json, where: Place): Json =>
      isObject(member) ? withoutMarked(member, report, where) : member;
    if (mark) return [];
    return [[key, Array.isArray(value) ? value.map((each, index) => inside(each, [...at, index])) : inside(value, at)]];
  });
  return Object.fromEntries(entries);
}
