import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { push, type Services, startServices } from "../deployment.ts";
import { duration, type Figure, median, repeat } from "../figures.ts";
import { clusterNames } from "../fleet.ts";
import type { Lab } from "../lab.ts";
import { startSimulator } from "../simulator.ts";

const PROJECT = "our-cold";
/** The emulators are slow at first, and the first run fills the disk cache. */
const WARM_UPS = 2;
/** Single starts vary by a third. */
const RUNS = 21;
const TARGET = 1.1;

async function timeFirstAnswer({ start }: Services, target: string, resource: string, env = {}) {
  const started = performance.now();
  const instance = await start(target, env);
  await push(instance, { resource });
  const elapsed = performance.now() - started;
  await instance.close();
  return elapsed;
}

/** The modules of GKE's client that the two functions have loaded once each has requeued a cluster. */
async function clientModules({ start }: Services, cluster: string) {
  const [onSpecWrite, onGkeEvent] = [
    await start("onSpecWrite", { LIST_MODULES: "1" }),
    await start("onGkeEvent", { LIST_MODULES: "1" }),
  ];
  const headers = {
    "content-type": "application/json",
    "ce-specversion": "1.0",
    "ce-id": "1",
    "ce-source": "//firestore.googleapis.com",
    "ce-type": "google.cloud.firestore.document.v1.written.withAuthContext",
    "ce-document": cluster,
  };
  assert.ok((await fetch(`http://${onSpecWrite.address}/`, { method: "POST", headers, body: "{}" })).ok);
  await push(onGkeEvent, { protoPayload: { serviceName: "container.googleapis.com", resourceName: cluster } });
  const loaded = [await onSpecWrite.modules(), await onGkeEvent.modules()];
  assert.ok(loaded.every((urls) => urls.some((url) => url.includes("@google-cloud/pubsub/"))));
  return loaded.flat().filter((url) => url.includes("@google-cloud/container/"));
}

export async function coldStart(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  const [bundle, simulator] = [lab.bundle(), own(await startSimulator())];
  copyFileSync(join(import.meta.dirname, "../clients-only.js"), join(bundle, "clients-only.js"));
  const services = await startServices({ bundle, simulator, projects: [PROJECT], own });
  await services.discardWork();

  const clusters = clusterNames(PROJECT, WARM_UPS + RUNS);
  const runs = await repeat(clusters.length, async (index) => {
    const cluster = clusters[index] ?? "";
    await services.apply(cluster);
    return {
      clients: await timeFirstAnswer(services, "clients", cluster, { FUNCTION_SOURCE: "clients-only.js" }),
      ours: await timeFirstAnswer(services, "reconcile", cluster),
    };
  });
  assert.equal((await simulator.ask("calls", PROJECT)).filter(({ write }) => write).length, clusters.length);
  const typical = (side: keyof (typeof runs)[number]) => median(runs.slice(WARM_UPS).map((run) => run[side]));
  const [ours, clients] = [typical("ours"), typical("clients")];
  const { length } = await clientModules(services, clusters[0] ?? "");
  return [
    {
      work: "Cold start of `reconcile` to its first answer",
      ours: `${duration(ours)}, ${(ours / clients).toFixed(2)} times the ${duration(clients)} of its clients alone`,
      target: `at most ${TARGET} times its clients alone`,
      met: ours <= TARGET * clients,
    },
    {
      work: "Modules of the GKE client in the functions that only enqueue",
      ours: String(length),
      target: "none",
      met: length === 0,
    },
  ];
}
