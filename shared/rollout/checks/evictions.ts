/** GKE's reports of pods that it forced out against their disruption budget. */
import { clip } from "../../spec/json.ts";
import { EVICTION } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { commit, put, readable, recordsIn } from "../../store/records.ts";
import type { Eviction } from "../../store/schemas/rollouts.ts";
import type { Check } from "./check.ts";

const sortable = (time: number): string => String(Math.floor(time)).padStart(15, "0");

export async function recordEviction(store: Store, cluster: string, { at, message }: Eviction): Promise<void> {
  await commit(store, { put: [put(EVICTION, `${sortable(at)}/${cluster}`, { at, message: clip(message, 300) })] });
}

/** Each cluster's latest report from this time on. Earlier ones are not read, however many the fleet has had. */
export async function readEvictions(store: Store, since: number): Promise<Map<string, Eviction>> {
  const { collection, prefix } = EVICTION;
  const found = await store.list("records", { collection, prefix: prefix + sortable(since), through: `${prefix}~` });
  const all = recordsIn(EVICTION, found).map(readable);
  const recent = all.filter(({ value }) => value.at >= since).sort((a, b) => a.value.at - b.value.at);
  return new Map(recent.map(({ name, value }) => [name.replace(/^\d+\//, ""), value]));
}

export const evictionCheck: Check = async ({ ports, members }) => {
  const admitted = new Map(members.map(({ cluster, admittedAt = 0 }) => [cluster, admittedAt]));
  const first = members.reduce((time, { admittedAt = 0 }) => Math.min(time, admittedAt), ports.clock.now());
  const reports = [...(await readEvictions(ports.store, first))];
  const since = reports.filter(([cluster, { at }]) => at >= (admitted.get(cluster) ?? Infinity));
  return { findings: new Map(since.map(([cluster, { message }]) => [cluster, { result: "harm", message }])) };
};
