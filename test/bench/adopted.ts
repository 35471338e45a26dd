/** Fleets at rest, made in far less time than creating them takes: copies of one cluster, adopted by real passes. */
import assert from "node:assert/strict";
import { createMemoryStore } from "../../infra/local/memory-store.ts";
import { createClients } from "../../shared/gcp/clients/create.ts";
import { documentPath, envelopeFields } from "../../shared/gcp/firestore/documents.ts";
import { toStored } from "../../shared/gcp/firestore/values.ts";
import { indexListing } from "../../shared/reconcile/listing.ts";
import { reconcile } from "../../shared/reconcile/pass.ts";
import type { Gke } from "../../shared/reconcile/ports.ts";
import { groupByCluster, idOf } from "../../shared/spec/names.ts";
import type { Store } from "../../shared/store/port.ts";
import { readProjectSpecs } from "../../shared/store/specs.ts";
import { envelopesIn, storeSpecs } from "../support/store.ts";
import { createWorld } from "../support/world.ts";
import { HOST_PROJECT, type Services } from "./deployment.ts";
import { clusterNames, documentsOf } from "./fleet.ts";
import type { RemoteSimulator } from "./simulator.ts";

const WRITES_PER_COMMIT = 500;

export async function createAdopter(simulator: RemoteSimulator, gke: Gke) {
  const world = createWorld();
  const [model = ""] = clusterNames("model-project", 1);
  await world.converge(...documentsOf(model));
  const [modelText, from] = [JSON.stringify(world.live(model)), idOf(model)];

  function liveCopy(name: string) {
    const { project, location, cluster } = idOf(name);
    return JSON.parse(
      modelText.replaceAll(from.project, project).replaceAll(from.location, location).replaceAll(from.cluster, cluster),
    );
  }

  async function adopt(store: Store, project: string, clusters: string[]) {
    await simulator.ask("load", clusters.map(liveCopy));
    const listed = await gke.listClusters(project);
    assert.ok(listed.ok);
    const live = indexListing(project, listed.value);
    const getCluster = async (name: string) => ({ ok: true as const, value: live.get(name) ?? {} });
    const ports = { ...world.ports, store, gke: { ...gke, getCluster }, clock: Date, log: () => {} };
    for (const resource of clusters) await reconcile(ports, { resource });
  }

  async function intoStore(store: Store, project: string, size: number) {
    const clusters = clusterNames(project, size);
    for (const cluster of clusters) {
      await storeSpecs(store, ...documentsOf(cluster).map(({ resource, document }) => ({ resource, data: document })));
    }
    await adopt(store, project, clusters);
  }

  /** The emulator is slow at single writes, so the passes write to memory and their records follow in batches. */
  async function intoFirestore({ store, endpoints }: Services, project: string, size: number) {
    const clients = createClients(HOST_PROJECT, endpoints);
    const database = await clients.firestore.once(async (opened) => opened);
    async function commit(documents: [path: string, fields: object][]) {
      while (documents.length > 0) {
        const batch = documents.splice(0, WRITES_PER_COMMIT);
        await database.write((transaction) =>
          batch.forEach(([path, fields]) => transaction.set(database.firestore.doc(path), fields)),
        );
      }
    }
    const clusters = clusterNames(project, size);
    await commit(clusters.flatMap(documentsOf).map(({ resource, document }) => [resource, toStored(document)]));
    const specs = groupByCluster(await readProjectSpecs(store, project));
    const memory = createMemoryStore();
    const list = (what: "specs", query: { cluster: string }) =>
      what === "specs" ? Promise.resolve(specs.get(query.cluster) ?? []) : memory.list(what, query);
    // The specs are not in this store, so no commit may rest on them.
    const write: Store["commit"] = (change) =>
      memory.commit({ ...change, expect: change.expect?.filter((each) => "key" in each) });
    await adopt({ ...memory, list, commit: write } as Store, project, clusters);
    const states = await envelopesIn(memory, "state");
    await commit(states.map((state) => [documentPath({ collection: "state", key: state.key }), envelopeFields(state)]));
    await clients.close();
  }

  return { liveCopy, intoStore, intoFirestore };
}
