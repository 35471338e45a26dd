/** `policy.ignore`: paths that are sent at creation and then left to others. */
import { DEPRECATED_ALIASES } from "../spec/aliases.ts";
import { type Field, type Message, specMessage } from "../spec/descriptor.ts";
import { getAt, isEmptyObject, type Json, type JsonObject, listOf, objectOf, type Path, textOf } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { canonicalOf } from "./canonical.ts";

/** `*` matches any text. No regular expression is used, since a pattern with many stars could make one very slow. */
function globMatches(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === pattern;
  let position = text.startsWith(first) ? first.length : -1;
  for (const part of parts) {
    const found = position < 0 ? -1 : text.indexOf(part, position);
    position = found < 0 ? -1 : found + part.length;
  }
  return position >= 0 && text.length - last.length >= position && text.endsWith(last);
}

/** Whether `policy.ignore` covers a path, under either of its names. A pattern covers everything below it. */
export function isIgnored(kind: Kind, patterns: string[], path: string): boolean {
  if (patterns.length === 0) return false;
  const names = [
    path,
    ...DEPRECATED_ALIASES[kind].filter(({ current }) => current === path).map(({ deprecated }) => deprecated),
  ];
  return patterns.some((pattern) =>
    names.some((name) => globMatches(pattern, name) || globMatches(`${pattern}.*`, name)),
  );
}

type Ignored = (path: Path) => boolean;

function stripField(message: Message, field: Field, value: Json, path: Path, ignored: Ignored): Json | undefined {
  if (ignored(path)) return undefined;
  if (value === null) return value;
  const { keyedBy } = canonicalOf(message, field);
  if (keyedBy) return listOf(value).filter((member) => !ignored([...path, textOf(getAt(member, [keyedBy]))]));
  if (field.shape === "map") {
    return Object.fromEntries(Object.entries(objectOf(value)).filter(([key]) => !ignored([...path, key])));
  }
  if (field.type !== "message" || field.shape === "list" || isEmptyObject(value)) return value;
  const rest = stripMessage(field.message, objectOf(value), path, ignored);
  // An empty block can mean "switch this off", so a block that lost all its fields must go too.
  return isEmptyObject(rest) ? undefined : rest;
}

function stripMessage(message: Message, value: JsonObject, path: Path, ignored: Ignored): JsonObject {
  const entries = Object.entries(value).map(([name, member]) => {
    const field = message.fields.get(name);
    return [name, field && stripField(message, field, member ?? null, [...path, name], ignored)] as const;
  });
  return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
}

/** The desired values without the ignored fields, map members and taints. */
export function withoutIgnored(kind: Kind, desired: JsonObject, patterns: string[]): JsonObject {
  if (patterns.length === 0) return desired;
  return stripMessage(specMessage(kind), desired, [], (path) => isIgnored(kind, patterns, path.join(".")));
}
