/** What the controller decides from, and a board on which it tries its moves. */
import type { Timing } from "../plan/core/timing.ts";
import { clip, sameJson } from "../spec/json.ts";
import type { RosterEntry } from "../store/schemas/members.ts";
import type { Rollout, RolloutPhase, UnprovenTrial } from "../store/schemas/rollouts.ts";
import type { Finding } from "./checks/check.ts";
import { type MemberEvent, nextMember } from "./member.ts";
import type { Moves } from "./move.ts";
import type { Reports } from "./checks/report.ts";

export interface KnownRollout {
  rollout: Rollout;
  members: RosterEntry[];
}

export interface Round extends KnownRollout {
  reports: Reports;
  /** By cluster. None if the checks did not run, as while the rollout is stopped. */
  findings: Map<string, Finding> | undefined;
  /** The strategy's other open rollouts. */
  others: KnownRollout[];
  unproven: UnprovenTrial[];
  now: number;
  timing: Timing;
}

export interface Board {
  /** The members as the round's moves so far leave them. */
  members(): RosterEntry[];
  /** Gives the member as the event leaves it. An event that changes nothing is no move. */
  raise(member: RosterEntry, event: MemberEvent): RosterEntry;
  /** Admissions come last, so that none rests on a failure or a stop that is not on record. */
  moves(): Moves;
}

export function createBoard(members: RosterEntry[]): Board {
  const current = new Map(members.map((member) => [member.cluster, member]));
  const moves: Moves = new Map();
  const admits = ([, events]: [string, MemberEvent[]]): number => Number(events.some(({ type }) => type === "admit"));
  return {
    members: () => [...current.values()],
    raise(member, event) {
      const before = current.get(member.cluster) ?? member;
      const after = nextMember(before, event);
      if (sameJson(before, after)) return before;
      current.set(member.cluster, after);
      moves.set(member.cluster, [...(moves.get(member.cluster) ?? []), event]);
      return after;
    },
    moves: () => new Map([...moves].sort((a, b) => admits(a) - admits(b))),
  };
}

/** Where a round leaves a rollout. */
export interface Position extends Partial<Rollout> {
  phase: RolloutPhase;
  waitingFor: string;
  /** The clusters that need a pass. */
  wake?: string[];
}

export const at = (phase: RolloutPhase, waitingFor: string, more: Partial<Position> = {}): Position => ({
  ...more,
  phase,
  waitingFor: clip(waitingFor, 1000),
});

/** Timers are rounded up to the interval, so that several rollouts share one wake-up. */
export const nextMultiple = (now: number, interval: number): number => (Math.floor(now / interval) + 1) * interval;
