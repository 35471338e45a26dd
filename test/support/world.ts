import { handleGkeEvent } from "../../functions/on-gke-event.ts";
import { handleSpecWrite } from "../../functions/on-spec-write.ts";
import { handleWork } from "../../functions/reconcile.ts";
import { handleSweep } from "../../functions/sweep.ts";
import type { KeyValues } from "../../infra/local/key-values.ts";
import { createMemoryStore } from "../../infra/local/memory-store.ts";
import { createSimulator, LENIENT_SWITCHES, type SimulatorOptions } from "../../infra/local/simulator/index.ts";
import { prepareApproval } from "../../shared/api/controls/approve.ts";
import { approve } from "../../shared/api/controls/controls.ts";
import { preview } from "../../shared/api/preview/preview.ts";
import { viewCluster, viewProject } from "../../shared/api/status/view.ts";
import { readManifests } from "../../shared/manifests/read.ts";
import { TIMING } from "../../shared/plan/core/timing.ts";
import { readHistory } from "../../shared/reconcile/history.ts";
import type { LogEntry, Ports, Queue } from "../../shared/reconcile/ports.ts";
import type { Settings } from "../../shared/reconcile/settings.ts";
import type { NamedDocument, SpecDocument } from "../../shared/spec/document.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { clusterOf, groupByCluster, shortName } from "../../shared/spec/names.ts";
import type { CloudEvent } from "../../shared/store/schemas/notices.ts";
import { listProjects, readProjectSpecs } from "../../shared/store/specs.ts";
import { simulatedGke, simulatedMetrics } from "./simulated-gke.ts";
import { storeSpecs } from "./store.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export const PARENT = "projects/demo-project/locations/us-central1-a";

/** `shop` or `shop/web` in the usual place, or a full name as it is. */
export const fullName = (name: string) =>
  name.startsWith("projects/") ? name : `${PARENT}/clusters/${name.replace("/", "/nodePools/")}`;

/** A document for `shop` or `shop/web`. */
export const doc = (name: string, spec: JsonObject = {}, rest: Omit<SpecDocument, "spec"> = {}): NamedDocument => ({
  resource: fullName(name),
  document: { spec, ...rest },
});

export function manifests(...texts: string[]): NamedDocument[] {
  const sources = texts.map((text, index) => ({ file: `${index}.yaml`, text }));
  const { documents, errors } = readManifests(sources, { fallbackProject: "demo-project" });
  if (errors.length > 0) throw new Error(JSON.stringify(errors, null, 2));
  return documents;
}

export interface WorldOptions {
  simulator?: Partial<SimulatorOptions>;
  settings?: Partial<Settings>;
  /** Epoch milliseconds. */
  start?: number;
  data?: KeyValues;
}

/** Both ends of what GKE may be, for `describe.each`. */
export const GKE_VARIANTS = [
  { gke: "strict", options: {} },
  { gke: "lenient", options: { simulator: { switches: LENIENT_SWITCHES } } },
  {
    gke: "lagging and restless",
    options: {
      simulator: { readLagMs: 20 * SECOND, switches: { busyAfterCreation: true, poolWorkShowsOnCluster: true } },
    },
  },
] satisfies { gke: string; options: WorldOptions }[];

/** The real handlers, the in-memory store and the simulator, one delivery at a time on a virtual clock. */
export function createWorld(options: WorldOptions = {}) {
  let now = options.start ?? Date.parse("2027-01-12T09:00:00Z");
  const agenda: { at: number; run: () => Promise<void> }[] = [];
  const later = (at: number, run: () => Promise<void>) => {
    const position = agenda.findLastIndex((entry) => entry.at <= at) + 1;
    agenda.splice(position, 0, { at, run });
  };
  /** Set one to false to lose those events from then on. */
  const delivers = { gkeEvents: true, specEvents: true, timers: true, ticks: true };
  const logs: LogEntry[] = [];
  const published: { at: number; message: object }[] = [];
  const notices: CloudEvent[] = [];
  const taskIds = new Set<string>();

  const delivery = (message: object) => ({ data: JSON.stringify(message), attributes: {}, publishedAt: now });
  const publish = (message: object) => {
    const sent = delivery(message);
    published.push({ at: now, message });
    later(now, () => handleWork(ports, sent));
  };
  const queue: Queue = {
    publish: async (message) => publish(message),
    async schedule(message, time, id) {
      if (taskIds.has(id) || !delivers.timers) return;
      taskIds.add(id);
      later(Math.max(time, now), async () => publish(message));
    },
    publishSweep: async (message) => later(now, () => handleSweep(ports, delivery(message))),
    publishNotice: async (notice) => void notices.push(notice),
  };
  const store = createMemoryStore({
    data: options.data,
    onSpecWrite(trigger) {
      const event = { ...trigger, time: now, actor: "author@example.com" };
      if (delivers.specEvents) later(now, () => handleSpecWrite(ports, event));
    },
  });
  const sim = createSimulator({
    now: () => now,
    onEvent({ data, attributes }) {
      if (delivers.gkeEvents) later(now, () => handleGkeEvent(ports, { data, attributes, publishedAt: now }));
    },
    ...options.simulator,
  });
  const ports: Ports = {
    store,
    queue,
    gke: simulatedGke(sim),
    metrics: simulatedMetrics(sim),
    clock: { now: () => now },
    log: (entry) => void logs.push(entry),
    settings: { timing: TIMING, readOnly: false, ...options.settings },
  };
  let nextTick = now + MINUTE;

  /** Does the next thing that is due by `limit`. */
  async function step(limit: number) {
    const at = Math.min(agenda[0]?.at ?? Infinity, sim.nextEventAt() ?? Infinity, nextTick);
    if (at > limit) return false;
    now = Math.max(now, at);
    sim.tick();
    if (nextTick <= now) {
      nextTick += MINUTE;
      if (delivers.ticks) later(now, () => handleSweep(ports, delivery({})));
    }
    if (agenda[0] && agenda[0].at <= now) await agenda.shift()?.run();
    const broken = logs.find(({ reason }) => reason === "InternalError");
    if (broken) throw new Error(broken.message);
    return true;
  }

  async function advance(ms: number) {
    const end = now + ms;
    for (let steps = 0; await step(end); steps++) {
      if (steps > 200_000) throw new Error("The reconciler is spinning");
    }
    now = end;
  }

  async function statuses() {
    const views = await Promise.all((await listProjects(store)).map((project) => viewProject(store, project, now)));
    return views.flat().flatMap(({ resources }) => resources);
  }

  const calls = () => sim.calls().filter(({ via }) => via === "grpc");
  const writes = () => calls().filter(({ write }) => write);

  const world = {
    ports,
    store,
    sim,
    logs,
    published,
    notices,
    delivers,
    now: () => now,
    advance,
    statuses,
    /** The reconciler's calls, refused ones too. */
    calls,
    writes,
    /** `SetLabels shop`, for each write that GKE accepted. */
    accepted: () =>
      writes()
        .filter(({ code }) => code === 0)
        .map(({ rpc, resource }) => `${rpc} ${shortName(resource)}`),

    /** Stores documents as they are, valid or not, as the Firestore console would. */
    async apply(...documents: NamedDocument[]) {
      for (const group of groupByCluster(documents).values())
        await storeSpecs(store, ...group.map(({ resource, document }) => ({ resource, data: document })));
    },
    forget: (name: string) => storeSpecs(store, { resource: fullName(name) }),

    /** Runs until nothing is Progressing or Deleting, and GKE has no operation left. */
    async settle(limit = 12 * HOUR) {
      for (const end = now + limit; ; await advance(10 * SECOND)) {
        await advance(0);
        const busy = (await statuses()).filter(({ phase }) => phase === "Progressing" || phase === "Deleting");
        if (busy.length === 0 && sim.nextEventAt() === undefined) return;
        if (now > end) throw new Error(`Never settled: ${JSON.stringify(busy, null, 2)}`);
      }
    },
    /** Applies, settles, lets the settle time pass, and clears the call log for the story that follows. */
    async given(...documents: NamedDocument[]) {
      await world.apply(...documents);
      await world.settle();
      await advance(MINUTE);
      sim.clearCalls();
    },
    async converge(...documents: NamedDocument[]) {
      await world.apply(...documents);
      await world.settle();
    },
    /** Ten more passes and the drift checks of `ms` send no write, and leave the specs as they are. */
    async expectQuiet(ms = HOUR) {
      const specs = async () =>
        JSON.stringify(await Promise.all((await listProjects(store)).map((p) => readProjectSpecs(store, p))));
      const [before, specsBefore] = [writes().length, await specs()];
      const clusters = new Set((await statuses()).map(({ resource }) => clusterOf(resource)));
      for (let round = 0; round < 10; round++) {
        for (const resource of clusters) publish({ resource });
        await advance(ms / 10);
      }
      if (writes().length > before) throw new Error(`Not quiet: ${JSON.stringify(writes().slice(before), null, 2)}`);
      if ((await specs()) !== specsBefore) throw new Error("A spec was changed");
    },

    async status(name: string) {
      const { resources } = await viewCluster(store, clusterOf(fullName(name)), now);
      const status = resources.find(({ resource }) => resource === fullName(name));
      if (!status) throw new Error(`No spec is stored for ${name}`);
      const [ready, synced] = status.conditions;
      return { ...status, ready: ready?.status === "True", reason: synced?.reason, message: synced?.message };
    },
    /** `{shop: "Synced", "shop/web": "Stalled"}`. */
    phases: async () =>
      Object.fromEntries((await statuses()).map(({ resource, phase }) => [shortName(resource), phase])),
    history: async (name: string) => (await readHistory(store, clusterOf(fullName(name)), 1000)).reverse(),
    async approve(name: string, { repairs = false } = {}) {
      await advance(0);
      const { statuses } = prepareApproval([await viewCluster(store, fullName(name), now)], repairs);
      await approve(ports, statuses, "approver@example.com");
    },
    async plan(...documents: NamedDocument[]) {
      const result = await preview({ documents, gke: simulatedGke(sim, "rest"), store, now });
      if (!result.ok) throw new Error(result.error.message);
      return result.value;
    },

    /** What GKE truly holds for `shop` or `shop/web`. */
    live(name: string) {
      const [, pool] = fullName(name).split("/nodePools/");
      const cluster = JSON.parse(JSON.stringify(sim.peek(clusterOf(fullName(name))) ?? null)) ?? undefined;
      return pool ? cluster?.nodePools?.find((entry: { name: string }) => entry.name === pool) : cluster;
    },
    /** Someone in the Cloud console. It returns once GKE has finished, and the reconciler has heard of it. */
    async byHand(rpc: string, request: object, principal = "someone@example.com") {
      const result = sim.call(rpc, request, { via: "rest", principal });
      if (!result.ok) throw new Error(result.message);
      await advance((sim.nextEventAt() ?? now) - now);
    },
    labelByHand(name: string, labels: Record<string, string>, principal?: string) {
      const { resourceLabels, labelFingerprint } = world.live(name);
      const request = { name: fullName(name), resourceLabels: { ...resourceLabels, ...labels }, labelFingerprint };
      return world.byHand("SetLabels", request, principal);
    },
  };
  return world;
}

export type World = ReturnType<typeof createWorld>;
