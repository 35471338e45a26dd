/** The pool that takes the place of one whose immutable fields differ. */
import { CANONICAL } from "../../../fields/canonical.ts";
import { type Change, showBoth } from "../../../fields/change.ts";
import { type Outdated, withoutOutdated } from "../../../fields/dependencies.ts";
import { prune } from "../../../fields/desired.ts";
import { forcedSizeOf, valuesOf } from "../../../fields/hardware.ts";
import { baseOf, poolNamed } from "../../../fields/observed.ts";
import { overlay } from "../../../fields/overlay.ts";
import { declaredKeys } from "../../../fields/owned-keys.ts";
import type { Difference } from "../../../fields/rule.ts";
import { hasAccelerators, isSystemTaint, withoutTaints } from "../../../fields/taints.ts";
import { unknownLoss } from "../../../fields/unknown.ts";
import { sizeLimits } from "../../../fields/workloads.ts";
import { apiMessage } from "../../../spec/descriptor.ts";
import { getAt, type JsonObject, objectOf, setAt, textOf, without } from "../../../spec/json.ts";
import { withoutOutputs } from "../../../spec/outputs.ts";
import { meetsFloor } from "../../../spec/versions.ts";
import type { Note, Problem } from "../../../status/resource-status.ts";
import type { Draft } from "../../core/draft.ts";
import type { StepOf } from "../../core/step.ts";
import { creationCautions } from "../../update/cautions.ts";
import { changeOf, compare, type Comparison, type PoolComparison } from "../../update/comparison.ts";
import type { ManagedPool, ManagedResource } from "../../update/managed-resource.ts";
import { creationProblems, effectiveIn } from "../../update/prerequisites.ts";
import { floorOf } from "../../upgrade/path.ts";
import { fillBlocks, poolBody } from "../body.ts";
import type { PoolContext } from "../context.ts";
import { createPoolStep, firstPoolVersion } from "../create.ts";
import { draftMinimum } from "../minimum.ts";
import { groupSizes, isAutoscaled, sum, zoneCount } from "../nodes.ts";
import { successorName } from "./names.ts";

/** GKE adds its own labels and taints to the successor, and refuses a request that holds them. */
function withoutGkesOwn(pool: JsonObject, { live, desired }: ManagedResource): JsonObject {
  const declaredTaints = declaredKeys("NodePool", desired)["config.taints"] ?? [];
  const untainted = withoutTaints(pool, (key) => isSystemTaint(key, live) && !declaredTaints.includes(key));
  return ["labels", "resourceLabels"].reduce((body, name) => {
    const entries = Object.entries(objectOf(getAt(body, ["config", name])));
    const kept = entries.filter(([key]) => !CANONICAL.get(`NodeConfig.${name}`)?.gkeAdds?.(key));
    return kept.length === entries.length ? body : setAt(body, ["config", name], Object.fromEntries(kept));
  }, untainted);
}

/** The successor shares the old pool's pod range, unless the spec asks for a new one. */
function withPodRange(pool: JsonObject, { managed, immutable }: Comparison): JsonObject {
  const { createPodRange, podRange, podIpv4CidrBlock } = objectOf(managed.desired.networkConfig);
  const changesRange = immutable.some(({ path }) => path[1] === "podRange" || path[1] === "podIpv4CidrBlock");
  if (!changesRange || !createPodRange) return prune(pool, "networkConfig.podIpv4CidrBlock");
  return setAt(pool, "networkConfig", { ...objectOf(pool.networkConfig), createPodRange, podRange, podIpv4CidrBlock });
}

/** GKE leaves these values out of a reply, and a creation without them would get its defaults instead. */
const OMITTED_ZEROS = {
  management: { autoUpgrade: false, autoRepair: false },
  upgradeSettings: { maxSurge: 0 },
  "config.shieldedInstanceConfig": { enableIntegrityMonitoring: false },
};

/** The old pool with the spec laid over it, so that what the spec does not mention survives too, while it still fits. */
function successorSpec(comparison: Comparison): { spec: JsonObject; outdated: Outdated[] } {
  const { managed, mutable, immutable } = comparison;
  const base = baseOf("NodePool", managed.live);
  const changed = withoutGkesOwn(overlay(apiMessage("NodePool"), base, [...mutable, ...immutable]), managed);
  const { pool, outdated } = withoutOutdated(base, changed, managed.desired);
  const exact = fillBlocks(without(pool, "initialNodeCount"), OMITTED_ZEROS);
  return { spec: withPodRange(exact, comparison), outdated };
}

/** What the pool would lose with this successor, although no spec asks for that. */
function lossOf({ live }: ManagedPool, successor: JsonObject, outdated: Outdated[]): string | undefined {
  if (outdated.some(({ path }) => path === "config.accelerators") && !hasAccelerators(successor))
    return "The new machine type takes none of the pool's GPUs.";
  const message = apiMessage("NodePool");
  return unknownLoss(message, withoutOutputs(message, baseOf("NodePool", live), true), successor);
}

const outdatedNote = (resource: string, { path, on }: Outdated): Note => ({
  resource,
  message: `${path} is not carried over to the successor, since it was chosen for the old ${on}.`,
});

/** Nodes per zone: enough for all that the old pool has now, and for all that the spec declares, if GKE allows that. */
export function successorSize(desired: JsonObject, pool: JsonObject, oldNodes: number, zones: number): number {
  const floor = (name: string): number => Number(getAt(pool, ["autoscaling", name]) ?? 0);
  const declared = isAutoscaled(pool)
    ? Math.max(floor("minNodeCount"), floor("totalMinNodeCount") / zones)
    : Number(desired.nodeCount ?? 0);
  return forcedSizeOf(valuesOf(pool)) ?? Math.ceil(Math.max(oldNodes / zones, declared));
}

const changesLimits = ({ mutable }: PoolComparison): boolean => mutable.some(({ path }) => path[0] === "autoscaling");

/** The growth that the old pool is owed and the successor gets in its place: to its size, or to its raised minimum. */
function growthChange(comparison: PoolComparison, spec: JsonObject, size: number, { input }: PoolContext): Change[] {
  const { managed } = comparison;
  if (isAutoscaled(spec)) {
    // New limits are listed themselves.
    const [resize] = changesLimits(comparison) ? [] : (draftMinimum(input, managed, undefined).steps ?? []);
    return resize && !resize.missingLookup ? resize.changes.map((change) => ({ ...change, to: size })) : [];
  }
  const [from, { nodeCount }] = [Number(managed.live.initialNodeCount ?? 0), managed.desired];
  return typeof nodeCount === "number" && nodeCount > from ? [{ path: "nodeCount", from, to: nodeCount }] : [];
}

/** A higher size may be meant for the new machines, so the old pool is not given it, however long the successor waits. */
function growthNote({ managed }: PoolComparison, spec: JsonObject, growth: Change[]): Note[] {
  const [before, after] = [sizeLimits(managed.live), sizeLimits(spec)];
  const raisesLimits = isAutoscaled(spec) && (after.least > before.least || after.most > before.most);
  const message =
    `Only the successor gets the higher size, and pool ${managed.pool} does not grow while its replacement waits. ` +
    "To grow it first, apply the size without policy.replace.";
  return growth.length > 0 || raisesLimits ? [{ resource: managed.document.resource, message }] : [];
}

/** The differences that the successor's own request would leave in place, so that building it would be in vain. */
export function unreachableProblems(comparison: PoolComparison, { input, cluster }: PoolContext): Problem[] {
  const { managed, immutable } = comparison;
  const live = poolBody(managed.pool, successorSpec(comparison).spec, cluster);
  const differs = (differences: Difference[], path: string): boolean =>
    differences.some((each) => each.path.join(".") === path);
  const left = compare({ ...managed, live }, input.state).immutable;
  const block = "networkConfig.podIpv4CidrBlock";
  return (
    immutable
      .filter(({ path }) => differs(left, path.join(".")))
      // A pod range that exists already brings its own block, which may be the declared one.
      .filter(({ path }) => path.join(".") !== block || !differs(immutable, "networkConfig.podRange"))
      .map((difference) => {
        const change = changeOf(managed, difference);
        const remedy =
          change.path === block
            ? "Set networkConfig.createPodRange: true, name another podRange, or remove it"
            : "Set it back or remove it";
        const message = `${showBoth(change)}, and a successor would not have that value either, so none is created. ${remedy}.`;
        return { resource: managed.document.resource, path: change.path, reason: "ReplacementFailed", message };
      })
  );
}

/** There is no step when the successor cannot be created. */
export function draftSuccessor(
  comparison: PoolComparison,
  context: PoolContext,
): Partial<Draft> & { step?: StepOf<"createPool"> } {
  const { managed, immutable, mutable } = comparison;
  const { input, cluster, clusterDesired, upgrades } = context;
  const { resource } = managed.document;
  const name = successorName(comparison);
  const { spec, outdated } = successorSpec(comparison);
  const [floor, running] = [floorOf(managed) ?? "", textOf(managed.live.version)];
  const atFloor = firstPoolVersion(resource, meetsFloor(running, floor) ? running : floor, upgrades);
  // A floor that is out of reach is a problem of its own, and holds back nothing else.
  const first = atFloor.problems ? firstPoolVersion(resource, running, upgrades) : atFloor;
  const problems = creationProblems(resource, spec, effectiveIn(clusterDesired, cluster));
  if (poolNamed(cluster, name)) {
    const message = `Its successor would be named ${name}, and GKE has a pool of that name that is not ours. Delete that pool first.`;
    problems.push({ resource, path: "", reason: "ReplacementFailed", message });
  }
  if (problems.length > 0) return { problems };
  const { sizes, missingLookup, needs } = groupSizes(managed, input);
  const zones = zoneCount(spec, cluster);
  const size = successorSize(managed.desired, spec, sum(sizes), zones);
  const nodePool = { ...poolBody(name, spec, cluster), name, initialNodeCount: size, version: first.version };
  const growth = growthChange(comparison, spec, size, context);
  const step: StepOf<"createPool"> = {
    ...createPoolStep(input.cluster, resource, nodePool, { successor: name }),
    nodes: { gained: size * zones, lost: 0 },
    capacity: size * zones > sum(sizes) ? "grows" : undefined,
    // The creation only adds nodes, but it sets off their replacement, so whatever holds a replacement must hold this
    // step.
    impact: "recreates-nodes",
    changes: [
      { path: "name", from: managed.pool, to: name },
      ...[...immutable, ...mutable].map((entry) => changeOf(managed, entry)),
      ...growth,
    ],
    loses: lossOf(managed, nodePool, outdated),
    after: first.after ? [first.after] : [],
    owns: { [resource]: declaredKeys("NodePool", managed.desired) },
    missingLookup: missingLookup ?? first.missingLookup,
  };
  return {
    step,
    problems: atFloor.problems,
    notes: [
      ...growthNote(comparison, spec, growth),
      ...outdated.map((each) => outdatedNote(resource, each)),
      ...creationCautions("NodePool", resource, spec),
    ],
    needs: [...needs, ...(first.needs ?? [])],
  };
}
