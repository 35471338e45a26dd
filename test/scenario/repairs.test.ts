/** A change by hand may be an emergency fix. Undoing it waits for a person wherever that would cost nodes or pods. */
import { describe, expect, test } from "vitest";
import { pause, requestPass } from "../../shared/api/controls/controls.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { NOTICES_ON } from "../notices/support.ts";
import { createWorld, fullName, GKE_VARIANTS, HOUR, MINUTE, SECOND } from "../support/world.ts";
import { expectKept, name, ON_CALL, resize, scaled, size, ZONES } from "./on-call.ts";
import {
  alterReads,
  expectAtRest,
  expectWords,
  machine,
  pool,
  quickWorld,
  requests,
  shop,
  until,
  updateByHand,
  web,
} from "./support.ts";

describe.each(GKE_VARIANTS)("on a $gke GKE", ({ options }) => {
  test.each<[string, JsonObject, string, object, string]>([
    ["grows a pool", { nodeCount: 3 }, "SetNodePoolSize", { nodeCount: 12 }, "`nodeCount: 12`"],
    [
      "raises its ceiling",
      scaled({ maxNodeCount: 5 }),
      "SetNodePoolAutoscaling",
      scaled({ maxNodeCount: 20 }),
      "`autoscaling.maxNodeCount: 20`",
    ],
    [
      "switches its autoscaler on",
      { autoscaling: { enabled: false } },
      "SetNodePoolAutoscaling",
      scaled({ maxNodeCount: 20 }),
      "`autoscaling.enabled: true`",
    ],
    [
      "gives it larger machines",
      machine("e2-medium"),
      "UpdateNodePool",
      { machineType: "e2-standard-8" },
      '`config.machineType: "e2-standard-8"`',
    ],
    ["gives it another zone", { locations: [ZONES[0]!] }, "UpdateNodePool", { locations: ZONES }, "us-central1-b"],
    [
      "lifts a taint that evicts",
      { config: { taints: [{ key: "only", value: "batch", effect: "NO_EXECUTE" }] } },
      "UpdateNodePool",
      { taints: { taints: [] } },
      "remove `config.taints.only`",
    ],
  ])("someone on call %s: it stays, and they are told, until --repairs", async (_, spec, rpc, request, line) => {
    const world = quickWorld({ ...options, settings: NOTICES_ON });
    await world.given(shop(), web(spec));
    await world.byHand(rpc, { name, ...request }, ON_CALL);
    expectWords(await expectKept(world), ON_CALL, line, "--repairs");
    expect(world.notices).toHaveLength(1);
    expectWords(JSON.stringify(world.notices[0]), "RepairNeedsApproval", ON_CALL);
    await world.approve("shop");
    await requestPass(world.ports, fullName("shop"));
    await expectKept(world);
    expect(world.writes()).toEqual([]);
    await world.approve("shop", { repairs: true });
    await world.settle();
    expect(world.accepted()).toEqual([`${rpc} shop/web`]);
    await expectAtRest(world);
    expect(world.notices).toHaveLength(1);
  });

  test.each<[string, JsonObject, JsonObject]>([
    ["size", { nodeCount: 3 }, { nodeCount: 10 }],
    ["ceiling", scaled({ maxNodeCount: 5 }), scaled({ totalMaxNodeCount: 20 })],
    ["machine", machine("e2-medium"), { config: { machineType: "e2-standard-4", diskSizeGb: 50 } }],
    ["zones", { locations: [ZONES[0]!] }, { locations: ZONES.toReversed() }],
    ["labels", { config: { labels: { a: "1" } } }, { config: { labels: { a: "2", b: "2" } } }],
  ])("a revert of the %s in git, during our own operation, needs no approval", async (_, before, after) => {
    const world = createWorld({ ...options, settings: NOTICES_ON });
    await world.given(shop(), web(before));
    await world.apply(web(after));
    await until(world, () => world.writes().length > 0);
    await world.converge(web(before));
    expect(world.accepted()).toHaveLength(2);
    await expectAtRest(world);
    expect(world.notices).toEqual([]);
  });
});

async function grown(policy = {}) {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 3 }, policy));
  await resize(world, 12);
  return world;
}

test("the line in git that keeps the change ends the wait with no write, and a later shrink in git goes ahead", async () => {
  const world = await grown();
  await world.converge(web({ nodeCount: 12 }));
  expect(world.writes()).toEqual([]);
  await world.converge(web({ nodeCount: 2 }));
  expect(size(world)).toBe(2);
});

test("an edit in git that knows nothing of the change does not undo it", async () => {
  const world = await grown();
  await world.converge(web({ nodeCount: 5 }));
  await expectKept(world);
  expect((await world.plan(web({ nodeCount: 4 }))).steps).toMatchObject([{ heldBy: "RepairNeedsApproval" }]);
  expect(size(world)).toBe(12);
});

test("an approval does not cover a further change by hand", async () => {
  const world = await grown({ window: { start: "02:00", end: "03:00" } });
  await expectKept(world);
  await world.approve("shop", { repairs: true });
  await resize(world, 30);
  await world.advance(24 * HOUR);
  expect(size(world)).toBe(30);
});

test("with repair: all, it is put back at once", async () => {
  const world = await grown({ repair: "all" });
  await world.settle();
  expect(size(world)).toBe(3);
});

test("a change during a pause is kept when the pause ends", async () => {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 3 }));
  await pause(world.ports, fullName("shop"), { by: "ana", until: world.now() + HOUR });
  await resize(world, 12);
  await world.advance(MINUTE);
  expect((await world.status("shop/web")).pending).toMatchObject([{ afterResume: "RepairNeedsApproval" }]);
  expectWords(await expectKept(world), ON_CALL);
});

test("a change is kept through a typo in the spec and its correction", async () => {
  const world = await grown();
  await world.converge(web({ nodeCount: "three" }));
  await world.converge(web({ nodeCount: 3 }));
  await expectKept(world);
});

test("approving an upgrade does not approve the repair beside it", async () => {
  const policy = { approval: "disruptive" } as const;
  const world = quickWorld();
  await world.given(shop({ version: "1.34" }, policy), web({ nodeCount: 3, version: "1.34" }, policy));
  await resize(world, 12);
  await world.converge(shop({ version: "1.35" }, policy), web({ nodeCount: 3, version: "1.35" }, policy));
  await world.approve("shop");
  await expectKept(world);
  expect([world.live("shop/web").version.slice(0, 4), size(world)]).toEqual(["1.35", 12]);
  await world.approve("shop", { repairs: true });
  await world.settle();
  expect(size(world)).toBe(3);
});

test("someone who undoes our shrink before any read has shown it is not shrunk again", async () => {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 10 }));
  await world.apply(web({ nodeCount: 2 }));
  await until(world, () => world.writes().length > 0);
  // Events are recorded, and no pass runs.
  const publish = world.ports.queue.publish.bind(world.ports.queue);
  world.ports.queue.publish = async () => {};
  Object.assign(world.delivers, { timers: false, ticks: false });
  alterReads(world, (cluster) => ({ ...cluster, nodePools: [{ ...world.live("shop/web"), initialNodeCount: 10 }] }));
  await world.advance(20 * SECOND);
  await resize(world, 10);
  world.ports.queue.publish = publish;
  Object.assign(world.delivers, { timers: true, ticks: true });
  await expectKept(world);
  expect(size(world)).toBe(10);
});

test("nodes that an autoscaler added while someone had it on are kept", async () => {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 3 }));
  await world.byHand("SetNodePoolAutoscaling", { name, ...scaled({ maxNodeCount: 50 }) });
  world.sim.autoscale(name, 40);
  await world.byHand("SetNodePoolAutoscaling", { name, autoscaling: { enabled: false } });
  expectWords(await expectKept(world), "`nodeCount: 40`");
});

test.each([
  [40, "AwaitingApproval", 0],
  [8, "Synced", 1],
])("a shrink that was approved at 11 nodes, of a pool that has %i by then, is %s", async (size, phase, resizes) => {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 3, autoscaling: { enabled: false } }));
  await world.byHand("SetNodePoolAutoscaling", { name, ...scaled({ maxNodeCount: 50 }) });
  world.sim.autoscale(name, 11);
  await requestPass(world.ports, fullName("shop"));
  await world.settle();
  await world.approve("shop", { repairs: true });
  await until(world, () => requests(world, "SetNodePoolAutoscaling").length > 0);
  expect(world.sim.autoscale(name, size).ok).toBe(true);
  await world.settle();
  expect((await world.status("shop/web")).phase).toBe(phase);
  expect(requests(world, "SetNodePoolSize")).toHaveLength(resizes);
});

test("a cluster's zones and its limits for auto-provisioning are kept too", async () => {
  const limits = (maximum: string) => ({
    enableNodeAutoprovisioning: true,
    resourceLimits: [
      { resourceType: "cpu", maximum },
      { resourceType: "memory", maximum: "100" },
    ],
  });
  const world = quickWorld();
  await world.given(shop({ locations: [ZONES[0]!], autoscaling: limits("10") }), web());
  await updateByHand(world, { desiredClusterAutoscaling: limits("90") });
  await updateByHand(world, { desiredLocations: ZONES });
  await expectKept(world, "shop");
  expect((await world.status("shop")).pending.map(({ reason }) => reason)).toEqual(
    Array(2).fill("RepairNeedsApproval"),
  );
  expect(world.writes()).toEqual([]);
});

test("a ceiling that is raised just after git has switched the autoscaler on is kept", async () => {
  const world = quickWorld();
  await world.given(shop(), web());
  await world.converge(web(scaled({ maxNodeCount: 2 })));
  await world.advance(MINUTE);
  await world.byHand("SetNodePoolAutoscaling", { name, ...scaled({ maxNodeCount: 9 }) });
  await expectKept(world);
});

test("nodes that someone gives a new pool before any pass has read it are kept", async () => {
  const world = quickWorld();
  await world.given(shop(), pool("other"));
  await world.apply(web());
  await until(world, () => world.live("shop/web"));
  Object.assign(world.delivers, { gkeEvents: false, timers: false, ticks: false });
  await world.advance(8 * SECOND);
  world.sim.call("SetNodePoolSize", { name, nodeCount: 12 }, { via: "rest" });
  Object.assign(world.delivers, { gkeEvents: true, timers: true, ticks: true });
  await expectKept(world);
});

test("a pool that someone made anew with other immutable settings is not replaced unasked", async () => {
  const world = quickWorld();
  await world.given(shop(), web({ config: { spot: true } }, { replace: "createFirst" }));
  Object.assign(world.delivers, { gkeEvents: false, ticks: false });
  await world.byHand("DeleteNodePool", { name });
  await world.byHand("CreateNodePool", { parent: fullName("shop"), nodePool: { name: "web", initialNodeCount: 1 } });
  world.delivers.ticks = true;
  await expectKept(world);
  expect(world.writes()).toEqual([]);
});

describe("a harmless repair goes at once:", () => {
  test("a pool that was shrunk by hand", async () => {
    const world = quickWorld();
    await world.given(shop(), web({ nodeCount: 3 }));
    await resize(world, 1);
    await world.settle();
    expect(size(world)).toBe(3);
  });

  test("an authorised network that was opened", async () => {
    const networks = (cidrBlock: string) => ({ enabled: true, cidrBlocks: [{ cidrBlock }] });
    const world = quickWorld();
    await world.given(shop({ masterAuthorizedNetworksConfig: networks("10.0.0.0/16") }), web());
    await updateByHand(world, { desiredMasterAuthorizedNetworksConfig: networks("0.0.0.0/0") });
    await world.settle();
    expect(world.live("shop").masterAuthorizedNetworksConfig.cidrBlocks).toEqual([{ cidrBlock: "10.0.0.0/16" }]);
  });
});

test("a label that someone else adds does not make our next change of labels a repair", async () => {
  const world = quickWorld();
  await world.given(shop(), web({ config: { labels: { a: "1" } } }));
  await world.byHand("UpdateNodePool", { name, labels: { labels: { a: "1", theirs: "x" } } });
  await world.converge(web({ config: { labels: { a: "2" } } }));
  expect(world.live("shop/web").config.labels).toEqual({ a: "2", theirs: "x" });
});
