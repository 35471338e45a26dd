import type { Option } from "commander";
import { commandGroups } from "../../cli/commands/all.ts";
import { DETAILS } from "../../cli/commands/details.ts";
import { installationFlags } from "../../cli/commands/flags.ts";
import { jsonShapesOf } from "../../cli/commands/json-shapes.ts";
import { argumentOf, type CommandRow, optionsOf } from "../../cli/commands/row.ts";
import { EXIT_MEANINGS, OUTPUT_RULES } from "../../cli/program.ts";
import { page, table } from "./markdown.ts";

function flagRow({ flags, description, argChoices, mandatory }: Option): string[] {
  const choices = argChoices ? `: ${argChoices.map((choice) => `\`${choice}\``).join(", ")}` : "";
  return [`\`${flags}\``, `${description}${choices}${mandatory ? " (required)" : ""}`];
}

const flagTable = (options: Option[]): string => table(["Flag", "Effect"], options.map(flagRow));

function section(row: CommandRow): string[] {
  const argument = argumentOf(row);
  const shapes = jsonShapesOf(row).map((shape) => `- \`${shape}\``);
  return [
    `## gker ${row.name}`,
    `${row.about}.${argument ? ` Its ${argument.required ? "" : "optional "}argument is ${argument.description}.` : ""}`,
    ...(DETAILS[row.name] ?? []),
    flagTable(optionsOf(row)),
    ["```sh", ...row.examples.map((example) => `gker ${example}`), "```"].join("\n"),
    shapes.length > 0 ? `As JSON or YAML:\n\n${shapes.join("\n")}` : "",
  ];
}

export function cliReference(): string {
  const groups = Object.entries(commandGroups());
  const link = ({ name }: CommandRow): string => `[${name}](#gker-${name.replace(" ", "-")})`;
  return page(
    "# The command line",
    "`npm run reference` writes this page from the commands' definitions, and `gker COMMAND --help` says the same. [Start](../start.md) explains how to install `gker`, choose a target and name resources.",
    table(
      ["To", "Commands"],
      groups.map(([heading, rows]) => [heading.replace(":", ""), rows.map(link).join(", ")]),
    ),
    "## All commands",
    flagTable(installationFlags()),
    OUTPUT_RULES,
    table(
      ["Exit code", "Meaning"],
      EXIT_MEANINGS.map(([code, meaning]) => [String(code), meaning]),
    ),
    ...groups.flatMap(([, rows]) => rows.flatMap(section)),
  );
}
