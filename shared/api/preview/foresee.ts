/** Every step that a cluster's specs lead to: at once, when the apply's rollout admits it, and when the others have. */
import type { Controls } from "../../plan/core/controls.ts";
import { effectiveSpecs, type RawSpec } from "../../plan/core/effective-spec.ts";
import { heldChanges, type Hold, isVersion, pathKey } from "../../plan/core/hold.ts";
import type { PlanInput } from "../../plan/core/input.ts";
import { among, reachOfAll } from "../../plan/core/reach.ts";
import { stepKey } from "../../plan/core/step.ts";
import { pathsOf } from "../../plan/core/step-owners.ts";
import { TIMING } from "../../plan/core/timing.ts";
import type { PlannedStep } from "../../plan/gates/gate.ts";
import { verdictOn } from "../../plan/held/status.ts";
import type { Plan } from "../../plan/plan.ts";
import { inputsOf, type StoredCluster } from "../../reconcile/inputs.ts";
import type { Lookups } from "../../reconcile/lookups.ts";
import { NEW_ROLLOUT } from "../../rollout/start/take.ts";
import { clip, type JsonObject, stableText } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import type { Reason } from "../../status/reasons.ts";
import type { Note, Problem, Verdict } from "../../status/resource-status.ts";
import { readable } from "../../store/records.ts";
import { withoutPruneMarks, withPruneMarks } from "../controls/prune-marks.ts";
import { resourcesOf } from "../core/names.ts";
import { planToEnd } from "./plan-to-end.ts";

export interface ForeseeInput {
  stored: StoredCluster;
  pruned: Set<string>;
  live: JsonObject | undefined;
  lookups: Lookups;
  now: number;
  /** Changes the controls as an action would. */
  edit?: (controls: Controls) => Controls;
}

/** `wait` says which rollout holds the step. `gate` is then the gate that the step will meet afterwards. */
export type ForeseenStep = PlannedStep & { wait?: Verdict };

export interface Foreseen {
  steps: ForeseenStep[];
  problems: Problem[];
  notes: Note[];
}

const NEVER_SENT: (Reason | undefined)[] = ["WriteIneffective", "RevertedByOthers"];

/** What the planner is given for the stored specs with `given` in their place, under any holds. */
export function planInputOf(
  { stored, pruned, live, now, edit = (controls) => controls }: ForeseeInput,
  given: RawSpec[],
): (holds: Hold[]) => PlanInput {
  const { cluster } = stored;
  const names = resourcesOf(given);
  const specs = [...stored.specs.filter(({ resource }) => !names.includes(resource)), ...given];
  const current = inputsOf({ ...stored, specs: specs.map((spec) => ({ ...spec, version: "" })) }).controls;
  const controls = withPruneMarks(
    withoutPruneMarks(edit(current), ({ resource }) => names.includes(resource)),
    names.filter((resource) => pruned.has(resource)),
    { before: stored.specs, after: specs },
    "planned",
  );
  const documents = effectiveSpecs(cluster, specs, controls, false, now);
  const { state: known } = readable(stored.record).value;
  // The reconciler's access to the cluster's workloads says nothing of the access of the person who plans.
  const state = { ...known, workloads: { verdicts: known.workloads?.verdicts } };
  const input = { cluster, documents, observation: { cluster: live }, state, now, timing: TIMING };
  return (holds) => ({ ...input, controls: { ...controls, holds } });
}

const namesRollout = ({ rollout }: Hold): string =>
  rollout === NEW_ROLLOUT ? "this apply's rollout" : `rollout ${rollout}`;

/** Adds what a later plan has beyond these steps. A request that an earlier one shares keeps only its own changes. */
function withLater(
  { steps, notes }: Omit<Foreseen, "problems">,
  later: Plan,
  lifted: Hold[],
): Omit<Foreseen, "problems"> {
  const textOf = (step: PlannedStep, change?: object): string => stableText([stepKey(step), change]);
  const known = new Set(steps.flatMap((step) => [textOf(step), ...step.changes.map((change) => textOf(step, change))]));
  const holders = lifted.map((hold) => ({ hold, holds: among(reachOfAll(heldChanges(hold), later.documents)) }));
  const all = { steps: [...steps], notes: [...notes] };
  for (const step of later.steps) {
    const { resource, kind } = step;
    const changes = step.changes.filter((change) => !known.has(textOf(step, change)));
    const paths = [
      ...pathsOf(step),
      ...changes.map(({ path }) => ({ pool: idOf(resource).pool, path: path.split(".") })),
    ];
    const { hold } = holders.find(({ holds }) => paths.some(holds)) ?? holders[0] ?? {};
    const isKnown = known.has(textOf(step));
    if (!hold || (isKnown && changes.length === 0)) continue;
    if (isKnown && (kind === "createCluster" || kind === "createPool")) {
      const held = clip(changes.map(({ path }) => path).join(", "), 300);
      const message = `It is created without the new ${held}, and changed when ${namesRollout(hold)} admits that.`;
      all.notes.push({ resource, message });
    } else all.steps.push({ ...step, changes, wait: verdictOn(hold, heldChanges(hold)) });
  }
  return all;
}

/** Paths that return to what GKE had go ahead of their wave, and so in calls of their own. */
const restoresSome = ({ admission, changes }: Hold): boolean =>
  admission.kind === "held" && admission.why === "wave" && changes.some(({ restores }) => restores);

function restoring(hold: Hold): Hold {
  const only = hold.changes.filter(({ restores }) => restores).map(pathKey);
  return { ...hold, admission: { kind: "admitted", turn: "now", only } };
}

/** A hold that is lifted still tells the planner that its upgrades are a rollout's, which completes and records them. */
function admitting(hold: Hold): Hold[] {
  const changes = hold.changes.filter(isVersion);
  return changes.length > 0 ? [{ ...hold, changes, admission: { kind: "admitted", turn: "now" } }] : [];
}

/** The steps of the rollouts in `withheld` are left out. Those in `stay` go no further than their holds say now. */
export async function foresee(
  input: ForeseeInput,
  given: RawSpec[],
  all: Hold[],
  withheld: string[] = [],
  stay: string[] = [],
): Promise<Foreseen> {
  const inputWith = planInputOf(input, given);
  const planWith = (holds: Hold[]): Promise<Plan> => planToEnd(inputWith(holds), input.lookups);
  const holds = all.map(
    (hold): Hold => (withheld.includes(hold.rollout) ? { ...hold, admission: { kind: "held", why: "wave" } } : hold),
  );
  const holding = holds.filter(
    (hold) => heldChanges(hold).length > 0 && ![...withheld, ...stay].includes(hold.rollout),
  );
  const own = holding.filter(({ rollout }) => rollout === NEW_ROLLOUT);
  const others = holding.filter((hold) => !own.includes(hold));
  let plan = await planWith(holds);
  let found: Omit<Foreseen, "problems"> = { steps: plan.steps, notes: [] };
  const ahead = holding.filter(restoresSome);
  if (ahead.length > 0)
    found = withLater(
      found,
      await planWith(holds.map((hold) => (ahead.includes(hold) ? restoring(hold) : hold))),
      ahead,
    );
  // Any of the others may be the first to go on.
  for (const lifted of [own, ...(others.length > 1 ? others.map((hold) => [hold]) : []), others]) {
    if (lifted.length === 0) continue;
    plan = await planWith(
      holds.flatMap((hold) => (own.includes(hold) || lifted.includes(hold) ? admitting(hold) : hold)),
    );
    found = withLater(found, plan, lifted);
  }
  const { steps, notes } = found;
  const guesses = steps.flatMap(({ resource, missingLookup }) =>
    missingLookup ? [{ resource, message: `${missingLookup}. The plan uses an estimate.` }] : [],
  );
  return {
    steps: steps.filter(({ gate }) => !NEVER_SENT.includes(gate?.reason)),
    problems: plan.problems.filter(({ reason }) => reason !== "LookupFailed"),
    notes: [...plan.notes, ...notes, ...guesses.slice(0, 1)],
  };
}
