import { activePauses, hasBegun, type Pause } from "../../plan/core/controls.ts";
import { covers } from "../../reconcile/fleet-pauses.ts";
import { digest, getAt } from "../../spec/json.ts";
import type { ResourceStatus } from "../../status/resource-status.ts";
import type { FleetPause } from "../../store/schemas/controls.ts";
import { describePause, newPause, pause, type PauseTerms, resume, stacked } from "./controls.ts";
import { editFleetPauses } from "./edit-controls.ts";
import { deciding } from "../history/decisions.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Report, writeInTurn } from "../core/report.ts";
import type { Choice, Scope, Selection } from "../status/select.ts";
import { pausesOf, pendingOf, type ResourceStep, statusesOf } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";

export type PauseOptions = Omit<PauseTerms, "by">;

/** Why a resource stays paused after a resume: another pause, or `mode: paused` in its spec or its cluster's. */
export type RemainingPause =
  { kind: "pause"; resource: string; pause: Pause } | { kind: "policy"; resource: string; declaredBy: string };

export interface PreparedResume {
  choice: Choice;
  /** The resources whose pauses are lifted. */
  lifted: string[];
  /** The pauses that the resume ends. */
  pauses: Pause[];
  /** The pauses that begin after this time stay. */
  begunBy: number;
  /** The pauses that begin after `begunBy`. */
  scheduled: Pause[];
  remaining: RemainingPause[];
  /** The resources that are paused now and no longer would be. */
  freed: string[];
  /** What was pending for `freed` when GKE was last read. `afterResume` says what would still hold a step. */
  steps: ResourceStep[];
}

export const showScope = ({ project, location }: Scope): string =>
  [project, location].filter(Boolean).join(", ") || "the fleet";

export const showFleetPause = (pause: FleetPause): string =>
  `the pause of ${showScope(pause)}, by ${pause.by}${describePause(pause)}`;

async function pauseFleet(ports: ApiPorts, { project, location }: Scope, terms: PauseTerms): Promise<string> {
  const at = ports.clock.now();
  const added: FleetPause = { ...newPause(terms, at), project, location, id: digest([terms, project, location, at]) };
  const message = `Paused ${showScope(added)}${describePause(added)}`;
  await editFleetPauses(
    ports,
    (pauses) => stacked(pauses, added, covers),
    () => ({ message }),
  );
  return added.id;
}

/**
 * Each cluster also gets its own copy of a fleet's pause, since a pass checks the cluster's own pauses as it records an
 * intent.
 */
export async function pauseResources(
  given: ApiPorts,
  actor: string,
  { choice, named }: Selection,
  options: PauseOptions = {},
): Promise<Report> {
  const terms = { by: actor, ...options };
  const what = `Paused${choice.by === "all" ? ` ${showScope(choice)}` : ""}${describePause(terms)}`;
  const ports = deciding(given, { verb: "pause", by: actor, what, resources: named });
  const fleet = choice.by === "all" ? await pauseFleet(ports, choice, terms) : undefined;
  return writeInTurn(named, async (resource) => {
    await pause(ports, resource, { ...terms, fleet });
    return "paused";
  });
}

function remainingPause(view: ClusterView, resource: string, lifted: Set<string>, now: number): RemainingPause[] {
  const other = pausesOf(view, resource, now).find((each) => hasBegun(each, now) && !lifted.has(each.resource));
  if (other) return [{ kind: "pause", resource, pause: other }];
  const spec = view.specs.find(
    (each) => [resource, view.cluster].includes(each.resource) && getAt(each.data, "policy.mode") === "paused",
  );
  return spec ? [{ kind: "policy", resource, declaredBy: spec.resource }] : [];
}

/** Resuming a cluster leaves a pool that was paused by its own name, unless that pool has no spec any more. */
function liftedBy({ choice, named }: Selection, views: ClusterView[]): Set<string> {
  const others = views.flatMap(({ cluster, controls, specs }) => {
    const paused = resourcesOf(controls.pauses);
    if (choice.by === "all") return paused;
    return named.includes(cluster) ? paused.filter((name) => !resourcesOf(specs).includes(name)) : [];
  });
  return new Set([...named, ...others]);
}

/**
 * What resuming the selection would do, given the views of its specs. The end of an incident must not call off next
 * week's freeze, so a pause that has yet to begin is lifted only when there is no other.
 */
export function prepareResume(selection: Selection, views: ClusterView[], now: number): PreparedResume {
  const lifted = liftedBy(selection, views);
  const all = views.flatMap(({ controls }) =>
    activePauses(controls, now).filter(({ resource }) => lifted.has(resource)),
  );
  const begunBy = all.some((each) => hasBegun(each, now)) ? now : Infinity;
  const pauses = all.filter((each) => hasBegun(each, begunBy));
  const scheduled = all.filter((each) => !hasBegun(each, begunBy));
  const remaining = views.flatMap((view) =>
    view.resources.flatMap(({ resource }) => remainingPause(view, resource, lifted, now)),
  );
  const stillPaused = new Set(resourcesOf(remaining));
  const isHeld = ({ phase, pending }: ResourceStatus): boolean =>
    phase === "Paused" || pending.some(({ reason }) => reason === "Paused");
  const freed = statusesOf(views).filter((status) => isHeld(status) && !stillPaused.has(status.resource));
  const steps = pendingOf(freed).filter(({ reason }) => reason === "Paused");
  return {
    choice: selection.choice,
    lifted: [...lifted],
    pauses,
    begunBy,
    scheduled,
    remaining,
    freed: resourcesOf(freed),
    steps,
  };
}

/** Whether this resume ends a fleet's pause for good, and not only for the clusters that are stored now. */
export const endsFleetPause = ({ choice, begunBy }: PreparedResume, fleetPause: FleetPause): boolean =>
  choice.by === "all" && covers(choice, fleetPause) && hasBegun(fleetPause, begunBy);

export async function resumeResources(given: ApiPorts, actor: string, prepared: PreparedResume): Promise<Report> {
  const { choice, lifted, begunBy } = prepared;
  const what = `Resumed${choice.by === "all" ? ` ${showScope(choice)}` : ""}`;
  const ports = deciding(given, { verb: "resume", by: actor, what, resources: lifted });
  const report = await writeInTurn(lifted, async (resource) =>
    (await resume(ports, resource, actor, begunBy)) ? "resumed" : "unchanged",
  );
  if (choice.by !== "all" || report.stoppedBy) return report;
  let ended: FleetPause[] = [];
  function edit(pauses: FleetPause[]): FleetPause[] | undefined {
    ended = pauses.filter((each) => endsFleetPause(prepared, each));
    return ended.length > 0 ? pauses.filter((each) => !ended.includes(each)) : undefined;
  }
  await editFleetPauses(ports, edit, () => ({ message: `Ended ${ended.map(showFleetPause).join("; ")}` }));
  return report;
}
