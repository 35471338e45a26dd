import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ENTRY_POINTS } from "../../functions/environment.ts";
import { createTopic, startEmulators } from "../../infra/local/emulators.ts";
import { freePort, sendJson } from "../../infra/local/loopback.ts";
import { serveGrpc } from "../../infra/local/simulator/grpc.ts";
import { createSimulator, type SimEvent } from "../../infra/local/simulator/index.ts";
import { serveTasks } from "../../infra/local/tasks.ts";
import { viewCluster } from "../../shared/api/status/view.ts";
import { connectCloud, DEFAULTS } from "../../shared/gcp/connect.ts";
import { SWEEP } from "../../shared/store/kinds.ts";
import { readValue } from "../../shared/store/records.ts";
import { closedAfterTest, describeWithEmulators } from "../contract/support.ts";
import { startFunction } from "../support/function-process.ts";
import { storeSpecs } from "../support/store.ts";
import { serveWebhook } from "../support/webhook.ts";

const SHOP = "projects/acme/locations/us-central1-a/clusters/shop";
const PATIENCE = { timeout: 60_000, interval: 50 };
const SETTINGS = {
  GKER_HOST_PROJECT: "demo-host",
  GKER_TASK_QUEUE: "projects/demo-host/locations/us-central1/queues/gker",
  GKER_TASK_ACCOUNT: "tasks@example.com",
  GKER_MANAGED_PROJECTS: '{"acme": "4815"}',
};

const folder = mkdtempSync(join(tmpdir(), "gker-bundle-"));
const read = (file: string) => readFileSync(join(folder, file), "utf8");

beforeAll(() => {
  execFileSync("npm", ["run", "--silent", "bundle", "--", folder], { stdio: "pipe" });
  execFileSync("npm", ["ci", "--omit=dev", "--prefer-offline", "--no-audit"], { cwd: folder, stdio: "pipe" });
}, 600_000);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const push = (data: object) => ({ message: { data: Buffer.from(JSON.stringify(data)).toString("base64") } });

async function post(address: string, body: object, headers = {}) {
  const request = {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  };
  return (await fetch(`http://${address}/`, request)).status;
}

const SPEC_WRITTEN = {
  "ce-specversion": "1.0",
  "ce-id": "1",
  "ce-source": "//firestore.googleapis.com/projects/demo-host/databases/(default)",
  "ce-type": "google.cloud.firestore.document.v1.written.withAuthContext",
  "ce-document": SHOP,
};

test("the bundle needs no build, names no registry, and pins the versions that were tested", () => {
  const manifest = JSON.parse(read("package.json"));
  expect(manifest.scripts).toEqual({ "gcp-build": "" });
  expect(manifest.dependencies).toHaveProperty(["@google-cloud/functions-framework"]);
  expect(read("package-lock.json")).not.toContain('"resolved"');
  expect(["typescript", "lmdb", "node"].filter((name) => existsSync(join(folder, "node_modules", name)))).toEqual([]);

  const integrities = (text: string) => new Set(text.match(/"sha512-[^"]+"/g));
  const tested = integrities(readFileSync("package-lock.json", "utf8"));
  const bundled = [...integrities(read("package-lock.json"))];
  expect(bundled.length).toBeGreaterThan(100);
  expect(bundled.filter((integrity) => !tested.has(integrity))).toEqual([]);
});

test("a function with wrong settings does not start, and says which", async () => {
  const env = { ...SETTINGS, GKER_READ_ONLY: "yes", FIRESTORE_EMULATOR_HOST: "127.0.0.1:1" };
  await expect(startFunction(folder, "reconcile", env)).rejects.toThrow(
    'GKER_READ_ONLY is "yes" but must be true or false',
  );
});

test.each(ENTRY_POINTS.filter((name) => name !== "notify"))(
  "%s acknowledges nonsense, and asks again for an event that it could not record",
  async (name) => {
    const down = `127.0.0.1:${await freePort()}`;
    const env = {
      ...SETTINGS,
      FIRESTORE_EMULATOR_HOST: down,
      PUBSUB_EMULATOR_HOST: down,
      GKER_TASKS_EMULATOR_HOST: down,
    };
    const { address, lines } = closedAfterTest(await startFunction(folder, name, env));
    const event = {
      reconcile: push({ resource: SHOP }),
      sweep: push({ project: "acme" }),
      onGkeEvent: push({ protoPayload: { serviceName: "container.googleapis.com", resourceName: SHOP } }),
      onSpecWrite: {},
    }[name];
    expect(await post(address, push({ hello: "world" }))).toBe(204);
    expect(await post(address, event, name === "onSpecWrite" ? SPEC_WRITTEN : {})).toBe(500);
    await expect
      .poll(() => lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)))
      .toEqual(
        expect.arrayContaining([
          { severity: "WARNING", action: "ignore", message: expect.any(String), time: expect.any(String) },
          expect.objectContaining({
            severity: "ERROR",
            action: "nack",
            message: expect.stringContaining("UNAVAILABLE"),
          }),
        ]),
      );
  },
);

test("notify reads the URL from its secret's file for each notice, and keeps it out of the log", async () => {
  const [down, hook] = [`127.0.0.1:${await freePort()}`, closedAfterTest(await serveWebhook(200))];
  const file = join(folder, "url");
  const env = { ...SETTINGS, GKER_WEBHOOKS: JSON.stringify({ "gker-notices-team": { format: "slack", file } }) };
  const { address, lines } = closedAfterTest(await startFunction(folder, "notify", env));
  const notice = (subscription: string) => ({
    ...push({ id: "1", data: { text: "Approval needed" } }),
    subscription: `projects/demo-host/subscriptions/${subscription}`,
  });

  writeFileSync(file, `http://${down}/s3cret`);
  expect(await post(address, notice("gker-notices-team"))).toBe(500);
  writeFileSync(file, `${hook.url}\n`);
  expect(await post(address, notice("gker-notices-other"))).toBe(500);
  expect(await post(address, notice("gker-notices-team"))).toBe(204);
  expect(hook.received.map(({ body }) => body)).toEqual([{ text: "Approval needed" }]);
  await expect.poll(() => lines.join("\n")).toContain("HTTP 200");
  expect(lines.join("\n")).toContain("ECONNREFUSED");
  expect(lines.join("\n")).not.toContain("s3cret");
});

describeWithEmulators("on Google's emulators", (installation) => {
  test("the four functions together create a cluster, and two of them never load GKE's client", {
    timeout: 180_000,
  }, async () => {
    const emulators = closedAfterTest(await startEmulators(installation));
    const events: SimEvent[] = [];
    const simulator = createSimulator({ now: Date.now, operationMs: 0, onEvent: (event) => events.push(event) });
    const env = {
      ...SETTINGS,
      LIST_MODULES: "1",
      FIRESTORE_EMULATOR_HOST: emulators.firestore,
      PUBSUB_EMULATOR_HOST: emulators.pubsub,
      GKER_TASKS_EMULATOR_HOST: closedAfterTest(await serveTasks(emulators.pubsub)).address,
      GKER_GKE_EMULATOR_HOST: `127.0.0.1:${closedAfterTest(await serveGrpc(simulator)).port}`,
    };
    const start = async (name: string) => closedAfterTest(await startFunction(folder, name, env));
    const [reconcile, onSpecWrite, onGkeEvent, sweep] = await Promise.all([
      start("reconcile"),
      start("onSpecWrite"),
      start("onGkeEvent"),
      start("sweep"),
    ]);
    await createTopic(emulators, "demo-host", DEFAULTS.workTopic, reconcile.address);
    await createTopic(emulators, "demo-host", DEFAULTS.sweepTopic, sweep.address);
    const { store, queue } = closedAfterTest(connectCloud({ hostProject: "demo-host" }, emulators));

    await storeSpecs(store, { resource: SHOP, data: { spec: { initialNodeCount: 1 } } });
    expect(await post(onSpecWrite.address, {}, SPEC_WRITTEN)).toBe(204);
    await expect.poll(() => simulator.peek(SHOP)?.status, PATIENCE).toBe("RUNNING");
    for (const { data } of events) await sendJson("POST", `http://${onGkeEvent.address}/`, push(JSON.parse(data)));
    await expect
      .poll(async () => (await viewCluster(store, SHOP, Date.now())).resources[0]?.phase, PATIENCE)
      .toBe("Synced");
    await queue.publishSweep({});
    await expect.poll(() => readValue(store, SWEEP, "acme"), PATIENCE).toMatchObject({ clusters: 1 });
    await expect.poll(() => sweep.lines.join(), PATIENCE).toContain('"action":"sweep"');

    const heavy =
      /@google-cloud\/(container|tasks)\/|shared\/reconcile\/pass|shared\/plan\/(?!core\/(timing|controls|controller-state|hold|reach))/;
    expect((await reconcile.modules()).filter((source) => heavy.test(source))).toEqual(
      expect.arrayContaining(["shared/reconcile/pass.ts", expect.stringContaining("@google-cloud/container/")]),
    );
    for (const light of [onSpecWrite, onGkeEvent]) {
      expect((await light.modules()).filter((source) => heavy.test(source))).toEqual([]);
    }
    const logged = [reconcile, onSpecWrite, onGkeEvent, sweep].flatMap(({ lines }) =>
      lines.map((line) => JSON.parse(line)),
    );
    expect(logged.map(({ action }) => action)).toEqual(
      expect.arrayContaining(["spec", "write", "event", "tick", "sweep"]),
    );
    // A client that the bundle had broken would only be warned of, since a pass goes on without its timer.
    expect(logged.filter(({ severity }) => severity === "ERROR" || severity === "WARNING")).toEqual([]);
    expect(logged.map(({ message }) => message)).toContainEqual(expect.stringMatching(/^Next pass in /));
  });
});
