/** The sizes of Compute's machine types. */
import type { Lookup } from "../plan/core/input.ts";
import type { MachineSize } from "../plan/core/machines.ts";
import { DAY } from "../plan/core/timing.ts";
import { getAt, listOf } from "../spec/json.ts";
import { MACHINE_SIZE } from "../store/kinds.ts";
import type { Cache } from "./cache.ts";
import type { Gke } from "./ports.ts";

/** `e2-medium` of `projects/P/zones/Z/machineTypes/e2-medium`. */
export const typeIn = (name: string): string => name.split("/machineTypes/").slice(1).join();

/** A type's size does not change. A cached size expires only so that a wrong one does not last. */
const SIZE_AGE = 30 * DAY;

export function readMachineSize(
  gke: Pick<Gke, "getMachineType">,
  cache: Cache,
  name: string,
): Promise<Lookup<MachineSize>> {
  return cache<MachineSize>(MACHINE_SIZE, typeIn(name), SIZE_AGE, async () => {
    const reply = await gke.getMachineType(name);
    if (!reply.ok) return { error: reply.error.message };
    const [cpus, memoryMb] = [Number(reply.value.guestCpus), Number(reply.value.memoryMb)];
    const counts = listOf(reply.value.accelerators).map((each) => Number(getAt(each, "guestAcceleratorCount") ?? 0));
    const gpus = counts.reduce((all, count) => all + count, 0);
    return cpus > 0 && memoryMb > 0 ? { value: { cpus, memoryMb, gpus } } : { error: "Compute gave it no size" };
  });
}
