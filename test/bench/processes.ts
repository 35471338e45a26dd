import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";

const NAMESPACE = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

export const canIsolate = () => spawnSync("unshare", [...NAMESPACE, "true"]).status === 0;

/** The command in a network namespace that has only loopback, where the machine allows one. */
export const isolated = (command: string, args: string[]): [string, string[]] =>
  canIsolate() ? ["unshare", [...NAMESPACE, command, ...args]] : [command, args];

export interface Command {
  argv: string[];
  cwd: string;
  /** The whole environment, besides PATH. */
  env: Record<string, string>;
}

const COMMAND_DEADLINE = "1200";

/** Runs a command to its end. Its CPU time, user and system, includes that of its children. */
export async function runCommand({ argv, cwd, env }: Command) {
  const script = '"$@" 3>&-; code=$?; times >&3; exit $code';
  const started = performance.now();
  const child = spawn("bash", ["-c", script, "bash", "timeout", "--foreground", COMMAND_DEADLINE, ...argv], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const outputs = Promise.all(child.stdio.slice(1).map((stream) => text(stream as Readable)));
  const [code] = await once(child, "close");
  const wallMs = performance.now() - started;
  const [stdout = "", stderr = "", times = ""] = await outputs;
  const [, , user = NaN, system = NaN] = [...times.matchAll(/(\d+)m([\d.]+)s/g)].map(
    ([, minutes, seconds]) => Number(minutes) * 60_000 + Number(seconds) * 1000,
  );
  return { code: code as number, stdout, stderr, wallMs, cpuMs: user + system };
}

export type Finished = Awaited<ReturnType<typeof runCommand>>;

export function succeeded(finished: Finished) {
  if (finished.code === 0) return finished;
  throw new Error(
    `A command exited with ${finished.code}:\n${finished.stdout.slice(-4000)}\n${finished.stderr.slice(-4000)}`,
  );
}

/** For `NODE_OPTIONS`: at its exit, the process adds its peak resident memory to standard error. */
export const TELL_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => process.getBuiltinModule("fs").writeSync(2, `\\npeak ${process.resourceUsage().maxRSS}`))',
)}`;

export const peakMibOf = ({ stderr }: Finished) => Number(/peak (\d+)$/.exec(stderr)?.[1]) / 1024;

/** A running process's CPU time in all its threads, and its peak resident memory, as Linux counts them. */
export function usageOf(pid: number | undefined) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ")
    .slice(11, 13);
  const peakKib = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return { cpuMs: (Number(user) + Number(system)) * 10, peakMib: Number(peakKib) / 1024 };
}
