/** Which versions GKE offers a cluster, and which of them lead to a floor. */
import { channelOf } from "../../fields/observed.ts";
import { type JsonObject, textOf } from "../../spec/json.ts";
import { compareVersions, minorName, minorOf } from "../../spec/versions.ts";
import type { Problem } from "../../status/resource-status.ts";
import { found, type PlanInput, whyMissing } from "../core/input.ts";
import { allVersions, MAX_SKEW, nodeVersions, offeredVersions, versionFor } from "./versions.ts";

export interface AvailableVersions {
  /** GKE's server config. Without it a minor's alias stands in for a version, which GKE resolves itself. */
  config: JsonObject | undefined;
  missingLookup: string | undefined;
  /** The channel that the cluster is to be in. */
  channel: string;
  /** The cluster can join `channel` only once it has this minor. Until then it stays in the channel `from`. */
  joinsAt?: { minor: number; from: string };
}

export function availableVersions({ observation: { serverConfig } }: PlanInput, channel: string): AvailableVersions {
  return {
    config: found(serverConfig),
    channel,
    missingLookup: whyMissing(serverConfig, "the versions that GKE offers"),
  };
}

/** A cluster can join only a channel that offers its minor. */
export function availableForUpgrades(
  input: PlanInput,
  cluster: JsonObject,
  declaredChannel: string,
): AvailableVersions {
  const from = channelOf(cluster);
  const available = availableVersions(input, declaredChannel || from);
  if (!available.config || available.channel === from || available.channel === "UNSPECIFIED") return available;
  const running = minorOf(textOf(cluster.currentMasterVersion));
  const minor =
    offeredVersions(available.config, available.channel)
      .map(minorOf)
      .find((offered) => offered >= running) ?? Infinity;
  return minor === running ? available : { ...available, joinsAt: { minor, from } };
}

function offeredIn(minor: number, { config = {}, channel, joinsAt }: AvailableVersions): string[] {
  return offeredVersions(config, joinsAt && minor <= joinsAt.minor ? joinsAt.from : channel);
}

export function unavailable(
  resource: string,
  floor: string,
  { config = {}, channel, joinsAt }: AvailableVersions,
): Problem {
  const offered = [...(joinsAt ? [joinsAt.from] : []), channel].map(
    (name) =>
      `${name === "UNSPECIFIED" ? "GKE" : `the ${name} channel`} has ${offeredVersions(config, name).join(", ")}`,
  );
  const message = `No offered version leads to ${floor}: ${offered.join("; ")}. Choose one of those, or another releaseChannel.`;
  return { resource, path: "version", reason: "VersionUnavailable", message };
}

/**
 * The versions that lead to a floor, a minor at a time. GKE also takes a newer channel's patch of the minor that the
 * cluster already has, so a patch above `declared` is reached by way of the channel's own version of that minor.
 */
export function controlPlanePath(
  current: string,
  floor: string,
  available: AvailableVersions,
  declared = floor,
): string[] | undefined {
  const { config } = available;
  const versions: string[] = [];
  for (let minor = Math.min(minorOf(current) + 1, minorOf(floor)); minor <= minorOf(floor); minor++) {
    const goal = minor === minorOf(floor) ? floor : minorName(minor);
    const own = config ? versionFor(goal, offeredIn(minor, available)) : goal;
    const patch = config && versionFor(goal, allVersions(config));
    const interim =
      goal !== declared && minor === minorOf(declared) && versionFor(declared, offeredIn(minor, available));
    if (own) versions.push(own);
    else if (patch && minor === minorOf(current)) versions.push(patch);
    else if (patch && interim) versions.push(interim, patch);
    else return undefined;
  }
  return versions;
}

/** The version for a pool in the first of these minors that has one, never above the control plane's. */
export function nodeVersionIn(
  firstMinor: number,
  floor: string,
  ceiling: string,
  available: AvailableVersions,
): string | undefined {
  const { config } = available;
  const allowed = (versions: string[]): string[] => [
    ...versions.filter((version) => compareVersions(version, ceiling) < 0),
    ceiling,
  ];
  for (let minor = Math.max(firstMinor, minorOf(ceiling) - MAX_SKEW); minor <= minorOf(ceiling); minor++) {
    const goal = minor === minorOf(floor) ? floor : minorName(minor);
    if (!config && minor < minorOf(ceiling)) return goal;
    // A minor that the cluster's channel has dropped is taken only when the floor names it.
    const outside = minor <= minorOf(floor) ? nodeVersions(config ?? {}) : [];
    const version = versionFor(goal, allowed(offeredIn(minor, available))) ?? versionFor(goal, allowed(outside));
    if (version) return version;
  }
  return undefined;
}
