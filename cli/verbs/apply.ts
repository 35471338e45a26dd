import { resolve } from "node:path";
import { count } from "../../shared/api/core/vocabulary.ts";
import { applySpecs, type PreparedApply, prunedBy } from "../../shared/api/specs/apply.ts";
import { bindToPlan } from "../../shared/api/specs/plan.ts";
import { showRevision } from "../../shared/api/specs/revisions.ts";
import type { Args, Context, Installation } from "../io/context.ts";
import { commitOf } from "../io/git.ts";
import { indent } from "../io/terminal.ts";
import { placeOf } from "../../shared/api/core/display-names.ts";
import { titleOf } from "../render/steps.ts";
import { announceRollouts, applyOptionsOf, prepareInput } from "../session/applying.ts";
import { canAsk, confirm } from "../session/confirm.ts";
import { sayConsequences } from "../session/consequences.ts";
import { warnOfApply } from "../session/disruption.ts";
import { announce, needInstallation, type Session, withGke, withSession } from "../session/installation.ts";
import { loadManifests } from "../session/manifests.ts";
import { orFail } from "../session/refusals.ts";
import { printReport } from "../session/report.ts";
import { enforceRules } from "../session/rules.ts";
import { waitIfAsked } from "../session/waiting.ts";

/** In a terminal, nothing is pruned that the user has not seen listed. */
async function confirmPruning(context: Context, args: Args, prepared: PreparedApply): Promise<PreparedApply> {
  if (args.yes || !canAsk(context, args)) return prepared;
  const lines = prepared.clusters.flatMap((cluster) =>
    prunedBy(cluster).map((resource) => {
      const stays = cluster.deletions.includes(resource) ? "" : ", which is abandoned and stays in GKE";
      return `${titleOf(resource)} (${placeOf(resource)})${stays}`;
    }),
  );
  if (lines.length > 0) {
    context.terminal.say(`--prune marks ${count(lines.length, "spec")} absent:`, ...indent(lines));
    await confirm(context);
  }
  return { ...prepared, confirmed: true };
}

async function checkPlanned(
  context: Context,
  args: Args,
  session: Session,
  prepared: PreparedApply,
): Promise<PreparedApply> {
  const { plan } = args;
  if (plan === undefined) return prepared;
  const terms = { store: session.store, now: context.clock.now() };
  return orFail(
    await withGke(context, session.installation, (gke) => bindToPlan(prepared, { ...terms, gke }, plan)),
    args,
  );
}

export async function apply(context: Context, args: Args): Promise<number> {
  const options = applyOptionsOf(args);
  // The folder of --state need not exist: specs may be stored before `gker dev` first runs there.
  const installation: Installation =
    args.state === undefined
      ? needInstallation(context, args)
      : { kind: "local", folder: resolve(context.cwd, args.state) };
  const manifests = await loadManifests(context, args, installation);
  const commit = await commitOf(context.cwd, args.file);
  const origin = { author: context.user, message: args.message, commit: commit?.id, dirty: commit?.dirty };
  return withSession(context, installation, async (session) => {
    announce(context, session);
    const prepared = await prepareInput(context, args, session, manifests, { ...options, commit });
    const planned = await checkPlanned(context, args, session, prepared);
    await enforceRules(context, session, prepared);
    await sayConsequences(context, session, prepared);
    await warnOfApply(context, session, prepared);
    const confirmed = args.prune && !planned.planned ? await confirmPruning(context, args, prepared) : planned;
    const { revision, rollouts, ...report } = await applySpecs(session, confirmed, origin);
    if (revision?.message || revision?.commit) context.terminal.say(`Revision ${showRevision(revision)}`);
    const resources = await printReport(context, args, report);
    const started = await announceRollouts(context, args, session, rollouts);
    return waitIfAsked(context, args, session, resources, { started });
  });
}
