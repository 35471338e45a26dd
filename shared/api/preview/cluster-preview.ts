/** What an input would do to one cluster: the planner's steps, and what only a comparison with the stored specs shows. */
import { type Change, redactChange } from "../../fields/change.ts";
import type { RawSpec } from "../../plan/core/effective-spec.ts";
import type { Hold } from "../../plan/core/hold.ts";
import { shownCheck } from "../../plan/core/pod-check.ts";
import { actionOf, finishesCreation, type Step, stepKey } from "../../plan/core/step.ts";
import type { PlannedStep } from "../../plan/gates/gate.ts";
import { DEPRECATED_ALIASES } from "../../spec/aliases.ts";
import { objectOf, setAt, stableText, textOf } from "../../spec/json.ts";
import { kindOf } from "../../spec/names.ts";
import { redactValue } from "../../spec/secrets.ts";
import type { Reason } from "../../status/reasons.ts";
import type { Problem } from "../../status/resource-status.ts";
import { readable } from "../../store/records.ts";
import type { WorkloadCheck } from "../../workloads/findings.ts";
import { documentChanges, type Edit, pathsOverlap } from "../documents/changes.ts";
import { type CapacityChange, withCapacity } from "./capacity.ts";
import { foresee, type ForeseeInput, type Foreseen, type ForeseenStep } from "./foresee.ts";
import { type Guard, loosenedGuards, policyOf } from "./guards.ts";
import { loweredFloor } from "./lowered-floor.ts";
import { unmanagedFields } from "./unmanaged-fields.ts";
import { type Unknown, whyUnsettled } from "./unsettled.ts";

export type PreviewStep = Pick<Step, "resource" | "rpc" | "request" | "impact" | "changes" | "nodes"> & {
  resources?: CapacityChange;
  heldBy?: Reason;
  workloads?: WorkloadCheck;
  /** Of an upgrade: how it could be taken back and until when, or why it could not. */
  wayBack?: string;
};

export interface LoosenedGuard {
  /** Such as `policy.approval`. */
  path: string;
  /** The steps that the old value would hold or rule out. Another gate may still hold them. */
  frees: PreviewStep[];
  /** For a strategy or a rule, in what way it is weaker. */
  how?: string;
}

export interface PreviewDocument {
  resource: string;
  /** The changes that cause no call to GKE. */
  changes: Change[];
  /** The document is not stored yet. */
  new?: true;
  loosened?: LoosenedGuard[];
}

export interface ClusterInput extends ForeseeInput {
  given: RawSpec[];
  /** How the documents differ from the stored ones. */
  edits: Edit[];
  /** The cluster's holds, as the apply leaves them. */
  holds: Hold[];
  /** The rollouts that the apply absorbs. */
  absorbed: string[];
}

export type ClusterPreview = Foreseen & { documents: PreviewDocument[]; unknown?: Unknown };

/** These reasons say only that a step is not the first, or that the plan was made offline. */
const UNREMARKABLE: (Reason | undefined)[] = ["Queued", "LookupFailed"];

export const heldBy = ({ gate }: PlannedStep): Reason | undefined =>
  UNREMARKABLE.includes(gate?.reason) ? undefined : gate?.reason;

export function previewStep(step: PlannedStep & Pick<PreviewStep, "resources">): PreviewStep {
  const { resource, rpc, request, impact, changes, nodes, resources } = step;
  const [reason, workloads] = [heldBy(step), shownCheck(step.pods)];
  return {
    // The bootstrap pool has no document, and its removal must not read as the cluster's.
    resource: finishesCreation(step) ? textOf(request.name) : resource,
    rpc,
    request: objectOf(redactValue(request)),
    impact,
    changes: changes.map(redactChange),
    ...(nodes && { nodes }),
    ...(resources && { resources }),
    ...(reason && { heldBy: reason }),
    ...(workloads && { workloads }),
    ...(step.kind === "upgrade" && step.wayBack && { wayBack: step.wayBack }),
  };
}

/** The resources that a step acts on. */
export const resourcesIn = ({ resource, alsoFor = [] }: Step): string[] => [resource, ...alsoFor];

const stepText = (step: Step): string => stableText([stepKey(step), step.changes]);

/** The steps that the other plan lacks, or holds at a gate or for a rollout that they now pass. */
export function stepsBeyond(steps: ForeseenStep[], other: Foreseen): ForeseenStep[] {
  const known = new Map(other.steps.map((step) => [stepText(step), step]));
  const passes = (was: Reason | undefined, is: Reason | undefined): boolean => was !== undefined && was !== is;
  return steps.filter((step) => {
    const same = known.get(stepText(step));
    return !same || passes(heldBy(same), heldBy(step)) || passes(same.wait?.reason, step.wait?.reason);
  });
}

/** The remedy for a whole resource, such as an unhealthy pool, changes with its steps, and is still the same problem. */
const problemText = ({ resource, path, reason, message }: Problem): string =>
  stableText([resource, path, reason, path && message]);

function lacking<T>(items: T[], others: T[], keyOf: (item: T) => string): T[] {
  const known = new Set(others.map(keyOf));
  return items.filter((item) => !known.has(keyOf(item)));
}

const beyond = (plan: Foreseen, other: Foreseen): Foreseen => ({
  steps: stepsBeyond(plan.steps, other),
  problems: lacking(plan.problems, other.problems, problemText),
  notes: lacking(plan.notes, other.notes, stableText),
});

/** Plans again with the guard's old value, so that the planner's own gates say what it held. */
async function freedBy(input: ClusterInput, edit: Edit, guard: Guard, steps: PlannedStep[]): Promise<LoosenedGuard> {
  const { resource, before, after } = edit;
  const guarded = { resource, data: setAt(after, ["policy", guard], policyOf(resource, objectOf(before))[guard]) };
  const given = input.given.map((spec) => (spec.resource === resource ? guarded : spec));
  const freed = steps.length > 0 ? stepsBeyond(steps, await foresee(input, given, input.holds)) : [];
  return { path: `policy.${guard}`, frees: freed.map((step) => previewStep({ ...step, pods: undefined })) };
}

/** Whether a step shows this change of a document, under the field's current or deprecated name. */
function carries(step: PlannedStep, resource: string, { path }: Change): boolean {
  if (path === "state") return actionOf(step) !== "update";
  if (!path.startsWith("spec.")) return false;
  if (step.kind === "createCluster") return true;
  const field = path.slice("spec.".length);
  if (field === "minPatches") return step.kind === "upgrade" && step.resource === resource;
  const aliases = DEPRECATED_ALIASES[kindOf(resource)]
    .map(({ deprecated, current }) => [deprecated, current])
    .filter((names) => names.some((name) => pathsOverlap(name, field)));
  const isField = (change: Change): boolean =>
    [field, ...aliases.flat()].some((name) => pathsOverlap(name, change.path));
  return step.resource === resource && step.changes.some(isField);
}

async function previewDocument(input: ClusterInput, edit: Edit, steps: PlannedStep[]): Promise<PreviewDocument[]> {
  const { resource, before } = edit;
  const own = steps.filter((step) => resourcesIn(step).includes(resource));
  if (!before && own.some((step) => actionOf(step) === "create")) return [];
  const changes = documentChanges(edit).filter((change) => !own.some((step) => carries(step, resource, change)));
  if (!before) return [{ resource, changes, new: true }];
  const loosened = await Promise.all(loosenedGuards(edit).map((guard) => freedBy(input, edit, guard, steps)));
  return changes.length > 0 ? [{ resource, changes, ...(loosened.length > 0 && { loosened }) }] : [];
}

/** With `onlyChanged`, what the stored specs would plan by themselves is left out, such as drift and old problems. */
export async function previewCluster(input: ClusterInput, onlyChanged: boolean): Promise<ClusterPreview> {
  const whole = await foresee(input, input.given, input.holds);
  const { holds = [] } = readable(input.stored.controls).value;
  const { steps, problems, notes } = onlyChanged
    ? beyond(whole, await foresee(input, [], holds, input.absorbed))
    : whole;
  const documents = await Promise.all(input.edits.map((edit) => previewDocument(input, edit, steps)));
  const counted = await withCapacity(input.stored.cluster, input.live, steps, input.lookups);
  const why = whyUnsettled(input);
  const [{ live }, { state }] = [input, readable(input.stored.record).value];
  const unmanaged = live
    ? input.edits.flatMap((edit) => [...unmanagedFields(edit), ...loweredFloor(edit, holds, live, state)])
    : [];
  return {
    // A step that waits for its rollout cannot be approved until the rollout reaches its cluster.
    steps: counted.map((step) => ({ ...step, gate: step.wait ?? step.gate })),
    problems,
    notes: [...notes, ...unmanaged],
    documents: documents.flat(),
    unknown: why ? { cluster: input.stored.cluster, why } : undefined,
  };
}
