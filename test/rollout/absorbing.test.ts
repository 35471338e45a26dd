/** What carries over when an apply absorbs a rollout. */
import { describe, expect, test } from "vitest";
import { pause } from "../../shared/api/controls/controls.ts";
import { applySpecs } from "../../shared/api/specs/apply.ts";
import { valueOf } from "../api/support.ts";
import { putsIn } from "../support/store.ts";
import { doc, fullName, HOUR, MINUTE } from "../support/world.ts";
import { APPROVED, CLUSTERS, createFleet, documentsOf, type Edit, machine, team, WAVES } from "./support.ts";

const both = (name: string, machineType: string): Edit => ({ ...team(name), ...machine(machineType) });

async function soaking(spec = WAVES) {
  const fleet = await createFleet(spec, both("old", "e2-medium"));
  const id = await fleet.change(both("new", "e2-small"));
  await fleet.until("Soaking");
  return { fleet, id };
}

test("an apply of one cluster absorbs the rollout on all of them, and its plan says so", async () => {
  const { fleet, id } = await soaking();
  const { rollouts, steps } = await fleet.planOf(both("newer", "e2-small"), ["two"]);
  expect(rollouts[0]?.takesOver.map(({ cluster }) => cluster)).toEqual(["one", "try", "two"].map(fullName));
  expect(steps.map(({ rpc, heldBy }) => `${rpc} ${heldBy}`)).toEqual([
    "SetLabels WaitingForWave",
    "UpdateNodePool WaitingForWave",
  ]);
  await fleet.change(both("newer", "e2-small"), ["two"]);
  expect([(await fleet.view(id)).phase, await fleet.progress()]).toEqual([
    "Superseded",
    { try: "Done", one: "Queued", two: "Queued" },
  ]);
});

test("a canary that the apply leaves alone keeps the time that it has soaked", async () => {
  const { fleet } = await soaking();
  await fleet.advance(10 * MINUTE);
  await fleet.change(both("newer", "e2-small"), ["two"]);
  await fleet.expectNoWrite(9 * MINUTE);
  await fleet.advance(3 * MINUTE);
  expect(fleet.teams()[1]).toBe("new");
});

test("a pause carries over, and only a path that returns to what GKE had passes it", async () => {
  const { fleet } = await soaking();
  await fleet.steer("pause");
  const edit = both("old", "e2-standard-2");
  expect((await fleet.planOf(edit)).rollouts[0]?.waits).toEqual([
    { verb: "resume", reason: expect.stringContaining("ana had paused") },
  ]);
  await fleet.change(edit);
  await fleet.advance(2 * HOUR);
  expect([(await fleet.view()).phase, fleet.teams()[0], fleet.machines()[0]]).toEqual(["Paused", "old", "e2-small"]);
  await fleet.steer("resume");
  await fleet.until("Done");
  expect(fleet.machines()).toEqual(Array(3).fill("e2-standard-2"));
});

test("a revert of the cluster that failed does not lift the halt for the others", async () => {
  const { fleet } = await soaking();
  fleet.sim.disrupt(fullName("try/web"));
  await fleet.until("Halted");
  await fleet.change(both("old", "e2-medium"), ["try"]);
  await fleet.advance(2 * HOUR);
  expect([(await fleet.view()).phase, ...fleet.machines()]).toEqual(["Halted", ...Array(3).fill("e2-medium")]);
});

test("a cluster that is left alone stays skipped, and an edit ends the skip, as the plan says", async () => {
  const { fleet } = await soaking();
  await fleet.steer("skip", undefined, { clusters: ["one", "two"] });
  const edit = both("newer", "e2-small");
  expect((await fleet.planOf(edit, ["try", "two"])).rollouts[0]?.restarts).toEqual([
    { cluster: fullName("two"), after: "skip" },
  ]);
  await fleet.change(edit, ["try", "two"]);
  await fleet.until("Done");
  expect([await fleet.progress(), fleet.teams()]).toEqual([
    { try: "Done", one: "Skipped", two: "Done" },
    ["newer", "old", "newer"],
  ]);
});

test("an approved wave needs approval again only where the apply changes it", async () => {
  async function edited(name: string) {
    const { fleet } = await soaking(APPROVED);
    await fleet.until("AwaitingApproval");
    await fleet.steer("promote");
    await fleet.change(both("newer", "e2-small"), [name]);
    await fleet.advance(2 * HOUR);
    return (await fleet.view()).waitingFor;
  }
  expect(await edited("two")).toContain("Wave prod needs approval");
  expect(await edited("try")).toMatch(/^No cluster of wave canary .* all the same/);
});

test("a cluster that was in two rollouts keeps the less advanced state", async () => {
  const fleet = await createFleet(APPROVED, both("old", "e2-medium"));
  const first = await fleet.change(both("new", "e2-medium"));
  await fleet.change(both("new", "e2-small"));
  await fleet.advance(HOUR);
  await fleet.steer("promote", first, { clusters: ["one"] });
  await fleet.advance(HOUR);
  await fleet.change(both("newer", "e2-standard-2"), ["two"]);
  await fleet.expectNoWrite();
  expect([await fleet.progress(), fleet.machines()[1]]).toEqual([
    { try: "Done", one: "Queued", two: "Queued" },
    "e2-medium",
  ]);
});

describe("a rollout waits for promote when its apply also", () => {
  const lax = [{ name: "default", spec: { waves: [{ name: "all", maxConcurrent: "100%" }] } }];

  test("edits the strategy, and so does the one that absorbs it", async () => {
    const fleet = await createFleet(APPROVED);
    expect((await fleet.planOf(team("new"), CLUSTERS, { strategies: lax })).rollouts[0]?.waits).toMatchObject([
      { verb: "promote" },
    ]);
    await fleet.change(team("new"), CLUSTERS, { strategies: lax });
    await fleet.change(team("newer"));
    await fleet.expectNoWrite();
    await fleet.steer("promote");
    await fleet.until("Done");
  });

  test("moves a cluster out of the strategy, and a correction of that path is held with it", async () => {
    const fleet = await createFleet({ selector: { env: "prod" } });
    for (const name of ["new", "newer"]) await fleet.applyDocuments([doc("one", { resourceLabels: { team: name } })]);
    await fleet.expectNoWrite();
    expect((await fleet.view()).waitingFor).toContain("moved one in demo-project out of the strategy default");
  });
});

test("the rerun of an apply that died while it absorbed a paused rollout absorbs the rest, and the pause", async () => {
  const { fleet, id } = await soaking();
  await fleet.steer("pause");
  const prepared = valueOf(await fleet.prepare(documentsOf(both("newer", "e2-small"), ["two"])));
  const commit = (write) =>
    putsIn(write, "controls")[0]?.key === fullName("try")
      ? Promise.reject(new Error("down"))
      : fleet.store.commit(write);
  expect((await applySpecs({ ...fleet.ports, store: { ...fleet.store, commit } }, prepared)).stoppedBy).toBeDefined();
  await fleet.advance(HOUR);
  await fleet.change(both("newer", "e2-small"), ["two"]);
  await fleet.expectNoWrite();
  expect([(await fleet.view()).phase, (await fleet.view(id)).phase]).toEqual(["Paused", "Superseded"]);
  expect(await fleet.progress()).toEqual({ try: "Done", one: "Queued", two: "Queued" });
});

test("a return to a value that GKE never had is a change like any other", async () => {
  const fleet = await createFleet(APPROVED, { pool: { nodeCount: 2 }, policy: { ignore: ["nodeCount"] } });
  await fleet.byHand("SetNodePoolSize", { name: fullName("one/web"), nodeCount: 9 });
  await fleet.change({ pool: { nodeCount: 9 } });
  await fleet.change({ pool: { nodeCount: 2 } });
  await fleet.advance(2 * HOUR);
  expect([(await fleet.view()).phase, fleet.sizes()[1]]).toEqual(["AwaitingApproval", 9]);
});

test("a revert is paced also where someone set the held value before the rollout began to watch it", async () => {
  const fleet = await createFleet(APPROVED, team("old"));
  for (const name of ["one", "two"]) {
    await pause(fleet.ports, fullName(name), { by: "ana" });
    await fleet.labelByHand(name, { team: "new" });
  }
  await fleet.change(team("new"));
  await fleet.until("Soaking");
  await fleet.change(team("old"));
  expect(Object.keys(await fleet.progress())).toEqual(["try", "one", "two"]);
});

test("the revert of a pool's creation deletes it where it was created, and waits for no wave", async () => {
  const fleet = await createFleet(APPROVED, {});
  await fleet.change({ pools: { batch: { nodeCount: 1 } } });
  await fleet.until("Soaking");
  await fleet.change({}, CLUSTERS, { prune: true });
  await fleet.approve("try");
  await fleet.until("Done");
  expect(fleet.accepted().filter((write) => !write.startsWith("Update"))).toEqual([
    "CreateNodePool try/batch",
    "DeleteNodePool try/batch",
  ]);
});
