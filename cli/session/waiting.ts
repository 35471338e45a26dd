import {
  type JudgedRollout,
  judgeRollout,
  narrowRollout,
  standingWith,
  waitsForWave,
} from "../../shared/api/rollouts/standing.ts";
import { rolloutsOf } from "../../shared/api/rollouts/read.ts";
import { isBusy, type Standing, standingOf } from "../../shared/api/status/standing.ts";
import { conditionOf, isStale, readViews, statusesOf } from "../../shared/api/status/statuses.ts";
import type { ClusterView } from "../../shared/api/status/view.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { commandFor, type Session } from "./installation.ts";
import { wantsData } from "../render/data.ts";
import { operationOf, phaseSpan, statusTable, summaryOf, tally } from "../render/status.ts";
import { displayNames, type Namer, placesAmong } from "../../shared/api/core/display-names.ts";
import { awaitedIn, headline, leftLines } from "../render/rollout.ts";
import { andMore, count, showDuration } from "../../shared/api/core/vocabulary.ts";
import { type Line, type Span, styled, widthOf } from "../io/terminal.ts";
import { adviceLines } from "./advice.ts";
import { rolloutVoice } from "./following.ts";
import { DEFAULT_TIMEOUT, isTransient } from "./patience.ts";
import { commandCompleter } from "./suggestions.ts";

const HEARTBEAT = 30_000;
const STATUS_PATIENCE = 30_000;
/** With more resources than this, those at rest are counted instead of listed. */
const MANY = 20;

export const EXIT_CODES: Record<Standing, number> = {
  busy: EXIT.timedOut,
  stalled: EXIT.failed,
  held: EXIT.held,
  done: EXIT.done,
};

/**
 * The time until the next look, given when the last one began. Every read of Firestore is billed, and a look at a large
 * fleet takes seconds, so most of the time is spent waiting.
 */
export const pollInterval = ({ installation, clock }: Session, lookedAt: number): number =>
  Math.max(installation.kind === "local" ? 100 : 2000, Math.min(4 * (clock.now() - lookedAt), HEARTBEAT));

type Ending = "over" | "timedOut" | "interrupted";

/** One `--timeout` and one Ctrl-C, for all that a command waits for. */
export interface Waiter {
  /** No reconciler is running. */
  idle: boolean;
  elapsed(): number;
  /** A line of progress, after the time so far. */
  stamp: (line: Span[]) => Line;
  /** Polls `look`, which describes what is still awaited, until it returns `undefined`. */
  until(look: () => Promise<string | undefined>): Promise<Ending>;
}

export function startWaiting(context: Context, session: Session, timeout = DEFAULT_TIMEOUT): Waiter {
  const { terminal, clock } = context;
  const interrupt = context.catchInterrupt();
  const start = clock.now();
  const elapsed = (): number => clock.now() - start;
  let lastBeat = -Infinity;

  function showAwaited(awaited: string): void {
    const text = `${showDuration(elapsed()).padStart(6)}  waiting for ${awaited}`;
    if (terminal.stderr.isTTY) return terminal.flash(text);
    if (elapsed() - lastBeat < HEARTBEAT) return;
    lastBeat = elapsed();
    terminal.say(text);
  }

  async function until(look: () => Promise<string | undefined>): Promise<Ending> {
    const poll = (): Promise<string | undefined> =>
      look().catch((error: unknown) => {
        if (isTransient(error)) return "the store";
        throw error;
      });
    for (let lookedAt = clock.now(); ; lookedAt = clock.now()) {
      const awaited = await poll();
      if (awaited === undefined) break;
      if (interrupt.aborted) return "interrupted";
      if (elapsed() >= timeout) return "timedOut";
      showAwaited(awaited);
      await context.sleep(Math.min(pollInterval(session, lookedAt), timeout - elapsed()), interrupt);
    }
    terminal.say();
    return "over";
  }
  const stamp = (line: Span[]): Line => [styled("dim", showDuration(elapsed()).padStart(6)), "  ", ...line];
  return { idle: session.idle !== undefined, elapsed, stamp, until };
}

/** What becomes of the work when `gker dev` ends. */
export const afterDev = (args: Args): string =>
  args.backend === "emulators"
    ? "The emulators keep no specs once they stop."
    : `The state is kept, and the work goes on with \`${commandFor(args, "dev")}\`.`;

export function giveUp(
  context: Context,
  args: Args,
  waiter: Waiter,
  ending: "timedOut" | "interrupted",
  follow = "wait",
): number {
  const what = ending === "timedOut" ? "Timed out" : "Stopped waiting";
  const how = waiter.idle
    ? ` once you run \`${commandFor(args, "dev")}\``
    : `; follow it with \`${commandFor(args, follow)}\``;
  const next = args.exitWhenSettled ? afterDev(args) : `The work goes on${how}.`;
  context.terminal.say(`${what} after ${showDuration(waiter.elapsed())}. ${next}`);
  return EXIT[ending];
}

function awaitedOf(busy: ResourceStatus[], now: number, displayName: Namer): string | undefined {
  const first = busy.find(({ operation }) => operation) ?? busy[0];
  if (!first) return undefined;
  const names = displayName(first.resource) + andMore(busy.length - 1);
  if (!first.operation) return names;
  const age = showDuration(now - Date.parse(first.operation.startedAt));
  return `${names}: ${first.operation.rpc} running for ${age} (${operationOf(first)})`;
}

/** Makes a filter that keeps only the statuses that changed since its previous call. */
export function changeFilter(): (statuses: ResourceStatus[]) => ResourceStatus[] {
  const seen = new Map<string, string>();
  return (statuses) =>
    statuses.filter((status) => {
      const before = seen.get(status.resource);
      const now = JSON.stringify([status.phase, status.conditions, status.observed, operationOf(status)]);
      seen.set(status.resource, now);
      return before !== now;
    });
}

export interface Settled {
  code: number;
  statuses: ResourceStatus[];
}

export interface WaitOptions {
  waiter?: Waiter;
  /** A cluster is awaited while this holds, whatever its status says. */
  isBehind?: (view: ClusterView) => boolean;
  /** The caller shows progress itself. */
  quiet?: boolean;
  /** These rollouts are awaited until they are over, their last soak included. */
  started?: RolloutView[];
}

/** The table of statuses. For a person, a long one keeps only the rows that are stalled or still busy. */
function showOutcome({ terminal }: Context, args: Args, statuses: ResourceStatus[]): void {
  const [stream, show] = wantsData(args) ? [terminal.stderr, terminal.say] : [terminal.stdout, terminal.print];
  const isLong = statuses.length > MANY;
  const folds = isLong && (stream.isTTY || wantsData(args));
  const rows = folds
    ? statuses.filter((status) => (isBusy(status) && !waitsForWave(status)) || status.phase === "Stalled")
    : statuses;
  terminal.say("");
  if (!folds || rows.length > 0) for (const line of statusTable(rows, { width: widthOf(stream) })) show(line);
  if (isLong) terminal.say(tally(statuses));
}

async function judgeRollouts(session: Session, views: ClusterView[], started: RolloutView[]): Promise<JudgedRollout[]> {
  const all = await Promise.all(
    (await rolloutsOf(session, views, started)).map((rollout) => judgeRollout(session, rollout)),
  );
  return all.map((judged) =>
    judged.standing !== "done" && started.some(({ id }) => id === judged.rollout.id)
      ? judged
      : narrowRollout(judged, views),
  );
}

/** Waits until none of the resources is busy, also with a rollout, and prints their status. No other resource affects the exit code. */
export async function waitFor(
  context: Context,
  args: Args,
  session: Session,
  resources: string[],
  { waiter = startWaiting(context, session, args.timeout), isBehind, quiet, started = [] }: WaitOptions = {},
): Promise<Settled> {
  const { terminal } = context;
  const displayName = displayNames(resources);
  const complete = commandCompleter(session, args);
  const voice = rolloutVoice(session, args);
  const width = resources.reduce((most, name) => Math.max(most, displayName(name).length), 0);
  const said = new Map<string, string>();
  const reasons = new Set<string>();
  let last: { views: ClusterView[]; shown: ResourceStatus[]; rollouts: JudgedRollout[] } | undefined;

  /** Among many, only the first to be held for each reason is told, and the first that needed no work. */
  function isRepeat(status: ResourceStatus, before: string | undefined): boolean {
    const standing = standingOf([status]);
    const isAtRest = standing === "held" || waitsForWave(status) || (standing === "done" && !before);
    if (resources.length <= MANY || !isAtRest) return false;
    const reason = `${status.phase} ${conditionOf(status, "Synced")?.reason}`;
    const isTold = reasons.has(reason);
    reasons.add(reason);
    return isTold;
  }

  function showProgress(status: ResourceStatus): void {
    const text = `${summaryOf(status)}${status.operation ? ` (${operationOf(status)})` : ""}`;
    const before = said.get(status.resource);
    if (isStale(status)) return void said.set(status.resource, before ?? "");
    if (before === text || (before === undefined && !isBusy(status))) return;
    said.set(status.resource, text);
    if (isRepeat(status, before)) return;
    terminal.say(
      waiter.stamp([`${displayName(status.resource).padEnd(width)}  `, phaseSpan(status.phase), `: ${text}`]),
    );
  }

  const ending = await waiter.until(async () => {
    const views = await readViews(session, resources);
    const rollouts = await judgeRollouts(session, views, started);
    for (const judged of rollouts) judged.rollout = await voice.complete(judged.rollout);
    last = { views, rollouts, shown: await complete(statusesOf(views)) };
    if (!quiet) {
      last.shown.forEach(showProgress);
      for (const { rollout } of rollouts) terminal.say(...voice.news(rollout).map(waiter.stamp));
    }
    const now = context.clock.now();
    const busy = views.flatMap((view) =>
      isBehind?.(view) ? view.resources : view.resources.filter((status) => isBusy(status) && !waitsForWave(status)),
    );
    const own = awaitedOf(busy, now, displayName);
    if (own !== undefined || standingWith(statusesOf(views), rollouts) !== "busy") return own;
    const rolling = rollouts.find(({ standing }) => standing === "busy");
    return rolling ? awaitedIn(rolling.rollout, now) : "a pass that has seen the end of a rollout";
  });
  if (!last)
    return { statuses: [], code: giveUp(context, args, waiter, ending === "interrupted" ? ending : "timedOut") };
  const { views, shown, rollouts } = last;
  const statuses = statusesOf(views);

  showOutcome(context, args, shown);
  for (const line of await adviceLines(session, args, views, shown, placesAmong(resources))) terminal.say(line);
  for (const judged of rollouts) {
    const advice = await voice.advice(judged);
    if (advice.length > 0) terminal.say(headline(judged.rollout), ...advice, ...leftLines(judged.rollout));
  }
  const gone = resources.length - statuses.length;
  if (gone > 0) terminal.warn(`${count(gone, "spec")} left the store meanwhile, and could not be judged.`);
  return {
    statuses,
    code: ending === "over" ? EXIT_CODES[standingWith(statuses, rollouts)] : giveUp(context, args, waiter, ending),
  };
}

/** The exit code of a verb that has written, and takes `--wait`. */
export async function waitIfAsked(
  context: Context,
  args: Args,
  session: Session,
  resources: string[],
  options?: WaitOptions,
): Promise<number> {
  return args.wait ? (await waitFor(context, args, session, resources, options)).code : EXIT.done;
}

/** Waits until a pass has seen the stored specs, so that `approve` just after `apply` acts on the new steps. */
export async function readCurrentViews(
  context: Context,
  session: Session,
  resources: string[],
): Promise<ClusterView[]> {
  const deadline = context.clock.now() + (session.idle ? 0 : STATUS_PATIENCE);
  for (;;) {
    const lookedAt = context.clock.now();
    const views = await readViews(session, resources);
    const stale = statusesOf(views).find(isStale);
    if (!stale) return views;
    if (context.clock.now() >= deadline) {
      context.terminal.warn(
        `No pass has seen the latest spec of ${displayNames(resources)(stale.resource)}, so its steps are unknown.`,
      );
      return views;
    }
    await context.sleep(pollInterval(session, lookedAt));
  }
}
