import { resourcesOf } from "../../shared/api/core/names.ts";
import type { Report } from "../../shared/api/core/report.ts";
import { fleetKindOf, kindOf, shortName } from "../../shared/api/core/vocabulary.ts";
import type { Args, Context } from "../io/context.ts";
import { failureOf } from "./refusals.ts";
import { printResult } from "../render/data.ts";
import { displayNames, placesAmong } from "../../shared/api/core/display-names.ts";

/** Prints what was done, then fails if the action stopped partway. Gives the clusters and pools that it covered. */
export async function printReport(context: Context, args: Args, { outcomes, stoppedBy }: Report): Promise<string[]> {
  const resources = resourcesOf(outcomes).filter((resource) => !fleetKindOf(resource));
  const place = placesAmong(resources);
  const lines = outcomes.map(({ resource, result }) =>
    fleetKindOf(resource)
      ? `${resource} ${result}`
      : `${kindOf(resource).toLowerCase()} ${shortName(resource)} ${result}${place(resource)}`,
  );
  await printResult(context, args, outcomes, lines);
  if (stoppedBy)
    throw stoppedBy.kind === "error" ? stoppedBy.error : failureOf(stoppedBy, args, displayNames(resources));
  return resources;
}
