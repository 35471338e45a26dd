import { showActor } from "../../shared/api/history/actors.ts";
import { isoTime, splitName } from "../../shared/api/core/vocabulary.ts";
import { type Event, readEvents } from "../../shared/api/history/events.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { HistoryEntry } from "../../shared/store/schemas/history.ts";
import { explicitChoiceOf } from "../session/choice.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { needInstallation, withSession } from "../session/installation.ts";
import { orFail } from "../session/refusals.ts";
import { printResult } from "../render/data.ts";
import { displayNames, type Namer } from "../../shared/api/core/display-names.ts";
import { type Span, type Style, styled, table } from "../io/terminal.ts";

const DEFAULT_LIMIT = 100;

const STYLES: Partial<Record<HistoryEntry["kind"], Style>> = {
  StepSucceeded: "green",
  StepFailed: "red",
  StepRefused: "red",
  GkeChanged: "yellow",
  GkeNotice: "yellow",
};

/** An operation's name is long, so it is given where a step starts or fails, and everywhere with `-o wide`. */
function rowOf(entry: Event, wide: boolean, displayName: Namer): Span[] {
  const { at, resource, kind, message, operation } = entry;
  const by = showActor(entry);
  const showsOperation = wide || kind === "StepStarted" || kind === "StepFailed";
  const details = [by && `by ${by}`, showsOperation && operation?.split("/").at(-1)].filter(Boolean).join(", ");
  return [
    isoTime(at),
    displayName(resource),
    styled(STYLES[kind], kind),
    details ? `${message} (${details})` : message,
  ];
}

/** A message names only the first few changes of a revision. */
const changeRows = ({ changes = [] }: HistoryEntry): Span[][] =>
  changes.map(({ path, from, to }) => ["", "", "", `  ${path}: ${JSON.stringify(from)} to ${JSON.stringify(to)}`]);

export function events(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const since = args.since && ("at" in args.since ? args.since.at : context.clock.now() - args.since.ago);
    const limit = args.limit ?? (args.since ? Infinity : DEFAULT_LIMIT);
    const found = orFail(await readEvents(session, explicitChoiceOf(args), limit + 1, since), args);
    const entries = found.slice(-limit);
    if (entries.length === 0) context.terminal.say("No events.");
    if (found.length > limit) context.terminal.say(`These are the last ${limit}; --limit shows more.`);
    const header = ["TIME", "NAME", "EVENT", "MESSAGE"].map((title) => styled("bold", title));
    const data = entries.map(({ at, ...rest }) => ({ time: new Date(at).toISOString(), ...rest }));
    const among = displayNames(resourcesOf(entries).filter(splitName));
    const displayName: Namer = (name) => (splitName(name) ? among(name) : name);
    const wide = args.output === "wide";
    const rows = entries.flatMap((entry) => [rowOf(entry, wide, displayName), ...(wide ? changeRows(entry) : [])]);
    await printResult(context, args, data, entries.length > 0 ? table([header, ...rows]) : []);
    return EXIT.done;
  });
}
