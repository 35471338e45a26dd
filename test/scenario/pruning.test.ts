import { describe, expect, test } from "vitest";
import { pause } from "../../shared/api/controls/controls.ts";
import { deleteSpecs, prepareDelete } from "../../shared/api/specs/delete.ts";
import { prepareResume, resumeResources } from "../../shared/api/controls/pause.ts";
import { select } from "../../shared/api/status/select.ts";
import { readViews } from "../../shared/api/status/statuses.ts";
import { LIMITS } from "../../shared/spec/limits.ts";
import { doc, fullName, HOUR, type World } from "../support/world.ts";
import {
  absent,
  addPoolByHand,
  applyPruning,
  approveAndSettle,
  deletionOf,
  expectAtRest,
  expectWords,
  givenOwned,
  machine,
  pool,
  poolNames,
  quickWorld,
  shop,
  web,
} from "./support.ts";

const DELETABLE = { onDelete: "delete" } as const;

async function selected(world: World, name: string) {
  const selection = await select(world.ports, { by: "names", names: [name] });
  if (!selection.ok) throw new Error(selection.refusal.kind);
  return selection.value;
}

async function expectHeld(world: World, name: string, reason = "PruneNeedsApproval") {
  await world.advance(HOUR);
  expect(world.writes()).toEqual([]);
  expect(await world.status(name)).toMatchObject({ phase: "AwaitingApproval", reason });
}

describe("a pruned cluster", () => {
  async function pruned() {
    const world = quickWorld();
    await givenOwned(world, shop({}, DELETABLE), web());
    await applyPruning(world);
    await expectHeld(world, "shop");
    return world;
  }

  test("is deleted only on approval", async () => {
    const world = await pruned();
    await approveAndSettle(world);
    expect(world.accepted()).toEqual(["DeleteCluster shop"]);
  });

  test("is untouched when its manifests come back, and state: absent then needs no approval", async () => {
    const world = await pruned();
    await applyPruning(world, shop({}, DELETABLE), web());
    await expectAtRest(world);
    expect(world.writes()).toEqual([]);

    await world.converge(absent("shop", DELETABLE));
    expect(world.accepted()).toEqual(["DeleteCluster shop"]);
  });

  test("stays held when its stored document is edited", async () => {
    const world = await pruned();
    await world.converge(doc("shop", {}, { state: "absent", policy: DELETABLE, labels: { edited: "yes" } }));
    await expectHeld(world, "shop");
  });

  test("goes when a manifest says absent, though that stores the very same document", async () => {
    const world = await pruned();
    await applyPruning(world, absent("shop", DELETABLE));
    expect(world.accepted()).toEqual(["DeleteCluster shop"]);
  });

  test("goes on gker delete", async () => {
    const world = await pruned();
    const prepared = await prepareDelete(world.ports, await selected(world, "shop"), { owner: "gitops" });
    await deleteSpecs(world.ports, "ana", prepared.ok ? prepared.value : []);
    await world.settle();
    expect(world.accepted()).toEqual(["DeleteCluster shop"]);
  });

  test("keeps its pools when only its own document is restored after a refusal", async () => {
    const world = quickWorld();
    await givenOwned(world, shop(), web(), pool("batch"));
    await addPoolByHand(world, "other");
    await applyPruning(world);
    await applyPruning(world, shop());
    await expectHeld(world, "shop/web");
    expectWords((await world.status("shop/batch")).message, "pruned with its cluster");
  });
});

describe("a pruned pool", () => {
  test("with no nodes goes unasked while another stays", async () => {
    const world = quickWorld();
    await givenOwned(world, shop(), web(), pool("batch", { nodeCount: 0 }));
    await applyPruning(world, shop(), web());
    expect(world.accepted()).toEqual(deletionOf("shop/batch"));
  });

  test.each([
    ["it is the last", [web()], []],
    ["all go at once", [web(), pool("batch")], []],
    ["the other has no nodes", [web(), pool("batch", { nodeCount: 0 })], [pool("batch", { nodeCount: 0 })]],
  ])("needs approval if %s", async (_, before, after) => {
    const world = quickWorld();
    await givenOwned(world, shop(), ...before);
    await applyPruning(world, shop(), ...after);
    await expectHeld(world, "shop/web");

    await approveAndSettle(world);
    expect(poolNames(world)).toHaveLength(after.length);
  });

  test("does not count toward the limit of pools, and still has a status", async () => {
    const world = quickWorld();
    const pools = (prefix: string) =>
      Array.from({ length: LIMITS.poolsPerCluster }, (_, index) => pool(`${prefix}${index}`, {}, { mode: "observe" }));
    await givenOwned(world, shop({}, { mode: "observe" }), ...pools("a"));
    await applyPruning(world, shop({}, { mode: "observe" }), ...pools("b"));
    const phases = await world.phases();
    expect([phases["shop/a199"], phases["shop/b199"]]).toEqual(["Deleted", "Drifted"]);
    expect(new Set(Object.values(phases))).toEqual(new Set(["Deleted", "Drifted"]));
  });
});

describe("default-pool, when its own document is forgotten", () => {
  const cluster = (machineType: string) =>
    shop({ initialNodeCount: 1, nodeConfig: { machineType } }, { adopt: "always" });

  async function declared() {
    const world = quickWorld();
    await world.given(cluster("e2-medium"));
    await world.given(pool("default-pool", machine("e2-standard-4")));
    return world;
  }

  test("is changed to match the cluster's nodeConfig only on approval, and is the cluster's from then on", async () => {
    const world = await declared();
    await world.forget("shop/default-pool");
    await expectHeld(world, "shop", "AdoptionNeedsApproval");

    await approveAndSettle(world);
    await world.given();
    await world.converge(cluster("e2-standard-8"));
    expect(world.accepted()).toEqual(["UpdateNodePool shop/default-pool"]);
  });

  test("stays paused, also once it matches, until the cluster is resumed", async () => {
    const world = await declared();
    await pause(world.ports, fullName("shop/default-pool"), { by: "oncall" });
    await world.forget("shop/default-pool");
    await world.advance(HOUR);
    await world.converge(cluster("e2-standard-4"));
    await world.converge(cluster("e2-standard-8"));
    expect(world.writes()).toEqual([]);
    expectWords((await world.status("shop")).message, "default-pool", "oncall", "gker resume shop");

    const views = await readViews(world.ports, [fullName("shop")]);
    await resumeResources(world.ports, "ana", prepareResume(await selected(world, "shop"), views, world.now()));
    await world.settle();
    expect(world.accepted()).toEqual(["UpdateNodePool shop/default-pool"]);
  });
});
