import type { Capacity } from "../../shared/api/preview/capacity.ts";
import type { PreviewStep } from "../../shared/api/preview/cluster-preview.ts";
import type { PlannedRollout } from "../../shared/api/rollouts/planned.ts";
import type { Preview } from "../../shared/api/preview/preview.ts";
import type { Unknown } from "../../shared/api/preview/unsettled.ts";
import {
  count,
  findingLines,
  fleetKindOf,
  groupBy,
  groupByCluster,
  shortName,
  someOf,
} from "../../shared/api/core/vocabulary.ts";
import type { Strategy } from "../../shared/spec/strategy.ts";
import type { NodeChange, Problem } from "../../shared/status/resource-status.ts";
import { type Line, type Span, styled } from "../io/terminal.ts";
import { documentEntries, noteEntry } from "./documents.ts";
import { type Block, type Entry, type Section, sectionLines, sectionsOf, type Topic, wrap } from "./groups.ts";
import { rolloutSection, fleetObjectSection } from "./planned-rollouts.ts";
import {
  type Action,
  actionOf,
  partLines,
  problemLinesOn,
  removesBootstrap,
  type ShownStep,
  withInlinePools,
  withoutRepeatedFindings,
} from "./steps.ts";

/** A preview whose `documents` include changed strategies and rules, with the rollouts that would start and all the strategies. */
export type ShownPlan = Preview & { rollouts?: PlannedRollout[]; strategies?: Strategy[] };

function warningsOf({ problems, documents }: Preview): Span[] {
  const guards = documents.flatMap(({ loosened = [] }) => loosened);
  return [
    guards.length > 0 ? styled("red", ` ${count(guards.length, "guard")} loosened.`) : "",
    problems.length > 0 ? styled("red", ` ${count(problems.length, "problem")} to mend.`) : "",
  ];
}

function withoutSteps({ problems, documents, unknown }: Preview, onlyChanged: boolean): Span[] {
  if (problems.length > 0) return [styled("bold", "Plan: no step can be taken.")];
  if (documents.length > 0)
    return [
      styled("bold", `Plan: ${count(documents.length, "spec")} to store, and no call to GKE${unknown ? " yet" : ""}.`),
    ];
  if (unknown) return [styled("bold", "Plan: no step yet.")];
  const why = onlyChanged ? "The manifests match the stored specs." : "GKE needs no call to match the manifests.";
  return [styled("green", "No changes."), ` ${why}`];
}

/** The line holds only counts and the id, and no text from a manifest. */
export function totalsLine(preview: Preview, onlyChanged: boolean): Line {
  const { id, steps } = preview;
  const warnings = warningsOf(preview);
  const named = styled("dim", ` Id: ${id}`);
  // Even a plan with no step has an id for `apply --plan`, which takes that of `--changed`.
  if (steps.length === 0) return [...withoutSteps(preview, onlyChanged), ...warnings, onlyChanged ? named : ""];
  const deleted = new Set(steps.filter((step) => actionOf(step) === "delete").map(({ resource }) => resource));
  // A pool that is prepared for its deletion counts once.
  const preparesDeletion = ({ resource, changes }: PreviewStep): boolean =>
    deleted.has(resource) && changes.every(({ path }) => /^(nodeDrainConfig|autoscaling)\./.test(path));
  const parts = steps.filter((step) => !removesBootstrap(step) && !preparesDeletion(step)).flatMap(withInlinePools);
  const total = (action: Action): string =>
    `${new Set(parts.filter((step) => actionOf(step) === action).map((step) => step.resource)).size} to ${action}`;
  const disruptive = steps.filter(({ impact }) => impact !== "none").length;
  return [
    styled("bold", `Plan: ${total("create")}, ${total("change")}, ${total("delete")}.`),
    ` ${count(steps.length, "step")}, `,
    styled(disruptive > 0 ? "red" : undefined, `${disruptive} disruptive.`),
    ...warnings,
    named,
  ];
}

function topicOf(step: ShownStep): Topic {
  if (removesBootstrap(step)) return "step";
  if (actionOf(step) === "delete") return "deletion";
  return step.impact === "none" ? "step" : "disruptive step";
}

const stepEntry = (step: ShownStep): Entry => ({
  resource: step.resource,
  topic: topicOf(step),
  lines: (many) => partLines(step, many),
});

function unknownSections(unknown: Unknown[]): Section[] {
  const blocks = [...groupBy(unknown, ({ why }) => why)].map(([why, same]): Block => {
    const text = `Further steps may follow in ${someOf(same.map(({ cluster }) => shortName(cluster)))}. ${why}.`;
    return { topic: "problem", entries: 1, lines: wrap(text).map((line): Line => [styled("yellow", line)]) };
  });
  return blocks.length > 0 ? [{ title: [], blocks }] : [];
}

/** Each cause for which workloads were not checked is said once, and not at each step of a whole fleet. */
function uncheckedSections(steps: PreviewStep[]): Section[] {
  const unchecked = steps.flatMap(({ resource, workloads }) =>
    workloads?.checked === false && findingLines(workloads).length > 0 ? [{ resource, why: workloads.why }] : [],
  );
  const blocks = [...groupBy(unchecked, ({ why }) => why)].map(([why, same]): Block => {
    const names = [...groupByCluster(same).keys()].map(shortName);
    const lines = wrap(`Workloads not checked in ${someOf(names)}. ${why}`).map((line): Line => [styled("dim", line)]);
    return { topic: "note", entries: 1, lines };
  });
  return blocks.length > 0 ? [{ title: [], blocks }] : [];
}

const UNITS: Record<keyof Capacity, string> = { cpus: "vCPU", memoryGb: "Memory in GB", gpus: "GPUs" };

function balanceEntries([cluster, steps]: [string, PreviewStep[]]): Entry[] {
  const total = (pick: (step: PreviewStep) => number | undefined): number =>
    steps.reduce((all, step) => all + (pick(step) ?? 0), 0);
  const changes = steps.flatMap(({ resources }) => resources ?? []);
  if (changes.length === 0 && total(({ nodes }) => nodes?.lost) === 0) return [];
  const balance = (pick: (step: PreviewStep, side: keyof NodeChange) => number | undefined): string =>
    (["lost", "gained"] as const)
      .map((side) => `${Number(total((step) => pick(step, side)).toFixed(2))} ${side}`)
      .join(", ");
  const measures = (Object.keys(UNITS) as (keyof Capacity)[])
    .filter((measure) => changes.some(({ lost, gained }) => lost[measure] + gained[measure] > 0))
    .map((measure) => `${UNITS[measure]}: ${balance(({ resources }, side) => resources?.[side][measure])}.`);
  const unknown = [...new Set(changes.flatMap((change) => change.unknown ?? []))];
  const parts = [
    `${balance(({ nodes }, side) => nodes?.[side])}.`,
    ...measures,
    ...(unknown.length > 0 ? [`The size of ${someOf(unknown)} is unknown.`] : []),
  ];
  const lines = (many?: string): Line[] => [
    [styled("bold", many ? `Nodes in each of ${many}: ` : "Nodes: "), parts.join(" ")],
  ];
  return [{ resource: cluster, topic: "note", lines }];
}

export const problemEntry = (problem: Problem): Entry => ({
  resource: problem.resource,
  topic: "problem",
  lines: (many) => problemLinesOn(many ?? shortName(problem.resource), problem),
});

/** Each cluster has its steps in order, then the changes that cause no call, its notes and its problems. Strategies and rollouts come last. */
export const planSections = ({
  steps,
  documents,
  notes,
  problems,
  rollouts = [],
  strategies = [],
  unknown = [],
}: ShownPlan): Section[] => [
  ...sectionsOf([
    ...withoutRepeatedFindings(steps).flatMap(withInlinePools).map(stepEntry),
    ...[...groupByCluster(steps)].flatMap(balanceEntries),
    ...documents.filter(({ resource }) => !fleetKindOf(resource)).flatMap(documentEntries),
    ...notes.map(noteEntry),
    ...problems.map(problemEntry),
  ]),
  ...unknownSections(unknown),
  ...uncheckedSections(steps),
  ...documents.filter(({ resource }) => fleetKindOf(resource)).map(fleetObjectSection),
  ...rollouts.map((rollout) => rolloutSection(rollout, strategies)),
];

export const planLines = (preview: ShownPlan, onlyChanged: boolean): Line[] => [
  ...sectionLines(planSections(preview)),
  totalsLine(preview, onlyChanged),
];
