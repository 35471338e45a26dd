import { describe, expect, test } from "vitest";
import { pause } from "../../shared/api/controls/controls.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { createWorld, fullName, GKE_VARIANTS, HOUR, MINUTE, SECOND, type World } from "../support/world.ts";
import {
  absent,
  addPoolByHand,
  expectAllSynced,
  expectAtRest,
  expectNeverStalled,
  expectStalled,
  machine,
  pool,
  quickWorld,
  refused,
  requests,
  shop,
  team,
  until,
  web,
} from "./support.ts";

const zones = (letters: string) => ({ locations: letters.split("").map((letter) => `us-central1-${letter}`) });
const zonesOf = (world: World, name: string) =>
  world
    .live(name)
    .locations.map((zone: string) => zone.at(-1))
    .sort()
    .join("");
const calico = (enabled: boolean) =>
  shop({
    networkPolicy: { enabled, provider: "CALICO" },
    addonsConfig: { networkPolicyConfig: { disabled: !enabled } },
  });
const identity = (workloadPool: string) => shop({ workloadIdentityConfig: { workloadPool } });
const metadata = (mode: string) => web({ config: { workloadMetadataConfig: { mode } } });
const channel = (name: string) => shop({ releaseChannel: { channel: name } });
const managed = (on: boolean) => web({ management: { autoUpgrade: on, autoRepair: on } });
const telemetry = (on: boolean) =>
  shop({
    loggingService: on ? "logging.googleapis.com/kubernetes" : "none",
    monitoringService: on ? "monitoring.googleapis.com/kubernetes" : "none",
  });
const WORKLOAD_POOL = "demo-project.svc.id.goog";

describe.each(GKE_VARIANTS)("with a $gke GKE", ({ options }) => {
  test.each<[string, NamedDocument[], NamedDocument[], string[]]>([
    ["Calico goes on after its add-on", [calico(false), web()], [calico(true)], ["UpdateCluster", "SetNetworkPolicy"]],
    [
      "Workload Identity goes on for the cluster first",
      [shop(), web()],
      [identity(WORKLOAD_POOL), metadata("GKE_METADATA")],
      ["UpdateCluster", "UpdateNodePool"],
    ],
    [
      "Workload Identity goes off for the pools first",
      [identity(WORKLOAD_POOL), metadata("GKE_METADATA")],
      [identity(""), metadata("GCE_METADATA")],
      ["UpdateNodePool", "UpdateCluster"],
    ],
    [
      "the channel is left before auto-upgrade goes off",
      [channel("REGULAR"), managed(true)],
      [channel("UNSPECIFIED"), managed(false)],
      ["UpdateCluster", "SetNodePoolManagement"],
    ],
    [
      "auto-upgrade goes on before a channel is joined",
      [channel("UNSPECIFIED"), managed(false)],
      [channel("REGULAR"), managed(true)],
      ["SetNodePoolManagement", "UpdateCluster"],
    ],
    ["the two legacy services go off together", [telemetry(true), web()], [telemetry(false)], ["UpdateCluster"]],
    ["a zone is added in place", [shop(), web()], [shop(zones("ab"))], ["UpdateCluster"]],
    [
      "zones are swapped through their union",
      [shop(zones("ab")), web()],
      [shop(zones("ac"))],
      ["UpdateCluster", "UpdateCluster"],
    ],
    [
      "the autoscaler goes off before the pool is resized",
      [shop(), web({ autoscaling: { enabled: true, maxNodeCount: 5 } })],
      [web({ nodeCount: 3, autoscaling: { enabled: false } })],
      ["SetNodePoolAutoscaling", "SetNodePoolSize"],
    ],
    [
      "a pool's zones change in a call of their own",
      [shop(), web()],
      [web({ ...zones("ab"), config: { tags: ["lb"] } })],
      ["UpdateNodePool", "UpdateNodePool"],
    ],
    [
      "machine and disk change in one recreation",
      [shop(), web()],
      [web({ config: { machineType: "n2-standard-4", diskSizeGb: 200, diskType: "pd-ssd" } })],
      ["UpdateNodePool"],
    ],
  ])("%s, as the plan said", async (_what, before, after, rpcs) => {
    const world = quickWorld(options);
    await world.given(...before);
    const { steps } = await world.plan(...after);
    expect(world.writes()).toEqual([]);
    await world.converge(...after);
    await expectAtRest(world);
    expect(world.writes().map(({ rpc }) => rpc)).toEqual(rpcs);
    expect(steps.map(({ rpc }) => rpc)).toEqual(rpcs);
  });

  test("Calico's add-on goes off only once GKE has recreated the nodes, and that wait is no failure", async () => {
    const world = quickWorld(options);
    await world.given(calico(true), web());
    await world.converge(calico(false));
    expect(world.accepted()).toEqual(["SetNetworkPolicy shop", "UpdateCluster shop"]);
    await expectNeverStalled(world);
    await expectAtRest(world);
  });

  test("pools change side by side, but only one has its nodes recreated at a time", async () => {
    const world = createWorld(options);
    await world.given(shop(), ...["a", "b", "c", "d", "e"].map((name) => pool(name)));
    await world.apply(
      ...["a", "b", "c"].map((name) => pool(name, machine("e2-small"))),
      pool("d", { nodeCount: 2 }),
      absent("shop/e"),
      pool("f"),
    );
    await world.advance(0);
    expect(world.accepted().sort()).toEqual([
      "CreateNodePool shop/f",
      "SetNodePoolSize shop/d",
      "UpdateNodePool shop/a",
    ]);
    for (let waited = 0; waited < 12 * MINUTE; waited += 20 * SECOND) {
      await world.advance(20 * SECOND);
      expect(
        ["a", "b", "c"].filter((name) => world.live(`shop/${name}`).status === "RECONCILING").length,
      ).toBeLessThanOrEqual(1);
    }
    expect(refused(world)).toEqual([]);
    await expectAllSynced(world);
    await expectNeverStalled(world);
  });

  test("a change waits behind GKE's own upgrade, and shows no failure", async () => {
    const world = createWorld(options);
    await world.given(shop(), web());
    world.sim.upgrade(fullName("shop"));
    await world.converge(shop(team("shop")), web({ autoscaling: { enabled: true, maxNodeCount: 5 } }));
    await expectAllSynced(world);
    await expectNeverStalled(world);
    expect(world.accepted()).toHaveLength(2);
  });

  test("a change is sent once, however often the cluster is woken while it runs", async () => {
    const world = createWorld(options);
    await world.given(channel("UNSPECIFIED"), managed(true));
    await world.apply(managed(false));
    for (let round = 0; round < 20; round++) {
      await world.ports.queue.publish({ resource: fullName("shop/web") });
      await world.advance(2 * SECOND);
    }
    await world.settle();
    expect(world.writes()).toHaveLength(1);
  });
});

describe("a cluster's zones", () => {
  test("that wait for a deletion move a pool that is created meanwhile, and the plan shows it going back", async () => {
    const world = quickWorld();
    await world.given(shop(), web(), pool("old"));
    const next = [shop(zones("ab")), absent("shop/old"), pool("jobs", zones("a"))];
    const { steps } = await world.plan(...next);
    await world.converge(...next);
    await world.approve("shop");
    await world.settle();
    expect(world.accepted()).toContain("UpdateNodePool shop/jobs");
    expect(steps.map(({ rpc }) => rpc).sort()).toEqual(
      world
        .writes()
        .map(({ rpc }) => rpc)
        .sort(),
    );
  });

  test("wait for the pause of a pool that would move, and the plan shows the step", async () => {
    const world = quickWorld();
    await world.given(shop(), web());
    await pause(world.ports, fullName("shop/web"), { by: "ana", until: world.now() + HOUR });
    expect(await world.plan(shop(zones("ab")))).toMatchObject({
      steps: [{ heldBy: "Paused" }],
      problems: [],
    });
    await world.apply(shop(zones("ab")));
    await world.advance(50 * MINUTE);
    expect(world.writes()).toEqual([]);
    await world.advance(20 * MINUTE);
    expect(zonesOf(world, "shop/web")).toBe("ab");
  });

  test("are not changed while that would move an undeclared pool, and the rest goes on", async () => {
    const world = quickWorld();
    await world.given(shop(), web());
    await addPoolByHand(world, "theirs");
    await world.converge(shop({ ...zones("ab"), ...team("shop") }), pool("batch"));
    await expectStalled(world, "shop", "WouldMoveOtherPool", "theirs");
    expect(world.accepted().sort()).toEqual(["CreateNodePool shop/batch", "SetLabels shop"]);
    await world.converge(pool("theirs"));
    await expectAllSynced(world);
    expect(zonesOf(world, "shop/theirs")).toBe("ab");
  });

  test("do not move a pool that has a spec but is not adopted yet", async () => {
    const world = quickWorld();
    await world.given(shop(), web());
    await addPoolByHand(world, "theirs");
    await world.converge(shop(zones("ab")), pool("theirs", { nodeCount: 5 }));
    expect(zonesOf(world, "shop/theirs")).toBe("a");
  });

  test("leave a pool with zones of its own where its spec says, as the plan foresaw", async () => {
    const world = quickWorld();
    await world.given(shop(), web(), pool("pinned", zones("a")));
    const { steps } = await world.plan(shop(zones("ab")));
    await world.converge(shop(zones("ab")));
    await expectAtRest(world);
    expect([zonesOf(world, "shop/web"), zonesOf(world, "shop/pinned")]).toEqual(["ab", "a"]);
    expect(steps.map(({ rpc }) => rpc)).toEqual(world.writes().map(({ rpc }) => rpc));
  });

  test("need approval when they take a pool's nodes away, even if the cluster only gains a zone", async () => {
    const world = quickWorld();
    await world.given(shop(), web(zones("c"), { approval: "disruptive" }));
    await world.converge(shop(zones("ab")));
    expect(world.writes()).toEqual([]);
  });
});

describe("steps", () => {
  test("of the maintenance policy come after the upgrades", async () => {
    const world = quickWorld();
    const at = (version: string, rest: JsonObject = {}) => [
      shop({ version, releaseChannel: { channel: "REGULAR" }, ...rest }),
      web({ version }),
    ];
    await world.given(...at("1.34"));
    const freeze = {
      startTime: "2027-02-01T00:00:00Z",
      endTime: "2027-06-01T00:00:00Z",
      maintenanceExclusionOptions: { scope: "NO_MINOR_UPGRADES" },
    };
    await world.converge(...at("1.35", { maintenancePolicy: { window: { maintenanceExclusions: { freeze } } } }));
    expect(world.writes().map(({ rpc }) => rpc)).toEqual(["UpdateCluster", "UpdateNodePool", "SetMaintenancePolicy"]);
  });

  test("that lack a prerequisite are named before any call", async () => {
    const world = quickWorld();
    await world.given(shop(), web());
    await world.converge(shop({ autoscaling: { enableNodeAutoprovisioning: true } }), metadata("GKE_METADATA"));
    await expectStalled(world, "shop", "PrerequisiteMissing", "cpu", "memory");
    await expectStalled(world, "shop/web", "PrerequisiteMissing", "workloadPool");
    expect(world.writes()).toEqual([]);
  });

  test("that GKE is known to refuse are not sent: Calico on Dataplane V2", async () => {
    const world = quickWorld();
    await world.given(shop({ networkConfig: { datapathProvider: "ADVANCED_DATAPATH" } }), web());
    await world.converge(calico(true));
    await expectStalled(world, "shop", "PrerequisiteMissing", "Remove networkPolicy");
    expect(world.writes()).toEqual([]);
  });

  test("of a renamed pool delete the old one only once the new one runs", async () => {
    const world = createWorld();
    await world.given(shop(), web());
    await world.apply(absent("shop/web"), pool("web-2"));
    await until(world, () => requests(world, "DeleteNodePool").length > 0);
    expect(world.live("shop/web-2").status).toBe("RUNNING");
  });

  test("of one pool go on while another pool's recreation takes hours", async () => {
    const world = createWorld({ simulator: { operationMs: (type) => (type === "UPGRADE_NODES" ? 3 * HOUR : MINUTE) } });
    await world.given(shop(), web(), pool("batch"));
    await world.apply(web(machine("e2-small")));
    await world.advance(5 * MINUTE);
    await world.apply(shop(team("shop")), pool("batch", { nodeCount: 9 }));
    await world.advance(5 * MINUTE);
    expect(requests(world, "SetNodePoolSize")).toHaveLength(1);
    expect((await world.status("shop")).message).toMatch(/web|operation/i);
  });
});
