/**
 * Format 2's rollouts. A cluster's part in one was a holdback, stored alike in its controls and under the rollout. It
 * had the paths as the user spelt them, and flags where a member has a state.
 */
import * as z from "zod/mini";
import { desiredOf } from "../../fields/desired.ts";
import { effectiveAt, keyPathOf, type PathValue, specFrom, valuesIn } from "../../fields/paths.ts";
import { type Hold, type PathChange, pathKey, STATE_PATH, type Written } from "../../plan/core/hold.ts";
import { kindAt } from "../../plan/core/reach.ts";
import { MINUTE } from "../../plan/core/timing.ts";
import { groupBy } from "../../spec/group-by.ts";
import { digest, isObject, type Json, type JsonObject, textOf } from "../../spec/json.ts";
import { idOf, kindOf } from "../../spec/names.ts";
import { soakOf, type StrategySpec, wavesOf } from "../../spec/strategy.ts";
import { admissionOf } from "../schemas/admission.ts";
import { ANY_TRIAL, type Member, type MemberState } from "../schemas/members.ts";
import { flag, jsonObject, maybeJson, maybeNumber, maybeText, maybeTexts, text, texts } from "../schemas/values.ts";
import { eachItem, ifObject, type Migration } from "./migration.ts";

/** What a pass recorded with a write: that it began to replace the pool, or what GKE had, which is null if unset. */
export const begun = z.object({ poolStep: maybeText, live: maybeJson });

const heldChange = z.object({
  resource: text,
  /** `state`, or a leaf below `spec`. */
  path: texts,
  from: maybeJson,
  to: maybeJson,
  /** If the change was taken over from earlier rollouts: what was declared before them. `from` then came from them. */
  earlier: z.optional(z.object({ from: maybeJson })),
  /** An undo had put GKE's value in `from`. */
  undeclared: flag,
  begun: z.optional(begun),
});

const holdback = z.object({
  rollout: text,
  strategy: text,
  createdAt: maybeNumber,
  wave: text,
  labels: jsonObject,
  phase: z.enum(["Queued", "Updating", "Done", "Failed", "Skipped", "Undone", "Superseded"]),
  changes: z.array(heldChange),
  /**
   * The cluster had been admitted, and was sent back. The changes that could not go back were dropped, and are in
   * `left`.
   */
  back: flag,
  stopped: flag,
  /** The rollout was over, and the cluster's controls no longer listed the holdback. */
  retired: flag,
  startedAt: maybeNumber,
  doneAt: maybeNumber,
  message: maybeText,
  left: maybeTexts,
});

type HeldChange = z.infer<typeof heldChange>;
type Holdback = z.infer<typeof holdback>;

const originalOf = ({ from, earlier }: HeldChange): Json | undefined => (earlier ? earlier.from : from);

/** The canonical values that one side of a document's changes stands for, by key. */
function canonical(changes: HeldChange[], sideOf: (change: HeldChange) => Json | undefined): Map<string, PathValue> {
  const kind = kindOf(changes[0]?.resource ?? "");
  const leaves = changes.flatMap((change): PathValue[] => {
    const [path, value] = [change.path.slice(1), sideOf(change)];
    if (value === undefined || path.length === 0) return [];
    return [{ path, value: path.at(-2) === "taints" && isObject(value) ? [value] : value }];
  });
  const state = changes.flatMap((change): PathValue[] => {
    const value = change.path[0] === "state" ? sideOf(change) : undefined;
    return value === undefined ? [] : [{ path: STATE_PATH, value }];
  });
  const shortestFirst = leaves.toSorted((a, b) => a.path.length - b.path.length);
  const values = [...state, ...valuesIn(kind, desiredOf(kind, specFrom(shortestFirst)))];
  return new Map(values.map((each) => [pathKey(each), each]));
}

/** A converted change. `stored` is format 2's change with the same path, if there was one. */
type Converted = { change: PathChange; had: Json | undefined; stored: HeldChange | undefined };

function convert(changes: HeldChange[]): Converted[] {
  const { pool } = idOf(changes[0]?.resource ?? "");
  const from = canonical(changes, (change) => (change.undeclared ? undefined : originalOf(change)));
  const [had, via, to] = [originalOf, (each: HeldChange) => each.from, (each: HeldChange) => each.to].map((sideOf) =>
    canonical(changes, sideOf),
  );
  const byKey = new Map(changes.map((each) => [each.path.join(".").replace(/^spec\./, ""), each]));
  const isTakenOver = changes.some(({ earlier }) => earlier);
  return [...new Map([...(had ?? []), ...(via ?? []), ...(to ?? [])])].map(([key, { path }]) => ({
    change: {
      pool,
      path,
      from: from.get(key)?.value,
      to: to?.get(key)?.value,
      via: isTakenOver ? { value: via?.get(key)?.value } : undefined,
    },
    had: had?.get(key)?.value,
    stored: byKey.get(key),
  }));
}

/** What GKE had on a path that no spec had declared. None if format 2 found the value too large to keep. */
export function writtenFrom({ pool, path }: PathChange, record: z.infer<typeof begun>, at: number): Written[] {
  const { live, poolStep } = record;
  if (live === undefined && poolStep === undefined) return [];
  const known = path.at(-2) === "taints" && isObject(live) ? [live] : live;
  return [{ pool, path, had: known ?? effectiveAt(kindAt({ pool, path }), {}, path), at }];
}

/** Format 2 assumed that GKE had the value that was declared before, and recorded only undeclared values. */
function writtenOf({ change, had, stored }: Converted, { back, doneAt, startedAt }: Holdback): Written[] {
  const [{ pool, path }, at] = [change, doneAt ?? startedAt ?? 0];
  if (path[0] === "state") return [{ pool, path, had: had ?? "absent", at }];
  if (had !== undefined) return [{ pool, path, had, at }];
  if (stored?.begun) return writtenFrom(change, stored.begun, at);
  return keyPathOf(kindAt(change), path) || (back && stored?.undeclared) ? [{ pool, path, at }] : [];
}

function stateOf({ phase, back, stopped, retired, startedAt, message = "", left = [] }: Holdback): MemberState {
  const since = startedAt ?? 0;
  const undo = { why: "undo", note: "" } as const;
  const updating: MemberState = back ? { kind: "returning", ...undo, since } : { kind: "updating", since };
  const held: MemberState = back ? { kind: "returnQueued", ...undo } : { kind: "held", why: "paused" };
  const states: Record<Holdback["phase"], MemberState> = {
    Queued: { kind: "queued" },
    Updating: stopped ? held : updating,
    Done: { kind: retired ? "done" : "arrived" },
    Failed: back ? { kind: "back", note: "", left, failure: message } : { kind: "failed", cause: "other", message },
    // Nothing recorded the end of a skipped cluster's way back.
    Skipped: back ? { kind: "returnQueued", why: "skip", note: message } : { kind: "skipped", note: message, left },
    Undone: { kind: "back", note: "", left },
    Superseded: { kind: "gone" },
  };
  return states[phase];
}

function memberOf(cluster: string, old: Holdback): Member {
  const { rollout, wave, labels, phase, back, retired, startedAt, doneAt, left } = old;
  const converted = [...groupBy(old.changes, ({ resource }) => resource).values()].flatMap(convert);
  const wasAdmitted = back === true || ["Updating", "Done", "Failed"].includes(phase);
  const reached = converted.filter(({ stored }) => wasAdmitted || stored?.earlier);
  const unrecorded = reached.flatMap(({ change, had, stored }) =>
    stored && had === undefined && !stored.begun && !back
      ? [{ ...change, key: digest([stored.resource, stored.path]) }]
      : [],
  );
  const soak = { arrivedAt: doneAt ?? 0, changedAt: 0, from: 0, ...(retired && { over: true as const }) };
  return {
    rollout,
    cluster,
    wave,
    labels,
    state: stateOf(old),
    revision: 0,
    admittedAt: wasAdmitted ? (startedAt ?? 0) : undefined,
    soak: phase === "Done" ? soak : undefined,
    hasPlace: phase === "Updating" || (phase === "Failed" && doneAt === undefined) || undefined,
    changes: converted.map(({ change }) => change),
    takenOut: phase === "Superseded" || left ? [ANY_TRIAL] : undefined,
    written: reached.flatMap((each) => writtenOf(each, old)),
    fromFormat2: { unlisted: retired || undefined, begun: unrecorded },
  };
}

/** A value that is not a holdback is passed on, for the schema to refuse. */
function holdOf(old: JsonObject): JsonObject {
  if (!z.validate(holdback, old)) return old;
  const member = memberOf("", old);
  const { rollout, strategy, wave, createdAt: since = 0 } = old;
  const admission = admissionOf(member) ?? { kind: "done" };
  const hold: Hold = { rollout, strategy, wave, since, revision: 0, admission, changes: member.changes };
  return asJson(hold);
}

/** The value as it would be read back from the store, so that its digest does not change once it is stored. */
const asJson = (value: Hold | Member): JsonObject => JSON.parse(JSON.stringify(value));

export const controlsTo3: Migration = {
  to: 3,
  migrate: (body) =>
    ifObject(body, ({ holdbacks, ...rest }) => (holdbacks ? { ...rest, holds: eachItem(holdbacks, holdOf) } : rest)),
};

export const memberTo3: Migration = {
  to: 3,
  migrate: (body) =>
    ifObject(body, (old) =>
      z.validate(holdback, old.holdback) ? asJson(memberOf(textOf(old.cluster), old.holdback)) : old,
    ),
};

/** The time that the wave had soaked by its last round, which came at most a minute before the next was due. */
function soakedFor({ spec, wave, phase, soakEndsAt }: JsonObject, dueAt: number): number {
  const soaking = isObject(spec) && wavesOf(spec as StrategySpec).find(({ name }) => name === wave);
  if (phase !== "Soaking" || !soaking || typeof soakEndsAt !== "number") return 0;
  return Math.max(0, soakOf(soaking) - Math.max(0, soakEndsAt - (dueAt - MINUTE)));
}

function gatesOf({ phase, soakEndsAt }: JsonObject): Json | undefined {
  if (phase === "Soaking") return ["soak"];
  // A wave whose clusters had all left waited for `promote` with the end of its soak set.
  return phase === "AwaitingApproval" ? [soakEndsAt === undefined ? "approval" : "evidence"] : undefined;
}

export const rolloutTo3: Migration = {
  to: 3,
  migrate: (body, { dueAt }) =>
    ifObject(body, ({ pausedBy, haltedBy: _inherited, ...rest }) => ({
      ...rest,
      pause: pausedBy === undefined ? undefined : { by: pausedBy },
      gates: gatesOf(rest),
      soakClock: { elapsed: soakedFor(rest, dueAt ?? 0) },
      deadlinesFrom: dueAt,
      dueAt,
    })),
};
