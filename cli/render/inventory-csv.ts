/** The inventory for a spreadsheet, with a row for each cluster or pool. */
import type { Entry } from "../../shared/fleet/inventory/entry.ts";
import { splitName } from "../../shared/api/core/vocabulary.ts";
import { printable } from "../io/terminal.ts";
import { riskText } from "./inventory.ts";

const COLUMNS: Record<string, (entry: Entry) => string | undefined> = {
  resource: ({ resource }) => resource,
  kind: ({ kind }) => kind,
  project: ({ resource }) => resource.split("/")[1],
  location: ({ resource }) => splitName(resource)?.location,
  cluster: ({ resource }) => splitName(resource)?.cluster,
  pool: ({ resource }) => splitName(resource)?.pool,
  managed: ({ managed }) => String(managed),
  version: ({ version }) => version,
  channel: ({ channel }) => channel,
  endOfSupport: ({ endOfSupport }) => endOfSupport ?? "unknown",
  labels: ({ labels }) =>
    Object.entries(labels)
      .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join(" "),
  severity: ({ findings }) => findings[0]?.severity,
  findings: ({ findings }) => findings.map((risk) => `${risk.severity}: ${riskText(risk)}`).join(" | "),
  unknown: ({ unknown }) => unknown.map(({ kind, message }) => `${kind}: ${message}`).join(" | "),
};

/**
 * A spreadsheet runs a cell that starts with one of these signs, even in quotes, so an apostrophe goes before it. Where
 * the list separator is a semicolon it also starts a cell there.
 */
function cellOf(value = ""): string {
  const text = printable(value).replace(/(^|;)(?=[\s"]*[-=+@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const inventoryCsv = (entries: Entry[]): string =>
  [Object.keys(COLUMNS), ...entries.map((entry) => Object.values(COLUMNS).map((read) => cellOf(read(entry))))]
    .map((row) => `${row.join(",")}\n`)
    .join("");
