/** What `reconcile` found when it tried the Kubernetes API of a project's clusters. */
import { count, someOf } from "../../spec/counting.ts";
import type { ProbeRecord, WorkloadsAccess } from "../../store/schemas/sweeps.ts";
import { type Finding, ok, unknown } from "./finding.ts";

function findingOf({ why, count: total, names, required, untried }: WorkloadsAccess): Finding {
  if (why === undefined) return ok(`The reconciler can read ${count(total, "cluster")}.`);
  const which = someOf(names, names.length, total);
  if (untried) return unknown(`There was no time to try ${which}.`);
  const outcome = required ? "steps wait under policy.workloads: require" : "steps go unchecked";
  return {
    result: required ? "failed" : "warning",
    message: `The reconciler cannot read ${which}, so ${outcome}.`,
    remedy: why,
  };
}

/** One finding for each way of not getting in. */
export function workloadsFindings({ access, error }: Partial<ProbeRecord>): Finding[] {
  if (!access)
    return [
      unknown(error === undefined ? "The reconciler did not answer in time." : `It could not be tried: ${error}`),
    ];
  return access.length > 0 ? access.map(findingOf) : [ok("No cluster is to be read.")];
}
