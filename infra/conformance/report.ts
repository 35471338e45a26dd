/** What a run found, as JSON and as text. Both are free of secrets, so that they can be shared. */
import { HIDDEN } from "../../shared/spec/secrets.ts";
import { DEFAULT_SWITCHES, type Switches } from "../local/simulator/index.ts";
import type { Call } from "./calls.ts";
import type { Cleanup } from "./cleanup.ts";

interface Evidence {
  detail: string;
  /** The writes that were sent for this evidence, with GKE's answers. */
  calls: Call[];
}

export interface StepResult extends Evidence {
  outcome: "passed" | "failed" | "skipped";
}

export interface ProbeResult extends Evidence {
  /** `null` when the run could not settle it. */
  gke: boolean | null;
}

export interface SwitchResult extends ProbeResult {
  /** The simulator's default. */
  simulator: boolean;
}

export interface Report {
  format: 1;
  target: "Google Cloud" | "a simulator";
  cluster: string;
  startedAt: string;
  minutes: number;
  steps: Record<string, StepResult>;
  switches: Record<string, SwitchResult>;
  /** What GKE does to pods. The simulator has none, and so no switch for it. */
  workloads: { poolDeletionRespectsBudgets: ProbeResult };
  cleanup: Cleanup;
}

const OUT_OF_REACH: Partial<Record<keyof Switches, string>> = {
  etagsMoveByThemselves: "It needs a workload that makes the autoscaler act.",
  autopilotUsesDataplaneV2: "It needs a second cluster, on Autopilot.",
  notifyOfEveryNodeUpdate: "It needs a Pub/Sub topic for GKE's notifications.",
  soakAutomaticUpgrades: "It needs an automatic minor upgrade, which GKE starts when it chooses.",
  auditNamesAlwaysSayZones: "It needs the audit log of a regional cluster.",
  instantOperationsLogOnce: "It needs the audit log.",
};

export const NOT_PROBED = "The run ended before its probe.";

/** Every switch, unsettled. `probed` are those that the run means to settle. */
export function unsettledSwitches(probed: string[]): Report["switches"] {
  const entries = Object.entries(DEFAULT_SWITCHES).map(([name, simulator]) => {
    const noProbe = OUT_OF_REACH[name as keyof Switches] ?? "No probe has been written for it.";
    const detail = probed.includes(name) ? NOT_PROBED : noProbe;
    return [name, { gke: null, simulator, detail, calls: [] }];
  });
  return Object.fromEntries(entries);
}

/** A report copies no cluster, but requests and GKE's texts may quote any of these. */
const SECRETS = [
  /-----BEGIN [^]*?(-----END [^-]*-----|$)/g,
  /\b(ya29\.|eyJ|Bearer )[\w.~+/=-]+/g,
  // Certificates and keys in base64. Resource names are as long, but have no long stretch without a slash or hyphen.
  /[\w+/=]*[A-Za-z0-9+]{41}[\w+/=]*/g,
  /[\w.+%-]+(@|%40)[\w.-]*\w/g,
  /\bprincipal(Set)?:\/\/[^\s"']+/g,
  /[\w.-]+\.gke\.goog\b/g,
  /\b\d{1,3}(\.\d{1,3}){3}\b/g,
  /\b([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|\b([0-9a-f]{1,4}:)+(:[0-9a-f]{0,4})+/gi,
];

export const hideSecrets = (text: string): string =>
  SECRETS.reduce((clean, secret) => clean.replace(secret, HIDDEN), text);

/** GKE's texts may span lines. */
export const showLine = (text: string): string => hideSecrets(text).replace(/\p{Cc}+/gu, " ");

export const toJson = (report: Report): string =>
  `${JSON.stringify(report, (_, value: unknown) => (typeof value === "string" ? hideSecrets(value) : value), 2)}\n`;

const onOrOff = (value: boolean): string => (value ? "on" : "off");

export const stepLine = (name: string, { outcome, detail }: StepResult): string => `${name}: ${outcome}. ${detail}`;

export const switchLine = (name: string, { gke, detail }: SwitchResult): string =>
  `${name}: ${gke === null ? "not settled" : onOrOff(gke)}. ${detail}`;

export const workloadLines = ({ workloads }: Report): string[] =>
  Object.entries(workloads).map(([name, { gke, detail }]) => {
    const answer = gke ? "yes" : "no";
    return `${name}: ${gke === null ? "not settled" : answer}. ${detail}`;
  });

export function cleanupLines(cleanup: Cleanup): string[] {
  if (cleanup.outcome !== "left")
    return [cleanup.outcome === "deleted" ? "The cluster is gone." : "Nothing was created."];
  return [
    `The cluster may still exist, and cost money. ${cleanup.reason}`,
    "Delete it with this command, and repeat that if GKE says that the cluster is busy:",
    `  ${cleanup.command}`,
  ];
}

export function toText(report: Report): string[] {
  const { target, cluster, startedAt, minutes, steps, switches, cleanup } = report;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ["", `${title} (${lines.length})`, ...lines.map((line) => `  ${line}`)] : [];
  const where = (test: (result: SwitchResult) => boolean): string[] =>
    Object.entries(switches).flatMap(([name, result]) => (test(result) ? [switchLine(name, result)] : []));
  const story = Object.entries(steps).map(([name, result]) => stepLine(name, result));
  const unlike = where(({ gke, simulator }) => gke === !simulator);
  const alike = where(({ gke, simulator }) => gke === simulator);
  const unsettled = where(({ gke }) => gke === null);
  return [
    `Conformance run on ${target}, from ${startedAt}, for ${minutes} minutes`,
    cluster,
    ...section("Steps", story),
    ...section("Workloads", workloadLines(report)),
    ...section("Switches unlike the simulator's default", unlike),
    ...section("Switches like the simulator's default", alike),
    ...section("Switches not settled", unsettled),
    "",
    ...cleanupLines(cleanup),
  ].map(showLine);
}
