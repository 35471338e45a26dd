/** What a pass tells a rollout about its cluster. */
import { someLines } from "../../spec/counting.ts";
import { clip } from "../../spec/json.ts";
import { shortName } from "../../spec/names.ts";
import { stateOf, type TwoStep } from "../core/controller-state.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import {
  admittedChanges,
  bearsOnCluster,
  draftsSteps,
  goesWithState,
  heldChanges,
  type Hold,
  isVersion,
  type PathChange,
  pathKey,
  showChange,
  type SpecPath,
  type Written,
} from "../core/hold.ts";
import { liveOf, newlyUnhealthy, type PlanInput } from "../core/input.ts";
import type { WorkloadsWatch } from "../core/pod-check.ts";
import { among, versionsFollowing } from "../core/reach.ts";
import { isStepOf, pathsOf, writerOf } from "../core/step-owners.ts";
import type { PlannedStep } from "../gates/gate.ts";
import { showSoak, twoStepOf } from "../upgrade/two-step.ts";
import { documentAt, type Showing, showing, whyUnenforced } from "./live.ts";
import { soakingOf } from "./soaking.ts";
import {
  documentsOf,
  DONE,
  enforced,
  invalidAmong,
  nextStep,
  placelessBeside,
  type Planned,
  problemWith,
  said,
  stalledStep,
  type Standing,
  stepsOf,
  unsettledWrite,
  withoutPlace,
} from "./standing.ts";
import { NEEDS_FLAG } from "./versions-back.ts";
import { changedAt } from "./watch.ts";
import { isBack, type WayBack } from "./way-back.ts";

/** How far a rollout has come in one cluster. This type is stored as it stands. */
export interface RolloutProgress {
  rollout: string;
  /** The revision of the hold that the pass planned with. */
  revision: number;
  standing: Standing["standing"];
  message: string;
  /** A resource has become unhealthy. With `shortage`, that is a stockout or a quota, and no fault of the change. */
  unhealthy?: { message: string; shortage?: true };
  /** Workloads that were ready before are short, or cannot be read. */
  workloads?: WorkloadsWatch["finding"];
  /** When any of the rollout's paths last changed in GKE. */
  changedAt?: number;
  /** Our first step of a two-step upgrade can still be taken back, until GKE completes it. */
  firstStep?: Pick<TwoStep, "minor" | "until">;
  /** The keys of the paths that this cluster proves nothing for. */
  inert?: string[];
  /** What cannot go back, each with its reason. */
  left?: string[];
}

/** Plans the same cluster with other holds. */
export type Replan = (holds: Hold[]) => Planned;

/** GKE may still be creating or deleting the resource, at someone else's request. */
function transient(input: PlanInput, documents: EffectiveSpec[]): Standing | undefined {
  const { cluster } = input.observation;
  const busy = documents.find((document) =>
    [cluster, liveOf(input.state, document, cluster)].some(
      (live) => live?.status === "PROVISIONING" || live?.status === "STOPPING",
    ),
  );
  return busy && said("working", busy.resource, "GKE is creating or deleting it.");
}

/** A difference that has no step only because a rollout holds something else waits for that rollout. */
function neededRollout(input: PlanInput, plan: Planned, hold: Hold, at: SpecPath, replan: Replan): Hold | undefined {
  const holding = plan.holds.filter((each) => heldChanges(each).length > 0);
  const whole: Hold = { ...hold, admission: { kind: "admitted", turn: "now" } };
  const path = { ...whole, changes: hold.changes.filter((change) => pathKey(change) === pathKey(at)) };
  function isFreedBy(lifted: Hold[]): boolean {
    const holds = plan.holds.flatMap((each) => (!lifted.includes(each) ? [each] : each === hold ? [whole] : []));
    return stepsOf(input, replan(holds), path, [at]).length > 0;
  }
  return holding.find((each) => isFreedBy([each])) ?? (holding[1] && isFreedBy(holding) ? holding[0] : undefined);
}

function withoutStep(input: PlanInput, plan: Planned, hold: Hold, at: PathChange, replan: Replan): Standing {
  const resource = documentAt(input, at)?.resource ?? input.cluster;
  const shown = showChange(at).replace(`${at.pool}: `, "");
  const soak = isVersion(at) && twoStepOf(input);
  if (soak) return said("gated", resource, showSoak(soak));
  const needed = neededRollout(input, plan, hold, at, replan);
  if (needed) return said("gated", resource, `${shown} needs what rollout ${needed.rollout} holds.`);
  return said("stalled", resource, problemWith(input, plan, at) ?? `${shown} differs, and no step mends that.`);
}

/** A new pool starts at its control plane's version, and the rollout that has yet to raise that upgrades both. */
function withoutFollowers(input: PlanInput, plan: Planned, hold: Hold): Hold {
  const others = plan.holds.filter((each) => each !== hold && !["arrived", "done"].includes(each.admission.kind));
  const follows = among(
    others.flatMap(({ changes }) => changes).flatMap((each) => versionsFollowing(each, input.documents)),
  );
  const isImplied = goesWithState(hold.changes);
  const changes = hold.changes.filter((change) => !(isImplied(change) && follows(change)));
  return changes.length < hold.changes.length ? { ...hold, changes } : hold;
}

/** How each of the changes stands in GKE. */
function showingsOf(input: PlanInput, plan: Planned, hold: Hold): Map<PathChange, Showing> {
  const leftAlone = new Set(plan.documents.filter(({ held }) => held?.whole).map(({ pool }) => pool));
  function showingOf(change: PathChange): Showing {
    if (change.unshowable) return "shown";
    if (whyUnenforced(input, change) || leftAlone.has(change.pool)) return "inert";
    return showing(input, change, change.to);
  }
  return new Map(admittedChanges(hold).map((change) => [change, showingOf(change)]));
}

function unhealthyNow(input: PlanInput, { problems }: Planned, { rollout }: Hold): RolloutProgress["unhealthy"] {
  const sick = newlyUnhealthy(input, rollout);
  const problem = problems.find(
    ({ resource, path, reason }) =>
      path === "" &&
      ["Unhealthy", "Stockout", "QuotaExceeded"].includes(reason) &&
      sick.some((each) => each.resource === resource),
  );
  if (!problem) return undefined;
  const message = clip(`${shortName(problem.resource)} has become unhealthy. ${problem.message}`, 500);
  return problem.reason === "Unhealthy" ? { message } : { message, shortage: true };
}

function forward(
  input: PlanInput,
  plan: Planned,
  hold: Hold,
  replan: Replan,
): Omit<RolloutProgress, "rollout" | "revision"> {
  const own = withoutFollowers(input, plan, hold);
  const showings = [...showingsOf(input, plan, own)];
  const changesThat = (wanted: Showing): PathChange[] =>
    showings.flatMap(([change, showing]) => (showing === wanted ? [change] : []));
  const [differing, inert] = [changesThat("differs"), changesThat("inert")];
  const shown = showings.flatMap(([change]) => (change.unshowable ? [] : [change]));
  const documents = documentsOf(input, admittedChanges(hold));
  const steps = enforced(stepsOf(input, plan, own, differing));
  const stepless = differing.find(
    (change) => stepsOf(input, plan, { ...hold, changes: [change] }, [change]).length === 0,
  );
  const soaking = soakingOf(input, own, plan.steps);
  const isSoaking = hold.admission.kind === "arrived" && steps.length + differing.length === 0;
  const standing =
    invalidAmong(documents) ??
    stalledStep(steps) ??
    (soaking && said(soaking.standing, soaking.resource, soaking.message)) ??
    (isSoaking ? DONE : unsettledWrite(plan, documents)) ??
    (stepless && transient(input, documentsOf(input, [stepless]))) ??
    worstOf(
      stepless && withoutStep(input, plan, hold, stepless, replan),
      nextStep(steps, placelessBeside(input, plan, own)),
    );
  return {
    ...withoutPlace(standing, hold, steps),
    unhealthy: unhealthyNow(input, plan, hold),
    workloads: plan.state.watches?.[hold.rollout]?.finding,
    changedAt: shown.reduce((last, change) => Math.max(last, changedAt(plan.state, change)), 0) || undefined,
    inert: inert.length > 0 ? inert.map(pathKey) : undefined,
  };
}

/** A stall fails the cluster at once. A wait for another rollout counts only when no step can go on. */
const worstOf = (stepless: Standing | undefined, next: Standing | undefined): Standing =>
  (stepless?.standing === "stalled" ? stepless : (next ?? stepless)) ?? DONE;

const LISTED = 50;

/** Each value that stays, with the reason, as `rollout status` lists them. */
export function listLeft(left: [Written, string][]): string[] {
  const lines = left.map(([written, why]) => {
    const shown = showChange({ ...written, to: written.had === "present" ? "absent" : undefined });
    return `${clip(shown, 200)} (${clip(why, 300)})`;
  });
  return someLines(lines, LISTED);
}

/** A replacement stands still while any path in which the two pools differ is held, so its rollouts end it together. */
function sharedReplacement(input: PlanInput, plan: Planned, sending: Hold, replan: Replan): Standing | undefined {
  const { rollout, admission } = sending;
  const replaced = documentsOf(input, "values" in admission ? admission.values : []).find(
    ({ resource }) => stateOf(plan.state, resource).successor,
  );
  const goesOn = ({ admission: other }: Hold): boolean => other.kind !== "held" || other.why === "wave";
  const others = replaced ? plan.holds.filter((each) => each.rollout !== rollout && goesOn(each)) : [];
  const needed = others.find(
    (other) => stepsOf(input, replan(plan.holds.filter((each) => each !== other)), sending, []).length > 0,
  );
  return (
    replaced &&
    needed &&
    said("gated", replaced.resource, `Its replacement needs what rollout ${needed.rollout} holds.`)
  );
}

const sendingOf = (hold: Hold, values: Written[]): Hold => ({
  ...hold,
  admission: { kind: "returning", why: "undone", turn: "now", values },
});

type Way = Pick<WayBack, "sent" | "left">;

/** All that the hold's way back sends, its versions included, and what it leaves. */
function wayOf({ ways }: Planned, { rollout }: Hold): Way {
  const { sent = [], left = new Map<Written, string>(), versions } = ways.get(rollout) ?? {};
  return { sent: [...sent, ...(versions?.going.flatMap(({ records }) => records) ?? [])], left };
}

/** The values that an undo has not put back, each with the reason. */
function staying(input: PlanInput, plan: Planned, { sent, left }: Way, hasSteps: boolean): string[] {
  function whyLeft(written: Written): string | false | undefined {
    const { successor } = stateOf(plan.state, documentAt(input, written)?.resource ?? "");
    if (successor && !hasSteps) return `its successor ${successor} stays beside it`;
    if (isBack(input, written)) return undefined;
    const fallback = written.had === undefined ? "GKE has no way to unset it" : "GKE cannot change it back";
    const problem = plan.problems.length > 0 && written.had !== undefined && problemWith(input, plan, written);
    return left.get(written) ?? (problem || fallback);
  }
  const stays = [...new Set([...left.keys(), ...sent])].flatMap((written): [Written, string][] => {
    const why = whyLeft(written);
    return why ? [[written, why]] : [];
  });
  return listLeft(stays);
}

/** A blue-green update is rolled back even where its value could not be sent back. */
function stepsBack(input: PlanInput, plan: Planned, hold: Hold): PlannedStep[] {
  const [sending, writer] = [
    stepsOf(input, plan, sendingOf(hold, wayOf(plan, hold).sent), []),
    writerOf(hold, input.documents),
  ];
  const stops = (step: PlannedStep): boolean => ["cancel", "rollback"].includes(step.kind) && isStepOf(writer, step);
  return plan.steps.filter((step) => sending.includes(step) || stops(step));
}

function backward(
  input: PlanInput,
  plan: Planned,
  hold: Hold,
  replan: Replan,
): Omit<RolloutProgress, "rollout" | "revision"> {
  const { sent, left } = wayOf(plan, hold);
  // A version that looks as if it were back may still be on its way up.
  const documents = documentsOf(input, "values" in hold.admission ? hold.admission.values : []);
  const sending = sendingOf(hold, sent);
  const steps = enforced(stepsBack(input, plan, hold));
  const standing =
    invalidAmong(documents) ??
    stalledStep(steps) ??
    unsettledWrite(plan, documents) ??
    nextStep(steps, placelessBeside(input, plan, sending)) ??
    sharedReplacement(input, plan, sending, replan) ??
    DONE;
  if (standing.standing === "working" || standing.standing === "gated") return withoutPlace(standing, hold, steps);
  return { ...standing, left: staying(input, plan, { sent, left }, steps.length > 0) };
}

/** What a way back is going to leave, before it has begun: the values that no step sends back. */
export function leftByPlan(input: PlanInput, plan: Planned, hold: Hold): string[] {
  const { sent, left } = wayOf(plan, hold);
  const hasStep = (values: Written[]): boolean => stepsOf(input, plan, sendingOf(hold, values), []).length > 0;
  const isRolledBack = among(
    stepsBack(input, plan, hold)
      .filter(({ kind }) => kind === "rollback")
      .flatMap(pathsOf),
  );
  const stays = new Map([...left].filter(([written, why]) => why !== NEEDS_FLAG || !isRolledBack(written)));
  return staying(input, plan, { sent: sent.filter((written) => !hasStep([written])), left: stays }, hasStep(sent));
}

/** A read that may be older than one of our writes tells nothing, so the last verdict stands or there is none. */
function verdictsOn(
  input: PlanInput,
  plan: Planned,
  hold: Hold,
  replan: Replan,
  previous: RolloutProgress[],
): RolloutProgress[] {
  const { rollout, revision, admission } = hold;
  if (admission.kind !== "arrived" && !draftsSteps(admission)) return [];
  if (!plan.stale) {
    const found =
      admission.kind === "returning" ? backward(input, plan, hold, replan) : forward(input, plan, hold, replan);
    return [{ rollout, revision, ...found }];
  }
  if (admission.kind === "arrived" || admission.turn === "gated") return previous;
  return [{ rollout, revision, standing: "working", message: "Waiting for GKE to show a write." }];
}

export function progressOf(
  given: PlanInput,
  plan: Planned,
  replan: Replan,
  previous: RolloutProgress[] = [],
): RolloutProgress[] {
  const input = { ...given, state: plan.state };
  const soak = twoStepOf(input);
  return plan.holds.filter(bearsOnCluster).flatMap((hold): RolloutProgress[] => {
    const { rollout, revision, admission, changes } = hold;
    const before = previous.filter((each) => each.rollout === rollout);
    const [verdict] = verdictsOn(input, plan, hold, replan, before);
    const paths = admission.kind === "returning" ? admission.values : changes;
    if (admission.kind === "done" || !paths.some(({ pool, path }) => !pool && path[0] === "version"))
      return verdict ? [verdict] : [];
    const firstStep = soak?.ours ? { minor: soak.minor, until: soak.until } : undefined;
    // GKE's timer runs on while a rollout is stopped, so that one is told of it too, and of its end.
    const isTold = firstStep ?? before.some((each) => each.revision === revision || each.firstStep);
    const told =
      verdict ??
      (isTold && !plan.stale ? ({ rollout, revision, standing: "gated", message: "It is held." } as const) : undefined);
    return told ? [{ ...told, firstStep }] : [];
  });
}
