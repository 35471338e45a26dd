/** The plan of a prepared apply, which `plan` shows and `apply --plan` is bound to. */
import type { Store } from "../../store/port.ts";
import type { ReadOnlyGke } from "../core/ports.ts";
import { type Preview, type PreviewInput, type PreviewResult, preview } from "../preview/preview.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import type { PlannedRollout } from "../rollouts/planned.ts";
import { appliedDocuments, type PreparedApply } from "./apply.ts";
import { fleetDocuments } from "./fleet-objects.ts";

/** A plan's `documents` include the strategies and rules that change. */
export type ApplyPlan = Preview & { rollouts: PlannedRollout[] };

export type PlanTerms = Pick<PreviewInput, "now" | "only" | "anyOwner" | "changed"> & {
  gke: ReadOnlyGke;
  store: Store;
};

export async function planApply(prepared: PreparedApply, terms: PlanTerms): Promise<PreviewResult<ApplyPlan>> {
  const { governance, rollouts } = prepared;
  const objects = fleetDocuments(governance.writes, terms.anyOwner ?? false);
  const result = await preview({ ...appliedDocuments(prepared), ...terms, rules: governance.rules, objects, rollouts });
  return result.ok ? { ok: true, value: { ...result.value, rollouts } } : result;
}

/** Refuses unless `plan --changed` still has this id. The apply is then refused too if a spec changes before it writes. */
export async function bindToPlan(
  prepared: PreparedApply,
  terms: Pick<PlanTerms, "gke" | "store" | "now">,
  expected: string,
): Promise<Result<PreparedApply>> {
  const planned = await planApply(prepared, { ...terms, changed: true });
  if (!planned.ok)
    return refuse({ kind: "gkeUnreadable", project: planned.resource.split("/")[1] ?? "", error: planned.error });
  const found = planned.value.id;
  return found === expected
    ? ok({ ...prepared, confirmed: true, planned: true })
    : refuse({ kind: "planChanged", expected, found });
}
