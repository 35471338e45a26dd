/** What the command line says and refuses, where nodes are at stake. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createMemoryKeyValues } from "../../infra/local/memory-store.ts";
import { simulatedGke } from "../support/simulated-gke.ts";
import { createWorld, HOUR, MINUTE, SECOND } from "../support/world.ts";
import { close, cluster, idleShell, pool, SHOP, shell, WEB } from "./shell.ts";

function worldShell() {
  const data = createMemoryKeyValues();
  const world = createWorld({ data, simulator: { operationMs: 8 * SECOND } });
  const tools = shell({
    clock: world.ports.clock,
    sleep: (time) => world.advance(Math.max(time, 5 * SECOND)),
    connect: async () => ({ store: world.store, queue: world.ports.queue, close }),
    connectGke: async () => ({ gke: simulatedGke(world.sim, "rest"), close }),
  });
  mkdirSync(join(tools.cwd, ".gker"));
  function loseStore() {
    for (const { key } of Array.from(data.scan(""))) data.remove(key);
    world.sim.clearCalls();
  }
  return { ...tools, world, loseStore };
}

const sized = (name: string, nodeCount: number, machineType: string, rest = {}) =>
  pool(name, { spec: { nodeCount, config: { machineType } }, ...rest });

test.each([
  [
    "a rename",
    [sized("shop/next", 1, "g2-standard-4")],
    "6 lost, 3 gained. vCPU: 192 lost, 12 gained. Memory in GB: 768 lost, 48 gained. GPUs: 0 lost, 3 gained.",
  ],
  [
    "smaller machines and fewer",
    [sized("shop/web", 1, "n2-standard-4")],
    "3 lost, 0 gained. vCPU: 204 lost, 24 gained.",
  ],
  [
    "a type that Compute lacks",
    [sized("shop/web", 2, "z9-standard-4")],
    "vCPU: 192 lost, 0 gained. Memory in GB: 768 lost, 0 gained. The size of z9-standard-4 is unknown.",
  ],
])("a plan gives the vCPU, memory and GPUs of %s", async (_, pools, line) => {
  const { feed } = worldShell();
  await feed("apply --owner git --wait", cluster(), sized("shop/web", 2, "n2-standard-32"));
  expect((await feed("plan --owner git --prune", cluster(), ...pools)).out).toContain(line);
});

test("a cluster is decommissioned by one edit, and the next merge exits 0", async () => {
  const { feed, world } = worldShell();
  await feed("apply --wait", cluster(), pool());
  const gone = cluster("shop", { state: "absent", policy: { onDelete: "delete" } });
  const { steps } = (await feed("plan -o json", gone, pool())).json();
  expect(steps).toMatchObject([{ nodes: { lost: 3 }, resources: { lost: { cpus: 6, memoryGb: 12, gpus: 0 } } }]);
  for (const more of [[], [cluster("lab")]]) {
    expect((await feed("plan", gone, pool(), ...more)).code).toBe(0);
    expect((await feed("apply --wait", gone, pool(), ...more)).code).toBe(0);
  }
  expect(await world.phases()).toEqual({ lab: "Synced", shop: "Deleted", "shop/web": "Deleted" });
  expect((await world.history(SHOP)).filter(({ message }) => message.includes("Stalled"))).toEqual([]);
});

test("approve leaves a repair waiting, and says how to allow it", async () => {
  const { feed, gker, world } = worldShell();
  const files = (machineType: string) => [
    cluster(),
    sized("shop/web", 1, machineType, { policy: { approval: "disruptive" } }),
  ];
  await feed("apply --wait", ...files("e2-medium"));
  await world.byHand("SetNodePoolSize", { name: WEB, nodeCount: 4 });
  await feed("apply --wait", ...files("e2-standard-4"));
  const { id } = (await feed("plan -o json", ...files("e2-standard-4"))).json();
  const { code, err } = await gker(`approve shop --plan ${id} --wait`);
  expect([code, world.live(WEB)]).toMatchObject([4, { initialNodeCount: 4, config: { machineType: "e2-standard-4" } }]);
  expect(err).toMatch(/only --repairs allows them:\n.*nodes lost: 9[^]*`gker approve shop\/web --repairs`/);
  expect((await gker("approve --all")).err).toContain("Nothing was approved.");
  expect([(await gker("approve shop/web --repairs --wait")).code, world.live(WEB).initialNodeCount]).toEqual([0, 1]);
});

test.each(["delete shop/web --yes", "forget shop/web", "forget --all", "delete shop --yes --policy onDelete=delete"])(
  "%s needs the owner of all that it touches",
  async (line) => {
    for (const flag of ["--owner gitops", "--take-over"]) {
      const { feed, gker, stored } = idleShell();
      await feed("apply", cluster());
      await feed("apply --owner gitops", pool());
      const before = await stored();
      for (const other of ["", "--owner ana"]) {
        const { code, err } = await gker(`${line} ${other}`);
        expect([code, err]).toEqual([1, expect.stringContaining("shop/web belongs to the owner gitops")]);
      }
      expect(await stored()).toEqual(before);
      expect((await gker(`${line} ${flag}`)).code).toBe(0);
      expect((await stored())[WEB]).not.toEqual(before[WEB]);
    }
  },
);

test.each([
  ["--until 2026-03-01", "which has passed"],
  ["--from 2026-04-02 --until 2026-04-01", "before it begins"],
  ["--until soon", "Write a time"],
  ["--until 2026-04-01 --for 2h", "cannot be used with"],
])("pause %s is refused", async (flags, words) => {
  const { code, err } = await idleShell().gker(`pause --all ${flags}`);
  expect([code, err]).toEqual([1, expect.stringContaining(words)]);
});

test("where only a repair waits, the command at the end of describe is one that approves it", async () => {
  const { feed, gker, world } = worldShell();
  await feed("apply --wait", cluster(), sized("shop/web", 1, "e2-medium"));
  await world.advance(MINUTE);
  await world.byHand("SetNodePoolSize", { name: WEB, nodeCount: 9 });
  await world.advance(5 * MINUTE);
  const [, command = ""] = /undoes a change by hand, .*: gker (.*)/.exec((await gker("describe shop")).out) ?? [];
  expect((await gker(`${command} --wait`)).code).toBe(0);
  expect(world.live(WEB).initialNodeCount).toBe(1);
});

test("--for counts from --from, and describe shows the freeze", async () => {
  const { feed, gker } = idleShell();
  await feed("apply", cluster());
  await gker("pause shop --disruptive --from 2026-11-27T08:00+01:00 --for 2h");
  expect((await gker("describe shop")).out).toContain(
    "for disruptive steps from 2026-11-27T07:00:00Z until 2026-11-27T09:00:00Z",
  );
});

test("an export restores an empty store with no write, and no advice sends a parked change everywhere", async () => {
  const { feed, gker, world, loseStore } = worldShell();
  const names = ["a", "b", "c", "d"];
  const named = (kind: string, name: string, spec: object) => ({
    apiVersion: "gke-reconciler/v1",
    kind,
    metadata: { name },
    spec,
  });
  const rule = named("Rule", "any", { kind: "Cluster", require: "true", message: "Never." });
  const strategy = named("RolloutStrategy", "default", { waves: [{ name: "all", approval: true }] });
  const web = (name: string, spot: boolean, nodeCount = 1) =>
    pool(`${name}/web`, { policy: { replace: "createFirst" }, spec: { nodeCount, config: { spot } } });
  const fleet = (spot: boolean, nodeCount?: number) =>
    names.flatMap((name) => [cluster(name), web(name, spot, nodeCount)]);
  for (const spot of [false, true]) await feed("apply --owner git --wait", ...fleet(spot), pool("a/old"));
  await feed("apply --owner git", strategy, rule);
  await feed("apply --owner git --prune", ...fleet(true, 2));
  await gker("pause b");
  await world.advance(MINUTE);

  const { err } = await gker("export");
  for (const words of [
    "--strategies",
    "--rules",
    "owners: git",
    "approval: a/old",
    "pauses of b",
    "What rollouts hold",
  ])
    expect(err).toContain(words);
  const exported = await gker("export --strategies --rules");
  expect(exported.err).not.toContain("--strategies");
  loseStore();
  const restored = await gker("apply -f - --owner git --wait", { stdin: exported.out });
  await world.advance(HOUR);
  expect([restored.code, world.writes()]).toEqual([4, []]);
  expect(restored.out).toMatch(/rolloutStrategies\/default created[^]*rules\/any created/);
  expect(restored.err).toContain("Approve one cluster at a time");
  expect(restored.err).not.toMatch(/approve (--all|-l|a b)/);
  await gker("approve a --wait");
  expect(world.accepted()).toEqual([expect.stringMatching(/^SetNodePoolSize a\/web-[0-9a-f]{4}$/)]);
});
