import assert from "node:assert/strict";
import { join } from "node:path";
import { createMemoryKeyValues } from "../../../infra/local/memory-store.ts";
import { readAllRollouts } from "../../../shared/store/rollouts.ts";
import { count, duration, type Figure, median, repeat } from "../figures.ts";
import { clusterNames, range } from "../fleet.ts";
import { install } from "../installed.ts";
import type { Lab } from "../lab.ts";
import { rollOut } from "../rollout.ts";
import { startSimulator } from "../simulator.ts";

const RUNS = 3;
const FEW = 10;

type Usage = { cpuMs: number; peakMib: number };

const typical = (runs: Usage[]): Usage => ({
  cpuMs: median(runs.map(({ cpuMs }) => cpuMs)),
  peakMib: median(runs.map(({ peakMib }) => peakMib)),
});

/** One real rollout is played to its end. The others are copies of all its records under other ids. */
export async function oldRollouts(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  const [size, many, memory] = [lab.scaled(1000), lab.scaled(1000), createMemoryKeyValues()];
  const { world } = await rollOut({ size, maxConcurrent: "100%", data: memory });
  await world.settle();
  const simulator = own(await startSimulator());
  await simulator.ask(
    "load",
    clusterNames("fleet-project", size).map((name) => world.live(name)),
  );
  const { embedded, gker, startConsole } = await install(lab, own, join(lab.folder, "old"), memory, simulator);
  const rollouts = await readAllRollouts(world.store, 0);
  const { id = "" } = rollouts.at(-1)?.value ?? {};
  const records = [...memory.scan("rollouts ")].filter(({ key }) => key.includes(`/${id}`));
  assert.equal(records.length, size + 1);
  let stored = rollouts.length;

  async function after(total: number) {
    for (const index of range(total).slice(stored)) {
      const copy = (text: string) => text.replaceAll(id, String(index).padStart(id.length, "0"));
      embedded.data.write(() => records.forEach(({ key, value }) => embedded.data.put(copy(key), copy(value))));
    }
    stored = total;
    const lists = await repeat(RUNS, () => gker(["rollout", "list"]));
    assert.equal(lists[0]?.stdout.trim().split("\n").length, total + 1);
    const consoles = await repeat(RUNS, async () => {
      const served = own(await startConsole());
      await served.loaded();
      assert.equal((await served.call("rollouts")).page?.rollouts.length, total);
      const usage = served.usage();
      await served.close();
      return usage;
    });
    return { list: typical(lists), console: typical(consoles) };
  }

  const [few, all] = [await after(FEW), await after(many)];
  function figure(what: string, side: keyof typeof few): Figure {
    const [cpu, peak] = [all[side].cpuMs / few[side].cpuMs, all[side].peakMib / few[side].peakMib];
    return {
      work: `${what} after ${count(many)} rollouts of ${count(size)} clusters: CPU time and peak memory`,
      ours: `${duration(all[side].cpuMs)} and ${count(all[side].peakMib)} MiB, ${cpu.toFixed(2)} and ${peak.toFixed(2)} times those after ${FEW}`,
      target: "within 2 times",
      met: cpu <= 2 && peak <= 2,
    };
  }
  return [figure("`gker rollout list`", "list"), figure("The console", "console")];
}
