/** The different ways in which GKE and its users write one value. */
import { withoutHost } from "../spec/names.ts";
import { durationSeconds } from "../spec/time.ts";

const SCOPE_PREFIX = "https://www.googleapis.com/auth/";

export const DEFAULT_SCOPES = [
  "devstorage.read_only",
  "logging.write",
  "monitoring",
  "service.management.readonly",
  "servicecontrol",
  "trace.append",
].map((name) => SCOPE_PREFIX + name);

/** gcloud's aliases whose scope has another name. Any other bare word is the end of a scope's URL. */
const SCOPE_ALIASES = new Map([
  ["cloud-source-repos", "source.full_control"],
  ["cloud-source-repos-ro", "source.read_only"],
  ["compute-ro", "compute.readonly"],
  ["compute-rw", "compute"],
  ["logging-write", "logging.write"],
  ["monitoring-read", "monitoring.read"],
  ["monitoring-write", "monitoring.write"],
  ["service-control", "servicecontrol"],
  ["service-management", "service.management.readonly"],
  ["sql", "sqlservice"],
  ["sql-admin", "sqlservice.admin"],
  ["storage-full", "devstorage.full_control"],
  ["storage-ro", "devstorage.read_only"],
  ["storage-rw", "devstorage.read_write"],
  ["trace", "trace.append"],
  ["trace-append", "trace.append"],
  ["trace-ro", "trace.readonly"],
  ["useraccounts-ro", "cloud.useraccounts.readonly"],
  ["useraccounts-rw", "cloud.useraccounts"],
  ["userinfo-email", "userinfo.email"],
]);

export function expandScope(scope: string): string[] {
  if (scope === "gke-default") return DEFAULT_SCOPES;
  if (scope === "default") return [...DEFAULT_SCOPES, `${SCOPE_PREFIX}pubsub`];
  return [scope.includes("/") ? scope : SCOPE_PREFIX + (SCOPE_ALIASES.get(scope) ?? scope)];
}

/** GKE adds scopes for logging and monitoring to a list that lacks them. */
export const isAddedScope = (scope: string): boolean =>
  ["monitoring", "monitoring.write", "logging.write"].some((name) => scope === SCOPE_PREFIX + name);

/** A short name stands for any path that ends in it, and a project's number for any id. */
export function sameResource(a: string, b: string): boolean {
  const [left, right] = [withoutHost(a).split("/").reverse(), withoutHost(b).split("/").reverse()];
  return left.every((part, index) => {
    const other = right[index];
    return other === undefined || (left[index + 1] === "projects" ? sameProject(part, other) : part === other);
  });
}

export function sameProject(a: string, b: string): boolean {
  const [left = "", right = ""] = [a, b].map((project) => project.replace(/^projects\//, ""));
  return left === right || (left !== "" && right !== "" && /^\d+$/.test(left) !== /^\d+$/.test(right));
}

/** `/14` asks only for a size. */
export const rangeSatisfies = (want: string, have: string): boolean =>
  want.startsWith("/") ? have.endsWith(want) : want === have;

export const accountName = (account: string): string =>
  /^\d+-compute@developer\.gserviceaccount\.com$/.test(account) ? "default" : account.toLowerCase();

export const platformName = (platform: string): string => platform.toLowerCase().replace(/^automatic$/, "");

/** The Cloud console rewrites a daily rule as a weekly one with all seven days. */
export function recurrenceRule(rule: string): string {
  const parts = rule
    .toUpperCase()
    .replace(/^RRULE:/, "")
    .split(";")
    .filter((part) => part !== "" && part !== "INTERVAL=1")
    .map((part) => part.replace(/(?<==).*/, (values) => values.split(",").sort().join(",")))
    .sort()
    .join(";");
  return parts === "BYDAY=FR,MO,SA,SU,TH,TU,WE;FREQ=WEEKLY" ? "FREQ=DAILY" : parts;
}

/** The kubelet's durations are text, in which `1m` and `60s` are one value. */
export const kubeletDuration = (text: string): string => durationSeconds(text)?.toFixed(9) ?? text;

export function utcInstant(text: string): string {
  const time = Date.parse(text);
  return Number.isNaN(time) ? text : new Date(time).toISOString().replace(".000Z", "Z");
}
