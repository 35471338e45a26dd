/** GKE's own upgrades: whether they can pass a strategy's waves, and whether holding them has left a patch behind. */
import { channelOf, poolsOf } from "../../fields/observed.ts";
import { DAY } from "../../plan/core/timing.ts";
import { exclusionsAt } from "../../plan/gates/exclusion.ts";
import { versionOf } from "../../plan/upgrade/floor.ts";
import { offeredVersions } from "../../plan/upgrade/versions.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { getAt, type JsonObject, textOf } from "../../spec/json.ts";
import { compareVersions, meetsFloor, minorOf } from "../../spec/versions.ts";
import type { Risk } from "./entry.ts";

/** The least patch interval that holds GKE's upgrades back, and the age at which a held version counts as old. */
const MONTH = 30 * DAY;

const BUDGET = "maintenancePolicy.disruptionBudget";

/** Whether GKE now leaves the cluster's minor and its nodes alone. */
export const isHeld = (live: JsonObject, now: number): boolean =>
  exclusionsAt(live, now).some(({ scope }) => scope === "NO_UPGRADES" || scope === "NO_MINOR_OR_NODE_UPGRADES");

/** For a cluster that a strategy governs. */
export function autoUpgradeRisks(live: JsonObject, now: number): Risk[] {
  const interval = Number.parseFloat(textOf(getAt(live, `${BUDGET}.patchVersionDisruptionInterval`))) * 1000;
  const holdsMinors = isHeld(live, now);
  if (holdsMinors && interval >= MONTH) return [];
  const remedies = [
    channelOf(live) === "UNSPECIFIED" && "a releaseChannel",
    !holdsMinors && "a maintenance exclusion of the scope NO_MINOR_OR_NODE_UPGRADES that lasts UNTIL_END_OF_SUPPORT",
    !(interval >= MONTH) && `${BUDGET}.patchVersionDisruptionInterval: 90d`,
  ].filter(Boolean);
  const id = holdsMinors ? "patches" : "minors and nodes";
  const what = holdsMinors ? "patch its control plane" : "upgrade it";
  const message = `GKE may ${what} ahead of its wave. To hold that, give it ${remedies.join(", and ")}.`;
  return [{ kind: "AutoUpgrade", severity: holdsMinors ? "low" : "medium", id, message }];
}

/**
 * For a cluster whose upgrades by GKE are held. GKE gives a patch no date, so a patch counts as old if the channel has
 * a newer one of that minor, and either the channel has dropped the old patch or the control plane was last upgraded
 * over a month ago.
 */
export function oldPatchRisks(live: JsonObject, config: JsonObject, now: number): Risk[] {
  const offered = offeredVersions(config, channelOf(live));
  const upgradedAt = Date.parse(textOf(getAt(live, `${BUDGET}.lastDisruptionTime`) ?? live.createTime));
  const running = [live, ...(isAutopilot(live) ? [] : poolsOf(live))].map((each) => versionOf({ live: each }));
  const newestFor = (version: string): string =>
    offered.findLast((each) => minorOf(each) === minorOf(version)) ?? version;
  const old = [...new Set(running)]
    .filter((version) => !meetsFloor(version, newestFor(version)))
    .filter((version) => !offered.includes(version) || now - upgradedAt > MONTH)
    .sort(compareVersions);
  if (old.length === 0) return [];
  const patches = [...new Set(old.map(newestFor))];
  const message =
    `GKE's own upgrades are held, and it still runs ${old.join(", ")}. ` +
    `Merge this for the cluster and its pools: \`minPatches: [${patches.map((patch) => `"${patch}"`).join(", ")}]\`.`;
  return [{ kind: "OldPatch", severity: "medium", id: patches.join(", "), message }];
}
