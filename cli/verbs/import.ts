import { importDocuments, type LiveClusters, projectsToList, readLiveClusters } from "../../shared/api/specs/import.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import { withPolicy } from "../../shared/api/documents/manifests.ts";
import { listProjects } from "../../shared/api/status/select.ts";
import { count, toManifest } from "../../shared/api/core/vocabulary.ts";
import { choiceOf, explicitChoiceOf } from "../session/choice.ts";
import { type Args, type Context, DEMO_PROJECT, EXIT, Failure, type Installation } from "../io/context.ts";
import { readLive } from "../io/files.ts";
import { findInstallation, showInstallation, withGke, withSession } from "../session/installation.ts";
import { diagnosticLine } from "../session/manifests.ts";
import { orFail } from "../session/refusals.ts";
import { printData } from "../render/data.ts";

/** The projects in which a local stack's simulator may have clusters. */
async function localProjects(context: Context, installation: Installation): Promise<string[]> {
  return [DEMO_PROJECT, ...(await withSession(context, installation, ({ store }) => listProjects(store)))];
}

async function findClusters(context: Context, args: Args): Promise<LiveClusters> {
  if (args.live !== undefined) {
    return readLive(context, args.live, (saved) => savedGke(saved, { project: args.project }).clusters);
  }
  const choice = explicitChoiceOf(args);
  const installation = findInstallation(context, args);
  const isLocal = installation?.kind === "local";
  if (isLocal) context.terminal.say(`Reading ${showInstallation(context, installation)}`);
  const fallback = isLocal ? () => localProjects(context, installation) : undefined;
  const projects = orFail(await projectsToList(choice, fallback), args);
  return orFail(await withGke(context, installation, (gke) => readLiveClusters(gke, choice, projects)), args);
}

export async function importLive(context: Context, args: Args): Promise<number> {
  const choice = choiceOf(args);
  const imported = orFail(importDocuments(await findClusters(context, args), choice, args.poolVersions), args);
  const { documents, errors } = withPolicy(imported, args.policy ?? {});
  for (const error of errors) context.terminal.say(diagnosticLine("error", error));
  if (errors.length > 0) throw new Failure("Cannot use that --policy.");
  const manifests = documents.map(toManifest);
  if (manifests.length === 0) context.terminal.say("No cluster was found.");
  const unversioned = manifests.filter(({ kind, spec }) => kind === "NodePool" && !spec.version).length;
  if (unversioned > 0) {
    context.terminal.say(
      `Left out the version of ${count(unversioned, "node pool")}, so raising a cluster's version will upgrade none of those nodes; only GKE's auto-upgrade will. --pool-versions keeps them.`,
    );
  }
  await printData(context, args, manifests, manifests);
  return EXIT.done;
}
