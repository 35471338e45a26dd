/** Reading and writing rollouts and their members, wherever a release has stored them. */
import type { Controls } from "../plan/core/controls.ts";
import { inParallel } from "../spec/parallel.ts";
import { FORMAT_2_ROLLOUT, MEMBER, ROLLOUT, STATE } from "./kinds.ts";
import { relisted, withRecorded, withSkipEnded } from "./migrations/members.ts";
import type { Commit, Store } from "./port.ts";
import { put, read, readable, readAll, readValue, recordsIn, type Stored, unchanged } from "./records.ts";
import type { Member } from "./schemas/members.ts";
import type { Rollout } from "./schemas/rollouts.ts";

export type StoredRollout = Stored<Rollout>;

/** Format 2's key needs the strategy. Without it, that format's rollouts are searched. */
export type RolloutName = Pick<Rollout, "id"> & Partial<Pick<Rollout, "strategy">>;

const exists = (stored: Stored<Rollout | undefined>): stored is StoredRollout => stored.value !== undefined;

export async function readRollout(store: Store, { id, strategy }: RolloutName): Promise<StoredRollout | undefined> {
  if (!/^[-\w]{1,64}$/.test(id)) return undefined;
  const current = async (): Promise<StoredRollout | undefined> => [await read(store, ROLLOUT, id)].find(exists);
  const found = await current();
  if (found) return found;
  const older = strategy
    ? [await read(store, FORMAT_2_ROLLOUT, `${strategy}/rollouts/${id}`)]
    : await readAll(store, FORMAT_2_ROLLOUT);
  // The rollout may have moved to its new key between the two reads.
  return older.filter(exists).find(({ value }) => value.id === id) ?? current();
}

const oldestFirst = (all: StoredRollout[]): StoredRollout[] =>
  [...new Map(all.map((each) => [each.value.id, each])).values()].sort((a, b) => a.value.createdAt - b.value.createdAt);

/** The rollouts that still get rounds. */
export async function readOpenRollouts(store: Store): Promise<StoredRollout[]> {
  const due = await store.list("records", { collection: ROLLOUT.collection, dueBy: Number.MAX_SAFE_INTEGER });
  return oldestFirst([...recordsIn(FORMAT_2_ROLLOUT, due), ...recordsIn(ROLLOUT, due)].map(readable));
}

/** The store removes an expired rollout only some time later, and not together with its members. */
export const hasExpired = ({ expiresAt = Infinity }: Rollout, now: number): boolean => expiresAt <= now;

export async function readAllRollouts(store: Store, now: number): Promise<StoredRollout[]> {
  const older = await readAll(store, FORMAT_2_ROLLOUT);
  return oldestFirst([...older, ...(await readAll(store, ROLLOUT))]).filter(({ value }) => !hasExpired(value, now));
}

/** Replaces a rollout if it is still as it was read. */
export function replacing(stored: StoredRollout, rollout: Rollout): Required<Pick<Commit, "expect" | "put">> {
  const next = put(ROLLOUT, rollout.id, rollout);
  const { collection, key } = stored;
  return { expect: [unchanged(stored)], put: key === next.key ? [next] : [next, { collection, key }] };
}

export const memberName = (rollout: string, cluster: string): string => `${rollout}/${cluster}`;

export const readMember = (store: Store, rollout: string, cluster: string): Promise<Stored<Member | undefined>> =>
  read(store, MEMBER, memberName(rollout, cluster));

/** By cluster. */
export const readMembers = async (store: Store, rollout: Rollout): Promise<Member[]> =>
  (await readAll(store, MEMBER, `${rollout.id}/`)).map(({ value }) => withSkipEnded(value, rollout));

/**
 * A member with all that its way back needs, and its cluster's controls with its hold. Only a member of format 2 needs
 * completing.
 */
export async function completeMember(
  store: Store,
  rollout: Rollout,
  given: Member,
  controls: Controls,
): Promise<{ member: Member; controls: Controls }> {
  const { cluster, fromFormat2 } = given;
  if (!fromFormat2) return { member: given, controls };
  const { begun } = fromFormat2.begun.length > 0 ? await readValue(store, STATE, cluster) : {};
  const member = withRecorded(withSkipEnded(given, rollout), begun);
  if (!fromFormat2.unlisted) return { member, controls };
  const newer = (await readAllRollouts(store, 0)).filter(({ value }) => value.createdAt > rollout.createdAt);
  const later = await inParallel(newer, ({ value }) => readMember(store, value.id, cluster));
  const changed = later.flatMap(({ value }) => value?.changes ?? []);
  return { member, controls: relisted(controls, member, rollout, changed) };
}
