import { resourcesOf } from "../../shared/api/core/names.ts";
import { placesAmong } from "../../shared/api/core/display-names.ts";
import { groupByCluster, shortName } from "../../shared/api/core/vocabulary.ts";
import { escapeCharacter, indent, type Line, UNPRINTABLE } from "../io/terminal.ts";
import { type ShownStep, stepLines } from "./steps.ts";

/** Quotes for the shell. The terminal is never sent a control character, so one is written as in `$'a\u0009b'`. */
export function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (word.search(UNPRINTABLE) < 0) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${word.replace(/['\\]/g, "\\$&").replace(UNPRINTABLE, escapeCharacter)}'`;
}

/** Steps of several clusters. Where their names repeat, each cluster's come under its project and location. */
export function placedStepLines(steps: ShownStep[]): Line[] {
  const place = placesAmong(resourcesOf(steps));
  return [...groupByCluster(steps)].flatMap(([cluster, own]) => {
    const lines = own.flatMap(stepLines);
    return place(cluster) ? [shortName(cluster) + place(cluster), ...indent(lines)] : lines;
  });
}
