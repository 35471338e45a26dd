import { digest, type JsonObject } from "../spec/json.ts";
import { redactText } from "../spec/secrets.ts";
import { commandOn } from "../status/commands.ts";
import { describeTrouble, shortageIn } from "../status/health.ts";
import type { Note, Problem } from "../status/resource-status.ts";
import { type ControllerState, stateOf } from "./core/controller-state.ts";
import { type Draft, mergeDrafts } from "./core/draft.ts";
import type { EffectiveSpec } from "./core/effective-spec.ts";
import type { Hold } from "./core/hold.ts";
import { liveOf, type PlanInput } from "./core/input.ts";
import { draftSteps } from "./draft.ts";
import { applyGates } from "./gates/all.ts";
import type { PlannedStep } from "./gates/gate.ts";
import { expireTurn } from "./gates/pace.ts";
import { withoutVoid } from "./held/changes.ts";
import { applyHolds, type HeldPlan, onceResumed } from "./held/documents.ts";
import { progressOf, type RolloutProgress } from "./held/progress.ts";
import { draftGoingBack } from "./held/steps-back.ts";
import { watchHolds } from "./held/watch.ts";
import { inOrder, sorted } from "./order.ts";
import { findWaitingPools } from "./pool/autoscaler.ts";
import { refreshAfterDraft, refreshBeforeDraft } from "./refresh.ts";
import { nextRequeue, startable } from "./schedule.ts";
import { stoppedFields } from "./state/loop-breaker.ts";
import { conditionNotes, warningsFor } from "./warnings.ts";
import { withPodChecks } from "./workloads/check.ts";
import { noteWorkloads } from "./workloads/memory.ts";
import { watchWorkloads } from "./workloads/watch.ts";

export interface Plan extends HeldPlan {
  /** Every step to convergence that can be foreseen, in order, each with the gate that holds it. */
  steps: PlannedStep[];
  /** The steps to send now. */
  start: PlannedStep[];
  problems: Problem[];
  notes: Note[];
  /** The read may be older than one of our writes. */
  stale: boolean;
  state: ControllerState;
  requeueAt: number | undefined;
  /** What must still be read from GKE for the plan to be complete. */
  needs: Draft["needs"];
  /** The cluster's holds, without the changes that its documents no longer declare. */
  holds: Hold[];
}

function healthRemedy({ resource, pool }: EffectiveSpec, live: JsonObject, steps: PlannedStep[]): string {
  if (!pool && live.status === "ERROR") {
    return `such a cluster does not recover, so run ${commandOn("delete", resource, "--policy onDelete=delete")} and then apply it again`;
  }
  const own = steps.filter((step) => step.resource === resource);
  if (own.some(({ gate }) => gate?.approvalKey)) return `a change to it awaits ${commandOn("approve", resource)}`;
  const held = own.find(({ gate }) => gate && gate.phase !== "Stalled")?.gate;
  return held
    ? `a change to it is pending (${held.reason})`
    : "wait for it to recover, change it, or set state: absent";
}

function healthProblems({ documents, state, observation }: PlanInput, steps: PlannedStep[]): Problem[] {
  return documents.flatMap((document): Problem[] => {
    const live = document.absent ? undefined : liveOf(state, document, observation.cluster);
    const trouble = live && describeTrouble(live);
    if (!trouble) return [];
    const { resource } = document;
    const cause = stateOf(state, resource).creationError;
    const text = cause && !trouble.includes(cause.slice(0, 60)) ? `${trouble} Its creation failed: ${cause}` : trouble;
    const remedy = healthRemedy(document, live, steps);
    const message = `${redactText(text, [document.written, live])} It is not deleted or created again unasked: ${remedy}.`;
    return [{ resource, path: "", reason: shortageIn(text) ?? "Unhealthy", message }];
  });
}

function gateProblems(steps: PlannedStep[]): Problem[] {
  return steps.flatMap(({ resource, gate }) =>
    gate?.path === undefined ? [] : [{ resource, path: gate.path, reason: gate.reason, message: gate.message }],
  );
}

function distinct<T extends Note>(findings: T[]): T[] {
  return [...new Map(findings.map((finding) => [`${finding.resource} ${finding.message}`, finding])).values()];
}

/** `input` has the documents whole. */
function draftUnder(input: PlanInput, holds: Hold[], { documents, ways }: HeldPlan): Draft {
  const draft = draftSteps({ ...input, documents });
  return holds.length > 0 ? mergeDrafts(draftGoingBack(input, holds, ways), draft) : draft;
}

/** The steps of the rollouts that have stopped here, which will come back. */
function draftHeld(input: PlanInput, holds: Hold[]): Draft {
  const resumed = onceResumed(holds);
  return resumed ? draftUnder(input, resumed, applyHolds(input, resumed)) : mergeDrafts();
}

/** The planner: a pure function of the effective specs, one read of GKE, the controller state and the time. */
export function plan(given: PlanInput): Plan {
  const { state: read, stale, settled } = refreshBeforeDraft(given);
  const holds = withoutVoid(given.controls.holds, given.documents);
  const refreshed = stale ? read : watchHolds({ ...given, state: read }, holds, given.state.writes);
  const whole = { ...given, controls: { ...given.controls, holds }, state: refreshed };
  const { documents, ways } = applyHolds(whole, holds);
  const [first, held] = [draftUnder(whole, holds, { documents, ways }), draftHeld(whole, holds)];
  const state = stale ? refreshed : refreshAfterDraft({ ...whole, documents }, first, settled, held.steps);
  const input = { ...whole, documents, state };
  // A newly stopped field leaves the request that it shared, and a newly adopted pool may be moved with its cluster.
  // A value that the read has just made known is no longer someone else's change.
  const outdated =
    (first.steps.some(({ repairs }) => repairs) && digest(state.known) !== digest(refreshed.known)) ||
    stoppedFields(state).join() !== stoppedFields(refreshed).join() ||
    first.problems.some(({ reason }) => reason === "WouldMoveOtherPool");
  const draft = outdated ? draftUnder({ ...whole, state }, holds, { documents, ways }) : first;
  const checked = withPodChecks(input, inOrder(draft.steps));
  const steps = applyGates(input, sorted(checked.steps));
  const waitingPools = given.waitingPools ? [] : findWaitingPools(input, steps);
  if (waitingPools.length > 0) return plan({ ...given, waitingPools });
  const start = stale ? [] : startable(input, steps);
  const { watches, needsRead, lookAt } = watchWorkloads(input, holds, { steps, start, stale });
  const faults = documents.flatMap((document) => document.faults);
  return {
    steps,
    start,
    problems: distinct([...faults, ...draft.problems, ...gateProblems(steps), ...healthProblems(input, steps)]),
    notes: distinct([...draft.notes, ...warningsFor(input, steps), ...conditionNotes(input)]),
    stale,
    state: expireTurn({ ...noteWorkloads(input, steps), watches }, steps),
    requeueAt: nextRequeue(input, draft, steps, stale, lookAt),
    needs: [...draft.needs, ...held.needs, ...checked.needs, ...(needsRead ? [{ readiness: true } as const] : [])],
    holds,
    documents,
    ways,
  };
}

/** The plan's verdict for each rollout that is at work on the cluster, or watches it. */
export const rolloutProgress = (input: PlanInput, planned: Plan, previous?: RolloutProgress[]): RolloutProgress[] =>
  progressOf(input, planned, (holds) => plan({ ...input, controls: { ...input.controls, holds } }), previous);
