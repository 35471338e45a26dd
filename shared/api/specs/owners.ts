/** What belongs to an owner is changed only in that owner's name, or on purpose. */
import { textOf } from "../../spec/json.ts";
import type { RawDocument } from "../documents/stored.ts";
import { type Conflict, ok, refuse, type Result } from "../core/result.ts";

export interface OwnerOptions {
  /** Recorded in each document by an apply. An action by another owner, or by none, is then refused. */
  owner?: string;
  /** Acts on specs that have another owner. */
  takeOver?: boolean;
}

export function ownerConflicts(stored: RawDocument[], { owner, takeOver }: OwnerOptions): Conflict[] {
  return stored
    .filter(({ data }) => !takeOver && textOf(data.owner) && data.owner !== owner)
    .map(({ resource, data }) => ({ kind: "otherOwner", resource, owner: textOf(data.owner) }));
}

export function checkOwners(stored: RawDocument[], options: OwnerOptions): Result<RawDocument[]> {
  const conflicts = ownerConflicts(stored, options);
  return conflicts.length > 0 ? refuse({ kind: "otherOwners", conflicts }) : ok(stored);
}
