/** Which of the steps whose gates are open can start now, and when to look again. */
import { poolsOf } from "../fields/observed.ts";
import { textOf } from "../spec/json.ts";
import { isChanging } from "../status/health.ts";
import { type PendingWrite, stateOf } from "./core/controller-state.ts";
import { activePauses } from "./core/controls.ts";
import type { Draft } from "./core/draft.ts";
import { liveOf, type PlanInput } from "./core/input.ts";
import { actionOf, isClusterLevel, type Step, stepKey } from "./core/step.ts";
import { DAY } from "./core/timing.ts";
import type { PlannedStep } from "./gates/gate.ts";
import { activeClusterBackoff } from "./state/backoff.ts";
import { isDeleting } from "./state/lifecycle.ts";
import { repeats } from "./state/loop-breaker.ts";
import { isUnderWay } from "./state/pending-writes.ts";

/** Well within GKE's 100 operations a cluster. */
const MAX_OPERATIONS = 20;
/** Cloud Tasks takes nothing more than 30 days ahead. */
const FARTHEST_REQUEUE = 7 * DAY;

/** The removal of a replaced pool drains its nodes just as a recreation does. */
const drainsNodes = ({ state }: PlanInput, { impact, rpc, resource }: Step | PendingWrite): boolean =>
  impact === "recreates-nodes" || (rpc === "DeleteNodePool" && stateOf(state, resource).successor !== undefined);

function isReady({ state: { writes } }: PlanInput, step: PlannedStep, all: PlannedStep[]): boolean {
  if (step.gate || writes.some((write) => repeats(step, write))) return false;
  const running = writes.filter(isUnderWay);
  // A read can show a step's effect while its operation runs, and that operation may yet fail.
  const buildsOnLastWrite = step.needsRunning !== undefined || "version" in step || step.kind === "completeUpgrade";
  if (buildsOnLastWrite && running.some(({ resource }) => resource === step.resource)) return false;
  if (step.kind !== "deletePool") return true;
  // No pool is deleted while another is being created, since GKE creates some pools only beside an ordinary one.
  const coming = all.some(
    (other) => actionOf(other) === "create" && (!other.gate || other.gate.phase === "Progressing"),
  );
  return !coming && !running.some(({ action }) => action === "create");
}

function clusterIsBusy({ state, observation: { cluster }, now }: PlanInput): boolean {
  const running = state.writes.filter(isUnderWay);
  if (activeClusterBackoff(state, now) || running.some(isClusterLevel)) return true;
  // A cluster also shows RECONCILING while only one of its pools changes, which leaves the other pools free.
  const onlyPoolsChange =
    cluster?.status === "RECONCILING" && (running.length > 0 || poolsOf(cluster).some(isChanging));
  return isChanging(cluster) && !onlyPoolsChange;
}

/** One cluster-level operation, or one on each of several pools, of which at most one drains nodes. */
export function startable(input: PlanInput, steps: PlannedStep[]): PlannedStep[] {
  // A cancellation is the one call that is meant for a pool that is busy.
  const cancellations = steps.filter(({ kind, gate }) => kind === "cancel" && !gate);
  if (cancellations.length > 0 || clusterIsBusy(input)) return cancellations;
  const running = input.state.writes.filter(isUnderWay);
  const changing = poolsOf(input.observation.cluster).filter(isChanging);
  const ready = steps.filter((step) => isReady(input, step, steps));
  const busy = new Set([...running.map(({ pool }) => pool), ...changing.map(({ name }) => textOf(name))]);
  const [first] = ready;
  if (first && isClusterLevel(first) && busy.size === 0) return [first];

  const upgradedByGke = changing.some(
    ({ name, status }) => status === "RECONCILING" && !running.some(({ pool }) => pool === name),
  );
  let draining = upgradedByGke || running.some((write) => drainsNodes(input, write));
  const start: PlannedStep[] = [];
  for (const step of ready) {
    const drains = drainsNodes(input, step);
    if (isClusterLevel(step) || busy.has(step.pool) || (drains && draining)) continue;
    if (running.length + start.length >= MAX_OPERATIONS) break;
    start.push(step);
    busy.add(step.pool);
    draining ||= drains;
  }
  return start;
}

/** Whether the end of a write's settle time is worth a pass. */
function settlingMatters({ state }: PlanInput, draft: Draft, write: PendingWrite): boolean {
  if (!write.seen || write.stage === "failed" || draft.steps.some((step) => repeats(step, write))) return true;
  // A dropped key is forgotten only after the settle time, and until then someone else's key of that name is at risk.
  const owned = Object.values(stateOf(state, write.resource).ownedKeys ?? {}).flat();
  const declared = draft.keys
    .filter(({ resource }) => resource === write.resource)
    .flatMap((keys) => Object.values(keys.declared).flat());
  return owned.length > declared.length;
}

/** When the cluster needs its next pass. GKE's audit entries usually come sooner, but may never come. */
export function nextRequeue(
  input: PlanInput,
  draft: Draft,
  steps: PlannedStep[],
  stale: boolean,
  lookAt: number | undefined,
): number | undefined {
  const { state, documents, observation, controls, now, timing } = input;
  const nextLook = (write: PendingWrite): number | undefined => {
    // Recreating even one node takes minutes, so an early look would find nothing.
    const least = write.impact === "recreates-nodes" ? timing.pollMax : timing.pollMin;
    if (write.stage === "running") return now + Math.min(Math.max((now - write.startedAt) / 4, least), timing.pollMax);
    return write.settlesAt > (observation.at ?? now) && settlingMatters(input, draft, write)
      ? write.settlesAt
      : undefined;
  };
  const transient = documents.some((document) => {
    const live = liveOf(state, document, observation.cluster);
    return live ? live.status === "PROVISIONING" || live.status === "STOPPING" : isDeleting(state, document.resource);
  });
  const isRunning = (step: Step): boolean =>
    state.writes.some((write) => write.stage === "running" && write.key === stepKey(step));
  const waiting = transient || steps.some((step) => !step.gate && !isRunning(step));
  const times = [
    lookAt,
    ...state.writes.map(nextLook),
    stale ? now + timing.pollMin / 2 : undefined,
    waiting ? (activeClusterBackoff(state, now)?.notBefore ?? now + timing.pollMax / 2) : undefined,
    ...steps.map(({ gate }) => gate?.until),
    ...activePauses(controls, now).flatMap(({ from = 0, until }) => [from > now ? from : undefined, until]),
  ].filter((time) => time !== undefined);
  return times.length > 0 ? Math.ceil(Math.min(...times, now + FARTHEST_REQUEUE)) : undefined;
}
