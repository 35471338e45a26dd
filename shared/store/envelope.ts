/** Between a record's value and the envelope that is stored. */
import * as z from "zod/mini";
import { clip, type Json, showPath } from "../spec/json.ts";
import type { RecordKind } from "./kinds.ts";
import type { Envelope, StoredEnvelope } from "./port.ts";

/** The only format that is written. Older ones are read through each kind's `migrations`. */
export const FORMAT = 3;

/** A record that this release must leave alone. Its `reason` is the one that status gives. */
export class UnreadableRecord extends Error {
  readonly reason: "NewerFormat" | "DamagedRecord";

  constructor(reason: UnreadableRecord["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The first way in which a value fails its schema. It quotes no value, since one may be a secret. */
function faultOf(schema: z.ZodMiniType, value: unknown): string {
  const [issue] = z.safeParse(schema, value).error?.issues ?? [];
  const expected = issue?.code === "invalid_type" ? `is not of the type ${issue.expected}` : "is invalid";
  const path = issue?.path.filter((part) => typeof part !== "symbol") ?? [];
  return `${clip(showPath(path), 200) || "its body"} ${expected}`;
}

/** Compiling a schema takes as long as some tens of checks, so a process that reads few records compiles none. */
const COMPILED_AFTER = 30;
const checkers = new Map<z.ZodMiniType, { uses: number; schema: z.ZodMiniType }>();

function fits<T>(schema: z.ZodMiniType<T, T>, value: unknown): value is T {
  const checker = checkers.get(schema) ?? { uses: 0, schema };
  if (checker.uses === 0) checkers.set(schema, checker);
  if (++checker.uses === COMPILED_AFTER) checker.schema = z.compile(schema);
  return z.validate(checker.schema, value);
}

function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The schema only judges the body, and makes no copy of it. So fields that a later release added are kept, and a
 * digest of the value, such as that of the controls in each status, is the same in every release.
 */
export function decode<T>(kind: RecordKind<T, unknown>, envelope: StoredEnvelope): T | UnreadableRecord {
  const { key, format } = envelope;
  const record = `The reconciler's record of ${key} in ${kind.collection}`;
  if (format > FORMAT) {
    const advice = "It is left alone. Use the release that wrote it, or a later one.";
    return new UnreadableRecord(
      "NewerFormat",
      `${record} has format ${format}, and this release reads up to ${FORMAT}. ${advice}`,
    );
  }
  let body = parseJson(envelope.body);
  for (const { to, migrate } of kind.migrations ?? []) if (format < to) body = migrate(body, envelope);
  if (fits(kind.schema, body)) return body;
  const advice = "It is left alone. Restore it, or delete it.";
  return new UnreadableRecord("DamagedRecord", `${record} is damaged: ${faultOf(kind.schema, body)}. ${advice}`);
}

/** A value that could not be read again, such as one with NaN for a time, is refused before it replaces a good one. */
export function encode<T>(kind: RecordKind<T, unknown>, key: string, value: T): Envelope {
  if (!fits(kind.schema, value))
    throw new Error(`The record of ${key} in ${kind.collection} cannot be stored: ${faultOf(kind.schema, value)}`);
  const [dueAt, expiresAt] = [kind.dueAt?.(value), kind.expiresAt?.(value)];
  return {
    format: FORMAT,
    body: JSON.stringify(value),
    ...(dueAt !== undefined && { dueAt }),
    ...(expiresAt !== undefined && { expiresAt }),
  };
}
