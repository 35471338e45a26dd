/** GKE's autoscaler adds nodes only for pending pods, so a pool whose minimum is raised is grown to it. */
import { sizeLimits } from "../../fields/workloads.ts";
import { getAt, type JsonObject } from "../../spec/json.ts";
import { type ControllerState, stateOf, withResource } from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import { liveOf, type PlanInput } from "../core/input.ts";
import type { StepOf } from "../core/step.ts";
import { ignores, type ManagedPool } from "../update/managed-resource.ts";
import { groupSizes, type GroupSizes, isAutoscaled, resizeStep, sum, wasAutoscaled, zoneCount } from "./nodes.ts";

/** A pool that has lost zones since it reached a minimum has lost their nodes too. One for each zone holds in new zones. */
function storedMinimum(state: ControllerState, resource: string, live: JsonObject, zones: number): number {
  const [nodes = Infinity, zonesThen = zones] = stateOf(state, resource).minimum ?? [];
  const isPerZone = getAt(live, "autoscaling.minNodeCount") !== undefined;
  return isPerZone || zones < zonesThen ? Math.floor((nodes * zones) / zonesThen) : nodes;
}

/** The highest minimum that the pool is known to have reached, in all its zones. Its nodes are read only above that. */
function reachedBy(input: PlanInput, managed: ManagedPool): number {
  const { live, document, cluster } = managed;
  if (!isAutoscaled(live) && wasAutoscaled(input, managed)) return 0;
  return Math.min(
    storedMinimum(input.state, document.resource, live, zoneCount(live, cluster)),
    sizeLimits(live).least,
  );
}

function sizesOf(input: PlanInput, managed: ManagedPool): GroupSizes {
  const { live, cluster } = managed;
  if (wasAutoscaled(input, managed)) return groupSizes(managed, input);
  return { sizes: Array<number>(zoneCount(live, cluster)).fill(Number(live.initialNodeCount ?? 0)), needs: [] };
}

/** `scaling` is the update of the pool's autoscaler that goes first, if there is one. */
export function draftMinimum(
  input: PlanInput,
  managed: ManagedPool,
  scaling: StepOf<"update"> | undefined,
): Partial<Draft> {
  const { desired, live, document } = managed;
  const pool: JsonObject = scaling?.result ?? live;
  const name = ["totalMinNodeCount", "minNodeCount"].find((each) => getAt(desired, ["autoscaling", each]));
  if (!name || !isAutoscaled(pool) || sizeLimits(pool).least <= reachedBy(input, managed)) return {};
  // GKE has a higher minimum than the spec, and the update that would lower it is stuck. Nobody asks for those nodes.
  if (Number(getAt(pool, ["autoscaling", name])) > Number(getAt(desired, ["autoscaling", name]))) return {};
  if (!ignores(managed, "nodeCount")) return draftGrowth(input, managed, name, scaling);
  const message = "The pool is not grown to its new minimum, since policy.ignore covers nodeCount.";
  return { notes: [{ resource: document.resource, message }] };
}

/** `name` is the field of `autoscaling` that has the minimum. */
function draftGrowth(
  input: PlanInput,
  managed: ManagedPool,
  name: string,
  scaling: StepOf<"update"> | undefined,
): Partial<Draft> {
  const { resource } = managed.document;
  const pool = scaling?.result ?? managed.live;
  const { least, most } = sizeLimits(pool);
  const { sizes, missingLookup, needs } = sizesOf(input, managed);
  // The limits are those of the zones that the pool is about to have, which may be more than it has groups.
  const zones = zoneCount(pool, managed.cluster);
  const perZone = Math.ceil(least / zones);
  const isShort = name === "minNodeCount" ? sizes.some((size) => size < perZone) : sum(sizes) < least;
  if (!isShort && !missingLookup) return { needs, sized: scaling ? [] : [resource] };
  // GKE gives every zone the same size, so a smaller one than the fullest zone's would remove nodes there.
  const nodeCount = Math.max(perZone, ...sizes);
  if (nodeCount > perZone && nodeCount * zones > most && !missingLookup) {
    const message =
      `It has ${sum(sizes)} nodes, below its minimum of ${least}. GKE can only give every zone the same size, and ` +
      `${nodeCount} in each would pass its ceiling of ${most}. Raise the ceiling, or resize the pool by hand.`;
    return { needs, problems: [{ resource, path: `autoscaling.${name}`, reason: "PrerequisiteMissing", message }] };
  }
  const step = resizeStep(managed, Math.min(...sizes, nodeCount), nodeCount, sizes);
  return {
    needs,
    steps: [{ ...step, paths: [["autoscaling", name]], after: scaling ? [scaling] : [], missingLookup }],
  };
}

/** A pool that is seen for the first time is taken to have reached its minimum, so that adopting it changes nothing. */
export function refreshMinimums({ documents, state, observation }: PlanInput, { sized }: Draft): ControllerState {
  return documents.reduce((next, document) => {
    const { resource, pool } = document;
    // A deletion may be called off, so a pool that is declared absent keeps its record.
    const live = pool ? liveOf(next, document, observation.cluster) : undefined;
    if (!live) return withResource(next, resource, { minimum: undefined });
    const zones = zoneCount(live, observation.cluster);
    const known = sized.includes(resource) ? Infinity : storedMinimum(next, resource, live, zones);
    const least = isAutoscaled(live) || !stateOf(next, resource).autoscaled ? sizeLimits(live).least : 0;
    return withResource(next, resource, { minimum: [Math.min(known, least), zones] });
  }, state);
}
