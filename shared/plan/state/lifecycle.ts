/** The lifecycle of a cluster or pool, as a state machine. */
import {
  type ControllerState,
  type Lifecycle,
  type Ownership,
  stateOf,
  withResource,
} from "../core/controller-state.ts";
import { type EffectiveSpec, isValid } from "../core/effective-spec.ts";

export type LifecycleEvent =
  /** The resource's valid document says `state: absent`, or no longer does. */
  | "declaredAbsent"
  | "declaredPresent"
  | "creationIntended"
  /** A read shows that a creation of ours made it. */
  | "created"
  | "adopted"
  /** The resource is no longer ours, though not deleted: its creation was refused, or it was abandoned. */
  | "disowned"
  /** A trusted read shows that the resource does not exist. */
  | "gone";

const OWNERSHIP_AFTER = {
  creationIntended: "creating",
  created: "ours",
  adopted: "adopted",
  disowned: "unknown",
} as const;

export function ownershipOf(lifecycle: Lifecycle): Ownership {
  if (lifecycle.phase === "deleting") return lifecycle.ownership;
  return lifecycle.phase === "deleted" ? "unknown" : lifecycle.phase;
}

export function nextLifecycle(lifecycle: Lifecycle, event: LifecycleEvent): Lifecycle {
  if (event === "declaredPresent") return { phase: ownershipOf(lifecycle) };
  if (lifecycle.phase === "deleted") return lifecycle;
  if (event === "declaredAbsent") return { phase: "deleting", ownership: ownershipOf(lifecycle) };
  const deleting = lifecycle.phase === "deleting";
  if (event === "gone") return { phase: deleting ? "deleted" : "unknown" };
  const owned = ownershipOf(lifecycle);
  const ownership = event === "adopted" && owned !== "unknown" ? owned : OWNERSHIP_AFTER[event];
  return deleting ? { phase: "deleting", ownership } : { phase: ownership };
}

export function advance(state: ControllerState, resource: string, event: LifecycleEvent): ControllerState {
  const { lifecycle } = stateOf(state, resource);
  const next = nextLifecycle(lifecycle, event);
  const same = next.phase === lifecycle.phase && ownershipOf(next) === ownershipOf(lifecycle);
  return same ? state : withResource(state, resource, { lifecycle: next });
}

/** An invalid document may mean either, so it moves nothing. */
export const followDocuments = (state: ControllerState, documents: EffectiveSpec[]): ControllerState =>
  documents
    .filter(isValid)
    .reduce(
      (next, { resource, absent }) => advance(next, resource, absent ? "declaredAbsent" : "declaredPresent"),
      state,
    );

export const ownership = (state: ControllerState, resource: string): Ownership =>
  ownershipOf(stateOf(state, resource).lifecycle);

export const isOwned = (state: ControllerState, resource: string): boolean =>
  ["ours", "adopted"].includes(ownership(state, resource));

export const isDeleting = (state: ControllerState, resource: string): boolean =>
  stateOf(state, resource).lifecycle.phase === "deleting";

export const isDeleted = (state: ControllerState, resource: string): boolean =>
  stateOf(state, resource).lifecycle.phase === "deleted";
