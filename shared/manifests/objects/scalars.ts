import { type Field, type Message, specMessage } from "../../spec/descriptor.ts";
import { isObject, type Json } from "../../spec/json.ts";
import { type Candidate, sourceOf } from "./candidate.ts";
import { fail, flagOf, markAt, type Place } from "./item.ts";

/** Fields that may hold a script, where `${…}` is meant as it stands. */
const SCRIPTS = new Set(["metadata", "args"]);

function mendText(candidate: Candidate, field: Field, value: number | boolean, path: Place): Json {
  const source = sourceOf(candidate, path);
  const typed = markAt(candidate.item, source).typed ?? String(value);
  if (typeof value === "number" && /version$/i.test(field.name)) {
    const cause = typed === String(value) ? "a number, and would read 1.30 as 1.3" : `the number ${value}`;
    fail(candidate.item, source, `YAML reads ${typed} as ${cause}; write "${typed}" in quotes`);
  }
  return typed;
}

function mendNumber(candidate: Candidate, value: number, path: Place): Json {
  const source = sourceOf(candidate, path);
  const { typed } = markAt(candidate.item, source);
  if (typed && /^[-+]?0[0-7]+$/.test(typed) && Number.parseInt(typed, 8) !== value) {
    fail(candidate.item, source, `${typed} is ${value} in YAML 1.2 but octal to Kubernetes; drop the leading zero`);
  }
  // An integer past 2^53 loses digits as a number, so it is passed on as text.
  return typed && /^\d+$/.test(typed) && !Number.isSafeInteger(value) ? typed : value;
}

function mendScalar(candidate: Candidate, field: Field, value: Json, path: Place): Json {
  if (field.type === "message") return mendMessage(candidate, field.message, value, path);
  if (value === null || typeof value === "object") return value;
  if (typeof value !== "string") {
    if (field.type === "string") return mendText(candidate, field, value, path);
    return typeof value === "number" ? mendNumber(candidate, value, path) : value;
  }
  const { group, address } = candidate.item;
  // Terraform has filled in all its own placeholders.
  const isFreeText = address || SCRIPTS.has(field.name) || (field.name === "description" && group === "gke-reconciler");
  if (!isFreeText && /\$\{[^{}]*\}/.test(value)) {
    fail(
      candidate.item,
      sourceOf(candidate, path),
      "holds a ${…} placeholder that was never filled in; render the file first",
    );
  }
  return field.type === "bool" ? (flagOf(value) ?? value) : value;
}

function mendField(candidate: Candidate, field: Field, value: Json, path: Place): Json {
  const mend = (member: Json | undefined, key: string | number): Json =>
    mendScalar(candidate, field, member ?? null, [...path, key]);
  if (field.shape === "single") return mendScalar(candidate, field, value, path);
  if (field.shape === "list") return Array.isArray(value) ? value.map(mend) : value;
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mend(member, key)]))
    : value;
}

function mendMessage(candidate: Candidate, message: Message, value: Json, path: Place): Json {
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member = null]) => {
      const field = message.fields.get(key);
      return [key, field ? mendField(candidate, field, member, [...path, key]) : member];
    }),
  );
}

/**
 * YAML guesses a scalar's type from its looks, while the descriptor knows it. Text gets back the spelling that it
 * was typed in, and what stays ambiguous is reported. Anything of the wrong shape is left for validation.
 */
export function mendScalars(candidate: Candidate): Json | undefined {
  return candidate.spec === undefined
    ? undefined
    : mendMessage(candidate, specMessage(candidate.kind), candidate.spec, ["spec"]);
}
