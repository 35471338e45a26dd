import { handleNotice } from "../../functions/notify.ts";
import { handleGkeEvent } from "../../functions/on-gke-event.ts";
import { handleSpecWrite } from "../../functions/on-spec-write.ts";
import { handleWork } from "../../functions/reconcile.ts";
import { handleSweep } from "../../functions/sweep.ts";
import { messageOf } from "../../shared/gcp/clients/errors.ts";
import { connectGke } from "../../shared/gcp/connect.ts";
import { shortened, timingAtSpeed } from "../../shared/plan/core/timing.ts";
import type { Gke, Log, Ports, Queue } from "../../shared/reconcile/ports.ts";
import { digest, type JsonObject } from "../../shared/spec/json.ts";
import type { Store, Watch } from "../../shared/store/port.ts";
import { listProjects } from "../../shared/store/specs.ts";
import { type Backend, claimFolder } from "./claim.ts";
import { openEmbedded } from "./embedded.ts";
import type { KeyValues } from "./key-values.ts";
import { HOST } from "./loopback.ts";
import { openSavedSimulator } from "./saved-simulator.ts";
import { serveGrpc } from "./simulator/grpc.ts";
import { projectNumber, realisticOperationMs, type Simulator, type SimulatorOptions } from "./simulator/index.ts";
import { serveRest } from "./simulator/rest.ts";
import { removeExpired } from "./store.ts";
import { embeddedTransport, type Handlers, type Own } from "./transport.ts";

export interface StackOptions {
  stateDir: string;
  backend: Backend;
  /** The port of the simulator's REST routes; any free one by default. */
  port?: number;
  /** Divides the time that simulated operations and the reconciler's timers take. */
  speed: number;
  /** Clusters as GKE describes them. Each is added to the simulator once, so a restart keeps what was rehearsed. */
  live?: JsonObject[];
  simulator?: Partial<SimulatorOptions>;
  /** Switches notices on, and posts each to this URL as a CloudEvent. */
  notify?: string;
  log: Log;
}

export interface Stack {
  store: Store;
  queue: Queue;
  watch: () => Promise<Watch>;
  gke: Gke;
  simulator: Simulator;
  restUrl: string;
  /** Waits for the passes that are running. */
  close(): Promise<void>;
}

const GKE_WRITES_PER_MINUTE = 600;

/** At --speed 3000 the Scheduler's minute would be 20 ms, and its ticks would crowd out the passes. */
const SHORTEST_TICK = 250;

function seed(data: KeyValues, simulator: Simulator, live: JsonObject[]): void {
  const mark = ({ selfLink, location, name }: JsonObject): string => `seeded ${digest([selfLink, location, name])}`;
  const fresh = data.read(() => live.filter((cluster) => data.get(mark(cluster)) === undefined));
  simulator.load(fresh, { project: "demo-project" });
  data.write(() => fresh.forEach((cluster) => data.put(mark(cluster), "")));
}

function handlersOn(ports: Ports, notify: string | undefined): Handlers {
  return {
    async notices(delivery) {
      if (!notify) return;
      const webhook = { name: "of --notify", format: "cloudevents", readUrl: async () => notify } as const;
      await handleNotice({ webhook, log: ports.log }, delivery);
    },
    work: (delivery) => handleWork(ports, delivery),
    sweep: (delivery) => handleSweep(ports, delivery),
    specs: (write) => handleSpecWrite(ports, write),
    async events(delivery) {
      const projects = delivery.attributes.project_id ? await listProjects(ports.store) : [];
      const projectIdOf = (number: string): string | undefined => projects.find((id) => projectNumber(id) === number);
      await handleGkeEvent({ ...ports, projectIdOf }, delivery);
    },
  };
}

function explainPort(port: number, error: NodeJS.ErrnoException): never {
  throw error.code === "EADDRINUSE" ? new Error(`Port ${port} is in use. Choose another --port`) : error;
}

async function assemble(options: StackOptions, own: Own): Promise<Omit<Stack, "close">> {
  const { stateDir, backend, port = 0, speed, log } = options;
  const lost = (what: string) => (error: unknown) =>
    log({ severity: "WARNING", action: "lost", message: `${what} was lost: ${messageOf(error)}` });

  const embedded = own(openEmbedded(stateDir));
  const claim = own(await claimFolder(embedded.data, stateDir, backend));
  removeExpired(embedded.data, Date.now());
  const transport =
    backend === "embedded"
      ? embeddedTransport(embedded, log, own)
      : await (await import("./emulator-transport.ts")).emulatorTransport(log, own);

  const { simulator } = own(
    openSavedSimulator(embedded.data, {
      operationMs: (type) => shortened(realisticOperationMs(type), speed),
      waitMs: (ms) => shortened(ms, speed),
      ...options.simulator,
      limits: { writesPerMinute: Math.ceil(GKE_WRITES_PER_MINUTE * speed), ...options.simulator?.limits },
      onEvent(event) {
        transport.publishEvent(event.data, event.attributes).catch(lost("An event of the simulator"));
        options.simulator?.onEvent?.(event);
      },
    }),
  );
  seed(embedded.data, simulator, options.live ?? []);
  const grpc = own(await serveGrpc(simulator));
  const rest = own(await serveRest(simulator, port).catch((error) => explainPort(port, error)));

  const { store, queue, watch } = transport;
  const restAddress = `${HOST}:${rest.port}`;
  const endpoints = {
    ...transport.endpoints,
    gke: `${HOST}:${grpc.port}`,
    compute: restAddress,
    monitoring: restAddress,
    recommender: restAddress,
    kubernetes: restAddress,
  };
  const timing = timingAtSpeed(speed);
  const { gke, metrics } = own(connectGke(endpoints, timing));
  const settings = {
    timing,
    readOnly: false,
    ...(options.notify && { notices: { source: "//gke-reconciler/local" } }),
  };
  await transport.deliverTo(handlersOn({ store, queue, gke, metrics, clock: Date, log, settings }, options.notify));

  const tick = (): void => void queue.publishSweep({}).catch(lost("A tick of the Scheduler"));
  const scheduler = setInterval(tick, Math.max(timing.tick, SHORTEST_TICK));
  own({ close: async () => clearInterval(scheduler) });
  tick();
  claim.announce(endpoints);
  return { store, queue, watch, gke, simulator, restUrl: `http://${restAddress}` };
}

/** The whole system on 127.0.0.1, with the simulator as GKE. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const owned: { close(): Promise<void> }[] = [];
  const own: Own = (thing) => {
    owned.unshift(thing);
    return thing;
  };
  let closing: Promise<void> | undefined;
  async function closeAll(): Promise<void> {
    for (const thing of owned) await thing.close();
  }
  try {
    return { ...(await assemble(options, own)), close: () => (closing ??= closeAll()) };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
