import { describe, expect, test } from "vitest";
import { pause, resume } from "../../shared/api/controls/controls.ts";
import { putsIn } from "../support/store.ts";
import { fullName, HOUR, MINUTE, type World } from "../support/world.ts";
import { createByHand, expectAllSynced, expectWords, machine, quickWorld, shop, team, web } from "./support.ts";

const since = async (world: World, start: number) => (await world.history("shop")).filter(({ at }) => at >= start);

async function running() {
  const world = quickWorld();
  await world.given(shop(team("shop")), web());
  return { world, start: world.now() };
}

describe("history", () => {
  test("has GKE's report of the end of someone's operation, and not of ours, which has an entry already", async () => {
    const { world, start } = await running();
    await world.converge(shop(team("ads")));
    await world.labelByHand("shop", { team: "ads", owner: "dana" });
    await world.settle();
    const entries = await since(world, start);
    const ours = entries.find(({ kind }) => kind === "StepSucceeded")?.operation;
    const ended = entries.filter(({ kind, message }) => kind === "GkeChanged" && message === "SetLabels finished");
    expect(ended.map(({ operation }) => operation === ours)).toEqual([false]);
  });

  test("says who changed the spec, what was done about it, with which operation, and how it ended", async () => {
    const { world, start } = await running();
    await world.converge(web(machine("e2-small")));
    const entries = await since(world, start);
    const of = (kind: string) => entries.filter((entry) => entry.kind === kind);
    expect(of("SpecChanged")).toMatchObject([{ resource: fullName("shop/web"), actor: "author@example.com" }]);
    const operation = of("StepStarted")[0]?.operation;
    expectWords(operation, /operation-\d+/);
    expectWords(of("StepStarted")[0]?.message, "config.machineType", "e2-medium", "e2-small");
    expect(of("StepSucceeded")).toMatchObject([{ operation }]);
  });

  test("puts cause before effect, even within one millisecond", async () => {
    const { world } = await running();
    for (const name of ["a", "b", "c", "d"]) {
      await world.advance(MINUTE);
      const start = world.now();
      await world.converge(shop(team(name)));
      const kinds = (await since(world, start)).map(({ kind }) => kind);
      expect(kinds.filter((kind) => kind === "SpecChanged" || kind.startsWith("Step"))).toEqual([
        "SpecChanged",
        "StepStarted",
        "StepSucceeded",
      ]);
    }
  });

  test("says who changed the cluster by hand, and that it was put back", async () => {
    const { world, start } = await running();
    await world.labelByHand("shop", { team: "oops" }, "dana@example.com");
    await world.advance(5 * MINUTE);
    const entries = await since(world, start);
    expect(entries).toContainEqual(expect.objectContaining({ kind: "GkeChanged", actor: "dana@example.com" }));
    expectWords(entries.find(({ kind }) => kind === "StepStarted")?.message, "oops", "shop");
  });

  test("keeps a failure after status has cleared, and a long run of refusals once", async () => {
    const { world, start } = await running();
    world.sim.injectFault({
      rpc: "SetLabels",
      times: 20,
      code: 9,
      message: "Cluster is running incompatible operation operation-1-a.",
    });
    world.sim.injectFault({ rpc: "SetLabels", times: 1, effect: "fail", message: "Something broke." });
    await world.apply(shop(team("cart")));
    await world.advance(3 * HOUR);
    await expectAllSynced(world);
    const entries = await since(world, start);
    expect(entries.filter(({ kind }) => kind === "StepFailed")).toMatchObject([
      { message: expect.stringContaining("Something broke.") },
    ]);
    expect(entries.filter(({ kind }) => kind === "StepRefused").length).toBeLessThanOrEqual(1);
  });

  test("records adoption, approval, pause and resumption with their authors", async () => {
    const world = quickWorld();
    await createByHand(world);
    await world.converge(shop(team("shop")));
    await world.approve("shop");
    await world.settle();
    await pause(world.ports, fullName("shop"), { by: "oncall@example.com", reason: "incident 12" });
    await world.advance(MINUTE);
    await resume(world.ports, fullName("shop"), "ana@example.com");
    const entries = await world.history("shop");
    expect(entries.filter(({ kind }) => kind === "Adopted")).toHaveLength(1);
    expect(entries.filter(({ kind }) => kind === "ControlChanged").map(({ actor }) => actor)).toEqual([
      "approver@example.com",
      "oncall@example.com",
      "ana@example.com",
    ]);
  });

  test("records GKE's own upgrade, and does not grow while nothing happens", async () => {
    const { world, start } = await running();
    world.sim.upgrade(fullName("shop"));
    await world.advance(20 * MINUTE);
    const entries = await since(world, start);
    expectWords(entries.map(({ message }) => message).join(), world.live("shop").currentMasterVersion);
    await world.expectQuiet();
    expect(await since(world, start)).toEqual(entries);
  });
});

describe("logs", () => {
  test("warn of a resource that has been stalled for an hour, which is what the alert counts", async () => {
    const { world } = await running();
    const warnings = () => world.logs.filter(({ action }) => action === "stalled");
    await world.converge(web({ config: { spot: true } }));
    await world.advance(55 * MINUTE);
    expect(warnings()).toEqual([]);
    await world.advance(20 * MINUTE);
    expect(warnings()[0]).toMatchObject({ resource: fullName("shop/web"), reason: "ImmutableField" });
  });

  test("name the resource and readable values for an adoption and for each write", async () => {
    const world = quickWorld();
    await createByHand(world);
    await world.converge(web());
    await world.converge(web(machine("e2-small")));
    const about = world.logs.filter(({ resource }) => resource === fullName("shop/web"));
    expectWords(JSON.stringify(about), /adopt/i);
    expect(about.find(({ action }) => action === "write")).toMatchObject({
      rpc: "UpdateNodePool",
      message: expect.stringContaining("e2-small"),
    });
    expect(JSON.stringify(world.logs)).not.toMatch(/\[object Object\]|undefined/);
  });
});

describe("a status write that fails", () => {
  /** Each write of the story fails in turn. A nacked message comes again, as Pub/Sub would see to. */
  async function withFailingWrite(
    position: number,
    story: (world: World) => Promise<void>,
    prepare: (world: World) => Promise<void>,
  ) {
    const world = quickWorld();
    await prepare(world);
    const commit = world.store.commit.bind(world.store);
    let count = 0;
    world.store.commit = async (change) =>
      putsIn(change, "state").length > 0 && ++count === position ? { written: false, versions: [] } : commit(change);
    await story(world);
    await world.advance(15 * MINUTE);
    expect(count).toBeGreaterThanOrEqual(position);
    return world;
  }
  const created = (world: World) => world.given(shop(), web());

  test.each([1, 2, 3, 4])("(write %i) does not send an update twice", async (position) => {
    const world = await withFailingWrite(position, (it) => it.apply(web(machine("e2-small"))), created);
    expect(world.writes()).toHaveLength(1);
    await expectAllSynced(world);
  });

  test.each([1, 2, 3])("(write %i) does not hide GKE's error", async (position) => {
    const world = await withFailingWrite(
      position,
      async (it) => {
        it.sim.injectFault({ rpc: "UpdateNodePool", times: 1000, code: 3, message: "No such machine type." });
        await it.apply(web(machine("e2-huge")));
      },
      created,
    );
    expectWords((await world.status("shop/web")).message, "No such machine type.");
  });

  test.each([1, 2])("(write %i) does not spoil an adoption", async (position) => {
    const world = await withFailingWrite(position, (it) => it.apply(shop()), createByHand);
    await expectAllSynced(world);
    expect((await world.history("shop")).filter(({ kind }) => kind === "Adopted")).toHaveLength(1);
  });
});
