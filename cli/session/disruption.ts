/** Says when `apply` is about to disrupt many clusters at once, with no strategy to pace them. */
import type { PreparedApply } from "../../shared/api/specs/apply.ts";
import { editsOf } from "../../shared/api/documents/changes.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import { disruptionWarning, FEW_DISRUPTED, mayDisrupt } from "../../shared/api/preview/disruption.ts";
import { clusterOf, isHeldReason } from "../../shared/api/core/vocabulary.ts";
import type { Reason } from "../../shared/status/reasons.ts";
import type { Context } from "../io/context.ts";
import { previewApply } from "./consequences.ts";
import type { Session } from "./installation.ts";

/** A step that waits for capacity starts once the pools of the same apply are there. */
const startsByApply = (heldBy: Reason | undefined): boolean =>
  !heldBy || heldBy === "WaitingForCapacity" || !(heldBy === "WaitingForWave" || isHeldReason(heldBy));

function warn({ terminal }: Context, verb: string, resources: string[]): void {
  for (const warning of disruptionWarning(verb, [...new Set(resources.map(clusterOf))])) terminal.warn(warning);
}

/** GKE is read only if many clusters may be disrupted. If it cannot be, the warning says "may". */
export async function warnOfApply(context: Context, session: Session, prepared: PreparedApply): Promise<void> {
  const paced = new Set(prepared.rollouts.flatMap(({ waves }) => waves.flatMap((wave) => wave.clusters)));
  const clusters = prepared.clusters.filter(
    ({ cluster, stored, writes }) => !paced.has(cluster) && editsOf(stored, writes).some(mayDisrupt),
  );
  if (prepared.options.now || clusters.length <= FEW_DISRUPTED) return;
  const planned = await previewApply(context, session, { ...prepared, clusters }, true).catch(() => undefined);
  const steps = planned?.steps.filter(({ impact, heldBy }) => impact !== "none" && startsByApply(heldBy));
  if (steps) warn(context, "disrupts", resourcesOf(steps));
  else
    warn(
      context,
      "may disrupt",
      clusters.map(({ cluster }) => cluster),
    );
}
