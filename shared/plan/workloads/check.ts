/** Gives each step that can cost pods their place what is known of that. */
import { machineTypeOf } from "../../fields/taints.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { digest, getAt, type JsonObject } from "../../spec/json.ts";
import { idOf, isZone } from "../../spec/names.ts";
import { type Findings, subjectsIn } from "../../workloads/findings.ts";
import type { Pools } from "../../workloads/nodes/future.ts";
import { once } from "../../spec/once.ts";
import { quotaWarning } from "../../workloads/quota.ts";
import type { Snapshot } from "../../workloads/snapshot/types.ts";
import type { Draft } from "../core/draft.ts";
import { found, type PlanInput, workloadsPolicy } from "../core/input.ts";
import type { PodCheck, PodVerdict } from "../core/pod-check.ts";
import { type Step, stepKey } from "../core/step.ts";
import { skipsBudgets } from "../pool/drain.ts";
import { machinesOf } from "../pool/machines.ts";
import { zoneCount } from "../pool/nodes.ts";
import { openApprovals, ownApprovalKey } from "../state/approvals.ts";
import { livePools, needsCheck } from "./effects.ts";
import { type Checked, checkSequence } from "./sequence.ts";

type CheckedSteps = Pick<Draft, "steps" | "needs">;

const isSuccessor = (step: Step): boolean => step.kind === "createPool" && step.claim.successor !== undefined;

const retirementOf = ({ resource }: Step, steps: Step[]): Step | undefined =>
  steps.find((step) => step.resource === resource && step.kind === "deletePool" && step.purpose === "replaced");

/** An approval's key lists this many, and has one digest for the rest. */
const SUBJECTS = 100;

function subjectsOf(findings: Findings): string[] {
  const names = subjectsIn(findings);
  const listed = names.length > SUBJECTS ? [...names.slice(0, SUBJECTS), names.slice(SUBJECTS)] : names;
  return listed.map((name) => digest(name).slice(0, 8));
}

/** The pool whose nodes a step adds beside those that run, and how many. GKE recreates a pool by surging. */
function surgeOf(step: Step, now: Pools, live: JsonObject): { pool: JsonObject; nodes: number } | undefined {
  if (step.kind === "createPool") return { pool: step.result, nodes: step.nodes?.gained ?? 0 };
  const pool = "result" in step ? step.result : now.get(step.pool ?? "")?.pool;
  if (!step.pool || !pool || step.impact !== "recreates-nodes") return undefined;
  const isBlueGreen = getAt(pool, "upgradeSettings.strategy") === "BLUE_GREEN";
  const all = Number(pool.initialNodeCount ?? 0) * zoneCount(pool, live);
  return { pool, nodes: isBlueGreen ? all : Number(getAt(pool, "upgradeSettings.maxSurge") ?? 0) };
}

function quotaWarnings({ observation }: PlanInput, step: Step, now: Pools): string[] {
  const [region, surge] = [found(observation.region), surgeOf(step, now, observation.cluster ?? {})];
  const size = surge && found(observation.machineSizes?.get(machineTypeOf(surge.pool)));
  const warning = region && size && quotaWarning(region, surge.pool, surge.nodes * size.cpus);
  return warning ? [warning] : [];
}

/** The reads of Compute that the check rests on. */
function computeNeeds(input: PlanInput, live: JsonObject, steps: Step[], now: Pools): Draft["needs"] {
  const { machineSizes, region } = input.observation;
  const results = steps.flatMap((step) => (step.pool && "result" in step ? [step.result] : []));
  const machines = [...[...now.values()].map(({ pool }) => pool), ...results].map((pool) =>
    machinesOf(input.cluster, live, pool, 0),
  );
  const { project, location } = idOf(input.cluster);
  const name = `projects/${project}/regions/${isZone(location) ? location.replace(/-[^-]+$/, "") : location}`;
  const surges = steps.some((step) => step.impact === "recreates-nodes");
  return [
    ...machines.flatMap(({ type, source }) => (machineSizes?.has(type) ? [] : [{ machineType: source }])),
    ...(surges && !region ? [{ region: name }] : []),
  ];
}

/** A pass plans several times with one snapshot. */
const sequences = new WeakMap<Snapshot, Map<string, Map<string, Checked>>>();

function checkAll(
  input: PlanInput,
  live: JsonObject,
  snapshot: Snapshot,
  steps: Step[],
  now: Pools,
): Map<string, Checked> {
  const { documents, observation } = input;
  const approvals = openApprovals(input);
  const goesAlone = (step: Step): boolean => approvals.has(ownApprovalKey("capacity", step));
  const heedsBudgets = (step: Step): boolean =>
    !(step.kind === "deletePool" && step.purpose === "declared") ||
    !skipsBudgets(documents.find(({ resource }) => resource === step.resource)?.desired ?? {});
  const successorOf = (step: Step): string | undefined =>
    step.kind === "deletePool" && step.purpose === "replaced"
      ? (step.needsRunning ?? steps.find((other) => other.resource === step.resource && isSuccessor(other))?.pool)
      : undefined;
  const asked = steps.map((step) => [step.request, step.after.map(stepKey), goesAlone(step), heedsBudgets(step)]);
  const cluster = { snapshot, live, machineOf: (type: string) => found(observation.machineSizes?.get(type)) };
  return once(
    once(sequences, snapshot, () => new Map()),
    digest([live, [...now.values()].map(({ perZone }) => perZone), asked]),
    () => checkSequence({ cluster, now, steps, goesAlone, heedsBudgets, successorOf }),
  );
}

/** A pruned pool whose pods all have a place needs nothing to stand in for it. */
function withCheck(step: Step, pods: PodCheck): Step {
  const isCovered = (pods.kind === "read" || pods.kind === "unread") && pods.last?.fitsRunningNodes;
  return step.kind === "deletePool" && isCovered ? { ...step, pods, uncovered: undefined } : { ...step, pods };
}

function withVerdicts(input: PlanInput, steps: Step[], results: Map<string, Checked>, now: Pools): Step[] {
  const byKey = new Map(steps.map((step) => [stepKey(step), step]));
  return steps.map((step): Step => {
    // A replacement is checked before its successor is built, and what prepares a deletion waits as the deletion does.
    const retirement = isSuccessor(step) ? retirementOf(step, steps) : undefined;
    const result = results.get(stepKey(retirement ?? step));
    const awaited = results.get(stepKey(step.prepares ?? step))?.awaits.flatMap((key) => byKey.get(key) ?? []) ?? [];
    const ordered = { ...step, after: [...step.after, ...awaited] };
    if (!result) return ordered;
    const { findings, fitsRunningNodes } = result;
    const warnings = [...findings.warnings, ...quotaWarnings(input, step, now)];
    const last: PodVerdict = { findings: { ...findings, warnings }, subjects: subjectsOf(findings), fitsRunningNodes };
    return withCheck(ordered, { kind: "read", last });
  });
}

/** The steps must be in order, and one may come to wait for a later one. Autopilot makes a node for any pod. */
export function withPodChecks(input: PlanInput, steps: Step[]): CheckedSteps {
  const { cluster: live, workloads } = input.observation;
  if (!live || steps.length === 0 || isAutopilot(live)) return { steps, needs: [] };
  const now = livePools(input);
  const isChecked = (step: Step): boolean => needsCheck(step, now) || isSuccessor(step);
  const marked = (checkOf: (last: PodVerdict | undefined) => PodCheck): Step[] =>
    steps.map((step) =>
      isChecked(step)
        ? withCheck(step, checkOf(input.state.workloads?.verdicts?.[ownApprovalKey("pods", step)]))
        : step,
    );
  const unread = (needs: Draft["needs"]): CheckedSteps => ({
    steps: marked((last) => ({ kind: "unread", last })),
    needs,
  });
  if (!steps.some(isChecked)) return { steps, needs: [] };
  if (workloadsPolicy(input) === "ignore") return { steps: marked(() => ({ kind: "ignored" })), needs: [] };
  if (!workloads) return unread([{ workloads: true }]);
  if ("error" in workloads)
    return { steps: marked((last) => ({ kind: "unreadable", why: workloads.error, last })), needs: [] };
  const needs = computeNeeds(input, live, steps, now);
  if (needs.length > 0) return unread(needs);
  return { steps: withVerdicts(input, steps, checkAll(input, live, workloads.value, steps, now), now), needs: [] };
}
