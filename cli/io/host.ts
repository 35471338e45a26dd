import { createRequire } from "node:module";
import { userInfo } from "node:os";
import { setTimeout } from "node:timers/promises";
import type { ReadOnlyGke } from "../../shared/api/core/ports.ts";
import type { Connection, Context, Installation } from "./context.ts";
import { openOutputs, type Outputs } from "./outputs.ts";
import { createTerminal } from "./terminal.ts";

type Env = Context["env"];

async function connect(installation: Installation, env: Env): Promise<Connection & { gke: ReadOnlyGke }> {
  if (installation.kind === "local") {
    const { connectLocal } = await import("../../infra/local/connect.ts");
    const local = await connectLocal(installation.folder);
    return { ...local, idle: local.running ? undefined : "`gker dev` is not running, so nothing is reconciled." };
  }
  const { connectCloud } = await import("../../shared/api/core/connect.ts");
  return connectCloud({
    hostProject: installation.project,
    database: env.GKER_DATABASE || undefined,
    workTopic: env.GKER_WORK_TOPIC || undefined,
    sweepTopic: env.GKER_SWEEP_TOPIC || undefined,
  });
}

function catchInterrupt(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  // `npm run` hands a signal to its shell, which ends without passing it on.
  const parent = process.ppid;
  if (process.env.npm_lifecycle_event) setInterval(() => process.ppid === parent || controller.abort(), 200).unref();
  return controller.signal;
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "unknown";
  }
}

/** This process, its terminal and the real clients. */
export function hostContext({ stdout, stderr }: Outputs = openOutputs()): Context {
  const { env } = process;
  const { version }: { version: string } = createRequire(import.meta.url)("gke-reconciler/package.json");
  return {
    terminal: createTerminal({ stdin: process.stdin, stdout, stderr }, env),
    version,
    cwd: process.cwd(),
    env,
    user: env.GKER_USER || loginName(),
    clock: { now: Date.now },
    sleep: (milliseconds, signal) => setTimeout(milliseconds, undefined, { signal }).catch(() => undefined),
    catchInterrupt,
    connect: (installation) => connect(installation, env),
    connectGke: async (installation) =>
      installation?.kind === "local"
        ? connect(installation, env)
        : (await import("../../shared/api/core/connect.ts")).connectGke(),
  };
}
