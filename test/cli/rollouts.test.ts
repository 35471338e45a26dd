import { describe, expect, test } from "vitest";
import { plainText } from "../../cli/io/terminal.ts";
import { rolloutLines } from "../../cli/render/rollout.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import { MINUTE, SECOND } from "../support/world.ts";
import { cluster, PARENT, pool, shell } from "./shell.ts";
import { worldShell } from "./world-shell.ts";

const CANARY = { name: "canary", selector: { env: "canary" }, soak: "10m" };
const CHECKS = [{ name: "errors", promql: 'errors{cluster="$(cluster)"}', max: 0.5 }];
const NAMES = ["canary", "east", "west"];

const strategy = (spec: object = {}, prod: object = {}) => ({
  apiVersion: "gke-reconciler/v1",
  kind: "RolloutStrategy",
  metadata: { name: "default" },
  spec: { waves: [CANARY, { name: "prod", ...prod }], ...spec },
});

const fleet = (release: string, more: Record<string, object> = {}) =>
  NAMES.map((name) =>
    cluster(name, { metadata: { labels: { env: name } }, spec: { resourceLabels: { release } }, ...more[name] }),
  );

const quickShell = () => worldShell({ poll: 10 * SECOND, simulator: { operationMs: 30 * SECOND } });

async function governed(...[spec, prod]: Parameters<typeof strategy>) {
  const tools = quickShell();
  await tools.given(strategy(spec, prod), ...fleet("v1"));
  tools.world.sim.setMetric("errors", 0);
  const releases = () => NAMES.map((name) => tools.world.live(`${PARENT}/clusters/${name}`).resourceLabels.release);
  const view = async (): Promise<RolloutView> => (await tools.gker("rollout status -o json")).json();
  return { ...tools, releases, view };
}

/** The command that a message suggests for a purpose. */
const suggested = (text: string, purpose: string) => new RegExp(`${purpose}:? \`gker (.*?)\``).exec(text)?.[1] ?? "";

describe("waiting", () => {
  test("apply --wait goes through the waves and the last soak", async () => {
    const { feed, gker, releases, view } = await governed({}, { soak: "15m" });
    const { code, err } = await feed("apply --wait -m second", ...fleet("v2"));
    const { id, phase } = await view();
    expect([code, phase, releases()]).toEqual([0, "Done", ["v2", "v2", "v2"]]);
    expect(err).toContain(`Started rollout ${id}, by the strategy default: canary (1), then prod (2).`);
    expect(err).toMatch(/wave prod has 1\dm.* of its soak left/);
    expect((await gker("rollout list")).out).toMatch(new RegExp(`${id} +default +Done +3/3 .* ana +second`));
  });

  test("it ends with 4 at a wave's approval, and the command that it gives goes on", async () => {
    const { feed, gker, releases } = await governed({}, { approval: true });
    const { code, err } = await feed("apply --wait --state .gker", ...fleet("v2"));
    expect([code, releases()]).toEqual([4, ["v2", "v1", "v1"]]);
    expect(err).not.toMatch(/`gker rollout \w+ \w+`/);
    expect((await gker("wait canary")).code).toBe(0);
    expect((await gker("wait west")).code).toBe(4);
    expect((await gker(`${suggested(err, "To go on")} --wait`)).code).toBe(0);
    expect(releases()).toEqual(["v2", "v2", "v2"]);
  });

  test("it ends with 4 at a cluster's own approval, and goes on just after that is given", async () => {
    const { feed, gker, releases } = await governed();
    const { code, err } = await feed("apply --wait", ...fleet("v2", { canary: { policy: { approval: "all" } } }));
    expect(code).toBe(4);
    expect(err).toContain("gker approve canary");
    expect((await gker("wait west")).code).toBe(4);
    await gker("approve canary");
    expect((await gker("wait west")).code).toBe(0);
    expect(releases()).toEqual(["v2", "v2", "v2"]);
  });

  test("a held cluster does not end it while its wave has another place", async () => {
    const { feed, releases } = await governed({}, { maxConcurrent: 2 });
    const { code } = await feed("apply --wait", ...fleet("v2", { east: { policy: { approval: "all" } } }));
    expect([code, releases()]).toEqual([4, ["v2", "v1", "v2"]]);
  });

  test("a wave whose clusters await approval is told the one command that gives it", async () => {
    const { feed, gker, releases } = await governed({}, { maxConcurrent: 2 });
    const guarded = { policy: { approval: "all" } };
    const { err } = await feed("apply --wait", ...fleet("v2", { east: guarded, west: guarded }));
    expect((await gker(suggested(err, "To approve all clusters of its wave"))).code).toBe(0);
    expect([(await gker("wait")).code, releases()]).toEqual([0, ["v2", "v2", "v2"]]);
  });

  test.each([
    ["To try again", 0, ["v2", "v2", "v2"]],
    ["To leave a cluster behind", 4, ["v1", "v1", "v1"]],
    ["To take it back", 1, ["v1", "v1", "v1"]],
  ])("it ends with 1 at a halt. %s, then wait exits %i", async (purpose, after, expected) => {
    const { feed, gker, world, releases } = await governed({ checks: CHECKS });
    await feed("apply", ...fleet("v2"));
    await world.advance(5 * MINUTE);
    world.sim.setMetric('cluster="canary"', 0.9);
    const { code, err } = await gker("wait");
    expect([code, releases()]).toEqual([1, ["v2", "v1", "v1"]]);
    expect(err).toMatch(/is Halted.*canary.*Check errors is 0.9/);
    expect((await gker("wait canary")).code).toBe(1);
    world.sim.setMetric('cluster="canary"', 0);
    expect((await gker(suggested(err, purpose))).code).toBe(0);
    expect([(await gker("wait")).code, releases()]).toEqual([after, expected]);
  });

  test("dev --exit-when-settled takes a strategy, divides its soak, and ends as wait does", async () => {
    const { feed } = shell();
    const dev = (release: string) =>
      feed("dev --speed 3000 --exit-when-settled -o json", strategy({}, { approval: true }), ...fleet(release));
    expect((await dev("v1")).code).toBe(0);
    const { code, err, json } = await dev("v2");
    expect([code, json().map(({ phase }: { phase: string }) => phase)]).toEqual([
      4,
      ["Synced", "Progressing", "Progressing"],
    ]);
    expect(err).toMatch(/rollout +Rollout \w+ is AwaitingApproval/);
  });

  test("a timeout leaves it going", async () => {
    const { feed, gker } = await governed();
    expect((await feed("apply --wait --timeout 5m", ...fleet("v2"))).code).toBe(3);
    const { code, err } = await gker("rollout status --wait --timeout 1m");
    expect(code).toBe(3);
    expect((await gker(suggested(err, "follow it with"))).out).toMatch(/is Soaking[^]*Wave prod: 2 Done[^]*is Done/);
  });
});

describe("the verbs", () => {
  test("status shows the waves and the soak, and promote ends that early", async () => {
    const { feed, gker, world, releases } = await governed();
    await feed("apply", ...fleet("v2"));
    await world.advance(5 * MINUTE);
    const { out } = await gker("rollout status");
    expect(out).toMatch(/canary +1\/1 +1 Done; \dm.* of its soak left.*\nprod +0\/2 +2 Queued/);
    expect(out).toContain('spec.resourceLabels.release: "v1" -> "v2", on canary, east, west  no disruption');
    expect(out).toContain("Next to start: east, in wave prod");
    await gker("rollout promote");
    await world.advance(4 * MINUTE);
    expect(releases()).toEqual(["v2", "v2", "v2"]);
  });

  test("pause --wait and undo --wait exit 0, where other waits exit 4 and 1", async () => {
    const { feed, gker, world, releases } = await governed();
    await feed("apply", ...fleet("v2"));
    while (world.sim.nextEventAt() === undefined) await world.advance(SECOND);
    expect((await gker("rollout pause --wait")).code).toBe(0);
    expect(world.sim.nextEventAt()).toBeUndefined();
    expect((await gker("wait")).code).toBe(4);
    const undone = await gker("rollout undo --wait -o json");
    expect([undone.code, undone.json().phase, releases()]).toEqual([0, "Undone", ["v1", "v1", "v1"]]);
    expect((await feed("apply --wait", ...fleet("v2"))).code).toBe(1);
    expect((await gker("rollout status --watch")).code).toBe(1);
    expect((await gker("rollout resume --wait")).code).toBe(0);
    expect(releases()).toEqual(["v2", "v2", "v2"]);
  });

  test("reverting the files after an undo starts no rollout, also for a field that was new", async () => {
    const { feed, gker, world } = await governed();
    const binaryAuthorization = { evaluationMode: "PROJECT_SINGLETON_POLICY_ENFORCE" };
    await feed("apply", ...fleet("v1").map((each) => ({ ...each, spec: { ...each.spec, binaryAuthorization } })));
    await world.advance(5 * MINUTE);
    await gker("rollout undo --wait");
    expect((await feed("apply --wait", ...fleet("v1"))).code).toBe(0);
    expect((await gker("rollout list -o json")).json()).toMatchObject([{ phase: "Undone" }]);
  });

  test("an undo names the cluster that is partly back, and what it left", async () => {
    const { feed, gker, world } = await governed();
    await feed("apply", ...fleet("v1"), pool("canary/web"), pool("east/web"));
    await world.advance(5 * MINUTE);
    const { out } = await gker("rollout undo --wait");
    expect(out).toMatch(/is Undone. It is only partly back on canary[^]*Progress: 0 of 1 back, 1 partly back/);
    expect(out).toMatch(/Not taken back:\n  web: the pool's creation .*, on canary/);
    expect((await gker("rollout list")).out).toMatch(/Undone +0 of 1 back, 1 partly back[^]*partly back on canary/);
  });

  test("an undo that GKE refuses on one cluster names it", async () => {
    const { feed, gker, world } = await governed();
    await feed("apply --wait", ...fleet("v2"));
    world.sim.injectFault({ rpc: "SetLabels", times: 1, code: 3, message: "No", resource: `${PARENT}/clusters/east` });
    expect((await gker("rollout undo --wait")).code).toBe(1);
    for (const verb of ["status", "list"]) {
      const { out } = await gker(`rollout ${verb}`);
      expect(out).toContain("2 of 3 back, 1 failed");
      expect(out).toContain("It could not go back on east in acme-prod");
    }
  });

  test("status gives a pool's values with their impact, and its checks with their time", async () => {
    const { feed, gker, world, view } = await governed({ checks: CHECKS });
    const web = (nodeCount: number) => pool("canary/web", { spec: { nodeCount } });
    await feed("apply --now --wait", web(3));
    await feed("apply", web(2));
    await world.advance(10 * MINUTE);
    expect((await gker("rollout status")).out).toContain("web: spec.nodeCount: 3 -> 2, on canary  ! removes nodes");
    const { waves, checkedAt, checksRunning } = await view();
    const resource = `${PARENT}/clusters/canary/nodePools/web`;
    expect(waves[0]?.clusters[0]?.values).toEqual([{ resource, path: "nodeCount", from: 3, to: 2 }]);
    expect([checksRunning, world.now() - Date.parse(checkedAt ?? "") <= MINUTE]).toEqual([true, true]);

    await gker("rollout pause");
    await world.advance(10 * MINUTE);
    expect((await gker("rollout status")).out).toContain(
      `Checks are not running. They last gave, at ${checkedAt}:\n  errors: passed on 1`,
    );
  });

  test("--watch -o json prints each state, through a pause, until Ctrl-C", async () => {
    const { feed, gker, world } = await governed();
    await feed("apply", ...fleet("v2"));
    const stop = new AbortController();
    const acts = [() => gker("rollout pause"), () => gker("rollout resume"), async () => stop.abort()];
    const sleep = async () => (await acts.shift()?.(), world.advance(MINUTE));
    const { code, out } = await gker("rollout status --watch -o json", { sleep, catchInterrupt: () => stop.signal });
    expect(code).toBe(0);
    expect(out).toMatch(/^  "phase": "Paused"[^]*^  "phase": "(Running|Soaking)"/m);
  });

  test("several clusters can be skipped at once", async () => {
    const { feed, gker, releases } = await governed();
    await feed("apply", ...fleet("v2"));
    expect((await gker("rollout skip --cluster east --cluster west --wait")).code).toBe(0);
    expect(releases()).toEqual(["v2", "v1", "v1"]);
    expect(await gker("wait east")).toMatchObject({ code: 4, err: expect.stringContaining("skipped by a rollout") });
  });

  test.each([
    ["rollout status", "There has been no rollout"],
    ["rollout undo 12345678", "There is no rollout 12345678"],
    ["rollout skip", "--cluster"],
    ["rollout pasue", "Did you mean pause?"],
    ["rollout", "promote"],
  ])("%s is refused", async (line, message) => {
    expect(await quickShell().gker(line)).toMatchObject({ code: 1, out: "", err: expect.stringContaining(message) });
  });

  test("the status of 1,000 clusters is short, and names what needs a person first", () => {
    const clusters = Array.from({ length: 1000 }, (_, index) => ({
      resource: `${PARENT}/clusters/c${index}`,
      phase: index === 99 ? ("Failed" as const) : index < 100 ? ("Updating" as const) : ("Queued" as const),
      held: index === 98,
      message: "",
      changes: [`spec.resourceLabels.own-${index}`],
      values: [{ resource: "", path: `resourceLabels.own-${index}`, from: null, to: "x" }],
      impacts: [index === 500 ? ("deletes" as const) : ("none" as const)],
    }));
    const rollout = { id: "a", strategy: "s", message: "", author: "ana", createdAt: "", waitingFor: "" };
    const view = { ...rollout, phase: "Running" as const, waves: [{ name: "all", maxConcurrent: 100, clusters }] };
    const lines = rolloutLines(view, 0).map(plainText);
    expect(lines.length).toBeLessThan(45);
    expect(lines.join("\n")).toMatch(/1 Failed, 99 Updating, 900 Queued[^]*MESSAGE\nc99 .*\nc98 [^]*980 clusters not/);
    expect(lines.join("\n")).toMatch(/Changes:\n.*own-500.*! deletes/);
    expect(rolloutLines(view, 0, true).length).toBeGreaterThan(2000);
  });
});

describe("plan and apply", () => {
  test("plan shows the waves, and --now has none", async () => {
    const { feed, gker, releases } = await governed({}, { approval: true });
    for (const format of ["text", "markdown"]) {
      const { out } = await feed(`plan -o ${format}`, ...fleet("v2"));
      expect(out).toContain("[waits: WaitingForWave]");
      expect(out).toContain("wave canary: 1 cluster, then a soak of 10m (canary)");
      expect(out).toContain("wave prod: 2 clusters, 1 at a time, after approval (east, west)");
    }
    const plan = (await feed("plan -o json", ...fleet("v2"))).json();
    expect(Object.keys(plan)).toEqual(["id", "steps", "problems", "notes", "documents", "rollouts"]);
    expect(plan.rollouts).toMatchObject([{ strategy: "default", waves: [{ name: "canary" }, { name: "prod" }] }]);
    expect((await feed("plan --now", ...fleet("v2"))).out).not.toMatch(/wave/i);
    expect((await feed("apply --now --wait", ...fleet("v2"))).code).toBe(0);
    expect([releases(), (await gker("rollout list -o json")).json()]).toEqual([["v2", "v2", "v2"], []]);
  });

  test("plan warns of an empty wave, and lists what is taken over", async () => {
    const { feed, view } = await governed();
    await feed("apply", ...fleet("v2").slice(1));
    const { out, err } = await feed("plan", ...fleet("v3").slice(1));
    expect(err).toContain("warning: Wave canary of the strategy default has no cluster");
    expect(out).toContain("! wave canary is empty");
    expect(out).toContain(
      `takes over from rollout ${(await view()).id}:\n      spec.resourceLabels.release, on east, west`,
    );
  });

  test("a strategy is planned, applied, exported and forgotten, but only by its name", async () => {
    const { feed, gker } = quickShell();
    const [resource, changed] = ["rolloutStrategies/default", strategy({ deadline: "2h" })];
    expect((await feed("validate", changed)).out).toContain("1 rollout strategy");
    expect((await feed("convert -o json", changed)).json()).toEqual([changed]);
    expect((await feed("plan", strategy())).out).toContain(`+ store ${resource}`);
    expect(await feed("apply --owner ops --wait", strategy(), ...fleet("v1"))).toMatchObject({
      code: 0,
      out: expect.stringContaining(`${resource} created`),
    });
    expect((await feed("plan --changed --detailed-exitcode", strategy())).code).toBe(0);
    const plan = await feed("plan --changed --detailed-exitcode -o json", changed);
    expect([plan.code, plan.json().documents]).toEqual([
      2,
      [{ resource, changes: [{ path: "spec.deadline", from: null, to: "2h" }] }],
    ]);
    expect((await feed("apply", changed)).err).toContain(`${resource} belongs to the owner ops`);
    expect((await gker("export")).out).not.toContain("RolloutStrategy");
    expect((await gker(`export ${resource} east -o json`)).json()).toMatchObject([strategy(), { kind: "Cluster" }]);
    expect((await gker("forget east rolloutStrategies/defualt")).err).toContain(`Did you mean ${resource}?`);
    expect((await gker("forget --all --owner ops -o json")).json()).toHaveLength(3);
    expect((await gker(`forget ${resource}`)).err).toContain(`${resource} belongs to the owner ops`);
    expect((await gker(`forget ${resource} --owner ops`)).out).toBe(`${resource} forgotten\n`);
    expect((await gker(`export ${resource}`)).code).toBe(1);
  });
});

describe("with no strategy", () => {
  const pools = (machineType: string, count = 4, more = {}) =>
    ["a", "b", "c", "d"]
      .slice(0, count)
      .flatMap((name) => [
        cluster(name),
        pool(`${name}/web`, { spec: { nodeCount: 1, config: { machineType } }, ...more }),
      ]);

  test("apply and approve say when they disrupt more than three clusters at once", async () => {
    const { feed, gker, given, world } = quickShell();
    await given(...pools("e2-small"));
    expect((await feed("apply --wait", ...pools("e2-medium", 3))).err).not.toContain("at once");
    expect((await feed("apply --wait", ...pools("e2-standard-2"))).err).toContain("This disrupts 4 clusters at once");
    const guarded = pools("e2-standard-4", 4, { policy: { approval: "disruptive" } });
    expect((await feed("apply", ...guarded)).err).not.toContain("at once");
    expect((await gker("approve --all")).err).toContain("This disrupts 4 clusters at once: a, b, c and 1 more");
    await world.settle();
    expect((await feed("apply", strategy(), ...pools("e2-small"))).err).not.toContain("at once");
  });

  test("an upgrade that deprecated APIs hold does not count as a disruption", async () => {
    const { feed, given, world } = quickShell();
    const names = ["a", "b", "c", "d"];
    const at = (version: string, policy = {}) => names.map((name) => cluster(name, { spec: { version }, policy }));
    await given(...at("1.34"));
    for (const name of names) {
      const resource = `${PARENT}/clusters/${name}`;
      world.sim.reportDeprecation({ resource, removedIn: "1.35", api: "/apis/old", userAgent: "cron/v1" });
    }
    const held = await feed("apply", ...at("1.35", { deprecatedApis: "hold" }));
    expect([held.code, held.err]).toEqual([0, expect.not.stringContaining("at once")]);
    expect((await feed("apply", ...at("1.35.0"))).err).toContain("This disrupts 4 clusters at once");
  });

  test("apply succeeds without GKE, and does not ask it about harmless changes", async () => {
    const { gker, given } = quickShell();
    await given(...pools("e2-small"));
    const offline = (manifests: object[]) =>
      gker("apply -f -", { stdin: JSON.stringify(manifests), connectGke: () => Promise.reject(new Error("no")) });
    const labelled = ["a", "b", "c", "d"].map((name) => cluster(name, { spec: { resourceLabels: { team: "x" } } }));
    expect((await offline(labelled)).err).not.toContain("at once");
    expect(await offline(pools("e2-medium"))).toMatchObject({ code: 0, err: expect.stringContaining("may disrupt 4") });
  });
});
