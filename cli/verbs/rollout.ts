import { clustersOf, type JudgedRollout, judgeRollout, readUpdating } from "../../shared/api/rollouts/standing.ts";
import {
  listRollouts,
  rolloutsOf,
  unfinishedRollouts,
  viewRollout,
  viewRollouts,
} from "../../shared/api/rollouts/read.ts";
import { steerRollout } from "../../shared/api/rollouts/steer.ts";
import { isStale } from "../../shared/api/status/statuses.ts";
import type { RolloutVerb } from "../../shared/rollout/orders.ts";
import { isOver, someOf } from "../../shared/api/core/vocabulary.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import { type Args, type Context, EXIT, type Verb } from "../io/context.ts";
import { widthOf } from "../io/terminal.ts";
import { printData, printList, wantsData } from "../render/data.ts";
import { awaitedIn, headline, leftLines, rolloutLines, rolloutTable } from "../render/rollout.ts";
import { isWatched } from "../session/confirm.ts";
import { rolloutVoice } from "../session/following.ts";
import { announce, commandFor, needInstallation, type Session, withSession } from "../session/installation.ts";
import { orFail } from "../session/refusals.ts";
import { EXIT_CODES, giveUp, startWaiting } from "../session/waiting.ts";

/** Judges a rollout for one who waits: `done` is what they asked for. */
type Goal = (session: Session, rollout: RolloutView) => Promise<JudgedRollout>;

const GOALS: Partial<Record<RolloutVerb, Goal>> = {
  async pause(session, rollout) {
    if (rollout.phase !== "Paused") return judgeRollout(session, rollout);
    const statuses = await readUpdating(session, rollout);
    return { rollout, standing: statuses.some((status) => status.operation || isStale(status)) ? "busy" : "done" };
  },
  async undo(session, rollout) {
    if (!isOver(rollout)) return judgeRollout(session, rollout);
    const isBack = rollout.phase !== "Done" && !clustersOf(rollout).some(({ phase }) => phase === "Failed");
    return { rollout, standing: isBack ? "done" : "stalled" };
  },
};

const reread = async (session: Session, rollout: RolloutView): Promise<RolloutView> =>
  (await rolloutsOf(session, [], [rollout]))[0] ?? rollout;

async function printRollout(context: Context, args: Args, session: Session, rollout: RolloutView): Promise<void> {
  if (wantsData(args)) return printData(context, args, rollout);
  const shown = await rolloutVoice(session, args).complete(rollout);
  context.terminal.print(...rolloutLines(shown, context.clock.now(), args.output === "wide"));
}

async function waitForRollout(
  context: Context,
  args: Args,
  session: Session,
  first: RolloutView,
  goal: Goal = judgeRollout,
): Promise<number> {
  const { terminal, clock } = context;
  const waiter = startWaiting(context, session, args.timeout);
  const voice = rolloutVoice(session, args);
  let last: JudgedRollout = { rollout: first, standing: "busy" };
  const ending = await waiter.until(async () => {
    last = await goal(session, await reread(session, last.rollout));
    const shown = await voice.complete(last.rollout);
    terminal.say(...voice.news(shown).map(waiter.stamp));
    if (last.standing !== "busy") return undefined;
    return shown.phase === "Paused" ? "the operations that are under way" : awaitedIn(shown, clock.now());
  });
  await printRollout(context, args, session, last.rollout);
  if (ending !== "over") return giveUp(context, args, waiter, ending, `rollout status ${first.id} --watch`);
  const advice = await voice.advice(last, true);
  if (advice.length > 0) terminal.say("", headline(await voice.complete(last.rollout)), ...advice);
  return EXIT_CODES[last.standing];
}

/** Prints what changes until the rollout is over, also while it needs a person. */
async function watch(context: Context, args: Args, session: Session, first: RolloutView): Promise<number> {
  const { terminal, clock } = context;
  const waiter = startWaiting(context, session, args.timeout ?? Infinity);
  const voice = rolloutVoice(session, args);
  let [rollout, isRead] = [first, true];
  terminal.stdout.once("error", () => (isRead = false));
  voice.news(await voice.complete(first));
  const ending = await waiter.until(async () => {
    const before = rollout;
    rollout = await reread(session, rollout);
    const shown = await voice.complete(rollout);
    if (!wantsData(args)) terminal.print(...voice.news(shown).map(waiter.stamp));
    else if (JSON.stringify(before) !== JSON.stringify(rollout)) {
      if (args.output === "yaml") terminal.print("---");
      await printData(context, args, rollout);
    }
    return isRead && !isOver(rollout) ? awaitedIn(shown, clock.now()) : undefined;
  });
  if (ending === "timedOut") return giveUp(context, args, waiter, ending, `rollout status ${first.id} --watch`);
  if (!wantsData(args) && !isOver(first)) terminal.print(...leftLines(rollout));
  return rollout.phase === "Undone" ? EXIT.failed : EXIT.done;
}

export const list: Verb = (context, args) =>
  withSession(context, needInstallation(context, args), async (session) => {
    const { terminal } = context;
    const rollouts = await listRollouts(session);
    if (wantsData(args)) await printList(context, args, viewRollouts(session));
    else if (rollouts.length > 0) terminal.print(...rolloutTable(rollouts, widthOf(terminal.stdout)));
    if (rollouts.length === 0) terminal.say("There has been no rollout.");
    return EXIT.done;
  });

export const status: Verb = (context, args) =>
  withSession(context, needInstallation(context, args), async (session) => {
    const rollout = orFail(await viewRollout(session, args.names[0]), args);
    if (session.idle) context.terminal.warn(session.idle);
    const unfinished = args.names[0] === undefined ? await unfinishedRollouts(session) : [];
    const others = unfinished.flatMap(({ id, phase }) => (id === rollout.id ? [] : `${id} (${phase})`));
    if (others.length > 0) context.terminal.say(`This is the newest rollout. Not finished yet: ${someOf(others)}.`);
    if (args.wait) return waitForRollout(context, args, session, rollout);
    await printRollout(context, args, session, rollout);
    return args.watch ? watch(context, args, session, rollout) : EXIT.done;
  });

async function finish(
  context: Context,
  args: Args,
  session: Session,
  rollout: RolloutView,
  goal?: Goal,
): Promise<number> {
  if (args.wait) return waitForRollout(context, args, session, rollout, goal);
  await printRollout(context, args, session, rollout);
  if (!isOver(rollout))
    context.terminal.say(`Follow it with \`${commandFor(args, `rollout status ${rollout.id} --watch`)}\`.`);
  return EXIT.done;
}

export const steer =
  (verb: RolloutVerb): Verb =>
  (context, args) =>
    withSession(context, needInstallation(context, args), async (session) => {
      const { names, cluster: clusters, only, full, approve, versions, project, location } = args;
      const steering = { verb, id: names[0], clusters, only, full, approve, versions, project, location };
      // With nobody to read a preview, an undo need not wait for a read of the whole fleet, nor for the planner to load.
      if (!isWatched(context, args)) announce(context, session);
      const rollout = isWatched(context, args)
        ? (await (await import("../session/acting.ts")).act(context, args, session, { verb: "steer", steering }))
            ?.rollout
        : orFail(await steerRollout(session, context.user, steering), args);
      return rollout ? finish(context, args, session, rollout, GOALS[verb]) : EXIT.done;
    });
