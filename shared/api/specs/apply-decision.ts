/** An apply as its entry in the log tells it: what an auditor looks for comes before the list of resources. */
import type { Revision } from "../../store/schemas/history.ts";
import type { DecisionTerms } from "../history/decisions.ts";
import { editsOf } from "../documents/changes.ts";
import { resourcesOf } from "../core/names.ts";
import { loosenedGuards } from "../preview/guards.ts";
import type { ApplyOptions, ClusterApply } from "./cluster-apply.ts";
import { fleetDocuments } from "./fleet-objects.ts";
import type { Governance } from "./governance.ts";
import { showRevision } from "./revisions.ts";

export function applyDecision(
  { clusters, governance, options }: { clusters: ClusterApply[]; governance: Governance; options: ApplyOptions },
  revision: Revision,
): DecisionTerms {
  const edits = clusters.flatMap(({ stored, writes }) => editsOf(stored, writes));
  const objects = fleetDocuments(governance.writes, false);
  const absent = edits.filter(({ before, after }) => after.state === "absent" && before?.state !== "absent");
  const guards = edits.flatMap(loosenedGuards).length + objects.flatMap(({ loosened = [] }) => loosened).length;
  const notes = [
    ...(options.now ? ["with --now"] : []),
    ...(absent.length > 0 ? [`specs marked absent: ${absent.length}`] : []),
    ...(guards > 0 ? [`guards loosened: ${guards}`] : []),
  ];
  return {
    verb: "apply",
    by: revision.author,
    what: `Applied revision ${showRevision(revision)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`,
    resources: [...new Set([objects, absent, edits].flatMap((some) => resourcesOf(some)))],
  };
}
