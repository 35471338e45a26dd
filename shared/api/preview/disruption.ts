/** Telling that a change would disrupt many clusters at once. */
import { rowFor } from "../../fields/table.ts";
import { someOf } from "../../spec/counting.ts";
import { kindOf } from "../../spec/names.ts";
import { documentChanges, type Edit } from "../documents/changes.ts";
import { displayNames } from "../core/display-names.ts";

/** Past this many clusters that are disrupted at once, a strategy is advised. */
export const FEW_DISRUPTED = 3;

/** Nothing for a few clusters. `verb` is `disrupts`, or `may disrupt`. */
export function disruptionWarning(verb: string, clusters: string[]): string[] {
  if (clusters.length <= FEW_DISRUPTED) return [];
  const names = someOf(clusters.map(displayNames(clusters)));
  return [
    `This ${verb} ${clusters.length} clusters at once: ${names}. A RolloutStrategy would send such a change through them in waves.`,
  ];
}

/** By the field tables alone, which cannot tell what GKE holds or which gate is closed. */
export function mayDisrupt(edit: Edit): boolean {
  const isDisruptive = ([part, ...path]: string[]): boolean => {
    if (part !== "spec") return part === "state" && edit.after.state === "absent";
    const rule = rowFor(kindOf(edit.resource), path)?.rule;
    return !rule || ("impact" in rule ? rule.impact !== "none" : rule.class === "immutable");
  };
  return edit.before !== undefined && documentChanges(edit).some(({ path }) => isDisruptive(path.split(".")));
}
