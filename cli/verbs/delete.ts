import { type Deletion, deleteSpecs, prepareDelete } from "../../shared/api/specs/delete.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { Refusal } from "../../shared/api/core/result.ts";
import { select, type Selection } from "../../shared/api/status/select.ts";
import { textOf } from "../../shared/api/core/values.ts";
import { clusterOf, kindOf, shortName } from "../../shared/api/core/vocabulary.ts";
import { type Args, type Context, Failure } from "../io/context.ts";
import { canAsk, confirm } from "../session/confirm.ts";
import { announce, commandFor, needInstallation, type Session, withSession } from "../session/installation.ts";
import { failureOf, orFail } from "../session/refusals.ts";
import { readNamer } from "../session/suggestions.ts";
import { placeOf } from "../../shared/api/core/display-names.ts";
import { titleOf } from "../render/steps.ts";
import { printReport } from "../session/report.ts";
import { indent, type Line, styled } from "../io/terminal.ts";
import { waitIfAsked } from "../session/waiting.ts";

function deletionLines({ resource, policy, data, waitsFor }: Deletion, approve: string): Line[] {
  const title = `${titleOf(resource)} (${placeOf(resource)})`;
  const contents = kindOf(resource) === "Cluster" ? "every node pool and workload in it" : "its nodes";
  const heading: Line =
    policy.onDelete === "delete"
      ? [styled("red", `- ${title} will be DELETED in GKE`), `, with ${contents}.`]
      : [styled("yellow", `~ ${title} will stay in GKE`), ", no longer managed (onDelete: abandon)."];
  const waits = {
    enforceMode: `Its mode is ${policy.mode}, so that waits until it is enforce.`,
    resume: "It is paused, so that waits until it is resumed.",
    approval: `That waits for \`${approve}\`.`,
  };
  const notes = waitsFor.map((each) => waits[each]);
  const owner = textOf(data.owner);
  if (owner) notes.push(`The next apply by its owner, ${owner}, declares it again if its manifest remains.`);
  return [heading, ...indent(notes, "    ")];
}

/** Adds the pools that would stop a protected cluster next, so that the suggested command names them too. */
async function withLaterObstacles(session: Session, selection: Selection, refusal: Refusal): Promise<Refusal> {
  if (refusal.kind !== "deletionRefused") return refusal;
  const forced = await prepareDelete(session, selection, { policy: { onDelete: "delete" }, takeOver: true });
  const later = !forced.ok && forced.refusal.kind === "deletionRefused" ? forced.refusal.obstacles : [];
  const known = resourcesOf(refusal.obstacles);
  const added = later.filter(({ resource }) => !known.includes(resource) && known.includes(clusterOf(resource)));
  return { ...refusal, obstacles: [...refusal.obstacles, ...added] };
}

export async function remove(context: Context, args: Args): Promise<number> {
  if ((args.file !== undefined) === args.names.length > 0) throw new Failure("Give either a NAME or -f FILE.");
  const installation = needInstallation(context, args);
  const { loadManifests } = await import("../session/manifests.ts");
  const names = args.file ? resourcesOf((await loadManifests(context, args, installation)).documents) : args.names;
  return withSession(context, installation, async (session) => {
    const { project, location, policy, owner, takeOver } = args;
    const selection = orFail(await select(session, { by: "names", names, project, location }), args);
    const prepared = await prepareDelete(session, selection, { policy, owner, takeOver });
    if (!prepared.ok) {
      throw failureOf(await withLaterObstacles(session, selection, prepared.refusal), args, await readNamer(session));
    }
    announce(context, session);
    const deletions = prepared.value.flatMap((cluster) => cluster.deletions);
    const name = deletions.some(({ waitsFor }) => waitsFor.includes("approval")) ? await readNamer(session) : shortName;
    const named = new Set(selection.named);
    // A pool that goes with its cluster has no step of its own to approve.
    const approve = (resource: string): string =>
      commandFor(args, `approve ${name(named.has(clusterOf(resource)) ? clusterOf(resource) : resource)}`);
    context.terminal.say(...deletions.flatMap((each) => deletionLines(each, approve(each.resource))));
    if (!args.yes && !canAsk(context, args)) {
      throw new Failure("There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.");
    }
    if (!args.yes) await confirm(context);
    const marked = await printReport(context, args, await deleteSpecs(session, context.user, prepared.value));
    return waitIfAsked(context, args, session, marked);
  });
}
