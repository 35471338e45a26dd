import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { toManifest } from "../../../shared/spec/document.ts";
import { shortName } from "../../../shared/spec/names.ts";
import { SWEEP } from "../../../shared/store/kinds.ts";
import { readValue } from "../../../shared/store/records.ts";
import { envelopesIn } from "../../support/store.ts";
import { push } from "../deployment.ts";
import { barsOf, count, duration, type Figure, median, repeat } from "../figures.ts";
import { documentsOf } from "../fleet.ts";
import type { Lab } from "../lab.ts";
import { runCommand, succeeded, usageOf } from "../processes.ts";

const WARM_UPS = 5;
const RUNS = 5;

/** Runs a check, and adds the calls that GKE saw in the project meanwhile. */
async function counted(lab: Lab, project: string, check: () => Promise<{ cpuMs: number }>) {
  const simulator = await lab.simulator();
  await simulator.ask("clearCalls");
  const { cpuMs } = await check();
  return { cpuMs, calls: (await simulator.ask("calls", project)).length };
}

const summarise = (runs: { cpuMs: number; calls: number }[]) => ({
  cpuMs: median(runs.map(({ cpuMs }) => cpuMs)),
  calls: Math.max(...runs.map(({ calls }) => calls)),
});

async function warmSweep(lab: Lab) {
  const { project, clusters } = await lab.ourFleet();
  const { sweep, store } = await lab.deployment();
  const before = await envelopesIn(store, "state", `projects/${project}/`);
  const runs = await repeat(WARM_UPS + RUNS, () =>
    counted(lab, project, async () => {
      const started = usageOf(sweep.pid).cpuMs;
      await push(sweep, { project });
      return { cpuMs: usageOf(sweep.pid).cpuMs - started };
    }),
  );
  assert.partialDeepStrictEqual(await readValue(store, SWEEP, project), { clusters: clusters.length });
  const after = await envelopesIn(store, "state", `projects/${project}/`);
  const written = after.filter(({ version }, index) => version !== before[index]?.version).length;
  return { ...summarise(runs.slice(WARM_UPS)), written };
}

async function coldPlan(lab: Lab) {
  const { project, clusters } = await lab.ourFleet();
  const cwd = join(lab.folder, "manifests");
  mkdirSync(cwd);
  for (const cluster of clusters) {
    const texts = documentsOf(cluster).map((document) => stringify(toManifest(document)));
    writeFileSync(join(cwd, `${shortName(cluster)}.yaml`), texts.join("---\n"));
  }
  const argv = [process.execPath, lab.gker(), "plan", "-f", ".", "--detailed-exitcode"];
  const env = { GKER_GKE_EMULATOR_HOST: (await lab.simulator()).grpc, METADATA_SERVER_DETECTION: "none" };
  return summarise(
    await repeat(RUNS, () => counted(lab, project, () => runCommand({ argv, cwd, env }).then(succeeded))),
  );
}

export async function drift(lab: Lab): Promise<Figure[]> {
  const { project, tofu } = await lab.peerFleet();
  const peer = await counted(lab, project, () => tofu("plan", "-detailed-exitcode").then(succeeded));
  const { clusters } = await lab.ourFleet();
  const sweep = await warmSweep(lab);
  const plan = await coldPlan(lab);
  const cpu = (name: string, { cpuMs }: { cpuMs: number }, factor: number) => ({
    work: `The same: CPU time of ${name}`,
    peer: duration(peer.cpuMs),
    // Rounded down, so that a near miss does not read as the target.
    ours: `${duration(cpuMs)}, ${count(Math.floor(peer.cpuMs / cpuMs))} times less`,
    target: `${factor} times less`,
    met: cpuMs * factor <= peer.cpuMs,
  });
  const calls = Math.max(sweep.calls, plan.calls);
  return [
    {
      work: `Drift check of ${clusters.length} clusters with 3 pools each: API calls`,
      peer: count(peer.calls),
      ours: `${calls}, with ${sweep.written} cluster records written`,
      target: "1, with no write or lease per cluster",
      met: calls === 1 && sweep.written === 0,
      bars: barsOf(
        `Drift check of ${clusters.length} clusters with 3 pools each: API calls`,
        count,
        ["peer", "tofu plan", peer.calls],
        ["ours", "sweep or gker plan", calls],
      ),
    },
    {
      ...cpu("a warm sweep", sweep, 100),
      bars: barsOf(
        "The same check: CPU time",
        duration,
        ["peer", "tofu plan", peer.cpuMs],
        ["ours", "cold gker plan", plan.cpuMs],
        ["ours", "warm sweep", sweep.cpuMs],
      ),
    },
    cpu("a cold `gker plan`", plan, 30),
  ];
}
