/** Puts a cluster that a rollout has reached back on its old values, as far as GKE can go back. */
import { canonicalSpec } from "../../fields/desired.ts";
import type { Rule } from "../../fields/rule.ts";
import { offValue } from "../../fields/switches.ts";
import { rowFor } from "../../fields/table.ts";
import { changeKey, type HeldChange, type Holdback, originalOf, showChange } from "../../plan/core/holdback.ts";
import { type BegunChanges, isKey } from "../../plan/wave-progress.ts";
import { clip, isEmptyObject, type Json, leavesOf, type Path, setAt } from "../../spec/json.ts";
import { kindOf } from "../../spec/names.ts";

/** The holdback with what the cluster's passes have recorded of each change. */
export function withRecorded(holdback: Holdback, begun: BegunChanges = {}): Holdback {
  const changes = holdback.changes.map((change) => {
    const rollouts = [...(change.earlier?.rollouts ?? []), holdback.rollout];
    const found = rollouts.flatMap((rollout) => begun[rollout]?.[changeKey(change)] ?? []);
    const all = [...(change.begun ? [change.begun] : []), ...found];
    // The first record has the value from before any of them.
    const merged = { live: all[0]?.live, poolStep: all.find(({ poolStep }) => poolStep)?.poolStep };
    return found.length > 0 ? { ...change, begun: merged } : change;
  });
  return { ...holdback, changes };
}

/** `change` is missing if the stored value stays in force. `left` says why GKE stays as it is. */
type Way = { change?: HeldChange; left?: string };

const VERSIONS = ["version", "nodeVersion", "minPatches"];

function rulesOf({ resource, path, from, to }: HeldChange): { path: Path; rule: Rule | undefined }[] {
  const kind = kindOf(resource);
  const leaves = leavesOf(canonicalSpec(kind, setAt({}, path.slice(1), to ?? from)));
  return leaves
    .filter(([, value]) => !isEmptyObject(value))
    .map(([leaf]) => ({ path: leaf, rule: rowFor(kind, leaf)?.rule }));
}

/** A field that the change declared for the first time returns to what GKE held, since dropping it would change nothing. */
function oldValue(change: HeldChange): { from?: Json } | undefined {
  const { resource, path, from, begun } = change;
  if (from !== undefined || !begun || begun.poolStep) return { from };
  if (begun.live === undefined) return undefined;
  if (begun.live !== null || isKey(change)) return { from: begun.live ?? undefined };
  const off = offValue(kindOf(resource), path.slice(1));
  return off === undefined ? undefined : { from: off };
}

function wayBack(change: HeldChange, arrived: boolean): Way {
  const { path, to, begun } = change;
  const reached = arrived || begun !== undefined;
  if (path[0] === "state") return { change };
  if (VERSIONS.includes(path[1] ?? "")) return { change, left: begun && "GKE does not downgrade" };
  const old = oldValue(change);
  if (!old) return { left: "it cannot be switched off" };
  const rules = isKey(change) ? [] : rulesOf(change);
  if (arrived && rules.some(({ rule }) => !rule || rule.class === "immutable"))
    return { left: "GKE cannot change it in place" };
  const isOneWay = ({ path: leaf, rule }: (typeof rules)[number]): boolean => {
    const difference = { path: leaf, from: to, to: old.from };
    return rule?.class === "mutable" && rule.irreversible?.(difference, [difference]) === true;
  };
  if (reached && old.from !== undefined && rules.some(isOneWay)) return { left: "GKE cannot reverse it" };
  const undeclared = change.from === undefined && old.from !== undefined;
  return { change: { ...change, from: old.from, ...(undeclared && { undeclared }) } };
}

const fromOriginal = (change: HeldChange): HeldChange => ({ ...change, from: originalOf(change), earlier: undefined });

const LISTED = 50;

/** The holdback with the changes that can go back, and the others listed. */
export function takenBack(given: Holdback, begun: BegunChanges | undefined): Holdback {
  const holdback = withRecorded(given, begun);
  const pools = new Set(holdback.changes.filter((change) => change.begun?.poolStep).map(({ resource }) => resource));
  const ways = holdback.changes.map(fromOriginal).map((change) => ({
    shown: showChange(change),
    ...(pools.has(change.resource)
      ? { left: "the pool's creation, replacement or deletion has begun" }
      : wayBack(change, holdback.doneAt !== undefined)),
  }));
  const left = ways.flatMap(({ shown, left: why }) => (why ? [`${clip(shown, 200)} (${why})`] : []));
  const more = left.length > LISTED ? [`and ${left.length - LISTED} more`] : [];
  return {
    ...holdback,
    changes: ways.flatMap((way: Way) => (way.change ? [{ ...way.change, begun: undefined }] : [])),
    left: left.length > 0 ? [...left.slice(0, LISTED), ...more] : undefined,
    back: true,
    stopped: undefined,
    retired: undefined,
    doneAt: undefined,
    unknownSince: undefined,
  };
}
