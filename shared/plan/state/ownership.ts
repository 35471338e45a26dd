/** Which resources, and which of their keys, are ours to change. */
import { filterKeys, unionOfKeys } from "../../fields/owned-keys.ts";
import { type ControllerState, stateOf, withResource } from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import { type EffectiveSpec, isEnforced } from "../core/effective-spec.ts";
import { liveOf, type PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { approvalMarks, marksOf, openApprovals } from "./approvals.ts";
import { advance, isDeleted, isOwned, ownership } from "./lifecycle.ts";
import { isSettled } from "./pending-writes.ts";

function mayBeAdopted({ state, observation }: PlanInput, document: EffectiveSpec): boolean {
  const { resource, absent, policy } = document;
  const live = liveOf(state, document, observation.cluster);
  if (!live || live.status === "PROVISIONING" || live.status === "STOPPING") return false;
  const leftAlone = isDeleted(state, resource) || (absent && policy.onDelete !== "delete");
  return ownership(state, resource) === "unknown" && !leftAlone;
}

/** What we did not create becomes ours if that changes nothing, or once all that it would change is approved. */
function adopt(input: PlanInput, document: EffectiveSpec, draft: Draft): ControllerState {
  const { resource, policy } = document;
  const steps = draft.steps.filter((step) => step.resource === resource && !step.prepares);
  if (!mayBeAdopted(input, document))
    return steps.length > 0 ? input.state : withResource(input.state, resource, { adoptedBy: undefined });
  if (policy.adopt === "always") return advance(input.state, resource, "adopted");
  // What adopting the resource would change is not known in full while a rollout holds part of its spec.
  if (document.held) return input.state;
  const compared = draft.keys.some((keys) => keys.resource === resource);
  const unchanged = compared && steps.length === 0 && !draft.problems.some((problem) => problem.resource === resource);
  if (unchanged) return advance(input.state, resource, "adopted");
  const open = openApprovals(input);
  const marks = steps.map((step) => approvalMarks(open, step)[0]);
  if (marks.length === 0 || marks.includes(undefined)) return input.state;
  return withResource(advance(input.state, resource, "adopted"), resource, { adoptedBy: marks[0] });
}

/** `approve --revoke` also takes back the adoption that the approval brought about. */
export function undoRevokedAdoptions({ state, controls }: PlanInput): ControllerState {
  const adopted = Object.entries(state.resources).filter(([, { adoptedBy }]) => adoptedBy);
  const standing = new Set(adopted.length > 0 ? controls.approvals.flatMap(marksOf) : []);
  return adopted
    .filter(([resource, { adoptedBy = "" }]) => !standing.has(adoptedBy) && ownership(state, resource) === "adopted")
    .reduce(
      (next, [resource]) => withResource(advance(next, resource, "disowned"), resource, { adoptedBy: undefined }),
      state,
    );
}

/** A key becomes ours when GKE holds it as declared, and is forgotten when both the spec and a settled read lack it. */
function ownKeys(state: ControllerState, { resource }: EffectiveSpec, draft: Draft): ControllerState {
  const found = draft.keys.filter((keys) => keys.resource === resource);
  if (found.length === 0 || !isOwned(state, resource)) return state;
  const { ownedKeys = {}, successor } = stateOf(state, resource);
  const needed = unionOfKeys(...found.flatMap(({ declared, lingering }) => [declared, lingering]));
  const sets = new Map(Object.entries(needed).map(([path, keys]) => [path, new Set(keys)]));
  // During a replacement only the old pool was compared, and its successor may hold a key that it lacks.
  const mayForget = isSettled(state, resource) && !successor;
  const kept = mayForget ? filterKeys(ownedKeys, (path, key) => sets.get(path)?.has(key) ?? false) : ownedKeys;
  return withResource(state, resource, { ownedKeys: unionOfKeys(kept, ...found.map(({ met }) => met)) });
}

export const refreshOwnership = (input: PlanInput, draft: Draft): ControllerState =>
  input.documents
    .filter(isEnforced)
    .reduce((state, document) => ownKeys(adopt({ ...input, state }, document, draft), document, draft), input.state);

/** Makes ours the keys that a step is about to write. */
export const claimKeys = (state: ControllerState, { owns = {} }: Step): ControllerState =>
  Object.entries(owns).reduce(
    (next, [resource, keys]) =>
      withResource(next, resource, { ownedKeys: unionOfKeys(stateOf(next, resource).ownedKeys, keys) }),
    state,
  );
