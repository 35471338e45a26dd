/** Whether GKE would take a version down again, and what a plan says of that. */
import { getAt, type JsonObject, textOf } from "../../spec/json.ts";
import { showDuration } from "../../spec/time.ts";
import { minorName, minorOf } from "../../spec/versions.ts";
import type { ManagedResource } from "../update/managed-resource.ts";
import { versionOf } from "./floor.ts";
import { allVersions, MAX_SKEW, nodeVersions, offeredVersions } from "./versions.ts";

/** Why GKE would refuse a downgrade, with no full stop. Without `config`, the version is taken to be offered. */
export function whyNoWayBack(
  { pool, cluster }: Pick<ManagedResource, "pool" | "cluster">,
  from: string,
  to: string,
  config: JsonObject | undefined,
): string | undefined {
  if (!pool && minorOf(to) < minorOf(from)) return "GKE does not take a control plane back to an earlier minor";
  if (pool && minorOf(versionOf({ live: cluster })) - minorOf(to) > MAX_SKEW)
    return `${minorName(minorOf(to))} is more than ${MAX_SKEW} minors behind the control plane`;
  const ofChannel = offeredVersions(config ?? {}, textOf(getAt(cluster, "releaseChannel.channel")));
  const offered = !config || [...ofChannel, ...(pool ? nodeVersions(config) : allVersions(config))].includes(to);
  return offered ? undefined : `GKE no longer offers ${to}`;
}

export interface Reversal {
  managed: ManagedResource;
  /** The version before the upgrade, and the one that its undo leads to. They differ from a pool's second minor on. */
  from: string;
  first: string;
  to: string;
  /** The control plane's version once all its upgrades are over. */
  controlPlane: string;
  /** A rollout records the upgrade. */
  isRecorded: boolean;
  config: JsonObject | undefined;
}

/** The way back from one upgrade, as a phrase. */
export function showWayBack({ managed, from, first, to, controlPlane, isRecorded, config }: Reversal): string {
  if (!isRecorded) return "none, since no rollout strategy governs this change";
  const soak = textOf(getAt(managed.desired, "rollbackSafeUpgrade.controlPlaneSoakDuration"));
  if (!managed.pool && minorOf(to) > minorOf(from)) {
    return soak
      ? `\`rollout undo\`, until it is completed after its wave's soak, and for at most ${showDuration(Number.parseFloat(soak) * 1000)}`
      : "none for a control plane's minor, unless it has `rollbackSafeUpgrade`";
  }
  const why = whyNoWayBack(
    { ...managed, cluster: { currentMasterVersion: controlPlane, releaseChannel: managed.cluster.releaseChannel } },
    to,
    first,
    config,
  );
  return why ? `none, since ${why}` : `\`rollout undo --versions\`, for as long as GKE offers ${first}`;
}
