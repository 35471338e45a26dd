/** Freezes, pauses that begin later, and GKE's maintenance exclusions. */
import { describe, expect, test } from "vitest";
import { pauseResources, prepareResume, resumeResources } from "../../shared/api/controls/pause.ts";
import { type Choice, select } from "../../shared/api/status/select.ts";
import { readViews } from "../../shared/api/status/statuses.ts";
import { isoTime } from "../../shared/spec/time.ts";
import { valueOf } from "../api/support.ts";
import { doc, fullName, HOUR, MINUTE, type World } from "../support/world.ts";
import { absent, DAY, expectAtRest, expectWords, machine, pool, quickWorld, shop, team, web } from "./support.ts";

const ALL: Choice = { by: "all" };
const SHOP: Choice = { by: "names", names: ["shop"] };

const pause = async (world: World, choice: Choice, options = {}) =>
  pauseResources(world.ports, "ana", valueOf(await select(world.ports, choice)), options);

async function resume(world: World, choice: Choice) {
  const selection = valueOf(await select(world.ports, choice));
  const views = await readViews(
    world.ports,
    selection.specs.map(({ resource }) => resource),
  );
  const prepared = prepareResume(selection, views, world.now());
  await resumeResources(world.ports, "ana", prepared);
  await world.settle();
  return prepared;
}

async function settled() {
  const world = quickWorld();
  await world.given(shop(), web({ nodeCount: 3 }), pool("batch"));
  return world;
}

test.each([ALL, SHOP])(
  "a freeze by $by lets pools grow, and holds what disrupts until it is lifted",
  async (choice) => {
    const world = await settled();
    await pause(world, choice, { disruptive: true, reason: "the sale" });
    await world.converge(
      shop(team("shop")),
      web({ nodeCount: 9, ...machine("e2-small") }),
      pool("more"),
      absent("shop/batch"),
    );
    await world.advance(HOUR);
    expect(world.accepted().sort()).toEqual(["CreateNodePool shop/more", "SetLabels shop", "SetNodePoolSize shop/web"]);
    expect(await world.phases()).toEqual({
      shop: "Synced",
      "shop/web": "Paused",
      "shop/more": "Synced",
      "shop/batch": "Paused",
    });
    expectWords((await world.status("shop/web")).message, "Disruptive steps", "the sale");
    expect((await resume(world, choice)).steps.map(({ rpc }) => rpc)).toContain("DeleteNodePool");
    await expectAtRest(world);
  },
);

describe("a pool whose replacement a freeze holds", () => {
  const limits = (minNodeCount: number, maxNodeCount: number) => ({
    autoscaling: { enabled: true, minNodeCount, maxNodeCount },
  });
  const SPOT = { config: { spot: true } };

  async function frozen(before: object) {
    const world = quickWorld();
    await world.given(shop(), web(before));
    await pause(world, ALL, { disruptive: true });
    return world;
  }
  const notesOf = async (world: World) => (await world.status("shop/web")).notes.join();

  test.each([
    ["size", { nodeCount: 3 }, { nodeCount: 9 }, ["SetNodePoolSize"]],
    ["ceiling", limits(1, 4), limits(1, 9), ["SetNodePoolAutoscaling"]],
    ["minimum", limits(1, 20), limits(9, 20), ["SetNodePoolAutoscaling", "SetNodePoolSize"]],
  ])("says that its higher %s waits too, and gets it without policy.replace", async (_, before, after, calls) => {
    const world = await frozen(before);
    await world.converge(web({ ...after, ...SPOT }, { replace: "createFirst" }));
    expect(world.writes()).toEqual([]);
    expectWords(await notesOf(world), "does not grow", "without policy.replace");
    await world.converge(web({ ...after, ...SPOT }));
    expect(world.accepted()).toEqual(calls.map((rpc) => `${rpc} shop/web`));
  });

  test("says nothing of growth where none is declared", async () => {
    const world = await frozen({ nodeCount: 3 });
    await world.converge(web({ nodeCount: 2, ...SPOT }, { replace: "createFirst" }));
    expect(await notesOf(world)).not.toContain("does not grow");
  });

  test("shows the growth to a minimum that was raised by hand and then declared", async () => {
    const world = await frozen({ nodeCount: 1 });
    await world.converge(web(SPOT, { replace: "createFirst" }));
    world.sim.call("SetNodePoolAutoscaling", { name: fullName("shop/web"), ...limits(4, 9) });
    await world.advance(HOUR);
    await world.converge(web({ ...limits(4, 9), ...SPOT }, { replace: "createFirst" }));
    const [creation] = (await world.status("shop/web")).pending;
    expect(creation.changes).toContainEqual({ path: "nodeCount", from: 1, to: 4 });
  });
});

test("a freeze of one pool holds its cluster's deletion", async () => {
  const world = await settled();
  await pause(world, { by: "names", names: ["shop/web"] }, { disruptive: true });
  await world.converge(absent("shop", { onDelete: "delete" }));
  expect(world.writes()).toEqual([]);
});

test("a longer freeze does not replace the same person's pause", async () => {
  const world = await settled();
  await pause(world, SHOP, { until: world.now() + HOUR });
  await pause(world, SHOP, { disruptive: true });
  await world.converge(web({ nodeCount: 9 }));
  expect(world.writes()).toEqual([]);
});

test.each(["ticks", "timers"] as const)("a pause holds from its start until its end, even with no %s", async (lost) => {
  const world = await settled();
  const [from, until] = [world.now() + DAY, world.now() + 2 * DAY];
  world.delivers[lost] = false;
  await pause(world, ALL, { from, until });
  await world.converge(web({ nodeCount: 4 }), doc("later"));
  expect(world.accepted()).toContain("SetNodePoolSize shop/web");
  await world.advance(from + 2 * MINUTE - world.now());
  expect(new Set(Object.values(await world.phases()))).toEqual(new Set(["Paused"]));
  await world.given(web({ nodeCount: 5 }));
  await world.advance(until + 10 * MINUTE - world.now());
  expect(world.writes().map(({ at }) => at >= until)).toEqual([true]);
});

test.each([ALL, SHOP])(
  "a resume by $by after an incident leaves next week's freeze, and a second calls that off",
  async (choice) => {
    const world = await settled();
    await pause(world, choice, { disruptive: true, from: world.now() + HOUR });
    await pause(world, choice);
    expect((await resume(world, choice)).scheduled).toHaveLength(1);
    await world.advance(2 * HOUR);
    await world.converge(web({ nodeCount: 1 }));
    expect(world.writes()).toEqual([]);
    await resume(world, choice);
    await pause(world, choice, { from: world.now() + HOUR });
    await resume(world, choice);
    await world.advance(2 * HOUR);
    await expectAtRest(world);
  },
);

describe("an upgrade inside a maintenance exclusion", () => {
  async function upgraded(scope: string | undefined, { policy = {}, startsIn = -HOUR } = {}) {
    const world = quickWorld();
    const window = { startTime: isoTime(world.now() + startsIn), endTime: isoTime(world.now() + 3 * DAY) };
    const sale = { ...window, ...(scope && { maintenanceExclusionOptions: { scope } }) };
    const at = (version: string) =>
      shop({ version, maintenancePolicy: { window: { maintenanceExclusions: { sale } } } }, policy);
    await world.given(at("1.34"), web());
    await world.converge(at("1.35"), web({ nodeCount: 2 }));
    return { world, minor: () => world.live("shop").currentMasterVersion.slice(0, 4) };
  }

  test.each([undefined, "NO_UPGRADES"])("of the scope %s waits for its end, and pools still grow", async (scope) => {
    const { world, minor } = await upgraded(scope);
    expect(await world.status("shop")).toMatchObject({ phase: "AwaitingApproval", reason: "InsideExclusion" });
    expect(world.accepted()).toEqual(["SetNodePoolSize shop/web"]);
    world.delivers.ticks = false;
    await world.advance(3 * DAY + HOUR);
    expect(minor()).toBe("1.35");
  });

  test("goes on one approval, also where its policy asks for one", async () => {
    const { world, minor } = await upgraded(undefined, { policy: { approval: "disruptive" } });
    await world.approve("shop");
    await world.settle();
    expect(minor()).toBe("1.35");
  });

  test("is not let through by the approval for an earlier exclusion", async () => {
    const { world, minor } = await upgraded(undefined);
    await world.approve("shop");
    await pause(world, SHOP);
    const { maintenancePolicy } = world.live("shop");
    const launch = { startTime: isoTime(world.now() - MINUTE), endTime: isoTime(world.now() + DAY) };
    maintenancePolicy.window.maintenanceExclusions.launch = launch;
    await world.byHand("SetMaintenancePolicy", { name: fullName("shop"), maintenancePolicy });
    expect((await resume(world, SHOP)).steps).toMatchObject([{ afterResume: "InsideExclusion" }]);
    expect(minor()).toBe("1.34");
  });

  test("of a narrower scope goes ahead", async () => {
    expect((await upgraded("NO_MINOR_UPGRADES")).minor()).toBe("1.35");
  });

  test("is not let through by a resume, nor by an approval from before it", async () => {
    const { world, minor } = await upgraded(undefined, { policy: { approval: "disruptive" }, startsIn: 2 * HOUR });
    // No pass runs between these two.
    await world.approve("shop");
    await pause(world, SHOP);
    await world.advance(3 * HOUR);
    expect((await resume(world, SHOP)).steps).toMatchObject([{ afterResume: "InsideExclusion" }]);
    expect(minor()).toBe("1.34");
  });
});
