/** Resuming may revert an emergency's change, so it is bound to the pauses and the steps that were shown. */
import { type Controls, hasBegun, type Pause } from "../../plan/core/controls.ts";
import { someOf } from "../../spec/counting.ts";
import { groupBy } from "../../spec/group-by.ts";
import { clusterOf, groupByCluster } from "../../spec/names.ts";
import type { Problem } from "../../status/resource-status.ts";
import { readable } from "../../store/records.ts";
import type { FleetPause } from "../../store/schemas/controls.ts";
import { describePause } from "../controls/controls.ts";
import { readFleetPauses } from "../controls/edit-controls.ts";
import {
  endsFleetPause,
  type PreparedResume,
  prepareResume,
  type RemainingPause,
  resumeResources,
  showFleetPause,
  showScope,
} from "../controls/pause.ts";
import { displayNames, type Namer } from "../core/display-names.ts";
import { resourcesOf } from "../core/names.ts";
import { stepsBeyond } from "../preview/cluster-preview.ts";
import { type ForeseeInput, type ForeseenStep, foresee } from "../preview/foresee.ts";
import { type Unknown, whyUnsettled } from "../preview/unsettled.ts";
import { ok, type Result } from "../core/result.ts";
import { select, selectSome } from "../status/select.ts";
import type { ResourceStep } from "../status/statuses.ts";
import {
  type ActionOf,
  type ActionPorts,
  type ActionPreview,
  type ActionStep,
  boundPreview,
  type Prepared,
  previewOf,
} from "./action.ts";
import { actionSteps, lookAt } from "./live.ts";
import { done, subjectOf, viewsOf } from "./subject.ts";

const fromStatus = ({ resource, rpc, impact, changes, nodes, afterResume }: ResourceStep): ActionStep => ({
  resource,
  rpc,
  impact,
  changes,
  ...(nodes && { nodes }),
  ...(afterResume && { heldBy: afterResume }),
});

/** A step that another pause, `mode: observe` or a rollout that has stopped keeps back does not follow from the resume. */
const mayFollow = ({ gate, wait }: ForeseenStep): boolean =>
  gate?.reason !== "Paused" && gate?.reason !== "Observing" && (!wait || wait.reason === "WaitingForWave");

/** The resumed resources may differ from their specs with no step to show: they have `problems`, or steps stay held. */
type Outlook = Pick<ActionPreview, "steps" | "unknown"> & { problems: Problem[]; staysHeld: boolean };

/** Where GKE cannot be read, the steps that the last pass saw are all that is known, and there may be others. */
async function stepsOf(ports: ActionPorts, resuming: PreparedResume): Promise<Outlook> {
  const { pauses, begunBy } = resuming;
  const lifted = new Set(resuming.lifted);
  const isResumed = ({ resource }: { resource: string }): boolean =>
    lifted.has(resource) || lifted.has(clusterOf(resource));
  const withoutPauses = (controls: Controls): Controls => ({
    ...controls,
    pauses: controls.pauses.filter((pause) => !lifted.has(pause.resource) || !hasBegun(pause, begunBy)),
  });
  async function plan(input: ForeseeInput): Promise<Omit<Outlook, "unknown"> & { why?: string }> {
    const { holds = [] } = readable(input.stored.controls).value;
    const after = await foresee({ ...input, edit: withoutPauses }, [], holds);
    const freed = after.steps.some(mayFollow) ? stepsBeyond(after.steps, await foresee(input, [], holds)) : [];
    const steps = freed.filter(mayFollow);
    const [problems, staysHeld] = [after.problems.filter(isResumed), after.steps.some(isResumed)];
    return { steps: await actionSteps(input, steps), problems, staysHeld, why: whyUnsettled(input) };
  }
  const begun = pauses.filter((pause) => hasBegun(pause, ports.clock.now()));
  const clusters = [...new Set(resourcesOf(begun).map(clusterOf))];
  const { found, unknown } = await lookAt(ports, clusters, plan);
  const lastSeen = groupByCluster(resuming.steps);
  return {
    steps: clusters.flatMap((cluster) => found.get(cluster)?.steps ?? lastSeen.get(cluster)?.map(fromStatus) ?? []),
    problems: [...found.values()].flatMap(({ problems }) => problems),
    staysHeld: [...found.values()].some(({ staysHeld }) => staysHeld),
    unknown: [...unknown, ...[...found].flatMap(([cluster, { why }]): Unknown[] => (why ? [{ cluster, why }] : []))],
  };
}

/** One item for each pause, however many resources it holds, so that a fleet's copies crowd out no other. */
const showPauses = (pauses: Pause[], displayName: Namer): string[] =>
  [...groupBy(pauses, (each) => `by ${each.by}${describePause(each)}`)].map(
    ([terms, same]) => `${someOf(resourcesOf(same).map(displayName))}, ${terms}`,
  );

const showRemaining = (remaining: RemainingPause, displayName: Namer): string =>
  remaining.kind === "pause"
    ? `${displayName(remaining.resource)} stays paused: ${remaining.pause.by} paused ${displayName(remaining.pause.resource)}, which must be resumed by that name`
    : `${displayName(remaining.resource)} stays paused: the spec of ${displayName(remaining.declaredBy)} has the policy mode: paused, which only apply can change`;

function listsOf(resuming: PreparedResume, ended: FleetPause[], displayName: Namer): ActionPreview["lists"] {
  const { pauses, scheduled, remaining } = resuming;
  const endedIds = new Set<unknown>(ended.map(({ id }) => id));
  const [own, exempted] = [
    pauses.filter(({ fleet }) => !fleet),
    pauses.filter(({ fleet }) => fleet && !endedIds.has(fleet)),
  ];
  return [
    { title: "Pauses that are lifted", items: [...ended.map(showFleetPause), ...showPauses(own, displayName)] },
    { title: "Let out of a pause that goes on", items: showPauses(exempted, displayName) },
    {
      title: "Pauses that have yet to begin, and stay until it is resumed again",
      items: showPauses(scheduled, displayName),
    },
    { title: "Afterwards", items: remaining.map((each) => showRemaining(each, displayName)) },
  ];
}

function effectOf({ steps, unknown, problems, staysHeld }: Outlook): string[] {
  if (steps.length > 0)
    return ["These steps then bring GKE to the specs, which undoes any change that was made by hand."];
  if (problems.length > 0) return ["It sets no step free until the problems below are solved."];
  if (staysHeld) return ["It sets no step free. The steps that are pending wait for something else."];
  return unknown.length > 0 ? [] : ["It sets no step free: there is nothing to put back."];
}

export async function prepareResuming(ports: ActionPorts, { choice }: ActionOf<"resume">): Promise<Result<Prepared>> {
  // The fleet's pause also covers what is not stored yet.
  const selected = await (choice.by === "all" ? select : selectSome)(ports, choice);
  if (!selected.ok) return selected;
  const selection = selected.value;
  const resources = resourcesOf(selection.specs);
  const resuming = prepareResume(selection, await viewsOf(ports, selection), ports.clock.now());
  const ofFleet = await readFleetPauses(ports);
  const ended = ofFleet.filter((each) => endsFleetPause(resuming, each));
  const copied = new Set(resuming.pauses.map(({ fleet }) => fleet));
  const goingOn = ofFleet.filter((each) => !ended.includes(each) && (copied.has(each.id) || choice.by === "all"));
  const outlook = await stepsOf(ports, resuming);
  const displayName = displayNames(resources);
  const liftsOthers = choice.by === "all" && resuming.pauses.some(({ fleet }) => !fleet);
  const shown = {
    steps: outlook.steps,
    unknown: outlook.unknown,
    clusters: resourcesOf(resuming.pauses).map(clusterOf),
    lists: [
      ...listsOf(resuming, ended, displayName),
      {
        title: "Problems",
        items: outlook.problems.map(({ resource, message }) => `${displayName(resource)}: ${message}`),
      },
    ],
    warnings: [
      ...goingOn.map(
        (each) =>
          `The pause of ${showScope(each)} goes on for other clusters, and for new ones. It is by ${each.by}${describePause(each)}`,
      ),
      ...(liftsOthers ? ["It also lifts the pauses of single clusters and pools that are listed."] : []),
    ],
  };
  const title = `Resume ${subjectOf(selection)}`;
  return ok({
    preview:
      resuming.pauses.length + ended.length > 0
        ? boundPreview(title, { ...shown, lines: effectOf(outlook) }, [resuming.pauses, ended])
        : previewOf(title, { ...shown, lines: ["There is no pause to lift."] }),
    resources,
    carryOut: async (actor) => done(`Resumed ${subjectOf(selection)}.`, await resumeResources(ports, actor, resuming)),
  });
}
