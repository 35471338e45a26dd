import type { GkeError } from "../../reconcile/ports.ts";
import type { RolloutPhase } from "../../rollout/view-types.ts";
import type { Finding, FullPolicy } from "../../spec/document.ts";
import type { AppliedCommit } from "../../store/schemas/history.ts";

/** Why a document cannot be stored beside those that are stored already. */
export type Conflict =
  | { kind: "otherOwner"; resource: string; owner: string }
  | { kind: "invalidGroup"; resource: string; finding: Finding };

/** Why a resource cannot be deleted. `withCluster` says that it would go because its cluster does. */
export type DeletionObstacle =
  | { kind: "invalidSpec"; resource: string; faults: Finding[] }
  | { kind: "protected"; resource: string; onDelete: FullPolicy["onDelete"]; withCluster: boolean };

/** Where a name was looked for. */
export type Among = "stored" | "live" | "input" | "rollout";

/** Every reason for which an action is refused. Each front end puts them in its own words. */
export type Refusal =
  | { kind: "invalidName"; name: string; fault: string }
  | { kind: "ambiguousName"; name: string; matches: string[] }
  | { kind: "unknownName"; name: string; among: Among; suggestion?: string }
  | { kind: "nothingSelected" }
  | { kind: "pruneWithoutOwner" }
  | { kind: "invalidOwner"; faults: Finding[] }
  | { kind: "conflicts"; conflicts: Conflict[] }
  | { kind: "otherOwners"; conflicts: Conflict[] }
  | { kind: "olderCommit"; given: AppliedCommit; last: AppliedCommit }
  | { kind: "overtaken" }
  | { kind: "tooManyDeletions"; limit: number; deletions: string[] }
  | { kind: "concurrentApply"; cluster: string; conflicts: Conflict[] }
  | { kind: "specsChanged"; cluster: string }
  | { kind: "objectChanged"; resource: string }
  | { kind: "strategiesOverlap"; cluster: string; strategies: string[] }
  | { kind: "tooMuchHeld"; cluster: string }
  | { kind: "needsHeldChange"; cluster: string; rollout: string; message: string }
  | { kind: "unknownRollout"; id: string | undefined }
  | { kind: "ambiguousRollout"; rollouts: { id: string; phase: RolloutPhase; message: string }[] }
  /** `undo --versions` was given no id, and the rollout that it would take changes no version. */
  | { kind: "notAnUpgrade"; id: string }
  | { kind: "wrongRolloutPhase"; id: string; verb: string; phase: RolloutPhase }
  | { kind: "wrongClusterPhase"; cluster: string; verb: string; phase: string }
  | { kind: "pathNotInRollout"; path: string; paths: string[] }
  | { kind: "unknownPolicy"; key: string }
  | { kind: "clusterWithoutSpec"; cluster: string; pools: string[] }
  | { kind: "deletionRefused"; obstacles: DeletionObstacle[] }
  | { kind: "otherPlan"; expected: string; pending: string | undefined }
  /** With `rollout`, an undo's preview, which changes with each cluster that the rollout reaches. */
  | { kind: "previewChanged"; rollout: boolean }
  | { kind: "planChanged"; expected: string; found: string }
  | { kind: "pathNotPending"; path: string; pending: string[] }
  | { kind: "inseparableChanges"; others: string[] }
  | { kind: "invalidProject"; fault: string }
  | { kind: "projectNeeded" }
  | { kind: "gkeUnreadable"; project: string; error: GkeError }
  | { kind: "zonesMissing"; zones: string[] };

/** A refusal is returned. A store that cannot be read throws. */
export type Result<T> = { ok: true; value: T } | { ok: false; refusal: Refusal };

export const ok = <T>(value: T): Result<T> => ({ ok: true, value });
export const refuse = (refusal: Refusal): Result<never> => ({ ok: false, refusal });

/** All the values, or the first refusal. */
export function allOk<T>(results: Result<T>[]): Result<T[]> {
  const values: T[] = [];
  for (const result of results) {
    if (!result.ok) return result;
    values.push(result.value);
  }
  return ok(values);
}
