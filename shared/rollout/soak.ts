/** A soak is measured on the rollout's own clock, which runs only while its checks run and pass. */
import { atSpeed } from "../plan/core/timing.ts";
import { soakOf, type Wave, wavesOf } from "../spec/strategy.ts";
import { isoTime } from "../spec/time.ts";
import type { RosterEntry } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { countsFrom } from "./checks/promql.ts";
import { inState, isIn } from "./member.ts";
import { clusterInProject, namesOf } from "./record.ts";
import { at, type Board, nextMultiple, type Position, type Round } from "./round.ts";

const isSoaking = (member: RosterEntry): boolean =>
  isIn(member, "soaking") || (isIn(member, "arrived", "rechecking") && !member.soak?.over);

/** The clusters whose last write is too recent for their metrics to count, or to have been asked for in this round. */
export function inCheckDelay(members: RosterEntry[], round: Round): RosterEntry[] {
  const { rollout, timing, now } = round;
  const counts = (member: RosterEntry): boolean => (countsFrom(member, rollout, timing) ?? Infinity) <= now;
  const checked = members.filter((member) => isSoaking(member) && countsFrom(member, rollout, timing) !== undefined);
  const asked = new Set(checked.length > 0 ? round.members.filter(counts).map(({ cluster }) => cluster) : []);
  return checked.filter((member) => !counts(member) || !asked.has(member.cluster));
}

/** When the first of the delays ends, so that a round comes then. */
export const delayEnd = (members: RosterEntry[], round: Round): number =>
  inCheckDelay(members, round).reduce(
    (first, member) => Math.min(first, countsFrom(member, round.rollout, round.timing) ?? Infinity),
    Infinity,
  );

/** Why nothing may start or end: no result is never taken for a good one. */
export function doubtOf({ checkedUpTo }: Rollout, members: RosterEntry[]): string | undefined {
  if (checkedUpTo) return `Checks on the clusters after ${clusterInProject(checkedUpTo)}.`;
  const unsure = members.filter(({ doubt }) => doubt);
  if (unsure[0]) return `Checks on ${namesOf(unsure)}: ${unsure[0].doubt?.message}`;
  const unseen = inState(members, "rechecking");
  return unseen.length > 0 ? `A current status of ${namesOf(unseen)}.` : undefined;
}

/** The clock as this round finds it. The time since the last round counts if the checks passed in both. */
export function clockOf({ rollout, members, findings, now, timing }: Round): Rollout["soakClock"] {
  const { elapsed, at: last = Infinity } = rollout.soakClock;
  const passed = findings && ![...findings.values()].some(({ result }) => result === "unknown");
  // Rounds come each minute. After a longer gap, nobody knows what the metrics did meanwhile.
  const isUnbroken = !rollout.spec.checks?.length || now - last <= 3 * timing.pollMax;
  // The round that saw a cluster arrive may not have known of its write, so its `checkDelay` is taken off here.
  const from = members
    .filter(isSoaking)
    .reduce((time, each) => Math.max(time, countsFrom(each, rollout, timing) ?? 0), last);
  return { elapsed: elapsed + (passed && isUnbroken ? Math.max(0, now - from) : 0) };
}

/** Whether the clock runs on from this round. */
export const clockRuns = (members: RosterEntry[], round: Round): boolean =>
  members.some(isSoaking) && !members.some(({ doubt }) => doubt) && inCheckDelay(members, round).length === 0;

/** Ends the soaks that need no time: in a wave that has none, once the checks have counted, or where a person said so. */
export function endSoaks(board: Board, round: Round): void {
  const { rollout, timing, findings } = round;
  const waves = new Map(wavesOf(rollout.spec).map((wave) => [wave.name, wave]));
  const unasked = new Set(inCheckDelay(board.members(), round).map(({ cluster }) => cluster));
  function hasPassed(member: RosterEntry): boolean {
    if (countsFrom(member, rollout, timing) === undefined) return !member.doubt;
    return findings !== undefined && !rollout.checkedUpTo && !member.doubt && !unasked.has(member.cluster);
  }
  for (const member of board.members().filter(({ soak }) => soak && !soak.over)) {
    const isEnded = rollout.full ?? rollout.soaked.includes(member.wave);
    const needsNone = isIn(member, "arrived") && soakOf(waves.get(member.wave) ?? { name: "" }) === 0;
    if (isEnded || (needsNone && hasPassed(member))) board.raise(member, { type: "soaked" });
  }
}

/** Nothing announces that a pool has fallen ill, so each cluster of the wave is read once more at the end. */
function lastLook(board: Board, round: Round, wave: Wave, soaking: RosterEntry[]): Position | undefined {
  const { rollout, reports, now, timing } = round;
  const lookSince = (rollout.wave === wave.name && rollout.lookSince) || now;
  const unread = soaking.filter(({ cluster }) => {
    const report = reports.get(cluster);
    return !report?.progress || report.lastPassAt < lookSince;
  });
  if (unread.length === 0) {
    for (const member of soaking) board.raise(member, { type: "soaked" });
    return undefined;
  }
  return at("Soaking", `A last look at ${namesOf(unread)}.`, {
    wave: wave.name,
    gates: ["soak"],
    soakEndsAt: lookSince,
    lookSince,
    dueAt: nextMultiple(now, timing.boundary),
    wake: unread.map(({ cluster }) => cluster),
  });
}

/** Where a wave stands whose clusters have all arrived or dropped out. None once its soak is over. */
export function soakWave(board: Board, round: Round, wave: Wave): Position | undefined {
  const { rollout, now, timing } = round;
  const members = board.members();
  const soaking = members.filter((member) => member.wave === wave.name && isSoaking(member));
  if (soaking.length === 0) return undefined;
  const latest = (timeOf: (member: RosterEntry) => number | undefined): number =>
    soaking.reduce((last, member) => Math.max(last, timeOf(member) ?? -Infinity), -Infinity);
  const left = atSpeed(soakOf(wave), timing) - (rollout.soakClock.elapsed - latest(({ soak }) => soak?.from));
  const start = Math.max(
    now,
    latest((member) => countsFrom(member, rollout, timing)),
  );
  const doubt = doubtOf(rollout, members);
  if (soakOf(wave) > 0 && left <= 0 && start === now && !doubt) return lastLook(board, round, wave, soaking);
  const soakEndsAt = start + Math.max(0, left);
  const delay = start > now ? ` Its checks count from ${isoTime(start)}.` : "";
  const what = soakOf(wave) > 0 ? "The soak of" : "The first checks on";
  return at("Soaking", doubt ?? `${what} wave ${wave.name}.${delay}`, {
    wave: wave.name,
    gates: ["soak"],
    soakEndsAt,
    dueAt: doubt ? undefined : soakEndsAt,
  });
}
