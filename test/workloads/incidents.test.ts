/** Publicly reported outages during which GKE's API showed no fault. docs/dev/testing.md says how each is met. */
import { expect, test } from "vitest";
import { createFleet, machine, WAVES } from "../rollout/support.ts";
import { absent, pool, shop } from "../scenario/support.ts";
import { fullName } from "../support/world.ts";
import { clusterWith, controller, node, pods, run, standard, withDisk, ZONES } from "./support.ts";

const webhook = (name: string, namespace: string, service: string, failurePolicy = "Fail") => ({
  kind: "ValidatingWebhookConfiguration",
  metadata: { name },
  webhooks: [{ name, failurePolicy, clientConfig: { service: { namespace, name: service } } }],
});

async function upgradeOf(...objects: object[]) {
  const world = await clusterWith({ web: { nodeCount: 2, version: "1.34" } }, {}, shop({ version: "1.35" }));
  run(world, ...objects);
  return (await world.plan(pool("web", standard({ nodeCount: 2, version: "1.35" })))).steps[0];
}

/** Gives what the rollout says when it halts. The canary has `before`, and `after` once its nodes are being recreated. */
async function haltOf(before: object[], after: object[]) {
  const fleet = await createFleet(WAVES, machine("e2-medium"));
  fleet.sim.setWorkloads(fullName("try"), before);
  await fleet.change(machine("e2-standard-4"));
  await fleet.untilWrites(1);
  fleet.sim.setWorkloads(fullName("try"), after);
  const { waitingFor } = await fleet.until("Halted");
  expect(fleet.writes()).toHaveLength(1);
  return waitingFor;
}

test("warned of: a surge upgrade takes both replicas of a service that has no budget", async () => {
  expect(await upgradeOf(pods("api", ["web-a0", "web-a1"]))).toMatchObject({
    workloads: { stranded: [], warnings: [expect.stringMatching(/no disruption budget .*: shop\/Deployment\/api$/)] },
  });
});

test("warned of, or held: the old pool goes while the new one is at its minimum, and takes the mesh along", async () => {
  const world = await clusterWith({ old: { nodeCount: 3 } });
  const mesh = pods("istiod", ["old-a0"], { namespace: "istio-system" });
  run(
    world,
    mesh,
    pods("api", ["old-a0", "old-a1", "old-a2"], { cpu: "3" }),
    webhook("sidecar.istio.io", "istio-system", "istiod"),
  );
  async function deletionBeside(maxNodeCount: number) {
    const scaled = { nodeCount: undefined, autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount } };
    return (await world.plan(absent("shop/old"), pool("new", standard(scaled)))).steps.at(-1);
  }
  expect(JSON.stringify((await deletionBeside(5))?.workloads)).toMatch(
    /until the autoscaler has added nodes.*sidecar\.istio\.io/,
  );
  expect(await deletionBeside(2)).toMatchObject({ rpc: "DeleteNodePool", heldBy: "WouldStrandPods" });
});

test("held: after an upgrade, pods would be Pending on their volumes' zone", async () => {
  const world = await clusterWith({ web: { locations: ZONES }, next: {} });
  run(world, withDisk("hub", "web-b0", ZONES[1]!));
  await world.converge(absent("shop/web"));
  expect(await world.status("shop/web")).toMatchObject({
    reason: "WouldStrandPods",
    message: expect.stringContaining("shop/StatefulSet/hub"),
  });
  expect(world.writes()).toEqual([]);
});

test("warned of: a policy webhook that fails closed runs only on the nodes that are drained", async () => {
  const gatekeeper = pods("gatekeeper-controller-manager", ["web-a0", "web-a1"], { namespace: "gatekeeper-system" });
  const hook = (policy: string) =>
    webhook("validation.gatekeeper.sh", "gatekeeper-system", "gatekeeper-webhook-service", policy);
  expect(JSON.stringify(await upgradeOf(gatekeeper, hook("Fail")))).toMatch(/fails closed.*validation\.gatekeeper\.sh/);
  expect(JSON.stringify(await upgradeOf(gatekeeper, hook("Ignore")))).not.toContain("fails closed");
});

test("seen afterwards: pods crash in a loop on the new nodes of one zone", async () => {
  expect(await haltOf([controller("api", 6, 6)], [controller("api", 4, 6)])).toContain(
    "shop/Deployment/api has 4 of 6",
  );
});

test("seen afterwards: a new node lacks its network plugin, so no pod starts there", async () => {
  const agent = (ready: number) => controller("calico-node", ready, 3, { kind: "DaemonSet" });
  expect(await haltOf([agent(3)], [agent(2), node("web-new", "web")])).toContain(
    "shop/DaemonSet/calico-node has 2 of 3",
  );
});
