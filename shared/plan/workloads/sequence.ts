/** Checks a plan's steps one after another, each on the pools as those before it leave them. */
import { type Outcome, checkChange } from "../../workloads/check.ts";
import type { Cluster, Pools } from "../../workloads/nodes/future.ts";
import { type Step, stepKey } from "../core/step.ts";
import { afterStep, changesPools, drainedBy, needsCheck } from "./effects.ts";

export interface Sequence {
  cluster: Cluster;
  now: Pools;
  steps: Step[];
  /** A person has let the step go ahead without the pools that are still to come. */
  goesAlone: (step: Step) => boolean;
  heedsBudgets: (step: Step) => boolean;
  successorOf: (step: Step) => string | undefined;
}

/** `awaits` has the keys of the steps without which its pods would be stranded. */
export type Checked = Outcome & { awaits: string[] };

const strands = ({ findings }: Outcome): boolean => findings.stranded.length > 0;

/** The steps that must be over before each one, however indirectly. */
function ancestry(steps: Step[]): Map<Step, Set<Step>> {
  const byKey = new Map(steps.map((step) => [stepKey(step), step]));
  const all = new Map<Step, Set<Step>>();
  for (const step of steps) {
    const parents = step.after.flatMap((id) => byKey.get(stepKey(id)) ?? []);
    all.set(step, new Set(parents.flatMap((parent) => [...(all.get(parent) ?? []), parent])));
  }
  return all;
}

/**
 * The steps must be in order. Steps that only add room go first, then those that strand no pod. A step that strands
 * pods is tried again after the others, since a later step may give those pods a place, as when a label moves between
 * pools.
 */
export function checkSequence(sequence: Sequence): Map<string, Checked> {
  const { cluster, now } = sequence;
  const ancestors = ancestry(sequence.steps);
  const steps = sequence.steps.filter(changesPools);
  const [done, results] = [new Set<Step>(), new Map<string, Checked>()];
  const firstOf = (step: Step): Step[] => steps.filter((other) => ancestors.get(step)?.has(other));
  const lacking = (step: Step): Step[] => firstOf(step).filter((other) => !done.has(other));
  let pools = now;
  function check(step: Step, before: Pools, after = afterStep(before, step)): Outcome {
    const [heedsBudgets, successor] = [sequence.heedsBudgets(step), sequence.successorOf(step)];
    return checkChange(cluster, { now, before, after, drains: drainedBy(step, before), heedsBudgets, successor });
  }
  function attempt(step: Step): void {
    const next = afterStep(pools, step);
    if (needsCheck(step, now)) {
      const alone = (): Outcome => check(step, firstOf(step).reduce(afterStep, now));
      const others = [...done].filter((other) => !ancestors.get(step)?.has(other));
      const own = others.length > 0 && sequence.goesAlone(step) ? alone() : undefined;
      const outcome = own && strands(own) ? own : check(step, pools, next);
      const awaits = others.length > 0 && !strands(outcome) && strands(own ?? alone()) ? others.map(stepKey) : [];
      results.set(stepKey(step), { ...outcome, awaits });
      if (strands(outcome)) return;
    }
    done.add(step);
    pools = next;
  }
  const free = (): Step[] => steps.filter((step) => !done.has(step));
  const sweep = (isTaken: (step: Step) => boolean): boolean => {
    const before = done.size;
    for (const step of free()) if (isTaken(step) && lacking(step).length === 0) attempt(step);
    return done.size > before;
  };
  sweep((step) => !needsCheck(step, now));
  if (sweep(() => true)) sweep(() => true);
  // What is left strands pods, or comes after a step that does. An approval lets them all go, so each adds to the last.
  for (const step of free()) {
    attempt(step);
    if (!done.has(step)) pools = afterStep(pools, step);
    done.add(step);
  }
  return results;
}
