import { Command, CommanderError } from "commander";
import { messageOf } from "../shared/api/core/errors.ts";
import { commandGroups } from "./commands/all.ts";
import { DETAILS } from "./commands/details.ts";
import { jsonShapesOf } from "./commands/json-shapes.ts";
import { argumentOf, type CommandRow, optionsOf } from "./commands/row.ts";
import { FAMILIES } from "./commands/steering.ts";
import { type Args, type Context, EXIT, Failure } from "./io/context.ts";
import { installationFlags } from "./commands/flags.ts";
import { indent, styled } from "./io/terminal.ts";
import { withPatience } from "./session/patience.ts";

export const EXIT_MEANINGS: [code: number, meaning: string][] = [
  [EXIT.done, "Done"],
  [EXIT.failed, "Bad input, a failure, a problem in a plan, Stalled, Halted or Undone"],
  [EXIT.changes, "Changes, with plan --detailed-exitcode"],
  [EXIT.timedOut, "Timed out"],
  [EXIT.held, "Held: AwaitingApproval, Paused or Drifted"],
  [EXIT.interrupted, "Ctrl-C while waiting"],
];

export const OUTPUT_RULES =
  "With `-o json` or `-o yaml`, standard output carries only data. Progress and warnings go to standard error. Colour appears only on a terminal, and not with `NO_COLOR`. Control characters are escaped. If output cannot be written, a command finishes its work and exits with 1, unless the reader left early, as `head` does.";

const FOOTER = `
Examples:
  gker inventory --project P     See what runs and what is at risk, with nothing deployed
  gker dev -f clusters/          Try manifests on simulated GKE
  gker plan -f clusters/         Compare them with real GKE, with nothing deployed
  gker apply -f clusters/ --wait --host-project acme-ops
  gker plan --help               Flags and examples of a command

Exit codes:
${EXIT_MEANINGS.map(([code, meaning]) => `  ${String(code).padEnd(5)}${meaning}`).join("\n")}`;

function familyOf(program: Command, name: string): Command {
  const known = program.commands.find((command) => command.name() === name);
  return (
    known ??
    program
      .command(name)
      .description(FAMILIES[name] ?? "")
      .helpCommand(false)
  );
}

function paragraphs(command: Command, texts: string[]): string {
  const width = Math.min(command.configureOutput().getOutHelpWidth?.() ?? 100, 100);
  return texts.map((text) => `\n${command.createHelp().boxWrap(text, width)}`).join("\n");
}

function addCommand(program: Command, row: CommandRow, perform: (row: CommandRow, args: Args) => Promise<void>): void {
  const [first = "", second] = row.name.split(" ");
  const command = (second ? familyOf(program, first).command(second) : program.command(first)).description(row.about);
  const argument = argumentOf(row);
  if (argument) command.addArgument(argument);
  for (const option of optionsOf(row)) command.addOption(option);
  command.addHelpText("after", () => {
    const shapes = jsonShapesOf(row).map((shape, index) => (index > 0 ? shape : `As JSON: ${shape}`));
    return paragraphs(command, [...(DETAILS[row.name] ?? []), ...shapes]);
  });
  command.addHelpText("after", ["\nExamples:", ...row.examples.map((example) => `  gker ${example}`)].join("\n"));
  command.action(() => perform(row, { ...command.optsWithGlobals<Omit<Args, "names">>(), names: command.args }));
}

/** Runs one command line, and gives its exit code. */
export async function run(context: Context, argv: string[]): Promise<number> {
  const { terminal } = context;
  const linesOf = (text: string): string[] => text.replace(/\n$/, "").split("\n");
  let code: number = EXIT.done;
  const program = new Command("gker")
    .description("Keeps GKE clusters and node pools in their declared state.")
    .version(context.version)
    .exitOverride()
    .showHelpAfterError("Add --help to see the flags and examples.")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => terminal.print(...linesOf(text)),
      writeErr: (text) => terminal.say(...linesOf(text)),
      getOutHelpWidth: () => terminal.stdout.columns || 100,
      getErrHelpWidth: () => terminal.stderr.columns || 100,
    })
    .addHelpText("after", ({ command }) => `${paragraphs(command, [OUTPUT_RULES])}\n${FOOTER}`);
  for (const option of installationFlags()) program.addOption(option);
  for (const [heading, rows] of Object.entries(commandGroups())) {
    program.commandsGroup(heading);
    for (const row of rows) {
      addCommand(program, row, async ({ name, load }, args) => {
        const waits = name === "wait" || args.wait || args.watch;
        code = await (await load(program))(waits ? withPatience(context, args) : context, args);
      });
    }
  }
  program.helpCommand("help [command]", "Show the flags and examples of a command");
  try {
    await program.parseAsync(argv, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    terminal.say([styled("red", "error: "), messageOf(error)]);
    for (const line of indent(error instanceof Failure ? error.details : [])) terminal.say(line);
    return error instanceof Failure ? error.exitCode : EXIT.failed;
  }
}
