/** Which steps would undo someone's change in GKE at the cost of nodes or pods, and the memory by which that is told. */
import { poolNamed } from "../fields/observed.ts";
import { meetsAnyOf, valuesIn } from "../fields/paths.ts";
import { missingFrom } from "../fields/rule.ts";
import { digest, type JsonObject, type Path } from "../spec/json.ts";
import { DEFAULT_POOL } from "../spec/names.ts";
import { managedDefaultPool } from "./cluster/default-pool.ts";
import {
  type ControllerState,
  type KnownValues,
  type PendingWrite,
  replacementNames,
  stateOf,
  withResource,
} from "./core/controller-state.ts";
import type { Draft } from "./core/draft.ts";
import { type EffectiveSpec, isValid } from "./core/effective-spec.ts";
import { liveNameOf, livePoolOf, type PlanInput } from "./core/input.ts";
import type { Step } from "./core/step.ts";
import { differencesOf } from "./pool/replace/catch-up.ts";
import {
  carriedKnown,
  changeByOthers,
  inheritedKnown,
  nextKnown,
  takesNodesOrPods,
  valuesCreated,
  valuesLeft,
  withoutRowsOf,
} from "./update/known-values.ts";
import {
  asManagedCluster,
  asManagedPool,
  livePath,
  type ManagedPool,
  type ManagedResource,
} from "./update/managed-resource.ts";

/** What a document describes in GKE: its cluster and perhaps default-pool, or its pool and then any successor. */
function managedBy(input: PlanInput, document: EffectiveSpec): ManagedResource[] {
  const { state, observation } = input;
  const { cluster } = observation;
  if (!cluster) return [];
  if (!document.pool)
    return [asManagedCluster(document, cluster), managedDefaultPool(input, document, cluster) ?? []].flat();
  const { successor } = stateOf(state, document.resource);
  const pools = [livePoolOf(state, document, cluster), successor ? poolNamed(cluster, successor) : undefined];
  return pools.flatMap((live) => (live ? [asManagedPool(input, document, live, cluster)] : []));
}

/** A step on a successor that does not exist yet goes by the pool that it replaces. */
function targetOf(input: PlanInput, { resource, pool }: Pick<Step, "resource" | "pool">): ManagedResource | undefined {
  const document = input.documents.find((each) => each.resource === resource);
  const all = document ? managedBy(input, document) : [];
  return all.find((managed) => managed.pool === pool) ?? (document?.pool ? all[0] : undefined);
}

function livePathsOf(step: Step): Path[] {
  if (step.kind === "resize") return [["nodeCount"]];
  return step.kind === "update" && !step.prepares ? step.paths.map(livePath) : [];
}

const movesPools = (step: Step): boolean => step.kind === "update" && !step.pool && step.unit === "locations";

const allPools = (input: PlanInput): ManagedResource[] =>
  input.documents.flatMap((each) => managedBy(input, each)).filter(({ pool }) => pool);

/** GKE gives every pool its cluster's new zones, also one whose zones someone has set by hand. */
function repairOfMovedPool(input: PlanInput, step: Step): Pick<Step, "repairs" | "repairsFor"> | undefined {
  const zones = movesPools(step) && "result" in step ? step.result.locations : undefined;
  const moved = (zones ? allPools(input) : [])
    .filter(({ document, live }) => document.policy.repair !== "all" && missingFrom(zones, live.locations).length > 0)
    .map((pool) => ({
      repairsFor: pool.document.resource,
      repairs: changeByOthers(input.state, pool, [["locations"]]),
    }))
    .filter(({ repairs }) => repairs);
  return moved[0] && { ...moved[0], repairs: digest(moved).slice(0, 8) };
}

/** A replacement is marked where its successor is drafted. An upgrade is never a repair. */
export function withRepairs(input: PlanInput, steps: Step[]): Step[] {
  return steps.map((step) => {
    const managed = livePathsOf(step).length > 0 ? targetOf(input, step) : undefined;
    const repairs =
      managed && takesNodesOrPods(step, managed) && changeByOthers(input.state, managed, livePathsOf(step));
    const marks = repairOfMovedPool(input, step) ?? (repairs && { repairs });
    return marks ? { ...step, ...marks } : step;
  });
}

/** A successor that catches up with nodes which someone gave the old pool has them as theirs, and not as ours. */
function carriesOthersNodes(input: PlanInput, { kind, needsRunning, resource }: Step): boolean {
  const old = kind === "resize" && needsRunning ? targetOf(input, { resource, pool: "" }) : undefined;
  return old !== undefined && changeByOthers(input.state, old, [["nodeCount"]]) !== undefined;
}

/** What a step is to leave on the known values. A change of the cluster's zones moves its pools too. */
export function valuesLeftBy(input: PlanInput, step: Step): PendingWrite["leaves"] {
  if (step.kind === "createPool") {
    const document = input.documents.find(({ resource }) => resource === step.resource);
    if (!document) return undefined;
    const created = asManagedPool(input, document, step.result, input.observation.cluster ?? {});
    // The old pool may be gone before a read shows its successor.
    const old = step.claim.successor ? targetOf(input, step) : undefined;
    const inherited = old && inheritedKnown(input.state, old, created);
    return valuesCreated(input.state, created).map((left) => ({ ...left, to: inherited?.[left.id] ?? left.to }));
  }
  const managed = livePathsOf(step).length > 0 ? targetOf(input, step) : undefined;
  if (!managed || carriesOthersNodes(input, step)) return undefined;
  const result = "result" in step ? step.result : { ...managed.live, initialNodeCount: step.request.nodeCount };
  const moved = movesPools(step) ? allPools(input) : [];
  const inZones = ({ live }: ManagedResource): JsonObject => ({ ...live, locations: result.locations });
  const left = [
    ...valuesLeft(input.state, managed, livePathsOf(step), result),
    ...moved.flatMap((pool) => valuesLeft(input.state, pool, [["locations"]], inZones(pool))),
  ];
  return left.length > 0 ? left : undefined;
}

/** A document that is invalid or absent declares nothing, and may yet come back as it was. */
function keptFor(input: PlanInput, document: EffectiveSpec): [string, KnownValues][] {
  const { state, observation } = input;
  const names = document.pool
    ? [liveNameOf(state, document), ...replacementNames(stateOf(state, document.resource))]
    : ["", DEFAULT_POOL];
  return names.flatMap((name): [string, KnownValues][] => {
    const live = poolNamed(observation.cluster, name);
    // A pool may be declared absent before any pass has seen it.
    const isNew = live && document.pool && isValid(document) && !state.known?.[name];
    const first = isNew ? nextKnown(state, asManagedPool(input, document, live, observation.cluster ?? {})) : undefined;
    const known = state.known?.[name] ?? first;
    return known && (name === "" || live) ? [[name, known]] : [];
  });
}

const isPool = (managed: ManagedResource): managed is ManagedPool => managed.pool !== undefined;

const KEYED: Path[] = [
  ["config", "labels"],
  ["config", "taints"],
];

/**
 * A key that no spec declares is no difference, but it would go with the old pool if the successor lacks it. Its row
 * therefore keeps the value that was known when the replacement began.
 */
function keysAtRisk(old: ManagedResource, successor: ManagedResource | undefined): Path[] {
  if (!isPool(old) || !successor || !isPool(successor)) return KEYED;
  const isDeclared = meetsAnyOf(valuesIn(old.kind, old.desired).map(({ path }) => path));
  return differencesOf(old, successor)
    .map(({ path }) => path)
    .filter((path) => meetsAnyOf(KEYED)(path) && !isDeclared(path));
}

function knownFor(input: PlanInput, document: EffectiveSpec): [string, KnownValues][] {
  const { state } = input;
  const all = managedBy(input, { ...document, desired: document.held?.declared ?? document.desired });
  const [first] = all;
  return all.map((managed) => {
    const { pool = "" } = managed;
    const inherited = first && managed !== first && document.pool ? inheritedKnown(state, first, managed) : undefined;
    const known = inherited && { ...state.known, [pool]: { ...state.known?.[pool], ...inherited } };
    const isReplaced = managed === first && stateOf(state, document.resource).successor !== undefined;
    const next = nextKnown(known ? { ...state, known } : state, managed);
    if (!isReplaced) return [pool, next];
    return [pool, { ...carriedKnown(state, managed), ...withoutRowsOf(next, managed, keysAtRisk(managed, all[1])) }];
  });
}

/** Records all that a successor is about to take over from the old pool. */
export function noteCarried(input: PlanInput, step: Step): ControllerState {
  const { state } = input;
  const old = step.kind === "createPool" && step.claim.successor ? targetOf(input, step) : undefined;
  return old?.pool ? { ...state, known: { ...state.known, [old.pool]: carriedKnown(state, old) } } : state;
}

/** Notes when a repair was first seen, so that the pass can look up who caused it. */
function noteRepairs({ documents, state, now }: PlanInput, steps: Step[]): ControllerState {
  return documents.reduce((next, { resource }) => {
    const repairs = steps.flatMap((step) => (step.resource === resource && step.repairs) || []);
    const [id, old] = [repairs.length > 0 && digest(repairs).slice(0, 8), stateOf(next, resource).repair];
    return withResource(next, resource, { repair: !id ? undefined : old?.id === id ? old : { id, since: now } });
  }, state);
}

/** What a trusted read teaches, in any mode: a change during a pause is someone else's all the same. */
export function refreshKnownValues(input: PlanInput, { steps }: Draft): ControllerState {
  const isDeclared = (document: EffectiveSpec): boolean => isValid(document) && !document.absent;
  const entries = [
    ...input.documents.filter((each) => !isDeclared(each)).flatMap((document) => keptFor(input, document)),
    ...input.documents.filter(isDeclared).flatMap((document) => knownFor(input, document)),
  ].filter(([, known]) => Object.keys(known).length > 0);
  return { ...noteRepairs(input, steps), known: entries.length > 0 ? Object.fromEntries(entries) : undefined };
}
