import type { PauseOptions } from "../../shared/api/controls/pause.ts";
import { isoTime } from "../../shared/api/core/vocabulary.ts";
import { type Args, type Context, Failure } from "../io/context.ts";
import { actOnResources } from "../session/acting.ts";
import { explicitChoiceOf } from "../session/choice.ts";

function periodOf(args: Args, now: number): Pick<PauseOptions, "from" | "until"> {
  const from = args.from !== undefined && args.from > now ? args.from : undefined;
  const until = args.for === undefined ? args.until : (args.from ?? now) + args.for;
  if (until !== undefined && until <= (from ?? now))
    throw new Failure(`The pause would end at ${isoTime(until)}, ${from ? "before it begins" : "which has passed"}.`);
  return { from, until };
}

export function pause(context: Context, args: Args): Promise<number> {
  const terms = { reason: args.reason, disruptive: args.disruptive, ...periodOf(args, context.clock.now()) };
  return actOnResources(context, args, { verb: "pause", choice: explicitChoiceOf(args), terms });
}
