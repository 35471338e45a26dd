/** Changing the release channel of a cluster whose version must change too. */
import { type JsonObject, textOf } from "../../spec/json.ts";
import { minorName, minorOf } from "../../spec/versions.ts";
import type { Problem } from "../../status/resource-status.ts";
import type { Draft } from "../core/draft.ts";
import type { Step } from "../core/step.ts";
import type { AvailableVersions } from "./available.ts";
import type { Upgrades } from "./path.ts";
import { offeredVersions } from "./versions.ts";

function cannotJoin(
  { resource }: Step,
  { config = {}, channel, joinsAt }: AvailableVersions,
  cluster: JsonObject,
): Problem {
  const minor = joinsAt?.minor ?? Infinity;
  const remedy = Number.isFinite(minor)
    ? `Set version to at least ${minorName(minor)}`
    : "Wait until it offers that minor";
  const message =
    `The cluster runs ${textOf(cluster.currentMasterVersion)}, and can join ${channel} only at a minor that it offers ` +
    `(${offeredVersions(config, channel).join(", ")}). ${remedy}, or choose another channel.`;
  return { resource, path: "releaseChannel.channel", reason: "VersionUnavailable", message };
}

/** A change of channel waits for a minor that the channel offers, and the upgrades beyond that wait for the channel. */
export function withChannelChange(draft: Draft, { available, controlPlane }: Upgrades, cluster: JsonObject): Draft {
  const change = draft.steps.find((step) => step.kind === "update" && step.unit === "releaseChannel");
  if (!change) return draft;
  const needs: Draft["needs"] =
    available.channel === "UNSPECIFIED" ? draft.needs : [...draft.needs, { serverConfig: true }];
  const joinsAt = available.joinsAt?.minor ?? 0;
  const arrival = controlPlane.find(({ version }) => minorOf(version) === joinsAt)?.step;
  if (available.joinsAt && !arrival) {
    const problems = [...draft.problems, cannotJoin(change, available, cluster)];
    return { ...draft, steps: draft.steps.filter((step) => step !== change), problems, needs };
  }
  const steps = draft.steps.map((step) => {
    if (step === change) return arrival ? { ...step, after: [arrival] } : step;
    return step.kind === "upgrade" && step.minor > joinsAt ? { ...step, after: [...step.after, change] } : step;
  });
  return { ...draft, steps, needs };
}
