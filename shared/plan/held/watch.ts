/** Remembers what GKE had on each path of a rollout, to tell when it changes and whether we changed it. */
import { keyPathOf, meetsAnyOf } from "../../fields/paths.ts";
import { rowFor } from "../../fields/table.ts";
import { digest, type Path } from "../../spec/json.ts";
import type { Kind } from "../../spec/names.ts";
import { describeTrouble } from "../../status/health.ts";
import type { ControllerState, PendingWrite, Watched } from "../core/controller-state.ts";
import { type Hold, isState, isVersion, type PathChange, pathKey, type SpecPath } from "../core/hold.ts";
import { liveOf, type PlanInput } from "../core/input.ts";
import { stepKey } from "../core/step.ts";
import { changeByOthers } from "../update/known-values.ts";
import { READBACK_PATHS } from "../update/requests.ts";
import { documentAt, liveValue, showing, targetOf } from "./live.ts";

const idOf = (at: SpecPath): string => digest(pathKey(at)).slice(0, 10);

/** When the path's value in GKE last changed, for any reason. */
export const changedAt = ({ watched }: ControllerState, at: SpecPath): number => watched?.[idOf(at)]?.[1] ?? 0;

/** When someone else last changed the value at this path. */
export const changedByHandAt = ({ watched }: ControllerState, at: SpecPath): number => watched?.[idOf(at)]?.[2] ?? 0;

const digestOf = (shown: unknown): string => digest(shown).slice(0, 6);

/** Whether the last read showed a change's new value, whoever set it. */
export const showedNewValue = ({ watched }: ControllerState, change: PathChange): boolean =>
  watched?.[idOf(change)]?.[0] === digestOf([change.to]);

/** The keys of a map share their unit. If a write lists all that it reads back, any other key is not the write's own. */
const isOtherKey = ({ readback }: PendingWrite, kind: Kind, path: Path): boolean =>
  keyPathOf(kind, path) !== undefined && readback.length < READBACK_PATHS && !meetsAnyOf(readback)(path);

function mayChange(input: PlanInput, write: PendingWrite, at: SpecPath): boolean {
  if (write.action !== "update") return !write.pool || write.resource === documentAt(input, at)?.resource;
  const { managed, path } = targetOf(input, at) ?? {};
  if (!managed || !path || isState(at)) return false;
  if (isOtherKey(write, managed.kind, path)) return false;
  const row = rowFor(managed.kind, path);
  const unit = (row?.rule.class === "mutable" && row.rule.unit) || (row?.path ?? "");
  // A change of the cluster's zones moves its pools too.
  const pools = unit === "locations" ? [managed.pool, undefined] : [managed.pool];
  return pools.some((pool) => `${write.key}:`.startsWith(`${stepKey({ kind: "update", pool, unit })}:`));
}

/** Someone may change a value again before any read has shown ours. A map is known only whole, so its keys cannot tell. */
function isOthersValue(input: PlanInput, change: PathChange): boolean {
  const { managed, path } = targetOf(input, change) ?? {};
  if (!managed || !path || keyPathOf(managed.kind, path)) return false;
  return changeByOthers(input.state, managed, [path]) !== undefined;
}

function watchPath(input: PlanInput, writes: PendingWrite[], change: PathChange): Watched {
  const { state, now } = input;
  // GKE moves versions by itself, so only whether the floor is met counts.
  const value = digestOf(isVersion(change) ? showing(input, change, change.to) : [liveValue(input, change)]);
  const old = state.watched?.[idOf(change)];
  if (!old || old[0] === value) return old ?? [value];
  const [, , byHandAt = 0, lastWrite = 0] = old;
  // A write that has succeeded explains one change. Writes go by their order, since instances' clocks differ.
  const spent = writes.findLastIndex(({ startedAt }) => startedAt === lastWrite);
  const ours = writes.findLast(
    (write, index) => (write.stage !== "succeeded" || index > spent) && mayChange(input, write, change),
  );
  const isExplained = isVersion(change) || (ours && !isOthersValue(input, change));
  return [value, now, isExplained ? byHandAt : now, ours?.startedAt ?? lastWrite];
}

/** The health of a cluster before a rollout's first write is the measure of its health afterwards. */
function unhealthyBefore(input: PlanInput, { rollout, admission }: Hold): string[] | undefined {
  const { state, documents, observation } = input;
  if (admission.kind !== "admitted" && admission.kind !== "arrived") return undefined;
  const known = state.unhealthyBefore ?? {};
  if (known[rollout]) return known[rollout];
  // A rollout that finds its paths admitted already has absorbed another, and goes by the measure that the other took.
  const inherits = admission.kind === "arrived" || admission.turn === "stopped";
  if (inherits && Object.keys(known).length > 0) return [...new Set(Object.values(known).flat())];
  return documents
    .filter((document) => describeTrouble(liveOf(state, document, observation.cluster) ?? {}))
    .map(({ pool = "" }) => pool);
}

/** `writes` are the pending writes as the pass found them, with those that have just settled. */
export function watchHolds(input: PlanInput, holds: Hold[], writes: PendingWrite[]): ControllerState {
  // A removed field is watched too, since an undo would put its old value back.
  const watched = holds.flatMap(({ changes }) =>
    changes.map((change) => [idOf(change), watchPath(input, writes, change)] as const),
  );
  const health = holds.flatMap((hold) => {
    const unhealthy = unhealthyBefore(input, hold);
    return unhealthy ? [[hold.rollout, unhealthy] as const] : [];
  });
  return {
    ...input.state,
    watched: watched.length > 0 ? Object.fromEntries(watched) : undefined,
    unhealthyBefore: health.length > 0 ? Object.fromEntries(health) : undefined,
  };
}
