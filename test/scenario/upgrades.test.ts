import { describe, expect, test } from "vitest";
import { pause, requestPass } from "../../shared/api/controls/controls.ts";
import type { Policy } from "../../shared/spec/document.ts";
import {
  createWorld,
  doc,
  fullName,
  GKE_VARIANTS,
  HOUR,
  MINUTE,
  PARENT,
  SECOND,
  type World,
  type WorldOptions,
} from "../support/world.ts";
import {
  DAY,
  expectAllSynced,
  expectAtRest,
  expectStalled,
  expectWords,
  pool,
  quickWorld,
  refused,
  REGION,
  requests,
  shop,
  team,
  until,
  updateByHand,
  web,
} from "./support.ts";

const on = (channel: string, version: string, policy?: Policy) =>
  shop({ version, releaseChannel: { channel } }, policy);
const fleet = (version: string, policy?: Policy) => [
  on("REGULAR", version, policy),
  web({ version }, policy),
  pool("batch", { version }, policy),
];
const minor = (version: string) => Number(version.split(".")[1]);

/** `shop 34`, for each upgrade that GKE accepted. */
const upgrades = (world: World) =>
  requests(world).map(
    ({ name, update, nodeVersion }) =>
      `${name.split("/").at(-1)} ${minor(update?.desiredMasterVersion ?? nodeVersion)}`,
  );

async function on133(options?: WorldOptions) {
  const world = quickWorld(options);
  await world.given(...fleet("1.33"));
  return world;
}

describe.each(GKE_VARIANTS)("an upgrade to a goal, with a $gke GKE", ({ options }) => {
  test("walks there a minor at a time, in an order that GKE never refuses, as the plan said", async () => {
    const world = await on133(options);
    const plan = await world.plan(...fleet("1.36"));
    await world.converge(...fleet("1.36"));
    expect(upgrades(world).filter((step) => step.startsWith("shop"))).toEqual(["shop 34", "shop 35", "shop 36"]);
    expect(refused(world)).toEqual([]);
    expect(["shop/web", "shop/batch"].map((name) => minor(world.live(name).version))).toEqual([36, 36]);
    expect(plan.steps.map(({ resource }) => resource)).toEqual(world.writes().map(({ resource }) => resource));
    await expectAtRest(world);
  });

  test("needs one approval for the whole walk", async () => {
    const world = await on133(options);
    await world.converge(...fleet("1.36", { approval: "disruptive" }));
    expect(world.writes()).toEqual([]);
    await world.approve("shop");
    await world.advance(SECOND);
    const approved = world.now();
    await world.settle();
    const since = (await world.history("shop")).filter(({ at }) => at > approved);
    expect(since.filter(({ message }) => message.includes("AwaitingApproval"))).toEqual([]);
    await expectAllSynced(world);
  });

  test("stops at the control plane's first failure, and goes on when asked", async () => {
    const world = await on133(options);
    world.sim.injectFault({
      rpc: "UpdateCluster",
      times: 1,
      effect: "fail",
      message: "Master failed its health check.",
    });
    await world.converge(...fleet("1.35"));
    await world.expectQuiet(30 * MINUTE);
    expect(upgrades(world)).toEqual(["shop 34"]);
    await expectStalled(world, "shop", "OperationFailed", "Master failed its health check.");
    await requestPass(world.ports, fullName("shop"));
    await world.settle();
    await expectAllSynced(world);
  });

  test("stops at a pool's first failure: no other pool and no further minor follows", async () => {
    const world = await on133(options);
    world.sim.injectFault({ rpc: "UpdateNodePool", times: 1, effect: "fail", message: "Nodes did not register." });
    await world.converge(...fleet("1.36"));
    await world.expectQuiet(30 * MINUTE);
    expect(upgrades(world).filter((step) => !step.startsWith("shop"))).toHaveLength(1);
    expect(upgrades(world).at(-1)).not.toMatch(/^shop/);
  });

  test("remembers a failed pool upgrade although its version looks clean, and resumes it", async () => {
    const world = quickWorld(options);
    await world.given(on("REGULAR", "1.34"), web({ version: "1.34" }));
    world.sim.injectFault({ rpc: "UpdateNodePool", times: 1, effect: "stockout" });
    await world.converge(on("REGULAR", "1.35"), web({ version: "1.35" }));
    await expectStalled(world, "shop/web", "Stockout");
    world.sim.restoreCapacity();
    await world.advance(2 * HOUR);
    const [first, second] = requests(world, "UpdateNodePool");
    expect(second?.nodeVersion).toBe(first.nodeVersion);
    await expectAtRest(world);
  });

  test("an upgrade that GKE ignored stays stopped although the offered versions could not be read once", async () => {
    const world = quickWorld(options);
    await world.given(on("REGULAR", "1.34"), web({ version: "1.34" }));
    world.sim.injectFault({ rpc: "UpdateNodePool", times: 1000, effect: "ignore" });
    await world.converge(on("REGULAR", "1.35"), web({ version: "1.35" }));
    world.sim.injectFault({ rpc: "GetServerConfig", times: 2, code: 13, message: "Internal error." });
    await world.advance(HOUR);
    expect(requests(world, "UpdateNodePool")).toHaveLength(1);
  });

  test("names a pool without a version when it blocks the control plane, and never upgrades it", async () => {
    const world = quickWorld(options);
    await world.given(on("REGULAR", "1.33"), web());
    await world.converge(on("REGULAR", "1.36"));
    expect(upgrades(world)).toEqual(["shop 34", "shop 35"]);
    await expectStalled(world, "shop", "VersionSkew", "web", "1.33");
    world.sim.upgrade(fullName("shop/web"));
    await world.advance(HOUR);
    await expectAllSynced(world);
  });
});

describe("an upgrade", () => {
  test("shows in status where it is and where it is going", async () => {
    const world = await on133();
    await world.apply(...fleet("1.36"));
    await until(world, () => upgrades(world).includes("shop 35"));
    const status = await world.status("shop");
    expect(status).toMatchObject({ phase: "Progressing", ready: true, operation: { rpc: "UpdateCluster" } });
    expectWords(JSON.stringify([status.message, status.pending]), "1.35", "1.36");
  });

  test("beyond the channel names what the channel offers, and holds nothing else up", async () => {
    const world = quickWorld();
    await world.given(on("STABLE", "1.35"), web());
    await world.converge(shop({ version: "1.36", releaseChannel: { channel: "STABLE" }, ...team("shop") }));
    await world.expectQuiet();
    await expectStalled(world, "shop", "VersionUnavailable", "version", "STABLE", "1.35.5-gke.1241004");
    expect(world.writes().map(({ rpc }) => rpc)).toEqual(["SetLabels"]);
  });

  test("to a minor that only the new channel has changes the channel first", async () => {
    const world = quickWorld();
    await world.given(on("STABLE", "1.35"), web());
    await world.converge(on("REGULAR", "1.36"));
    expect(refused(world)).toEqual([]);
    await expectAllSynced(world);
  });

  test("comes first when the new channel does not offer the running minor", async () => {
    const world = quickWorld();
    await world.given(on("REGULAR", "1.33"), web());
    await world.converge(on("RAPID", "1.34"));
    expect(requests(world).map(({ update }) => Object.keys(update).filter((key) => key !== "etag"))).toEqual([
      ["desiredMasterVersion"],
      ["desiredReleaseChannel"],
    ]);
    expect(refused(world)).toEqual([]);
  });

  test("walks through both channels when neither offers the whole way", async () => {
    const world = quickWorld();
    await world.given(on("STABLE", "1.33"), web({ version: "1.33" }));
    await world.converge(on("RAPID", "1.37"), web({ version: "1.37" }));
    expect(refused(world)).toEqual([]);
    await expectAllSynced(world);
  });

  test("of a pool beyond the control plane says to raise the cluster's version", async () => {
    const world = await on133();
    await world.converge(web({ version: "1.35" }));
    expect(refused(world)).toEqual([]);
    expect(minor(world.live("shop").currentMasterVersion)).toBe(33);
    await expectStalled(world, "shop/web", "VersionSkew", "1.35", "1.33", /control plane/);
  });

  test("that someone cancels is not started again behind their back", async () => {
    const world = await on133();
    await world.apply(on("REGULAR", "1.34"), web({ version: "1.34" }));
    await until(world, () => upgrades(world).includes("web 34"));
    const operation = (await world.status("shop/web")).operation?.name.split("/").at(-1);
    world.sim.call("CancelOperation", { name: `${PARENT}/operations/${operation}` }, { via: "rest" });
    await world.advance(6 * HOUR);
    expect(upgrades(world)).toEqual(["shop 34", "web 34"]);
    await expectStalled(world, "shop/web", "OperationFailed", "aborted");
  });

  test("of a pool waits out the day in which GKE soaks its own upgrade", async () => {
    const world = createWorld({ simulator: { switches: { soakAutomaticUpgrades: true } } });
    await world.given(on("REGULAR", "1.34"), web({ version: "1.34" }));
    world.sim.upgrade(fullName("shop"));
    await world.advance(15 * MINUTE);
    await world.apply(web({ version: "1.35" }));
    await world.advance(DAY + HOUR);
    expect(refused(world).length).toBeLessThanOrEqual(5);
    await expectAllSynced(world);
  });

  test("of an Autopilot cluster moves only the control plane", async () => {
    const world = quickWorld();
    const auto = (version: string) =>
      doc(`${REGION}/clusters/auto`, { autopilot: { enabled: true }, version, releaseChannel: { channel: "REGULAR" } });
    await world.given(auto("1.33"));
    await world.converge(auto("1.35"));
    expect(upgrades(world)).toEqual(["auto 34", "auto 35"]);
  });

  test("of default-pool follows the cluster's nodeVersion", async () => {
    const world = quickWorld();
    const at = (version: string) => shop({ version, nodeVersion: version, initialNodeCount: 1 });
    await world.given(at("1.33"));
    await world.converge(at("1.34"));
    expect(upgrades(world)).toEqual(["shop 34", "default-pool 34"]);
  });

  test("that failed on a pool stays stopped when the person on call pauses that pool", async () => {
    const world = await on133();
    world.sim.injectFault({ rpc: "UpdateNodePool", times: 1, effect: "stockout" });
    await world.converge(...fleet("1.36"));
    const before = upgrades(world);
    await pause(world.ports, fullName("shop/batch"), { by: "oncall@example.com" });
    await world.advance(4 * MINUTE);
    expect(upgrades(world)).toEqual(before);
  });

  test("ends where it is when the goal is lowered midway", async () => {
    const world = await on133();
    await world.apply(...fleet("1.36"));
    await until(world, () => upgrades(world).length > 0);
    await world.converge(...fleet("1.33"));
    expect(upgrades(world)).toEqual(["shop 34"]);
    await expectAtRest(world);
  });
});

describe("a version is a floor", () => {
  test("a control plane that was moved up by hand is Synced, with a note that GKE is ahead", async () => {
    const world = quickWorld();
    await world.given(on("REGULAR", "1.34.9-gke.1131000"), web());
    await updateByHand(world, { desiredMasterVersion: "1.35" });
    await expectAtRest(world);
    expect(world.writes()).toEqual([]);
    expectWords((await world.status("shop")).notes.join(), /ahead/, "1.34.9");
  });

  test("1.34.10 is newer than 1.34.9", async () => {
    const world = quickWorld();
    await world.given(on("REGULAR", "1.34.9"), web({ version: "1.34.9" }));
    expect(world.live("shop").currentMasterVersion).toMatch(/^1\.34\.9-/);
    await world.converge(on("REGULAR", "1.34.10"));
    await world.converge(on("REGULAR", "1.34.9"));
    expect(requests(world)).toMatchObject([{ update: { desiredMasterVersion: "1.34.10-gke.1079000" } }]);
  });

  test("a pool a patch behind its control plane is accepted", async () => {
    const world = quickWorld();
    await world.converge(on("REGULAR", "1.34.10-gke.1079000"), web({ version: "1.34.9-gke.1131000" }));
    await expectAtRest(world);
  });

  test("a build that was withdrawn is met by the next one on offer", async () => {
    const world = quickWorld();
    await world.converge(on("REGULAR", "1.34.2-gke.100"), web({ version: "1.34.2-gke.100" }));
    expect(minor(world.live("shop").currentMasterVersion)).toBe(34);
    await expectAtRest(world);
  });

  test.each(["REGULAR", undefined])(
    "one older than any on offer is created at the oldest, with a note (channel %s)",
    async (channel) => {
      const world = quickWorld();
      const old = [channel ? on(channel, "1.21") : shop({ version: "1.21" }), web({ version: "1.21" })];
      expectWords((await world.plan(...old)).notes.map(({ message }) => message).join(), "1.21");
      await world.converge(...old);
      await expectAtRest(world);
      expect(minor(world.live("shop").currentMasterVersion)).toBeLessThanOrEqual(33);
    },
  );

  test.each(["latest", "-"])("`%s` counts only at creation", async (version) => {
    const world = await on133();
    await world.converge(...fleet(version));
    await expectAtRest(world);
    expect(world.writes()).toEqual([]);
  });

  test("`latest` creates the newest of the channel", async () => {
    const world = quickWorld();
    await world.converge(...fleet("latest"));
    expect(world.live("shop").currentMasterVersion).toBe("1.36.1-gke.1144000");
    await expectAllSynced(world);
  });
});

test("a new pool on an older minor than its control plane's starts at that minor's patch", async () => {
  const world = quickWorld();
  const [floor, patch] = ["1.33.12-gke.1208000", "1.33.13-gke.1011000"];
  await world.given(on("REGULAR", "1.34"), web({}));
  await world.converge(pool("batch", { version: floor, minPatches: [patch] }));
  expect([world.accepted(), world.live("shop/batch").version]).toEqual([["CreateNodePool shop/batch"], patch]);
});
