import type { Stack } from "../../infra/local/stack.ts";
import type { ConsoleOptions } from "../../ui/server/sources/options.ts";
import type { RunningConsole } from "../../ui/server/serve.ts";
import { type Args, type Context, Failure, type Installation } from "../io/context.ts";
import { accessAdvice, showInstallation, withGke } from "./installation.ts";
import { failureOf } from "./refusals.ts";

/** Serves the console for an installation, in the command line's words. `own` replaces the context's connections. */
export async function startConsole(
  context: Context,
  args: Args,
  installation: Installation,
  own: Partial<ConsoleOptions> = {},
): Promise<RunningConsole> {
  const options: ConsoleOptions = {
    connect: () => context.connect(installation),
    withGke: (work) => withGke(context, installation, work),
    clock: context.clock,
    target: showInstallation(context, installation),
    user: context.user,
    readOnly: args.readOnly === true,
    port: args.port ?? 0,
    explain(refusal) {
      const { message, details } = failureOf(refusal, args);
      return [message, ...details].join(" ");
    },
    advise: (error) => accessAdvice(installation, error),
    ...own,
  };
  // `gker dev --exit-when-settled` serves no console, and need not load one.
  const { serveConsole } = await import("../../ui/server/serve.ts");
  return serveConsole(options).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new Failure(`Port ${options.port} is in use. Choose another --port.`) : error;
  });
}

/** The connections of a stack that runs in this process. */
export const onStack = (stack: Stack): Pick<ConsoleOptions, "connect" | "withGke"> => ({
  connect: async () => ({
    ...stack,
    simulatedProjects: async () => stack.simulator.snapshot().projects.map(({ id }) => id),
    close: async () => {},
  }),
  withGke: (work) => work(stack.gke),
});

export const interrupted = async (signal: AbortSignal): Promise<void> =>
  signal.aborted ? undefined : new Promise((done) => signal.addEventListener("abort", () => done()));
