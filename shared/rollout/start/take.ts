/** What an apply does to one cluster's holds, and the cluster's part in the new rollout. Nothing here reads or writes. */
import type { EffectiveSpec } from "../../plan/core/effective-spec.ts";
import type { Hold, PathChange } from "../../plan/core/hold.ts";
import { withoutChanges } from "../../plan/held/changes.ts";
import type { JsonObject } from "../../spec/json.ts";
import { LIMITS } from "../../spec/limits.ts";
import { admissionOf } from "../../store/schemas/admission.ts";
import type { Member } from "../../store/schemas/members.ts";
import { originOf, standingOf } from "./course.ts";
import { type LastRead, mergeChanges } from "./merge.ts";
import { withoutEdited } from "./overlap.ts";
import type { Placement } from "./placement.ts";
import type { Source } from "./source.ts";

export interface TakeInput {
  cluster: string;
  labels: JsonObject;
  /** The cluster's documents, as the apply leaves them. */
  documents: EffectiveSpec[];
  edits: PathChange[];
  holds: Hold[];
  absorbed: Source[];
  /** From finished rollouts that still hold what is edited. */
  along: Source[];
  placement: Placement;
  lastRead: LastRead;
  now: number;
}

/** What the new rollout is called until it is stored. */
export const NEW_ROLLOUT = "";

export interface Taken {
  holds: Hold[];
  /** None if the apply leaves nothing to roll out there, and absorbs nothing. */
  member?: Member;
}

export function take(input: TakeInput): Taken {
  const { cluster, labels, edits, absorbed, along, placement, now } = input;
  const { strategy, wave, unconfirmed } = placement;
  const sources = [...absorbed, ...along];
  const taken = new Map(sources.map(({ rollout, hold }) => [rollout.id, hold?.changes ?? []]));
  const rest = input.holds.map((hold) => withoutEdited(withoutChanges(hold, taken.get(hold.rollout) ?? []), edits));
  const merged = mergeChanges({ ...input, sources });
  if (merged.changes.length === 0 && absorbed.length === 0) return { holds: rest };
  const origin = originOf(absorbed, edits.length > 0, unconfirmed);
  const member: Member = {
    rollout: NEW_ROLLOUT,
    cluster,
    wave,
    labels,
    revision: Math.max(-1, ...absorbed.map((source) => source.member.revision)) + 1,
    ...standingOf(merged, absorbed, origin?.edited === true, wave),
    ...merged,
    origin,
  };
  const admission = admissionOf(member);
  if (!admission) return { holds: rest, member };
  const since = Math.min(now, ...sources.flatMap(({ hold }) => (hold?.admission.kind === "held" ? hold.since : [])));
  const { rollout, revision, changes } = member;
  return { holds: [...rest, { rollout, strategy: strategy.name, wave, since, revision, admission, changes }], member };
}

const fits = (holds: Hold[]): boolean =>
  holds.reduce((sum, { changes }) => sum + changes.length, 0) <= LIMITS.heldPaths &&
  Buffer.byteLength(JSON.stringify(holds)) <= LIMITS.heldBytes;

/** Makes room by forgetting the oldest finished rollouts, whose undo then leaves the cluster alone. None if that fails. */
export function withinLimits(holds: Hold[]): Hold[] | undefined {
  if (fits(holds)) return holds;
  const oldest = holds.find(({ admission }) => admission.kind === "done");
  return oldest && withinLimits(holds.filter((hold) => hold !== oldest));
}
