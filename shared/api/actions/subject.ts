/** What the actions on clusters and pools share. */
import { someOf } from "../../spec/counting.ts";
import { clusterOf, splitName } from "../../spec/names.ts";
import { FLEET_KEY } from "../../store/kinds.ts";
import { resourcesOf } from "../core/names.ts";
import { showScope } from "../controls/pause.ts";
import { displayNames } from "../core/display-names.ts";
import type { Report } from "../core/report.ts";
import { ok, type Result } from "../core/result.ts";
import type { Selection } from "../status/select.ts";
import { readViews } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";
import type { ActionPorts, Done } from "./action.ts";

export const subjectOf = ({ choice, named }: Selection): string =>
  choice.by === "all" ? showScope(choice) : someOf(named.map(displayNames(named)));

export const viewsOf = (ports: ActionPorts, { specs }: Selection): Promise<ClusterView[]> =>
  ports.readViews?.(resourcesOf(specs)) ?? readViews(ports, resourcesOf(specs));

export function done(message: string, report: Report): Result<Done> {
  const clusters = resourcesOf(report.outcomes).filter(splitName).map(clusterOf);
  return ok({ message, report, changed: [FLEET_KEY, ...clusters] });
}
