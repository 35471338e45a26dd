/** The inventory as one page, which loads nothing and runs no script. */
import { type Grouped, groupRisks, groupUnknowns } from "../../shared/api/inventory/inventory.ts";
import type { Entry, Risk, Unknown } from "../../shared/fleet/inventory/entry.ts";
import { count, isoTime } from "../../shared/api/core/vocabulary.ts";
import { printable } from "../io/terminal.ts";
import { factCells, findingsCell, listedIn, namerOf, riskText, summaryOf, UNKNOWNS } from "./inventory.ts";
import type { Namer } from "../../shared/api/core/display-names.ts";

type Markup = { markup: string };

const escaped = (text: string): string => printable(text).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Every value in the template is text, unless it came from this same tag. */
function html(parts: TemplateStringsArray, ...values: (string | Markup | Markup[])[]): Markup {
  const markupOf = (value: string | Markup): string => (typeof value === "string" ? escaped(value) : value.markup);
  return {
    markup: parts.reduce((all, part, index) => all + [values[index - 1] ?? []].flat().map(markupOf).join("\n") + part),
  };
}

const STYLE = html`
:root { color-scheme: light dark; --line: light-dark(#d9dde3, #343a44); --soft: light-dark(#59626f, #9da7b4); }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem; color: light-dark(#1b2028, #e3e7ec); background: light-dark(#fff, #14171c); }
h1 { font-size: 1.4rem; margin: 0; } h2 { font-size: 1.05rem; margin: 2rem 0 .5rem; } p { margin: .25rem 0; }
ul { list-style: none; margin: 0; padding: 0; }
li { display: grid; grid-template-columns: 5.5rem minmax(0, 1fr); padding: .6rem 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-top: 1px solid var(--line); white-space: nowrap; }
th, .soft, .low, .unknown, summary { color: var(--soft); } summary { cursor: pointer; }
.Cluster td:first-child { font-weight: 600; } .NodePool td:first-child { padding-left: 1rem; }
.critical, .high { color: light-dark(#b3261e, #ff9a90); } .medium { color: light-dark(#835400, #f0bf5a); }
`;

const FOLDED = 8;

function namesOf(resources: string[], name: Namer): Markup {
  const names = resources.map(name).join(", ");
  return resources.length > FOLDED
    ? html`<details><summary>${count(resources.length, "resource")}</summary>${names}</details>`
    : html`<p class="soft">${names}</p>`;
}

const item = (level: string, text: string, names: Markup): Markup =>
  html`<li><b class="${level}">${level}</b><div>${text}${names}</div></li>`;

const section = (title: string, items: Markup[]): Markup[] =>
  items.length > 0 ? [html`<h2>${title}</h2><ul>${items}</ul>`] : [];

function rowOf(entry: Entry): Markup {
  const { kind, findings } = entry;
  return html`<tr class="${kind}">${factCells(entry).map((cell) => html`<td>${cell}</td>`)}<td class="${findings[0]?.severity ?? "soft"}">${findingsCell(entry)}</td></tr>`;
}

export function inventoryHtml(entries: Entry[], now: number): string {
  const name = namerOf(entries);
  const riskItem = (risk: Grouped<Risk>): Markup => item(risk.severity, riskText(risk), namesOf(risk.resources, name));
  const unknownItem = ({ kind, message, resources }: Grouped<Unknown>): Markup =>
    item("unknown", `${UNKNOWNS[kind]}: ${message}`, namesOf(resources, name));
  const headings = ["Name", "Project", "Location", "Version", "Channel", "Support ends", "Managed", "Findings"];
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>GKE inventory</title>
<style>${STYLE}</style>
<main>
<h1>GKE inventory</h1>
<p>${summaryOf(entries)}</p>
<p class="soft">Taken at ${isoTime(now)}</p>
${section("Needs attention", groupRisks(entries).map(riskItem))}
${section("Unknown", groupUnknowns(entries).map(unknownItem))}
<h2>Clusters and node pools</h2>
<div class="scroll" tabindex="0" role="region" aria-label="Clusters and node pools"><table>
<thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
<tbody>${listedIn(entries).map(rowOf)}</tbody>
</table></div>
</main>
</html>
`.markup;
}
