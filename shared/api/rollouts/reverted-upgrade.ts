/** A revert in git lowers a floor and downgrades nothing, so an upgrade that has begun needs an undo as well. */
import type { Hold } from "../../plan/core/hold.ts";
import { getAt, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { isFloor, meetsFloor } from "../../spec/versions.ts";
import type { Edit } from "../documents/changes.ts";
import type { ClusterChange } from "./taker.ts";

export interface RevertedUpgrade {
  kind: "revertsUpgrade";
  rollout: string;
}

export const floorsOf = ({ before, after }: Edit): [old: string, next: string] => [
  textOf(getAt(before, "spec.version")),
  textOf(getAt(after, "spec.version")),
];

/** The hold of the rollout that raised the floor which this edit lowers. */
export function revertedUpgrade(edit: Edit, holds: Hold[]): Hold | undefined {
  const [old, next] = floorsOf(edit);
  if (!isFloor(old) || meetsFloor(next, old)) return undefined;
  const { pool } = idOf(edit.resource);
  return holds.find(({ changes }) => changes.some((change) => change.pool === pool && change.path[0] === "version"));
}

/** The rollouts whose upgrade an apply reverts on a cluster that they have admitted, and have not taken back. */
export function revertedIn({ stored, after, controls: { holds = [] } }: ClusterChange): string[] {
  const begun = holds.filter(({ admission: { kind } }) => kind !== "held" && kind !== "returning");
  if (begun.length === 0) return [];
  const before = new Map(stored.map(({ resource, data }) => [resource, data]));
  return after.flatMap(
    ({ resource, data }) =>
      revertedUpgrade({ resource, before: before.get(resource), after: data }, begun)?.rollout ?? [],
  );
}
