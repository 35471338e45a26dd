/** The steps of each phase of a replacement. */
import { showBoth } from "../../../fields/change.ts";
import { sliceHostsOf, startsEmpty, valuesOf } from "../../../fields/hardware.ts";
import { poolNamed } from "../../../fields/observed.ts";
import type { Difference } from "../../../fields/rule.ts";
import type { JsonObject } from "../../../spec/json.ts";
import { clip } from "../../../spec/json.ts";
import { redactText } from "../../../spec/secrets.ts";
import { describeTrouble } from "../../../status/health.ts";
import type { Note, Problem } from "../../../status/resource-status.ts";
import { stateOf } from "../../core/controller-state.ts";
import { type Draft, mergeDrafts } from "../../core/draft.ts";
import type { PlanInput } from "../../core/input.ts";
import type { Step, StepId } from "../../core/step.ts";
import { changeOf, compare, type PoolComparison } from "../../update/comparison.ts";
import { changeByOthers, takesNodesOrPods } from "../../update/known-values.ts";
import { asManagedPool, isHeld, type ManagedPool } from "../../update/managed-resource.ts";
import { updateSteps } from "../../update/requests.ts";
import { switchOffSteps } from "../autoscaler.ts";
import type { PoolContext } from "../context.ts";
import { deletePoolStep } from "../delete.ts";
import { drainSettingSteps } from "../drain.ts";
import { isAutoscaled, liveNodes, nodeEffect, resizeStep, zoneCount } from "../nodes.ts";
import { draftPoolUpdates } from "../update.ts";
import { catchUp, changesSizing, differencesOf, undoneByRetiring } from "./catch-up.ts";
import { successorName } from "./names.ts";
import { type ReplacementFacts, replacementPhase } from "./phases.ts";
import { draftSuccessor, unreachableProblems } from "./successor.ts";

/** Deletes the old pool or an unwanted successor. */
function retire(
  managed: ManagedPool,
  purpose: "replaced" | "rollback",
  after: StepId[],
  { input }: PoolContext,
): Step[] {
  const setting = drainSettingSteps(managed, true, input.state).map((step): Step => ({ ...step, after }));
  const deletion: Step = {
    ...deletePoolStep(input.cluster, managed.document.resource, managed.pool, purpose),
    changes: [{ path: "state", from: `present as ${managed.pool}`, to: "absent" }],
    nodes: nodeEffect(0, liveNodes(input, managed).total).nodes,
    after: [...after, ...setting],
  };
  const switchOff = switchOffSteps(deletion, managed, input.state);
  return [...setting, ...switchOff, { ...deletion, after: [...deletion.after, ...switchOff] }];
}

/** A flex-start successor has no nodes until pods have waited for them, which can take hours. */
function retireFor(old: ManagedPool, successor: JsonObject, after: StepId[], context: PoolContext): Step[] {
  const strands = startsEmpty(valuesOf(successor)) && liveNodes(context.input, old).total > 0;
  const loses = strands
    ? "Its successor gets nodes only when pods wait for them, so this pool's nodes go first."
    : undefined;
  return retire(old, "replaced", after, context).map((step) =>
    step.kind === "deletePool" ? { ...step, loses } : step,
  );
}

/** A successor starts with all the old pool's nodes, and comes down to a smaller declared size once that pool is gone. */
function thenShrink(retirement: Step[], successor: ManagedPool, { cluster }: PoolContext): Step[] {
  const {
    live,
    desired: { nodeCount },
  } = successor;
  const size = Number(live.initialNodeCount ?? 0);
  if (
    isAutoscaled(live) ||
    isAutoscaled(successor.desired) ||
    typeof nodeCount !== "number" ||
    nodeCount >= size ||
    sliceHostsOf(valuesOf(live))
  )
    return retirement;
  const shrink = resizeStep(successor, size, nodeCount, Array<number>(zoneCount(live, cluster)).fill(size));
  return [...retirement, { ...shrink, after: retirement, foreseen: true }];
}

/** The differences that do not await a repair. On the others a successor takes GKE's value. */
function withoutRepairs({ managed, mutable }: PoolComparison, { state }: PlanInput): Difference[] {
  if (managed.document.policy.repair === "all") return mutable;
  const awaiting = updateSteps(managed, mutable, state)
    .filter((step) => takesNodesOrPods(step, managed) && changeByOthers(state, managed, step.paths))
    .flatMap(({ paths }) => paths);
  return mutable.filter(({ path }) => !awaiting.includes(path));
}

/** Names the declared values that a successor starts without. An autoscaler that stays on also keeps the size open. */
function carriedNote({ managed, mutable }: PoolComparison, given: Difference[]): Note[] {
  const paths = mutable.filter((difference) => !given.includes(difference)).map(({ path }) => path.join("."));
  const size = paths.includes("autoscaling.enabled") && managed.desired.nodeCount !== undefined ? ["nodeCount"] : [];
  const message =
    `Its successor is created without the declared ${clip([...paths, ...size].join(", "), 300)}, since someone changed ` +
    "that in GKE. The steps that put it back come afterwards, and wait for approval where they cost nodes or pods.";
  return paths.length > 0 ? [{ resource: managed.document.resource, message }] : [];
}

function build(comparison: PoolComparison, context: PoolContext): Partial<Draft> {
  const { managed, immutable } = comparison;
  const problems = unreachableProblems(comparison, context);
  if (problems.length > 0)
    return mergeDrafts({ problems }, draftPoolUpdates({ ...comparison, immutable: [] }, context));
  const mutable = withoutRepairs(comparison, context.input);
  const { step, ...findings } = draftSuccessor({ ...comparison, mutable }, context);
  if (!step) return findings;
  const repairs = changeByOthers(
    context.input.state,
    managed,
    immutable.map(({ path }) => path),
  );
  const message =
    `Pool ${managed.pool} is replaced by ${step.pool}. Selectors and affinities on ` +
    `cloud.google.com/gke-nodepool=${managed.pool} will stop matching; use a label of your own.`;
  return {
    ...findings,
    steps: [
      { ...step, repairs },
      ...thenShrink(
        retireFor(managed, step.result, [step], context),
        asManagedPool(context.input, managed.document, step.result, context.cluster),
        context,
      ),
    ],
    notes: [{ resource: step.resource, message }, ...carriedNote(comparison, mutable), ...(findings.notes ?? [])],
  };
}

function refuse(comparison: PoolComparison, context: PoolContext): Draft {
  const { managed, immutable } = comparison;
  const problems = immutable.map((difference): Problem => {
    const change = changeOf(managed, difference);
    const message = `${showBoth(change)}. policy.replace would delete the pool for that, and policy.onDelete is refuse. Set the field back, or change one of those policies.`;
    return { resource: managed.document.resource, path: change.path, reason: "DeletionRefused", message };
  });
  return mergeDrafts({ problems }, draftPoolUpdates({ ...comparison, immutable: [] }, context));
}

function rollBack(old: ManagedPool, successor: ManagedPool, context: PoolContext): Partial<Draft> {
  const steps = retire(successor, "rollback", [], context);
  // An unhealthy pool runs nothing that a budget could protect, and may refuse the update.
  if (describeTrouble(successor.live)) return { steps: steps.slice(-1).map((step) => ({ ...step, after: [] })) };
  // If the old pool has broken meanwhile, the successor may be all that runs.
  return { steps: describeTrouble(old.live) ? steps.map((step) => ({ ...step, capacity: "shrinks" })) : steps };
}

interface Successor {
  managed: ManagedPool;
  condition: ReplacementFacts["successor"];
  /** What is wrong with the successor, if it is unhealthy. */
  trouble?: string;
}

function liveSuccessor(comparison: PoolComparison, { input, cluster }: PoolContext): Successor | undefined {
  const { document } = comparison.managed;
  const { successor: name, creationError } = stateOf(input.state, document.resource);
  const live = name === undefined ? undefined : poolNamed(cluster, name);
  if (!live) return undefined;
  const managed = asManagedPool(input, document, live, cluster);
  const [unmet] = compare(managed, input.state).immutable;
  // A successor that was made for this very spec and still differs would come out the same again.
  if (unmet && name !== successorName(comparison)) return { managed, condition: "outdated" };
  const trouble = describeTrouble(live) ?? creationError ?? (unmet && `${showBoth(changeOf(managed, unmet))}.`);
  return { managed, condition: trouble ? "unhealthy" : "healthy", trouble };
}

function wantedOf({ managed: { document }, immutable }: PoolComparison): ReplacementFacts["wanted"] {
  if (immutable.length === 0 || document.policy.replace !== "createFirst") return "keep";
  return document.policy.onDelete === "refuse" ? "protect" : "replace";
}

/** A pool that is being replaced gets no upgrade, since its successor starts at its floor. */
export const isReplacing = ({ state }: PlanInput, comparison: PoolComparison): boolean =>
  wantedOf(comparison) === "replace" || stateOf(state, comparison.managed.document.resource).successor !== undefined;

function draftPhase(
  comparison: PoolComparison,
  successor: Successor | undefined,
  context: PoolContext,
): Partial<Draft> | undefined {
  const { managed } = comparison;
  const { resource } = managed.document;
  const phase = replacementPhase({
    wanted: wantedOf(comparison),
    old: managed.live.status === "STOPPING" ? "stopping" : "present",
    successor: successor?.condition ?? "none",
  });
  if (phase === "refused") return refuse(comparison, context);
  if (phase === "building") return build(comparison, context);
  if (!successor) return undefined;
  const name = successor.managed.pool;
  if (phase === "rollingBack") return rollBack(managed, successor.managed, context);
  if (phase === "failed") {
    const trouble = redactText(successor.trouble ?? "", context.cluster);
    const message = `Its successor ${name} is not healthy, so ${managed.pool} is untouched: ${trouble} Wait for it to recover, or revert the spec to have it removed.`;
    return { problems: [{ resource, path: "", reason: "ReplacementFailed", message }] };
  }
  const { steps: growth = [], needs } = catchUp(comparison, successor.managed, context);
  const undone =
    managed.live.status !== "STOPPING" && undoneByRetiring(managed, successor.managed, growth, context.input);
  const steps = [...growth, ...retireFor(managed, successor.managed.live, growth, context)].map(
    (step): Step => ({
      ...step,
      ...(undone && step.kind === "deletePool" && { ...undone, changes: [...step.changes, ...undone.changes] }),
      needsRunning: name,
    }),
  );
  return {
    steps: changesSizing(growth) ? steps : thenShrink(steps, successor.managed, context),
    needs,
    notes: [{ resource, message: `Pool ${managed.pool} is being replaced by ${name}.` }],
  };
}

/** The steps that replace a pool whose immutable fields differ, or that undo that. Without any, it gets ordinary updates. */
export function draftReplacement(comparison: PoolComparison, context: PoolContext): Partial<Draft> | undefined {
  const { managed, immutable, mutable } = comparison;
  const successor = liveSuccessor(comparison, context);
  const built = successor ? differencesOf(managed, successor.managed).map(({ path }) => path) : [];
  // Deleting either pool would decide a held path, so both stay.
  if (built.some((path) => isHeld(managed, path))) return {};
  const draft = draftPhase(comparison, successor, context);
  const asked = [...immutable, ...mutable].map(({ path }) => path);
  const isRollback = draft?.steps?.some((step) => step.kind === "deletePool" && step.purpose === "rollback");
  const paths = isRollback || asked.length === 0 ? [...asked, ...built] : asked;
  const replaces = draft?.steps?.some(({ kind }) => kind === "deletePool");
  function withPaths(step: Step): Step {
    const isSuccessorsOwn =
      step.kind === "update" ? step.pool === step.needsRunning : step.kind === "resize" && step.foreseen;
    if (isSuccessorsOwn) return step;
    const resizes = step.changes.some(({ path }) => path === "nodeCount");
    return { ...step, paths: resizes ? [...paths, ["nodeCount"]] : paths };
  }
  return replaces ? { ...draft, steps: draft?.steps?.map(withPaths) } : draft;
}
