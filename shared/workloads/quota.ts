/** Whether a region's quota has room for the nodes that a step adds. Some quotas are not enforced, so this only warns. */
import { getAt, type JsonObject, listOf, objectOf, textOf } from "../spec/json.ts";
import { familyOf } from "./nodes/labels.ts";

/** `region` is Compute's reply. It has no metric for the newest machine families, so those get no warning. */
export function quotaWarning(region: JsonObject, pool: JsonObject, cpus: number): string | undefined {
  const family = familyOf(pool);
  const own = ["e2", "n1"].includes(family) ? "CPUS" : `${family.toUpperCase()}_CPUS`;
  const isSpot = getAt(pool, "config.spot") === true || getAt(pool, "config.preemptible") === true;
  const quotas = listOf(region.quotas)
    .map(objectOf)
    .filter(({ limit }) => Number(limit) > 0);
  const [quota] = (isSpot ? ["PREEMPTIBLE_CPUS", own] : [own]).flatMap((name) =>
    quotas.filter(({ metric }) => metric === name),
  );
  const left = Number(quota?.limit) - Number(quota?.usage ?? 0);
  if (!quota || cpus <= left) return undefined;
  return `The new nodes need ${cpus} vCPU beside the old ones, and the region's quota ${textOf(quota.metric)} has ${Math.max(0, left)} left`;
}
