/** Labels share one step, so a label that a stopped rollout has not sent would hold up the repair of every other. */
import type { Background, HeldChange } from "../core/holdback.ts";
import type { Step } from "../core/step.ts";
import { changeTexts, holdsSteps, isStepOf, liveValue, mayBeUnsent } from "./attribution.ts";

/** The updates that have both a change which must wait and one which need not. */
export function mixedSteps(backgrounds: Background[], steps: Step[]): Step[] {
  const holding = backgrounds.filter(holdsSteps);
  const isFree = (text: string): boolean => holding.every((each) => each.steps.has(text));
  return steps.filter(
    (step) =>
      step.kind === "update" && holding.some((each) => isStepOf(each, step)) && changeTexts(step).slice(1).some(isFree),
  );
}

/** A rollout's waiting changes in these steps, each with what GKE holds as its `from`. */
export function setAside(background: Background, mixed: Step[]): HeldChange[] {
  const own = holdsSteps(background) ? mixed.filter((step) => isStepOf(background, step)) : [];
  const { phase, changes } = background.holdback;
  // Of a queued holdback, only what it took over has a step that waits. Its other paths are repaired as usual.
  const waiting = changes.filter((change) => phase !== "Queued" || mayBeUnsent(change));
  return own.flatMap((step) =>
    waiting.flatMap((change) => {
      const live = change.resource === step.resource ? liveValue(change, step)?.live : undefined;
      return live === undefined ? [] : [{ ...change, from: live ?? undefined }];
    }),
  );
}
