/** The planner waits for a pool or a cluster to be gone before it says what comes next. A preview must say that now. */
import { poolsOf } from "../../fields/observed.ts";
import { withResource } from "../../plan/core/controller-state.ts";
import type { PlanInput } from "../../plan/core/input.ts";
import type { StepOf } from "../../plan/core/step.ts";
import type { PlannedStep } from "../../plan/gates/gate.ts";
import type { Plan } from "../../plan/plan.ts";
import { type Lookups, planWithLookups } from "../../reconcile/lookups.ts";
import { type JsonObject, stableText, textOf } from "../../spec/json.ts";
import type { Reason } from "../../status/reasons.ts";

/** The problems that one pool makes for its cluster. */
const FREED_BY_DELETION: Reason[] = ["VersionSkew", "WouldMoveOtherPool"];

const leadsToMore = (step: PlannedStep, { problems }: Plan): boolean =>
  step.kind === "deletePool" &&
  (step.purpose === "rollback" ||
    step.needsRunning !== undefined ||
    (step.purpose === "declared" && problems.some(({ reason }) => FREED_BY_DELETION.includes(reason))));

/** The cluster without what GKE is deleting, and without the pools that these steps are to delete. */
function afterDeletions(live: JsonObject, deletions: PlannedStep[]): JsonObject | undefined {
  if (live.status === "STOPPING") return undefined;
  const stays = ({ name, status }: JsonObject): boolean =>
    status !== "STOPPING" && !deletions.some(({ pool }) => pool === textOf(name));
  return poolsOf(live).every(stays) ? live : { ...live, nodePools: poolsOf(live).filter(stays) };
}

type Foreseen = Pick<PlanInput, "state"> & { cluster: JsonObject };

/** The cluster and the state once these pools have been created. */
const afterCreations = (before: Foreseen, creations: StepOf<"createPool">[]): Foreseen =>
  creations.reduce(
    ({ cluster, state }, { resource, pool, result, claim }) => ({
      cluster: { ...cluster, nodePools: [...poolsOf(cluster), { ...result, status: "RUNNING" }] },
      state: withResource(state, resource, claim.successor ? { liveName: pool } : { lifecycle: { phase: "ours" } }),
    }),
    before,
  );

/** A change of the cluster's zones that waits for a deletion also moves the pools that are created before it. */
const createdBeforeMove = ({ steps, problems }: Plan): StepOf<"createPool">[] =>
  problems.some(({ reason }) => reason === "WouldMoveOtherPool")
    ? steps.flatMap((step) =>
        step.kind === "createPool" && !step.claim.successor && step.result.locations ? [step] : [],
      )
    : [];

/** No approval can be given for a step that no pass has planned yet. */
const withoutKey = (gate: PlannedStep["gate"]): PlannedStep["gate"] => gate && { ...gate, approvalKey: undefined };

const textOfStep = ({ key, changes }: PlannedStep): string => stableText([key, changes]);

/** A pool that is to be replaced may block its control plane, and its successor then lets the upgrades go on. */
async function upgradesAfterReplacements(input: PlanInput, plan: Plan, lookups: Lookups): Promise<PlannedStep[]> {
  const { cluster: live } = input.observation;
  const creations = plan.steps.flatMap((step) => (step.kind === "createPool" && step.claim.successor ? [step] : []));
  if (!live || creations.length === 0 || !plan.problems.some(({ reason }) => reason === "VersionSkew")) return [];
  const isReplaced = ({ name }: JsonObject): boolean =>
    plan.steps.some((step) => step.kind === "deletePool" && step.purpose === "replaced" && step.pool === name);
  const remaining = { ...live, nodePools: poolsOf(live).filter((pool) => !isReplaced(pool)) };
  const { cluster, state } = afterCreations({ cluster: remaining, state: plan.state }, creations);
  const { plan: later } = await planWithLookups(
    { ...input, observation: { ...input.observation, cluster }, state },
    lookups,
  );
  const known = new Set(plan.steps.map(textOfStep));
  const held = creations.map(({ gate }) => gate).find((gate) => gate && gate.phase !== "Progressing");
  return later.steps
    .filter((step) => step.kind === "upgrade" && !known.has(textOfStep(step)))
    .map((step) => ({ ...step, gate: withoutKey(held ?? step.gate) }));
}

export async function planToEnd(given: PlanInput, lookups: Lookups): Promise<Plan> {
  const { input, plan: now } = await planWithLookups(given, lookups);
  const upgrades = await upgradesAfterReplacements(input, now, lookups);
  const plan = upgrades.length > 0 ? { ...now, steps: [...now.steps, ...upgrades] } : now;
  const { cluster: live } = input.observation;
  const deletions = plan.steps.filter((step) => leadsToMore(step, plan));
  const remaining = live && afterDeletions(live, deletions);
  if (remaining === live) return plan;
  const settled = { ...plan.state, writes: [] };
  const { cluster, state = settled } =
    (remaining && afterCreations({ cluster: remaining, state: settled }, createdBeforeMove(plan))) ?? {};
  const { plan: later } = await planWithLookups(
    { ...input, observation: { ...input.observation, cluster }, state },
    { ...lookups, workloads: () => input.observation.workloads },
  );
  const known = new Set(plan.steps.map(textOfStep));
  const next = later.steps.filter((step) => !known.has(textOfStep(step)));
  // A step that follows a deletion waits for as long as that does.
  const gateOf = ({ resource, gate }: PlannedStep): PlannedStep["gate"] => {
    const own = deletions.find((deletion) => deletion.resource === resource);
    const first = (own ?? deletions.find((step) => "purpose" in step && step.purpose === "declared"))?.gate;
    return withoutKey(first && first.phase !== "Progressing" ? first : gate);
  };
  return { ...plan, steps: [...plan.steps, ...next.map((step) => ({ ...step, gate: gateOf(step) }))] };
}
