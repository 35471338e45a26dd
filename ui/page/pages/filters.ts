/** Searching and filtering the fleet, which the page does by itself. */
import { idOf } from "../../../shared/spec/names.ts";
import { matchesSelector, parseSelector } from "../../../shared/spec/selector.ts";
import { isAtLeast, SEVERITIES } from "../../../shared/spec/severity.ts";
import { minorName, minorOf } from "../../../shared/spec/versions.ts";
import { PHASES } from "../../../shared/status/resource-status.ts";
import type { ClusterRow, ShownPhase } from "../../protocol/fleet.ts";

export const SHOWN_PHASES: ShownPhase[] = [...PHASES, "Unmanaged"];

export const minorIn = ({ version }: ClusterRow): string => (version ? minorName(minorOf(version)) : "");

export const FILTERS = {
  phase: { label: "Status", of: ({ phase }: ClusterRow): string => phase },
  project: { label: "Project", of: ({ cluster }: ClusterRow): string => idOf(cluster).project },
  location: { label: "Location", of: ({ cluster }: ClusterRow): string => idOf(cluster).location },
  minor: { label: "Version", of: minorIn },
  severity: { label: "Findings", of: ({ severity }: ClusterRow): string => severity ?? "" },
};

export type FilterName = keyof typeof FILTERS;
export const FILTER_NAMES = Object.keys(FILTERS) as FilterName[];

type Test = (row: ClusterRow) => boolean;

function searchText({ cluster, version, channel, phase, message, labels, findings }: ClusterRow): string {
  const names = Object.values(idOf(cluster));
  return [names, version, channel, phase, message, Object.values(labels), findings].flat().join("\n").toLowerCase();
}

/** Each letter that is typed searches every row. */
const searchTexts = new WeakMap<ClusterRow, string>();

function keptSearchText(row: ClusterRow): string {
  const text = searchTexts.get(row) ?? searchText(row);
  searchTexts.set(row, text);
  return text;
}

/** A word with `=` is a label selector, as for `-l`. Any other is looked for in all that a row shows. */
function wordTest(word: string): Test {
  const selector = word.includes("=") ? parseSelector(word) : undefined;
  if (selector) return ({ labels }) => matchesSelector(selector, labels);
  return (row) => keptSearchText(row).includes(word.toLowerCase());
}

function filterTest(name: FilterName, wanted: string): Test {
  const least = name === "severity" && SEVERITIES.find((each) => each === wanted);
  if (least) return ({ severity }) => severity !== undefined && isAtLeast(severity, least);
  return (row) => FILTERS[name].of(row) === wanted;
}

export function filterRows(rows: ClusterRow[], filters: Record<string, string>): ClusterRow[] {
  const tests = [
    ...FILTER_NAMES.flatMap((name) => (filters[name] ? [filterTest(name, filters[name])] : [])),
    ...(filters.q ?? "").split(/\s+/).filter(Boolean).map(wordTest),
  ];
  return rows.filter((row) => tests.every((test) => test(row)));
}
