/** Reads the module's files as `tofu fmt` lays them out: a block ends at the first `}` in its own column. */
import { readFileSync } from "node:fs";
import { page, table } from "./markdown.ts";

const read = (file: string): string => readFileSync(new URL(`../../infra/terraform/${file}`, import.meta.url), "utf8");

const blocksOf = (text: string, type: string): [name: string, body: string][] =>
  [...text.matchAll(new RegExp(`^${type} "(\\w+)" \\{\\n([^]*?)^\\}`, "gm"))].map(([, name = "", body = ""]) => [
    name,
    body,
  ]);

/** An attribute that is a string or a heredoc. The lines of a heredoc are kept. */
function textOf(body: string, attribute: string): string {
  const pattern = new RegExp(`^ +${attribute} += (?:(".*")|<<-EOT\\n([^]*?)\\n +EOT)$`, "m");
  const [, quoted, heredoc = ""] = pattern.exec(body) ?? [];
  return quoted ? String(JSON.parse(quoted)) : heredoc.replace(/^ +/gm, "");
}

/** In the description of a variable with settings, each of these has a line that begins with `- NAME:`. */
function variableRows([name, body]: [string, string]): string[][] {
  const [about = "", ...settings] = textOf(body, "description").split(/\n- /);
  const byDefault = (pattern: RegExp): string => pattern.exec(body)?.[1]?.replace(/.+/, "`$&`") ?? "required";
  const settingRow = (text: string): string[] => {
    const [, setting = "", meaning = ""] = /^(\w+): ([^]*)/.exec(text) ?? [];
    return [`\`${name}\`: \`${setting}\``, byDefault(new RegExp(`${setting} += optional\\(.*, (.*)\\)`)), meaning];
  };
  const rows = [[`\`${name}\``, byDefault(/^ {2}default += (.*)/m), about], ...settings.map(settingRow)];
  return rows.map((cells) => cells.map((cell) => cell.replaceAll("\n", " ")));
}

function alertSections(): string[] {
  const alerts = read("alerts.tf").matchAll(/^ +title += "(.)(.*)"\n([^]*?^ +advice += .*)$/gm);
  return [...alerts].flatMap(([, first = "", rest, body = ""]) => [
    `### ${first.toUpperCase()}${rest}`,
    textOf(body, "advice"),
  ]);
}

function metricNames(): string {
  const [, metrics = ""] = /^ {2}metrics = \{\n([^]*?)^ {2}\}/m.exec(read("metrics.tf")) ?? [];
  return [...metrics.matchAll(/^ {4}(\w+) += /gm)].map(([, name]) => `\`gker_${name}\``).join(", ");
}

export const moduleReference = (): string =>
  page(
    "# The Terraform module",
    "`npm run reference` writes this page from [`infra/terraform`](../../infra/terraform). [Deployment](../deployment.md) explains how to use the module.",
    "## Variables",
    table(["Variable", "Default", "Meaning"], blocksOf(read("variables.tf"), "variable").flatMap(variableRows)),
    "## Outputs",
    table(
      ["Output", "Meaning"],
      blocksOf(read("outputs.tf"), "output").map(([name, body]) => [`\`${name}\``, textOf(body, "description")]),
    ),
    "## Alerts",
    "Each alert carries its text below.",
    ...alertSections(),
    "## Metrics",
    `The dashboard *gke-reconciler* shows warnings, function calls, backlogs and these log-based metrics: ${metricNames()}.`,
  );
