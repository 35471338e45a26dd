/** How a write changes a stored document, path by path. */
import type { Change } from "../../fields/change.ts";
import { getAt, isObject, type Json, type JsonObject, objectOf, type Path, sameJson, textOf } from "../../spec/json.ts";
import { HIDDEN, redactValue } from "../../spec/secrets.ts";
import { checkDocument } from "../../spec/validate.ts";
import type { RawDocument } from "./stored.ts";

/** A document before an apply, if one is stored, and after. */
export interface Edit {
  resource: string;
  before: JsonObject | undefined;
  after: JsonObject;
}

/** The writes that differ from what is stored. */
export function editsOf(stored: RawDocument[], writes: RawDocument[]): Edit[] {
  const old = new Map(stored.map(({ resource, data }) => [resource, data]));
  return writes
    .map(({ resource, data }) => ({ resource, before: old.get(resource), after: data }))
    .filter(({ before, after }) => !sameJson(before, after));
}

/** Whether two dotted paths are the same, or one lies below the other. */
export const pathsOverlap = (a: string, b: string): boolean =>
  a === b || a.startsWith(`${b}.`) || b.startsWith(`${a}.`);

/** What a value is compared by: a block's fields, a map's keys or the keys of taints. Any other value is one whole. */
function membersOf(value: Json | undefined, path: Path): JsonObject | undefined {
  if (value === undefined) return {};
  if (isObject(value)) return path.join(".") === "policy.window" ? undefined : value;
  if (!Array.isArray(value) || path.at(-1) !== "taints") return undefined;
  const byKey = Object.fromEntries(value.map((taint) => [textOf(getAt(taint, "key")), taint]));
  return Object.keys(byKey).length === value.length ? byKey : undefined;
}

/** A value, and the same with its secrets hidden. The first is compared, and the second is shown. */
type Side = [real: Json | undefined, shown: Json | undefined];

function memberOf([real, shown]: Side, path: Path, key: string): Side {
  return [getAt(membersOf(real, path), [key]), getAt(membersOf(shown, path), [key])];
}

function changesAt(path: Path, before: Side, after: Side): Change[] {
  if (sameJson(before[0], after[0])) return [];
  const [old, next] = [membersOf(before[0], path), membersOf(after[0], path)];
  const keys = old && next && path.at(-2) !== "taints" ? Object.keys({ ...next, ...old }) : [];
  const inner = keys.flatMap((key) =>
    changesAt([...path, key], memberOf(before, path, key), memberOf(after, path, key)),
  );
  // An empty block that comes or goes, or taints in another order, differ in no member.
  const isWhole = inner.length === 0 && path.length > 0 && path.join() !== "spec";
  return isWhole ? [{ path: path.join("."), from: before[1] ?? null, to: after[1] ?? null }] : inner;
}

/** For a document that can hold no secret, such as a strategy. */
export const plainChanges = (before: JsonObject, after: JsonObject): Change[] =>
  changesAt([], [before, before], [after, after]);

/** The paths of a stored document's faults, up to the first list. */
function faultyPaths(resource: string, data: JsonObject): string[] {
  const checked = checkDocument(resource, data);
  return (checked.ok ? [] : checked.faults).map(({ path }) => {
    const list = path.findIndex((part) => typeof part === "number");
    return (list < 0 ? path : path.slice(0, list)).join(".");
  });
}

/**
 * Paths start at the document's root, as in `policy.approval` and `spec.config.spot`. Secrets are hidden, and so is an
 * old value that is invalid: a header under a misspelt key would not be known for one.
 */
export function documentChanges({ resource, before, after }: Edit): Change[] {
  const changes = changesAt([], [objectOf(before), redactValue(before)], [after, redactValue(after)]);
  const faulty = before ? faultyPaths(resource, before) : [];
  const isFaulty = ({ path, from }: Change): boolean =>
    from !== null && faulty.some((fault) => fault === "" || pathsOverlap(fault, path));
  return changes.map((change) => (isFaulty(change) ? { ...change, from: HIDDEN } : change));
}
