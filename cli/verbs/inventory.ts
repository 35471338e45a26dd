import {
  filterInventory,
  groupUnknowns,
  type InventoryInput,
  isOfBulletin,
  readInventory,
} from "../../shared/api/inventory/inventory.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import type { Entry } from "../../shared/fleet/inventory/entry.ts";
import { idOf, isAtLeast } from "../../shared/api/core/vocabulary.ts";
import { type Args, type Context, EXIT, Failure } from "../io/context.ts";
import { readLive } from "../io/files.ts";
import { widthOf } from "../io/terminal.ts";
import { printData, wantsData } from "../render/data.ts";
import { inventoryCsv } from "../render/inventory-csv.ts";
import { inventoryHtml } from "../render/inventory-html.ts";
import { inventoryLines, namerOf, unknownLine } from "../render/inventory.ts";
import { findInstallation, showInstallation, withGke, withSession } from "../session/installation.ts";
import { loadManifests } from "../session/manifests.ts";

async function readRules(context: Context, args: Args): Promise<InventoryInput["rules"]> {
  if (!args.file) return [];
  if (args.live === "-" && args.file.includes("-")) throw new Failure("Only one of -f and --live can be -.");
  const { rules } = await loadManifests(context, { ...args, project: args.projects?.[0] });
  if (rules.length === 0) throw new Failure("-f has no Rule, and inventory reads nothing else from it.");
  return rules;
}

/** With `--live`, a store is read only for `--state` or `--host-project`, as by `plan`. */
async function readEntries(context: Context, args: Args): Promise<Entry[]> {
  const { live, projects } = args;
  const offline = live !== undefined && args.state === undefined && args.hostProject === undefined;
  const installation = offline ? undefined : findInstallation(context, args);
  if (!installation && !projects && live === undefined)
    throw new Failure("Say what to list: --project PROJECT, --live FILE, or a deployment with --host-project.");
  const common = { clock: context.clock, projects, rules: await readRules(context, args) };
  if (installation) context.terminal.say(`With the specs and rules of ${showInstallation(context, installation)}`);
  function on(input: Pick<InventoryInput, "gke" | "projects">): Promise<Entry[]> {
    if (!installation) return readInventory({ ...common, ...input });
    return withSession(context, installation, async ({ store, simulatedProjects }) =>
      readInventory({ ...common, ...input, store, moreProjects: await simulatedProjects?.() }),
    );
  }
  if (live === undefined) return withGke(context, installation, (gke) => on({ gke }));
  const gke = await readLive(context, live, (saved) => savedGke(saved, { project: projects?.[0] }));
  const inFile = [...gke.clusters.keys()].map((name) => idOf(name).project).sort();
  return on({ gke, projects: projects ?? inFile });
}

async function print(context: Context, args: Args, entries: Entry[]): Promise<void> {
  const { terminal } = context;
  if (wantsData(args)) await printData(context, args, entries);
  else if (args.output === "csv") terminal.stdout.write(inventoryCsv(entries));
  else if (args.output === "html") terminal.stdout.write(inventoryHtml(entries, context.clock.now()));
  else {
    for (const line of inventoryLines(entries, { wide: args.output === "wide", width: widthOf(terminal.stdout) }))
      terminal.print(line);
    return;
  }
  const name = namerOf(entries);
  for (const unknown of groupUnknowns(entries)) terminal.warn(unknownLine(unknown, name));
}

/** A list that lacks clusters fails any `--fail-on`. Without that flag, it fails only if it has none at all. */
function fails(all: Entry[], shown: Entry[], { failOn }: Args): boolean {
  const gaps = all.filter(({ kind }) => kind === "Project").length;
  if (!failOn) return gaps > 0 && gaps === all.length;
  const isGrave = ({ findings, unknown }: Entry): boolean =>
    failOn === "unknown"
      ? findings.length + unknown.length > 0
      : findings.some(({ severity }) => isAtLeast(severity, failOn));
  return gaps > 0 || shown.some(isGrave);
}

export async function inventory(context: Context, args: Args): Promise<number> {
  const all = await readEntries(context, args);
  const { bulletin } = args;
  const shown = filterInventory(all, args).map((entry) =>
    bulletin ? { ...entry, findings: entry.findings.filter((risk) => isOfBulletin(risk, bulletin)) } : entry,
  );
  await print(context, args, shown);
  if (bulletin && shown.length === 0)
    context.terminal.say(
      `Nothing that was sent ${bulletin} still lacks its patch. A bulletin from before the deployment counts only while Cloud Logging keeps it, 30 days by default.`,
    );
  return fails(all, shown, args) ? EXIT.failed : EXIT.done;
}
