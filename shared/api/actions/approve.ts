/** An approval is for the steps that status lists, each shown with the nodes that it would touch now. */
import type { Controls } from "../../plan/core/controls.ts";
import { stepKey } from "../../plan/core/step.ts";
import { someOf } from "../../spec/counting.ts";
import { showValue, textOf } from "../../spec/json.ts";
import { groupByCluster, shortName } from "../../spec/names.ts";
import { approvalKeysOf } from "../../status/plan-id.ts";
import type { Reason } from "../../status/reasons.ts";
import { readable } from "../../store/records.ts";
import {
  approveSteps,
  checkPlan,
  narrowApproval,
  prepareApproval,
  type PreparedApproval,
} from "../controls/approve.ts";
import { displayNames } from "../core/display-names.ts";
import { resourcesOf } from "../core/names.ts";
import { heldBy, stepsBeyond } from "../preview/cluster-preview.ts";
import { disruptionWarning } from "../preview/disruption.ts";
import { foresee, type ForeseeInput, type Foreseen, type ForeseenStep } from "../preview/foresee.ts";
import { ok, type Result } from "../core/result.ts";
import { selectSome } from "../status/select.ts";
import { isStale, type ResourceStep } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";
import {
  type ActionOf,
  type ActionPorts,
  type ActionPreview,
  type ActionStep,
  boundPreview,
  type Prepared,
  previewOf,
} from "./action.ts";
import { actionSteps, lookAt } from "./live.ts";
import { done, subjectOf, viewsOf } from "./subject.ts";

/** Only a policy or an adoption asks for these. Any other reason is worth a reviewer's eye. */
const USUAL: (Reason | undefined)[] = ["NeedsApproval", "AdoptionNeedsApproval"];

function fromStatus({ resource, rpc, impact, changes, nodes, reason, workloads }: ResourceStep): ActionStep {
  return {
    resource,
    rpc,
    impact,
    changes,
    ...(nodes && { nodes }),
    ...(workloads && { workloads }),
    ...(!USUAL.includes(reason) && { heldBy: reason }),
  };
}

/** The step whose gate keeps this one queued. */
function holderOf({ after }: ForeseenStep, steps: ForeseenStep[]): ForeseenStep | undefined {
  const first = steps.filter(({ key }) => after.some((id) => stepKey(id) === key));
  return first.find(heldBy) ?? first.map((each) => holderOf(each, steps)).find(Boolean);
}

/**
 * The approved steps, and the steps that go with them, such as the preparations of a deletion or what an adoption
 * allows. Each step has the gate that will still hold it, or else the unusual gate that the approval opens.
 */
async function onceApproved(
  input: ForeseeInput,
  keys: string[],
  before: Foreseen,
  own: ForeseenStep[],
): Promise<ForeseenStep[]> {
  const { holds = [] } = readable(input.stored.controls).value;
  const approval = { id: "previewed", clusterId: input.live && textOf(input.live.id), keys, by: "", at: input.now };
  const edit = (controls: Controls): Controls => ({ ...controls, approvals: [...controls.approvals, approval] });
  const { steps } = await foresee({ ...input, edit }, [], holds);
  const freed = new Set(stepsBeyond(steps, before).filter(({ wait }) => !wait));
  return steps.flatMap((step) => {
    const { gate } = own.find(({ key }) => key === step.key && !step.wait) ?? {};
    if (!gate) return freed.has(step) ? [step] : [];
    const isQueuedBehindHeld = step.gate?.reason === "Queued" && step.gate.phase !== "Progressing";
    const holder = isQueuedBehindHeld ? holderOf(step, steps) : step;
    return [{ ...step, gate: holder && heldBy(holder) ? holder.gate : USUAL.includes(gate.reason) ? undefined : gate }];
  });
}

/** A step that is planned the same way now is shown from that plan, which also has room for those that status lacks. */
async function stepsOf(
  ports: ActionPorts,
  { statuses, steps }: PreparedApproval,
): Promise<Pick<ActionPreview, "steps" | "warnings" | "unknown">> {
  const awaiting = groupByCluster(statuses.filter((status) => approvalKeysOf(status).length > 0));
  async function plan(input: ForeseeInput): Promise<{ keys: Set<unknown>; steps: ActionStep[] }> {
    const keys = awaiting.get(input.stored.cluster)?.flatMap(approvalKeysOf) ?? [];
    const { holds = [] } = readable(input.stored.controls).value;
    const before = await foresee(input, [], holds);
    const own = before.steps.filter(({ gate, wait }) => !wait && keys.some((key) => key === gate?.approvalKey));
    const steps = own.length > 0 ? await onceApproved(input, keys, before, own) : [];
    return { keys: new Set(own.map(({ gate }) => gate?.approvalKey)), steps: await actionSteps(input, steps) };
  }
  const { found, unknown } = await lookAt(ports, [...awaiting.keys()], plan);
  const listed = groupByCluster(steps);
  const all = [...awaiting].map(([cluster, own]) => {
    const planned = found.get(cluster);
    const rest = (listed.get(cluster) ?? []).filter(({ approvalKey }) => !planned?.keys.has(approvalKey));
    const unlisted = own.flatMap(({ unlistedApprovalKeys = [] }) => unlistedApprovalKeys);
    return {
      steps: [...(planned?.steps ?? []), ...rest.map(fromStatus)],
      outdated: planned && rest.length > 0 ? [shortName(cluster)] : [],
      unlisted: unlisted.filter((key) => !planned?.keys.has(key)),
    };
  });
  const [outdated, unlisted] = [all.flatMap((each) => each.outdated), all.flatMap((each) => each.unlisted).length];
  const warnings = [
    ports.withGke && unknown.length > 0 && "GKE cannot be read, so how many nodes these steps touch now is unknown.",
    outdated.length > 0 &&
      `GKE has changed since the last pass of ${someOf(outdated)}. A step that comes out otherwise must be approved again.`,
    unlisted > 0 && `It also covers ${unlisted} more, for which status has no room. \`gker plan\` lists them.`,
  ];
  return {
    steps: all.flatMap((each) => each.steps),
    warnings: warnings.filter((each) => typeof each === "string"),
    unknown: ports.withGke ? unknown : [],
  };
}

function unpacedWarning(views: ClusterView[], steps: ActionStep[]): string[] {
  const isPaced = ({ controls }: ClusterView): boolean =>
    !!controls.holds?.some(({ admission }) => "turn" in admission);
  const paced = new Set(views.filter(isPaced).map(({ cluster }) => cluster));
  const disrupted = groupByCluster(steps.filter(({ impact }) => impact !== "none"));
  return disruptionWarning(
    "disrupts",
    [...disrupted.keys()].filter((cluster) => !paced.has(cluster)),
  );
}

function leftOutList({ leftOut }: PreparedApproval): { title: string; items: string[] } {
  const displayName = displayNames(resourcesOf(leftOut));
  const showStep = ({ resource, changes, nodes }: ResourceStep): string =>
    `${displayName(resource)}: ${changes.map(({ path, from, to }) => `${path}: ${showValue(from)} to ${showValue(to)}`).join(", ")}${nodes?.lost ? ` (nodes lost: ${nodes.lost})` : ""}`;
  return {
    title: "These would undo someone's change in GKE, so only --repairs allows them",
    items: leftOut.map(showStep),
  };
}

export async function prepareApprove(ports: ActionPorts, action: ActionOf<"approve">): Promise<Result<Prepared>> {
  const selected = await selectSome(ports, action.choice);
  if (!selected.ok) return selected;
  const views = await viewsOf(ports, selected.value);
  const pending = prepareApproval(views, action.repairs);
  const narrowed = action.only ? narrowApproval(pending, action.only) : ok(pending);
  if (!narrowed.ok) return narrowed;
  const approval = narrowed.value;
  const checked = checkPlan(approval, action.planId);
  if (!checked.ok) return checked;
  const { planId, statuses, leftOut } = approval;
  const title = `Approve ${subjectOf(selected.value)}`;
  const { steps, warnings, unknown } = await stepsOf(ports, approval);
  const unseen = statuses.some(isStale) ? ["No pass has seen the latest spec yet, so its steps are unknown."] : [];
  const shown = {
    steps,
    unknown,
    warnings: [...unseen, ...warnings, ...unpacedWarning(views, steps)],
    lists: [leftOutList(approval)],
  };
  const covers = action.only || leftOut.length > 0 ? `Of plan ${planId}, this covers only` : `Plan ${planId} covers`;
  const keys = statuses.flatMap(approvalKeysOf);
  const nothing = planId ? "Nothing was approved." : "Nothing awaits approval.";
  return ok({
    preview:
      keys.length > 0
        ? boundPreview(title, { ...shown, lines: [`${covers} these steps. Any other must be approved anew.`] }, keys)
        : previewOf(title, { ...shown, lines: [nothing] }),
    resources: resourcesOf(selected.value.specs),
    carryOut: async (actor) => done(`Approved plan ${planId}.`, await approveSteps(ports, actor, approval)),
  });
}
