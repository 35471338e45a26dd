// `npm start`: a short tour on a local stack, made of the real commands.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../shared/api/core/errors.ts";
import { getAt, listOf, objectOf, textOf } from "../shared/api/core/values.ts";
import { startStack } from "../infra/local/stack.ts";
import type { Json, JsonObject } from "../shared/spec/json.ts";
import { pinnedToWeb } from "./fleet-demo/pods.ts";
import { type Context, DEFAULT_STATE, DEMO_PROJECT, EXIT } from "./io/context.ts";
import { hostContext } from "./io/host.ts";
import { run } from "./program.ts";
import { logLines } from "./render/log.ts";
import { styled } from "./io/terminal.ts";

const EXAMPLES = fileURLToPath(new URL("../examples", import.meta.url));
const SHOP = `/v1/projects/${DEMO_PROJECT}/locations/us-central1/clusters/shop`;
const ANALYTICS = `/v1/projects/${DEMO_PROJECT}/locations/europe-west1/clusters/analytics`;
const SPEED = 120;
const PATIENCE = 30_000;

const STRATEGY = `apiVersion: gke-reconciler/v1
kind: RolloutStrategy
metadata: {name: default}
spec:
  waves:
    - {name: canary, selector: {wave: "1"}, soak: 1h}
    - {name: production}
  checks:
    - {name: errors, promql: 'sum(rate(http_errors{cluster="$(cluster)"}[5m]))', max: 0.5}
  onFailure: undo`;

/** Native manifests and Config Connector's spell this field alike. */
const BAD_CHANGE = "  binaryAuthorization: {evaluationMode: PROJECT_SINGLETON_POLICY_ENFORCE}\n";

interface Tour {
  context: Context;
  /** The simulator's REST API. */
  rest(path: string, body?: JsonObject): Promise<Json>;
}

const heading = ({ context }: Tour, text: string): void => context.terminal.print("", [styled("bold", text)]);

async function gker({ context }: Tour, ...argv: string[]): Promise<void> {
  context.terminal.print([styled("cyan", `$ gker ${argv.join(" ")}`)]);
  const code = await run(context, argv);
  if (code !== EXIT.done) throw new Error(`gker ${argv[0]} exited with ${code}`);
}

const liveLabels = async (tour: Tour): Promise<JsonObject> => objectOf(getAt(await tour.rest(SHOP), "resourceLabels"));

async function until({ context }: Tour, what: string, isOver: () => Promise<boolean>): Promise<void> {
  const deadline = context.clock.now() + PATIENCE;
  while (!(await isOver())) {
    context.catchInterrupt().throwIfAborted();
    if (context.clock.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await context.sleep(50);
  }
}

/** Waits as `gker wait` does, and gives its exit code. The reconciler's log already shows the progress. */
function wait({ context }: Tour): Promise<number> {
  const terminal = { ...context.terminal, print: () => {}, say: () => {}, flash: () => {} };
  return run({ ...context, terminal }, ["wait", "--timeout", `${PATIENCE}ms`]);
}

async function settle(tour: Tour, expected: number = EXIT.done): Promise<void> {
  const code = await wait(tour);
  if (code !== expected) throw new Error(`the examples did not converge: gker wait exited with ${code}`);
}

async function create(tour: Tour, files: string[]): Promise<void> {
  heading(tour, "1. Declare the clusters of examples/.");
  await gker(tour, "apply", ...files.flatMap((file) => ["-f", file]));
  await settle(tour);
}

async function strandPods(tour: Tour): Promise<void> {
  const { cwd, terminal } = tour.context;
  heading(
    tour,
    "2. Move the pool web to Spot machines. That takes a new pool, and six pods select the old one by name.",
  );
  const resource = SHOP.slice("/v1/".length);
  const zones = listOf(getAt(await tour.rest(SHOP), "locations")).map(textOf);
  await tour.rest("/_sim/workloads", { resource, items: pinnedToWeb("shop", "checkout", zones) });
  const file = join(cwd, "shop.yaml");
  const original = readFileSync(file, "utf8");
  writeFileSync(file, original.replace("{machineType: e2-standard-4}", "{machineType: e2-standard-4, spot: true}"));
  await gker(tour, "plan", "-f", "shop.yaml");
  terminal.print("Someone merges it all the same.");
  await gker(tour, "apply", "-f", "shop.yaml");
  await settle(tour, EXIT.held);
  const pools = listOf(getAt(await tour.rest(SHOP), "nodePools")).map((pool) => textOf(getAt(pool, "name")));
  terminal.print(`Stopped: GKE still has just ${pools.join(" and ")}. The file is reverted:`);
  writeFileSync(file, original);
  await gker(tour, "apply", "-f", "shop.yaml");
  await settle(tour);
}

async function conflict(tour: Tour): Promise<void> {
  const { cwd, terminal } = tour.context;
  heading(tour, "3. Change a label. The simulator is told to refuse the first call with a fingerprint conflict.");
  const message = "Labels could not be set due to fingerprint mismatch; try again with the proper fingerprint";
  await tour.rest("/_sim/faults", { rpc: "SetLabels", times: 1, code: 9, message });
  const file = join(cwd, "shop.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("team: shop", "team: checkout"));
  await gker(tour, "plan", "-f", "shop.yaml");
  await gker(tour, "apply", "-f", "shop.yaml");
  await settle(tour);
  const calls = listOf(await tour.rest("/_sim/calls")).filter((call) => getAt(call, "rpc") === "SetLabels");
  const accepted = calls.filter((call) => getAt(call, "code") === 0).length;
  terminal.print(`GKE saw ${calls.length} SetLabels calls: ${calls.length - accepted} refused, ${accepted} accepted.`);
}

async function handEdit(tour: Tour): Promise<void> {
  heading(tour, "4. Someone sets team=oops by hand, and adds cost-center=42. The audit log wakes the reconciler.");
  const live = objectOf(await tour.rest(SHOP));
  const resourceLabels = { ...objectOf(live.resourceLabels), team: "oops", "cost-center": "42" };
  const operation = await tour.rest(`${SHOP}:setResourceLabels`, {
    resourceLabels,
    labelFingerprint: live.labelFingerprint,
  });
  tour.context.terminal.print(`GKE took the edit as ${JSON.stringify(getAt(operation, "name"))}.`);
  await until(tour, "the repair", async () => {
    const labels = await liveLabels(tour);
    return labels["cost-center"] === "42" && labels.team === "checkout";
  });
  await settle(tour);
  tour.context.terminal.print("Repaired: team=checkout is back. cost-center=42 stays, since no spec declares it.");
}

async function emergencyFix(tour: Tour): Promise<void> {
  const { cwd, terminal } = tour.context;
  const size = async (): Promise<Json | undefined> =>
    getAt(await tour.rest(`${SHOP}/nodePools/web`), "initialNodeCount");
  const isHeld = async (): Promise<boolean> => (await wait(tour)) === EXIT.held;
  heading(tour, "5. At 3 a.m., someone on call grows the pool web from 2 to 6 nodes in each zone.");
  await tour.rest(`${SHOP}/nodePools/web:setSize`, { nodeCount: 6 });
  await until(tour, "the reconciler to see the change", isHeld);
  terminal.print(`Kept: GKE still has ${JSON.stringify(await size())}. In the morning, that line goes into the file:`);
  const file = join(cwd, "shop.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("nodeCount: 2", "nodeCount: 6"));
  await gker(tour, "apply", "-f", "shop.yaml");
  await settle(tour);
}

async function rollOut(tour: Tour, files: string[]): Promise<void> {
  const { cwd, terminal } = tour.context;
  const input = files.flatMap((file) => ["-f", file]);
  const originals = files.map((file) => [join(cwd, file), readFileSync(join(cwd, file), "utf8")] as const);
  const enforces = async (cluster: string): Promise<boolean> =>
    getAt(await tour.rest(cluster), "binaryAuthorization.evaluationMode") === "PROJECT_SINGLETON_POLICY_ENFORCE";
  const writesToShop = async (): Promise<number> =>
    listOf(await tour.rest("/_sim/calls")).filter(
      (call) => getAt(call, "write") === true && SHOP.endsWith(textOf(getAt(call, "resource"))),
    ).length;

  heading(
    tour,
    "6. A bad change: both clusters are to refuse unsigned images. With this strategy, analytics goes first.",
  );
  terminal.print(...STRATEGY.split("\n").map((line) => [styled("dim", `  ${line}`)]));
  writeFileSync(join(cwd, "rollout.yaml"), STRATEGY);
  for (const [file, text] of originals) writeFileSync(file, text.replace("\nspec:\n", `\nspec:\n${BAD_CHANGE}`));
  await tour.rest("/_sim/metrics", { contains: "http_errors", value: 0 });
  const before = await writesToShop();
  await gker(tour, "apply", "-f", "rollout.yaml", ...input);
  await until(tour, "the canary", () => enforces(ANALYTICS));
  terminal.print("The canary has the change, and the simulator is told to report errors there.");
  await tour.rest("/_sim/metrics", { contains: 'cluster="analytics"', value: 0.9 });
  await settle(tour, EXIT.failed);
  await gker(tour, "rollout", "status");
  const canary = (await enforces(ANALYTICS)) ? "still has the change" : "is back on its old value";
  terminal.print(
    "",
    `In GKE, the canary ${canary}, and production got ${(await writesToShop()) - before} writes. The files are reverted:`,
  );
  for (const [file, text] of originals) writeFileSync(file, text);
  await gker(tour, "apply", ...input);
  await settle(tour);
}

async function show(tour: Tour, files: string[]): Promise<void> {
  const { terminal } = tour.context;
  terminal.print([styled("bold", "GKE is simulated here"), `, at ${SPEED} times its speed. No cloud account is used.`]);
  await create(tour, files);
  await strandPods(tour);
  await conflict(tour);
  await handEdit(tour);
  await emergencyFix(tour);
  await rollOut(tour, files);
  heading(tour, "7. The result.");
  await gker(tour, "get");
  heading(tour, "That was simulated GKE, in a folder that is now removed. Next:");
  terminal.print(
    "  npm run -s gker -- dev -f examples/shop.yaml   keep a local stack running",
    "  npm run -s gker -- describe shop               look at it, from another terminal",
    "  npm run -s gker -- plan -f YOUR_MANIFESTS      read real GKE on your own credentials, if there is no .gker here",
    "  npm run -s gker -- --help",
  );
}

async function main(host: Context, cwd: string): Promise<void> {
  const interrupt = host.catchInterrupt();
  const terminal = { ...host.terminal, say: host.terminal.print };
  // With no environment, the commands can select nothing but the stack in this folder.
  const context: Context = { ...host, terminal, cwd, env: {}, catchInterrupt: () => interrupt };
  const files = readdirSync(EXAMPLES).filter((name) => name.endsWith(".yaml"));
  for (const file of files) writeFileSync(join(cwd, file), readFileSync(join(EXAMPLES, file)));
  const stack = await startStack({
    stateDir: join(cwd, DEFAULT_STATE),
    backend: "embedded",
    speed: SPEED,
    log: (entry) => terminal.print(...logLines(entry, Date.now())),
  });
  async function rest(path: string, body?: JsonObject): Promise<Json> {
    const post = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(`${stack.restUrl}${path}`, post);
    if (!response.ok) throw new Error(`the simulator refused ${path}: ${await response.text()}`);
    return JSON.parse(await response.text());
  }
  try {
    await show({ context, rest }, files.sort());
  } finally {
    await stack.close();
  }
}

const host = hostContext();
const folder = mkdtempSync(join(tmpdir(), "gker-demo-"));
try {
  await main(host, folder);
} catch (error) {
  host.terminal.say([styled("red", "The tour stopped: "), messageOf(error)]);
  process.exitCode = EXIT.failed;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
