/** How the controller state follows a write: accepted or refused, then over. All of it is pure. */
import {
  type Backoff,
  type ControllerState,
  NEVER,
  type PendingWrite,
  withResource,
} from "../plan/core/controller-state.ts";
import type { Timing } from "../plan/core/timing.ts";
import type { PlannedStep } from "../plan/gates/gate.ts";
import { activeClusterBackoff, withBackoff } from "../plan/state/backoff.ts";
import { dropClaim, withCancellation } from "../plan/state/pending-writes.ts";
import { clip, getAt, type Json, type JsonObject, listOf, textOf } from "../spec/json.ts";
import { redactText } from "../spec/secrets.ts";
import { commandOn } from "../status/commands.ts";
import type { HistoryEntry } from "../store/schemas/history.ts";
import {
  classify,
  classifyFailure,
  CODE,
  delayAfter,
  type ErrorRule,
  explain,
  isStalled,
  type OperationFailure,
} from "./errors.ts";
import type { GkeError, GkeResult } from "./ports.ts";

export interface Moment {
  now: number;
  timing: Timing;
}

/** `repeated`: history already has an event like this one, so this one is only logged. */
export type PassEvent = Omit<HistoryEntry, "at"> & { rpc?: string; reason?: string; repeated?: boolean };

/** What recording a refusal needs. */
interface RefusalContext {
  /** A digest of all the cluster's specs and controls. */
  allInputs: string;
  /** Holds whatever GKE's text must not repeat. */
  secrets: Json;
}

export interface Progress {
  state: ControllerState;
  events: PassEvent[];
}

const replace = (state: ControllerState, old: PendingWrite, ...writes: PendingWrite[]): ControllerState => ({
  ...state,
  writes: state.writes.flatMap((write) => (write === old ? writes : [write])),
});

export function backoffAfter(
  rule: ErrorRule,
  message: string,
  inputs: string,
  last: Backoff | undefined,
  seed: string,
  { now, timing }: Moment,
): Backoff {
  const attempts = last?.inputs === inputs && last.reason === rule.reason ? last.attempts + 1 : 1;
  const notBefore = Math.min(now + delayAfter(rule.action, attempts, seed, timing), NEVER);
  return { reason: rule.reason, message, inputs, attempts, notBefore, stalled: isStalled(rule.action, attempts) };
}

/** DONE also covers failure and cancellation, which GKE reports in either of two fields. */
function failureText(operation: JsonObject): string | undefined {
  if (!getAt(operation, "error.code") && !getAt(operation, "error.message") && !operation.statusMessage)
    return undefined;
  const conditions = [operation.clusterConditions, operation.nodepoolConditions]
    .flatMap(listOf)
    .map((entry) => getAt(entry, "message"));
  const texts = [getAt(operation, "error.message"), operation.statusMessage, ...conditions, operation.detail].map(
    textOf,
  );
  return texts.find(Boolean) ?? "GKE gave no reason";
}

/** GKE can cancel only updates of nodes, so a creation or deletion that is ABORTED has met a conflict. */
function failureOf(
  operation: JsonObject,
  { action, aborting }: PendingWrite,
  secrets: Json,
): OperationFailure | undefined {
  const code = Number(getAt(operation, "error.code") ?? 0);
  const cancelled = aborting === true || code === CODE.CANCELLED || (code === CODE.ABORTED && action === "update");
  const text = failureText(operation) ?? (cancelled ? "The operation was aborted" : undefined);
  return text === undefined ? undefined : { code, message: redactText(text, secrets), cancelled };
}

function succeed(state: ControllerState, write: PendingWrite): Progress {
  const { key, resource, rpc, operation, summary, guessed } = write;
  const events: PassEvent[] = [
    { kind: "StepSucceeded", resource, rpc, operation, message: `${rpc} succeeded: ${summary}` },
  ];
  if (guessed) return { state, events };
  const backoffs = Object.fromEntries(Object.entries(state.backoffs).filter(([blocked]) => blocked !== key));
  const next = { ...state, backoffs, usedApprovals: [...state.usedApprovals, ...write.approvalMarks] };
  const isRollback = rpc === "RollbackNodePoolUpgrade";
  const finished = {
    ...((isRollback || (write.version && write.pool)) && { failedUpgrade: undefined }),
    ...((isRollback || write.paths) && { cancelled: undefined }),
  };
  return { state: withResource(next, resource, finished), events };
}

/** An update that we cancelled has not failed. It has left nodes of both kinds, which the next step rolls back. */
function stopped(state: ControllerState, write: PendingWrite): Progress {
  const { resource, rpc, operation, summary, version, paths, approvalMarks } = write;
  const next = { ...state, usedApprovals: [...state.usedApprovals, ...approvalMarks] };
  return {
    state: withResource(next, resource, { cancelled: paths, ...(version && { failedUpgrade: version }) }),
    events: [{ kind: "StepSucceeded", resource, rpc, operation, message: `${rpc} was cancelled: ${summary}` }],
  };
}

function fail(state: ControllerState, write: PendingWrite, failure: OperationFailure, moment: Moment): Progress {
  const { key, resource, rpc, operation, action, version, claim } = write;
  const inputs = (failure.cancelled && write.asked) || write.inputs;
  const rule = classifyFailure(failure, action === "delete");
  const retry = rule.reason === "OperationFailed" ? ` To try again now: ${commandOn("reconcile", resource)}.` : "";
  const message = `${rpc} failed: ${explain(rule, failure.message)}${retry}`;
  let next = withBackoff(
    state,
    write,
    backoffAfter(rule, message, inputs, state.backoffs[key], resource + key, moment),
  );
  if (failure.cancelled) next = { ...next, usedApprovals: [...next.usedApprovals, ...write.approvalMarks] };
  if (version && write.pool) next = withResource(next, resource, { failedUpgrade: version });
  if (claim) next = withResource(next, resource, { creationError: clip(failure.message, 300) });
  return { state: next, events: [{ kind: "StepFailed", resource, rpc, operation, reason: rule.reason, message }] };
}

/** Takes in a write's Operation. `secrets` holds whatever GKE's text must not repeat. */
export function followOperation(
  state: ControllerState,
  old: PendingWrite,
  operation: JsonObject,
  secrets: Json,
  moment: Moment,
): Progress {
  const named = {
    ...old,
    operation: textOf(operation.name),
    ...(operation.status === "ABORTING" && { aborting: true }),
  };
  if (operation.status !== "DONE") return { state: replace(state, old, { ...named, stage: "running" }), events: [] };
  // A cancellation of ours can come too late, and the operation then succeeds although it was ABORTING.
  const failure = failureOf(operation, old.cancel ? { ...named, aborting: false } : named, secrets);
  const write: PendingWrite = {
    ...named,
    stage: failure ? "failed" : "succeeded",
    settlesAt: moment.now + moment.timing.settle,
  };
  const next = replace(state, old, write);
  if (failure && write.cancel) return stopped(next, write);
  return failure ? fail(next, write, failure, moment) : succeed(next, write);
}

/** Takes in the Operation that an intent with no reply seems to have started. */
export function recoverOperation(
  state: ControllerState,
  old: PendingWrite,
  operation: JsonObject,
  secrets: Json,
  moment: Moment,
): Progress {
  const { resource, rpc, summary } = old;
  const write = { ...old, guessed: true };
  const message = `${rpc}, whose reply was lost: ${summary}`;
  const started: PassEvent = { kind: "StepStarted", resource, rpc, operation: textOf(operation.name), message };
  const progress = followOperation(replace(state, old, write), write, operation, secrets, moment);
  return { ...progress, events: [started, ...progress.events] };
}

/** GKE has forgotten the operation, so only a settled read can say what became of it. */
export const loseTrack = (state: ControllerState, write: PendingWrite, { now, timing }: Moment): ControllerState =>
  replace(state, write, { ...write, stage: "succeeded", guessed: true, settlesAt: now + timing.settle });

function refuse(
  state: ControllerState,
  write: PendingWrite,
  step: PlannedStep,
  error: GkeError,
  { allInputs, secrets }: RefusalContext,
  moment: Moment,
): Progress {
  const { key, resource, rpc, inputs, risk } = step;
  const rule = classify(error, rpc);
  const explained = risk?.reason === rule.reason ? risk : undefined;
  const said = explain(explained ? { ...rule, remedy: explained.message } : rule, redactText(error.message, secrets));
  const message = `${rpc} ${rule.inDoubt ? "got no clear answer" : "was refused"}: ${said}`;
  const next = rule.inDoubt
    ? replace(state, write, { ...write, settlesAt: moment.now + moment.timing.settle })
    : dropClaim(replace(state, write), write);
  const backoff = rule.clusterWide
    ? backoffAfter(rule, message, allInputs, state.clusterBackoff, resource, moment)
    : backoffAfter(rule, message, inputs, state.backoffs[key], resource + key, moment);
  return {
    state: rule.clusterWide
      ? { ...next, clusterBackoff: backoff }
      : withBackoff(next, write, { ...backoff, path: explained?.path }),
    events: [{ kind: "StepRefused", resource, rpc, reason: rule.reason, message, repeated: backoff.attempts > 1 }],
  };
}

/**
 * GKE's reply to a cancellation is empty. A refusal may mean that the operation has just ended, so the cancellation is
 * sent again only while the operation runs.
 */
function takeCancellation(
  state: ControllerState,
  step: PlannedStep,
  result: GkeResult<JsonObject>,
  moment: Moment,
): Progress {
  const { key, resource, rpc, pool = "", inputs } = step;
  if (result.ok) {
    const message = `${rpc}: the update of pool ${pool} is being stopped`;
    return {
      state: withCancellation(state, pool, "accepted"),
      events: [{ kind: "StepStarted", resource, rpc, message }],
    };
  }
  const rule: ErrorRule = { ...classify(result.error, rpc), action: "wait" };
  const message = `${rpc} was refused: ${explain(rule, result.error.message)}`;
  const backoff = backoffAfter(rule, message, inputs, state.backoffs[key], resource + key, moment);
  return {
    state: withBackoff(state, { key, action: "update" }, backoff),
    events: [{ kind: "StepRefused", resource, rpc, reason: rule.reason, message, repeated: backoff.attempts > 1 }],
  };
}

/** Takes in GKE's answer to a step whose intent is recorded. */
export function takeAnswer(
  state: ControllerState,
  step: PlannedStep,
  result: GkeResult<JsonObject>,
  context: RefusalContext & { unchecked?: string },
  moment: Moment,
): Progress {
  if (step.kind === "cancel") return takeCancellation(state, step, result, moment);
  const write = state.writes.findLast(({ key, stage }) => key === step.key && stage === "intended");
  if (!write) return { state, events: [] };
  if (!result.ok) return refuse(state, write, step, result.error, context, moment);
  const { resource, rpc, summary } = write;
  const started: PassEvent = {
    kind: "StepStarted",
    resource,
    rpc,
    operation: textOf(result.value.name),
    message: `${rpc}: ${summary}${context.unchecked ? `. Workloads not checked: ${context.unchecked}` : ""}`,
  };
  const clusterBackoff = activeClusterBackoff(state, moment.now);
  const progress = followOperation({ ...state, clusterBackoff }, write, result.value, context.secrets, moment);
  return { ...progress, events: [started, ...progress.events] };
}
