/** What a rollout's change of one value does to workloads, by the field tables and with no read of GKE. */
import { type Impact, worstImpact } from "../fields/impact.ts";
import { keyPathOf, specFrom } from "../fields/paths.ts";
import type { Difference, Mutable } from "../fields/rule.ts";
import { rowFor } from "../fields/table.ts";
import { isState, type PathChange } from "../plan/core/hold.ts";
import { kindAt } from "../plan/core/reach.ts";
import { getAt, type Json, type JsonObject, setAt, textOf } from "../spec/json.ts";
import { isFloor, meetsFloor } from "../spec/versions.ts";

/** A resource with only this value. Its autoscaler is taken to be on, since limits count for nothing otherwise. */
function resourceWith({ path }: Difference, value: Json | undefined): JsonObject {
  const resource = specFrom(value === undefined ? [] : [{ path, value }]);
  return setAt(resource, "autoscaling.enabled", getAt(resource, "autoscaling.enabled") ?? true);
}

/** An autoscaler that is switched on may shrink the pool, which depends on the nodes that it has. */
const dependsOnLive = ({ path, from, to, member }: Difference): boolean =>
  path.join(".") === "autoscaling.enabled" ? to === true : from === undefined && !member;

function updateImpact({ impact }: Mutable, row: string, difference: Difference): Impact {
  if (typeof impact === "string") return impact;
  if (dependsOnLive(difference)) return "unknown";
  const [live, desired] = [resourceWith(difference, difference.from), resourceWith(difference, difference.to)];
  const next = (path: string): Json | undefined => getAt(desired, path);
  return impact(difference, { next, value: next(row), desired, live, differences: [difference] });
}

/** A size removes nodes only on the way down, and a version is a floor, so a lower one moves nothing. */
function steeredImpact(usual: Impact, { path, from, to }: Difference): Impact {
  if (path[0] !== "nodeCount") return isFloor(textOf(from)) && meetsFloor(textOf(from), textOf(to)) ? "none" : usual;
  if (typeof from !== "number") return "unknown";
  return Number(to) < from ? usual : "none";
}

function impactFrom(change: PathChange, from: Json | undefined): Impact {
  const { path, to } = change;
  const kind = kindAt(change);
  const row = rowFor(kind, path);
  if (!row) return "unknown";
  const key = keyPathOf(kind, path);
  const difference = { path, from, to, member: key && { of: key.slice(0, -1), key: key.at(-1) ?? "" } };
  const { rule } = row;
  if (rule.class === "steered") return steeredImpact(rule.impact, difference);
  if (rule.class === "mutable" && !rule.irreversible?.(difference)) return updateImpact(rule, row.path, difference);
  // GKE cannot make this change in place. A pool gets it only by being replaced, and a cluster never.
  return kind === "NodePool" ? "recreates-nodes" : "unknown";
}

/** The impact is `unknown` where the direction decides, and the specs do not tell what GKE has. */
export function impactOf(change: PathChange): Impact {
  const { from, to, via, unenforced, unshowable } = change;
  if (unshowable) return "none";
  if (isState(change)) return to === "absent" ? "deletes" : "none";
  // GKE may have the value of an absorbed rollout, or one that no spec declared.
  const starts = [from, ...(via ? [via.value] : []), ...(unenforced ? [undefined] : [])];
  return worstImpact(starts.map((start) => impactFrom(change, start)));
}
