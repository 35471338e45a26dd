import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { steerRollout, viewRollout } from "../../shared/api/rollouts.ts";
import { readStrategies } from "../../shared/fleet/stored-objects.ts";
import type { Collection } from "../../shared/reconcile/ports.ts";
import { valueOf } from "../api/support.ts";
import { createWorld, HOUR, MINUTE } from "../support/world.ts";
import { CLUSTERS, createFleet, team } from "./support.ts";

const FIXTURE = new URL("../chaos/fixtures/format-2.json", import.meta.url);

/** `try` is done and has soaked, `one` is in mid-operation, and `two` is queued. No spec had a machine type before. */
async function partWay() {
  const fleet = await createFleet();
  const { store } = fleet;
  const id = await fleet.change({ ...team("old"), pool: { config: { machineType: "e2-small" } } });
  await fleet.untilWrites(2);
  const groups: [Collection, string][] = [
    ["state", "demo-project"],
    ["controls", "demo-project"],
    ["rollouts", "STRATEGIES"],
    ["rollouts", "LEASES"],
    ["rollouts", "OPEN"],
    ["rollouts", `ROLLOUT-${id}`],
  ];
  const read = async ([collection, group]: [Collection, string]) =>
    (await store.readProject(collection, group)).map((envelope) => ({ collection, ...envelope, version: undefined }));
  return {
    now: fleet.now(),
    specs: (await store.readProjectSpecs("demo-project")).map(({ resource, data }) => ({ resource, document: data })),
    records: (await Promise.all(groups.map(read))).flat(),
    gke: { ...fleet.sim.snapshot(), calls: [] },
  };
}

// Written once. A release that stores something else adds a fixture, and keeps this one.
if (process.env.WRITE_FORMAT_2) writeFileSync(FIXTURE, JSON.stringify(await partWay()));

/** No timer or message comes with the records, so the Scheduler's tick must find the work. */
async function reopen() {
  const { now, specs, records, gke } = JSON.parse(readFileSync(FIXTURE, "utf8"));
  const world = createWorld({ start: now, simulator: { state: gke } });
  for (const { collection, ...envelope } of records)
    await world.store.write(collection, envelope.key, envelope, { expected: undefined });
  world.delivers.specEvents = false;
  await world.apply(...specs);
  return {
    ...world,
    view: async () => valueOf(await viewRollout(world.ports)),
    machines: () => CLUSTERS.map((name) => world.live(`${name}/web`).config.machineType),
  };
}

test("a rollout stored in format 2 opens, and goes on where it stood", async () => {
  const world = await reopen();
  expect(await readStrategies(world.store)).toMatchObject([{ name: "default", owner: "git" }]);
  expect(await world.view()).toMatchObject({
    phase: "Running",
    waves: [{ clusters: [{ phase: "Done" }] }, { clusters: [{ phase: "Updating" }, { phase: "Queued" }] }],
  });
  await world.advance(2 * MINUTE);
  expect(world.writes()).toEqual([]);
  await world.advance(HOUR);
  expect((await world.view()).phase).toBe("Done");
  expect(world.accepted()).toEqual(["UpdateNodePool two/web"]);
  expect(world.machines()).toEqual(Array(3).fill("e2-small"));
});

test("its undo returns to the live values that the passes recorded", async () => {
  const world = await reopen();
  valueOf(await steerRollout(world.ports, "ana", "undo"));
  await world.advance(HOUR);
  expect((await world.view()).phase).toBe("Undone");
  expect(world.accepted().sort()).toEqual(["UpdateNodePool one/web", "UpdateNodePool try/web"]);
  expect(world.machines()).toEqual(Array(3).fill("e2-medium"));
});
