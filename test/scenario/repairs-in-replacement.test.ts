/** What people change on either pool of a replacement is not lost with the old one. */
import { describe, expect, test } from "vitest";
import { pause, resume } from "../../shared/api/controls/controls.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { createWorld, fullName, MINUTE } from "../support/world.ts";
import { expectKept, name, ON_CALL, resize, scaled, size, ZONES } from "./on-call.ts";
import { expectAtRest, expectWords, machine, poolNames, quickWorld, shop, until, web } from "./support.ts";

describe("a replacement that git asks for", () => {
  const policy = { replace: "createFirst" } as const;

  test("carries the changes that await a repair over to the successor, where they go on waiting", async () => {
    const world = quickWorld();
    await world.given(shop(), web({ nodeCount: 3, ...machine("e2-medium") }, policy));
    await resize(world, 12);
    await world.byHand("UpdateNodePool", { name, machineType: "e2-standard-8" });
    const next = web({ nodeCount: 3, config: { machineType: "e2-medium", spot: true } }, policy);
    expectWords(JSON.stringify((await world.plan(next)).notes), "created without the declared config.machineType");
    await world.converge(next);
    await expectKept(world);
    expect(world.live("shop").nodePools).toMatchObject([
      { initialNodeCount: 12, config: { machineType: "e2-standard-8", spot: true } },
    ]);
  });

  const spot = (spec: JsonObject) => web({ ...spec, config: { ...(spec.config as object), spot: true } }, policy);
  const inBoth = { locations: expect.arrayContaining(ZONES) };
  async function whileBuilding(spec: JsonObject) {
    const world = createWorld();
    await world.given(shop(), web(spec, policy));
    await world.apply(spot(spec));
    await until(world, () => poolNames(world).length === 2);
    return world;
  }

  test.each<[string, JsonObject, object, JsonObject, object]>([
    ["a declared zone", { locations: [ZONES[0]!] }, { locations: ZONES }, { locations: ZONES }, inBoth],
    ["an undeclared zone", {}, { locations: ZONES }, { locations: ZONES }, inBoth],
    [
      "a label beside the declared ones",
      { config: { labels: { a: "1" } } },
      { labels: { labels: { a: "1", b: "2" } } },
      { config: { labels: { a: "1", b: "2" } } },
      { config: { labels: { a: "1", b: "2" } } },
    ],
    ["a larger machine", {}, { machineType: "e2-standard-8" }, machine("e2-standard-8"), machine("e2-standard-8")],
  ])("keeps %s that someone gives the old pool meanwhile", async (_, spec, update, kept, expected) => {
    const world = await whileBuilding(spec);
    await world.byHand("UpdateNodePool", { name, ...update }, ON_CALL);
    expectWords(await expectKept(world), ON_CALL, "deletes pool web, whose successor");
    expect(poolNames(world)).toHaveLength(2);

    await world.apply(spot({ ...spec, ...kept }));
    await until(world, () => world.live("shop/web").status === "STOPPING");
    expect(world.live("shop").nodePools[1]).toMatchObject({ status: "RUNNING", ...expected });
    await world.settle();
    await expectAtRest(world);
  });

  test("lets the old pool go without such a change after approve --repairs", async () => {
    const world = await whileBuilding({});
    await world.byHand("UpdateNodePool", { name, locations: ZONES });
    await expectKept(world);
    await world.approve("shop", { repairs: true });
    await world.settle();
    expect(world.live("shop").nodePools).toMatchObject([{ locations: [ZONES[0]], config: { spot: true } }]);
  });

  test("grows an autoscaled successor to the nodes that the old pool has gained meanwhile", async () => {
    const world = await whileBuilding({ nodeCount: undefined, ...scaled({ minNodeCount: 1, maxNodeCount: 20 }) });
    world.sim.autoscale(name, 12);
    await until(world, () => world.live("shop/web").status === "STOPPING");
    const [group] = world.live("shop").nodePools[1].instanceGroupUrls;
    expect(world.sim.instanceGroup(group)).toMatchObject({ response: { targetSize: 12 } });
  });

  test("plans the successor's growth beside the ceiling that it is to get first", async () => {
    const upTo = (maxNodeCount: number) => ({ nodeCount: undefined, ...scaled({ minNodeCount: 1, maxNodeCount }) });
    const world = await whileBuilding(upTo(3));
    await pause(world.ports, fullName("shop"), { by: "ana" });
    await world.advance(20 * MINUTE);
    await world.byHand("SetNodePoolAutoscaling", { name, ...scaled({ minNodeCount: 1, maxNodeCount: 9 }) });
    world.sim.autoscale(name, 6);
    await resume(world.ports, fullName("shop"), "ana");
    await expectKept(world);
    const { steps } = await world.plan(spot(upTo(9)));
    expect(steps.map(({ rpc }) => rpc).slice(0, 2)).toEqual(["SetNodePoolAutoscaling", "SetNodePoolSize"]);
  });

  test("gives the old pool its autoscaler back when the edit is reverted at the last moment", async () => {
    const spec = { nodeCount: undefined, ...scaled({ minNodeCount: 1, maxNodeCount: 4 }) };
    const world = await whileBuilding(spec);
    await until(world, () => world.accepted().includes("SetNodePoolAutoscaling shop/web"));
    await world.converge(web({ ...spec, config: { spot: false } }, policy));
    expect(world.live("shop").nodePools).toMatchObject([{ name: "web", autoscaling: spec.autoscaling }]);
    await expectAtRest(world);
  });

  test("but not if the reverted spec wants no autoscaler", async () => {
    const world = await whileBuilding({ nodeCount: undefined, ...scaled({ minNodeCount: 1, maxNodeCount: 4 }) });
    await until(world, () => world.accepted().includes("SetNodePoolAutoscaling shop/web"));
    await world.apply(web({ nodeCount: 1, autoscaling: { enabled: false }, config: { spot: false } }, policy));
    await world.settle();
    expect(world.accepted().filter((call) => call === "SetNodePoolAutoscaling shop/web")).toHaveLength(1);
  });

  test("keeps the nodes that someone gives the successor meanwhile", async () => {
    const world = createWorld();
    await world.given(shop(), web({ nodeCount: 3 }, policy));
    await world.apply(web({ nodeCount: 3, config: { spot: true } }, policy));
    await until(world, () => world.live("shop/web").status === "STOPPING");
    await resize(world, 12, fullName(`shop/${poolNames(world)[1]}`));
    await expectKept(world);
    expect(size(world)).toBe(12);
  });

  test("comes down to a smaller size in git with no approval", async () => {
    const world = quickWorld();
    await world.given(shop(), web({ nodeCount: 6 }, policy));
    await world.converge(web({ nodeCount: 2, config: { spot: true } }, policy));
    expect(size(world)).toBe(2);
  });
});
