import { Command, CommanderError } from "commander";
import { messageOf } from "../shared/api/core/errors.ts";
import { commandGroups } from "./commands/all.ts";
import type { CommandRow } from "./commands/row.ts";
import { FAMILIES } from "./commands/steering.ts";
import { type Args, type Context, EXIT, Failure } from "./io/context.ts";
import { installationFlags, output } from "./commands/flags.ts";
import { indent, styled } from "./io/terminal.ts";
import { withPatience } from "./session/patience.ts";

const NAME_HELP = "cluster, cluster/pool or a full resource name; a cluster covers its pools";

const FOOTER = `
Examples:
  gker inventory --project P     See what runs and what is at risk, with nothing deployed
  gker dev -f clusters/          Try manifests on simulated GKE
  gker plan -f clusters/         Compare them with real GKE, with nothing deployed
  gker apply -f clusters/ --wait --host-project acme-ops
  gker plan --help               Flags and examples of a command

Exit codes:
  0 done   1 bad input, failure, Stalled, Halted or Undone
  2 changes, with --detailed-exitcode   3 timed out   4 held: AwaitingApproval, Paused or Drifted`;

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

function addCommand(program: Command, row: CommandRow, perform: (row: CommandRow, args: Args) => Promise<void>): void {
  const [first = "", second] = row.name.split(" ");
  const command = (second ? familyOf(program, first).command(second) : program.command(first)).description(row.about);
  if (row.takesNames) command.argument("[name...]", NAME_HELP);
  if (row.argument) command.addArgument(row.argument);
  for (const option of [...row.options, output("text", "json", "yaml", ...(row.formats ?? []))]) {
    command.addOption(option);
  }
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
    .addHelpText("after", FOOTER);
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
