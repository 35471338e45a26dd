/** What status and `--wait` say once a rollout has been undone, and git still has its change. */
import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../support/world.ts";
import { cluster, PARENT, pool } from "./shell.ts";
import { worldShell } from "./world-shell.ts";

const STRATEGY = {
  apiVersion: "gke-reconciler/v1",
  kind: "RolloutStrategy",
  metadata: { name: "default" },
  spec: { waves: [{ name: "canary", selector: { env: "canary" }, soak: "3h" }, { name: "prod" }] },
};

interface Files {
  spec?: object;
  web?: object;
  policy?: object;
  batch?: Record<string, string>;
}

const filesOf = (name: string, { spec, web, policy = {}, batch }: Files) => [
  cluster(name, { metadata: { labels: { env: name } }, spec: { version: "1.34", ...spec } }),
  pool(`${name}/web`, { spec: { nodeCount: 1, ...web }, policy }),
  ...(batch ? [pool(`${name}/batch`, batch)] : []),
];

/** The change reaches the canary, and is undone. */
async function undone(before: Files, after: Files, names = ["canary"]) {
  const tools = worldShell({ poll: 10 * SECOND, simulator: { operationMs: 30 * SECOND } });
  await tools.given(STRATEGY, ...names.flatMap((name) => filesOf(name, before)));
  await tools.feed("apply", ...names.flatMap((name) => filesOf(name, after)));
  await tools.world.advance(20 * MINUTE);
  expect((await tools.gker("rollout undo --wait -o json")).json().phase).toBe("Undone");
  return tools;
}

const small = { config: { machineType: "e2-small" } };

test.each<[string, Files, Files]>([
  ["an upgrade that stays", {}, { spec: { version: "1.35" } }],
  ["an added pool that stays", {}, { batch: {} }],
  ["a deleted pool", { batch: {} }, { batch: { state: "absent" } }],
  ["a field that GKE cannot switch off", {}, { spec: { networkConfig: { enableL4ilbSubsetting: true } } }],
  ["a field that is no longer managed", { web: small }, {}],
  ["a value that GKE had already", {}, { web: { config: { machineType: "e2-medium" } } }],
])("GKE matches git after the undo of %s, so an unrelated merge exits 0", async (_, before, after) => {
  const { feed, gker } = await undone(before, after);
  expect((await gker("wait")).code).toBe(0);
  expect((await feed("apply --wait", ...filesOf("canary", after), cluster("other"))).code).toBe(0);
});

test("only the clusters that differ from git fail a wait", async () => {
  const { gker } = await undone({}, { spec: { version: "1.35" } }, ["canary", "east"]);
  const codes = [await gker("wait canary"), await gker("wait east"), await gker("wait")].map(({ code }) => code);
  expect(codes).toEqual([0, 1, 1]);
});

test("a path that is ignored after its undo is no drift", async () => {
  const { feed, gker, world } = await undone({}, { web: small });
  expect((await gker("wait")).code).toBe(1);
  const ignoring = filesOf("canary", { web: small, policy: { ignore: ["config.machineType"] } });
  expect((await feed("apply --wait", ...ignoring)).code).toBe(0);
  expect(await world.phases()).toEqual({ canary: "Synced", "canary/web": "Synced" });
});

describe("an upgrade that git reverts", () => {
  const at = (version: string, nodeCount = 1) => ({ spec: { version }, web: { version, nodeCount } });
  const files = (canary: Files, east: Files = at("1.34")) => [...filesOf("canary", canary), ...filesOf("east", east)];

  /** An older rollout still soaks when the upgrade reaches the canary. */
  async function upgraded() {
    const tools = worldShell({ poll: 10 * SECOND, simulator: { operationMs: 30 * SECOND } });
    const start = async (...documents: object[]) =>
      /Started rollout (\w+)/.exec((await tools.feed("apply", ...documents)).err)![1]!;
    await tools.given(STRATEGY, ...files(at("1.34")));
    const resize = await start(...files(at("1.34", 2)));
    await tools.world.advance(10 * MINUTE);
    const upgrade = await start(...files(at("1.35", 2), at("1.35")));
    await tools.world.advance(20 * MINUTE);
    return { ...tools, resize, upgrade };
  }

  test("is named by the apply, and no other rollout is undone in its place", async () => {
    const { feed, gker, world, resize, upgrade } = await upgraded();
    expect((await gker("rollout undo --yes")).err).toMatch(`${resize}  Soaking`);
    const undo = `rollout undo ${upgrade} --versions`;
    expect((await feed("apply", ...files(at("1.34", 2)))).err).toContain(undo);
    await world.advance(MINUTE);
    expect((await gker("rollout status")).err).toContain(`Not finished yet: ${resize} (Soaking)`);
    expect(await gker("rollout undo --versions --yes")).toMatchObject({
      code: 1,
      err: expect.stringContaining(`Rollout ${resize} changes no version`),
    });
    expect((await gker(`${undo} --dry-run`)).err).toContain(`Undo rollout ${upgrade}.`);
    await gker(`${undo} --yes --wait`);
    expect(world.live(`${PARENT}/clusters/canary/nodePools/web`)).toMatchObject({
      version: expect.stringMatching(/^1\.34/),
      initialNodeCount: 2,
    });
  });

  test("is noted in the plan only where a version can still go back", async () => {
    const { feed, gker, upgrade } = await upgraded();
    const noted = async () =>
      (await feed("plan -o json", ...files(at("1.34", 2))))
        .json()
        .notes.filter(({ message }) => message.includes("--versions"))
        .map(({ resource }) => resource.split("/clusters/")[1]);
    expect(await noted()).toEqual(["canary/nodePools/web"]);
    await gker(`rollout undo ${upgrade} --versions --yes --wait`);
    expect(await noted()).toEqual([]);
    expect((await feed("apply", ...files(at("1.34", 2)))).err).not.toContain("--versions");
  });
});
