import { describePause } from "../../shared/api/controls/controls.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { ClusterView } from "../../shared/api/status/view.ts";
import type { Pause } from "../../shared/plan/core/controls.ts";
import {
  approvalKeysOf,
  isRepairKey,
  pausesOf,
  pendingOf,
  planIdOf,
  readViews,
  statusesOf,
} from "../../shared/api/status/statuses.ts";
import { objectOf, textOf, without } from "../../shared/api/core/values.ts";
import { isoTime, showDuration } from "../../shared/api/core/vocabulary.ts";
import type { Json, JsonObject } from "../../shared/spec/json.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import { choiceOf, choiceWords, selectChosen } from "../session/choice.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { commandFor, needInstallation, type Session, withSession } from "../session/installation.ts";
import { commandCompleter, readNamer } from "../session/suggestions.ts";
import { printResult } from "../render/data.ts";
import { declaredData, phaseSpan } from "../render/status.ts";
import { problemLines, stepLines, titleOf } from "../render/steps.ts";
import { indent, type Line, type Span, styled, table } from "../io/terminal.ts";

const plain = (value: Json | undefined): string => (typeof value === "string" ? value : JSON.stringify(value));

const pairs = (object: JsonObject): string =>
  Object.entries(object)
    .map(([key, value]) => `${key}=${plain(value)}`)
    .join(", ");

const section = (title: string, lines: Line[]): Line[] => (lines.length > 0 ? [`${title}:`, ...indent(lines)] : []);

const documentOf = (view: ClusterView, resource: string): JsonObject =>
  view.specs.find((spec) => spec.resource === resource)?.data ?? {};

const showPause = (pause: Pause): string =>
  `${titleOf(pause.resource)}, by ${pause.by} at ${isoTime(pause.at)}${describePause(pause)}`;

function resourceLines(view: ClusterView, status: ResourceStatus, now: number): Line[] {
  const { resource, operation, conditions } = status;
  const { policy, labels, owner, state } = documentOf(view, resource);
  const since = (time: string): string => showDuration(now - Date.parse(time));
  const facts: [string, Span][] = [
    ["Name:", resource],
    ["Phase:", phaseSpan(status.phase)],
    ...conditions.map((each): [string, Span] => [
      `${each.type}:`,
      `${each.status} for ${since(each.lastTransitionTime)} (${each.reason}). ${each.message}`,
    ]),
    ["State:", textOf(state)],
    ["Owner:", textOf(owner)],
    ["Labels:", pairs(objectOf(labels))],
    ["Policy:", pairs(objectOf(policy))],
    ...pausesOf(view, resource, now).map((pause): [string, Span] => ["Paused:", showPause(pause)]),
    ["Operation:", operation ? `${operation.rpc}, running for ${since(operation.startedAt)} (${operation.name})` : ""],
  ];
  const observed = Object.entries(without(status.observed, "caCertificate", "id"));
  const pending = pendingOf([status]).flatMap((step) => stepLines({ ...step, heldBy: step.reason }));
  return [
    [styled("bold", titleOf(resource))],
    ...indent([
      ...table(facts.filter(([, value]) => value !== "")),
      ...section("In GKE", table(observed.map(([key, value]) => [`${key}:`, plain(value)]))),
      ...section(status.phase === "Drifted" ? "Drift, as the steps that would correct it" : "Pending steps", pending),
      ...section("Problems", status.problems.flatMap(problemLines)),
      ...section("Notes", status.notes),
    ]),
    "",
  ];
}

async function approvalLines(
  session: Session,
  args: Args,
  named: string[],
  statuses: ResourceStatus[],
): Promise<Line[]> {
  const id = planIdOf(statuses);
  if (!id) return [];
  // The same resources are chosen again, so that `approve` finds the same plan.
  const choice = args.names.length > 0 ? named.map(await readNamer(session)).join(" ") : choiceWords(choiceOf(args));
  // Beside other steps a repair is left out, so that nobody undoes an emergency fix while approving an upgrade.
  const [what, flag] = statuses.flatMap(approvalKeysOf).every(isRepairKey)
    ? ["undoes a change by hand, and awaits approval", " --repairs"]
    : ["awaits approval", ""];
  return [[styled("yellow", `Plan ${id} ${what}: `), commandFor(args, `approve ${choice} --plan ${id}${flag}`)], ""];
}

export function describe(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const { named, specs } = await selectChosen(session, args);
    const views = await readViews(session, resourcesOf(specs));
    const planId = planIdOf(statusesOf(views));
    const now = context.clock.now();
    const dataOf = declaredData(views);
    const data = views.flatMap((view) =>
      view.resources.map((status) => ({
        ...dataOf(status),
        policy: documentOf(view, status.resource).policy,
        pauses: pausesOf(view, status.resource, now),
        planId,
      })),
    );
    const complete = commandCompleter(session, args);
    const lines: Line[] = [];
    for (const view of views) {
      lines.push(...(await complete(view.resources)).flatMap((status) => resourceLines(view, status, now)));
    }
    lines.push(...(await approvalLines(session, args, named, statusesOf(views))));
    if (session.idle) context.terminal.warn(session.idle);
    await printResult(context, args, data, lines.slice(0, -1));
    return EXIT.done;
  });
}
