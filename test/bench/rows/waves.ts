import { MINUTE } from "../../support/world.ts";
import { count, type Figure } from "../figures.ts";
import type { Lab } from "../lab.ts";
import { OPERATION, rollOut, WAVE_NAMES } from "../rollout.ts";

/** At 10%, a wave is ten operations long. */
const IDEAL = WAVE_NAMES.length * 10 * OPERATION;

const inTenths = (size: number) => rollOut({ size, maxConcurrent: "10%" });

export async function waves(lab: Lab): Promise<Figure[]> {
  // With fewer than 100 clusters, 10% of the first wave is less than one.
  const [small, large] = [await inTenths(100), await inTenths(lab.scaled(1000))];
  const ratio = large.tookMs / IDEAL;
  const apart = (what: "reads" | "writes") => Math.max(small[what] / large[what], large[what] / small[what]);
  const atSmall = (what: "reads" | "writes") => `${small[what].toFixed(1)} ${what}, ${apart(what).toFixed(2)} times`;
  return [
    {
      work: `Rollout to ${count(large.size)} clusters in three waves, 10% at once`,
      ours: `${(large.tookMs / MINUTE).toFixed(1)} min, ${ratio.toFixed(3)} times the ideal ${IDEAL / MINUTE} min`,
      target: "within 1.05 times",
      met: ratio >= 1 && ratio <= 1.05,
    },
    {
      work: "The same: Firestore reads and writes per cluster",
      ours: `${large.reads.toFixed(1)} reads and ${large.writes.toFixed(1)} writes`,
      target: "at most 120 and 30",
      met: large.reads <= 120 && large.writes <= 30,
    },
    {
      work: `The same at ${small.size} clusters`,
      ours: `${atSmall("reads")}; ${atSmall("writes")}`,
      target: "within 1.2 times",
      met: apart("reads") <= 1.2 && apart("writes") <= 1.2,
    },
  ];
}

export async function serial(lab: Lab): Promise<Figure[]> {
  const oneByOne = (size: number) => rollOut({ size: lab.scaled(size), withoutDriftChecks: true });
  const [small, large] = [await oneByOne(50), await oneByOne(500)];
  return [
    {
      work: `Rollout to ${small.size} and to ${large.size} clusters, one at a time: reads per cluster, less the drift checks`,
      ours: `${small.reads.toFixed(1)} and ${large.reads.toFixed(1)}, ${(large.reads / small.reads).toFixed(2)} times`,
      target: "within 1.5 times",
      met: large.reads <= 1.5 * small.reads,
    },
  ];
}

export async function rolloutCpu(lab: Lab): Promise<Figure[]> {
  // The first run only has the code compiled, which would count against the small fleet.
  await inTenths(200);
  const [small, large] = [await inTenths(200), await inTenths(lab.scaled(2000))];
  return [
    {
      work: `Rollout to ${small.size} and to ${count(large.size)} clusters, 10% at once: CPU time per cluster`,
      ours: `${small.cpuMs.toFixed(1)} and ${large.cpuMs.toFixed(1)} ms, ${(large.cpuMs / small.cpuMs).toFixed(2)} times`,
      target: "within 1.3 times",
      met: large.cpuMs <= 1.3 * small.cpuMs,
    },
  ];
}
