/** What a pool's nodes offer to pods. */
import { isSystemTaint, machineTypeOf, SYSTEM_TAINTS } from "../../fields/taints.ts";
import { getAt, type JsonObject, listOf, textOf } from "../../spec/json.ts";
import { idOf, isZone } from "../../spec/names.ts";
import type { Machines, MachineSize } from "../core/machines.ts";
import { sum } from "./nodes.ts";

/** GKE's own taints count whether or not it lists them, so that a pool compares the same before and after its creation. */
function taintsOf(pool: JsonObject): string[] {
  const listed = listOf(getAt(pool, "config.taints"))
    .filter((taint) => !isSystemTaint(textOf(getAt(taint, "key")), pool))
    .map((taint) => ["key", "value", "effect"].map((part) => textOf(getAt(taint, part))).join(" "));
  return [...listed, ...[...SYSTEM_TAINTS.keys()].filter((key) => isSystemTaint(key, pool))];
}

/** `cluster` is the cluster's full name, and `live` is the cluster as GKE has it. */
export function machinesOf(cluster: string, live: JsonObject, pool: JsonObject, nodes: number): Machines {
  const { project, location } = idOf(cluster);
  const [zone = isZone(location) ? location : `${location}-b`] = [...listOf(pool.locations), ...listOf(live.locations)];
  const type = machineTypeOf(pool);
  const gpus = listOf(getAt(pool, "config.accelerators")).map((each) => Number(getAt(each, "acceleratorCount") ?? 0));
  return {
    type,
    source: `projects/${project}/zones/${textOf(zone)}/machineTypes/${type}`,
    nodes,
    gpus: sum(gpus),
    taints: taintsOf(pool),
  };
}

/** A machine type's own GPUs are the ones that its pool lists, so the two are not added up. */
export const totalOf = ({ nodes, gpus }: Machines, size: MachineSize): MachineSize => ({
  cpus: nodes * size.cpus,
  memoryMb: nodes * size.memoryMb,
  gpus: nodes * Math.max(gpus, size.gpus),
});
