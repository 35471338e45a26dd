/** Tells someone else's change from our own, by a digest of each value that we last wrote or saw with no difference. */
import { canonicalOf } from "../../fields/canonical.ts";
import { diffMessage } from "../../fields/diff.ts";
import type { Impact } from "../../fields/impact.ts";
import { comparableOf } from "../../fields/observed.ts";
import { effectiveAt, messagesAlong, valuesIn } from "../../fields/paths.ts";
import type { Difference } from "../../fields/rule.ts";
import { type Row, rowFor } from "../../fields/table.ts";
import { isSystemTaint } from "../../fields/taints.ts";
import { lowersCeiling } from "../../fields/workloads.ts";
import { specMessage } from "../../spec/descriptor.ts";
import { digest, getAt, isObject, type Json, type JsonObject, type Path, stableText, textOf } from "../../spec/json.ts";
import { type ControllerState, type KnownValues, type PendingWrite, stateOf } from "../core/controller-state.ts";
import type { Step } from "../core/step.ts";
import type { ManagedResource } from "./managed-resource.ts";

const SIZE = "nodeCount";
const HARMS: Impact[] = ["evicts-pods", "removes-nodes", "recreates-nodes", "deletes"];

/** Whether the step removes or recreates nodes, lowers a ceiling or evicts pods. */
export const takesNodesOrPods = (step: Step, { kind, live }: ManagedResource): boolean =>
  HARMS.includes(step.impact) ||
  (step.kind === "update" && step.unit === "autoscaling" && lowersCeiling(kind, live, step.result));

/** As `takesNodesOrPods`, for one value in which the pool `after` differs from the pool `before`. */
export function costsNodesOrPods(difference: Difference, before: JsonObject, after: JsonObject): boolean {
  const { path = "", rule } = rowFor("NodePool", difference.path) ?? {};
  if (rule?.class !== "mutable") return false;
  if (path === "autoscaling") return lowersCeiling("NodePool", before, after);
  const next = (at: string): Json | undefined => getAt(after, at);
  const update = { next, value: next(path), desired: {}, live: before, differences: [difference] };
  return HARMS.includes(typeof rule.impact === "string" ? rule.impact : rule.impact(difference, update));
}

/** Only the rows of the field table whose repair could do such harm are remembered. */
function isWorthKnowing({ path, rule }: Row, { document, desired }: ManagedResource): boolean {
  if (path === SIZE) return getAt(desired, "autoscaling.enabled") !== true;
  if (rule.class === "immutable") return document.policy.replace === "createFirst";
  if (rule.class !== "mutable") return false;
  return path === "autoscaling" || typeof rule.impact !== "string" || HARMS.includes(rule.impact);
}

/** A row's value, without the order of a list and without what GKE adds by itself. */
function valueIn({ kind, live, cluster }: ManagedResource, row: string): unknown {
  const path = row.split(".");
  const value = effectiveAt(kind, comparableOf(kind, live, cluster), path);
  // GKE may keep or drop the limits of an autoscaler that is off.
  if (kind === "NodePool" && row === "autoscaling" && getAt(value, "enabled") !== true) return [];
  const message = messagesAlong(kind, path).at(-1);
  const field = message?.fields.get(path.at(-1) ?? "");
  const { gkeAdds, keyedBy } = message && field ? canonicalOf(message, field) : {};
  const isGkes = (item: Json): boolean =>
    keyedBy ? isSystemTaint(textOf(getAt(item, keyedBy)), live) : gkeAdds?.(textOf(item)) === true;
  const items = isObject(value)
    ? Object.entries(value).filter(([key]) => !gkeAdds?.(key) && !(row === "autoscaling" && key === "locationPolicy"))
    : Array.isArray(value) && value.filter((item) => !isGkes(item));
  return items ? items.map(stableText).sort() : (value ?? []);
}

/** `initialNodeCount` does not follow the autoscaler, so that someone switched it on counts as a change of the size. */
const hadAutoscaler = (state: ControllerState, { live, document }: ManagedResource): boolean =>
  getAt(live, "autoscaling.enabled") === true || stateOf(state, document.resource).autoscaled === true;

function digestOf(state: ControllerState, managed: ManagedResource, row: string): string {
  const size = (): unknown => [Number(managed.live.initialNodeCount ?? 0), hadAutoscaler(state, managed)];
  return digest(row === SIZE ? size() : valueIn(managed, row)).slice(0, 6);
}

const ids = new Map<string, string>();

/** A cluster can have 200 pools, so a row goes by a short digest of its path. */
const idOf = (row: string): string => ids.get(row) ?? ids.set(row, digest(row).slice(0, 4)).get(row) ?? "";

const rowsOf = ({ kind }: ManagedResource, paths: Path[]): Row[] => [
  ...new Set(paths.flatMap((path) => rowFor(kind, path) ?? [])),
];

/** A pool that was created a moment ago is known by what we sent. */
function knownOf({ known, writes }: ControllerState, { pool = "" }: ManagedResource): KnownValues {
  const created = writes.flatMap(({ action, stage, leaves = [] }) =>
    action === "create" && stage === "succeeded" ? leaves.filter((left) => left.pool === pool) : [],
  );
  return { ...Object.fromEntries(created.map(({ id, to }) => [id, to])), ...known?.[pool] };
}

/** A pending update leaves this value. Once that has succeeded, a read that lags may still show the one before. */
function isOurs(state: ControllerState, { pool = "" }: ManagedResource, id: string, value: string): boolean {
  return state.writes.some(
    ({ action, stage, leaves = [] }) =>
      action === "update" &&
      leaves.some(
        (left) =>
          left.pool === pool && left.id === id && (left.to === value || (stage === "succeeded" && left.from === value)),
      ),
  );
}

/** A digest of the values that someone else has changed among these live paths. None if there is no such value. */
export function changeByOthers(state: ControllerState, managed: ManagedResource, paths: Path[]): string | undefined {
  const known = knownOf(state, managed);
  const changed = rowsOf(managed, paths).flatMap(({ path: row }) => {
    const id = idOf(row);
    const value = known[id] && digestOf(state, managed, row);
    return value && value !== known[id] && !isOurs(state, managed, id, value) ? [[id, value]] : [];
  });
  return changed.length > 0 ? digest(changed).slice(0, 8) : undefined;
}

/** The known values of a resource after a trusted read. Its `desired` must include what rollouts hold. */
export function nextKnown(state: ControllerState, managed: ManagedResource): KnownValues {
  const { kind, desired, live, cluster } = managed;
  const known = knownOf(state, managed);
  function hasNoDifference(row: Row): boolean {
    if (row.path === SIZE)
      return !hadAutoscaler(state, managed) && desired.nodeCount === Number(live.initialNodeCount ?? 0);
    const differences = diffMessage(specMessage(kind), desired, comparableOf(kind, live, cluster), []);
    return !differences.some(({ path }) => rowFor(kind, path) === row);
  }
  const declared = valuesIn(kind, desired).map(({ path }) => path);
  const pending = state.writes.filter(({ pool }) => pool === managed.pool);
  // A value that is not known yet may be about to change by a write that knew nothing of it.
  const isLeft = (id: string): boolean => pending.some(({ leaves }) => leaves?.some((left) => left.id === id));
  const isUpdating = (id: string): boolean => pending.some(({ action }) => action === "update") && !isLeft(id);
  const entries = rowsOf(managed, declared)
    .filter((row) => isWorthKnowing(row, managed) && (known[idOf(row.path)] || !isUpdating(idOf(row.path))))
    .flatMap((row) => {
      const [id, value] = [idOf(row.path), digestOf(state, managed, row.path)];
      const old = known[id] ?? (pending.length > 0 ? undefined : value);
      const next = old === value || isOurs(state, managed, id, value) || hasNoDifference(row) ? value : old;
      return next ? [[id, next]] : [];
    });
  return Object.fromEntries(entries);
}

/** The rows that decide what a pool can run. GKE changes some of the others by itself, as in an upgrade. */
const CARRIED = [
  ["autoscaling"],
  ["locations"],
  ...["machineType", "accelerators", "diskSizeGb", "labels", "taints"].map((name) => ["config", name]),
];

/** A successor takes these over even where no spec declares them, so they are known for as long as the old pool stands. */
export function carriedKnown(state: ControllerState, old: ManagedResource): KnownValues {
  const rows = rowsOf(old, CARRIED);
  return {
    ...Object.fromEntries(rows.map(({ path }) => [idOf(path), digestOf(state, old, path)])),
    ...knownOf(state, old),
  };
}

/** The known values, less those of the rows that have these paths. */
export function withoutRowsOf(known: KnownValues, managed: ManagedResource, paths: Path[]): KnownValues {
  const dropped = rowsOf(managed, paths).map(({ path }) => idOf(path));
  return Object.fromEntries(Object.entries(known).filter(([id]) => !dropped.includes(id)));
}

/** A successor is given GKE's values where they await a repair, and they go on awaiting it there. */
export function inheritedKnown(state: ControllerState, old: ManagedResource, successor: ManagedResource): KnownValues {
  const known = knownOf(state, old);
  const declared = valuesIn(old.kind, old.desired).map(({ path }) => path);
  const isCarried = (row: string): boolean =>
    row === SIZE || digestOf(state, old, row) === digestOf(state, successor, row);
  const changed = rowsOf(old, declared).filter(
    ({ path }) => changeByOthers(state, old, [path.split(".")]) && isCarried(path),
  );
  return Object.fromEntries(changed.map(({ path }) => [idOf(path), known[idOf(path)] ?? ""]));
}

/** What a write is to leave on these live paths, as far as they are worth knowing. `result` is the resource afterwards. */
export function valuesLeft(
  state: ControllerState,
  managed: ManagedResource,
  paths: Path[],
  result: JsonObject,
): NonNullable<PendingWrite["leaves"]> {
  const { pool = "" } = managed;
  return rowsOf(managed, paths).flatMap((each) => {
    const { path: row } = each;
    const known = knownOf(state, managed)[idOf(row)] ?? "";
    if (!known && !isWorthKnowing(each, managed)) return [];
    const [from, to] = [digestOf(state, managed, row), digestOf(state, { ...managed, live: result }, row)];
    // The steps of a replacement serve all its paths, also those that they leave as they are.
    return from === to ? [] : [{ pool, id: idOf(row), known, from, to }];
  });
}

/** GKE fills in the other rows of a new pool, so only a read can tell their values. */
const CREATED_AS_SENT = [[SIZE], ["autoscaling"], ["locations"], ["config", "machineType"]];

/** What a creation is to leave. `created` has the pool of its request as the live one. */
export function valuesCreated(state: ControllerState, created: ManagedResource): NonNullable<PendingWrite["leaves"]> {
  const { pool = "", desired } = created;
  const rows = rowsOf(
    created,
    CREATED_AS_SENT.filter((path) => getAt(desired, path) !== undefined),
  );
  return rows
    .filter((row) => isWorthKnowing(row, created))
    .map(({ path }) => ({ pool, id: idOf(path), known: "", from: "", to: digestOf(state, created, path) }));
}

/** A write that took effect is the last that we wrote, even if someone changed the value before a read showed ours. */
export function withSettledValues(state: ControllerState, settled: PendingWrite[]): ControllerState {
  const left = settled.flatMap(({ stage, seen, leaves = [] }) => (stage !== "failed" && seen ? leaves : []));
  return left.reduce((next, { pool, id, known, to }) => {
    const values = next.known?.[pool];
    return (values?.[id] ?? "") === known
      ? { ...next, known: { ...next.known, [pool]: { ...values, [id]: to } } }
      : next;
  }, state);
}
