/** Rollouts as `gker rollout` shows them. However many clusters there are, only `-o wide` is longer than a screen or two. */
import { resourcesOf } from "../../shared/api/core/names.ts";
import { clustersOf } from "../../shared/api/rollouts/standing.ts";
import { sharedValues } from "../../shared/api/rollouts/values.ts";
import { showValue } from "../../shared/api/core/values.ts";
import {
  count,
  groupBy,
  IMPACTS,
  isOver,
  showDuration,
  showProgress,
  someLines,
  someOf,
} from "../../shared/api/core/vocabulary.ts";
import type {
  CheckSummary,
  ClusterProgress,
  RolloutPhase,
  RolloutSummary,
  RolloutView,
  WaveView,
} from "../../shared/rollout/view-types.ts";
import { indent, type Line, type Span, type Style, styled, table } from "../io/terminal.ts";
import { displayNames, type Namer } from "../../shared/api/core/display-names.ts";

const STYLES: Partial<Record<RolloutPhase | ClusterProgress["phase"], Style>> = {
  Done: "green",
  Running: "cyan",
  Updating: "cyan",
  Soaking: "cyan",
  Undoing: "cyan",
  AwaitingApproval: "yellow",
  Paused: "yellow",
  Skipped: "yellow",
  Undone: "yellow",
  Halted: "red",
  Failed: "red",
};

/** The phases that most need a person come first. */
const CLUSTER_PHASES = ["Failed", "Updating", "Skipped", "Undone", "Done", "Queued"] as const;
const LISTED_CLUSTERS = 20;
const LISTED_CHANGES = 10;

const phaseSpan = (phase: keyof typeof STYLES): Span => styled(STYLES[phase], phase);
const header = (...titles: string[]): Span[] => titles.map((title) => styled("bold", title));

/** `2 Updating, 5 Done, 30 Queued`. */
function tally(clusters: ClusterProgress[]): string {
  const byPhase = groupBy(clusters, ({ phase }) => phase);
  const parts = CLUSTER_PHASES.flatMap((phase) => {
    const own = byPhase.get(phase) ?? [];
    const partly = phase === "Failed" ? 0 : own.filter(({ left }) => left).length;
    return own.length > 0 ? `${own.length} ${phase}${partly > 0 ? ` (${partly} only partly back)` : ""}` : [];
  });
  return parts.join(", ") || "no cluster";
}

const doneOf = (clusters: ClusterProgress[]): string =>
  `${clusters.filter(({ phase }) => phase === "Done").length}/${clusters.length}`;

function progressOf(rollout: RolloutView): string {
  const phases = clustersOf(rollout).map(({ phase }) => phase);
  const [done = 0, failed] = ["Done", "Failed"].map((wanted) => phases.filter((each) => each === wanted).length);
  return showProgress({ done, all: phases.length, failed, undo: rollout.undo });
}

function soakLeft({ soakEndsAt }: WaveView, now: number): string {
  const left = soakEndsAt === undefined ? 0 : Date.parse(soakEndsAt) - now;
  return left > 0 ? `${showDuration(Math.max(left, 1000))} of its soak left, until ${soakEndsAt}` : "";
}

export const headline = ({ id, phase, waitingFor }: RolloutView): Span[] => [
  styled("bold", `Rollout ${id} is `),
  phaseSpan(phase),
  `. ${waitingFor}`,
];

/** What follows "waiting for" while a command waits. */
export function awaitedIn(rollout: RolloutView, now: number): string {
  const soaking = rollout.waves.find((wave) => soakLeft(wave, now));
  const what = soaking ? `wave ${soaking.name} has ${soakLeft(soaking, now)}` : rollout.waitingFor;
  return `rollout ${rollout.id} (${progressOf(rollout)}): ${what}`;
}

/** The lines that change as a rollout goes on, by what they speak of. */
export const progressLines = (rollout: RolloutView): [string, Span[]][] => [
  ...rollout.waves
    .filter(({ clusters }) => clusters.length > 0)
    .map(({ name, clusters }): [string, Span[]] => [`${rollout.id}/${name}`, [`Wave ${name}: ${tally(clusters)}`]]),
  [rollout.id, headline(rollout)],
];

/** Each text once, with the clusters that it holds for. */
export function sharedLines(
  pairs: [text: string, cluster: string][],
  displayName: Namer,
  limit = LISTED_CHANGES,
): Line[] {
  const groups = [...groupBy(pairs, ([text]) => text)];
  const lines = groups
    .slice(0, limit)
    .map(([text, own]) => `${text}, on ${someOf(own.map(([, cluster]) => displayName(cluster)))}`);
  return indent(someLines(lines, limit, groups.length));
}

const titled = (title: string, lines: Line[]): Line[] => (lines.length > 0 ? [[styled("bold", title)], ...lines] : []);

const displayNamesIn = (rollout: RolloutView): Namer => displayNames(resourcesOf(clustersOf(rollout)));

function valueLines(rollout: RolloutView, limit = LISTED_CHANGES): Line[] {
  const [all, displayName] = [sharedValues(rollout), displayNamesIn(rollout)];
  const lines = all.slice(0, limit).map(({ name, values, impact, clusters }): Line => {
    const change = values ? `${name}: ${showValue(values.from)} -> ${showValue(values.to)}` : name;
    const cost = IMPACTS[impact] ? styled("red", `! ${IMPACTS[impact]}`) : styled("dim", "no disruption");
    return [`${change}, on ${someOf(clusters.map(displayName))}  `, cost];
  });
  return titled("Changes:", indent(someLines(lines, limit, all.length)));
}

export function leftLines(rollout: RolloutView, limit?: number): Line[] {
  const pairs = clustersOf(rollout).flatMap(({ left = [], resource }) =>
    left.map((text): [string, string] => [text, resource]),
  );
  return titled("Not taken back:", sharedLines(pairs, displayNamesIn(rollout), limit));
}

function nextLines(rollout: RolloutView, limit = LISTED_CHANGES): Line[] {
  const displayName = displayNamesIn(rollout);
  return rollout.waves.flatMap(({ name, clusters }) => {
    const names = resourcesOf(clusters.filter(({ next }) => next)).map(displayName);
    const title = styled("bold", `Next to ${rollout.undo ? "go back" : "start"}: `);
    return names.length > 0 ? [[title, `${someOf(names, limit)}, in wave ${name}`]] : [];
  });
}

function checkLine({ name, passed, failed, unknown, message }: CheckSummary): string {
  const results = Object.entries({ failed, unknown, passed }).filter(([, clusters]) => clusters > 0);
  return `${name}: ${results.map(([result, clusters]) => `${result} on ${clusters}`).join(", ")}${message ? `. ${message}` : ""}`;
}

function checkLines({ checks = [], checkedAt, checksRunning }: RolloutView): Line[] {
  const time = checkedAt ? `, at ${checkedAt}` : "";
  const title = `${checksRunning ? "Checks" : "Checks are not running. They"} last gave${time}:`;
  return titled(title, indent(checks.map(checkLine)));
}

/** Among many clusters, those that are queued, have arrived or are wholly back are only counted. */
function clusterLines(rollout: RolloutView, wide: boolean): Line[] {
  const all = rollout.waves.flatMap(({ name, clusters }) => clusters.map((cluster) => ({ ...cluster, wave: name })));
  const displayName = displayNames(resourcesOf(all));
  const notable = CLUSTER_PHASES.slice(0, 4).flatMap((phase) =>
    all
      .filter((each) => each.phase === phase && (phase !== "Undone" || each.left))
      .sort((a, b) => Number(b.held ?? false) - Number(a.held ?? false)),
  );
  const listed = wide || all.length <= LISTED_CLUSTERS ? all : notable.slice(0, LISTED_CLUSTERS);
  const rows = listed.map(({ resource, wave, phase, message }) => [
    displayName(resource),
    wave,
    phaseSpan(phase),
    message,
  ]);
  const rest = all.length - listed.length;
  return [
    ...(rows.length > 0 ? table([header("CLUSTER", "WAVE", "PHASE", "MESSAGE"), ...rows]) : []),
    ...(rest > 0 ? [`${count(rest, "cluster")} not listed: add -o wide.`] : []),
  ];
}

export function rolloutLines(rollout: RolloutView, now: number, wide = false): Line[] {
  const { strategy, author, createdAt, message, waves, undo } = rollout;
  const limit = wide ? Infinity : undefined;
  const rows = waves
    .filter(({ clusters }) => clusters.length > 0)
    .map((wave) => [
      wave.name,
      ...(undo ? [] : [doneOf(wave.clusters)]),
      [tally(wave.clusters), soakLeft(wave, now)].filter(Boolean).join("; "),
    ]);
  const sections: Line[][] = [
    [
      headline(rollout),
      `Strategy ${strategy}, started ${createdAt} by ${author}${message && `: ${message}`}`,
      `Progress: ${progressOf(rollout)}`,
    ],
    valueLines(rollout, limit),
    rows.length > 0 ? table([header("WAVE", ...(undo ? [] : ["DONE"]), "PROGRESS"), ...rows]) : [],
    nextLines(rollout, limit),
    checkLines(rollout),
    clusterLines(rollout, wide),
    leftLines(rollout, limit),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

function summaryRow(rollout: RolloutSummary): Span[] {
  const { id, strategy, phase, done, all, failed, undo, createdAt, author, message } = rollout;
  const progress = undo ? showProgress(rollout) : `${done}/${all}${failed ? `, ${failed} failed` : ""}`;
  return [id, strategy, phaseSpan(phase), progress, createdAt, author, message];
}

/** Below the table, each finished rollout names the clusters that failed or are only partly back. */
export function rolloutTable(rollouts: RolloutSummary[], width: number): Line[] {
  const titles = header("ID", "STRATEGY", "PHASE", "DONE", "STARTED", "AUTHOR", "MESSAGE");
  const notes = rollouts
    .filter((rollout) => isOver(rollout) && (rollout.failed ?? rollout.undo?.partlyBack))
    .map(({ id, waitingFor }) => `${id}: ${waitingFor}`);
  return [...table([titles, ...rollouts.map(summaryRow)], width), ...(notes.length > 0 ? ["", ...notes] : [])];
}
