import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { LOCAL_PROJECT, readClaim } from "../../infra/local/claim.ts";
import { connectLocal } from "../../infra/local/connect.ts";
import { openEmbedded } from "../../infra/local/embedded.ts";
import { listen, sendJson } from "../../infra/local/loopback.ts";
import { type Stack, type StackOptions, startStack } from "../../infra/local/stack.ts";
import { viewCluster } from "../../shared/api/status/view.ts";
import { readHistory } from "../../shared/reconcile/history.ts";
import type { LogEntry } from "../../shared/reconcile/ports.ts";
import type { Store } from "../../shared/store/port.ts";
import { commit } from "../../shared/store/records.ts";
import { specsUnchanged } from "../../shared/store/specs.ts";
import { plainFirestore } from "../contract/plain-firestore.ts";
import { closedAfterTest, describeWithEmulators, temporaryFolder } from "../contract/support.ts";
import { storeSpecs } from "../support/store.ts";
import { serveWebhook } from "../support/webhook.ts";

const SHOP = "projects/acme/locations/us-central1-a/clusters/shop";
const SPECS = [
  { resource: SHOP, data: { spec: { resourceLabels: { team: "shop" } } } },
  { resource: `${SHOP}/nodePools/web`, data: { spec: { nodeCount: 1 } } },
];
const PATIENCE = { timeout: 40_000, interval: 25 };

/** GKE is instant and our timers run at their true pace, so only an event can make things move in time. */
async function start(stateDir: string, options: Partial<StackOptions> = {}) {
  const logged: LogEntry[] = [];
  const log = (entry: LogEntry) => void logged.push(entry);
  const defaults = { stateDir, backend: "embedded", speed: 1, simulator: { operationMs: 50 }, log } as const;
  return { ...closedAfterTest(await startStack({ ...defaults, ...options })), logged };
}

const phases = async (store: Store) => (await viewCluster(store, SHOP, Date.now())).resources.map(({ phase }) => phase);
const history = async (store: Store) => (await readHistory(store, SHOP, 100)).map(({ message }) => message);

async function editByHandIsRepaired({ simulator, restUrl, store }: Stack) {
  const { resourceLabels, labelFingerprint } = simulator.peek(SHOP) ?? {};
  await sendJson("POST", `${restUrl}/v1/${SHOP}:setResourceLabels`, {
    resourceLabels: { ...(resourceLabels as object), team: "other", theirs: "kept" },
    labelFingerprint,
  });
  await expect
    .poll(() => simulator.peek(SHOP)?.resourceLabels, PATIENCE)
    .toMatchObject({ team: "shop", theirs: "kept" });
  await expect.poll(() => history(store), PATIENCE).toContain("SetLabels was called");
}

test("specs written while the stack is down converge once it starts, and a hand edit is repaired", async () => {
  const folder = temporaryFolder();
  const before = closedAfterTest(await connectLocal(folder));
  await storeSpecs(before.store, ...SPECS);

  const stack = await start(folder);
  const { store, gke, running } = closedAfterTest(await connectLocal(folder));
  await expect.poll(() => phases(store), PATIENCE).toEqual(["Synced", "Synced"]);
  expect([before.running, running]).toEqual([false, true]);
  expect(await gke.getCluster(SHOP)).toMatchObject({ value: { nodePools: [{ name: "web" }] } });
  await editByHandIsRepaired(stack);

  stack.simulator.upgrade(SHOP);
  await expect.poll(() => history(store), PATIENCE).toContainEqual(expect.stringContaining("GKE is upgrading"));
  expect(stack.logged.filter(({ severity }) => severity === "ERROR")).toEqual([]);
});

test("with a webhook, a stall reaches it as a CloudEvent, though the first delivery fails", async () => {
  const hook = closedAfterTest(await serveWebhook(500, 200));
  const { store } = await start(temporaryFolder(), { speed: 600, notify: hook.url });
  await storeSpecs(store, { resource: SHOP, data: { spec: { noSuchField: 1 } } });
  await expect.poll(() => hook.received.length, PATIENCE).toBe(2);
  expect(hook.received[0]).toMatchObject({ body: { type: "gke-reconciler.notice.stall", subject: "InvalidSpec" } });
  expect(hook.received[1]).toEqual(hook.received[0]);
});

test("a folder takes one stack at a time, and a start that fails leaves it free", async () => {
  const folder = temporaryFolder();
  const { port } = closedAfterTest(await listen(createServer()));
  await expect(start(folder, { port })).rejects.toThrow(`Port ${port} is in use`);

  const outcomes = await Promise.allSettled([start(folder), start(folder)]);
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  await expect(start(folder)).rejects.toThrow(`${folder} is in use by another gker dev (pid ${process.pid})`);
});

test("a copy of a real cluster is loaded once, so a restart keeps the rehearsal", async () => {
  const folder = temporaryFolder();
  const live = [{ name: "shop", selfLink: `https://container.googleapis.com/v1/${SHOP}` }];
  const first = await start(folder, { live, simulator: { operationMs: 0 } });
  expect(await first.gke.write("DeleteCluster", { name: SHOP })).toMatchObject({ ok: true });
  await first.close();
  expect((await start(folder, { live })).simulator.peek(SHOP)).toBeUndefined();
});

test("a stack killed once GKE has taken the creation goes on, and does not create again", async () => {
  const folder = temporaryFolder();
  // It runs a minute in the past, so that its lease is over when the next stack starts.
  const script = `const { now } = Date;
  Date.now = () => now() - 60_000;
  const { store } = await (await import("./infra/local/stack.ts")).startStack({
    stateDir: process.argv[1], backend: "embedded", speed: 300, log() {},
    simulator: { onChange: () => process.kill(process.pid, "SIGKILL") },
  });
  await store.commit({ put: ${JSON.stringify(SPECS)} });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, folder], { stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);

  const { store, simulator } = await start(folder, { speed: 300 });
  await expect.poll(() => phases(store), PATIENCE).toEqual(["Synced", "Synced"]);
  expect(simulator.calls().filter(({ write }) => write)).toMatchObject([{ rpc: "CreateCluster", code: 0 }]);
});

describeWithEmulators("on Google's emulators", () => {
  test("a document written with the plain Firestore client becomes a cluster", { timeout: 120_000 }, async () => {
    const folder = temporaryFolder();
    const stack = await start(folder, { backend: "emulators" });
    const { endpoints } = readClaim(closedAfterTest(openEmbedded(folder)).data) ?? {};
    const firestore = plainFirestore(LOCAL_PROJECT, endpoints?.firestore ?? "127.0.0.1:1");
    const batch = firestore.batch();
    for (const { resource, data } of SPECS) batch.set(firestore.doc(resource), data);
    await batch.commit();

    const { store } = closedAfterTest(await connectLocal(folder));
    await expect.poll(() => phases(store), PATIENCE).toEqual(["Synced", "Synced"]);
    expect(stack.simulator.peek(SHOP)).toMatchObject({ status: "RUNNING", nodePools: [{ name: "web" }] });
    await editByHandIsRepaired(stack);

    await firestore.doc(`${SHOP}/nodePools/web`).delete();
    await expect.poll(() => history(store), PATIENCE).toContain("The spec was removed");
    expect(await history(store)).toContain("The spec was written");

    const applyAnother = (cluster: string) =>
      commit(store, {
        expect: [specsUnchanged(cluster, [])],
        put: [{ resource: `${cluster}/nodePools/web`, data: { spec: {} } }],
      });
    const together = await Promise.all([`${SHOP}-a`, `${SHOP}-b`, `${SHOP}-c`].map(applyAnother));
    expect(together).toEqual([true, true, true]);

    await stack.close();
    await expect(connectLocal(folder)).rejects.toThrow("the emulators keep nothing");
  });
});
