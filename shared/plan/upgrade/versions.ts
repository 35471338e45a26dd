import { getAt, type Json, listOf, textOf } from "../../spec/json.ts";
import { compareVersions, hasPrefix, meetsFloor, minorOf } from "../../spec/versions.ts";

const ascending = (versions: Json | undefined): string[] => listOf(versions).map(textOf).sort(compareVersions);

const channelConfig = (config: Json, channel: string): Json | undefined =>
  listOf(getAt(config, "channels")).find((entry) => getAt(entry, "channel") === channel);

/** The control plane versions of a channel, oldest first. */
export function offeredVersions(config: Json, channel: string): string[] {
  return ascending(getAt(channelConfig(config, channel), "validVersions") ?? getAt(config, "validMasterVersions"));
}

/** Every version that can be had without asking for extended support. Autopilot must be in a channel. */
export function allVersions(config: Json, channelsOnly = false): string[] {
  const channels = ["STABLE", "REGULAR", "RAPID", ...(channelsOnly ? [] : ["UNSPECIFIED"])];
  return ascending([...new Set(channels.flatMap((channel) => offeredVersions(config, channel)))]);
}

export const nodeVersions = (config: Json): string[] => ascending(getAt(config, "validNodeVersions"));

export const defaultVersion = (config: Json, channel: string): string =>
  textOf(getAt(channelConfig(config, channel), "defaultVersion") ?? getAt(config, "defaultClusterVersion"));

/** The newest version that the floor names, as GKE resolves it; failing that, the next one up in the same minor. */
export function versionFor(floor: string, offered: string[]): string | undefined {
  const named = offered.findLast((version) => hasPrefix(version, floor));
  return named ?? offered.find((version) => minorOf(version) === minorOf(floor) && meetsFloor(version, floor));
}

/** GKE keeps nodes within this many minors of the control plane. */
export const MAX_SKEW = 2;
