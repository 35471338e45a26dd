/** The statuses of one cluster's documents, cut to fit its state document. */
import { briefChanges } from "../fields/change.ts";
import type { ControllerState } from "../plan/core/controller-state.ts";
import { type EffectiveSpec, inputsDigest } from "../plan/core/effective-spec.ts";
import type { PlanInput } from "../plan/core/input.ts";
import { pauseMessage } from "../plan/gates/mode.ts";
import { type Plan, rolloutProgress } from "../plan/plan.ts";
import { statusOf } from "../plan/resource-status.ts";
import { isDeleted } from "../plan/state/lifecycle.ts";
import { clip } from "../spec/json.ts";
import { LIMITS } from "../spec/limits.ts";
import { parseName } from "../spec/names.ts";
import { statusWithoutPlan } from "../status/conditions.ts";
import type { ResourceStatus, Verdict } from "../status/resource-status.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import { briefCheck } from "../workloads/findings.ts";

type Scope = Pick<PlanInput, "cluster" | "documents" | "controls" | "now">;
type Status = Omit<ResourceStatus, "inputsDigest">;

/** Firestore takes 1 MiB a document. The controller state comes first, and needs room to grow by one pass's intents. */
const BUDGET = 384 * 1024;
const BUDGET_WITH_STATE = 896 * 1024;

const bytesOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));

/** Levels of detail, from the most to the least. The first at which the statuses fit is used. */
const DETAIL = [
  { steps: 100, items: 100, length: 1500 },
  { steps: 100, items: 20, length: 600 },
  { steps: 100, items: 4, length: 300 },
  { steps: 100, items: 1, length: 200 },
  { steps: 1, items: 1, length: 80 },
];

function trim(status: ResourceStatus, { steps, items, length }: (typeof DETAIL)[number]): ResourceStatus {
  const unlisted = status.pending.slice(steps).flatMap(({ approvalKey }) => approvalKey ?? []);
  return {
    ...status,
    conditions: status.conditions.map((condition) => ({ ...condition, message: clip(condition.message, length) })),
    problems: status.problems
      .slice(0, items)
      .map((problem) => ({ ...problem, path: clip(problem.path, length), message: clip(problem.message, length) })),
    unlistedApprovalKeys: unlisted.length > 0 ? unlisted : undefined,
    notes: status.notes.slice(0, items).map((note) => clip(note, length)),
    pending: status.pending.slice(0, steps).map((step) => ({
      ...step,
      changes: briefChanges(step.changes, items, length),
      workloads: briefCheck(step.workloads, items, length),
    })),
  };
}

/**
 * The documents whose status is stored: the present ones, those still being deleted, and deleted ones while there is
 * room. For the rest, and for a document whose name is invalid and so may be of any length, the reader works out the
 * status.
 */
function listedDocuments({ documents }: Scope, state: ControllerState): EffectiveSpec[] {
  const room = LIMITS.poolsPerCluster + 1;
  const named = documents.filter(({ resource }) => parseName(resource));
  const present = named.filter(({ absent }) => !absent).slice(0, room);
  const leaving = named.filter(({ absent, resource }) => absent && !isDeleted(state, resource)).slice(0, room);
  const deleted = named.filter(({ absent, resource }) => absent && isDeleted(state, resource));
  const listed = new Set([
    ...present,
    ...leaving,
    ...deleted.slice(0, Math.max(0, room - present.length - leaving.length)),
  ]);
  return named.filter((document) => listed.has(document));
}

function collect(
  scope: Scope,
  state: ControllerState,
  previous: ResourceStatus[],
  build: (document: EffectiveSpec, previous?: ResourceStatus) => Status,
): ResourceStatus[] {
  const old = new Map(previous.map((status) => [status.resource, status]));
  const own = scope.documents.find(({ resource }) => resource === scope.cluster);
  const full = listedDocuments(scope, state).map((document) => ({
    ...build(document, old.get(document.resource)),
    inputsDigest: inputsDigest(document.hash, own?.hash, scope.controls),
  }));
  const budget = Math.min(BUDGET, BUDGET_WITH_STATE - bytesOf(state));
  let fitted = full;
  for (const detail of DETAIL) {
    fitted = full.map((status) => trim(status, detail));
    if (bytesOf(fitted) <= budget) break;
  }
  return fitted;
}

/** All that a plan has to say in a cluster's record. */
export function plannedStatuses(
  input: PlanInput,
  plan: Plan,
  record: ClusterRecord,
): Pick<ClusterRecord, "statuses" | "progress" | "begun"> {
  const build = (document: EffectiveSpec, old?: ResourceStatus): Status => statusOf(input, plan, document, old);
  const progress = rolloutProgress(input, plan, record.progress);
  return {
    statuses: collect(input, plan.state, record.statuses, build),
    progress: progress.length > 0 ? progress : undefined,
    begun: plan.holds.length > 0 ? record.begun : undefined,
  };
}

/** The statuses when GKE was not read. An invalid or paused document reports that, in place of `verdict`. */
export function unplannedStatuses(
  scope: Scope,
  verdict: Verdict,
  { state, statuses }: ClusterRecord,
): ResourceStatus[] {
  return collect(scope, state, statuses, (document, old) => {
    const [fault] = document.faults;
    if (fault)
      return {
        ...statusWithoutPlan(document, { ...fault, phase: "Stalled" }, old, scope.now),
        problems: document.faults,
      };
    if (document.mode !== "paused") return statusWithoutPlan(document, verdict, old, scope.now);
    const paused: Verdict = { phase: "Paused", reason: "Paused", message: pauseMessage(document, scope.documents) };
    return { ...statusWithoutPlan(document, paused, old, scope.now), problems: [] };
  });
}

export const notManaged = (project: string): Verdict => ({
  phase: "Stalled",
  reason: "ProjectNotManaged",
  message: `The deployment does not manage the project ${project}. Add it to the Terraform module's managed projects.`,
});
