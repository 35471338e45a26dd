/** Stops writing a field that GKE ignores, or that someone else keeps changing back. */
import type { Change } from "../../fields/change.ts";
import { digest } from "../../spec/json.ts";
import {
  type ControllerState,
  type FieldRecord,
  type PendingWrite,
  stateOf,
  withResource,
} from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import { type EffectiveSpec, isEnforced } from "../core/effective-spec.ts";
import { documentsDigest, type PlanInput } from "../core/input.ts";
import { actionOf, type Step, stepKey } from "../core/step.ts";
import { DAY } from "../core/timing.ts";

const STRIKES = 3;
const REVERTS = 3;

export const fieldId = ({ path, to }: Change): string => digest([path, to]).slice(0, 12);

/** A creation or deletion is one change, however many fields it shows. */
export const distinctChanges = (step: Step): Change[] =>
  actionOf(step) === "update" ? step.changes : step.changes.slice(0, 1);

export const differencesIdOf = (changes: Change[]): string => digest(changes.map(fieldId).sort()).slice(0, 12);

const wholeIds = (step: Step): string[] => (step.kind === "update" && step.differencesId ? [step.differencesId] : []);

/** Every id under which a step, or a part of it, may have a record. */
const idsOf = (step: Step): string[] => [...distinctChanges(step).map(fieldId), ...wholeIds(step)];

/** To bound the state, a large step has records only for its first fields, and one for all its differences together. */
export function watchedIds({ documents }: PlanInput, step: Step): string[] {
  const room = Math.max(1, Math.min(20, Math.floor(250 / documents.length)));
  const changes = distinctChanges(step);
  return [...changes.slice(0, room).map(fieldId), ...(changes.length > room ? wholeIds(step) : [])];
}

export const isStopped = (state: ControllerState, resource: string, id: string): boolean =>
  stateOf(state, resource).fields?.[id]?.stopped !== undefined;

/** The first of a step's changes that is stopped, with its record. */
export function stoppedChange(state: ControllerState, step: Step): { change: Change; record: FieldRecord } | undefined {
  const { fields = {} } = stateOf(state, step.resource);
  if (!Object.values(fields).some(({ stopped }) => stopped)) return undefined;
  for (const [index, id] of idsOf(step).entries()) {
    const [record, change] = [fields[id], distinctChanges(step)[index] ?? step.changes[0]];
    if (record?.stopped && change) return { change, record };
  }
  return undefined;
}

/** Whether a step would send a change again that has only just succeeded. */
export const repeats = (step: Step, write: PendingWrite): boolean =>
  write.stage === "succeeded" && write.key === stepKey(step) && idsOf(step).some((id) => write.fields.includes(id));

/** What one trusted read says of one field. */
export interface FieldEvidence {
  /** The plan still has a step for it. */
  differs: boolean;
  /** Our write of the field that is under way, or over but not yet settled. */
  pending?: Pick<PendingWrite, "stage" | "seen">;
  /** Our successful write of the field that has just settled. */
  settled?: Pick<PendingWrite, "seen" | "guessed" | "action" | "impact">;
  /** At the last read these same documents needed no step. */
  wasInSync: boolean;
  /** A digest of the documents. */
  spec: string;
  now: number;
}

type Known = FieldRecord | undefined;

function afterMatch(known: Known, record: FieldRecord, { pending, settled, now }: FieldEvidence): Known {
  const written = settled ?? pending;
  if (!written && (!known || known.touchedAt < now - DAY)) return undefined;
  if (pending && pending.stage !== "succeeded") return known;
  // A step also leaves the plan when something else stands in its way, so only a read of our write proves it landed.
  if (written?.seen) return { ...record, landed: true, strikes: 0, stopped: undefined };
  return known && { ...record, stopped: undefined };
}

function afterDifference(
  known: Known,
  record: FieldRecord,
  { pending, settled, wasInSync, now }: FieldEvidence,
): Known {
  if (pending || record.stopped) return known && record;
  if (known ? known.landed : wasInSync) {
    const revertedAt = [...record.revertedAt, now];
    const stopped = revertedAt.length >= REVERTS ? "RevertedByOthers" : undefined;
    return { ...record, landed: false, revertedAt, stopped, touchedAt: now };
  }
  if (!settled || settled.guessed) return known && record;
  const strikes = record.strikes + 1;
  const limit = settled.action === "update" && settled.impact === "recreates-nodes" ? 1 : STRIKES;
  return { ...record, strikes, stopped: strikes >= limit ? "WriteIneffective" : undefined, touchedAt: now };
}

/** A field's record after a trusted read. None: there is nothing to remember of it. */
export function nextFieldRecord(old: Known, evidence: FieldEvidence): Known {
  const { differs, spec, now } = evidence;
  // An edit of the spec starts afresh, except for a difference that is still the same.
  const known = old && (old.spec === spec || (differs && !old.landed)) ? old : undefined;
  const revertedAt = known?.revertedAt.filter((time) => time > now - DAY) ?? [];
  const record: FieldRecord = { strikes: 0, landed: false, touchedAt: now, ...known, spec, revertedAt };
  return differs ? afterDifference(known, record, evidence) : afterMatch(known, record, evidence);
}

/** A change while a resource is paused or observed is nobody's revert, but strikes count and stops stay. */
function stopWatching(state: ControllerState, resource: string): ControllerState {
  const kept = Object.entries(stateOf(state, resource).fields ?? {}).filter(([, { landed }]) => !landed);
  return withResource(state, resource, {
    inSyncWith: undefined,
    fields: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  });
}

function watch(
  input: PlanInput,
  document: EffectiveSpec,
  draft: Draft,
  settledWrites: PendingWrite[],
  heldSteps: Step[],
): ControllerState {
  const { state, now } = input;
  const { resource } = document;
  const { fields = {}, inSyncWith, stoppedWith } = stateOf(state, resource);
  const isOwn = (entry: { resource: string }): boolean => entry.resource === resource;
  const spec = documentsDigest(input, document);
  if (stoppedWith === spec) return state;
  const steps = draft.steps.filter(isOwn);
  const differing = new Set(steps.flatMap(idsOf));
  const held = new Set(heldSteps.filter(isOwn).flatMap(idsOf));
  // A difference that appears when a rollout admits a path is nobody's revert.
  const inForce = document.held ? digest([spec, document.held.id]) : spec;
  // A step that lacks its lookup shows other values, which says nothing of those that were written.
  const isGuessed = steps.some(({ missingLookup }) => missingLookup);
  // A replacement stands in for the pool's updates, which come back if it is called off.
  const isReplaced = steps.some((step) => step.kind === "deletePool" && step.purpose === "replaced");
  const pending = state.writes.filter(isOwn);
  // A write to a pool that has been replaced since says nothing of the same field of its successor.
  const isOfOtherPool = ({ pool, fields: ids }: PendingWrite): boolean =>
    steps.some((step) => step.pool !== pool && step.kind === "update" && idsOf(step).some((id) => ids.includes(id)));
  const settled = settledWrites.filter((write) => isOwn(write) && write.stage === "succeeded" && !isOfOtherPool(write));
  const ids = new Set([
    ...Object.keys(fields),
    ...[...pending, ...settled].flatMap((write) => write.fields),
    ...steps.flatMap((step) => watchedIds(input, step)),
  ]);
  const records = [...ids].flatMap((id) => {
    const carries = (write: PendingWrite): boolean => write.fields.includes(id);
    const known = fields[id];
    if (held.has(id) && !differing.has(id) && !settled.some(carries))
      return known ? [[id, { ...known, landed: false }] as const] : [];
    const record = nextFieldRecord(fields[id], {
      differs:
        differing.has(id) ||
        held.has(id) ||
        (isGuessed && !fields[id]?.landed && !settled.find(carries)?.seen) ||
        (isReplaced && fields[id]?.stopped === "WriteIneffective"),
      pending: pending.find(carries),
      settled: settled.find(carries),
      wasInSync: inSyncWith === inForce,
      spec,
      now,
    });
    return record ? [[id, record] as const] : [];
  });
  const inSync =
    draft.keys.some(isOwn) && !draft.problems.some(isOwn) && steps.every((step) => stoppedChange(state, step));
  return withResource(state, resource, {
    fields: Object.fromEntries(records),
    stoppedWith: undefined,
    inSyncWith: inSync ? inForce : undefined,
  });
}

/** Counts strikes and reverts from a read that can be trusted, and stops the fields that have too many. */
export function watchFields(input: PlanInput, draft: Draft, settled: PendingWrite[], held: Step[]): ControllerState {
  return input.documents.reduce((before, document) => {
    const { resource } = document;
    if (isEnforced(document)) return watch({ ...input, state: before }, document, draft, settled, held);
    const state = stopWatching(before, resource);
    // A write that settles during a pause is judged all the same, or GKE could ignore it once more after every pause.
    const judges = settled.some((write) => write.resource === resource && !write.seen);
    return judges ? stopWatching(watch({ ...input, state }, document, draft, settled, held), resource) : state;
  }, input.state);
}

export function stoppedFields(state: ControllerState): string[] {
  return Object.entries(state.resources).flatMap(([resource, { fields = {} }]) =>
    Object.entries(fields).flatMap(([id, { stopped }]) => (stopped ? [`${resource} ${id}`] : [])),
  );
}
