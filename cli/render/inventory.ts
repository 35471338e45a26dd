/** The inventory for a terminal: what needs attention, what could not be read, and then every cluster and pool. */
import { type Grouped, groupRisks, groupUnknowns } from "../../shared/api/inventory/inventory.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { Entry, Risk, Unknown } from "../../shared/fleet/inventory/entry.ts";
import { count, idOf, SEVERITIES, shortName, someOf } from "../../shared/api/core/vocabulary.ts";
import type { Severity } from "../../shared/spec/severity.ts";
import { indent, type Line, type Span, type Style, styled, table } from "../io/terminal.ts";
import { displayNames, type Namer } from "../../shared/api/core/display-names.ts";

const STYLES: Record<Severity, Style> = { critical: "red", high: "red", medium: "yellow", low: "dim" };

export const UNKNOWNS: Record<Unknown["kind"], string> = {
  Listing: "Clusters",
  EndOfSupport: "Support dates",
  SecurityBulletin: "Security bulletins",
  DeprecatedApi: "Deprecated APIs",
  VersionSkew: "Version skew",
  Insight: "Other insights",
  Condition: "Conditions",
  AutoUpgrade: "Automatic upgrades",
  OldPatch: "Newer patches",
  Rule: "Rules",
};

export const listedIn = (entries: Entry[]): Entry[] => entries.filter(({ kind }) => kind !== "Project");

/** Also for the name of a project. */
export function namerOf(entries: Entry[]): Namer {
  const displayName = displayNames(resourcesOf(listedIn(entries)));
  return (resource) => (resource.includes("/clusters/") ? displayName(resource) : resource);
}

/** A rule's message does not name the rule, while the messages of other risks name theirs. */
export const riskText = ({ kind, id, message }: Risk): string => (kind === "Rule" ? `Rule ${id}: ${message}` : message);

const bySeverity = (findings: Risk[]): string[] =>
  SEVERITIES.flatMap((severity) => {
    const total = findings.filter((each) => each.severity === severity).length;
    return total > 0 ? [`${total} ${severity}`] : [];
  });

export const findingsCell = ({ findings, unknown }: Entry): string =>
  [...bySeverity(findings), ...(unknown.length > 0 ? [`${unknown.length} unknown`] : [])].join(", ") || "none";

/** The columns before the findings. */
export function factCells({ resource, version, channel, endOfSupport, managed }: Entry): string[] {
  const { project, location } = idOf(resource);
  const shownChannel = channel === "UNSPECIFIED" ? "none" : channel;
  return [
    shortName(resource),
    project,
    location,
    version,
    shownChannel,
    endOfSupport ?? "unknown",
    managed ? "yes" : "no",
  ];
}

export function summaryOf(entries: Entry[]): string {
  const listed = listedIn(entries);
  const clusters = listed.filter(({ kind }) => kind === "Cluster").length;
  const findings = bySeverity(listed.flatMap((entry) => entry.findings)).join(", ");
  const gaps = entries.some(({ unknown }) => unknown.length > 0);
  return [
    `${count(clusters, "cluster")} and ${count(listed.length - clusters, "node pool")}, ${listed.filter(({ managed }) => !managed).length} with no spec.`,
    findings ? `Findings: ${findings}.` : gaps ? "No findings in what could be read." : "No findings.",
    ...(findings && gaps ? ["More may be unknown."] : []),
  ].join(" ");
}

export const unknownLine = ({ kind, message, resources }: Grouped<Unknown>, name: Namer): string =>
  `${UNKNOWNS[kind]} of ${someOf(resources.map(name))} are unknown. ${message}`;

export function inventoryLines(entries: Entry[], { wide, width }: { wide: boolean; width: number }): Line[] {
  const name = namerOf(entries);
  const section = (title: string, lines: Line[]): Line[] =>
    lines.length > 0 ? [[styled("bold", title)], ...indent(lines), ""] : [];
  const risks = groupRisks(entries).flatMap((risk): Line[] => [
    [styled(STYLES[risk.severity], risk.severity.padEnd(10)), riskText(risk)],
    [" ".repeat(10), styled("dim", someOf(risk.resources.map(name), wide ? Infinity : 5))],
  ]);
  const rows = listedIn(entries).map((entry): Span[] => {
    const [gravest] = entry.findings;
    return [...factCells(entry), styled(gravest && STYLES[gravest.severity], findingsCell(entry))];
  });
  const header = ["NAME", "PROJECT", "LOCATION", "VERSION", "CHANNEL", "SUPPORT-ENDS", "MANAGED", "FINDINGS"];
  // A cut name or version would mislead, so a narrow terminal goes without the channel, and wraps what is left.
  const narrow = width < 130 && !wide;
  const shown = [header, ...rows].map((row) => (narrow ? row.toSpliced(header.indexOf("CHANNEL"), 1) : row));
  return [
    ...section("Needs attention", risks),
    ...section(
      "Unknown",
      groupUnknowns(entries).map((each) => unknownLine(each, name)),
    ),
    ...(rows.length > 0 ? [...table(shown), ""] : []),
    summaryOf(entries),
  ];
}
