/** Searching and filtering the fleet, which the page does by itself. */
import { idOf, isAtLeast, minorName, minorOf, PHASES, SEVERITIES } from "../../../shared/api/core/vocabulary.ts";
import type { ClusterRow, ShownPhase } from "../../protocol/fleet.ts";
import { type RowTest, searchTests } from "./search.ts";

export const SHOWN_PHASES: ShownPhase[] = [...PHASES, "Unmanaged"];

const minorIn = ({ version }: ClusterRow): string => (version ? minorName(minorOf(version)) : "");

export const supportIn = ({ support }: ClusterRow): string => (support ? (support.date ?? "unknown") : "");

export const FILTERS = {
  phase: { label: "Status", of: ({ phase }: ClusterRow): string => phase },
  project: { label: "Project", of: ({ cluster }: ClusterRow): string => idOf(cluster).project },
  location: { label: "Location", of: ({ cluster }: ClusterRow): string => idOf(cluster).location },
  minor: { label: "Version", of: minorIn },
  support: { label: "Support ends", of: supportIn },
  severity: { label: "Findings", of: ({ severity }: ClusterRow): string => severity ?? "" },
};

export type FilterName = keyof typeof FILTERS;
export const FILTER_NAMES = Object.keys(FILTERS) as FilterName[];

function filterTest(name: FilterName, wanted: string): RowTest {
  const least = name === "severity" && SEVERITIES.find((each) => each === wanted);
  if (least) return ({ severity }) => severity !== undefined && isAtLeast(severity, least);
  return (row) => FILTERS[name].of(row) === wanted;
}

export function filterRows(rows: ClusterRow[], filters: Record<string, string>): ClusterRow[] {
  const tests = [
    ...FILTER_NAMES.flatMap((name) => (filters[name] ? [filterTest(name, filters[name])] : [])),
    ...searchTests(filters.q ?? ""),
  ];
  return rows.filter((row) => tests.every((test) => test(row)));
}
