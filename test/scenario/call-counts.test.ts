import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TIMING } from "../../shared/plan/core/timing.ts";
import { reconcile } from "../../shared/reconcile/pass.ts";
import { count } from "../bench/figures.ts";
import { clusterNames, documentsOf } from "../bench/fleet.ts";
import { rollOut } from "../bench/rollout.ts";
import { applyAtOnce } from "../bench/rows/burst.ts";
import { hourAtRest, meter } from "../bench/rows/rest.ts";
import { envelopesIn } from "../support/store.ts";
import { createWorld, MINUTE, SECOND, type World } from "../support/world.ts";

const CLUSTERS = clusterNames("acme-prod", 10);
const FLEET = CLUSTERS.flatMap(documentsOf);

const rpcs = (calls: ReturnType<World["calls"]>) => calls.map(({ rpc }) => rpc);

async function fleetAtRest() {
  const world = createWorld({ simulator: { operationMs: 0 } });
  await world.given(...FLEET);
  return world;
}

test("a cluster with three pools is created by one write and at most five reads", async () => {
  const world = createWorld({ simulator: { operationMs: 0 } });
  await world.converge(...FLEET);
  await world.advance(5 * MINUTE);

  expect(new Set(Object.values(await world.phases()))).toEqual(new Set(["Synced"]));
  expect(rpcs(world.writes())).toEqual(CLUSTERS.map(() => "CreateCluster"));
  expect(world.calls().length).toBeLessThanOrEqual(6 * CLUSTERS.length);
});

test("a drift check lists the project once, and neither wakes a cluster nor touches its record", async () => {
  const world = await fleetAtRest();
  const records = await envelopesIn(world.store, "state");

  expect(await meter(world, TIMING.driftCheck)).toMatchObject({ sweeps: 1, passes: 0, writes: 2 });
  expect(rpcs(world.calls())).toEqual(["ListClusters"]);
  expect(await envelopesIn(world.store, "state")).toEqual(records);
});

test("when one cluster has drifted unnoticed, only that cluster is read again", async () => {
  const world = await fleetAtRest();
  const [drifted = ""] = CLUSTERS;
  world.delivers.gkeEvents = false;
  const { resourceLabels, labelFingerprint } = world.live(drifted);
  const request = { name: drifted, resourceLabels: { ...resourceLabels, env: "test" }, labelFingerprint };
  expect(world.sim.call("SetLabels", request, { via: "rest" }).ok).toBe(true);
  await world.advance(TIMING.driftCheck + MINUTE);

  expect(world.accepted()).toEqual(["SetLabels c0000"]);
  const read = world.calls().filter(({ rpc }) => rpc === "GetCluster");
  expect(new Set(read.map(({ resource }) => resource))).toEqual(new Set([drifted]));
});

test("a second report from GKE that shows nothing new takes no lease, and leaves the cluster's record alone", async () => {
  const world = await fleetAtRest();
  const report = () => reconcile(world.ports, { resource: CLUSTERS[0], cause: "gke" });
  await report();
  const records = await envelopesIn(world.store, "state");
  await report();

  expect(rpcs(world.calls())).toEqual(["GetCluster", "GetCluster"]);
  expect(await envelopesIn(world.store, "state")).toEqual(records);
});

test("a rollout that goes one cluster at a time reads no more for each cluster in a larger fleet", async () => {
  const [small, large] = [
    await rollOut({ size: 10, withoutDriftChecks: true }),
    await rollOut({ size: 30, withoutDriftChecks: true }),
  ];
  expect(large.reads).toBeLessThan(1.1 * small.reads);
});

test("gker plan lists the project once", async () => {
  const world = await fleetAtRest();
  expect((await world.plan(...FLEET)).steps).toEqual([]);
  expect(rpcs(world.sim.calls())).toEqual(["ListClusters"]);
});

test("a fleet of over three times the write quota, applied at once, is never refused and holds up no other project", async () => {
  const { quota, accepted, refused, longestWaitMs, unsynced } = await applyAtOnce(100);
  expect({ quota, accepted, unsynced }).toEqual({ quota: 30, accepted: 100, unsynced: 0 });
  expect(refused).toBe(0);
  expect(longestWaitMs).toBeLessThan(10 * SECOND);
});

test("an hour at rest takes the reads, writes and calls on which the cost estimate rests", async () => {
  const used = await hourAtRest();
  expect(used).toEqual({ reads: 3420, writes: 66, ticks: 60, sweeps: 60, passes: 0, gkeCalls: 60 });

  const page = readFileSync(new URL("../../docs/dev/performance.md", import.meta.url), "utf8");
  const monthly = (item: string) => new RegExp(`\\| ${item} \\|[^|]*= ([\\d,]+)`).exec(page)?.[1];
  expect(monthly("Firestore reads")).toBe(count(730 * used.reads));
  expect(monthly("Firestore writes")).toBe(count(730 * used.writes));
  expect(monthly("Function calls")).toBe(count(730 * (used.ticks + used.sweeps)));
});
