/** "A plan or a preview lists every write that follows from it, and none that does not", in both stories. */
import { TIMING } from "../../../shared/plan/core/timing.ts";
import { type Call, type Monitor, type Instance, type Scheduler, findingsPutBy } from "../harness/scheduler.ts";
import { type Live, poolsOf } from "../model/fields.ts";
import { clusterOf, documentAt, labelOf } from "../model/fleet.ts";
import type { Verdict } from "../oracles/verdict.ts";
import {
  circumstanceOf,
  type Due,
  emptyPage,
  isForeseen,
  isPassed,
  type Met,
  type Page,
  preparesDeletion,
  wasOutrun,
} from "./page.ts";
import {
  docOf,
  isSame,
  isUpdate,
  partsOf,
  type ShownStep,
  showStep,
  type Step,
  stepShown,
  stepsSent,
} from "./steps.ts";

export interface ShownPlan {
  id: string;
  steps: ShownStep[];
  problems: { resource: string; message: string }[];
  notes?: { resource: string; message: string }[];
  unknown?: { cluster: string }[];
}

export interface ShownPreview {
  title: string;
  lines: string[];
  steps: ShownStep[];
  unknown: { cluster: string }[];
  digest?: string;
}

/** Lets a story put an assertion through excuses of its own. */
export type Judged = (cluster: string, check: (expect: Verdict["expect"]) => void) => void;

interface Pass {
  began: number;
  read?: { cluster: Live | undefined; at: number };
}

/** What only a person's action lifts. */
const AWAITS_PERSON = /NeedsApproval$|^Rollout/;
const PLAN = "a plan";
const isFree = ({ heldBy }: ShownStep) => !heldBy;
const clustersWith = (steps: ShownStep[]) => steps.map(({ resource }) => clusterOf(resource));

/** While an autoscaler is on, a resize "counts as removing nodes". Once it is off, the same resize may only add some. */
const followsAutoscaler = ({ resource, rpc }: ShownPlan["steps"][number], steps: ShownPlan["steps"]) =>
  rpc === "SetNodePoolSize" &&
  steps.some(
    (step) => step.resource === resource && step.changes.some(({ path, to }) => path === "autoscaling.enabled" && !to),
  );

export function createBook(scheduler: Scheduler, verdict: Verdict, readLag: number, judged?: Judged) {
  const { now, sim } = scheduler;
  const pages = new Map<string, Page>();
  const passes = new WeakMap<Instance, Pass>();
  const truthOf = (cluster: string) => sim.peek(cluster) as Live | undefined;

  function pageOf(cluster: string) {
    const page = pages.get(cluster) ?? emptyPage();
    pages.set(cluster, page);
    return page;
  }

  function expectOn(step: Step, met: Met, holds: boolean, assertion: string, detail: () => string) {
    const [{ cluster }, name] = [step, `${circumstanceOf(met, step)}${assertion}`];
    const check = (expect: Verdict["expect"]) => expect(holds, name, () => `in ${labelOf(cluster)}, ${detail()}`);
    return judged ? judged(cluster, check) : check(verdict.expect);
  }

  function expectSent(due: Due, wasSent: boolean) {
    const detail = () => `${due.by} showed ${showStep(due)} at ${new Date(due.at).toISOString().slice(11, 23)}`;
    expectOn(due, due.met, wasSent, "a step that was shown as going ahead is sent", detail);
  }

  /** "Steps are planned from GKE as it is now", so they say nothing once GKE or the specs have changed unseen. */
  function overtake(cluster: string, until = 0) {
    const page = pageOf(cluster);
    Object.assign(page, { whole: undefined, due: [], othersUntil: Math.max(page.othersUntil, until) });
  }

  /** A read may still show GKE as it was, since "GKE's reads must lag its writes by less than the settle time". */
  const isRecent = (time: number) => time + readLag >= now();

  /** Whether a pass has stored what it read since others last changed the cluster. Status can know no more. */
  const hasSeenOthers = (cluster: string) => pageOf(cluster).statusAt > pageOf(cluster).othersUntil + readLag;

  /** Whether a change that is not ours is yet to show. A pool in error recovers when GKE finds capacity. */
  function isChanging(cluster: string) {
    const truth = truthOf(cluster);
    const isUnwell = [truth ?? {}, ...poolsOf(truth)].some(({ status }) => /ERROR|DEGRADED/.test(status));
    return isUnwell || isRecent(pageOf(cluster).othersUntil);
  }

  /** "While an operation runs on a cluster, further steps may follow there, and the plan says so." It may not say so idly. */
  function setAside(cluster: string) {
    const { oursUntil, othersUntil, triedAt } = pageOf(cluster);
    const wasLately =
      Math.max(oursUntil, othersUntil, triedAt) + readLag >= pageOf(cluster).statusAt - TIMING.lease - TIMING.settle;
    const isBusy = [truthOf(cluster) ?? {}, ...poolsOf(truthOf(cluster))].some(
      ({ status }) => status?.endsWith("ING") && status !== "RUNNING",
    );
    verdict.expect(wasLately || isBusy, "steps are called unknown only around an operation", () => labelOf(cluster));
    overtake(cluster);
  }

  function metOn(cluster: string): Met {
    const docs = poolsOf(truthOf(cluster)).map(({ name }) => docOf(name));
    const replaced = docs.filter((doc, index) => docs.indexOf(doc) < index);
    return { operation: isRecent(pageOf(cluster).oursUntil), replaced };
  }

  function add(
    cluster: string,
    by: string,
    steps: ShownStep[],
    goesAhead: (step: ShownStep) => boolean,
    stalled: string[],
  ) {
    const [page, met, at, changing] = [pageOf(cluster), metOn(cluster), now(), isChanging(cluster)];
    const running = page.sent.filter(({ endsAt }) => endsAt + TIMING.settle >= at);
    const held = new Set(stalled);
    let holdsUpgrade = false;
    page.lookedAt = at;
    for (const step of steps.filter(({ resource }) => clusterOf(resource) === cluster)) {
      const parts = partsOf(stepShown(step));
      // The preview of an approval may name the reason that it lifts.
      const awaitsPerson = by === PLAN && AWAITS_PERSON.test(step.heldBy ?? "") && !followsAutoscaler(step, steps);
      page.shown.push(...parts.map((part) => ({ ...part, by, at, heldBy: step.heldBy, awaitsPerson })));
      const isUpgrade = step.changes.some(({ path }) => path === "version") && step.rpc.startsWith("Update");
      // "Pools with a `version` follow each step", so the control plane's next one waits for theirs.
      if (!goesAhead(step) || (holdsUpgrade && isUpgrade && step.resource === cluster)) held.add(step.resource);
      holdsUpgrade ||= isUpgrade && held.has(step.resource);
      // `Queued`: "The step waits for another, and takes on its phase." That may be one of its resource or its cluster.
      if (held.has(step.resource) || held.has(cluster) || changing) continue;
      const unsent = parts.filter((part) => !running.some((sent) => isSame(part, sent)));
      page.due.push(...unsent.map((part) => ({ ...part, by, at, met })));
    }
  }

  function startOver(cluster: string, hasProblems: boolean) {
    const whole = isChanging(cluster) ? undefined : { hasProblems, met: metOn(cluster) };
    const page = pageOf(cluster);
    // What an earlier action set going, such as an undo, does not follow from this one. Nor does an earlier rollout's step.
    const goesOn = ({ by, heldBy }: Page["shown"][number]) => by !== PLAN || heldBy === "WaitingForWave";
    const shown = page.shown
      .filter((step) => goesOn(step) && !page.sent.some((sent) => sent.endsAt > step.at && isSame(step, sent)))
      .map((step) => ({ ...step, isEarlier: step.by === PLAN }));
    Object.assign(page, { whole, shown, due: [], lookedAt: now() });
  }

  function checkShown(page: Page, met: Met, step: Step) {
    const listed = () => page.shown.map(showStep).join("; ") || "no steps";
    const matches = partsOf(step).map((part) => {
      const same = page.shown.filter((shown) => isSame(shown, part));
      return same.every(({ isEarlier }) => isEarlier)
        ? same.slice(-1).map((one) => ({ ...one, awaitsPerson: false }))
        : same.filter(({ isEarlier }) => !isEarlier);
    });
    const wasShown = matches.every((same) => same.length > 0);
    if (!wasShown && isForeseen(page, step)) return;
    expectOn(step, met, wasShown, "each write was shown by a plan or a preview", () => {
      return `${showStep(step)} is not among: ${listed()}`;
    });
    if (!wasShown) return overtake(step.cluster);
    if (!matches.flat().some(({ awaitsPerson }) => awaitsPerson)) return;
    const wasFreed =
      matches.every((same) => same.some(({ awaitsPerson }) => !awaitsPerson)) || preparesDeletion(page, step);
    expectOn(step, met, wasFreed, "a step that waited for a person goes only once a preview has shown it", () =>
      showStep(step),
    );
  }

  function onWrite({ args: [rpc, request], fault, issuedAt }: Call, { began, read }: Pass, result: Live) {
    const [step, ...along] = stepsSent(rpc, request, read?.cluster);
    const [{ cluster }, parts, effect] = [step, [...partsOf(step), ...along], fault.gke?.effect];
    const page = pageOf(cluster);
    // "A pause, an edit or the end of a window can come too late for one step", and a frozen instance "can still send it".
    if (began <= page.lookedAt || now() - issuedAt > TIMING.lease) {
      const isListed = (part: Step) => page.shown.some((shown) => shown.at === page.lookedAt && isSame(shown, part));
      // What a creation starts with is shown only in part.
      if (!isUpdate(step) || !parts.every(isListed)) overtake(cluster);
    } else if (page.whole) checkShown(page, page.whole.met, step);

    const isSent = (due: Step) => parts.some((sent) => isSame(due, sent));
    for (const due of page.due.filter(isSent)) expectSent(due, true);
    page.due = page.due.filter((due) => !isSent(due));
    if (!result.ok && !(effect === "lose-reply" && result.error.code === 4)) return;
    const endsAt = scheduler.lastOperationEnd;
    page.sent.push(...parts.map((part) => ({ ...part, endsAt })));
    page.oursUntil = Math.max(page.oursUntil, endsAt);
    page.wasIgnored ||= effect === "ignore";
    // An operation that fails or has no effect leaves GKE as no plan expected it.
    if (effect && effect !== "lose-reply") overtake(cluster, endsAt);
  }

  const monitor: Monitor = (call) => {
    const pass = passes.get(call.instance) ?? { began: call.issuedAt };
    passes.set(call.instance, pass);
    if (call.name === "gke.write") return (result) => onWrite(call, pass, result);
    if (call.name === "gke.getCluster")
      return ({ ok, value, error }) => (ok || error.code === 5) && (pass.read = { cluster: value, at: now() });
    // A pass that has only recorded its intent has yet to store what it saw.
    const [put, { read }] = [findingsPutBy(call), pass];
    const isIntent = put?.envelope?.body.includes('"intended"');
    // The first pass after an operation's end may come late, and its write settles only from then.
    if (put && (isIntent || pageOf(put.key).statusAt <= pageOf(put.key).oursUntil)) pageOf(put.key).triedAt = now();
    if (!put || !read || isIntent) return undefined;
    return ({ written }) => written && (pageOf(put.key).statusAt = read.at);
  };

  return {
    monitor,
    overtake,
    /** Whether a read may not show the cluster as it is, or as an operation is about to leave it. */
    isInMotion: (cluster: string) => isRecent(Math.max(pageOf(cluster).oursUntil, pageOf(cluster).othersUntil)),
    hasSeenOthers,
    wasIgnored: (cluster: string) => pageOf(cluster).wasIgnored,

    /** Records the plan of an apply that has just stored its input, which has these clusters. */
    planned(clusters: string[], { steps, problems, notes = [], unknown = [] }: ShownPlan, goesAhead = isFree) {
      for (const cluster of new Set([...clusters, ...clustersWith(steps)])) {
        const stalled = problems.map(({ resource }) => resource).filter((resource) => clusterOf(resource) === cluster);
        startOver(cluster, stalled.length > 0);
        add(cluster, PLAN, steps, goesAhead, stalled);
        pageOf(cluster).notes = notes
          .filter(({ resource, message }) => clusterOf(resource) === cluster && message.includes("is created without"))
          .map(({ resource, message }) => ({ doc: docOf(documentAt(resource)), message }));
      }
      for (const { cluster } of unknown) setAside(cluster);
    },
    /** Records the preview of an action that has just been confirmed. It alone must show what follows on `stopped`. */
    previewed({ title, steps, unknown }: ShownPreview, goesAhead = isFree, stopped: string[] = []) {
      // A preview lists no problems, so there may be some.
      for (const cluster of stopped) startOver(cluster, true);
      for (const cluster of new Set(clustersWith(steps))) {
        // `approve` "shows the steps that await approval", which are those of the last pass.
        const isOld = title.startsWith("Approve") && !hasSeenOthers(cluster);
        add(cluster, `"${title}"`, steps, isOld ? () => false : goesAhead, pageOf(cluster).wasIgnored ? [cluster] : []);
      }
      for (const { cluster } of unknown) setAside(cluster);
    },
    /** Status says that the rollout which holds this cluster's steps waits for a person. */
    parked(cluster: string) {
      for (const step of pageOf(cluster).shown) step.awaitsPerson ||= step.heldBy === "WaitingForWave";
    },
    /** Someone has stopped what was going ahead. */
    stop: (cluster: string) => void (pageOf(cluster).due = []),
    /** `reconcile` has no preview, and "tries that name's stopped fields and refused steps again". */
    retry: (cluster: string) => pageOf(cluster).whole?.hasProblems && overtake(cluster),
    checkAtRest() {
      for (const [cluster, page] of pages)
        for (const step of page.due)
          if (!isPassed(step, truthOf(cluster)) && !wasOutrun(page, step, truthOf(cluster))) expectSent(step, false);
    },
  };
}

export type Book = ReturnType<typeof createBook>;
