import { type Args, type Context, EXIT } from "../io/context.ts";
import { printResult } from "../render/data.ts";
import { interrupted, startConsole } from "../session/console.ts";
import { needInstallation, showInstallation } from "../session/installation.ts";

export async function ui(context: Context, args: Args): Promise<number> {
  const installation = needInstallation(context, args);
  const interrupt = context.catchInterrupt();
  const running = await startConsole(context, args, installation);
  try {
    const kind = args.readOnly ? "read-only console" : "console";
    context.terminal.say(`The ${kind} of ${showInstallation(context, installation)}. Ctrl-C stops it.`);
    await printResult(context, args, { url: running.url }, [running.url]);
    await interrupted(interrupt);
    return EXIT.done;
  } finally {
    await running.close();
  }
}
