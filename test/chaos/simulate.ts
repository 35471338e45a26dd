/** One seed: edits under faults, then no faults until a steady state, then a day in which nothing may be written. */
import { LENIENT_SWITCHES } from "../../infra/local/simulator/index.ts";
import { viewCluster } from "../../shared/api/status/view.ts";
import { runWithFaults } from "./actors/timeline.ts";
import { createRandom, type Random } from "./harness/random.ts";
import { createScheduler, HOUR, isOwnFault, MINUTE, type Scheduler, SECOND } from "./harness/scheduler.ts";
import { chooseFleet, isLarge } from "./model/fleet.ts";
import { createWatch } from "./nodes/watch.ts";
import { createLedger, type Ledger } from "./oracles/ledger.ts";
import { monitorPorts } from "./oracles/monitor.ts";
import { asksForNodes, checkNodesAtRest } from "./oracles/nodes-at-rest.ts";
import { checkSteadyState, isTransient } from "./oracles/steady-state.ts";
import { createVerdict, type Verdict } from "./oracles/verdict.ts";
import { createBook } from "./shown/book.ts";
import { createLooks } from "./shown/looks.ts";

export interface Outcome {
  seed: number;
  violation?: string;
  trace: string[];
  counts: Map<string, number>;
}

/** Change windows open once a day, and a failed operation waits up to a day. */
const TIME_TO_SETTLE = 8 * 24 * HOUR;
/** A quiet day's ticks are all alike, and would be most of the work, so only one seed in this many has every one. */
const EVERY_TICK = 100;
/** A plan costs as much as several passes, so users look before they act in only one seed in this many. */
export const LOOKS_EVERY = 3;

const statusesOf = async ({ store, now }: Scheduler, { shape }: Ledger) =>
  (await viewCluster(store, shape.resource, now())).resources;

function gkeOf(seed: number, random: Random) {
  // Every poll of a slow operation plans the whole cluster, so a large one has fast operations.
  const speed = isLarge(seed) ? 0.02 : random.pick([0.02, 0.02, 0.1, 0.1, 0.3, 1]);
  return {
    seed: random.between(1, 1e9),
    readLagMs: random.pick([0, 0, 3 * SECOND, 20 * SECOND]),
    switches: {
      ...(random.chance(0.3) && LENIENT_SWITCHES),
      busyAfterCreation: random.chance(0.3),
      poolWorkShowsOnCluster: random.chance(0.3),
    },
    pace: () => (speed * random.between(50, 150)) / 100,
  };
}

/** When its pauses begin and end by themselves. */
const edgesOf = ({ declared }: Ledger) =>
  declared.pauses.flatMap(({ from, until }) => [from, until]).filter(Number.isFinite);

/** Whether a cluster has been idle for `wait`, with nothing left that would change by itself. */
async function hasSettled(scheduler: Scheduler, ledger: Ledger, faultsEndedAt: number, wait: number) {
  const [statuses, cluster, now] = [await statusesOf(scheduler, ledger), ledger.truth(), scheduler.now()];
  const transient = statuses.filter((status) => isTransient(status, cluster));
  const expiring = edgesOf(ledger).some((edge) => edge > now - wait);
  const idle = now - Math.max(ledger.lastWriteAt, ledger.declaredAt, faultsEndedAt);
  if (transient.length === 0 && !expiring && idle >= wait) return true;
  const stuck = idle > HOUR && transient.some(({ phase }) => phase === "Progressing" || phase === "Deleting");
  const inTime = now < faultsEndedAt + TIME_TO_SETTLE;
  ledger.expect(!stuck && inTime, "every spec reaches a steady state", () => JSON.stringify(transient));
  // With that assertion tolerated, the seed must still end.
  return !inTime;
}

async function reachSteadyState(scheduler: Scheduler, ledgers: Ledger[], review?: (ledger: Ledger) => Promise<void>) {
  const faultsEndedAt = scheduler.now();
  // 25 minutes let frozen instances, late messages and redeliveries finish, and include a drift check.
  scheduler.at(faultsEndedAt + 12 * MINUTE, () => scheduler.sim.restoreCapacity());
  await scheduler.advance(25 * MINUTE);
  let lastLooks = 3;
  for (let wait = 2 * MINUTE; !scheduler.halted; wait = Math.min(wait * 2, HOUR)) {
    // An operation that began under the faults may end in a stockout only now.
    scheduler.sim.restoreCapacity();
    for (const ledger of ledgers) await review?.(ledger);
    await scheduler.advance(wait);
    const settled = await Promise.all(ledgers.map((ledger) => hasSettled(scheduler, ledger, faultsEndedAt, wait)));
    if (!settled.every(Boolean) || scheduler.sim.nextEventAt()) continue;
    // Status may have begun to ask just after people last looked.
    const statuses = await Promise.all(ledgers.map((ledger) => statusesOf(scheduler, ledger)));
    if (!review || !statuses.flat().some(asksForNodes) || lastLooks-- === 0) return;
  }
}

async function quietDay(scheduler: Scheduler, { expect }: Verdict, ledgers: Ledger[]) {
  const start = scheduler.now();
  const sent = () => scheduler.totals.messages + scheduler.totals.timers;
  const before = sent();
  for (let third = 0; third < 3; third++) {
    for (const { shape } of ledgers) await scheduler.userPorts.queue.publish({ resource: shape.resource });
    await scheduler.advance(8 * HOUR);
  }
  const unwritten = ledgers.every(({ lastWriteAt }) => lastWriteAt <= start);
  expect(unwritten, "a quiet day passes with no write");
  const cost = sent() - before;
  expect(cost <= 12 * ledgers.length, "a quiet day costs next to no messages", () => `${cost} messages and timers`);
}

export async function simulate(seed: number, tolerated?: RegExp): Promise<Outcome> {
  const random = createRandom(seed);
  const gke = gkeOf(seed, random);
  const scheduler = createScheduler(gke);
  const verdict = createVerdict(scheduler, tolerated);
  const watch = createWatch(scheduler, verdict, gke.readLagMs);
  const ledgers = chooseFleet(seed, random).map((shape) => createLedger(scheduler, verdict, watch, shape));
  for (const { shape } of ledgers) verdict.count(`cluster: ${isLarge(seed) ? "large" : shape.kind}`);
  scheduler.monitors.push(watch.monitor, monitorPorts(scheduler, verdict, ledgers));
  const book = createBook(scheduler, verdict, gke.readLagMs);
  const looks = seed % LOOKS_EVERY === 0 && !isLarge(seed) ? createLooks(scheduler, verdict, seed) : undefined;
  if (looks) scheduler.monitors.push(book.monitor);
  scheduler.onLog = (entry) => isOwnFault(entry) && verdict.expect(false, "no handler breaks", () => entry.message);
  try {
    const { review } = await runWithFaults({ scheduler, random, verdict, ledgers, book, looks });
    scheduler.note("The faults stop.");
    // The timer for the end of a pause may have been lost, and only a tick makes up for that.
    const ends = ledgers.flatMap(edgesOf).map((edge) => edge + 3 * MINUTE);
    const calmAt = Math.max(scheduler.now() + 25 * MINUTE, ...ends);
    if (seed % EVERY_TICK !== 0) scheduler.at(calmAt, () => (scheduler.tickEvery = 6 * HOUR));
    const approves = random.chance(0.8);
    await reachSteadyState(scheduler, ledgers, approves ? (ledger) => review(ledger, 0, true) : undefined);
    scheduler.note("Steady state.");
    for (const ledger of scheduler.halted ? [] : ledgers) {
      const statuses = await statusesOf(scheduler, ledger);
      for (const status of statuses) checkSteadyState(ledger, status);
      checkNodesAtRest(ledger, statuses, approves);
    }
    if (!scheduler.halted) book.checkAtRest();
    if (!scheduler.halted) await quietDay(scheduler, verdict, ledgers);
  } catch (error) {
    verdict.expect(false, "the simulation runs to its end", () => String((error as Error).stack));
  }
  return { seed, violation: verdict.violation, trace: scheduler.trace, counts: verdict.counts };
}
