import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { ReadOnlyGke } from "../../shared/api/core/ports.ts";
import { CODE, codeOf, isApiDisabled, messageOf } from "../../shared/api/core/errors.ts";
import { namePartFault } from "../../shared/api/core/vocabulary.ts";
import type { Clock, GkeError } from "../../shared/reconcile/ports.ts";
import { type Args, type Connection, type Context, DEFAULT_STATE, Failure, type Installation } from "../io/context.ts";
import { shellWord } from "../render/names.ts";

/** An open connection to an installation. */
export interface Session extends Omit<Connection, "watch" | "close"> {
  installation: Installation;
  clock: Clock;
}

const LOGIN = "run `gcloud auth application-default login`";

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

export function findInstallation({ cwd, env }: Context, args: Args): Installation | undefined {
  if (args.state !== undefined) {
    const folder = resolve(cwd, args.state);
    if (isFolder(folder)) return { kind: "local", folder };
    throw new Failure(`There is no local stack in ${args.state}. Start one with \`${commandFor(args, "dev")}\`.`);
  }
  const project = args.hostProject ?? (env.GKER_HOST_PROJECT || undefined);
  if (project !== undefined) {
    const fault = namePartFault("project", project);
    if (fault) throw new Failure(`The host project ${fault}.`);
    return { kind: "cloud", project };
  }
  const folder = resolve(cwd, DEFAULT_STATE);
  return isFolder(folder) ? { kind: "local", folder } : undefined;
}

export function needInstallation(context: Context, args: Args): Installation {
  const installation = findInstallation(context, args);
  if (installation) return installation;
  throw new Failure("No reconciler is selected.", [
    "For a deployment, give --host-project PROJECT or set GKER_HOST_PROJECT.",
    "For a local stack with simulated GKE, run `gker dev` here, or give its --state DIR.",
  ]);
}

export function showInstallation(context: Context, installation: Installation): string {
  if (installation.kind === "cloud") return `the deployment in project ${installation.project}`;
  const path = relative(context.cwd, installation.folder);
  return `the local stack in ${path && !path.startsWith("..") ? path : installation.folder} (simulated GKE)`;
}

/** A command to suggest, with the `--state` or `--host-project` that this one was given. */
export function commandFor(args: Args, words: string): string {
  if (args.state !== undefined) return `gker ${words} --state ${shellWord(args.state)}`;
  return args.hostProject === undefined ? `gker ${words}` : `gker ${words} --host-project ${args.hostProject}`;
}

/** Says which installation is about to be written to. */
export function announce(context: Context, session: Session): void {
  context.terminal.say(`Target: ${showInstallation(context, session.installation)}`);
  if (session.idle) context.terminal.warn(session.idle);
}

/** The remedy for an error that means the deployment cannot be reached or used; nothing for any other. */
export function accessAdvice(installation: Installation, error: unknown): string | undefined {
  if (installation.kind === "local") return undefined;
  const code = codeOf(error);
  if (code === CODE.UNAUTHENTICATED) return `You have no valid Google credentials: ${LOGIN}.`;
  if (code === CODE.PERMISSION_DENIED) {
    return `You may not use the deployment in ${installation.project}: have yourself added to the Terraform module's operators, or to its viewers if you only read.`;
  }
  if (code === CODE.NOT_FOUND) {
    return `Project ${installation.project} has no such database or topic: check the host project, or apply the Terraform module there.`;
  }
  const unreachable = code === CODE.UNAVAILABLE || code === CODE.DEADLINE_EXCEEDED;
  return unreachable ? "Google Cloud did not answer: check your network and try again." : undefined;
}

export async function withSession<T>(
  context: Context,
  installation: Installation,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  let connection: Connection | undefined;
  try {
    connection = await context.connect(installation);
    const { store, queue, idle, simulatedProjects } = connection;
    return await work({ store, queue, idle, simulatedProjects, installation, clock: context.clock });
  } catch (error) {
    const advice = accessAdvice(installation, error);
    throw advice ? new Failure(advice, [messageOf(error)]) : error;
  } finally {
    await connection?.close();
  }
}

export async function withGke<T>(
  context: Context,
  installation: Installation | undefined,
  work: (gke: ReadOnlyGke) => Promise<T>,
): Promise<T> {
  const connection = await context.connectGke(installation);
  try {
    return await work(connection.gke);
  } finally {
    await connection.close();
  }
}

/** A failed read of GKE, with the command that mends it where one is known. */
export function gkeFailure(project: string, { code, message, reason = "" }: GkeError): Failure {
  if (code === CODE.UNAUTHENTICATED) {
    return new Failure(`Reading GKE needs Google credentials: ${LOGIN}, or work offline with --live FILE.`);
  }
  if (code !== CODE.PERMISSION_DENIED) return new Failure(`Cannot read GKE in project ${project}: ${message}`);
  const sentence = isApiDisabled(`${reason} ${message}`)
    ? `The GKE API is off: run \`gcloud services enable container.googleapis.com --project ${project}\`.`
    : `You may not read GKE in project ${project}: have its owner run \`gcloud projects add-iam-policy-binding ${project} --member user:YOU --role roles/container.clusterViewer\`.`;
  return new Failure(sentence, [`GKE said: ${message}`]);
}
