/**
 * What a member of format 2 lacks, and only other records can tell. That part is added when the member is next written.
 */
import * as z from "zod/mini";
import type { Controls } from "../../plan/core/controls.ts";
import { type Hold, pathKey, type SpecPath } from "../../plan/core/hold.ts";
import { reachOf, tiedTo } from "../../plan/core/reach.ts";
import { mergeWritten } from "../../plan/held/written.ts";
import { getAt, type JsonObject } from "../../spec/json.ts";
import type { Member } from "../schemas/members.ts";
import type { Rollout } from "../schemas/rollouts.ts";
import { begun, writtenFrom } from "./holdbacks.ts";

/**
 * Format 2 sent a skipped cluster back at once. A rollout that gets no more rounds cannot follow that return, so the
 * member counts as `skipped`.
 */
export function withSkipEnded(member: Member, { dueAt }: Pick<Rollout, "dueAt">): Member {
  const { state, fromFormat2 } = member;
  const hasEnded = fromFormat2 && dueAt === undefined && state.kind === "returnQueued" && state.why === "skip";
  return hasEnded ? { ...member, state: { kind: "skipped", note: state.note, left: [] } } : member;
}

/** `recorded` is the `begun` of the cluster's record: by rollout, the oldest first, and then by a digest of the path. */
export function withRecorded({ fromFormat2, ...member }: Member, recorded: JsonObject = {}): Member {
  const found = (fromFormat2?.begun ?? []).flatMap(({ key, ...change }) => {
    const first = Object.values(recorded).flatMap((changes) => getAt(changes, [key]) ?? [])[0];
    return z.validate(begun, first) ? writtenFrom(change, first, member.admittedAt ?? 0) : [];
  });
  return { ...member, written: mergeWritten(found, member.written) };
}

/** Lists a finished rollout in the controls again, with the paths that neither `later` nor another hold has changed. */
export function relisted(controls: Controls, member: Member, rollout: Rollout, later: SpecPath[]): Controls {
  const { holds = [] } = controls;
  const others = [...later, ...holds.flatMap(({ changes }) => changes)];
  const taken = new Set(tiedTo(others, member.changes, reachOf).map(pathKey));
  const changes = member.changes.filter((change) => !taken.has(pathKey(change)));
  const { id, strategy, createdAt: since } = rollout;
  const { wave, revision } = member;
  const hold: Hold = { rollout: id, strategy, wave, since, revision, admission: { kind: "done" }, changes };
  return changes.length > 0 ? { ...controls, holds: [...holds, hold] } : controls;
}
