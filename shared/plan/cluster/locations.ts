import { poolsOf } from "../../fields/observed.ts";
import { type Difference, missingFrom } from "../../fields/rule.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { clip, type Json, listOf, sameJson, textOf } from "../../spec/json.ts";
import type { Draft } from "../core/draft.ts";
import type { PlanInput } from "../core/input.ts";
import { activeUpdate, type Step, type StepOf } from "../core/step.ts";
import { liveNodes, moveEffect, nodeEffect, sum } from "../pool/nodes.ts";
import { isOwned } from "../state/lifecycle.ts";
import { ignores, isHeld, type ManagedPool, type ManagedResource } from "../update/managed-resource.ts";
import { updateSteps } from "../update/requests.ts";
import { isBootstrapPool } from "./bootstrap-pool.ts";

const sameZones = (a: Json | undefined, b: Json | undefined): boolean =>
  sameJson(listOf(a).map(textOf).sort(), listOf(b).map(textOf).sort());

/** A pool may move with its cluster only if its own document would let us move it. A pause of the pool only delays the step. */
function mayMove(input: PlanInput, managedCluster: ManagedResource, pool: ManagedResource): boolean {
  const { resource, modeAfterResume: mode, policy } = pool.document;
  const ours = isOwned(input.state, resource) || policy.adopt === "always";
  return (
    (pool.document === managedCluster.document && !input.state.defaultPoolHadDocument) ||
    (pool.document.pool !== undefined &&
      mode === managedCluster.document.modeAfterResume &&
      !ignores(pool, "locations") &&
      !isHeld(pool, ["locations"]) &&
      (ours || mode !== "enforce"))
  );
}

/** Says so if a pool loses a zone that is its own: one that its spec declares, or that its cluster never had. */
function eviction(pool: ManagedPool, zones: Json | undefined, { from, to }: Difference): string[] {
  const lost = missingFrom(to, zones);
  const own = lost.filter((zone) => listOf(pool.desired.locations).includes(zone) || !listOf(from).includes(zone));
  if (own.length === 0) return [];
  const nodes = lost.length === listOf(zones).length ? "all its nodes go" : "all its nodes there go";
  return [`GKE moves pool ${pool.pool} out of ${own.map(textOf).join(", ")} with the cluster's zones, so ${nodes}.`];
}

/** What one change of the cluster's zones does to its pools. A pool can lose zones even if the cluster only gains some. */
function moveOfPools(
  input: PlanInput,
  pools: ManagedPool[],
  zonesOf: (pool: ManagedPool) => Json | undefined,
  stage: Difference,
): Partial<Pick<Step, "nodes" | "capacity" | "evicts" | "impact">> {
  const effects = pools.map((pool) => moveEffect(input, pool, zonesOf(pool), stage.to));
  const losesZones = pools.some((pool) => missingFrom(stage.to, zonesOf(pool)).length > 0);
  return {
    ...nodeEffect(sum(effects.map(({ gained }) => gained)), sum(effects.map(({ lost }) => lost))),
    ...(losesZones && { impact: "removes-nodes" }),
    evicts: clip(pools.flatMap((pool) => eviction(pool, zonesOf(pool), stage)).join(" "), 1000) || undefined,
  };
}

/** GKE gives every pool the cluster's new zones, and cannot both add and remove zones in one call. */
export function draftClusterLocations(
  input: PlanInput,
  managedCluster: ManagedResource,
  difference: Difference,
  pools: ManagedPool[],
): Partial<Draft> {
  const { path, from, to } = difference;
  const union = [...listOf(from), ...missingFrom(from, to)];
  const swaps = missingFrom(from, to).length > 0 && missingFrom(to, from).length > 0;
  const stages = swaps
    ? [
        { path, from, to: union },
        { path, from: union, to },
      ]
    : [difference];
  const moved = (isAutopilot(managedCluster.live) ? [] : poolsOf(managedCluster.live))
    .filter((pool) => stages.some((stage) => !sameZones(pool.locations, stage.to)))
    .map((pool) => textOf(pool.name))
    .filter((name) => !isBootstrapPool(input.state, name));
  const governed = pools.filter((pool) => moved.includes(pool.pool) && mayMove(input, managedCluster, pool));
  const others = moved.filter((name) => !governed.some(({ pool }) => pool === name));
  const { resource } = managedCluster.document;
  if (others.length > 0) {
    const message =
      `Changing locations would also move ${others.join(", ")}, which no enforced spec governs. ` +
      "Declare and adopt those pools, or set locations on each pool and remove it from the cluster.";
    return { problems: [{ resource, path: "locations", reason: "WouldMoveOtherPool", message }] };
  }
  const alsoFor = governed.map((pool) => pool.document.resource).filter((other) => other !== resource);
  const bootstrap = poolsOf(managedCluster.live).find(({ name }) => isBootstrapPool(input.state, textOf(name)));
  const steps = stages.flatMap((stage, index) => {
    const zonesOf = ({ live }: ManagedPool): Json | undefined => (index === 0 ? live.locations : stage.from);
    // The bootstrap pool needs no spec to be moved, but someone may have given it zones of its own.
    const shrinksBootstrap = bootstrap && missingFrom(stage.to, bootstrap.locations).length > 0;
    const effect = {
      ...moveOfPools(input, governed, zonesOf, stage),
      ...(shrinksBootstrap && { impact: "removes-nodes" as const }),
    };
    return updateSteps(managedCluster, [stage], input.state).map(
      (step): StepOf<"update"> => ({ ...step, alsoFor, ...effect }),
    );
  });
  const notes = steps.flatMap(({ evicts }) => (evicts ? [{ resource, message: evicts }] : []));
  const needs = governed.flatMap((pool) => liveNodes(input, pool).needs);
  const [first, last] = steps;
  if (!first || !last) return { steps, notes, needs };
  const addition: Step = { ...first, part: "add" };
  return { steps: [addition, { ...last, after: [addition] }], notes, needs };
}

/** A pool as the cluster's change of zones will leave it, if there is one. */
export function afterClusterMove(pool: ManagedPool, clusterSteps: Step[]): ManagedPool {
  const locations = activeUpdate(clusterSteps, "locations")?.result.locations;
  return locations ? { ...pool, live: { ...pool.live, locations } } : pool;
}
