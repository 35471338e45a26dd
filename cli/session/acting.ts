/** Shows an action's preview, asks where that is due, and carries it out. */
import { type Action, type ActionPorts, type Done, isWeighty } from "../../shared/api/actions/action.ts";
import { perform, prepare } from "../../shared/api/actions/prepare.ts";
import type { Result } from "../../shared/api/core/result.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { printData, wantsData } from "../render/data.ts";
import { previewLines, previewWarnings } from "../render/preview.ts";
import { confirm, isWatched } from "./confirm.ts";
import { announce, needInstallation, type Session, withGke, withSession } from "./installation.ts";
import { failureOf } from "./refusals.ts";
import { printReport } from "./report.ts";
import { readNamer } from "./suggestions.ts";
import { readCurrentViews, waitIfAsked } from "./waiting.ts";

function portsOf(context: Context, session: Session, readsGke: boolean): ActionPorts {
  return {
    ...session,
    withGke: readsGke ? (work) => withGke(context, session.installation, work) : undefined,
    readViews: (resources) => readCurrentViews(context, session, resources),
  };
}

/** Gives nothing after `--dry-run`. */
export async function act(
  context: Context,
  args: Args,
  session: Session,
  action: Action,
): Promise<(Done & { resources: string[] }) | undefined> {
  const { terminal, user } = context;
  async function orFail<T>(result: Result<T>): Promise<T> {
    if (result.ok) return result.value;
    throw failureOf(result.refusal, args, result.refusal.kind === "otherOwners" ? await readNamer(session) : undefined);
  }
  // A resume says what it reverts even when its output goes to a log, and status alone could not tell that.
  const ports = portsOf(context, session, isWatched(context, args) || action.verb === "resume");
  const prepared = await orFail(await prepare(ports, action));
  const { preview, resources } = prepared;
  if (!args.dryRun) announce(context, session);
  // A rollout's verb may have been given no id, so it says which rollout it has taken.
  terminal.say(...(action.verb === "steer" ? [`${preview.title}.`] : []), ...previewLines(preview));
  for (const warning of previewWarnings(preview)) terminal.warn(warning);
  if (args.dryRun) {
    if (wantsData(args)) await printData(context, args, preview);
    return undefined;
  }
  if (!preview.digest || !isWeighty(preview) || !isWatched(context, args))
    return { ...(await orFail(await prepared.carryOut(user))), resources };
  await confirm(context);
  return { ...(await orFail(await perform(ports, user, action, preview.digest))), resources };
}

/** The whole of a verb that acts on clusters and pools. */
export const actOnResources = (context: Context, args: Args, action: Action): Promise<number> =>
  withSession(context, needInstallation(context, args), async (session) => {
    const done = await act(context, args, session, action);
    if (!done) return EXIT.done;
    await printReport(context, args, done.report);
    return waitIfAsked(context, args, session, done.resources);
  });
