import type { Timing } from "../plan/core/timing.ts";
import { clip, digest } from "../spec/json.ts";
import { type Shortage, shortageIn } from "../status/health.ts";
import type { Reason } from "../status/reasons.ts";
import type { GkeError } from "./ports.ts";

export const CODE = {
  CANCELLED: 1,
  UNKNOWN: 2,
  INVALID_ARGUMENT: 3,
  DEADLINE_EXCEEDED: 4,
  NOT_FOUND: 5,
  ALREADY_EXISTS: 6,
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  FAILED_PRECONDITION: 9,
  ABORTED: 10,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  DATA_LOSS: 15,
  UNAUTHENTICATED: 16,
} as const;

/**
 * `wait` is no failure. `reread` retries at once the first time. `throttled` waits out a minute's quota.
 * `slow` needs a person or new capacity, and `stop` another spec. `cautious` starts like `slow` and ends like `stop`.
 * `halt` is never retried: someone cancelled the operation.
 */
export type RetryPolicy = "wait" | "reread" | "retry" | "throttled" | "slow" | "cautious" | "stop" | "halt";

export interface ErrorRule {
  reason: Reason;
  action: RetryPolicy;
  /** The rule matches when each of `codes`, `text` and `rpc` that it has matches. */
  codes?: number[];
  text?: Pick<RegExp, "test">;
  /** The write that met the error. */
  rpc?: RegExp;
  remedy?: string;
  /** The error makes every step of the cluster wait, not only the step that met it. */
  clusterWide?: true;
  /** The write may have been carried out all the same. */
  inDoubt?: true;
}

const BUSY =
  /CLUSTER_ALREADY_HAS_OPERATION|incompatible operation|Please wait and try again|currently being created, deleted|concurrent operations/i;

const rejected = (text: RegExp, remedy: string): ErrorRule => ({
  reason: "RejectedByGke",
  action: "stop",
  text,
  remedy,
});

const REJECTED: ErrorRule = { reason: "RejectedByGke", action: "stop", remedy: "Mend the spec." };
const SHORTAGES: Record<Shortage, ErrorRule> = {
  Stockout: { reason: "Stockout", action: "slow", remedy: "Wait for capacity, or choose other zones or machines." },
  QuotaExceeded: { reason: "QuotaExceeded", action: "slow", remedy: "Raise the quota, or ask for less." },
};

const shortage = (kind: Shortage): ErrorRule => ({
  ...SHORTAGES[kind],
  text: { test: (text) => shortageIn(text) === kind },
});

const CANCELLED: ErrorRule = {
  reason: "OperationFailed",
  action: "halt",
  remedy: "Someone cancelled it, so it waits for another value in the spec.",
};

/** GKE passes on another service's denial under a code of its own, such as the fleet's as INVALID_ARGUMENT. */
const DENIED_ELSEWHERE = {
  reason: "PermissionDenied",
  action: "slow",
  text: /permissions?\b.{0,200}\b(denied|required)|\b(requir(ed|es)|missing|insufficient|lacks?)\b.{0,200}\bpermission|not have\b.{0,200}\b(permission|access)|PERMISSION_DENIED|not authorized to/i,
  remedy: "Grant that permission to the account that GKE names, or else to the reconciler's.",
} satisfies ErrorRule;

/** GKE's errors quote names, and a cluster named fingerprint-api is not a conflict. */
const withoutNames = (text: string): string =>
  clip(text, 4000)
    .replace(/"[-a-z0-9/.:@]+"/g, '""')
    .replace(/projects\/\S+/g, "projects/")
    .replace(/\b[a-z0-9]+(-[a-z0-9]+)+/g, "");

/** The first match wins. A transient code outranks any text, and text outranks the other codes where they mislead. */
const RULES: ErrorRule[] = [
  {
    reason: "GkeUnavailable",
    action: "retry",
    codes: [CODE.UNAVAILABLE, CODE.DEADLINE_EXCEEDED, CODE.INTERNAL, CODE.UNKNOWN, CODE.CANCELLED, CODE.DATA_LOSS],
    inDoubt: true,
  },
  { reason: "ClusterBusy", action: "wait", text: BUSY, clusterWide: true },
  { reason: "NodesAwaitRecreation", action: "wait", text: /requires recreation/i },
  { reason: "Conflict", action: "reread", text: /fingerprint|\betag\b|resource_? ?version/i },
  { reason: "Conflict", action: "reread", codes: [CODE.ABORTED, CODE.ALREADY_EXISTS] },
  // These two calls have no precondition but their fingerprint or resource version, however GKE words the error.
  { reason: "Conflict", action: "reread", codes: [CODE.FAILED_PRECONDITION], rpc: /^Set(Labels|MaintenancePolicy)$/ },
  shortage("QuotaExceeded"),
  shortage("Stockout"),
  { reason: "RateLimited", action: "throttled", codes: [CODE.RESOURCE_EXHAUSTED], clusterWide: true },
  {
    reason: "PermissionDenied",
    action: "slow",
    text: /does not have access to service account|serviceAccountUser/i,
    remedy: "Grant the reconciler's account roles/iam.serviceAccountUser on that node service account.",
  },
  rejected(/Location ".*" does not exist|Permission denied on 'locations\//i, "Check the location's name."),
  {
    reason: "PermissionDenied",
    action: "slow",
    codes: [CODE.PERMISSION_DENIED, CODE.UNAUTHENTICATED],
    remedy: "Check that the project has the GKE API on, and that the reconciler's account has its role there.",
  },
  DENIED_ELSEWHERE,
  {
    reason: "ChannelNeedsAutoUpgrade",
    action: "stop",
    text: /Auto_(upgrade|repair).*release_channel/i,
    remedy:
      "Set management.autoUpgrade and autoRepair to true on every pool, and hold upgrades with a maintenance exclusion.",
  },
  rejected(
    /network policy addon/i,
    "Set networkPolicy.enabled and addonsConfig.networkPolicyConfig.disabled to agree.",
  ),
  rejected(
    /can only be set together/i,
    "Switch loggingService and monitoringService together, or use loggingConfig and monitoringConfig.",
  ),
  rejected(
    /greater (minor version )?than .*master version/i,
    "Raise the cluster's version first, or lower the pool's.",
  ),
  {
    reason: "VersionUnavailable",
    action: "stop",
    text: /version .*(is unsupported|must be one of|can only be set to|is invalid)|No valid versions|Master cannot be upgraded/i,
    remedy: "Choose a version that `gcloud container get-server-config` lists for the cluster's channel.",
  },
  rejected(/more than one taint/i, "Remove that taint from the spec; GKE adds it by itself."),
  rejected(/Autopilot/i, "Remove that setting; Autopilot decides it."),
  rejected(
    /Must specify a field|Must provide an update|At least one of \[/i,
    "This is a fault of the reconciler; please report it.",
  ),
  { ...REJECTED, codes: [CODE.NOT_FOUND], text: /network|\bkey|account|topic|dataset|reservation|image/i },
  // What we wrote to has gone since we read it.
  { reason: "Conflict", action: "reread", codes: [CODE.NOT_FOUND], rpc: /./ },
  // The state that GKE objects to can change without the spec.
  {
    reason: "RejectedByGke",
    action: "slow",
    codes: [CODE.FAILED_PRECONDITION],
    remedy: "Meet that condition, or mend the spec.",
  },
];

export function classify({ code, message, reason = "" }: GkeError, sent = ""): ErrorRule {
  const said = `${withoutNames(message)} ${reason}`;
  const matches = ({ codes, text, rpc }: ErrorRule): boolean =>
    (codes?.includes(code) ?? true) && (text?.test(said) ?? true) && (rpc?.test(sent) ?? true);
  return RULES.find(matches) ?? REJECTED;
}

/** How an operation ended, if not in success. */
export interface OperationFailure {
  code: number;
  message: string;
  cancelled: boolean;
}

const PASSING: number[] = [CODE.INTERNAL, CODE.UNAVAILABLE, CODE.ABORTED];
/** Faults that GKE reports as INTERNAL too, and that another attempt would only repeat. */
const LASTING = /\bregister|health|\bdrain|disruption budget/i;

/** A deletion is worth trying again soon, since it has little left to harm. */
export function classifyFailure({ code, message, cancelled }: OperationFailure, deletes: boolean): ErrorRule {
  if (cancelled) return CANCELLED;
  const said = withoutNames(message);
  const short = shortageIn(said);
  if (short) return SHORTAGES[short];
  if (code === CODE.PERMISSION_DENIED || DENIED_ELSEWHERE.text.test(said)) return DENIED_ELSEWHERE;
  const mayPass = (PASSING.includes(code) && !LASTING.test(said)) || /internal error/i.test(said);
  const action = deletes ? "slow" : mayPass ? "cautious" : "stop";
  return { reason: "OperationFailed", action, remedy: "Mend the cause." };
}

/** GKE's words, then ours. */
export function explain({ remedy }: ErrorRule, said: string): string {
  return `${clip(said.trim(), 500).replace(/([^.…])$/, "$1.")}${remedy ? ` ${remedy}` : ""}`;
}

export const DELAY_RANGES: Record<Exclude<RetryPolicy, "halt">, [first: keyof Timing, longest: keyof Timing]> = {
  wait: ["pollMin", "pollMax"],
  reread: ["retryMin", "retryMax"],
  retry: ["retryMin", "retryMax"],
  throttled: ["throttledMin", "retryMax"],
  slow: ["slowRetryMin", "slowRetryMax"],
  cautious: ["slowRetryMin", "stopMax"],
  stop: ["stopMin", "stopMax"],
};

/** Doubles with each attempt. The jitter comes from `seed`, so that a fleet spreads out and a replay repeats. */
export function delayAfter(action: RetryPolicy, attempts: number, seed: string, timing: Timing): number {
  if (action === "halt") return Infinity;
  const doublings = attempts - (action === "reread" ? 2 : 1);
  if (doublings < 0) return 0;
  const [first, longest] = DELAY_RANGES[action];
  const share = Number.parseInt(digest([seed, attempts]).slice(0, 6), 16) / 2 ** 24;
  const spread = action === "throttled" ? 2 : 0.25;
  return Math.ceil(Math.min(timing[first] * 2 ** Math.min(doublings, 20), timing[longest]) * (1 + spread * share));
}

/** Retries that have failed this often are shown as Stalled, and go on. */
const PATIENCE = 5;

export const isStalled = (action: RetryPolicy, attempts: number): boolean =>
  ["slow", "cautious", "stop", "halt"].includes(action) ||
  ((action === "retry" || action === "reread") && attempts >= PATIENCE);

export const isApiDisabled = (message: string): boolean =>
  /has not been used|is disabled|SERVICE_DISABLED/.test(message);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
