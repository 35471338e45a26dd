/** `npm run demo`: the console on a simulated fleet, in a folder that is removed afterwards. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { hostContext } from "../io/host.ts";
import { interrupted, onStack, startConsole } from "../session/console.ts";
import { startStack } from "../../infra/local/stack.ts";
import { playStory } from "./story.ts";

const SPEED = 120;
const PATIENCE = 5 * 60_000;

const context = hostContext();
const interrupt = context.catchInterrupt();
const folder = mkdtempSync(join(tmpdir(), "gker-demo-"));
const stack = await startStack({ stateDir: folder, backend: "embedded", speed: SPEED, log: () => {} });

async function until(holds: () => Promise<boolean>): Promise<void> {
  const signal = AbortSignal.any([interrupt, AbortSignal.timeout(PATIENCE)]);
  while (!(await holds())) await setTimeout(200, undefined, { signal });
}

try {
  context.terminal.say("Creating a simulated fleet, and letting things happen to it. This takes about half a minute.");
  await playStory({ ports: { ...stack, clock: context.clock }, simulator: stack.simulator, until });
  const own = { ...onStack(stack), user: "you", target: "a demo fleet (simulated GKE)" };
  const running = await startConsole(context, { names: [] }, { kind: "local", folder }, own);
  context.terminal.say(`Open this address. GKE is simulated at ${SPEED} times its speed, and Ctrl-C stops the demo.`);
  context.terminal.print(running.url);
  await interrupted(interrupt);
  await running.close();
} catch (error) {
  if (!interrupt.aborted) throw error;
} finally {
  await stack.close();
  rmSync(folder, { recursive: true, force: true });
}
