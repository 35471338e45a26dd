import { resolve } from "node:path";
import { type Stack, startStack } from "../../infra/local/stack.ts";
import { applySpecs } from "../../shared/api/specs/apply.ts";
import { byCluster, resourcesOf } from "../../shared/api/core/names.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import { readAllSpecs } from "../../shared/api/status/select.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import {
  type Args,
  type Context,
  DEFAULT_STATE,
  DEMO_PROJECT,
  EXIT,
  Failure,
  type Installation,
} from "../io/context.ts";
import { readLive } from "../io/files.ts";
import { announce, commandFor, type Session } from "../session/installation.ts";
import { loadManifests } from "../session/manifests.ts";
import { printResult, wantsData } from "../render/data.ts";
import { logLines } from "../render/log.ts";
import { statusData } from "../render/status.ts";
import { styled } from "../io/terminal.ts";
import { afterDev, waitFor } from "../session/waiting.ts";
import { displayNames } from "../../shared/api/core/display-names.ts";
import { announceRollouts, prepareInput } from "../session/applying.ts";
import { interrupted, onStack, startConsole } from "../session/console.ts";
import { printReport } from "../session/report.ts";
import { enforceRules } from "../session/rules.ts";

/** At this speed, an operation that takes GKE a minute takes a second. */
const DEFAULT_SPEED = 60;

async function readSeed(context: Context, args: Args): Promise<JsonObject[] | undefined> {
  if (args.live === undefined) return undefined;
  const project = args.project ?? DEMO_PROJECT;
  const { clusters } = await readLive(context, args.live, (saved) => savedGke(saved, { project }));
  // The simulator takes a cluster's project from this link, which a file may lack or give as a number.
  return [...clusters].map(([name, live]) => ({ ...live, selfLink: `https://container.googleapis.com/v1/${name}` }));
}

async function settle(context: Context, args: Args, session: Session, started: RolloutView[]): Promise<number> {
  const resources = resourcesOf(byCluster(await readAllSpecs(session.store)));
  const { code, statuses } = await waitFor(context, args, session, resources, { quiet: true, started });
  await printResult(context, args, statuses.map(statusData), []);
  return code;
}

async function serve(context: Context, args: Args, session: Session, stack: Stack): Promise<number> {
  const running = await startConsole(context, args, session.installation, { ...onStack(stack), port: 0 });
  context.terminal.say(`The console is at ${running.url}`);
  context.terminal.say(`Ready. In another terminal, try \`${commandFor(args, "get")}\`. Ctrl-C stops the stack.`);
  await interrupted(context.catchInterrupt());
  context.terminal.say(`Stopping. ${afterDev(args)}`);
  await running.close();
  return EXIT.done;
}

export async function dev(context: Context, given: Args): Promise<number> {
  // Without --state, GKER_HOST_PROJECT would send the commands that are suggested here to that deployment.
  const args = context.env.GKER_HOST_PROJECT ? { state: DEFAULT_STATE, ...given } : given;
  const { terminal, clock } = context;
  if (args.hostProject !== undefined) throw new Failure("dev runs only on this machine, and takes no --host-project.");
  const installation: Installation = { kind: "local", folder: resolve(context.cwd, args.state ?? DEFAULT_STATE) };
  const manifests = args.file
    ? await loadManifests(context, args, installation)
    : { documents: [], strategies: [], rules: [], gaps: [], managed: [] };
  const displayName = displayNames(resourcesOf(manifests.documents));
  const speed = args.speed ?? DEFAULT_SPEED;
  const live = await readSeed(context, args);
  const interrupt = context.catchInterrupt();
  const stack = await startStack({
    stateDir: installation.folder,
    backend: args.backend ?? "embedded",
    port: args.port,
    speed,
    live,
    notify: args.notify,
    log: (entry) => logLines(entry, clock.now(), displayName).forEach((line) => terminal.say(line)),
  });
  try {
    const session: Session = { store: stack.store, queue: stack.queue, clock, installation };
    terminal.say([
      styled("bold", "GKE is simulated"),
      `, at ${speed} times its speed. Its REST API is ${stack.restUrl}`,
    ]);
    announce(context, session);
    resourcesOf(await readAllSpecs(session.store)).forEach(displayName);
    // With -o, standard output carries the final status and nothing else.
    const quiet = wantsData(args) ? { ...context, terminal: { ...terminal, print: terminal.say } } : context;
    const prepared = await prepareInput(context, args, session, manifests, {});
    await enforceRules(context, session, prepared);
    const report = await applySpecs(session, prepared, { author: context.user });
    await printReport(quiet, { ...args, output: "text" }, report);
    const started = await announceRollouts(context, args, session, report.rollouts);
    const waiting = { ...context, catchInterrupt: () => interrupt };
    return await (args.exitWhenSettled
      ? settle(waiting, args, session, started)
      : serve(waiting, args, session, stack));
  } finally {
    await stack.close();
  }
}
