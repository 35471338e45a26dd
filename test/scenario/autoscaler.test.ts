/** What we do beside GKE's autoscaler: grow a pool to a raised minimum, and switch it off before a deletion. */
import { describe, expect, test } from "vitest";
import { prepare } from "../../shared/api/actions/prepare.ts";
import { pause, resume } from "../../shared/api/controls/controls.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { createFleet, WAVES } from "../rollout/support.ts";
import { createWorld, doc, fullName, GKE_VARIANTS, HOUR, MINUTE, type World } from "../support/world.ts";
import {
  absent,
  createByHand,
  expectAtRest,
  expectStalled,
  expectWords,
  pool,
  quickWorld,
  requests,
  shop,
  until,
} from "./support.ts";

const WEB = fullName("shop/web");
const ZONES = { locations: ["us-central1-a", "us-central1-b", "us-central1-c"] };
const limits = (autoscaling: JsonObject, rest: JsonObject = {}) => ({
  autoscaling: { enabled: true, ...autoscaling },
  ...rest,
});
const web = (spec: JsonObject, policy = {}) => doc("shop/web", spec, { policy });
const resizes = (world: World) => requests(world, "SetNodePoolSize").map(({ nodeCount }) => nodeCount);

/** Compute's answers, zone by zone, until the pool is resized. */
function withSizes(world: World, sizes: number[]) {
  const { gke } = world.ports;
  const read = gke.getGroupSize.bind(gke);
  gke.getGroupSize = async (url) =>
    resizes(world).length > 0
      ? read(url)
      : { ok: true, value: sizes[world.live("shop/web").instanceGroupUrls.indexOf(url)]! };
}

describe.each(GKE_VARIANTS)("on a $gke GKE", ({ options }) => {
  test.each<[string, JsonObject, JsonObject, number[]]>([
    ["from none", limits({ maxNodeCount: 30 }), limits({ minNodeCount: 20, maxNodeCount: 30 }), [20]],
    ["with the autoscaler itself", { nodeCount: 2 }, limits({ minNodeCount: 20, maxNodeCount: 30 }), [20]],
    [
      "in all zones together",
      limits({ totalMinNodeCount: 3, totalMaxNodeCount: 30 }, ZONES),
      limits({ totalMinNodeCount: 20, totalMaxNodeCount: 30 }, ZONES),
      [7],
    ],
    [
      "to what the pool has",
      limits({ minNodeCount: 1, maxNodeCount: 30 }, { initialNodeCount: 25 }),
      limits({ minNodeCount: 20, maxNodeCount: 30 }, { initialNodeCount: 25 }),
      [],
    ],
  ])("a minimum that is raised %s", async (_, before, after, sizes) => {
    const world = quickWorld(options);
    await world.given(shop(), web(before));
    const { steps } = await world.plan(web(after));
    await world.converge(web(after));
    expect(resizes(world)).toEqual(sizes);
    expect(steps.map(({ rpc }) => `${rpc} shop/web`)).toEqual(world.accepted());
    await expectAtRest(world);
    world.sim.clearCalls();
    await world.advance(HOUR);
    expect(new Set(world.sim.calls().map(({ rpc }) => rpc))).toEqual(new Set(["ListClusters"]));
  });

  test.each([
    ["declared absent", absent("shop/web")],
    ["replaced", web(limits({ maxNodeCount: 9 }, { config: { spot: true } }), { replace: "createFirst" })],
  ])("the autoscaler of a pool that is %s is switched off just before its deletion", async (how, next) => {
    const world = quickWorld(options);
    await world.given(shop(), pool("system"), web(limits({ maxNodeCount: 9 })));
    const { steps } = await world.plan(next);
    await world.converge(next);
    const sent = world.writes().filter(({ code }) => code === 0);
    expect(sent.map(({ rpc }) => rpc).slice(-3)).toEqual([
      "UpdateNodePool",
      "SetNodePoolAutoscaling",
      "DeleteNodePool",
    ]);
    expect(steps.map(({ rpc }) => rpc)).toEqual(sent.map(({ rpc }) => rpc));
    expect(requests(world, "SetNodePoolAutoscaling")[0].autoscaling.enabled).toBeFalsy();
    if (how === "replaced") expect(world.live("shop").nodePools[1].autoscaling).toMatchObject({ maxNodeCount: 9 });
    await expectAtRest(world);
  });
});

describe("a raised minimum", () => {
  async function raised(sizes: number[], before: JsonObject, after: JsonObject, policy = {}) {
    const world = quickWorld();
    await world.given(shop(), web(limits(before, ZONES), policy));
    withSizes(world, sizes);
    await world.converge(web(limits(after, ZONES), policy));
    return world;
  }

  test("takes no node from the fullest zone", async () => {
    const world = await raised([25, 2, 2], { maxNodeCount: 30 }, { minNodeCount: 10, maxNodeCount: 30 });
    expect(resizes(world)).toEqual([25]);
  });

  test("says so if that would pass the ceiling", async () => {
    const world = await raised([15, 0, 0], { totalMaxNodeCount: 30 }, { totalMinNodeCount: 20, totalMaxNodeCount: 30 });
    await expectStalled(world, "shop/web", "PrerequisiteMissing", "15 nodes", "ceiling of 30");
    expect(resizes(world)).toEqual([]);
  });

  test("leaves a size that is ignored, and says so", async () => {
    const policy = { ignore: ["nodeCount"] };
    const world = await raised([0, 0, 0], { maxNodeCount: 30 }, { minNodeCount: 10, maxNodeCount: 30 }, policy);
    expect(resizes(world)).toEqual([]);
    expectWords((await world.status("shop/web")).notes.join(), "not grown");
  });

  test("is reached also if someone set it by hand before git did", async () => {
    const world = quickWorld();
    await world.given(shop(), web(limits({ maxNodeCount: 30 })));
    await world.byHand("SetNodePoolAutoscaling", { name: WEB, ...limits({ minNodeCount: 20, maxNodeCount: 30 }) });
    await world.converge(web(limits({ minNodeCount: 20, maxNodeCount: 30 })));
    expect(world.accepted()).toEqual(["SetNodePoolSize shop/web"]);
  });

  test("is still reached if its deletion came between, and was called off", async () => {
    const world = quickWorld();
    const policy = { onDelete: "delete", approval: "disruptive" } as const;
    await world.given(shop({}, policy), web(limits({ maxNodeCount: 30 })));
    const after = web(limits({ minNodeCount: 20, maxNodeCount: 30 }), policy);
    await world.apply(after);
    await until(world, () => world.writes().length > 0);
    await world.converge({ ...after, document: { ...after.document, state: "absent" } });
    await world.converge(after);
    expect(resizes(world)).toEqual([20]);
  });

  test("is not one that GKE keeps although the spec has lowered it again", async () => {
    const world = quickWorld();
    await world.given(shop(), web(limits({ minNodeCount: 1, maxNodeCount: 30 })));
    await world.byHand("SetNodePoolAutoscaling", { name: WEB, ...limits({ minNodeCount: 20, maxNodeCount: 30 }) });
    world.sim.injectFault({ rpc: "SetNodePoolAutoscaling", times: 1000, effect: "ignore" });
    await world.converge(web(limits({ minNodeCount: 3, maxNodeCount: 30 }), { repair: "all" }));
    expect((await world.status("shop/web")).phase).toBe("Stalled");
    expect(resizes(world)).not.toContain(20);
  });

  test("is not what an adopted pool has, even below its minimum", async () => {
    const world = quickWorld();
    const spec = limits({ minNodeCount: 5, maxNodeCount: 9 });
    await createByHand(world, { nodePools: [{ name: "web", initialNodeCount: 1, ...spec }] });
    await world.converge(shop(), web(spec));
    await expectAtRest(world);
    expect(world.writes()).toEqual([]);
  });

  test("goes through a rollout's waves with its growth", async () => {
    const fleet = await createFleet(WAVES, { pool: limits({ maxNodeCount: 30 }) });
    await fleet.change({ pool: limits({ minNodeCount: 20, maxNodeCount: 30 }) });
    await fleet.until("Soaking");
    expect(fleet.sizes()).toEqual([20, 1, 1]);
    await fleet.until("Done");
    expect(fleet.sizes()).toEqual([20, 20, 20]);
  });
});

test("an autoscaler stays on while its pool's deletion awaits approval", async () => {
  const world = quickWorld();
  await world.given(shop(), pool("system"), web(limits({ maxNodeCount: 9 })));
  await world.converge(absent("shop/web", { approval: "disruptive" }));
  expect(world.writes()).toEqual([]);
});

test("a deletion that is called off gives the pool its autoscaler back, though the spec never had it", async () => {
  const world = createWorld();
  await world.given(shop(), pool("system"), web({ nodeCount: 3 }));
  await world.byHand("SetNodePoolAutoscaling", { name: WEB, ...limits({ minNodeCount: 2, maxNodeCount: 50 }) });
  world.sim.autoscale(WEB, 40);
  await world.apply(absent("shop/web"));
  await until(world, () => requests(world, "SetNodePoolAutoscaling").length > 0);
  await pause(world.ports, fullName("shop"), { by: "ana" });
  await world.advance(10 * MINUTE);
  await world.apply(web({ nodeCount: 3 }));
  await resume(world.ports, fullName("shop"), "ana");
  await world.settle();
  expect(world.live("shop/web").autoscaling).toMatchObject({ enabled: true, minNodeCount: 2, maxNodeCount: 50 });
  expect(resizes(world)).toEqual([]);
  await expectAtRest(world);
});

test.each<[string, (world: World) => Promise<unknown>, (world: World) => Promise<unknown>]>([
  [
    "a freeze",
    (world) => pause(world.ports, fullName("shop"), { by: "ana", disruptive: true }),
    (world) => resume(world.ports, fullName("shop"), "ana"),
  ],
  [
    "an approval",
    (world) => world.apply(absent("shop/web", { approval: "disruptive" })),
    (world) => world.approve("shop"),
  ],
  [
    "a window",
    (world) => world.apply(absent("shop/web", { window: { days: ["Wed"], start: "02:00", end: "06:00" } })),
    (world) => world.advance(17 * HOUR),
  ],
])("so does a deletion that comes to wait for %s, until that is over", async (_, hold, letGo) => {
  const world = createWorld();
  await world.given(shop(), pool("system"), web(limits({ maxNodeCount: 9 })));
  const switched = () => requests(world, "SetNodePoolAutoscaling").map(({ autoscaling }) => !!autoscaling.enabled);
  await world.apply(absent("shop/web"));
  await until(world, () => switched().length > 0);
  await hold(world);
  await world.advance(HOUR);
  expect(world.live("shop/web").autoscaling).toMatchObject({ enabled: true, maxNodeCount: 9 });
  await letGo(world);
  await world.settle();
  expect([switched(), world.live("shop/web")]).toEqual([[false, true, false], undefined]);
});

test("so does a deletion that is called off, while the spec's lower ceiling awaits approval", async () => {
  const world = createWorld();
  const declared = web(limits({ maxNodeCount: 6 }));
  await world.given(shop(), pool("system"), declared);
  await world.byHand("SetNodePoolAutoscaling", { name: WEB, ...limits({ maxNodeCount: 18 }) });
  world.sim.autoscale(WEB, 17);
  await world.apply(absent("shop/web"));
  await until(world, () => requests(world, "SetNodePoolAutoscaling").length > 0);
  await world.converge(declared);
  expect(world.live("shop/web").autoscaling).toMatchObject({ enabled: true, maxNodeCount: 18 });
  expect((await world.status("shop/web")).phase).toBe("AwaitingApproval");
});

test("so does a rollout that is paused in between, and its resume finishes the replacement", async () => {
  const policy = { replace: "createFirst" } as const;
  const fleet = await createFleet(WAVES, { policy, pool: limits({ maxNodeCount: 9 }) });
  await fleet.change({ policy, pool: limits({ maxNodeCount: 9 }, { config: { spot: true } }) }, ["try"]);
  await until(fleet, () => requests(fleet, "SetNodePoolAutoscaling").length > 0);
  await fleet.steer("pause");
  await fleet.advance(HOUR);
  expect(fleet.live("try").nodePools.map(({ autoscaling }) => autoscaling.enabled)).toEqual([true, true]);
  await fleet.steer("resume");
  await fleet.until("Done");
  expect(fleet.live("try").nodePools).toMatchObject([{ config: { spot: true }, autoscaling: { enabled: true } }]);
});

test("forgetting a pool whose deletion GKE refuses warns that its autoscaler stays off", async () => {
  const world = createWorld();
  await world.given(shop(), pool("system"), web(limits({ maxNodeCount: 9 })));
  const warnings = async () => {
    const prepared = await prepare(world.ports, { verb: "forget", choice: { by: "names", names: ["shop/web"] } });
    return prepared.ok && prepared.value.preview.warnings;
  };
  expect(await warnings()).toEqual([]);
  world.sim.injectFault({ rpc: "DeleteNodePool", times: 100, code: 3, message: "The pool cannot be deleted." });
  await world.apply(absent("shop/web"));
  await world.advance(HOUR);
  expect(await warnings()).toEqual([expect.stringContaining("autoscaler of shop/web")]);
});
