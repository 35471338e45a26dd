/** What people have been told of one cluster, and where the manual lets its calls differ from that. */
import { AUTOSCALED, isOlder, type Live, minorOf, poolsOf } from "../model/fields.ts";
import { CLUSTER_DOC } from "../model/fleet.ts";
import { DRAIN, docOf, isSame, partsOf, poolFields, type Step } from "./steps.ts";

/** What was under way when people looked. */
export interface Met {
  operation: boolean;
  /** The documents that had two pools. */
  replaced: string[];
}

/** A step that was shown as going ahead, and has not been sent yet. */
export type Due = Step & { by: string; at: number; met: Met };

export interface Page {
  /** There is a look that covered the whole cluster, and all that has happened since was shown too. */
  whole?: { hasProblems: boolean; met: Met };
  lookedAt: number;
  shown: (Step & { by: string; at: number; heldBy?: string; awaitsPerson: boolean; isEarlier?: boolean })[];
  /** The plan's notes on a resource that is created without some values, and changed afterwards. */
  notes: { doc: string; message: string }[];
  due: Due[];
  sent: (Step & { endsAt: number })[];
  /** When the last change ends that no step stands for, and when our own last operation does. */
  othersUntil: number;
  oursUntil: number;
  /** When the last pass that stored its outcome had read GKE. */
  statusAt: number;
  /** When a pass last stored an intent, whose call may or may not have been sent, or learned of an end. */
  triedAt: number;
  /** GKE has accepted a write and done nothing, so the loop breaker may have stopped a field. */
  wasIgnored?: boolean;
}

export const emptyPage = (): Page => ({
  lookedAt: 0,
  shown: [],
  notes: [],
  due: [],
  sent: [],
  othersUntil: 0,
  oursUntil: 0,
  statusAt: 0,
  triedAt: 0,
});

/** These excuse nothing. They begin an assertion's name, so that a run counts the hard cases apart. */
export const circumstanceOf = ({ operation, replaced }: Met, { doc }: Step) =>
  operation ? "beside a running operation, " : replaced.includes(doc) ? "in mid-replacement, " : "";

/**
 * "A new pool that declares the held version or patch starts at its control plane's version, and that rollout upgrades it
 * later. The same goes for a pool that is created while the upgrade waits for a window or an approval."
 */
const followsControlPlane = ({ shown }: Page, { doc, values: { version } }: Step) =>
  version !== undefined &&
  shown.some((step) => step.doc === doc && step.rpc === "CreateNodePool") &&
  shown.some((step) => step.rpc === "UpdateCluster" && step.values.version === version);

/** "The autoscaler comes back if the deletion is called off or held." A halt, a freeze or a revocation has no preview. */
function switchesOnAgain({ sent, shown, lookedAt }: Page, { doc, values }: Step) {
  const isLeaving = shown.some((step) => step.doc === doc && step.rpc === "DeleteNodePool");
  const switchesOff = (step: Page["sent"][number]) => step.doc === doc && step.values[AUTOSCALED] === false;
  return values[AUTOSCALED] === true && sent.some((step) => switchesOff(step) && (isLeaving || step.endsAt > lookedAt));
}

/**
 * "Before a pool is deleted, one update tells it to respect disruption budgets", and "a last update switches its
 * autoscaler off". An approval of the deletion covers both.
 */
export const preparesDeletion = ({ shown }: Page, { doc, values }: Step) =>
  (values[DRAIN] === true || values[AUTOSCALED] === false) &&
  shown.some((step) => step.doc === doc && step.rpc === "DeleteNodePool" && !step.awaitsPerson);

/** "`minPatches` patches the minor that runs, not the held one", so an upgrade that is stopped leaves a patch to make. */
const patchesInstead = ({ shown }: Page, { doc, rpc, values: { version } }: Step) =>
  version !== undefined &&
  shown.some(
    (step) =>
      step.doc === doc &&
      step.rpc === rpc &&
      step.heldBy === "WaitingForWave" &&
      minorOf(step.values.version) > minorOf(version),
  ) &&
  !shown.some((step) => step.doc === doc && step.rpc === rpc && minorOf(step.values.version) === minorOf(version));

const isNoted = ({ notes }: Page, { doc, values }: Step) =>
  notes.length > 0 &&
  Object.keys(values).every((path) => notes.some((note) => note.doc === doc && note.message.includes(path)));

/** A cluster that "starts again" also "tries its stopped fields again", which the plan lists as problems. */
const isTriedAgain = ({ wasIgnored, whole, sent }: Page, step: Step) =>
  wasIgnored && whole?.hasProblems && partsOf(step).every((part) => sent.some((earlier) => isSame(earlier, part)));

/** Whether the manual announces a write that depends on what happens after the look. */
export const isForeseen = (page: Page, step: Step) =>
  [followsControlPlane, switchesOnAgain, patchesInstead, isNoted, isTriedAgain].some((foresees) =>
    foresees(page, step),
  );

/** "`version` is a floor", so of two rollouts' upgrades the lesser is needless once the greater has come first. */
export function isPassed({ doc, rpc, values: { version } }: Step, truth: Live | undefined) {
  if (version === undefined || !rpc.startsWith("Update")) return false;
  if (doc === CLUSTER_DOC && rpc === "UpdateCluster") return isOlder(version, truth?.currentMasterVersion);
  return poolsOf(truth).some((pool) => docOf(pool.name) === doc && isOlder(version, pool.version));
}

/** "In another order the same values can come in other calls, such as with a successor." A deletion leaves none to come. */
export function wasOutrun({ sent }: Page, { doc, values, at }: Due, truth: Live | undefined) {
  if (sent.some((step) => step.rpc === "DeleteCluster" && step.endsAt > at)) return true;
  const isReplaced = sent.some((step) => step.doc === doc && step.rpc === "CreateNodePool" && step.endsAt > at);
  const has = (pool: Live) => Object.entries(values).every(([path, to]) => poolFields(pool)[path] === to);
  return isReplaced && poolsOf(truth).some((pool) => docOf(pool.name) === doc && has(pool));
}
