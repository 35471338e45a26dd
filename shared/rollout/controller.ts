/** One round of all of a strategy's rollouts, under one lease, so that `maxConcurrent` counts across them. */
import { wakeRolloutsSoon } from "../reconcile/holds.ts";
import type { Ports } from "../reconcile/ports.ts";
import { groupBy } from "../spec/group-by.ts";
import { digest, sameJson } from "../spec/json.ts";
import { inParallel } from "../spec/parallel.ts";
import { strategyIn, strategyResource } from "../spec/strategy.ts";
import { NEWS, ROLLOUT, STRATEGY_LEASE, UNPROVEN } from "../store/kinds.ts";
import type { Put, RecordExpectation, Store } from "../store/port.ts";
import { commit, put, read, readAll, readValue, remove, replace, type Stored, unchanged } from "../store/records.ts";
import { readOpenRollouts, readRollout } from "../store/rollouts.ts";
import type { News } from "../store/schemas/holds.ts";
import type { RosterEntry } from "../store/schemas/members.ts";
import type { Rollout, UnprovenTrial } from "../store/schemas/rollouts.ts";
import { runChecks } from "./checks/all.ts";
import { decide, type Decision } from "./decide.ts";
import { unprovenAfter } from "./evidence.ts";
import { rolloutEntry } from "./history.ts";
import { isChecked } from "./follow.ts";
import { isAtWork, isIn, restores } from "./member.ts";
import { commitMoves, type Opened } from "./move.ts";
import { rolloutNotices } from "./notices.ts";
import { isOver, runsChecks } from "./record.ts";
import { readReports, type Reports } from "./checks/report.ts";
import { readRoster } from "./roster.ts";
import type { KnownRollout, Round } from "./round.ts";

/** Checks take real time, however fast a simulation runs. */
const SHORTEST_LEASE = 20_000;

interface Work {
  ports: Ports;
  strategy: string;
  lease: RecordExpectation;
  /** No write starts after this, so that the round ends within its function's time. */
  until: number;
  unproven: UnprovenTrial[];
}

const knownOf = ({ stored, roster }: Opened): KnownRollout => ({ rollout: stored.value, members: roster.pages.flat() });

/** What the log and the rollout's history say, if it has come to another phase or wave. */
const newPhaseOf = (before: Rollout, after: Rollout): string | undefined =>
  before.phase === after.phase && before.wave === after.wave
    ? undefined
    : `Rollout ${after.id} is ${after.phase}. ${after.waitingFor}`.trim();

function logPhase({ log }: Ports, before: Rollout, after: Rollout): void {
  const message = newPhaseOf(before, after);
  if (!message) return;
  const severity = after.halted && !before.halted ? "ERROR" : "NOTICE";
  log({ severity, action: "rollout", resource: strategyResource(after.strategy), reason: after.phase, message });
}

const awaitsVerdict = (member: RosterEntry): boolean => isAtWork(member) || isIn(member, "rechecking");

/** The clusters that are under way, and those of which a pass has news. No other is read. */
function toRead({ rollout, members }: KnownRollout, news: News[]): RosterEntry[] {
  const named = new Set(news.map(({ cluster }) => cluster));
  const isLookedAt = ({ wave, soak }: RosterEntry): boolean =>
    rollout.lookSince !== undefined && wave === rollout.wave && soak !== undefined && !soak.over;
  return members.filter(
    (member) =>
      member.hasPlace ?? member.doubt ?? (awaitsVerdict(member) || named.has(member.cluster) || isLookedAt(member)),
  );
}

/** The clusters whose verdict is overdue, as when the message that asked for it was lost. */
function silent({ clock, settings }: Ports, members: RosterEntry[], reports: Reports): string[] {
  return members.filter(awaitsVerdict).flatMap(({ cluster }) => {
    const { progress, lastPassAt = 0 } = reports.get(cluster) ?? {};
    return !progress && lastPassAt < clock.now() - settings.timing.pollMax ? [cluster] : [];
  });
}

async function roundOf(work: Work, known: KnownRollout, others: KnownRollout[], news: News[]): Promise<Round> {
  const { ports, unproven, until } = work;
  const { store, clock, settings } = ports;
  const { rollout, members } = known;
  const reports = await readReports(store, rollout.id, rollout.dueAt === undefined ? [] : toRead(known, news));
  const runs = runsChecks(rollout);
  const checked = runs ? members.filter(isChecked) : [];
  // A round is dated from before its checks, so a result is never counted for a time at which it did not count yet.
  const now = clock.now();
  const input = { ports, rollout, members: checked, reports, until: (now + until) / 2 };
  const { findings = new Map(), kept = { checkedUpTo: undefined } } = checked.length > 0 ? await runChecks(input) : {};
  const facts = { reports, findings: runs ? findings : undefined, others, unproven, now, timing: settings.timing };
  return { rollout: { ...rollout, ...kept }, members, ...facts };
}

/** Stores a decision. A rollout that ends leaves behind what its waves did not prove. */
async function carryOut(work: Work, opened: Opened, decision: Decision): Promise<Opened | undefined> {
  const { ports, lease, until, strategy } = work;
  const before = opened.stored.value;
  const { rollout, entries } = rolloutNotices(ports, decision, before.dueAt !== undefined);
  const now = ports.clock.now();
  const closes = before.dueAt !== undefined && rollout.dueAt === undefined;
  const unproven = closes ? unprovenAfter(work.unproven, rollout, decision.members, now) : work.unproven;
  const phase = newPhaseOf(before, rollout);
  const puts: Put[] = [
    ...entries,
    ...(phase ? [rolloutEntry(rollout, { at: now, message: phase })] : []),
    ...(sameJson(unproven, work.unproven) ? [] : [put(UNPROVEN, strategy, unproven)]),
  ];
  const { halted, undoneBy, soakClock } = rollout;
  const meanwhile = { ...before, halted, undoneBy, soakClock, dueAt: before.dueAt && now };
  const outcome = { rollout, moves: decision.moves, meanwhile, expect: [lease], put: puts, until };
  const next = await commitMoves(ports, opened, outcome);
  if (!next) return undefined;
  work.unproven = unproven;
  logPhase(ports, before, rollout);
  const { reason, message } = next.unreadable ?? {};
  if (message)
    ports.log({ severity: "ERROR", action: "rollout", resource: strategyResource(strategy), reason, message });
  return next;
}

/** A note that was written again meanwhile stays for the next round. */
const forgetNews = (store: Store, news: Stored<News>[]): Promise<unknown> =>
  inParallel(news, (each) => commit(store, { expect: [unchanged(each)], put: [remove(NEWS, each.name)] }));

interface Entry {
  opened: Opened;
  news: Stored<News>[];
}

/** The strategy's open rollouts, and the finished ones that have news, each caught up with the paths that it has lost. */
async function readEntries({ ports, strategy, lease, until }: Work): Promise<Entry[] | undefined> {
  const { store } = ports;
  const news = groupBy(await readAll(store, NEWS, `${strategy}/`), ({ value }) => value.rollout);
  const all = (await readOpenRollouts(store)).filter(({ value }) => value.strategy === strategy);
  for (const [id, own] of news) {
    const stored = all.find(({ value }) => value.id === id) ?? (await readRollout(store, { id, strategy }));
    if (!stored) await forgetNews(store, own);
    else if (!all.includes(stored)) all.push(stored);
  }
  const entries: Entry[] = [];
  for (const stored of all) {
    const own = news.get(stored.value.id) ?? [];
    const found = { stored, roster: await readRoster(store, stored.value) };
    const moves = new Map(own.filter(({ value }) => value.about === "paths").map(({ value }) => [value.cluster, []]));
    const outcome = { rollout: stored.value, moves, expect: [lease], until };
    const opened = moves.size > 0 ? await commitMoves(ports, found, outcome) : found;
    if (!opened) return undefined;
    entries.push({ opened, news: own });
  }
  return entries;
}

/** Rollouts that give places up go first, then those on their way back to old values, then the oldest. */
function rankOf({ opened }: Entry): number {
  const { rollout, members } = knownOf(opened);
  if (isOver(rollout)) return 0;
  return rollout.undoneBy !== undefined || members.some((member) => restores(member) && !member.soak) ? 1 : 2;
}

/** Gives the earliest time at which a round is due. */
async function decideAll(work: Work): Promise<number> {
  const { ports } = work;
  const { store, queue, clock, settings } = ports;
  const entries = await readEntries(work);
  // What a failed commit left is unknown, so no other rollout may count on the places that seem free.
  const again = (): number => clock.now() + (clock.now() > work.until ? 0 : settings.timing.boundary);
  if (!entries) return again();
  let [next, isCrowded] = [Infinity, false];
  for (const entry of entries.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const known = knownOf(entry.opened);
    const open = entries.filter((other) => other !== entry && other.opened.stored.value.dueAt !== undefined);
    const others = open.map(({ opened }) => knownOf(opened));
    const round = await roundOf(
      work,
      known,
      others,
      entry.news.map(({ value }) => value),
    );
    const decision = decide(round);
    const opened = await carryOut(work, entry.opened, decision);
    if (!opened) return Math.min(next, again());
    entry.opened = opened;
    await forgetNews(store, entry.news);
    const woken = new Set([...decision.wake, ...silent(ports, known.members, round.reports)]);
    await inParallel(woken, (resource) => queue.publish({ resource }));
    // A rollout that was decided earlier in this round may be waiting for a place that has come free only now.
    const placesIn = ({ members }: KnownRollout): number => members.filter(({ hasPlace }) => hasPlace).length;
    if (isCrowded && placesIn(decision) < placesIn(known)) next = clock.now();
    isCrowded ||= decision.rollout.dueAt !== undefined;
    // A move that cannot be stored would be decided again at once, for ever.
    next = Math.min(
      next,
      opened.unreadable ? clock.now() + settings.timing.pollMax : (decision.rollout.dueAt ?? Infinity),
    );
  }
  return next;
}

/** `resource` names a strategy, or one of its rollouts. A crash or a repeated message is harmless, as for a pass. */
export async function controlRollouts(ports: Ports, resource: string): Promise<void> {
  const { store, queue, clock, settings } = ports;
  const id = resource.slice(ROLLOUT.prefix.length);
  const strategy = strategyIn(resource) ?? (await readRollout(store, { id }))?.value.strategy;
  if (!strategy) return;
  const length = Math.max(settings.timing.lease, SHORTEST_LEASE);
  const found = await read(store, STRATEGY_LEASE, `${strategy}/lease`);
  const now = clock.now();
  const taken =
    found.value.until > now
      ? undefined
      : await replace(store, STRATEGY_LEASE, found, { until: now + length, after: found.version });
  if (!taken) return wakeRolloutsSoon(ports, [{ strategy }]);
  const lease = unchanged(taken);
  const giveUp = (): Promise<boolean> =>
    commit(store, { expect: [lease], put: [put(STRATEGY_LEASE, taken.name, { until: 0, after: taken.version })] });
  const dueAt = await readValue(store, UNPROVEN, strategy)
    .then((unproven) => decideAll({ ports, strategy, lease, until: now + length / 3, unproven }))
    .finally(giveUp);
  const message = { resource: strategyResource(strategy) };
  if (dueAt <= clock.now()) await queue.publish(message);
  else if (dueAt < Infinity) await queue.schedule(message, dueAt, digest([message.resource, dueAt]));
}
