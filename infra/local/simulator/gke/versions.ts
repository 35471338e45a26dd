import { type Message, flag, text } from "../protocol/json.ts";
import { invalid } from "../protocol/status.ts";
import { type Draft, channelOf, poolsOf } from "./model.ts";

interface Offer {
  /** Newest first. */
  versions: string[];
  preferred: string;
}

const STABLE: Offer = {
  versions: [
    "1.35.5-gke.1241004",
    "1.34.9-gke.1131000",
    "1.34.8-gke.1278000",
    "1.33.12-gke.1208000",
    "1.33.11-gke.1197000",
  ],
  preferred: "1.34.8-gke.1278000",
};
const REGULAR: Offer = {
  versions: [
    "1.36.1-gke.1144000",
    "1.35.6-gke.1250000",
    "1.35.6-gke.1127000",
    "1.34.10-gke.1079000",
    "1.34.9-gke.1131000",
    "1.33.13-gke.1011000",
    "1.33.12-gke.1208000",
  ],
  preferred: "1.35.6-gke.1127000",
};
const RAPID: Offer = {
  versions: [
    "1.37.0-gke.1173000",
    "1.36.2-gke.1346000",
    "1.36.1-gke.1144000",
    "1.35.7-gke.1027000",
    "1.35.6-gke.1250000",
    "1.34.10-gke.1079000",
  ],
  preferred: "1.36.2-gke.1346000",
};
const EXTENDED: Offer = { ...REGULAR, versions: [...REGULAR.versions, "1.32.13-gke.1090000", "1.31.14-gke.1336000"] };
const NO_CHANNEL: Offer = {
  ...REGULAR,
  versions: newestFirst([...STABLE.versions, ...REGULAR.versions, "1.32.13-gke.1090000"]),
};
const CHANNELS: Record<string, Offer> = { RAPID, REGULAR, STABLE, EXTENDED };
const NODE_VERSIONS = newestFirst(Object.values(CHANNELS).flatMap((offer) => offer.versions));

export const IMAGE_TYPES = ["COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD", "CUSTOM_CONTAINERD"];

export function serverConfig(): Message {
  return {
    defaultClusterVersion: NO_CHANNEL.preferred,
    validNodeVersions: NODE_VERSIONS,
    defaultImageType: "COS_CONTAINERD",
    validImageTypes: IMAGE_TYPES,
    validMasterVersions: NO_CHANNEL.versions,
    channels: Object.entries(CHANNELS).map(([channel, { versions, preferred }]) => ({
      channel,
      defaultVersion: preferred,
      validVersions: versions,
      upgradeTargetVersion: preferred,
    })),
  };
}

export function compareVersions(left: string, right: string): number {
  const [a, b] = [left.match(/\d+/g) ?? [], right.match(/\d+/g) ?? []];
  for (let index = 0; index < 4; index++) {
    const difference = Number(a[index] ?? 0) - Number(b[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

function newestFirst(versions: string[]): string[] {
  return [...new Set(versions)].sort((a, b) => compareVersions(b, a));
}

export function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

function offerOf(channel: string): Offer {
  return CHANNELS[channel] ?? NO_CHANNEL;
}

function isAlias(version: string): boolean {
  return !version.includes("-");
}

/** The first of the versions that a name such as "1.34", "1.34.9" or "latest" stands for. */
function resolve(wanted: string, versions: string[]): string | undefined {
  if (wanted === "latest") return versions[0];
  if (!/^\d+\.\d+(\.\d+(-.+)?)?$/.test(wanted)) {
    invalid(`Version "${wanted}" is invalid. It should have the form 1.X, 1.X.Y, 1.X.Y-.*, 'latest'`);
  }
  return versions.find((version) => version === wanted || [".", "-"].some((next) => version.startsWith(wanted + next)));
}

function refuseMasterVersion(wanted: string, channel: string): never {
  if (channel && resolve(wanted, NODE_VERSIONS)) {
    invalid(
      `Master version must be one of "${channel}" channel supported versions [${offerOf(channel).versions.join(", ")}].`,
    );
  }
  if (isAlias(wanted)) invalid(`No valid versions with the prefix "${wanted}" found.`);
  invalid(`Master version "${wanted}" is unsupported.`);
}

/** The channel and version of a new cluster. With a version and no channel, the most mature channel that offers it. */
export function initialRelease(cluster: Message): { channel: string; version: string } {
  const wanted = text(cluster, "initialClusterVersion").replace(/^-$/, "");
  const mature = ["STABLE", "REGULAR", "RAPID"];
  let channel = channelOf(cluster);
  if (!cluster.releaseChannel && !flag(cluster, "enableKubernetesAlpha")) {
    const named = wanted && wanted !== "latest";
    channel = named ? (mature.find((name) => resolve(wanted, offerOf(name).versions)) ?? "") : "REGULAR";
  }
  const { versions, preferred } = offerOf(channel);
  return { channel, version: wanted ? (resolve(wanted, versions) ?? refuseMasterVersion(wanted, channel)) : preferred };
}

/** The version that a control plane would move to, if GKE allows the move. */
export function masterTarget(cluster: Message, wanted: string): string {
  const current = text(cluster, "currentMasterVersion");
  const channel = channelOf(cluster);
  const offer = offerOf(channel);
  const ownMinor = [current, ...NODE_VERSIONS.filter((version) => minorOf(version) === minorOf(current))];
  const target =
    wanted === "-"
      ? offer.preferred
      : (resolve(wanted, offer.versions) ?? resolve(wanted, ownMinor) ?? refuseMasterVersion(wanted, channel));
  const refusal = `Master cannot be upgraded to "${target}"`;
  if (flag(cluster, "enableKubernetesAlpha")) invalid(`${refusal}: alpha clusters cannot be upgraded.`);
  if (minorOf(target) > servedMinor(cluster) + 1) {
    invalid(`${refusal}: cannot upgrade the master more than a minor version at a time.`);
  }
  if (minorOf(target) < servedMinor(cluster)) {
    invalid(`${refusal}: specified version is not newer than the current version.`);
  }
  const laggard = poolsOf(cluster).find((pool) => minorOf(text(pool, "version")) < minorOf(target) - 2);
  if (laggard && !flag(cluster, "autopilot.enabled")) {
    invalid(`${refusal}: node pool "${text(laggard, "name")}" would be more than two minor versions behind.`);
  }
  return target;
}

/** During the soak of a two-step upgrade the control plane still behaves as the earlier minor. */
function servedMinor(cluster: Message): number {
  return minorOf(text(cluster, "currentEmulatedVersion") || text(cluster, "currentMasterVersion"));
}

function resolveNodeVersion({ cluster, switches }: Draft, wanted: string, own: string): string {
  const master = text(cluster, "currentMasterVersion");
  if (wanted === "" || wanted === "-") return master;
  const known = newestFirst([master, own, ...NODE_VERSIONS].filter(Boolean));
  const preferred = switches.nodeAliasesPassControlPlane
    ? newestFirst([master, ...offerOf(channelOf(cluster)).versions])
    : known.filter((version) => compareVersions(version, master) <= 0);
  const version = resolve(wanted, preferred) ?? resolve(wanted, known);
  if (version) return version;
  invalid(
    isAlias(wanted)
      ? `No valid versions with the prefix "${wanted}" found.`
      : `Node version "${wanted}" is unsupported.`,
  );
}

/** The version that a pool would get, if GKE allows it. */
export function nodeTarget(draft: Draft, wanted: string, own = ""): string {
  const master = text(draft.cluster, "currentMasterVersion");
  const version = resolveNodeVersion(draft, wanted, own);
  if (minorOf(version) > servedMinor(draft.cluster)) {
    const served = text(draft.cluster, "currentEmulatedVersion") || master;
    invalid(`Node version "${version}" must not have a greater minor version than master version "${served}".`);
  }
  if (compareVersions(version, master) > 0) {
    invalid(`desired node version "${version}" cannot be greater than current master version "${master}".`);
  }
  if (minorOf(version) < minorOf(master) - 2) {
    invalid(`Node version "${version}" must not be more than two minor versions behind master version "${master}".`);
  }
  return version;
}

export function checkChannelOffersMinor(cluster: Message): void {
  const channel = channelOf(cluster);
  const minor = minorOf(text(cluster, "currentMasterVersion"));
  if (channel && !offerOf(channel).versions.some((version) => minorOf(version) === minor)) {
    invalid(
      `Master version must be one of "${channel}" channel supported versions [${offerOf(channel).versions.join(", ")}].`,
    );
  }
}

/** What GKE would upgrade a control plane to by itself: the oldest newer version on its channel. */
export function nextMasterVersion(cluster: Message): string | undefined {
  const current = text(cluster, "currentMasterVersion");
  return offerOf(channelOf(cluster)).versions.findLast((version) => compareVersions(version, current) > 0);
}

/** Invented but plausible dates: one minor leaves support every four months, and extended support is ten more. */
export function supportOf(version: string): { standard: number; extended: number } {
  const month = 3 + (minorOf(version) - 35) * 4;
  return { standard: Date.UTC(2027, month, 11), extended: Date.UTC(2027, month + 10, 11) };
}
