/** Which steps and problems are a rollout's: those that a plan without its changes would not have. */
import { getAt, type Json, listOf, stableText } from "../../spec/json.ts";
import type { Problem } from "../../status/resource-status.ts";
import type { RawSpec } from "../core/effective-spec.ts";
import { heldChanges, withoutChanges, withoutVoid } from "../core/held-values.ts";
import { type Background, type HeldChange, type Holdback, isReleased, originalOf } from "../core/holdback.ts";
import { type Step, stepKey } from "../core/step.ts";

export const stepText = (step: Step): string => stableText([stepKey(step), step.changes]);
export const problemKey = ({ resource, path, reason }: Problem): string => stableText([resource, path, reason]);

/** Whether a rollout that it was taken over from may have left a step of it unsent. */
export const mayBeUnsent = ({ earlier }: HeldChange): boolean => earlier !== undefined && !earlier.arrived;

/** The change from a value that the rollouts which it took over were leaving behind. */
function beforeTakeover(change: HeldChange): HeldChange {
  const via = change.earlier?.via;
  return mayBeUnsent(change) ? { ...change, from: via ? via.from : originalOf(change) } : change;
}

/** The specs that the holdback is moving the cluster away from. There are none for one that has not begun. */
export function specsLeftBehind(specs: RawSpec[], holdbacks: Holdback[], holdback: Holdback): RawSpec[][] {
  const others = heldChanges(
    specs,
    holdbacks.filter((other) => other !== holdback),
  );
  const { changes } = withoutVoid(specs, holdback);
  const sides = [
    ...(holdback.back ? [[]] : []),
    ...(isReleased(holdback) ? [changes] : []),
    ...(changes.some(mayBeUnsent) ? [changes.map(beforeTakeover)] : []),
  ];
  return sides.map((side) => withoutChanges(specs, [...others, ...side]));
}

/** A text for each change of a step, since the repair of one label shares its step with a rollout's change of another. */
export const changeTexts = (step: Step): string[] => [
  stepKey(step),
  ...step.changes.map((change) => stableText([stepKey(step), change])),
];

export const isStepOf = ({ steps }: Background, step: Step): boolean =>
  changeTexts(step).some((text) => !steps.has(text));

/** It has stopped before it was done here, or waits with steps that the rollout which it took over had not sent. */
export const holdsSteps = ({ holdback }: Background): boolean =>
  (holdback.stopped === true && holdback.doneAt === undefined) || holdback.phase === "Queued";

const LIVE_VALUE_LENGTH = 2000;

/** What GKE holds at a change's path, if the step writes there. */
export function liveValue({ path }: HeldChange, step: Step): { live?: Json } | undefined {
  const field = path.slice(1).join(".");
  if (field === "minPatches" && step.kind === "upgrade") return {};
  const written = step.changes.find(
    (change) => `${field}.`.startsWith(`${change.path}.`) || change.path.startsWith(`${field}.`),
  );
  if (!written) return undefined;
  const rest = field.slice(written.path.length + 1);
  const found = (rest ? getAt(written.from, rest.split(".")) : written.from) ?? null;
  // A step lists the taints of one key, and a holdback can hold only one of them.
  const [live = null, ...others] = path.at(-2) === "taints" ? listOf(found) : [found];
  return others.length === 0 && written.path.length <= field.length && JSON.stringify(live).length <= LIVE_VALUE_LENGTH
    ? { live }
    : {};
}
