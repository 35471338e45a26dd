import type { ReadOnlyGke } from "../../shared/api/core/ports.ts";
import type { Clock, Queue } from "../../shared/reconcile/ports.ts";
import type { Kind } from "../../shared/spec/names.ts";
import type { Selector } from "../../shared/spec/selector.ts";
import type { Severity } from "../../shared/spec/severity.ts";
import type { Phase } from "../../shared/status/resource-status.ts";
import type { Store, Watch } from "../../shared/store/port.ts";
import type { Terminal } from "./terminal.ts";

export const EXIT = { done: 0, failed: 1, changes: 2, timedOut: 3, held: 4, interrupted: 130 } as const;

/** The project of a manifest that names none, on a local stack. */
export const DEMO_PROJECT = "demo-project";
export const DEFAULT_STATE = ".gker";

/** Ends a verb with a message for the user, and no stack trace. */
export class Failure extends Error {
  readonly details: string[];
  readonly exitCode: number;

  constructor(message: string, details: string[] = [], exitCode: number = EXIT.failed) {
    super(message);
    this.details = details;
    this.exitCode = exitCode;
  }
}

/** The reconciler that a command talks to: the local stack of `gker dev`, or a deployment in a host project. */
export type Installation = { kind: "local"; folder: string } | { kind: "cloud"; project: string };

export interface Connection {
  store: Store;
  queue: Queue;
  watch: () => Promise<Watch>;
  /** A warning that no reconciler is running, as when `gker dev` has stopped. */
  idle?: string;
  /** The projects in which a local stack has clusters, with or without specs. */
  simulatedProjects?: () => Promise<string[]>;
  close(): Promise<void>;
}

/** Everything that a verb may touch. */
export interface Context {
  terminal: Terminal;
  version: string;
  cwd: string;
  env: Record<string, string | undefined>;
  /** The name that history records for an apply, a pause or an approval. */
  user: string;
  clock: Clock;
  /** The sleep ends early, and without an error, at the signal. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  /** From this call on, the first Ctrl-C aborts the signal instead of ending the process. */
  catchInterrupt(): AbortSignal;
  connect(installation: Installation): Promise<Connection>;
  /** The simulator of a local installation; otherwise GKE, on the user's own credentials. */
  connectGke(installation: Installation | undefined): Promise<{ gke: ReadOnlyGke; close(): Promise<void> }>;
}

export type Format = "text" | "json" | "yaml" | "wide" | "name" | "markdown" | "csv" | "html";

/** An instant, or a span before now, in milliseconds. */
export type Since = { at: number } | { ago: number };

/** The parsed command line. Each verb declares only the flags that it reads. */
export interface Args {
  names: string[];
  state?: string;
  hostProject?: string;
  output?: Format;

  file?: string[];
  project?: string;
  location?: string;
  ignoreUnknown?: boolean;
  policy?: Record<string, string>;
  handover?: boolean;
  poolVersions?: boolean;
  live?: string;
  workloads?: string;
  owner?: string;
  takeOver?: boolean;
  prune?: boolean;
  maxDeletions?: number;
  detailedExitcode?: boolean;
  changed?: boolean;
  message?: string;
  now?: boolean;
  allowOlder?: boolean;
  strategies?: boolean;
  rules?: boolean;

  projects?: string[];
  below?: string;
  bulletin?: string;
  failOn?: Severity | "unknown";

  selector?: Selector;
  all?: boolean;
  wait?: boolean;
  /** In milliseconds, and so is `for`. */
  timeout?: number;
  watch?: boolean;
  headers?: boolean;
  phase?: Phase[];
  kind?: Kind[];
  since?: Since;
  limit?: number;
  yes?: boolean;
  for?: number;
  /** In epoch milliseconds, and so is `until`. */
  from?: number;
  until?: number;
  disruptive?: boolean;
  reason?: string;
  dryRun?: boolean;
  plan?: string;
  only?: string[];
  repairs?: boolean;
  revoke?: boolean;
  dnsEndpoint?: boolean;
  cluster?: string[];
  full?: boolean;
  versions?: boolean;
  approve?: boolean;

  port?: number;
  speed?: number;
  backend?: "embedded" | "emulators";
  exitWhenSettled?: boolean;
  notify?: string;
  readOnly?: boolean;
}

export type Verb = (context: Context, args: Args) => Promise<number>;
