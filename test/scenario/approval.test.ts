import { describe, expect, test } from "vitest";
import { approve } from "../../shared/api/controls/controls.ts";
import { planIdOf } from "../../shared/status/plan-id.ts";
import { createWorld, fullName, GKE_VARIANTS, MINUTE, type WorldOptions } from "../support/world.ts";
import {
  absent,
  approveAndSettle,
  createByHand,
  expectAllSynced,
  expectAtRest,
  machine,
  pool,
  poolNames,
  quickWorld,
  shop,
  team,
  until,
  web,
} from "./support.ts";

const CAREFUL = { approval: "disruptive" } as const;

async function awaitingBiggerMachines(options?: WorldOptions) {
  const world = quickWorld(options);
  await world.given(shop(), web(machine("e2-medium"), CAREFUL));
  await world.converge(web(machine("e2-standard-4"), CAREFUL));
  return world;
}

describe.each(GKE_VARIANTS)("approval, with a $gke GKE", ({ options }) => {
  test("a disruptive step waits while a harmless one goes on, and runs once approved", async () => {
    const world = await awaitingBiggerMachines(options);
    await world.converge(web({ config: { machineType: "e2-standard-4", labels: { tier: "web" } } }, CAREFUL));
    await world.expectQuiet();
    expect(world.live("shop/web").config).toMatchObject({ machineType: "e2-medium", labels: { tier: "web" } });
    expect(await world.status("shop/web")).toMatchObject({
      phase: "AwaitingApproval",
      reason: "NeedsApproval",
      ready: true,
      pending: [{ impact: "recreates-nodes", changes: [{ from: "e2-medium", to: "e2-standard-4" }] }],
    });
    await approveAndSettle(world);
    expect(world.live("shop/web").config.machineType).toBe("e2-standard-4");
    await expectAtRest(world);
  });

  test("`all` holds even a creation, and one approval sees it through", async () => {
    const world = quickWorld(options);
    const all = { approval: "all" } as const;
    const addonsConfig = { gcePersistentDiskCsiDriverConfig: { enabled: false } };
    const gpu = {
      config: {
        machineType: "n1-standard-4",
        accelerators: [{ acceleratorCount: 1, acceleratorType: "nvidia-tesla-t4" }],
      },
    };
    await world.converge(shop({ addonsConfig }, all), pool("gpu", gpu, all));
    expect(world.writes()).toEqual([]);
    await approveAndSettle(world);
    await expectAllSynced(world);
    expect(poolNames(world)).toEqual(["gpu"]);
  });

  test("one approval covers several steps of one pool", async () => {
    const world = quickWorld(options);
    await world.given(shop(), web({ nodeCount: 3 }, CAREFUL));
    const config = { machineType: "e2-small", imageType: "UBUNTU_CONTAINERD", kubeletConfig: { podPidsLimit: 2048 } };
    await world.converge(web({ nodeCount: 2, config }, CAREFUL));
    expect(world.writes()).toEqual([]);
    await approveAndSettle(world);
    await expectAtRest(world);
  });
});

describe("an approval", () => {
  test("is void when the spec has moved on to another value", async () => {
    const world = await awaitingBiggerMachines();
    const shown = await world.statuses();
    await world.converge(web(machine("e2-standard-16"), CAREFUL));
    await approve(world.ports, shown, "approver@example.com");
    await world.expectQuiet();
    expect(world.writes()).toEqual([]);
    expect((await world.status("shop/web")).phase).toBe("AwaitingApproval");
  });

  test("does not stretch to a field that was added to the same step", async () => {
    const world = await awaitingBiggerMachines();
    const shown = await world.statuses();
    await world.converge(web({ config: { machineType: "e2-standard-4", diskSizeGb: 200 } }, CAREFUL));
    await approve(world.ports, shown, "approver@example.com");
    await world.settle();
    expect(world.live("shop/web").config.diskSizeGb).toBe(100);
  });

  test("does not stretch to the same change on another pool", async () => {
    const world = quickWorld();
    await world.given(shop(), web({}, CAREFUL), pool("batch", {}, CAREFUL));
    await world.converge(web(machine("e2-small"), CAREFUL), pool("batch", machine("e2-small"), CAREFUL));
    await approve(world.ports, [await world.status("shop/web")], "approver@example.com");
    await world.settle();
    expect(world.accepted()).toEqual(["UpdateNodePool shop/web"]);
  });

  test("to shrink from 3 nodes does not cover shrinking from 30", async () => {
    const world = quickWorld();
    await world.given(shop(), web({ nodeCount: 3 }, CAREFUL));
    await world.converge(web({ nodeCount: 2 }, CAREFUL));
    const shown = await world.statuses();
    await world.byHand("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 30 });
    await approve(world.ports, shown, "approver@example.com");
    await world.settle();
    expect(world.writes()).toEqual([]);
  });

  test("is spent once used: the same change needs a new one", async () => {
    const world = await awaitingBiggerMachines();
    await approveAndSettle(world);
    await world.advance(5 * MINUTE);
    await world.byHand("UpdateNodePool", { name: fullName("shop/web"), machineType: "e2-medium" });
    await world.expectQuiet();
    expect(world.accepted()).toHaveLength(1);
    expect((await world.status("shop/web")).phase).toBe("AwaitingApproval");
    await world.approve("shop", { repairs: true });
    await world.settle();
    expect(world.accepted()).toHaveLength(2);
  });

  test("that was never used does not come back to life a month later", async () => {
    const world = await awaitingBiggerMachines();
    const shown = await world.statuses();
    await world.converge(web(machine("e2-medium"), CAREFUL));
    await approve(world.ports, shown, "approver@example.com");
    await world.advance(MINUTE);
    world.delivers.ticks = false;
    await world.advance(30 * 24 * 60 * MINUTE);
    await world.converge(web(machine("e2-standard-4"), CAREFUL));
    expect(world.writes()).toEqual([]);
  });

  test("survives a busy cluster and an outage of GKE", async () => {
    const world = await awaitingBiggerMachines();
    world.sim.injectFault({ rpc: "UpdateNodePool", times: 2, code: 14 });
    world.sim.upgrade(fullName("shop"));
    await approveAndSettle(world);
    await expectAllSynced(world);
  });

  test("is void for a namesake of the cluster", async () => {
    const world = quickWorld();
    await createByHand(world);
    await world.converge(web(machine("e2-standard-4"), { ...CAREFUL, adopt: "always", create: false }));
    const shown = await world.statuses();
    world.delivers.gkeEvents = world.delivers.ticks = false;
    await world.byHand("DeleteCluster", { name: fullName("shop") });
    await createByHand(world);
    await approve(world.ports, shown, "approver@example.com");
    await world.settle();
    expect(world.writes()).toEqual([]);
    expect((await world.status("shop/web")).phase).toBe("AwaitingApproval");
  });

  test("has the id that the plan showed before the apply", async () => {
    const world = quickWorld();
    await world.given(shop(team("shop")), web({}, CAREFUL));
    const edit = [shop(team("cart")), web(machine("e2-small"), CAREFUL)];
    const plan = await world.plan(...edit);
    expect(plan.steps.map(({ heldBy }) => heldBy)).toContain("NeedsApproval");
    await world.converge(...edit);
    expect(planIdOf(await world.statuses())).toBe(plan.id);
  });

  test("is needed to shrink or delete a pool, and not to grow one", async () => {
    const world = quickWorld();
    await world.given(shop(), ...["a", "b", "c"].map((name) => pool(name, { nodeCount: 2 }, CAREFUL)));
    await world.converge(pool("a", { nodeCount: 3 }, CAREFUL), pool("b", {}, CAREFUL), absent("shop/c", CAREFUL));
    expect(world.accepted()).toEqual(["SetNodePoolSize shop/a"]);
    await approveAndSettle(world);
    expect(poolNames(world)).toEqual(["a", "b"]);
  });

  test("that a pool asks for also holds the deletion of its cluster", async () => {
    const world = quickWorld();
    await world.given(shop(), web({}, CAREFUL));
    await world.converge(absent("shop", { onDelete: "delete" }));
    expect(world.writes()).toEqual([]);
    await approveAndSettle(world);
    expect(world.accepted()).toEqual(["DeleteCluster shop"]);
  });

  test("on the cluster holds its default-pool, and the updates that follow its creation", async () => {
    const world = quickWorld();
    const addonsConfig = { gcePersistentDiskCsiDriverConfig: { enabled: false } };
    const cluster = (machineType: string) =>
      shop({ initialNodeCount: 1, nodeConfig: { machineType }, addonsConfig }, CAREFUL);
    await world.converge(cluster("e2-small"));
    await world.converge(cluster("e2-standard-4"));
    expect(world.accepted()).toEqual(["CreateCluster shop"]);
    await approveAndSettle(world);
    await expectAllSynced(world);
  });

  test("on the cluster does not hold its pools, and the plan says so", async () => {
    const world = quickWorld();
    await world.given(shop({}, CAREFUL), web());
    const plan = await world.plan(web(machine("e2-small")));
    expect(plan.steps).toHaveLength(1);
    expect(plan.steps[0]?.heldBy).toBeUndefined();
    expect(plan.notes.map(({ message }) => message).join()).toContain("approval");
  });
});

test("one approval deletes both pools of a document that is declared absent in mid-replacement", async () => {
  const world = createWorld();
  const policy = { replace: "createFirst" } as const;
  await world.given(shop(), pool("system"), web({}, policy));
  await world.apply(web({ config: { spot: true } }, policy));
  await until(world, () => poolNames(world).length === 3);
  await world.converge(absent("shop/web", { approval: "disruptive" }));
  world.sim.injectFault({ rpc: "DeleteNodePool", times: 1, code: 14, message: "Unavailable" });
  await world.approve("shop");
  await world.settle();
  expect(poolNames(world)).toEqual(["system"]);
});
