import type { Field, Message } from "../../spec/descriptor.ts";
import type { Json, JsonObject } from "../../spec/json.ts";
import type { Referent } from "./references.ts";

/** A field that reaches the native spec, at a path from the message that holds it. */
export interface Move {
  to: string;
  /** The field names another resource. */
  refersTo?: Referent;
  /** What each of the field's values becomes; `null` is unset. */
  values?: Record<string, Json>;
  /** A list that becomes a map, keyed by this member. */
  keyedBy?: string;
  /** The flag that writing the block sets: any `autoscaling` block means `enabled: true`. */
  turnsOn?: string;
  /** Values for the members that a block leaves out. An empty block gets none. */
  defaults?: JsonObject;
  zeroIsUnset?: true;
  /** Marks a deprecated key, and names the one to use. */
  replacedBy?: string;
}

export type Rule =
  | Move
  /** The field gives the resource's name or policy, which the dialect reads itself. */
  | { gives: string }
  | { dropped: string }
  | { refused: string }
  /**
   * Only GKE's beta API has the field. The field is off, and can be dropped, when each of these members has one of
   * these values.
   */
  | { betaOnly: Record<string, string[]> };

/** By the name of the native message, then by the dialect's key. Text is short for `{to: text}`. */
export type Rules = Record<string, Record<string, Rule | string>>;

export interface FieldTable {
  rules: Rules;
  /** A key as the rules spell it, if the dialect does otherwise. */
  spell?: (key: string) => string;
  /**
   * By message, GKE's fields that the dialect does not have; the others keep their names. Without this, the
   * dialect has only the fields that have a rule.
   */
  lacks?: Record<string, string[]>;
}

export function mergeRules(base: Rules, more: Rules): Rules {
  return {
    ...base,
    ...Object.fromEntries(Object.entries(more).map(([name, rules]) => [name, { ...base[name], ...rules }])),
  };
}

export const words = (text: string): string[] => text.trim().split(/\s+/);

/** Rules for fields that keep their names, below `parent` if one is given. */
export function kept(keys: string, parent?: string): Record<string, string> {
  return Object.fromEntries(words(keys).map((key) => [key, parent ? `${parent}.${key}` : key]));
}

export function ruleFor(table: FieldTable, message: Message, key: string): Rule | undefined {
  const rules = table.rules[message.name] ?? {};
  const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
  if (rule) return typeof rule === "string" ? { to: rule } : rule;
  return table.lacks && message.fields.has(key) && !table.lacks[message.name]?.includes(key) ? { to: key } : undefined;
}

export function keysOf(table: FieldTable, message: Message): string[] {
  const keys = new Set([...Object.keys(table.rules[message.name] ?? {}), ...message.fields.keys()]);
  return [...keys].filter((key) => ruleFor(table, message, key));
}

/** The field that a move ends at, and the message that holds it. */
export function destinationOf(message: Message, { to }: Move): { holder: Message; field: Field } {
  const [name = "", ...rest] = to.split(".");
  const field = message.fields.get(name);
  if (field && rest.length === 0) return { holder: message, field };
  if (field?.type === "message") return destinationOf(field.message, { to: rest.join(".") });
  throw new Error(`GKE's ${message.name} has no field ${to}`);
}
