/** Nodes go only once what replaces them is there. */
import { poolNamed } from "../../fields/observed.ts";
import { missingFrom } from "../../fields/rule.ts";
import { sizeLimits } from "../../fields/workloads.ts";
import { andMore, count } from "../../spec/counting.ts";
import { type JsonObject, objectOf, textOf } from "../../spec/json.ts";
import { DEFAULT_POOL, shortName } from "../../spec/names.ts";
import { commandOn } from "../../status/commands.ts";
import { isChanging } from "../../status/health.ts";
import type { Reason } from "../../status/reasons.ts";
import type { Phase } from "../../status/resource-status.ts";
import { managedDefaultPool } from "../cluster/default-pool.ts";
import { stateOf } from "../core/controller-state.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import { clusterDocument, livePoolOf, type PlanInput, poolDocuments } from "../core/input.ts";
import { actionOf, type Step, type StepId, stepKey } from "../core/step.ts";
import { ownApprovalKey } from "../state/approvals.ts";
import { isUnderWay } from "../state/pending-writes.ts";
import type { Gate, GateInput, PlannedStep, Shortfall } from "./gate.ts";

const OUTLOOKS: Partial<Record<Phase, Shortfall["outlook"]>> = {
  Progressing: "coming",
  AwaitingApproval: "held",
  Drifted: "held",
};

/** A step that waits for a place in its rollout may be waiting for the place of the step that would wait for it. */
const MAY_NEVER_OPEN: Reason[] = ["Observing", "WaitingForWave"];

function outlookOf({ gate }: PlannedStep): Shortfall["outlook"] {
  if (!gate) return "coming";
  return MAY_NEVER_OPEN.includes(gate.reason) ? "stuck" : (OUTLOOKS[gate.phase] ?? "stuck");
}

/** RECONCILING is a running pool that is being changed. */
const isRunning = (live: JsonObject): boolean => live.status === "RUNNING" || live.status === "RECONCILING";

/** Growth that a rollout holds is still to come. */
const declaredIn = (document: EffectiveSpec | undefined): JsonObject =>
  document?.held?.declared ?? document?.desired ?? {};

/** Whether the spec asks for more nodes than the pool, or a successor that runs, has room for. */
function isUndersized(input: PlanInput, document: EffectiveSpec, live: JsonObject): boolean {
  const cluster = input.observation.cluster;
  const [desired, resource] = [declaredIn(document), document.resource];
  const clusterZones = declaredIn(clusterDocument(input)).locations;
  const moves =
    missingFrom(cluster?.locations, clusterZones).length + missingFrom(clusterZones, cluster?.locations).length > 0;
  const wanted = sizeLimits({
    locations: desired.locations ?? (moves ? clusterZones : undefined) ?? live.locations,
    initialNodeCount: desired.nodeCount ?? live.initialNodeCount,
    autoscaling: { ...objectOf(live.autoscaling), ...objectOf(desired.autoscaling) },
  }).most;
  const successor = poolNamed(cluster, stateOf(input.state, resource).successor ?? "");
  return [live, ...(successor && isRunning(successor) ? [successor] : [])].every(
    (pool) => sizeLimits(pool).most < wanted,
  );
}

function shortfallOf(input: PlanInput, document: EffectiveSpec, all: PlannedStep[]): Shortfall | undefined {
  const { state, observation } = input;
  const { resource, pool = "" } = document;
  const live = livePoolOf(state, document, observation.cluster);
  const concerns = (step: PlannedStep): boolean =>
    step.resource === resource || step.alsoFor?.includes(resource) === true;
  const steps = all.filter(
    (step) => concerns(step) && (step.capacity === "grows" || (!live && actionOf(step) === "create")),
  );
  // A read shows a pool's new size or zones while the operation still runs, and that may yet fail.
  const arriving = state.writes.some(
    (write) => write.grows && isUnderWay(write) && (write.resource === resource || !write.pool),
  );
  const underWay = steps.length > 0 || arriving;
  const outlooks = steps.map(outlookOf);
  const outlook = underWay
    ? ((["stuck", "held"] as const).find((each) => outlooks.includes(each)) ?? "coming")
    : "stuck";
  if (!live) return { pool, steps, outlook, state: "does not exist yet" };
  if (!isRunning(live))
    return { pool, steps, outlook: isChanging(live) ? "coming" : "stuck", state: `is ${textOf(live.status)}` };
  // A pool that new limits would shrink has more nodes than they allow, whatever its old ceiling is.
  const isOversized = all.some(
    (step) => concerns(step) && step.kind === "update" && step.unit === "autoscaling" && step.capacity === "shrinks",
  );
  return underWay || (!isOversized && isUndersized(input, document, live))
    ? { pool, steps, outlook, state: "has still to grow" }
    : undefined;
}

/** `steps` have been through every other gate. An invalid document counts too, unless it says absent. */
export function findShortfalls(input: PlanInput, steps: PlannedStep[]): Shortfall[] {
  const declared = poolDocuments(input).filter(({ absent }) => !absent);
  const [cluster, live] = [clusterDocument(input), input.observation.cluster];
  const defaultPool =
    cluster && live && managedDefaultPool(input, cluster, live)
      ? [{ ...cluster, pool: DEFAULT_POOL, desired: {}, held: undefined }]
      : [];
  return [...declared, ...defaultPool].flatMap((document) => shortfallOf(input, document, steps) ?? []);
}

function comesAfter(step: StepId, key: string, steps: Map<string, Step>): boolean {
  const seen = new Set<string>();
  const leads = (id: StepId): boolean => {
    const own = stepKey(id);
    return own === key || (!seen.has(own) && seen.add(own) && (steps.get(own)?.after.some(leads) ?? false));
  };
  return leads(step);
}

/** The shortfalls that hold a step. */
function holding({ step, steps, shortfalls, approvals }: GateInput): Shortfall[] {
  if (step.capacity !== "shrinks" || step.foreseen || approvals.has(ownApprovalKey("capacity", step))) return [];
  return shortfalls.flatMap((shortfall): Shortfall[] => {
    if (!shortfall.steps.some((other) => comesAfter(other, step.key, steps))) return [shortfall];
    // Waiting cannot help a pool that gets its nodes only after this step. An eviction asks for approval itself.
    return step.evicts ? [] : [{ ...shortfall, outlook: "stuck", state: "can get its nodes only afterwards" }];
  });
}

function describe({ step }: GateInput, [first, ...others]: Shortfall[]): string {
  const lost = step.nodes?.lost ?? 0;
  const loss = lost > 0 ? `It would take away ${count(lost, "node")}` : "It would take away capacity";
  const more =
    others.length > 0 ? `,${andMore(others.length, "pool")} ${others.length > 1 ? "lack" : "lacks"} nodes` : "";
  return `${loss} while pool ${first?.pool} ${first?.state}${more}.`;
}

/** When the other pool may never come, only a person can say that the nodes may go all the same. */
export const stuckCapacityGate: Gate = (asked) => {
  const stuck = holding(asked).filter(({ outlook }) => outlook === "stuck");
  if (stuck.length === 0) return undefined;
  const { step } = asked;
  const message = `${describe(asked, stuck)} To go ahead without that pool: ${commandOn("approve", step.resource)}.`;
  return {
    reason: "WaitingForCapacity",
    phase: "AwaitingApproval",
    message,
    approvalKey: ownApprovalKey("capacity", step),
  };
};

/** Approving the other pool's creation must not also let these nodes go, so this gate offers no approval. */
export const capacityGate: Gate = (asked) => {
  const shortfalls = holding(asked);
  if (shortfalls.length === 0) return undefined;
  const held = shortfalls.flatMap(({ steps }) => steps).find((step) => outlookOf(step) === "held");
  const cause = held?.gate
    ? `It waits for ${held.rpc} on ${shortName(held.resource)}, which is ${held.gate.phase}.`
    : "It waits for that.";
  return {
    reason: "WaitingForCapacity",
    phase: held?.gate?.phase ?? "Progressing",
    message: `${describe(asked, shortfalls)} ${cause}`,
  };
};
