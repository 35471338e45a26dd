import { readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { drawChart } from "./chart.ts";
import type { Figure } from "./figures.ts";
import { ROOT } from "./lab.ts";
import { peerVersions } from "./peer.ts";
import { SHAPES } from "./wide-fleet.ts";

const verdict = (met?: boolean) => (met === undefined ? "" : met ? "met" : "**missed**");

const markdown = (head: string[], rows: string[][]) =>
  rows.length === 0 ? "" : [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

export function tablesOf(figures: Figure[]) {
  const judged = figures.filter(({ cells }) => !cells);
  return {
    figures: markdown(
      ["Work", "Provider", "Ours", "Target", "Result"],
      judged.map(({ work, peer = "", ours, target = "", met }) => [work, peer, ours, target, verdict(met)]),
    ),
    timings: markdown(
      ["Work", ...SHAPES.map(({ title }) => title)],
      figures.flatMap(({ work, cells }) => (cells ? [[work, ...cells]] : [])),
    ),
  };
}

export function writePage(figures: Figure[]) {
  const page = join(ROOT, "docs/dev/performance.md");
  const machine = `${cpus().length} cores of ${cpus()[0]?.model} and ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const tables = tablesOf(figures);
  tables.figures += `\n\nMeasured on ${machine}, with Node ${process.versions.node}, ${peerVersions()}.`;
  let text = readFileSync(page, "utf8");
  for (const [name, table] of Object.entries(tables)) {
    const section = new RegExp(`(?<=<!-- ${name} -->\\n)[^]*(?=<!-- end of ${name} -->)`);
    if (!section.test(text)) throw new Error(`${page} has lost the comments that mark its ${name}`);
    text = text.replace(section, () => `\n${table}\n\n`);
  }
  writeFileSync(page, text);
  writeFileSync(join(ROOT, "docs/dev/performance.svg"), drawChart(figures));
}
