/**
 * Keeps one project from using up GKE's quota of writes, or the work topic that all projects share.
 *
 * A project's rate is split among lanes, since Firestore sustains about one write a second to a document. A lane's
 * record holds one time: when all that the lane has let through is paid for at the lane's rate. Pacing only delays, so
 * if pacing fails, work goes on.
 */
import type { PlanInput } from "../plan/core/input.ts";
import type { Timing } from "../plan/core/timing.ts";
import { digest } from "../spec/json.ts";
import { idOf } from "../spec/names.ts";
import { LANE } from "../store/kinds.ts";
import { commit, put, read, type Stored, unchanged } from "../store/records.ts";
import { CONFLICT, retryOnConflict } from "../store/update.ts";
import { messageOf } from "./errors.ts";
import type { Ports, WorkMessage } from "./ports.ts";
import { WRITES_PER_MINUTE } from "./settings.ts";

type PacingPorts = Omit<Ports, "gke">;

interface Meter {
  name: string;
  /** How far a lane may run ahead of its rate, which is what lets a small burst through at once. */
  lead: keyof Timing;
  /** Whether a turn that has not come yet is booked. */
  books: boolean;
}

const WRITES: Meter = { name: "writes", lead: "paceLead", books: true };
const EDITS: Meter = { name: "edits", lead: "quotaPeriod", books: false };

/** A lane gives a turn every four seconds. */
const LANE_TURNS_PER_MINUTE = 15;
/** Taking the best of a few lanes keeps them level, and different callers apart. */
const LANES_COMPARED = 3;
/** A caller that has lost this many races goes on without a counted turn. */
const RACES = 6;

interface Lane {
  stored: Stored<unknown>;
  paidAt: number;
}

/** A whole number below `limit`, which is the same for the same seed. */
const draw = (limit: number, ...seed: unknown[]): number => Number.parseInt(digest(seed).slice(0, 8), 16) % limit;

async function readLane({ store, clock, settings }: PacingPorts, name: string): Promise<Lane> {
  const stored = await read(store, LANE, name);
  return { stored, paidAt: Math.min(stored.value.paidAt, clock.now() + settings.timing.paceMax) };
}

/** The first of the lanes that is paid for by `time`, or else the one that will be soonest. */
async function bestLane(ports: PacingPorts, names: string[], time: number): Promise<Lane> {
  const lanes: Lane[] = [];
  for (const name of new Set(names)) {
    const lane = await readLane(ports, name);
    if (lane.paidAt <= time) return lane;
    lanes.push(lane);
  }
  return lanes.reduce((best, lane) => (lane.paidAt < best.paidAt ? lane : best));
}

/** The earliest turn that was found for `count` writes or edits, and whether a lane now counts them. */
async function takeTurn(
  ports: PacingPorts,
  meter: Meter,
  resource: string,
  count: number,
): Promise<{ at: number; taken: boolean }> {
  const { store, clock, settings } = ports;
  const { timing, writesPerMinute = WRITES_PER_MINUTE } = settings;
  const { project } = idOf(resource);
  const lanes = Math.ceil(writesPerMinute / LANE_TURNS_PER_MINUTE);
  const cost = (count * lanes * timing.quotaPeriod) / writesPerMinute;
  const lead = timing[meter.lead];
  return retryOnConflict(`the lanes of ${project}`, async (attempt) => {
    const now = clock.now();
    const names = Array.from(
      { length: LANES_COMPARED },
      (_, index) => `${project}/${meter.name}/${draw(lanes, resource, now, attempt, index)}`,
    );
    const { stored, paidAt } = await bestLane(ports, names, now + lead);
    const at = Math.max(now, Math.ceil(paidAt - lead));
    if (at > now && !meter.books) return { at, taken: false };
    const paid = put(LANE, stored.name, { paidAt: Math.max(now, paidAt) + cost });
    const taken = await commit(store, { expect: [unchanged(stored)], put: [paid] });
    return taken || attempt === RACES ? { at, taken } : CONFLICT;
  });
}

function logUnpaced({ log }: PacingPorts, resource: string, error: unknown): void {
  log({ severity: "WARNING", action: "unpaced", resource, message: `Going on without pacing: ${messageOf(error)}` });
}

/** Books a turn for a cluster's next `count` writes, and gives its time. None: they may be sent now. */
export async function bookWrites(
  ports: PacingPorts,
  { cluster, state }: PlanInput,
  count: number,
): Promise<number | undefined> {
  // Steps can start, so a turn that was booked has come. The turn stays valid however late this pass is.
  if (state.turnAt !== undefined) return undefined;
  try {
    const { at, taken } = await takeTurn(ports, WRITES, cluster, count);
    // A cluster that keeps losing races for a lane gets an uncounted turn, offset so that the losers spread out.
    const time = taken ? at : at + draw(ports.settings.timing.quotaPeriod, cluster);
    return time > ports.clock.now() ? time : undefined;
  } catch (error) {
    logUnpaced(ports, cluster, error);
    return undefined;
  }
}

/**
 * Asks for a pass after an edit of `document`. Past the project's rate, the message waits for its cluster's own moment
 * of the minute. That spreads a burst, and merges the messages for a cluster and its pools into one.
 */
export async function publishEdit(ports: PacingPorts, document: string, message: WorkMessage): Promise<void> {
  const { quotaPeriod, skew } = ports.settings.timing;
  try {
    if (!(await takeTurn(ports, EDITS, document, 1)).taken) {
      const offset = draw(quotaPeriod, message.resource);
      // A task that has run has used up its id, so the moment must be ahead on every clock.
      const minutes = Math.ceil((ports.clock.now() + skew - offset) / quotaPeriod);
      const time = minutes * quotaPeriod + offset;
      return await ports.queue.schedule(message, time, digest([message, time]));
    }
  } catch (error) {
    logUnpaced(ports, document, error);
  }
  await ports.queue.publish(message);
}
