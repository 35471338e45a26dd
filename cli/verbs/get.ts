import { resourcesOf } from "../../shared/api/core/names.ts";
import { count } from "../../shared/api/core/vocabulary.ts";
import { select, type Selection } from "../../shared/api/status/select.ts";
import { readViews, statusesOf } from "../../shared/api/status/statuses.ts";
import type { ClusterView } from "../../shared/api/status/view.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import { choiceOf } from "../session/choice.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { needInstallation, type Session, withSession } from "../session/installation.ts";
import { nothingFound, orFail } from "../session/refusals.ts";
import { printData, wantsData } from "../render/data.ts";
import { displayNames } from "../../shared/api/core/display-names.ts";
import { declaredData, statusTable, tally } from "../render/status.ts";
import { type Line, widthOf } from "../io/terminal.ts";
import { commandCompleter } from "../session/suggestions.ts";
import { changeFilter, pollInterval } from "../session/waiting.ts";

const readChosen = (session: Session, { specs }: Selection): Promise<ClusterView[]> =>
  readViews(session, resourcesOf(specs));

const isAsked = (args: Args, { phase, kind }: ResourceStatus): boolean =>
  (args.phase?.includes(phase) ?? true) && (args.kind?.includes(kind) ?? true);

const wantsTable = (args: Args): boolean => !wantsData(args) && args.output !== "name";

/** A terminal leaves out `Deleted` rows, unless a name or `--phase` asks for them. */
const isFolded = ({ terminal }: Context, args: Args, { phase }: ResourceStatus): boolean =>
  phase === "Deleted" && terminal.stdout.isTTY === true && wantsTable(args) && args.names.length === 0 && !args.phase;

/** Prints some of the `listed` statuses. All are laid out, so that the columns of a watch keep their widths. */
type Printer = (views: ClusterView[], listed: ResourceStatus[], some?: Set<ResourceStatus>) => Promise<void>;

function printerFor(context: Context, args: Args, session: Session): Printer {
  const { terminal } = context;
  const complete = commandCompleter(session, args);
  let lastHeader = "";

  /** On a terminal, a watch repeats the header when the columns change. */
  function showHeader(header: Line): void {
    const isDue = terminal.stdout.isTTY ? lastHeader !== JSON.stringify(header) : lastHeader === "";
    lastHeader = JSON.stringify(header);
    if (isDue) terminal.print(header);
  }

  return async (views, listed, some = new Set(listed)) => {
    if (wantsData(args)) return printData(context, args, [...some].map(declaredData(views)));
    if (some.size === 0) return;
    if (args.output === "name") return [...some].forEach(({ resource }) => terminal.print(resource));
    const options = { wide: args.output === "wide", headers: args.headers, width: widthOf(terminal.stdout) };
    const lines = statusTable(await complete(listed), options);
    if (args.headers) showHeader(lines.shift() ?? "");
    listed.forEach((status, index) => some.has(status) && terminal.print(lines[index] ?? ""));
  };
}

/** Prints the resources that change, until Ctrl-C or until standard output is closed. */
async function watch(
  context: Context,
  args: Args,
  session: Session,
  first: ResourceStatus[],
  print: Printer,
): Promise<void> {
  const { terminal } = context;
  const interrupt = context.catchInterrupt();
  const onlyChanged = changeFilter();
  let before = new Set(resourcesOf(onlyChanged(first).filter((status) => isAsked(args, status))));
  let isRead = true;
  terminal.stdout.once("error", () => (isRead = false));
  let lookedAt = context.clock.now();
  while (isRead && !interrupt.aborted) {
    await context.sleep(pollInterval(session, lookedAt), interrupt);
    lookedAt = context.clock.now();
    // A named spec may be forgotten and applied again during the watch, so a refused name does not end it.
    const selected = await select(session, choiceOf(args));
    const views = selected.ok ? await readChosen(session, selected.value) : [];
    const statuses = statusesOf(views);
    const asked = statuses.filter((status) => isAsked(args, status));
    const changes = onlyChanged(statuses);
    const changed = new Set(changes.filter((status) => isAsked(args, status)));
    // A row that leaves `--phase` would otherwise stay on the screen as its last word.
    const left = changes.filter((status) => !changed.has(status) && before.has(status.resource));
    const displayName = displayNames(resourcesOf(statuses));
    for (const { resource, phase } of left) terminal.say(`${displayName(resource)} is now ${phase}.`);
    before = new Set(resourcesOf(asked));
    if (changed.size > 0) {
      if (args.output === "yaml") terminal.print("---");
      await print(
        views,
        asked.filter((status) => changed.has(status) || !isFolded(context, args, status)),
        changed,
      );
    }
    if (changes.length > 0 && terminal.stdout.isTTY && wantsTable(args)) terminal.flash(tally(asked));
  }
  terminal.say();
}

function summaryLines(args: Args, all: ResourceStatus[], asked: ResourceStatus[], listed: ResourceStatus[]): Line[] {
  if (wantsData(args)) return [];
  if (all.length === 0) return [nothingFound(args)];
  if (asked.length === 0) return [`Nothing matches, among ${tally(all)}`];
  if (!wantsTable(args)) return [];
  const folded = asked.length - listed.length;
  return [tally(asked), ...(folded > 0 ? [`${count(folded, "Deleted row")} left out: add --phase Deleted.`] : [])];
}

export function get(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const views = await readChosen(session, orFail(await select(session, choiceOf(args)), args));
    const statuses = statusesOf(views);
    const asked = statuses.filter((status) => isAsked(args, status));
    const listed = asked.filter((status) => !isFolded(context, args, status));
    const print = printerFor(context, args, session);
    if (session.idle) context.terminal.warn(session.idle);
    await print(views, listed);
    context.terminal.say(...summaryLines(args, statuses, asked, listed));
    if (args.watch) await watch(context, args, session, statuses, print);
    return EXIT.done;
  });
}
