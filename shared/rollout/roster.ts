/**
 * An open rollout keeps a copy of its members without their values, so that a round reads a few pages and not every
 * member. Each move writes both in one commit. Where there are no pages, they are made from the members.
 */
import { isState } from "../plan/core/hold.ts";
import { clip, getAt, type JsonObject } from "../spec/json.ts";
import { ROSTER } from "../store/kinds.ts";
import type { Store } from "../store/port.ts";
import { readAll } from "../store/records.ts";
import { readMembers } from "../store/rollouts.ts";
import type { Member, MemberState, RosterEntry } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { hasValue, trialsOf, unshownTrialsOf } from "./trials.ts";

export interface Roster {
  pages: RosterEntry[][];
  /** How many pages the store has. */
  stored: number;
}

/** Within Firestore's 1 MiB. Each entry is given room for its messages, and for its trials to be listed as inert. */
const PAGE_BYTES = 768 * 1024;
const roomFor = (entry: RosterEntry): number => 2 * Buffer.byteLength(JSON.stringify(entry)) + 1024;

function brief(state: MemberState): MemberState {
  if ("left" in state)
    return { ...state, note: "", left: state.left.slice(0, 1), failure: state.failure && clip(state.failure, 400) };
  return "note" in state ? { ...state, note: "" } : state;
}

const labelsInChecks = (labels: JsonObject, { checks = [] }: Rollout["spec"]): JsonObject =>
  Object.fromEntries(
    Object.keys(labels)
      .filter((key) => checks.some(({ promql }) => promql.includes(key)))
      .map((key) => [key, getAt(labels, [key])]),
  );

export function entryOf(member: Member, { spec }: Rollout): RosterEntry {
  const { rollout: _id, changes, takenOut = [], written, origin: _origin, fromFormat2: _old, ...course } = member;
  const trials = trialsOf(changes);
  return {
    ...course,
    labels: labelsInChecks(course.labels, spec),
    state: brief(course.state),
    trials: trials.filter(hasValue),
    voidTrials: [...trials.filter((trial) => !hasValue(trial)), ...unshownTrialsOf(changes), ...takenOut],
    wrote: written.length > 0 || undefined,
    deletesCluster: changes.some((each) => !each.pool && isState(each) && each.to === "absent") || undefined,
  };
}

function paged(entries: RosterEntry[]): RosterEntry[][] {
  const pages: RosterEntry[][] = [];
  let room = 0;
  for (const entry of entries) {
    const needed = roomFor(entry);
    if (needed > room) {
      pages.push([]);
      room = PAGE_BYTES;
    }
    pages.at(-1)?.push(entry);
    room -= needed;
  }
  return pages;
}

export const pageName = ({ id }: Rollout, index: number): string => `${id}/${String(index).padStart(5, "0")}`;

/** Read the roster after the rollout's record, whose version then vouches for the roster. */
export async function readRoster(store: Store, rollout: Rollout): Promise<Roster> {
  const pages = (await readAll(store, ROSTER, `${rollout.id}/`)).map(({ value }) => value);
  if (pages.length > 0) return { pages, stored: pages.length };
  const members = await readMembers(store, rollout);
  return { pages: paged(members.map((member) => entryOf(member, rollout))), stored: 0 };
}
