/** Probes of pools. Each works on a pool with no nodes. */
import { offeredVersions } from "../../shared/plan/upgrade/versions.ts";
import { getAt, type JsonObject, listOf, showValue, textOf } from "../../shared/spec/json.ts";
import { compareVersions, hasPrefix } from "../../shared/spec/versions.ts";
import {
  attempt,
  type Context,
  emptyPool,
  ensurePool,
  locationOf,
  perform,
  read,
  settledCluster,
  settledPool,
} from "./direct.ts";
import { ACCEPTED, expectAt, type Finding, type Probes, refused } from "./finding.ts";

export const AUTOSCALED = { enabled: true, maxNodeCount: 1 };

/** The taint keeps pods away, so that the autoscaler has no reason to add a node. */
export const TAINTED = { taints: [{ key: "conformance", value: "empty", effect: "NO_SCHEDULE" }] };

const SPOT_POOL = { autoscaling: AUTOSCALED, config: { ...TAINTED, spot: true } };

async function tryPool(context: Context, name: string, pool: JsonObject, about: RegExp): Promise<Finding> {
  const error = await attempt(context, "CreateNodePool", emptyPool(context, name, pool));
  return error ? refused(error, about) : { value: false, detail: "GKE created the pool." };
}

async function tryManagementOff(context: Context, flag: "autoUpgrade" | "autoRepair"): Promise<Finding> {
  const name = await ensurePool(context, "plain");
  const management = { autoUpgrade: true, autoRepair: true, [flag]: false };
  const error = await attempt(context, "SetNodePoolManagement", { name, management });
  if (error) return refused(error, /channel/i);
  expectAt(await settledPool(context, "plain"), `management.${flag}`, undefined);
  return ACCEPTED;
}

export const POOL_PROBES: Probes = {
  shortPoolNames: (context) => tryPool(context, "n".repeat(40), {}, /\b(39|40)\b/),

  async channelNeedsManagement(context) {
    const upgrade = await tryManagementOff(context, "autoUpgrade");
    const repair = await tryManagementOff(context, "autoRepair");
    const detail = `autoUpgrade off: ${upgrade.detail} autoRepair off: ${repair.detail}`;
    if (upgrade.value !== repair.value) throw new Error(`The two differ. ${detail}`);
    return { value: upgrade.value, detail };
  },

  async wholeMessagesReplace(context) {
    const sysctls = (backlog: string): JsonObject => ({ "net.core.somaxconn": backlog });
    const hugepages = { hugepageSize2m: 16 };
    const config = { linuxNodeConfig: { sysctls: sysctls("2048"), hugepages } };
    const name = await ensurePool(context, "linux", { config });
    expectAt(await settledPool(context, "linux"), "config.linuxNodeConfig.hugepages", hugepages);
    await perform(context, "UpdateNodePool", { name, linuxNodeConfig: { sysctls: sysctls("4096") } });
    const pool = await settledPool(context, "linux");
    expectAt(pool, "config.linuxNodeConfig.sysctls", sysctls("4096"));
    const value = !getAt(pool, "config.linuxNodeConfig.hugepages.hugepageSize2m");
    return { value, detail: `An update of linuxNodeConfig without hugepages ${value ? "lost" : "kept"} them.` };
  },

  async spotPrefersAnyZone(context) {
    await ensurePool(context, "spot", SPOT_POOL);
    const policy = getAt(await settledPool(context, "spot"), "autoscaling.locationPolicy");
    const detail = `The location policy is ${showValue(policy)}.`;
    if (policy !== "ANY" && policy !== "BALANCED") throw new Error(detail);
    return { value: policy === "ANY", detail };
  },

  async refuseLabelsWhenAutoscaled(context) {
    const name = await ensurePool(context, "spot", SPOT_POOL);
    const error = await attempt(context, "UpdateNodePool", { name, labels: { labels: { probe: "set" } } });
    if (error) return refused(error, /autoscal/i);
    expectAt(await settledPool(context, "spot"), "config.labels.probe", "set");
    return ACCEPTED;
  },

  async listSystemTaints(context) {
    // GKE Sandbox does not run on shared-core machines.
    const config = { machineType: "e2-standard-2", imageType: "COS_CONTAINERD", sandboxConfig: { type: "GVISOR" } };
    await ensurePool(context, "sandbox", { config });
    const pool = await settledPool(context, "sandbox");
    expectAt(pool, "config.sandboxConfig.type", "GVISOR");
    const keys = listOf(getAt(pool, "config.taints")).map((taint) => getAt(taint, "key"));
    return {
      value: keys.includes("sandbox.gke.io/runtime"),
      detail: `A sandbox pool lists the taints ${showValue(keys)}.`,
    };
  },

  refuseDeclaredGpuTaint(context) {
    const config = {
      machineType: "n1-standard-2",
      accelerators: [{ acceleratorType: "nvidia-tesla-t4", acceleratorCount: "1" }],
      taints: [{ key: "nvidia.com/gpu", value: "present", effect: "NO_SCHEDULE" }],
    };
    return tryPool(context, "gpu", { config }, /taint/i);
  },

  async nodeAliasesPassControlPlane(context) {
    const master = textOf((await settledCluster(context)).currentMasterVersion);
    const minor = master.split(".", 2).join(".");
    const config = await read(context, () => context.gke.getServerConfig(locationOf(context)));
    const isNewer = (version: string): boolean => hasPrefix(version, minor) && compareVersions(version, master) > 0;
    if (!offeredVersions(config, "REGULAR").some(isNewer))
      throw new Error(`The channel offers no patch of ${minor} that is newer than the control plane's ${master}.`);
    const created = await tryPool(
      context,
      "alias",
      { version: minor },
      /(greater|newer|higher).*(master|control plane)/i,
    );
    if (created.value) return created;
    const version = textOf((await settledPool(context, "alias")).version);
    return { value: isNewer(version), detail: `${minor} became ${version}, under a control plane at ${master}.` };
  },
};
