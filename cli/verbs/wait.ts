import { resourcesOf } from "../../shared/api/core/names.ts";
import { select } from "../../shared/api/status/select.ts";
import { choiceOf } from "../session/choice.ts";
import { type Args, type Context, Failure } from "../io/context.ts";
import { needInstallation, withSession } from "../session/installation.ts";
import { nothingFound, orFail } from "../session/refusals.ts";
import { printResult } from "../render/data.ts";
import { statusData } from "../render/status.ts";
import { waitFor } from "../session/waiting.ts";

export function wait(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const { specs } = orFail(await select(session, choiceOf(args)), args);
    // A selector that matches nothing fails, or a mistyped label would look like a settled fleet.
    if (specs.length === 0 && args.selector) throw new Failure(nothingFound(args));
    if (specs.length === 0) context.terminal.say(nothingFound(args));
    if (session.idle) context.terminal.warn(session.idle);
    const { code, statuses } = await waitFor(context, args, session, resourcesOf(specs));
    await printResult(context, args, statuses.map(statusData), []);
    return code;
  });
}
