/** GKE's maintenance exclusions hold back only its own upgrades, so one that forbids all of them needs a gate here. */
import { digest, getAt, type Json, type JsonObject, objectOf, textOf } from "../../spec/json.ts";
import { commandOn } from "../../status/commands.ts";
import { isApprovedFor, scopedApprovalKey } from "../state/approvals.ts";
import { nextOpening } from "./calendar.ts";
import type { Gate } from "./gate.ts";

interface Exclusion {
  name: string;
  start: number;
  /** None for one that lasts until the end of support. */
  end: number | undefined;
  /** NO_UPGRADES is the enum's zero, so GKE leaves it out. */
  scope: string;
  /** The exclusion lasts until the end of support, so it is there to leave upgrades to us, and marks no time as special. */
  isStanding: boolean;
}

export function exclusionsAt(cluster: JsonObject | undefined, time: number): Exclusion[] {
  const edge = (window: Json | undefined, name: string): number => Date.parse(textOf(getAt(window, name)));
  return Object.entries(objectOf(getAt(cluster, "maintenancePolicy.window.maintenanceExclusions")))
    .filter(([, window]) => edge(window, "startTime") <= time && !(edge(window, "endTime") <= time))
    .map(([name, window]) => ({
      name,
      start: edge(window, "startTime"),
      end: edge(window, "endTime") || undefined,
      scope: textOf(getAt(window, "maintenanceExclusionOptions.scope")) || "NO_UPGRADES",
      isStanding: getAt(window, "maintenanceExclusionOptions.endTimeBehavior") === "UNTIL_END_OF_SUPPORT",
    }));
}

export const exclusionGate: Gate = ({ input: { observation, now }, step, governing, approvals }) => {
  if (step.kind !== "upgrade") return undefined;
  const windows = governing.flatMap(({ policy }) => policy.window ?? []);
  const start = nextOpening(windows, now) ?? now;
  const exclusions = exclusionsAt(observation.cluster, start).filter(({ scope }) => scope === "NO_UPGRADES");
  const [[exclusion], subjects] = [exclusions, exclusions.map((each) => digest([each.name, each.start]).slice(0, 8))];
  if (!exclusion || isApprovedFor(approvals, "exclusion", step, subjects)) return undefined;
  const approvalKey = scopedApprovalKey("exclusion", step, subjects);
  const message =
    `The maintenance exclusion ${JSON.stringify(exclusion.name)} allows no upgrade, so this one waits for its end. ` +
    `To go ahead inside it: ${commandOn("approve", step.resource)}.`;
  return { reason: "InsideExclusion", phase: "AwaitingApproval", message, approvalKey, until: exclusion.end };
};
