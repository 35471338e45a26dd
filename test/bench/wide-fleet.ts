/** The fleets of the `wide` table. No other row uses these specs: regional clusters, from a template, with many settings. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { createMemoryKeyValues, createMemoryStore } from "../../infra/local/memory-store.ts";
import { readManifests } from "../../shared/manifests/read.ts";
import { reconcile } from "../../shared/reconcile/pass.ts";
import { API_VERSION } from "../../shared/spec/document.ts";
import { groupByCluster, idOf } from "../../shared/spec/names.ts";
import type { Store } from "../../shared/store/port.ts";
import { createWorld } from "../support/world.ts";
import { applyAll } from "./deployment.ts";
import { range } from "./fleet.ts";

export const SHAPES = [
  { title: "5 clusters", clusters: 5, pools: 2 },
  { title: "5,000 clusters", clusters: 5000, pools: 2 },
  { title: "1 cluster of 200 pools", clusters: 1, pools: 200 },
];
export type Shape = (typeof SHAPES)[number];

const REGIONS = ["europe-west1", "us-east1", "asia-northeast1", "us-west2", "europe-north1"];
const CLUSTERS_PER_PROJECT = 250;

const pool = (index: number, release: string) => ({
  spec: {
    ...(index % 2 ? { autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: 4 } } : { nodeCount: 1 }),
    management: { autoRepair: true, autoUpgrade: true },
    upgradeSettings: { maxSurge: 2, maxUnavailable: 0 },
    config: {
      machineType: "n2-standard-4",
      diskType: "pd-ssd",
      tags: ["nodes", release],
      labels: { team: `team-${index}`, "example.com/class": "general" },
      shieldedInstanceConfig: { enableSecureBoot: true, enableIntegrityMonitoring: true },
    },
  },
});

/** The files of a fleet, by name. `release` is a network tag of every pool. */
function filesOf({ clusters, pools }: Shape, release: string) {
  const head = (kind: string, metadata: object) => ({ apiVersion: API_VERSION, kind, metadata });
  const template = {
    ...head("Template", { name: "regional" }),
    policy: { onDelete: "delete" },
    spec: {
      releaseChannel: { channel: "STABLE" },
      resourceLabels: { "cost-centre": "4711", owner: "platform" },
      addonsConfig: { httpLoadBalancing: { disabled: false }, dnsCacheConfig: { enabled: true } },
      maintenancePolicy: { window: { dailyMaintenanceWindow: { startTime: "03:00" } } },
      verticalPodAutoscaling: { enabled: true },
    },
    pools: Object.fromEntries(range(pools).map((index) => [`pool-${index}`, pool(index, release)])),
  };
  const waves = [
    { name: "canary", selector: { tier: "0" }, approval: true },
    { name: "rest", maxConcurrent: "20%" },
  ];
  const files = new Map([
    ["shared.yaml", [template, { ...head("RolloutStrategy", { name: "default" }), spec: { waves } }]],
  ]);
  for (const index of range(clusters)) {
    const project = `shops-${String(Math.floor(index / CLUSTERS_PER_PROJECT)).padStart(2, "0")}`;
    const metadata = {
      project,
      location: REGIONS[index % 5],
      name: `shop-${index}`,
      labels: { tier: `${index % 10}` },
    };
    const file = files.get(`${project}.yaml`) ?? files.set(`${project}.yaml`, []).get(`${project}.yaml`);
    file?.push({ ...head("Cluster", metadata), extends: ["regional"] } as never);
  }
  return [...files].map(([file, manifests]) => ({
    file,
    text: manifests.map((each) => stringify(each)).join("---\n"),
  }));
}

/** Writes the folders `now` and `next`, and gives the store and GKE at rest on `now`. Clusters are copies of the first. */
export async function createFleet(shape: Shape, cwd: string) {
  for (const release of ["now", "next"]) {
    mkdirSync(join(cwd, release), { recursive: true });
    for (const { file, text } of filesOf(shape, release)) writeFileSync(join(cwd, release, file), text);
  }
  const { documents, strategies } = readManifests(filesOf(shape, "now"), {});
  const groups = [...groupByCluster(documents)];
  const [first, own] = groups[0];
  const world = createWorld({ simulator: { operationMs: 0 }, start: Date.now() - 86_400_000 });
  await world.converge(...own);
  const [model, from] = [JSON.stringify(world.live(first)), idOf(first)];
  const live = new Map(
    groups.map(([name]) => {
      const { project, location, cluster } = idOf(name);
      const text = model.replaceAll(from.project, project).replaceAll(from.location, location);
      return [name, JSON.parse(text.replaceAll(from.cluster, cluster))];
    }),
  );

  const data = createMemoryKeyValues();
  const getCluster = async (name: string) => ({ ok: true as const, value: live.get(name) });
  const queue = { ...world.ports.queue, publish: async () => {}, schedule: async () => {} };
  const gke = { ...world.ports.gke, getCluster };
  const ports = { ...world.ports, store: createMemoryStore({ data }), queue, gke, clock: Date, log: () => {} };
  async function passOver(store: Store) {
    for (const resource of live.keys()) await reconcile({ ...ports, store }, { resource });
  }
  await applyAll(ports, documents, { now: true });
  await passOver(ports.store);
  await applyAll(ports, documents, { strategies });
  return { data, live: [...live.values()], first, passOver };
}
