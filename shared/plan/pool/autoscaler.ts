/** An autoscaler may add nodes to a pool that is being deleted, so it is switched off first, and on again if the pool stays. */
import { diffMessage } from "../../fields/diff.ts";
import { startsEmpty, valuesOf } from "../../fields/hardware.ts";
import { poolNamed } from "../../fields/observed.ts";
import { specMessage } from "../../spec/descriptor.ts";
import { getAt, type JsonObject, objectOf } from "../../spec/json.ts";
import type { Phase } from "../../status/resource-status.ts";
import { type ControllerState, stateOf, withResource } from "../core/controller-state.ts";
import { type EffectiveSpec, isValid, isWanted } from "../core/effective-spec.ts";
import { type PlanInput, poolDocuments } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { isSettled } from "../state/pending-writes.ts";
import { asManagedPool, ignores, type ManagedPool } from "../update/managed-resource.ts";
import { updateSteps } from "../update/requests.ts";
import { isAutoscaled } from "./nodes.ts";

/** The update that goes last before a deletion, so that the pool is without its autoscaler for as short as can be. */
export function switchOffSteps(deletion: Step, managed: ManagedPool, state: ControllerState): Step[] {
  const isIdle = [managed.live, managed.cluster].some(({ status }) => status === "ERROR" || status === "STOPPING");
  // GKE takes no flex-start pool without an autoscaler.
  if (startsEmpty(valuesOf(managed.live))) return [];
  if (isIdle || !isAutoscaled(managed.live) || managed.switchedOff || ignores(managed, "autoscaling.enabled"))
    return [];
  const steps = updateSteps(managed, [{ path: ["autoscaling", "enabled"], from: true, to: false }], state);
  return steps.map((step) => ({ ...step, paths: deletion.paths, prepares: deletion, after: deletion.after }));
}

/** Records the settings that a step is about to clear, which the spec may not have. */
export function noteSwitchOff({ state, observation }: PlanInput, step: Step): ControllerState {
  if (step.kind !== "update" || step.unit !== "autoscaling" || !step.prepares || !step.pool) return state;
  const autoscaling = objectOf(poolNamed(observation.cluster, step.pool)?.autoscaling);
  const switchedOff = { ...stateOf(state, step.resource).switchedOff, [step.pool]: autoscaling };
  return withResource(state, step.resource, { switchedOff });
}

const wantsNoAutoscaler = (document: EffectiveSpec): boolean =>
  isWanted(document) && getAt(document.desired, "autoscaling.enabled") === false;

/** The recorded settings are forgotten when the pool is gone, has an autoscaler again, or is declared to have none. */
export function refreshSwitchedOff(input: PlanInput): ControllerState {
  return poolDocuments(input).reduce((state, document) => {
    const { resource } = document;
    const { switchedOff, successor } = stateOf(state, resource);
    if (!switchedOff) return state;
    const wantsNone = !successor && wantsNoAutoscaler(document);
    const kept = Object.entries(switchedOff).filter(([pool]) => {
      const live = poolNamed(input.observation.cluster, pool);
      return live && !(isAutoscaled(live) ? isSettled(state, resource) : wantsNone);
    });
    return withResource(state, resource, { switchedOff: kept.length > 0 ? Object.fromEntries(kept) : undefined });
  }, input.state);
}

/** A step after which a pool is no longer left with its autoscaler switched off. */
const settlesAutoscaler = ({ kind, rpc }: Step): boolean => kind === "deletePool" || rpc === "SetNodePoolAutoscaling";

/** A deletion or a change of limits may wait for days for a person or a time, and meanwhile the pool must be able to grow. */
export function findWaitingPools(
  { state, documents }: PlanInput,
  steps: (Step & { gate?: { phase: Phase } })[],
): string[] {
  return steps.flatMap((step) => {
    const { resource, pool = "", gate } = step;
    if (!settlesAutoscaler(step) || !getAt(stateOf(state, resource).switchedOff, [pool])) return [];
    // A refused deletion is tried again and again, and the autoscaler would go off and on with each try.
    if (step.kind === "deletePool" && gate?.phase === "Stalled") return [];
    const isEnforced = documents.some((document) => document.resource === resource && document.mode === "enforce");
    return isEnforced && gate && gate.phase !== "Progressing" ? [pool] : [];
  });
}

/** For the pools whose deletion has been called off or is held, and whose autoscaler no other step is about to set. */
export function switchOnSteps(input: PlanInput, cluster: JsonObject, steps: Step[]): Step[] {
  return poolDocuments(input)
    .filter((document) => isValid(document) && !wantsNoAutoscaler(document))
    .flatMap((document) =>
      Object.entries(stateOf(input.state, document.resource).switchedOff ?? {}).flatMap(([pool, autoscaling]) => {
        const live = poolNamed(cluster, pool);
        if (!live || isAutoscaled(live) || live.status === "STOPPING") return [];
        const isWaiting = input.waitingPools?.includes(pool);
        if (!isWaiting && steps.some((step) => step.pool === pool && settlesAutoscaler(step))) return [];
        const differences = diffMessage(specMessage("NodePool"), { autoscaling }, live, []);
        const updates = updateSteps(
          { ...asManagedPool(input, document, live, cluster), live },
          differences,
          input.state,
        );
        return updates.map((step): Step => ({ ...step, impact: "none", paths: [] }));
      }),
    );
}
