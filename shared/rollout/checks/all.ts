/** What every round asks of the clusters that a rollout has admitted. */
import type { Check, Checked, CheckInput, Finding } from "./check.ts";
import { evictionCheck } from "./evictions.ts";
import { healthCheck } from "./health.ts";
import { promqlCheck } from "./promql.ts";
import { workloadsCheck } from "./workloads.ts";

/** Of two equally grave findings on a cluster, the earlier check's is told. */
const CHECKS: Check[] = [healthCheck, evictionCheck, workloadsCheck, promqlCheck];

/** `failed` goes before `harm`: a stockout also leaves workloads short, and an undo would not mend that. */
const GRAVEST_FIRST: Finding["result"][] = ["failed", "harm", "unknown"];

export async function runChecks(input: CheckInput): Promise<Required<Checked>> {
  const all = await Promise.all(CHECKS.map(async (check) => check(input)));
  const found = all.flatMap(({ findings }) => [...findings]);
  const sorted = GRAVEST_FIRST.flatMap((result) => found.filter(([, finding]) => finding.result === result));
  return { findings: new Map(sorted.toReversed()), kept: Object.assign({}, ...all.map(({ kept }) => kept)) };
}
