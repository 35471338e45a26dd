/** The four functions of the bundle, each in its own process, on Google's emulators. There is no Scheduler. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createSpecTrigger, createTopic, findEmulators, startEmulators } from "../../infra/local/emulators.ts";
import { HOST, listen, sendJson } from "../../infra/local/loopback.ts";
import { projectNumber } from "../../infra/local/simulator/index.ts";
import { serveTasks } from "../../infra/local/tasks.ts";
import type { Own } from "../../infra/local/transport.ts";
import { applySpecs, prepareApply } from "../../shared/api/specs/apply.ts";
import type { ApplyOptions } from "../../shared/api/specs/cluster-apply.ts";
import type { ApiPorts } from "../../shared/api/core/ports.ts";
import { viewProject } from "../../shared/api/status/view.ts";
import { connectCloud, DEFAULTS } from "../../shared/gcp/connect.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import { commit } from "../../shared/store/records.ts";
import { specsUnchanged } from "../../shared/store/specs.ts";
import { startFunction } from "../support/function-process.ts";
import { documentsOf } from "./fleet.ts";
import type { RemoteSimulator } from "./simulator.ts";

export const HOST_PROJECT = "demo-host";
const EVENTS_TOPIC = "gker-events";

const functionsTf = readFileSync(new URL("../../infra/terraform/functions.tf", import.meta.url), "utf8");
const moduleOptions = /NODE_OPTIONS += "(.+)"/.exec(functionsTf)?.[1] ?? assert.fail("The module sets no NODE_OPTIONS");
/** A deployed function's heap: what Google's buildpack sets for 512 MiB, and then what the module sets. */
export const NODE_OPTIONS = `--max-old-space-size=448 ${moduleOptions}`;

export async function until<T>(what: string, probe: () => Promise<T>, everyMs: number) {
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(everyMs)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Delivers a message as a push subscription does, and waits for the answer. */
export const push = ({ address }: { address: string }, message: object) =>
  sendJson("POST", `http://${address}/`, {
    message: { data: Buffer.from(JSON.stringify(message)).toString("base64") },
  });

/** As `gker apply`. Gives the rollouts that it starts. */
export async function applyAll(ports: ApiPorts, documents: NamedDocument[], more?: ApplyOptions) {
  const prepared = await prepareApply(ports, documents, { owner: "git", ...more });
  assert.ok(prepared.ok, JSON.stringify(prepared));
  const { stoppedBy, rollouts } = await applySpecs(ports, prepared.value);
  assert.equal(stoppedBy, undefined);
  return rollouts;
}

export interface Site {
  bundle: string;
  simulator: RemoteSimulator;
  projects: string[];
  own: Own;
}

/** The emulators and the settings of a function, with nothing subscribed. */
export async function startServices({ bundle, simulator, projects, own }: Site, triggerAddress?: string) {
  const installation = findEmulators();
  if ("missing" in installation) throw new Error(`Google's emulators cannot run here: ${installation.missing}`);
  const emulators = own(await startEmulators(installation, triggerAddress));
  const endpoints = { firestore: emulators.firestore, pubsub: emulators.pubsub, gke: simulator.grpc };
  const env = {
    GKER_HOST_PROJECT: HOST_PROJECT,
    GKER_TASK_QUEUE: `projects/${HOST_PROJECT}/locations/local/queues/gker`,
    GKER_TASK_ACCOUNT: "tasks@example.com",
    GKER_MANAGED_PROJECTS: JSON.stringify(Object.fromEntries(projects.map((id) => [id, projectNumber(id)]))),
    FIRESTORE_EMULATOR_HOST: emulators.firestore,
    PUBSUB_EMULATOR_HOST: emulators.pubsub,
    GKER_TASKS_EMULATOR_HOST: own(await serveTasks(emulators.pubsub)).address,
    GKER_GKE_EMULATOR_HOST: simulator.grpc,
    GKER_COMPUTE_EMULATOR_HOST: simulator.rest,
    GKER_MONITORING_EMULATOR_HOST: simulator.rest,
    NODE_OPTIONS,
  };
  const { store, queue, gke } = own(connectCloud({ hostProject: HOST_PROJECT }, endpoints));
  return {
    store,
    queue,
    gke,
    emulators,
    endpoints,
    apply: async (cluster: string) => {
      const writes = documentsOf(cluster).map(({ resource, document }) => ({ resource, data: document }));
      await until(
        `${cluster} to be stored`,
        () => commit(store, { expect: [specsUnchanged(cluster, [])], put: writes }),
        100,
      );
    },
    /** A work topic without a subscription. */
    discardWork: () =>
      sendJson("PUT", `http://${emulators.pubsub}/v1/projects/${HOST_PROJECT}/topics/${DEFAULTS.workTopic}`),
    start: async (target: string, extra = {}) => own(await startFunction(bundle, target, { ...env, ...extra })),
  };
}

export async function deploy(site: Site) {
  const { simulator, projects, own } = site;
  // Firestore must know its trigger's address before the function can be told Firestore's.
  let triggerPort = 0;
  const relay = createServer({ noDelay: true }, (socket) =>
    pipeline(socket, connect({ port: triggerPort, host: HOST, noDelay: true }), socket, () => {}),
  );
  const services = await startServices(site, own(await listen(relay)).address);
  const { emulators, store } = services;
  const [reconcile, onSpecWrite, onGkeEvent, sweep] = await Promise.all([
    services.start("reconcile"),
    services.start("onSpecWrite"),
    services.start("onGkeEvent"),
    services.start("sweep"),
  ]);
  triggerPort = Number(onSpecWrite.address.split(":")[1]);
  await createSpecTrigger(emulators, HOST_PROJECT);
  await createTopic(emulators, HOST_PROJECT, DEFAULTS.workTopic, reconcile.address);
  await createTopic(emulators, HOST_PROJECT, EVENTS_TOPIC, onGkeEvent.address);
  const sink = `http://${emulators.pubsub}/v1/projects/${HOST_PROJECT}/topics/${EVENTS_TOPIC}:publish`;
  await simulator.ask("setSink", sink, projects);

  const views = (project: string) => viewProject(store, project, Date.now());
  const isSynced = async (project: string) =>
    (await views(project)).every(({ resources }) => resources.every(({ phase }) => phase === "Synced"));

  return {
    ...services,
    sweep,
    isSynced,
    /** Waits until all is Synced, no timer is set, and nothing has happened for longer than a deferred requeue takes. */
    quiet: async (project: string) => {
      let seen = -1;
      async function isQuiet() {
        const before = seen;
        seen = reconcile.lines.length + onGkeEvent.lines.length + onSpecWrite.lines.length;
        const anyDue = { collection: "state", dueBy: Number.MAX_SAFE_INTEGER, limit: 1 } as const;
        return seen === before && (await store.list("keys", anyDue)).length === 0 && isSynced(project);
      }
      await until(`${project} to come to rest`, isQuiet, 7500);
    },
  };
}

export type Services = Awaited<ReturnType<typeof startServices>>;
