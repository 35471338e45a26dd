/** What an action's preview shows is what GKE is then sent. */
import { describe, expect, test } from "vitest";
import type { Action, ActionPorts, ActionPreview } from "../../shared/api/actions/action.ts";
import { perform, prepare } from "../../shared/api/actions/prepare.ts";
import { pause } from "../../shared/api/controls/controls.ts";
import type { Steering } from "../../shared/api/rollouts/steer.ts";
import { shortName } from "../../shared/spec/names.ts";
import { APPROVED, CHECKED, createFleet, documentsOf, machine, team, WAVES } from "../rollout/support.ts";
import { shop, web } from "../scenario/support.ts";
import { simulatedGke } from "../support/simulated-gke.ts";
import { createWorld, doc, fullName, HOUR, MINUTE, SECOND, type World } from "../support/world.ts";
import { byNames, refusalOf, valueOf } from "./support.ts";

const portsOf = (world: World): ActionPorts => ({
  ...world.ports,
  withGke: (work) => work(simulatedGke(world.sim, "rest")),
});

const steer = (verb: Steering["verb"], more?: Partial<Steering>): Action => ({
  verb: "steer",
  steering: { verb, ...more },
});

const calls = ({ steps }: ActionPreview) =>
  steps.filter(({ heldBy }) => !heldBy).map(({ rpc, resource }) => `${rpc} ${shortName(resource)}`);

async function show(world: World, action: Action, ports = portsOf(world)) {
  const { preview } = valueOf(await prepare(ports, action));
  const confirm = () => perform(ports, "ana", action, preview.digest ?? "");
  return {
    ...preview,
    confirm,
    list: (title: string) => preview.lists.find((list) => list.title.startsWith(title))?.items ?? [],
    /** Confirms, and expects exactly the steps that were shown, which must be these. */
    async expectSent(...expected: string[]) {
      expect(calls(preview).sort()).toEqual(expected.sort());
      world.sim.clearCalls();
      valueOf(await confirm());
      await world.advance(3 * HOUR);
      expect(world.accepted().sort()).toEqual(expected);
    },
    async expectRefused() {
      world.sim.clearCalls();
      expect(refusalOf(await confirm())?.kind).toBe("previewChanged");
      await world.advance(HOUR);
      expect(world.accepted()).toEqual([]);
    },
  };
}

const THREE_WAVES = {
  waves: [
    { name: "canary", selector: { env: "canary" }, soak: "9h" },
    { name: "first", selector: { env: "first" } },
    { name: "prod", approval: true },
  ],
};

describe("promote", () => {
  async function parked(spec = APPROVED) {
    const fleet = await createFleet(spec, { ...team("old"), ...machine("e2-medium") });
    await fleet.change({ ...team("new"), ...machine("e2-small") });
    await fleet.until(spec === APPROVED ? "AwaitingApproval" : "Soaking");
    return fleet;
  }
  const both = (name: string) => [`SetLabels ${name}`, `UpdateNodePool ${name}/web`];

  test("shows each value, its impact, the nodes and the clusters that start next", async () => {
    const shown = await show(await parked(), steer("promote"));
    expect(shown.list("Changes")).toEqual([
      'web: spec.config.machineType: "e2-medium" to "e2-small" (recreates nodes)',
      'spec.resourceLabels.team: "old" to "new" (no disruption)',
    ]);
    expect([shown.list("Clusters that start next"), shown.list("Clusters that follow")]).toEqual([
      ["one in demo-project"],
      ["two in demo-project"],
    ]);
    expect(shown.steps.flatMap(({ nodes }) => nodes?.recreated ?? [])).toEqual([1, 1]);
    await shown.expectSent(...both("one"), ...both("two"));
  });

  test("past a soak shows no step where the next wave needs approval", async () => {
    const fleet = await createFleet(APPROVED);
    await fleet.change(team("new"));
    await fleet.until("Soaking");
    const shown = await show(fleet, steer("promote"));
    expect(shown.lines).toEqual([
      expect.stringMatching(/ends now, \d+m.* early/),
      expect.stringContaining("Wave prod needs approval"),
    ]);
    await shown.expectSent();
  });

  test("shows the waves up to the next approval, and none beyond", async () => {
    const fleet = await createFleet(THREE_WAVES);
    const labelled = (edit = team("old")) =>
      documentsOf(edit).map((each) =>
        each.resource === fullName("one") ? doc("one", edit.cluster, { labels: { env: "first" } }) : each,
      );
    await fleet.applyDocuments(labelled());
    await fleet.applyDocuments(labelled(team("new")));
    await fleet.until("Soaking");
    const shown = await show(fleet, steer("promote"));
    expect(shown.lines).toContain("Wave prod then needs approval.");
    await shown.expectSent("SetLabels one");
  });

  test.each([
    [{ clusters: ["two"] }, both("two")],
    [{ only: ["resourceLabels"] }, ["SetLabels one", "SetLabels two"]],
    [{ full: true }, [...both("one"), ...both("two")]],
  ])("with %j shows just what that lets go", async (flags, expected) => {
    await (await show(await parked(), steer("promote", flags))).expectSent(...expected);
  });

  test("shows which steps a policy still holds, unless --approve is given", async () => {
    const fleet = await createFleet({ waves: [{ name: "all", approval: true }] }, machine("e2-medium"));
    await fleet.change({ ...machine("e2-small"), policy: { approval: "disruptive" } });
    await fleet.until("AwaitingApproval");
    const plain = await show(fleet, steer("promote"));
    expect(plain.steps.map(({ heldBy }) => heldBy)).toEqual(Array(3).fill("NeedsApproval"));
    const approving = await show(fleet, steer("promote", { approve: true }));
    await approving.expectSent(...["one", "try", "two"].map((name) => `UpdateNodePool ${name}/web`));
  });

  test("warns where the canary has been reverted unnoticed, and one that did not is refused", async () => {
    const fleet = await parked(WAVES);
    const before = await show(fleet, steer("promote"));
    fleet.delivers.gkeEvents = false;
    await fleet.labelByHand("try", { team: "old" });
    expect((await show(fleet, steer("promote"))).warnings).toEqual([
      expect.stringContaining("no longer shows the change on try"),
    ]);
    expect(refusalOf(await before.confirm())?.kind).toBe("previewChanged");
  });

  test("says what a soak that has run its time still waits for", async () => {
    const fleet = await createFleet({ ...CHECKED, waves: [{ name: "canary", selector: { env: "canary" } }] });
    await fleet.change(team("new"));
    await fleet.advance(20 * MINUTE);
    const { lines } = await show(fleet, steer("promote"));
    expect(lines[0]).toMatch(/ends now, without what it still waits for\. Checks on try/);
  });
});

describe("undo", () => {
  test("that was shown before any write is refused once the rollout has finished", async () => {
    const fleet = await createFleet({ waves: [{ name: "all", approval: true }] }, machine("e2-medium"));
    await fleet.change(machine("e2-small"));
    await fleet.until("AwaitingApproval");
    const shown = await show(fleet, steer("undo"));
    expect([shown.steps, shown.lines[0]]).toEqual([[], "It has written to no cluster, and will reach none."]);
    await fleet.steer("promote");
    await fleet.until("Done");
    await shown.expectRefused();
  });

  test("shows the steps back, and all that will stay", async () => {
    const fleet = await createFleet(WAVES, { ...team("old"), ...machine("e2-medium") });
    await fleet.change({ ...team("new"), ...machine("e2-small"), pools: { batch: { nodeCount: 1 } } }, ["try"]);
    await fleet.until("Done");
    await fleet.change({ ...team("newer"), ...machine("e2-small"), pools: { batch: { nodeCount: 1 } } }, ["try"], {
      now: true,
    });
    await fleet.advance(HOUR);
    const shown = await show(fleet, steer("undo"));
    await shown.expectSent("UpdateNodePool try/web");
    const left = (await fleet.canary()).left ?? [];
    expect(left).toHaveLength(2);
    expect(shown.list("What cannot")).toEqual(left.map((each) => `try in demo-project: ${each}`));
  });

  test("shows that a step which takes nodes away will wait", async () => {
    const fleet = await createFleet();
    await fleet.change({ ...team("old"), pool: { nodeCount: 5 } }, ["try"]);
    await fleet.until("Done");
    const shown = await show(fleet, steer("undo"));
    expect(shown.steps).toMatchObject([{ rpc: "SetNodePoolSize", nodes: { lost: 4 }, heldBy: expect.any(String) }]);
    await shown.expectSent();
  });

  test("calls a cluster unknown while our operation there runs", async () => {
    const fleet = await createFleet(WAVES, machine("e2-medium"));
    await fleet.change(machine("e2-small"));
    await fleet.untilWrites(1);
    expect((await show(fleet, steer("undo"))).unknown).toMatchObject([{ cluster: fullName("try") }]);
  });
});

describe("a halted rollout", () => {
  async function halted() {
    const fleet = await createFleet(CHECKED);
    fleet.sim.setMetric("errors", 0);
    fleet.sim.setMetric('cluster="one"', 1);
    await fleet.change(team("new"));
    await fleet.until("Halted");
    return fleet;
  }

  test("skip shows the way back, and the clusters that the change then goes on to", async () => {
    await (await show(await halted(), steer("skip", { clusters: ["one"] }))).expectSent(
      "SetLabels one",
      "SetLabels two",
    );
  });

  test("resume shows the rest", async () => {
    const fleet = await halted();
    fleet.sim.setMetric('cluster="one"', 0);
    await (await show(fleet, steer("resume"))).expectSent("SetLabels two");
  });

  test("resume shows the repairs that the halt held where the change had arrived", async () => {
    const fleet = await halted();
    await fleet.labelByHand("try", { team: "theirs" });
    await fleet.advance(MINUTE);
    fleet.sim.setMetric('cluster="one"', 0);
    await (await show(fleet, steer("resume"))).expectSent("SetLabels try", "SetLabels two");
  });

  test("resume shows no step on a cluster that stays skipped", async () => {
    const fleet = await createFleet(WAVES);
    await fleet.change(team("new"));
    await fleet.until("Soaking");
    valueOf(await (await show(fleet, steer("skip", { clusters: ["try"] }))).confirm());
    await fleet.advance(10 * MINUTE);
    await fleet.steer("pause");
    await (await show(fleet, steer("resume"))).expectSent();
  });

  test("resume after an undo shows every cluster again", async () => {
    const fleet = await halted();
    await fleet.steer("undo");
    await fleet.until("Undone");
    fleet.sim.setMetric('cluster="one"', 0);
    await (await show(fleet, steer("resume"))).expectSent("SetLabels try", "SetLabels one", "SetLabels two");
  });

  test("resume of a paused undo shows the rest of the way back", async () => {
    const fleet = await halted();
    await fleet.steer("undo");
    await fleet.steer("pause");
    await fleet.advance(MINUTE);
    await (await show(fleet, steer("resume"))).expectSent("SetLabels try", "SetLabels one");
  });
});

describe("approve", () => {
  const policy = { approval: "disruptive" } as const;
  const scaled = (machineType: string) => web({ config: { machineType } }, { ...policy, ignore: ["nodeCount"] });

  test("is refused once the pool has other nodes than were shown, though no pass has seen that", async () => {
    const world = createWorld();
    await world.given(shop(), scaled("e2-medium"));
    await world.byHand("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 7 });
    await world.converge(scaled("e2-small"));
    const shown = await show(world, { verb: "approve", choice: byNames("shop") });
    expect(shown.steps).toMatchObject([{ nodes: { recreated: 7 } }]);
    world.delivers.gkeEvents = false;
    await world.byHand("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 20 });
    await shown.expectRefused();
    const again = await show(world, { verb: "approve", choice: byNames("shop") });
    expect(again.steps).toMatchObject([{ nodes: { recreated: 20 } }]);
    await again.expectSent("UpdateNodePool shop/web");
  });

  test("shows the update that prepares a deletion", async () => {
    const world = createWorld();
    await world.given(shop(), scaled("e2-medium"), doc("shop/other", { nodeCount: 1 }));
    await world.converge({ ...scaled("e2-medium"), document: { ...scaled("e2-medium").document, state: "absent" } });
    const shown = await show(world, { verb: "approve", choice: byNames("shop") });
    await shown.expectSent("DeleteNodePool shop/web", "UpdateNodePool shop/web");
  });

  test("goes by status where GKE cannot be read, and says so", async () => {
    const world = createWorld();
    await world.given(shop(), scaled("e2-medium"));
    await world.converge(scaled("e2-small"));
    const ports = { ...world.ports, withGke: () => Promise.reject(new Error("No credentials")) };
    const shown = await show(world, { verb: "approve", choice: byNames("shop") }, ports);
    expect(shown.warnings).toEqual([expect.stringContaining("GKE cannot be read")]);
    await shown.expectSent("UpdateNodePool shop/web");
  });
});

describe("resume", () => {
  const RESUME: Action = { verb: "resume", choice: byNames("shop") };
  async function paused(action: Action = { verb: "pause", choice: byNames("shop") }) {
    const world = createWorld();
    await world.given(shop(), web({ nodeCount: 1 }, { repair: "all" }));
    valueOf(await (await show(world, action)).confirm());
    await world.advance(MINUTE);
    return world;
  }
  const grow = (world: World) =>
    world.sim.call("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 25 }, { via: "rest" });

  test("is unknown while a change by hand runs, and is refused once that has ended", async () => {
    const world = await paused();
    grow(world);
    await world.advance(SECOND);
    const shown = await show(world, RESUME);
    expect([shown.lines, shown.unknown]).toMatchObject([[], [{ why: expect.stringContaining("changing web") }]]);
    await world.advance(HOUR);
    await shown.expectRefused();
  });

  test("shows the revert of a change that no pass has seen", async () => {
    const world = await paused();
    world.delivers.gkeEvents = world.delivers.ticks = false;
    grow(world);
    await world.advance(8 * MINUTE);
    const shown = await show(world, RESUME);
    expect(shown.steps).toMatchObject([{ nodes: { lost: 24 } }]);
    await shown.expectSent("SetNodePoolSize shop/web");
  });

  test("does not say that there is nothing to put back while a freeze still holds a step", async () => {
    const world = await paused();
    await pause(world.ports, fullName("shop/web"), { by: "ana", disruptive: true });
    grow(world);
    await world.advance(10 * MINUTE);
    expect((await show(world, RESUME)).lines).toEqual([expect.stringContaining("wait for something else")]);
  });

  test("names a problem in place of saying that there is nothing to put back", async () => {
    const world = await paused();
    await world.converge(web({ nodeCount: 1, config: { spot: true } }));
    const shown = await show(world, RESUME);
    expect(shown.lines).toEqual([expect.stringContaining("until the problems")]);
    expect(shown.list("Problems")).toEqual([expect.stringContaining("spot")]);
  });

  test("is unknown while GKE cannot be read", async () => {
    const world = await paused();
    world.sim.injectFault({ rpc: "GetCluster", times: 9, code: 7, message: "No" });
    const shown = await show(world, RESUME);
    expect([shown.lines, shown.unknown]).toMatchObject([[], [{ why: "GKE cannot be read: No" }]]);
  });

  test("of a paused project's only cluster says that the project's pause goes on", async () => {
    const world = await paused({ verb: "pause", choice: { by: "all", project: "demo-project" } });
    const shown = await show(world, RESUME);
    expect(shown.list("Pauses that are lifted")).toEqual([]);
    expect(shown.warnings).toEqual([expect.stringContaining("The pause of demo-project goes on")]);
  });

  test("of a freeze shows only the steps that it held", async () => {
    const world = await paused({ verb: "pause", choice: byNames("shop"), terms: { disruptive: true } });
    await world.converge(web({ nodeCount: 2, config: { machineType: "e2-small" } }));
    await (await show(world, RESUME)).expectSent("UpdateNodePool shop/web");
  });
});

describe("a plan", () => {
  test("says that further steps may follow while an operation runs, and no longer afterwards", async () => {
    const world = createWorld();
    await world.given(shop(), web({ nodeCount: 1 }));
    world.sim.call("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 25 }, { via: "rest" });
    await world.advance(SECOND);
    expect((await world.plan(shop())).unknown).toMatchObject([{ why: expect.stringContaining("changing web") }]);
    await world.advance(HOUR);
    expect((await world.plan(shop())).unknown).toBeUndefined();
  });

  test("knows that a new cluster's default version is below a pool's floor", async () => {
    const { problems, steps } = await createWorld().plan(doc("shop", {}), web({ nodeCount: 1, version: "1.36" }));
    expect(problems).toMatchObject([{ resource: fullName("shop/web"), reason: "VersionSkew" }]);
    expect(steps.map(({ rpc }) => rpc)).not.toContain("CreateNodePool");
  });
});

test("forget shows the deletion of the cluster that its pool held back", async () => {
  const world = createWorld();
  await world.given(shop({}, { onDelete: "delete" }), web({ nodeCount: 1 }, { onDelete: "refuse" }));
  await world.converge(doc("shop", {}, { state: "absent", policy: { onDelete: "delete" } }));
  await (await show(world, { verb: "forget", choice: byNames("shop/web") })).expectSent("DeleteCluster shop");
});

test("forget is refused once a spec has changed", async () => {
  const world = createWorld();
  await world.given(shop(), web());
  const shown = await show(world, { verb: "forget", choice: byNames("shop") });
  expect(shown.list("What is forgotten")).toEqual(["shop", "shop/web"]);
  await world.given(doc("shop/batch", { nodeCount: 1 }));
  await shown.expectRefused();
  expect(await world.statuses()).toHaveLength(3);
});
