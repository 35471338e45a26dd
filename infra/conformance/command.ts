/** `npm run conformance`: flags in, a question, the run, and its report out. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, InvalidArgumentError } from "commander";
import { type Clients, createClients } from "../../shared/gcp/clients/create.ts";
import { messageOf, withDeadline } from "../../shared/gcp/clients/errors.ts";
import { type Endpoints, endpointsFrom } from "../../shared/gcp/clients/endpoints.ts";
import { createGke } from "../../shared/gcp/gke/port.ts";
import { HOUR, TIMING } from "../../shared/plan/core/timing.ts";
import { CODE } from "../../shared/reconcile/errors.ts";
import type { Gke } from "../../shared/reconcile/ports.ts";
import { idOf, isZone, namePartFault } from "../../shared/spec/names.ts";
import { durationSeconds } from "../../shared/spec/time.ts";
import { left } from "./cleanup.ts";
import { describeError } from "./direct.ts";
import { guard } from "./guard.ts";
import { notice } from "./notice.ts";
import { cleanupLines, type Report, showLine, toJson, toText } from "./report.ts";
import { emptyReport, run } from "./run.ts";
import { type Place, type Subject, subjectAt } from "./subject.ts";
import { SECOND, type Time } from "./time.ts";

export const EXIT = { passed: 0, failed: 1, notStarted: 2, clusterLeft: 3 };

export interface Host {
  /** The result, on standard output. */
  print(...lines: string[]): void;
  /** Progress, on standard error. */
  say(...lines: string[]): void;
  /** Absent without a terminal. */
  ask?(question: string): Promise<string>;
  env: NodeJS.ProcessEnv;
  time: Time;
  /** Random hex digits. */
  suffix: string;
  /** The signal aborts at the first Ctrl-C. At the second, the process says `lastWords` and ends. */
  catchInterrupts(lastWords: string[]): AbortSignal;
}

interface Flags extends Place {
  /** Milliseconds. */
  timeout: number;
  out: string;
  yes?: boolean;
}

function checked<T>(value: T, fault: string | undefined): T {
  if (fault) throw new InvalidArgumentError(fault);
  return value;
}

const project = (text: string): string => checked(text, namePartFault("project", text));

const zone = (text: string): string =>
  checked(text, isZone(text) ? namePartFault("location", text) : "It must be a zone, such as us-central1-a.");

function duration(text: string): number {
  const seconds = durationSeconds(text) ?? 0;
  return checked(seconds * SECOND, seconds > 0 ? undefined : "It must be a duration, such as 90m.");
}

const parseFlags = (host: Host, argv: string[]): Flags =>
  new Command("npm run conformance --")
    .description("Creates, changes and deletes a small cluster, and reports where GKE differs from the simulator.")
    .requiredOption("--project <id>", "the project to create the cluster in", project)
    .option("--zone <zone>", "its zone", zone, "us-central1-a")
    .option("--network <name>", "its VPC network", "default")
    .option("--service-account <email>", "the nodes' account, instead of Compute's default")
    .option("--timeout <duration>", "when to stop and clean up, in place of 4h", duration)
    .option("--out <folder>", "where the report goes", "build/conformance")
    .option("--yes", "do not ask")
    .setOptionValue("timeout", 4 * HOUR)
    .configureOutput({ writeOut: (text) => host.print(text.trimEnd()), writeErr: (text) => host.say(text.trimEnd()) })
    .exitOverride()
    .parse(argv, { from: "user" })
    .opts<Flags>();

async function confirm(host: Host): Promise<void> {
  if (!host.ask) throw new Error("There is no terminal to ask on. Add --yes to go ahead.");
  if (!/^y(es)?$/i.test((await host.ask("Go ahead? [y/N] ")).trim())) throw new Error("Nothing was created.");
}

async function requireFreeName(gke: Gke, { cluster }: Subject): Promise<void> {
  const live = await gke.getCluster(cluster);
  if (live.ok) throw new Error(`${cluster} already exists, and is left alone.`);
  if (live.error.code !== CODE.NOT_FOUND) throw new Error(`GKE could not be read: ${describeError(live.error)}`);
}

function exitCode({ steps, cleanup }: Report): number {
  if (cleanup.outcome === "left") return EXIT.clusterLeft;
  return Object.values(steps).every(({ outcome }) => outcome === "passed") ? EXIT.passed : EXIT.failed;
}

async function accessToken(clients: Clients): Promise<string> {
  const { token } = await withDeadline((await clients.auth()).getAccessToken(), TIMING.readDeadline);
  if (!token) throw new Error("The credentials gave no access token.");
  return token;
}

async function runAndReport(
  host: Host,
  flags: Flags,
  clients: Clients,
  subject: Subject,
  report: Report,
): Promise<number> {
  const { time } = host;
  const gke = createGke(clients, TIMING);
  const token = report.target === "Google Cloud" ? () => accessToken(clients) : undefined;
  const file = join(flags.out, idOf(subject.cluster).cluster);
  function save(): void {
    writeFileSync(`${file}.json`, toJson(report));
    writeFileSync(`${file}.txt`, `${toText(report).join("\n")}\n`);
  }
  function onProgress(line: string): void {
    host.say(`[${report.minutes} min] ${showLine(line)}`);
    try {
      save();
    } catch (error) {
      // The summary is printed at the end all the same.
      host.say(`The report could not be saved: ${messageOf(error)}`);
    }
  }

  await requireFreeName(gke, subject);
  mkdirSync(flags.out, { recursive: true });
  save();
  const signal = host.catchInterrupts(cleanupLines(left(subject, "The run was told to leave at once.")));
  signal.addEventListener("abort", () => host.say("Interrupted. Ctrl-C again leaves at once, without cleaning up."));
  host.say(`Creating the cluster. The report is kept up to date in ${file}.json and .txt.`);
  const deadline = time.now() + flags.timeout;
  await run(report, { gke: guard(gke, subject, time), subject, time, token, deadline, signal, onProgress });
  host.print(...toText(report));
  return exitCode(report);
}

async function start(host: Host, flags: Flags, endpoints: Endpoints): Promise<number> {
  const target = endpoints === "google" ? "Google Cloud" : "a simulator";
  const subject = subjectAt(flags, host.suffix);
  host.say(...notice(target, flags, subject, flags.timeout / HOUR));
  if (!flags.yes) await confirm(host);
  // Every request names its project. Given none here, the library would run gcloud to find one.
  const clients = createClients("-", endpoints);
  try {
    return await runAndReport(host, flags, clients, subject, emptyReport(subject, target, host.time.now()));
  } finally {
    await clients.close();
  }
}

/** Gives the exit code. */
export async function conformance(host: Host, argv: string[]): Promise<number> {
  try {
    return await start(host, parseFlags(host, argv), endpointsFrom(host.env));
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode && EXIT.notStarted;
    host.say(messageOf(error));
    return EXIT.notStarted;
  }
}
