/** What the controller state keeps of a replacement: the successor's name, and then the pool's new name. */
import { poolNamed } from "../../../fields/observed.ts";
import type { JsonObject } from "../../../spec/json.ts";
import {
  type ControllerState,
  replacementNames,
  type ResourceState,
  stateOf,
  UNKNOWN_RESOURCE,
  withResource,
} from "../../core/controller-state.ts";
import type { EffectiveSpec } from "../../core/effective-spec.ts";
import { liveOf, type PlanInput } from "../../core/input.ts";
import { advance } from "../../state/lifecycle.ts";
import { isSettled } from "../../state/pending-writes.ts";
import { replacementPhase } from "./phases.ts";

export function refreshReplacement(
  state: ControllerState,
  document: EffectiveSpec,
  cluster: JsonObject | undefined,
): ControllerState {
  const { resource } = document;
  const { successor } = stateOf(state, resource);
  if (!successor) return state;
  const exists = poolNamed(cluster, successor) !== undefined;
  // Once the old pool is gone, neither the spec nor the successor's health makes any difference to the phase.
  const successorFact = exists ? "healthy" : "none";
  if (
    !liveOf(state, document, cluster) &&
    replacementPhase({ wanted: "keep", old: "gone", successor: successorFact }) === "replaced"
  ) {
    const renamed = { liveName: successor, successor: undefined, failedUpgrade: undefined, cancelled: undefined };
    return withResource(advance(state, resource, "created"), resource, renamed);
  }
  // A successor that the read lacks may be one whose creation it does not show yet.
  const last = state.writes.findLast(({ pool }) => pool === successor);
  const gone = !exists && ((last?.action === "delete" && last.seen) || isSettled(state, resource));
  return gone ? withResource(state, resource, { successor: undefined, creationError: undefined }) : state;
}

/**
 * A replaced pool's names outlive its document. If the document comes back, it must find its pool and not create a
 * second.
 */
export function namesWorthKeeping(
  { documents, observation, state }: PlanInput,
  held: ResourceState,
): ResourceState | undefined {
  const isUndeclaredPool = (name: string): boolean =>
    (poolNamed(observation.cluster, name) !== undefined || state.writes.some(({ pool }) => pool === name)) &&
    !documents.some(({ pool }) => pool === name);
  const { liveName, successor } = held;
  return replacementNames(held).some(isUndeclaredPool) ? { ...UNKNOWN_RESOURCE, liveName, successor } : undefined;
}
