/** `maxConcurrent`, across all the rollouts of a strategy. */
import { groupBy } from "../spec/group-by.ts";
import { concurrencyOf, wavesOf } from "../spec/strategy.ts";
import type { RosterEntry } from "../store/schemas/members.ts";
import { isAtWork, isIn } from "./member.ts";
import { clusterInProject, namesOf } from "./record.ts";
import type { Board, Round } from "./round.ts";

export interface Admitting {
  candidates: RosterEntry[];
  /** The candidates' wave has come. */
  whole?: boolean;
  /** Clusters that count against these candidates although they have no place. */
  beside?: RosterEntry[];
}

/** Admits as many of the candidates as their waves have room for. A cluster works for one rollout at a time. */
export function givePlaces(board: Board, round: Round, { candidates, whole, beside = [] }: Admitting): void {
  if (candidates.length === 0) return;
  const own = board.members();
  const placed = [own, ...round.others.map(({ members }) => members)].flat().filter(({ hasPlace }) => hasPlace);
  const atWork = new Set(placed.filter(isAtWork).map(({ cluster }) => cluster));
  const byWave = groupBy(candidates, ({ wave }) => wave);
  for (const wave of wavesOf(round.rollout.spec).filter(({ name }) => byWave.has(name))) {
    const inWave = (member: RosterEntry): boolean => member.wave === wave.name;
    const taken = new Set([...placed, ...beside].filter(inWave).map(({ cluster }) => cluster));
    const limit = concurrencyOf(wave, own.filter(inWave).length);
    for (const member of byWave.get(wave.name) ?? []) {
      if (atWork.has(member.cluster) || taken.size - Number(taken.has(member.cluster)) >= limit) continue;
      taken.add(member.cluster);
      board.raise(member, { type: "admit", now: round.now, whole });
    }
  }
}

/** Names what these unfinished members wait for. */
export function waitOf(open: RosterEntry[]): string {
  const atWork = open.filter((member) => isAtWork(member) || isIn(member, "rechecking"));
  if (atWork.length > 0) return `Updating ${namesOf(atWork)}.`;
  const waiting = open.filter((member) => isIn(member, "waiting", "soaking", "returnWaiting"));
  const [first] = waiting;
  if (first && "message" in first.state && waiting.length === open.length)
    return `${waiting.length > 1 ? namesOf(waiting) : clusterInProject(first.cluster)}: ${first.state.message}`;
  const placeless = open.filter((member) => !waiting.includes(member));
  return `A place for ${namesOf(placeless)}, which another rollout or an operation under way takes.`;
}

/** Only open rollouts are counted, so one stays open while a cluster that it has given up on keeps its place. */
export function lastOperations(members: RosterEntry[]): string | undefined {
  const busy = members.filter(({ hasPlace }) => hasPlace);
  return busy.length > 0 ? `The end of an operation on ${namesOf(busy)}.` : undefined;
}
