import { type Message, child, ensure, text, timestamp } from "../protocol/json.ts";
import { invalid } from "../protocol/status.ts";
import { hash, hex8 } from "./ids.ts";
import { type Draft, channelOf } from "./model.ts";
import { supportOf } from "./versions.ts";

const DAY_MS = 86_400_000;
export const EMPTY_POLICY_VERSION = "e3b0c442";

function span(window: Message | undefined): [start: number, end: number] {
  return [Date.parse(text(window, "startTime")), Date.parse(text(window, "endTime"))];
}

function checkSpan(window: Message | undefined, what: string): void {
  const [start, end] = span(window);
  if (!(start < end)) invalid(`${what} must have a start time and a later end time.`);
}

function completeDailyWindow(daily: Message): void {
  const start = text(daily, "startTime");
  if (!/^([01]?\d|2[0-3]):[0-5]\d$/.test(start)) invalid(`Maintenance start time "${start}" must have the form HH:MM.`);
  daily.startTime = start.padStart(5, "0");
  daily.duration = "PT4H0M0S";
}

/** Exclusions that stop all upgrades must leave 48 hours free in any 92 days. */
function checkAvailability(freezes: Message[]): void {
  const spans = freezes.map(span).sort((a, b) => a[0] - b[0]);
  for (const [from] of spans) {
    let covered = 0;
    let reached = from;
    for (const [start, end] of spans) {
      const until = Math.min(end, from + 92 * DAY_MS);
      covered += Math.max(0, until - Math.max(start, reached));
      reached = Math.max(reached, until);
    }
    if (covered > 90 * DAY_MS) invalid("Maintenance exclusions must leave 48 hours available in any 92 days.");
  }
}

function completeExclusions(cluster: Message, exclusions: Message[]): void {
  if (exclusions.length > 20) invalid("A cluster can have at most 20 maintenance exclusions.");
  for (const exclusion of exclusions) {
    if (text(exclusion, "maintenanceExclusionOptions.endTimeBehavior") === "UNTIL_END_OF_SUPPORT") {
      exclusion.endTime = timestamp(supportOf(text(cluster, "currentMasterVersion")).standard);
    } else checkSpan(exclusion, "A maintenance exclusion");
  }
  const freezes = exclusions.filter((exclusion) => !text(exclusion, "maintenanceExclusionOptions.scope"));
  if (freezes.length > 3) invalid("A cluster can have at most 3 maintenance exclusions with scope NO_UPGRADES.");
  if (freezes.length < exclusions.length && !channelOf(cluster)) {
    invalid("Maintenance exclusions with a scope other than NO_UPGRADES require a release channel.");
  }
  checkAvailability(freezes);
}

export function completeMaintenance({ cluster }: Draft): void {
  const policy = ensure(cluster, "maintenancePolicy");
  const daily = child(policy, "window.dailyMaintenanceWindow");
  const recurring = child(policy, "window.recurringWindow");
  if (daily) completeDailyWindow(daily);
  if (recurring) {
    checkSpan(child(recurring, "window"), "A recurring maintenance window");
    if (!text(recurring, "recurrence").includes("FREQ=")) invalid("The recurrence must be an RFC 5545 RRULE.");
  }
  completeExclusions(cluster, Object.values(child(policy, "window.maintenanceExclusions") ?? {}) as Message[]);
  if (Object.keys(child(policy, "window") ?? {}).length === 0) policy.window = undefined;
  const content = JSON.stringify({ ...policy, resourceVersion: undefined });
  policy.resourceVersion = content === "{}" ? EMPTY_POLICY_VERSION : hex8(hash(content));
}
