import { appliedDocuments, checkDeletions } from "../../shared/api/specs/apply.ts";
import { planApply } from "../../shared/api/specs/plan.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { ReadOnlyGke } from "../../shared/api/core/ports.ts";
import { preview, type Preview, selectDocuments } from "../../shared/api/preview/preview.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import { savedWorkloads, withSavedWorkloads } from "../../shared/api/preview/saved-workloads.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import { clusterOf, groupByCluster, idOf } from "../../shared/api/core/vocabulary.ts";
import { type Args, type Context, EXIT, Failure, type Installation } from "../io/context.ts";
import { readLive, readSaved } from "../io/files.ts";
import { commitOf } from "../io/git.ts";
import { printResult } from "../render/data.ts";
import { planMarkdown } from "../render/markdown.ts";
import { planLines, type ShownPlan } from "../render/plan.ts";
import { applyOptionsOf, prepareInput } from "../session/applying.ts";
import {
  findInstallation,
  gkeFailure,
  needInstallation,
  type Session,
  showInstallation,
  withGke,
  withSession,
} from "../session/installation.ts";
import { loadManifests } from "../session/manifests.ts";
import { orFail } from "../session/refusals.ts";

/** A plan with `--live` is offline: it reads a store only for `--state`, `--host-project`, `--prune` or `--changed`. */
function installationOf(context: Context, args: Args): Installation | undefined {
  if (args.prune || args.changed) return needInstallation(context, args);
  const offline = args.live !== undefined && args.state === undefined && args.hostProject === undefined;
  return offline ? undefined : findInstallation(context, args);
}

/** With no store to say what is absent already, a deletion is new if the plan has a step for it. */
function plannedDeletions(documents: NamedDocument[], { steps }: Preview): string[] {
  const deleted = new Set(resourcesOf(steps.filter(({ rpc }) => rpc.startsWith("Delete"))));
  return documents
    .filter(
      ({ resource, document }) =>
        deleted.has(clusterOf(resource)) || (document.state === "absent" && deleted.has(resource)),
    )
    .map(({ resource }) => resource);
}

/** The file of `--workloads` does not name its cluster, so the input must have just one. */
async function withWorkloads(
  context: Context,
  args: Args,
  input: NamedDocument[],
  gke: ReadOnlyGke,
): Promise<ReadOnlyGke> {
  if (args.workloads === undefined) return gke;
  const [cluster, ...others] = groupByCluster(input).keys();
  if (!cluster || others.length > 0)
    throw new Failure(
      `--workloads is for one cluster, and the manifests have ${cluster ? others.length + 1 : "none"}.`,
    );
  return readSaved(context, "--workloads", args.workloads, (text) =>
    withSavedWorkloads(gke, cluster, savedWorkloads(text)),
  );
}

function exitCodeOf({ steps, problems, documents }: Preview, { detailedExitcode, changed }: Args): number {
  if (problems.length > 0) return EXIT.failed;
  return detailedExitcode && (steps.length > 0 || (changed && documents.length > 0)) ? EXIT.changes : EXIT.done;
}

export async function plan(context: Context, args: Args): Promise<number> {
  const options = applyOptionsOf(args);
  if ([args.live === "-", args.workloads === "-", args.file?.includes("-")].filter(Boolean).length > 1)
    throw new Failure(`Only one of -f${args.workloads === "-" ? ", --workloads" : ""} and --live can be -.`);
  const installation = installationOf(context, args);
  const manifests = await loadManifests(context, args, installation);
  const input = manifests.documents;
  const { changed = false } = args;

  // Without `--owner`, a plan may cover the specs of any owner.
  const anyOwner = options.owner === undefined && !options.takeOver;
  const takeOver = anyOwner || options.takeOver;
  const commit = installation && (await commitOf(context.cwd, args.file));
  const terms = { ...options, takeOver, commit, allowOlder: true };
  async function previewOn(gke: ReadOnlyGke, session?: Session): Promise<ShownPlan> {
    const now = context.clock.now();
    const prepared = session && (await prepareInput(context, args, session, manifests, terms));
    const documents = prepared ? appliedDocuments(prepared).documents : input;
    const stored = prepared?.clusters.flatMap((cluster) => cluster.stored) ?? [];
    const only = args.selector && selectDocuments(documents, stored, args.selector);
    if (only?.size === 0) throw new Failure("No manifest matches -l.");
    const reading = { gke, now, only, anyOwner, changed };
    const result = prepared
      ? await planApply(prepared, { ...reading, store: session.store })
      : await preview({ ...reading, documents, rules: manifests.rules });
    if (!result.ok) throw gkeFailure(result.resource.split("/")[1] ?? "", result.error);
    return { ...result.value, rollouts: prepared?.rollouts ?? [], strategies: prepared?.governance.after };
  }
  async function against(given: ReadOnlyGke): Promise<ShownPlan> {
    const gke = await withWorkloads(context, args, input, given);
    return installation ? withSession(context, installation, (session) => previewOn(gke, session)) : previewOn(gke);
  }

  if (installation)
    context.terminal.say(`Planning with the specs stored in ${showInstallation(context, installation)}`);
  else if (manifests.strategies.length > 0)
    context.terminal.say("With no stored specs to compare with, this plan shows no waves.");
  const fallback = { project: args.project ?? (input[0] && idOf(input[0].resource).project) };
  const result =
    args.live === undefined
      ? await withGke(context, installation, against)
      : await against(await readLive(context, args.live, (saved) => savedGke(saved, fallback)));
  if (!installation) orFail(checkDeletions(plannedDeletions(input, result), options), args);
  const { strategies: _shownOnly, ...data } = result;
  await printResult(context, args, data, (args.output === "markdown" ? planMarkdown : planLines)(result, changed));
  return exitCodeOf(result, args);
}
