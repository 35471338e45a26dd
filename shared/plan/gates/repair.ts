/** Someone's change in GKE may be an emergency fix, so undoing it at the cost of nodes or pods needs a person. */
import { type Change, redactChange } from "../../fields/change.ts";
import { IMPACTS } from "../../fields/impact.ts";
import { count } from "../../spec/counting.ts";
import { showValue } from "../../spec/json.ts";
import { shortName } from "../../spec/names.ts";
import { commandOn } from "../../status/commands.ts";
import { stateOf } from "../core/controller-state.ts";
import type { PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { repairApproval } from "../state/approvals.ts";
import type { Gate } from "./gate.ts";

const SHOWN = 3;

/** The edit of the spec that would agree with GKE. */
const keepingEdit = ({ path, from }: Change): string =>
  from === null ? `remove \`${path}\`` : `set \`${path}: ${showValue(from)}\``;

function costOf({ kind, pool, impact, nodes }: Step): string {
  if (kind === "deletePool") return `deletes pool ${pool}, whose successor was created without the change`;
  if (nodes?.lost) return `removes ${count(nodes.lost, "node")}`;
  return (impact !== "unknown" && IMPACTS[impact]) || "lowers a ceiling";
}

function repairMessage({ state }: PlanInput, step: Step, command: string): string {
  const { by = "Someone" } = stateOf(state, step.resource).repair ?? {};
  // A successor's first change is its name, and a deletion's is `state`. Neither was changed by hand.
  const changes = step.changes.filter(({ path }) => path !== "name" && path !== "state").map(redactChange);
  const edits = changes.slice(0, SHOWN).map(keepingEdit).join(", ");
  const more = changes.length > SHOWN ? `, and likewise for ${changes.length - SHOWN} more` : "";
  return (
    `${by} changed it in GKE, and putting that back ${costOf(step)}. To keep it, ${edits}${more} in the spec. ` +
    `To put it back: ${command}.`
  );
}

const movedMessage = (pool: string, command: string): string =>
  `Someone changed the zones of ${shortName(pool)} in GKE, and the cluster's new zones would take it out of some. ` +
  `To keep them, set \`locations\` on each pool and remove it from the cluster. To move the pool: ${command}.`;

export const repairGate: Gate = ({ input, step, document, approvals }) => {
  if (!step.repairs || (document.policy.repair === "all" && !step.repairsFor)) return undefined;
  const { key: approvalKey, isGiven } = repairApproval(approvals, step);
  if (isGiven) return undefined;
  const command = commandOn("approve", step.resource, "--repairs");
  const message = step.repairsFor ? movedMessage(step.repairsFor, command) : repairMessage(input, step, command);
  return { reason: "RepairNeedsApproval", phase: "AwaitingApproval", message, approvalKey };
};
