/** What a pass tells a rollout about its cluster. These types are stored as they stand, so they may only grow. */
import { fieldAt, specMessage } from "../spec/descriptor.ts";
import { clip, sameJson } from "../spec/json.ts";
import { kindOf, shortName } from "../spec/names.ts";
import { isValid, type RawSpec } from "./core/effective-spec.ts";
import {
  type Background,
  type Begun,
  changeKey,
  type HeldChange,
  type Holdback,
  holdbackToken,
  isReleased,
  originalOf,
} from "./core/holdback.ts";
import type { PlanInput } from "./core/input.ts";
import { actionOf, type Step, stepKey, summarise } from "./core/step.ts";
import { isStepOf, liveValue, problemKey } from "./holdbacks/attribution.ts";
import { faultOfMix } from "./holdbacks/mix.ts";
import type { Plan } from "./plan.ts";
import { isUnderWay } from "./state/pending-writes.ts";

export interface WaveProgress {
  rollout: string;
  /** The `holdbackToken` that the pass planned with. */
  token: string;
  /** `held`: by the cluster's own approval, window, pause or mode, or by a step that is not the rollout's. */
  standing: "waiting" | "working" | "held" | "stalled" | "done";
  message: string;
  /** The rollout that holds something which this one needs. */
  needs?: string;
  /** The release that the two times below belong to. */
  startedAt?: number;
  /** The time for which it has been `working`, up to `workingSince`. */
  workedMs: number;
  workingSince?: number;
}

/** By rollout, and then by `changeKey`. */
export type BegunChanges = Record<string, Record<string, Begun>>;

type Standing = Pick<WaveProgress, "standing" | "message" | "needs">;

const said = (resource: string, message: string): string => clip(`${shortName(resource)}: ${message}`, 500);

/** Until a failed write has settled, a read can still show what its operation had begun. */
function withoutSteps({ state }: Plan, touched: Set<string>): Standing {
  const failed = state.writes.find((each) => touched.has(each.resource) && each.stage === "failed");
  return failed
    ? { standing: "working", message: said(failed.resource, "Waiting for GKE to show what a failed write left.") }
    : { standing: "done", message: "GKE matches." };
}

function standingOf(input: PlanInput, plan: Plan, background: Background): Standing {
  const touched = new Set(background.holdback.changes.map(({ resource }) => resource));
  const steps = plan.steps.filter((step) => isStepOf(background, step));
  const invalid = input.documents.find((document) => touched.has(document.resource) && !isValid(document));
  if (invalid) return { standing: "held", message: said(invalid.resource, "its spec is invalid") };
  if (background.setAside) return { standing: "held", message: "It has stopped." };
  const write = plan.state.writes.find((each) => touched.has(each.resource) && isUnderWay(each));
  const stalled = steps.find(
    ({ gate }) => gate?.phase === "Stalled" && gate.reason !== "Queued" && gate.reason !== "LookupFailed",
  );
  if (stalled?.gate) return { standing: "stalled", message: said(stalled.resource, stalled.gate.message) };
  if (plan.stale) return { standing: "working", message: "Waiting for GKE to show a write." };
  // A step's own problem comes with its gate, and health is judged against what it was before the release.
  const problem = plan.problems.find(
    (each) =>
      !background.problems.has(problemKey(each)) && !plan.steps.some(({ gate }) => gate?.message === each.message),
  );
  if (problem && !write) return { standing: "stalled", message: said(problem.resource, problem.message) };
  if (write) return { standing: "working", message: said(write.resource, write.summary) };
  const next = steps.find(({ gate }) => !gate || gate.phase === "Progressing" || gate.reason === "LookupFailed");
  if (next) return { standing: "working", message: said(next.resource, next.gate?.message ?? summarise(next)) };
  const held = steps.find(({ gate }) => gate?.reason !== "Queued") ?? steps[0];
  if (held?.gate) return { standing: "held", message: said(held.resource, held.gate.message) };
  return withoutSteps(plan, touched);
}

function waitingOf({ cluster, controls }: PlanInput, specs: RawSpec[], holdback: Holdback): Standing {
  const fault = faultOfMix(cluster, specs, controls.holdbacks?.filter((other) => other !== holdback) ?? []);
  if (!fault) return { standing: "waiting", message: "" };
  const message = clip(`It needs what rollout ${fault.rollout} holds back. ${fault.message}`, 500);
  return { standing: "waiting", needs: fault.rollout, message };
}

function timed(standing: Standing, holdback: Holdback, previous: WaveProgress[], now: number): WaveProgress {
  const { rollout, startedAt } = holdback;
  const old = previous.find((each) => each.rollout === rollout && each.startedAt === startedAt);
  const { workedMs = 0, workingSince } = old ?? {};
  const times =
    standing.standing === "working"
      ? { workedMs, workingSince: workingSince ?? now }
      : { workedMs: workedMs + now - (workingSince ?? now) };
  return { rollout, token: holdbackToken(holdback), startedAt, ...standing, ...times };
}

export function waveProgress(
  input: PlanInput,
  plan: Plan,
  specs: RawSpec[],
  previous: WaveProgress[] = [],
): WaveProgress[] | undefined {
  return input.controls.holdbacks?.map((holdback) => {
    const background = input.backgrounds?.find((each) => each.holdback === holdback);
    const standing =
      background && holdback.phase !== "Queued"
        ? standingOf(input, plan, background)
        : waitingOf(input, specs, holdback);
    return timed(standing, holdback, previous, input.now);
  });
}

function begunBy(change: HeldChange, step: Step, old: Begun | undefined): Begun | undefined {
  if (step.resource !== change.resource) return old;
  if (actionOf(step) !== "update") return { poolStep: stepKey(step), ...old };
  const first = old ?? liveValue(change, step);
  // A new key is simply removed again, and a cluster may get thousands. An earlier rollout may have added it.
  const isNew = first?.live === null || (change.earlier !== undefined && sameJson([first?.live], [change.from]));
  return isNew && isKey(change) ? undefined : first;
}

/** Only then does the way back need GKE's own value. */
const wasUndeclared = (change: HeldChange): boolean => originalOf(change) === undefined;

/** Whether it is one key of a map or of the taints. */
export function isKey({ resource, path }: HeldChange): boolean {
  const parent = fieldAt(specMessage(kindOf(resource)), path.slice(1, -1));
  return path.length > 2 && parent !== undefined && parent.shape !== "single";
}

/** Adds what these steps, which are about to be sent, begin. */
export function withBegun(
  { backgrounds = [] }: PlanInput,
  steps: Step[],
  before: BegunChanges | undefined,
): BegunChanges | undefined {
  return backgrounds
    .filter(({ holdback }) => isReleased(holdback))
    .reduce((all, background) => {
      const { rollout, changes } = background.holdback;
      const own = steps.filter((step) => isStepOf(background, step));
      const entries = changes.flatMap((change) => {
        const begun = own.reduce((old, step) => begunBy(change, step, old), all?.[rollout]?.[changeKey(change)]);
        return begun
          ? [[changeKey(change), wasUndeclared(change) ? begun : { poolStep: begun.poolStep }] as const]
          : [];
      });
      return { ...all, [rollout]: Object.fromEntries(entries) };
    }, before);
}

/** Forgets rollouts that the cluster has left, and the work on a pool that GKE refused to begin. */
export function refreshBegun({ controls }: PlanInput, plan: Plan, before: BegunChanges = {}): BegunChanges | undefined {
  const rollouts = (controls.holdbacks ?? []).flatMap(({ rollout, changes }) => [
    rollout,
    ...changes.flatMap(({ earlier }) => earlier?.rollouts ?? []),
  ]);
  const neverBegan = ({ poolStep }: Begun): boolean =>
    !plan.stale &&
    plan.steps.some(({ key }) => key === poolStep) &&
    !plan.state.writes.some((write) => write.key === poolStep && (isUnderWay(write) || write.stage === "succeeded"));
  const kept = Object.entries(before)
    .filter(([rollout]) => rollouts.includes(rollout))
    .map(([rollout, changes]) => [
      rollout,
      Object.fromEntries(Object.entries(changes).filter(([, begun]) => !neverBegan(begun))),
    ]);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
