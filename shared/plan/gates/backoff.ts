/** A step that GKE refused, or that failed, waits for its next attempt. */
import { isoTime } from "../../spec/time.ts";
import { type Backoff, NEVER } from "../core/controller-state.ts";
import { isStepOf } from "../core/step-owners.ts";
import { actionOf, type Step } from "../core/step.ts";
import { stepRequest } from "../state/backoff.ts";
import type { ClosedGate, Gate, GateInput } from "./gate.ts";

/**
 * These limits bound the state. Once a cluster has so many refusals, a resource that has its share sends no more for
 * now.
 */
const BACKOFFS_PER_CLUSTER = 400;
const BACKOFFS_PER_RESOURCE = 2;

function behindOwnRefusals({ input: { state, now }, step, steps }: GateInput): ClosedGate | undefined {
  if (Object.keys(state.backoffs).length < BACKOFFS_PER_CLUSTER) return undefined;
  const own = [...steps.values()].flatMap(
    ({ resource, key }) => (resource === step.resource && state.backoffs[key]) || [],
  );
  if (own.length < BACKOFFS_PER_RESOURCE) return undefined;
  const until = own.find(({ notBefore }) => notBefore > now)?.notBefore;
  const message = `Waits behind its ${own.length} refused steps, since the cluster has over ${BACKOFFS_PER_CLUSTER} of those.`;
  return { reason: "Queued", phase: "Stalled", message, until };
}

function blamedPath(step: Step, { reason, attempts, path }: Backoff): string | undefined {
  // Waiting for GKE to recreate nodes is no problem, and neither is a first conflict.
  if (reason === "NodesAwaitRecreation" || (reason === "Conflict" && attempts < 2)) return undefined;
  return path ?? (actionOf(step) === "update" ? step.changes[0]?.path : "") ?? "";
}

/** For a rollout that fails on a step which is not its own. It keeps the message long after that time has passed. */
export const withoutRetryTime = (message: string): string => message.replace(/ It is tried again at \S+Z\./, "");

export const backoffGate: Gate = (asked) => {
  const { input, step, document, writers } = asked;
  const backoff = input.state.backoffs[step.key];
  if (!backoff) return behindOwnRefusals(asked);
  const inputs = backoff.notBefore === NEVER ? stepRequest(input, step, document) : step.inputs;
  if ((backoff.inputs !== inputs && backoff.inputs !== step.inputs) || backoff.notBefore <= input.now) return undefined;
  const { reason, message, stalled, notBefore } = backoff;
  const common = { reason, until: notBefore, path: blamedPath(step, backoff) };
  if (notBefore === NEVER) return { ...common, until: undefined, phase: "Stalled", message };
  if (!stalled) return { ...common, phase: "Progressing", message };
  // A rollout fails on its own stalled step and holds the path, so only a person has that tried again.
  const retry = writers.some((writer) => isStepOf(writer, step)) ? "" : ` It is tried again at ${isoTime(notBefore)}.`;
  return { ...common, phase: "Stalled", message: message + retry };
};
