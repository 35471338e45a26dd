/** Notices wait in an outbox. Each is put there by the same commit that causes it. */
import { atSpeed, DAY, type Timing } from "../plan/core/timing.ts";
import { clip, digest } from "../spec/json.ts";
import { OUTBOX } from "../store/kinds.ts";
import type { RecordPut } from "../store/port.ts";
import { put } from "../store/records.ts";
import type { OutboxEntry, Told } from "../store/schemas/notices.ts";

export const LISTED_RESOURCES = 50;

export function putNotice({ kind, subject, at, resources }: Omit<OutboxEntry, "count">): RecordPut {
  const listed = resources
    .slice(0, LISTED_RESOURCES)
    .map(({ resource, message }) => ({ resource, message: clip(message, 500) }));
  const entry: OutboxEntry = { kind, subject, at, resources: listed, count: resources.length };
  return put(OUTBOX, digest(entry), entry);
}

export interface Tellable {
  key: string;
  /** How long the state must last before it is told. */
  delay?: number;
}

/** How many ended states are remembered, so that a cluster's record stays within its size. */
const REMEMBERED = 300;

/**
 * Which of the present states to tell now. A state that comes and goes is told at most once a day, and so is never
 * hidden for more than a day. `lingers` says that a state which is not present may be only out of sight, as a stall is
 * during its retry.
 */
export function toTell<T extends Tellable>(
  before: Told = {},
  present: T[],
  { now, timing }: { now: number; timing: Timing },
  lingers: (key: string) => boolean = () => false,
): { fresh: T[]; told: Told | undefined } {
  const isRecent = (toldAt: number): boolean => now - toldAt < atSpeed(DAY, timing);
  const keys = new Set(present.map(({ key }) => key));
  const past = Object.entries(before).flatMap(([key, memory]): [string, Told[string]][] => {
    if (keys.has(key) || !("toldAt" in memory)) return [];
    if (!memory.ended && lingers(key)) return [[key, memory]];
    return isRecent(memory.toldAt) ? [[key, { ...memory, ended: true }]] : [];
  });
  const told: Told = Object.fromEntries(past.slice(-REMEMBERED));
  const fresh = present.filter(({ key, delay = 0 }) => {
    const memory = before[key] ?? { since: now };
    const isDue =
      "since" in memory ? now - memory.since >= atSpeed(delay, timing) : memory.ended && !isRecent(memory.toldAt);
    told[key] = isDue ? { toldAt: now } : memory;
    return isDue;
  });
  return { fresh, told: Object.keys(told).length > 0 ? told : undefined };
}
