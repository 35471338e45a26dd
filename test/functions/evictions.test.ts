import { expect, test } from "vitest";
import { handleGkeEvent } from "../../functions/on-gke-event.ts";
import { createSimulator, projectNumber, type SimEvent } from "../../infra/local/simulator/index.ts";
import { canonical } from "../../infra/local/simulator/protocol/canonical.ts";
import { messageType } from "../../infra/local/simulator/protocol/descriptor.ts";
import { readEvictions, recordEviction } from "../../shared/rollout/checks/evictions.ts";
import { FORMAT } from "../../shared/store/envelope.ts";
import { metered } from "../bench/billing.ts";
import { storeEnvelope } from "../support/store.ts";
import { deskWith, NOW, SHOP } from "./support.ts";

const WEB = `${SHOP}/nodePools/web`;
const [LOGGED, PUBLISHED] = [NOW - 2000, NOW - 1000];

/** The log entry and the Pub/Sub notification of one disruption. */
function disruption(type?: "POD_NOT_ENOUGH_PDB") {
  const events: SimEvent[] = [];
  const sim = createSimulator({ now: () => LOGGED, onEvent: (event) => events.push(event) });
  const notificationConfig = { pubsub: { enabled: true, topic: "projects/acme-prod/topics/gke" } };
  const cluster = { name: "shop", location: "europe-west1", notificationConfig, nodePools: [{ name: "web" }] };
  sim.load([cluster], { project: "acme-prod" });
  expect(sim.disrupt(`${SHOP}/nodePools/none`).ok).toBe(false);
  expect(sim.disrupt(SHOP, type).ok).toBe(true);
  expect(events).toHaveLength(2);
  return events;
}

async function receive(desk: Awaited<ReturnType<typeof deskWith>>, events: SimEvent[]) {
  const projectIdOf = (number: string) => (number === projectNumber("acme-prod") ? "acme-prod" : undefined);
  for (const event of events)
    await handleGkeEvent({ ...desk.ports, projectIdOf }, { ...event, publishedAt: PUBLISHED });
  return readEvictions(desk.ports.store, 0);
}

test("the simulator's event is a message of GKE's descriptor", () => {
  const payload = JSON.parse(disruption()[1]?.attributes.payload ?? "");
  expect(canonical(messageType("UpgradeInfoEvent"), payload)).toEqual(payload);
  expect(payload).toMatchObject({ eventType: "DISRUPTION_EVENT", resourceType: "NODE_POOL", resource: WEB });
});

test.each([
  ["a log entry", 0, LOGGED],
  ["a notification", 1, PUBLISHED],
])("pods that were forced out are recorded from %s", async (_, index, at) => {
  const desk = await deskWith(WEB);
  const message = expect.stringMatching(/^GKE forced pods out .* on node gke-shop-web-\S+ \(default\/app-0\)$/);
  expect(await receive(desk, disruption().slice(index, index + 1))).toEqual(new Map([[SHOP, { at, message }]]));
  expect(await desk.history()).toMatchObject([{ resource: WEB, message }]);
});

test("a drain that only waits, and a cluster with no specs, record nothing", async () => {
  expect((await receive(await deskWith(WEB), disruption("POD_NOT_ENOUGH_PDB"))).size).toBe(0);
  expect((await receive(await deskWith(), disruption())).size).toBe(0);
});

test("each strategy with an unfinished rollout on the cluster is woken once, and only for forced pods", async () => {
  const desk = await deskWith(WEB);
  const hold = { rollout: "r", wave: "w", since: 0, revision: 0, changes: [] };
  const holds = [
    ...["default", "edge", "default"].map((strategy) => ({ ...hold, strategy, admission: { kind: "arrived" } })),
    { ...hold, strategy: "finished", admission: { kind: "done" } },
  ];
  const body = JSON.stringify({ pauses: [], approvals: [], holds });
  await storeEnvelope(desk.ports.store, "controls", SHOP, { format: FORMAT, body });
  await receive(desk, [...disruption("POD_NOT_ENOUGH_PDB").slice(1), ...disruption().slice(1)]);
  const wake = { resource: SHOP, cause: "gke" };
  const strategies = [{ resource: "rolloutStrategies/default" }, { resource: "rolloutStrategies/edge" }];
  expect(desk.published).toEqual([wake, ...strategies, wake]);
});

test("the latest report counts, whatever the order", async () => {
  const { store } = (await deskWith()).ports;
  await Promise.all([1, 30, 2].map((at) => recordEviction(store, SHOP, { at, message: `at ${at}` })));
  expect(await readEvictions(store, 0)).toEqual(new Map([[SHOP, { at: 30, message: "at 30" }]]));
});

test("earlier reports cost no read, and one that format 2 stored still counts", async () => {
  const { store, used } = metered((await deskWith()).ports.store);
  for (let at = 0; at < 20; at++) await recordEviction(store, `${SHOP}-${at}`, { at, message: "" });
  const old = { at: 25, message: "old" };
  await storeEnvelope(store, "rollouts", `evictions/${SHOP}`, { format: 2, body: JSON.stringify(old) });
  used.reads = 0;
  expect([...(await readEvictions(store, 19))]).toEqual([
    [`${SHOP}-19`, { at: 19, message: "" }],
    [SHOP, old],
  ]);
  expect(used.reads).toBe(2);
});
