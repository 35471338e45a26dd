/** What a node offers to pods, for a shape that does not run yet. The rules are those of GKE's autoscaler. */
import { isSystemTaint, machineTypeOf, runsWindows } from "../../fields/taints.ts";
import { getAt, type JsonObject, listOf, objectOf, stableText, textOf } from "../../spec/json.ts";
import { minorOf } from "../../spec/versions.ts";
import type { Amounts } from "../snapshot/types.ts";

/**
 * A pod surely fits within `least`, and surely not beyond `most`. With `isOpen`, the node may also have resources that
 * `most` does not list.
 */
export interface Room {
  least: Amounts;
  most: Amounts;
  isOpen?: boolean;
}

export interface Machine {
  cpus: number;
  memoryMb: number;
  gpus: number;
}

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const GPU = "nvidia.com/gpu";

/** The share that is reserved of each part of an amount, up to that part's end. */
type Brackets = [end: number, share: number][];

const CPU_BRACKETS: Brackets = [
  [1000, 0.06],
  [2000, 0.01],
  [4000, 0.005],
  [Infinity, 0.0025],
];
const MEMORY_BRACKETS: Brackets = [
  [4000, 0.25],
  [8000, 0.2],
  [16_000, 0.1],
  [128_000, 0.06],
  [Infinity, 0.02],
];

const reservedOf = (amount: number, brackets: Brackets): number =>
  brackets.reduce(
    (total, [end, share], index) =>
      total + Math.max(0, Math.min(amount, end) - (brackets[index - 1]?.[0] ?? 0)) * share,
    0,
  );

const maxPodsOf = (pool: JsonObject, cluster: JsonObject): number =>
  Number(
    getAt(pool, "maxPodsConstraint.maxPodsPerNode") ?? getAt(cluster, "defaultMaxPodsConstraint.maxPodsPerNode") ?? 110,
  );

function cpuOf(pool: JsonObject, { cpus }: Machine, maxPods: number): [least: number, most: number] {
  if (/^e2-(micro|small|medium)$/.test(machineTypeOf(pool))) return [940, 940];
  const all = cpus * 1000;
  const left = all - reservedOf(all, CPU_BRACKETS) - (maxPods > 110 ? 400 : 0);
  const mayHalve =
    getAt(pool, "config.advancedMachineFeatures") !== undefined || getAt(pool, "config.sandboxConfig") !== undefined;
  // From 1.37, GKE may reserve no more than one core.
  return [Math.floor(mayHalve ? left / 2 - 100 : left), Math.ceil(Math.max(left, all - 1000))];
}

/** The kernel's share varies with the image, so the estimate has this margin on both sides. */
const MARGIN = 0.015;

function memoryOf(pool: JsonObject, { memoryMb }: Machine, version: string): [least: number, most: number] {
  const capacity = memoryMb * (1 - 1 / 64 - 0.00175) - 80;
  const streaming = getAt(pool, "config.gcfsConfig.enabled") ? 1.04 : 1;
  const left = capacity - (memoryMb <= 1024 ? 255 : reservedOf(memoryMb, MEMORY_BRACKETS)) * streaming - 100;
  const mayHaveLess = runsWindows(pool) || getAt(pool, "config.linuxNodeConfig.hugepages") !== undefined;
  // From 1.37, GKE may reserve less.
  const most = minorOf(version) >= 37 ? capacity : left;
  return [mayHaveLess ? 0 : Math.floor(left * (1 - MARGIN) * MIB), Math.ceil(most * (1 + MARGIN) * MIB)];
}

/** Sharing and partitions multiply what a GPU offers. */
function gpusOf(pool: JsonObject, machine: Machine | undefined): [least: number, most: number] {
  const attached = listOf(getAt(pool, "config.accelerators")).map(objectOf);
  const count = Math.max(machine?.gpus ?? 0, ...attached.map(({ acceleratorCount }) => Number(acceleratorCount ?? 0)));
  const isSplit = attached.some((each) => each.gpuSharingConfig ?? each.gpuPartitionSize);
  return [count, isSplit || (count === 0 && isSystemTaint(GPU, pool)) ? Infinity : count];
}

function storageOf(pool: JsonObject): [least: number, most: number] {
  const size = Number(getAt(pool, "config.diskSizeGb") ?? getAt(pool, "config.bootDisk.sizeGb") ?? 100);
  if (getAt(pool, "config.ephemeralStorageLocalSsdConfig")) return [0, Infinity];
  const left = size * 0.9 - Math.min(size / 2, size * 0.35 + 6, 100);
  // The image and the file system take a few GiB of the disk.
  return [Math.max(0, left - 6 - size * 0.03) * GIB, left * GIB];
}

/** Without the machine's size, its CPU and memory stay unknown. */
export function estimatedRoom(pool: JsonObject, cluster: JsonObject, machine: Machine | undefined): Room {
  const maxPods = maxPodsOf(pool, cluster);
  const version = textOf(pool.version ?? cluster.currentMasterVersion);
  const ranges = Object.entries<[number, number]>({
    pods: [maxPods, maxPods],
    [GPU]: gpusOf(pool, machine),
    "google.com/tpu": [0, isSystemTaint("google.com/tpu", pool) ? Infinity : 0],
    "ephemeral-storage": storageOf(pool),
    ...(machine && { cpu: cpuOf(pool, machine, maxPods), memory: memoryOf(pool, machine, version) }),
  });
  const side = (index: 0 | 1): Amounts => new Map(ranges.map(([name, range]) => [name, range[index]]));
  return { least: side(0), most: side(1), isOpen: true };
}

/** A node of another pool with the same machine gives the new node's size, but not what device plugins will add. */
export function measuredBy(allocatable: Amounts | undefined, { least, most, isOpen }: Room): Room {
  const measured = [...(allocatable ?? [])].filter(([name]) => most.has(name) || name === "cpu" || name === "memory");
  return { least: new Map([...least, ...measured]), most: new Map([...most, ...measured]), isOpen };
}

const SIZING = [
  "machineType",
  "imageType",
  "accelerators",
  "diskSizeGb",
  "ephemeralStorageLocalSsdConfig",
  "kubeletConfig",
  "linuxNodeConfig.hugepages",
  "gcfsConfig",
  "advancedMachineFeatures",
  "sandboxConfig",
];

/** Pools for which this is the same have nodes of the same size. */
export const sizingOf = (pool: JsonObject): string =>
  stableText([pool.maxPodsConstraint, SIZING.map((path) => getAt(pool.config, path))]);
