/** The four real handlers as many instances at once, which take turns at every port call, on a virtual clock. */
import { setImmediate as yieldToHandlers } from "node:timers/promises";
import type { Delivery } from "../../../functions/delivery.ts";
import { handleGkeEvent } from "../../../functions/on-gke-event.ts";
import { handleSpecWrite } from "../../../functions/on-spec-write.ts";
import { handleWork } from "../../../functions/reconcile.ts";
import { handleSweep } from "../../../functions/sweep.ts";
import { createMemoryStore } from "../../../infra/local/memory-store.ts";
import {
  createSimulator,
  type Fault,
  realisticOperationMs,
  type SimulatorOptions,
} from "../../../infra/local/simulator/index.ts";
// The handlers load these on first use. That takes real time, in which the virtual clock would run on.
import "../../../shared/fleet/notices/findings.ts";
import "../../../shared/rollout/controller.ts";
import type { Commit } from "../../../shared/store/port.ts";
import { TIMING } from "../../../shared/plan/core/timing.ts";
import type { LogEntry, Ports, Queue } from "../../../shared/reconcile/ports.ts";
import { simulatedGke, simulatedMetrics } from "../../support/simulated-gke.ts";
import { putsIn, specsPutBy } from "../../support/store.ts";
import type { Live } from "../model/fields.ts";
import { labelOf } from "../model/fleet.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const START = Date.parse("2027-01-12T09:00:00Z");
export const OUTAGE = "a simulated outage";

/** As the Terraform module sets up the subscriptions. */
const ACK_DEADLINE = 180 * SECOND;
const DELIVERY_ATTEMPTS = 10;

const DEADLINE_EXCEEDED = { ok: false, error: { code: 4, message: "Deadline exceeded." } };

/** One delivery of one message. */
export interface Instance {
  id: number;
  handler: "reconcile" | "sweep" | "onSpecWrite" | "onGkeEvent";
  message?: Delivery;
  skew: number;
  dead: boolean;
  frozenUntil: number;
}

type Job = Pick<Instance, "handler" | "message"> & { handle: (ports: Ports) => Promise<void> };

export interface Call {
  instance: Instance;
  /** `store.commit`, `gke.getCluster`. */
  name: string;
  args: Live[string][];
  issuedAt: number;
  fault: CallFault;
}

/** What goes wrong with one call. `before` and `after` are on either side of its effect. */
export interface CallFault {
  crash?: "before" | "after";
  freeze?: { when: "before" | "after"; ms: number };
  throws?: "before" | "after";
  /** The request is this long on its way. */
  slow?: number;
  /** The caller gives up at its deadline, and the request goes on. */
  overdue?: boolean;
  gke?: Omit<Fault, "rpc" | "times">;
}

export interface Network {
  fault: (call: Call) => CallFault | undefined;
  /** One delay for each copy of a message that arrives. */
  deliveries: () => number[];
  latency: () => number;
  skew: () => number;
}

export const RELIABLE: Network = {
  fault: () => undefined,
  deliveries: () => [20],
  latency: () => 10,
  skew: () => 0,
};

/** Called just before a call takes effect. What it returns is called with the result. */
export type Monitor = (call: Call) => ((result: Live) => unknown) | undefined;

export const hasSideEffect = ({ name }: Call) => /^queue\.|write|commit/.test(name);

/** A commit that only takes the lease stores nothing that its pass has read, and so rests on no spec. */
const onlyTakesLease = ({ expect = [], versionsOf }: Commit) => versionsOf !== undefined && expect.length === 1;

/** The write or removal of a cluster's record that a call makes, if any. */
export const statePutBy = ({ name, args }: Call) => (name === "store.commit" ? putsIn(args[0], "state")[0] : undefined);

/** The same, if it stores what the pass has found or intends. */
export const findingsPutBy = (call: Call) =>
  statePutBy(call) && !onlyTakesLease(call.args[0]) ? statePutBy(call) : undefined;

/** The specs that a commit writes. The marks of decisions share their collection, and are none. */
export const specsIn = (commit: Parameters<typeof specsPutBy>[0]) =>
  specsPutBy(commit).filter(({ resource }) => !resource.startsWith("projects/_decisions/marks/"));

export function createScheduler(simulator: Partial<SimulatorOptions> & { pace?: () => number } = {}) {
  let now = START;
  let nextTick = START + MINUTE;
  let instances = 0;
  /** Latest first. */
  const events: { at: number; run: () => unknown }[] = [];
  const taskIds = new Set<string>();

  function at(time: number, run: () => unknown) {
    let position = events.length;
    while (position > 0 && (events[position - 1]?.at ?? 0) <= time) position--;
    events.splice(position, 0, { at: time, run });
  }
  const note = (text: string) => void scheduler.trace.push(`${new Date(now).toISOString().slice(8, 23)} ${text}`);

  async function perform(call: Call, effect: () => Promise<unknown>) {
    const { name, args, fault } = call;
    const rpc = name === "gke.write" ? args[0] : "*";
    const afterwards = scheduler.monitors.map((monitor) => monitor(call));
    if (fault.gke) sim.injectFault({ ...fault.gke, rpc, times: 1 });
    const pending = effect();
    if (fault.gke) sim.clearFaults();
    const result = await pending;
    for (const after of afterwards) await after?.(result as Live);
    return result;
  }

  function intercept(instance: Instance, name: string, args: unknown[], effect: () => Promise<unknown>) {
    return new Promise((resolve, reject) => {
      const call: Call = { instance, name, args, issuedAt: now, fault: {} };
      const fault = (call.fault = (!instance.dead && scheduler.network.fault(call)) || {});
      const strike = (when: "before" | "after") => {
        if (fault.crash === when) instance.dead = true;
        if (fault.freeze?.when === when) instance.frozenUntil = now + fault.freeze.ms;
      };
      const reply = (settle: () => void): unknown => {
        if (instance.dead) return undefined;
        return instance.frozenUntil > now ? at(instance.frozenUntil, () => reply(settle)) : settle();
      };
      const fail = () => reject(new Error(`${name}: ${OUTAGE}`));
      if (Object.keys(fault).length > 0) note(`#${instance.id} ${name} meets ${JSON.stringify(fault)}`);
      strike("before");
      if (instance.dead) return;
      if (fault.overdue) at(now + TIMING.writeDeadline, () => reply(() => resolve(DEADLINE_EXCEEDED)));
      at(Math.max(now, instance.frozenUntil) + scheduler.network.latency() + (fault.slow ?? 0), async () => {
        if (fault.throws === "before") return reply(fail);
        const result = await perform(call, effect);
        strike("after");
        return reply(fault.throws ? fail : () => resolve(result));
      });
    });
  }

  function portsOf(instance: Instance): Ports {
    const through = <T extends object>(prefix: string, port: T) =>
      new Proxy(port, {
        get:
          (target: Live, method: string) =>
          (...args: unknown[]) =>
            intercept(instance, `${prefix}.${method}`, args, () => target[method](...args)),
      }) as T;
    return {
      store: through("store", store),
      queue: through("queue", queue),
      gke: through("gke", gke),
      metrics: {
        query: (...args) =>
          through("metrics", simulatedMetrics(sim))
            .query(...args)
            .catch(() => ({ ok: false, message: OUTAGE })),
      },
      clock: { now: () => now + instance.skew },
      log(entry) {
        scheduler.onLog(entry);
        if (!["tick", "event", "spec", "ignore", "decision"].includes(entry.action))
          note(`#${instance.id} ${entry.action} ${labelOf(entry.resource ?? "")}: ${entry.message.slice(0, 600)}`);
      },
      settings: { timing: TIMING, readOnly: false },
    };
  }

  function deliver(job: Job, attempt = 1) {
    const { handler, message, handle } = job;
    const instance = { id: ++instances, handler, message, skew: scheduler.network.skew(), dead: false, frozenUntil: 0 };
    let answered = false;
    const redeliver = (delay: number) => {
      // Pub/Sub would not lose a redelivery, but the reconciler must not depend on it.
      const again = !answered && attempt < DELIVERY_ATTEMPTS && scheduler.network.deliveries().length > 0;
      if (again) at(now + delay, () => deliver(job, attempt + 1));
      answered = true;
    };
    at(now + ACK_DEADLINE, () => redeliver(0));
    handle(portsOf(instance)).then(
      () => (answered = true),
      (error: unknown) => {
        if (!String(error).includes(OUTAGE)) scheduler.onLog(brokeWith(error));
        redeliver(Math.min(10 * SECOND * 2 ** (attempt - 1), 10 * MINUTE));
      },
    );
  }

  function send(job: Job) {
    for (const delay of scheduler.network.deliveries()) at(now + delay, () => deliver(job));
  }
  function post(handler: Instance["handler"], handle: typeof handleWork, data: string, attributes = {}) {
    const message: Delivery = { data, attributes, publishedAt: now };
    send({ handler, message, handle: (ports) => handle(ports, message) });
  }
  function publish(message: object) {
    scheduler.totals.messages++;
    post("reconcile", handleWork, JSON.stringify(message));
  }

  const queue: Queue = {
    publish: async (message) => publish(message),
    publishSweep: async (message) => post("sweep", handleSweep, JSON.stringify(message)),
    async schedule(message, time, id) {
      if (taskIds.has(id)) return;
      taskIds.add(id);
      scheduler.totals.timers++;
      scheduler.timersSet.set(id, { resource: message.resource, time });
      at(Math.max(time, now), () => {
        scheduler.timersSet.delete(id);
        publish(message);
      });
    },
  };
  const store = createMemoryStore({
    onSpecWrite(trigger) {
      const event = { ...trigger, time: now, actor: "author@example.com" };
      send({ handler: "onSpecWrite", handle: (ports) => handleSpecWrite(ports, event) });
    },
  });
  const sim = createSimulator({
    now: () => now,
    onEvent: ({ data, attributes }) => post("onGkeEvent", handleGkeEvent, data, attributes),
    operationMs(type) {
      const ms = Math.round(realisticOperationMs(type) * (simulator.pace?.() ?? 1));
      scheduler.lastOperationEnd = now + ms;
      return ms;
    },
    ...simulator,
  });
  const gke = simulatedGke(sim);

  async function advance(ms: number) {
    const end = now + ms;
    for (let steps = 0; !scheduler.halted; steps++) {
      if (steps > 500_000) throw new Error("The reconciler is spinning");
      const [event, operation] = [events.at(-1)?.at ?? Infinity, sim.nextEventAt() ?? Infinity];
      const next = Math.min(event, operation, nextTick);
      if (next > end) break;
      now = Math.max(now, next);
      if (next === operation) sim.tick();
      else if (next === nextTick) {
        nextTick += scheduler.tickEvery;
        post("sweep", handleSweep, "{}");
      } else {
        await events.pop()?.run();
        await yieldToHandlers();
      }
    }
    if (!scheduler.halted) now = end;
  }

  const scheduler = {
    sim,
    store,
    /** The ports of users' commands, which meet no faults and take no time. */
    userPorts: { store, queue, clock: { now: () => now } },
    now: () => now,
    at,
    advance,
    note,
    network: RELIABLE,
    monitors: [] as Monitor[],
    onLog(entry: LogEntry) {
      if (isOwnFault(entry)) throw new Error(entry.message);
    },
    tickEvery: MINUTE,
    halted: false,
    trace: [] as string[],
    totals: { messages: 0, timers: 0 },
    /** The timers that have not gone off, by id. */
    timersSet: new Map<string, { resource: string; time: number }>(),
    /** When the operation that GKE accepted last will end. */
    lastOperationEnd: 0,
  };
  return scheduler;
}

const brokeWith = (error: unknown): LogEntry => ({
  severity: "ERROR",
  action: "crash",
  reason: "InternalError",
  message: error instanceof Error ? String(error.stack) : String(error),
});

export const isOwnFault = ({ reason, message }: LogEntry) => reason === "InternalError" && !message.includes(OUTAGE);

export type Scheduler = ReturnType<typeof createScheduler>;
