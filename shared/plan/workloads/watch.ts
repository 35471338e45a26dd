/** Watches, for each rollout that writes to the cluster, whether its workloads come back. */
import { poolsOf } from "../../fields/observed.ts";
import { andMoreInBrackets } from "../../spec/counting.ts";
import { clip } from "../../spec/json.ts";
import { isChanging } from "../../status/health.ts";
import { baselineOf, type Readiness, shortOf } from "../../workloads/readiness.ts";
import type { ControllerState } from "../core/controller-state.ts";
import { admittedChanges, type Hold } from "../core/hold.ts";
import { type PlanInput, workloadsPolicy } from "../core/input.ts";
import type { WorkloadsWatch } from "../core/pod-check.ts";
import { isStepOf, writerOf } from "../core/step-owners.ts";
import { atSpeed, MINUTE } from "../core/timing.ts";
import type { PlannedStep } from "../gates/gate.ts";
import { soakingOf } from "../held/soaking.ts";
import { documentsOf } from "../held/standing.ts";
import { isUnderWay } from "../state/pending-writes.ts";
import { isSoakingPool, isSoakingWrite } from "../upgrade/blue-green.ts";

/** For how long something must stay short to count as harm. */
const GRACE = 5 * MINUTE;
const LISTED = 20;

export interface Work {
  steps: PlannedStep[];
  start: PlannedStep[];
  stale: boolean;
}

interface Watching {
  watch?: WorkloadsWatch;
  /** The watch needs a read now. */
  reads?: boolean;
  /** The watch needs another read in a minute. The drift check brings the later ones. */
  polls?: boolean;
}

/** While GKE works on the cluster, pods are expected to be short, and that time does not count. */
function judged(input: PlanInput, old: WorkloadsWatch, readiness: Readiness): WorkloadsWatch {
  const { state, observation, now, timing } = input;
  const { baseline = { ready: {}, nodes: [] }, endedAt = now } = old;
  const grace = atSpeed(GRACE, timing);
  const pools = poolsOf(observation.cluster);
  const working = pools.some(isSoakingPool)
    ? pools.filter((pool) => !isSoakingPool(pool))
    : [observation.cluster, ...pools];
  const isBusy =
    state.writes.some((write) => isUnderWay(write) && !isSoakingWrite(input, write)) || working.some(isChanging);
  const short = [...shortOf(baseline, readiness, now - grace)]
    .map(([id, text]) => ({ id, text, since: (isBusy ? undefined : old.shortSince?.[id]) ?? now }))
    .sort((a, b) => a.since - b.since);
  const [first] = short;
  if (!first) return { baseline, endedAt };
  const what = clip(first.text, 300) + andMoreInBrackets(short.length - 1);
  const finding: WorkloadsWatch["finding"] =
    now - first.since >= grace
      ? { result: "harm", message: `Workloads have not come back for five minutes: ${what}.` }
      : { result: "unknown", message: `Waiting for workloads to come back: ${what}.` };
  const shortSince = Object.fromEntries(short.slice(0, LISTED).map(({ id, since }) => [id, since]));
  return { baseline, endedAt, shortSince, finding };
}

function look(input: PlanInput, old: WorkloadsWatch): Watching {
  const { observation, now, timing } = input;
  const { readiness } = observation;
  if (!readiness) return { watch: old, reads: true };
  const watch: WorkloadsWatch =
    "value" in readiness
      ? judged(input, old, readiness.value)
      : { ...old, finding: { result: "unknown", message: `Its workloads cannot be read: ${readiness.error}` } };
  return { watch, polls: watch.finding !== undefined || now < (watch.endedAt ?? now) + atSpeed(GRACE, timing) };
}

/** A rollout that finds its paths admitted already has absorbed another, and goes by the other's baseline. */
function watchOf({ watches = {} }: ControllerState, { rollout, admission }: Hold): WorkloadsWatch | undefined {
  const inherits = admission.kind === "arrived" || ("turn" in admission && admission.turn === "stopped");
  return watches[rollout] ?? (inherits ? Object.values(watches)[0] : undefined);
}

/** A soak is no work, so the pods are judged during it. */
function isAtWork(input: PlanInput, hold: Hold, steps: PlannedStep[]): boolean {
  if (soakingOf(input, hold, steps)) return false;
  const resources = documentsOf(input, admittedChanges(hold)).map(({ resource }) => resource);
  const writer = writerOf(hold, input.documents);
  return (
    input.state.writes.some((write) => isUnderWay(write) && resources.includes(write.resource)) ||
    steps.some((step) => isStepOf(writer, step) && (step.gate?.phase ?? "Progressing") === "Progressing")
  );
}

function watching(input: PlanInput, hold: Hold, { steps, start, stale }: Work): Watching {
  const { state, documents, observation } = input;
  const { admission } = hold;
  if (admission.kind !== "admitted" && admission.kind !== "arrived") return {};
  const [old, writer] = [watchOf(state, hold), writerOf(hold, documents)];
  if (!old) {
    const { readiness } = observation;
    if (!start.some((step) => step.kind !== "deleteCluster" && isStepOf(writer, step))) return {};
    return readiness
      ? { watch: "value" in readiness ? { baseline: baselineOf(readiness.value) } : {} }
      : { reads: true };
  }
  if (stale || !old.baseline) return { watch: old };
  const isStopped = admission.kind === "admitted" && (admission.turn === "stopped" || admission.turn === "later");
  return isStopped || (admission.kind === "admitted" && isAtWork(input, hold, steps))
    ? { watch: { baseline: old.baseline } }
    : look(input, old);
}

export interface Watches extends Pick<ControllerState, "watches"> {
  needsRead: boolean;
  lookAt: number | undefined;
}

export function watchWorkloads(input: PlanInput, holds: Hold[], work: Work): Watches {
  const isWatched = input.observation.cluster !== undefined && workloadsPolicy(input) !== "ignore";
  const all = isWatched ? holds.map((hold) => ({ rollout: hold.rollout, ...watching(input, hold, work) })) : [];
  const kept = all.flatMap(({ rollout, watch }) => (watch ? [[rollout, watch] as const] : []));
  return {
    watches: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    needsRead: all.some(({ reads }) => reads),
    lookAt: all.some(({ polls }) => polls) ? input.now + input.timing.pollMax : undefined,
  };
}
