import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listRollouts, viewRollouts } from "../../shared/api/rollouts/read.ts";
import { readStrategies } from "../../shared/fleet/stored-objects.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import { planIdOf } from "../../shared/status/plan-id.ts";
import { RELEASED_ROLLOUTS as SAVED, reopen as reopenEntries } from "../store/support.ts";
import { restoreRecords } from "../support/store.ts";
import { createWorld, HOUR, MINUTE } from "../support/world.ts";
import { CLUSTERS, type Edit, type Fleet, fleetOf } from "./support.ts";

/** The change of the saved rollouts, unless their name says otherwise. Before it, the team was `old`, the machine `e2-medium`, and no spec had `costManagementConfig`. */
const NEW: Edit = {
  cluster: { resourceLabels: { team: "new" }, costManagementConfig: { enabled: true } },
  pool: { config: { machineType: "e2-small" } },
};

const open = (name: string) => fleetOf(reopenEntries(SAVED[name]!));

const valuesOf = (fleet: Fleet) =>
  CLUSTERS.map((name, index) =>
    [fleet.teams()[index], fleet.machines()[index], fleet.live(name).costManagementConfig?.enabled ?? false].join(" "),
  );
const [WAS, IS] = ["old e2-medium false", "new e2-small true"];

/** Gives each verb that status asks for, until the newest rollout is over. */
async function followToEnd(fleet: Fleet) {
  for (let round = 0; round < 60; round++) {
    await fleet.advance(5 * MINUTE);
    const { id, phase } = await fleet.view();
    if (["Done", "Undone"].includes(phase)) return phase;
    if (phase === "AwaitingApproval") await fleet.steer("promote", id);
    if (phase === "Paused" || phase === "Halted") await fleet.steer("resume", id);
    if (planIdOf(await fleet.statuses())) for (const name of CLUSTERS) await fleet.approve(name);
  }
  return JSON.stringify(await fleet.view());
}

test.each(Object.keys(SAVED))("a store that was left %s shows the same rollouts", async (name) => {
  const outline = ({ id, phase, waitingFor, waves }: RolloutView) => ({
    id,
    phase,
    waitingFor,
    waves: waves.map(({ clusters }) => clusters.map((each) => [each.resource, each.phase, each.left])),
  });
  const fleet = open(name);
  expect((await Array.fromAsync(viewRollouts(fleet.ports))).map(outline)).toEqual(SAVED[name]!.rollouts.map(outline));
  const sizes = SAVED[name]!.rollouts.map(({ waves }) => waves.flatMap(({ clusters }) => clusters).length);
  expect((await listRollouts(fleet.ports)).map(({ all }) => all)).toEqual(sizes);
});

const MOVING = ["running", "soaking", "taken over in mid-step", "reverting", "undoing", "step approved under a pause"];

test.each(Object.keys(SAVED).filter((name) => !MOVING.includes(name)))(
  "one that was left %s causes no write by being migrated",
  async (name) => {
    const fleet = open(name);
    for (const { resource } of await fleet.statuses()) await fleet.ports.queue.publish({ resource });
    await fleet.expectNoWrite(2 * HOUR);
    const expected = name === "pruned cluster restored" ? "AwaitingApproval" : SAVED[name]!.rollouts[0]!.phase;
    expect((await fleet.view()).phase).toBe(expected);
  },
);

const UNDER_WAY = [
  "running",
  "soaking",
  "awaiting approval",
  "paused",
  "halted by a refusal",
  "halted in the soak",
  "taken over in mid-step",
  "step awaits approval",
  "step approved under a pause",
];

test.each([...UNDER_WAY, "undoing", "undone"])("a rollout that was left %s can be taken to its end", async (name) => {
  const fleet = open(name);
  if (name.startsWith("undo")) await fleet.steer("resume");
  expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Done", IS, IS, IS]);
});

test.each([...UNDER_WAY, "skipped", "done", "done with a skip", "undoing", "undo paused"])(
  "a rollout that was left %s can be undone",
  async (name) => {
    const fleet = open(name);
    await fleet.steer("undo");
    expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Undone", WAS, WAS, WAS]);
  },
);

describe("a migrated rollout keeps", () => {
  test("the time that it has soaked, and no more", async () => {
    const fleet = open("soaking");
    await fleet.expectNoWrite(9 * MINUTE);
    await fleet.advance(6 * MINUTE);
    expect(fleet.accepted()).toContain("SetLabels one");
  });

  test("the plan id of a step that awaits approval, and its time of waiting fails nothing", async () => {
    const fleet = open("step awaits approval");
    await fleet.advance(2 * MINUTE);
    expect(planIdOf(await fleet.statuses())).toBe(SAVED["step awaits approval"]!.planId);
    await fleet.approve("try");
    await fleet.until("Soaking");
  });

  test("an approval that has not been used", async () => {
    const fleet = open("step approved under a pause");
    await fleet.expectNoWrite(55 * MINUTE);
    await fleet.until("Soaking");
    expect(fleet.accepted()).toEqual(["UpdateNodePool try/web"]);
  });

  test.each(["skipped", "done with a skip"])(
    "the skip of one that was left %s, until resume --cluster",
    async (name) => {
      const fleet = open(name);
      expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Done", IS, WAS, IS]);
      await fleet.steer("resume", undefined, { clusters: ["one"] });
      expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Done", IS, IS, IS]);
    },
  );

  test("paths of every kind, which go out once it is promoted", async () => {
    const fleet = open("parked paths of every kind");
    expect(await followToEnd(fleet)).toBe("Done");
    const summaryOf = (name: string) => {
      const { currentMasterVersion, resourceLabels, masterAuthorizedNetworksConfig, nodePools } = fleet.live(name);
      const pools = nodePools.map((pool) => [pool.name, pool.autoscaling, pool.config.taints]);
      return [currentMasterVersion, resourceLabels.team, masterAuthorizedNetworksConfig.cidrBlocks, pools];
    };
    expect(CLUSTERS.map(summaryOf)).toEqual(CLUSTERS.map(() => summaryOf("try")));
  });

  test("production waiting where the canary has left, or where an undo could take nothing back", async () => {
    const [reverted, undone] = [open("canary reverted"), open("undone but for a pool")];
    await undone.steer("resume");
    for (const fleet of [reverted, undone]) {
      await fleet.expectNoWrite();
      expect((await fleet.view()).waitingFor).toContain("No cluster of wave canary");
    }
    expect([await followToEnd(reverted), ...valuesOf(reverted).slice(1)]).toEqual(["Done", IS, IS]);
  });
});

test("the undo of a finished rollout leaves what later ones changed and changed back", async () => {
  const fleet = open("done and changed again");
  const first = SAVED["done and changed again"]!.rollouts.at(-1)!.id;
  await fleet.steer("undo", first);
  const { waves } = await fleet.until("Undone", first);
  expect(valuesOf(fleet)).toEqual(Array(3).fill("new e2-medium false"));
  expect(waves[0]!.clusters[0]!.left).toEqual(["spec.resourceLabels.team (a later revision has changed it)"]);
});

test.each(["preparing", "soaking", "halted by a refusal", "halt inherited"])(
  "an apply absorbs one that was left %s, and its undo leads to before both",
  async (name) => {
    const fleet = open(name);
    const id = await fleet.change({ ...NEW, cluster: { ...NEW.cluster, resourceLabels: { team: "newest" } } });
    expect([await followToEnd(fleet), ...fleet.teams()]).toEqual(["Done", "newest", "newest", "newest"]);
    await fleet.steer("undo", id);
    expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Undone", WAS, WAS, WAS]);
  },
);

test("a revert that was under way ends on the old values", async () => {
  const fleet = open("reverting");
  expect([await followToEnd(fleet), ...valuesOf(fleet)]).toEqual(["Done", WAS, WAS, WAS]);
});

/** `try` is done and has soaked, `one` is in mid-operation, and `two` is queued. No spec had a machine type before. */
const FIXTURE = new URL("../chaos/fixtures/format-2.json", import.meta.url);

/** No timer or message comes with the records, so the Scheduler's tick must find the work. */
async function reopen() {
  const { now, specs, records, gke } = JSON.parse(readFileSync(FIXTURE, "utf8"));
  const world = createWorld({ start: now, simulator: { state: gke } });
  await restoreRecords(world.store, records);
  world.delivers.specEvents = false;
  await world.apply(...specs);
  return fleetOf(world);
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
  await world.steer("undo");
  await world.advance(HOUR);
  expect((await world.view()).phase).toBe("Undone");
  expect(world.accepted().sort()).toEqual(["UpdateNodePool one/web", "UpdateNodePool try/web"]);
  expect(world.machines()).toEqual(Array(3).fill("e2-medium"));
});
