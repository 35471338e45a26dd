/** What a pool's machine type and provisioning model say about its disks, its GPUs and its size. */
import { getAt, type Json, type JsonObject, textOf } from "../spec/json.ts";

/** A pool's value at a dotted path. */
export type Values = (path: string) => Json | undefined;

export const valuesOf =
  (pool: JsonObject): Values =>
  (path) =>
    getAt(pool, path);

const typeOf = (pool: Values): string => textOf(pool("config.machineType")).toLowerCase() || "e2-medium";

/** `n2` of `n2-standard-4`. A custom type without a series is an N1. */
export const seriesOf = (pool: Values): string =>
  typeOf(pool)
    .replace(/^custom/, "n1")
    .replace(/-.*/, "");

const HYPERDISK_ONLY = /^((n4|c4|m4|a4|x4|g4|h4)[a-z]?|ct6e|tpu7x|a3-ultragpu)-/;

/** The machines that are known to boot from a type of disk. */
const BOOTS_FROM: [disk: RegExp, machines: RegExp][] = [
  [/^pd-standard$/, /^(e2|n[12]d?|custom|c2d?|t2[ad]|a2|m[12])-/],
  [/^pd-(balanced|ssd)$/, /^(e2|n[12]d?|custom|c[23]d?|t2[ad]|a2|a3-(high|mega|edge)gpu|g2|m[123]|z3|ct[45]\w*)-/],
  [/^hyperdisk-balanced$/, new RegExp(`${HYPERDISK_ONLY.source}|^(c3d?|m3|a3|h3|z3)-`)],
];

const diskOf = (pool: Values): string => textOf(pool("config.diskType")).toLowerCase();

export const takesItsDisk = (pool: Values): boolean =>
  BOOTS_FROM.some(([disk, machines]) => disk.test(diskOf(pool)) && machines.test(typeOf(pool)));

export const refusesItsDisk = (pool: Values): boolean =>
  diskOf(pool).startsWith("pd-") && HYPERDISK_ONLY.test(typeOf(pool));

/** The larger machines of the G series, whose names do not give the number of GPUs. */
const GPUS: Record<string, number> = {
  "g2-standard-24": 2,
  "g2-standard-48": 4,
  "g2-standard-96": 8,
  "g4-standard-96": 2,
  "g4-standard-192": 4,
  "g4-standard-384": 8,
};

/** The result is the same for two machine types that take the same `accelerators`. */
export function gpuSlotsOf(pool: Values): string {
  const [type, series] = [typeOf(pool), seriesOf(pool)];
  if (/^g\d/.test(series)) return `${series} × ${GPUS[type] ?? 1}`;
  return /^a\d/.test(series) ? type : series;
}

/** The number of nodes of a TPU slice, if the pool has a topology. */
export function sliceHostsOf(pool: Values): number | undefined {
  const [topology, perHost] = [textOf(pool("placementPolicy.tpuTopology")), /-(\d+)t$/.exec(typeOf(pool))?.[1]];
  if (!perHost || !/^\d+(x\d+)+$/.test(topology)) return undefined;
  return Math.ceil(topology.split("x").reduce((chips, side) => chips * Number(side), 1) / Number(perHost));
}

/** Flex-start and queued pools get nodes only when pods ask for them. */
export const startsEmpty = (pool: Values): boolean =>
  pool("config.flexStart") === true || pool("queuedProvisioning.enabled") === true;

/** The size that GKE creates the pool with, where GKE accepts no other size. */
export const forcedSizeOf = (pool: Values): number | undefined => (startsEmpty(pool) ? 0 : sliceHostsOf(pool));
