/** Prints what is the same for many resources once, with their count and names. */
import { resourcesOf } from "../../shared/api/core/names.ts";
import {
  clusterOf,
  count,
  groupBy,
  groupByCluster,
  idOf,
  kindOf,
  shortName,
} from "../../shared/api/core/vocabulary.ts";
import { indent, type Line, styled } from "../io/terminal.ts";
import { type Namer, placeOf } from "../../shared/api/core/display-names.ts";

/** What an entry tells a reviewer of, the gravest first. */
export const TOPICS = [
  "loosened guard",
  "problem",
  "rollout",
  "deletion",
  "disruptive step",
  "step",
  "spec change",
  "note",
] as const;
export type Topic = (typeof TOPICS)[number];

/** One thing to say about a resource. Two are the same if their lines are, so grouping can lose nothing. */
export interface Entry {
  resource: string;
  topic: Topic;
  /** Given `many`, such as `40 clusters`, the lines speak of those in place of the resource. */
  lines(many?: string): Line[];
}

/** An entry, or a group of them, as it is printed. */
export interface Block {
  topic: Topic;
  entries: number;
  lines: Line[];
}

/** One cluster's own blocks, or those that several share. */
export interface Section {
  title: Line[];
  blocks: Block[];
}

const MANY = 3;
const WIDTH = 114;

/** A name stays with the project before it and the location after it. */
export function wrap(text: string): string[] {
  const [first = "", ...words] = text.split(/(?<!:) (?!\()/);
  const lines = [first];
  for (const word of words) {
    const last = lines.pop() ?? "";
    lines.push(...(last.length + word.length < WIDTH ? [`${last} ${word}`] : [last, `  ${word}`]));
  }
  return lines;
}

/** A cluster's name within its project, with its location where that project has the name twice. */
function namerAmong(clusters: string[]): Namer {
  const keyOf = (cluster: string): string => `${idOf(cluster).project}/${shortName(cluster)}`;
  const namesakes = groupBy(clusters, keyOf);
  return (cluster) =>
    shortName(cluster) + (namesakes.get(keyOf(cluster))?.length === 1 ? "" : ` (${idOf(cluster).location})`);
}

/** `in acme-dev: ads; acme-prod: ads, shop`. Clusters with the same pools share a list: `system, web in acme-dev: ads`. */
function nameLines(resources: string[], displayName: Namer): string[] {
  const byCluster = groupBy(resources, clusterOf);
  const poolsOf = (cluster: string): string =>
    (byCluster.get(cluster) ?? [])
      .flatMap((resource) => idOf(resource).pool ?? [])
      .sort()
      .join(", ");
  return [...groupBy([...byCluster.keys()], poolsOf)].flatMap(([pools, clusters]) => {
    const projects = [...groupBy(clusters, (cluster) => idOf(cluster).project)];
    const lists = projects.map(([project, own]) => `${project}: ${own.map(displayName).join(", ")}`);
    return wrap(`${pools} in ${lists.join("; ")}`.trim());
  });
}

function sharedBlock(first: Entry, resources: string[], displayName: Namer): Block {
  const many = count(resources.length, kindOf(first.resource) === "Cluster" ? "cluster" : "node pool");
  const names = nameLines(resources, displayName).map((line): Line => [styled("dim", line)]);
  return { topic: first.topic, entries: resources.length, lines: [...first.lines(many), ...indent(names, "    ")] };
}

/** A section for each cluster that has entries of its own, then one for all that is shared. One cluster shares nothing. */
export function sectionsOf(entries: Entry[]): Section[] {
  const clusters = groupByCluster(entries);
  const alike = groupBy(clusters.size > 1 ? entries : [], (entry) =>
    JSON.stringify([kindOf(entry.resource), entry.lines("many")]),
  );
  const groups = [...alike.values()].filter((group) => new Set(resourcesOf(group)).size >= MANY);
  const grouped = new Set(groups.flat());
  const own = [...groupByCluster(entries.filter((entry) => !grouped.has(entry)))].map(
    ([cluster, rest]): Section => ({
      title: [[styled("bold", shortName(cluster)), ` (${placeOf(cluster)})`]],
      blocks: rest.map((entry) => ({ topic: entry.topic, entries: 1, lines: indent(entry.lines()) })),
    }),
  );
  // Groups follow the order within a cluster, so that control planes come before their pools.
  const places = new Map([...clusters.values()].flatMap((all) => all.map((entry, index) => [entry, index] as const)));
  const firstPlace = (group: Entry[]): number =>
    group.reduce((least, entry) => Math.min(least, places.get(entry) ?? 0), Infinity);
  const displayName = namerAmong([...clusters.keys()]);
  const blocks = groups
    .sort((a, b) => firstPlace(a) - firstPlace(b))
    .flatMap((group) => (group[0] ? [sharedBlock(group[0], [...new Set(resourcesOf(group))], displayName)] : []));
  return blocks.length > 0 ? [...own, { title: [], blocks }] : own;
}

/** Each section ends with an empty line. */
export const sectionLines = (sections: Section[]): Line[] =>
  sections.flatMap(({ title, blocks }) => [...title, ...blocks.flatMap(({ lines }) => lines), ""]);
