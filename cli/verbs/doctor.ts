import { checkDeployment } from "../../shared/api/doctor/checks.ts";
import type { Check, Wording } from "../../shared/api/doctor/finding.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { type Span, type Style, styled, table } from "../io/terminal.ts";
import { printResult } from "../render/data.ts";
import { showDuration } from "../../shared/api/core/vocabulary.ts";
import { accessAdvice, commandFor, needInstallation, showInstallation, withSession } from "../session/installation.ts";

const STYLES: Record<Check["result"], Style> = { ok: "green", warning: "yellow", failed: "red", unknown: "yellow" };

/** Long enough for the Scheduler's next tick, and a cold start. */
const TIMEOUT = 90_000;

function rowsOf({ check, result, message, remedy }: Check): Span[][] {
  return [[styled(STYLES[result], result), check, message], ...(remedy ? [["", "", remedy]] : [])];
}

export async function doctor(context: Context, args: Args): Promise<number> {
  const installation = needInstallation(context, args);
  const { timeout = TIMEOUT } = args;
  const wording: Wording = {
    command: (words) => commandFor(args, words),
    duration: showDuration,
    restart: (inCloud) => (installation.kind === "local" ? `Run \`${commandFor(args, "dev")}\`.` : inCloud),
    access: (error) => accessAdvice(installation, error),
  };
  context.terminal.say(`Checking ${showInstallation(context, installation)}`);
  context.terminal.say(`Its probes may take up to ${showDuration(timeout)}.`);
  const interrupt = context.catchInterrupt();
  const checks = await withSession(context, installation, (session) =>
    checkDeployment(session, { wording, timeout, interrupt, idle: session.idle }),
  );
  await printResult(context, args, checks, table(checks.flatMap(rowsOf)));
  if (interrupt.aborted) return EXIT.interrupted;
  return checks.some(({ result }) => result === "failed") ? EXIT.failed : EXIT.done;
}
