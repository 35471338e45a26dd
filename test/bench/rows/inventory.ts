import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { connectGke } from "../../../shared/gcp/connect.ts";
import { toManifest } from "../../../shared/spec/document.ts";
import { createAdopter } from "../adopted.ts";
import { count, duration, type Figure, median, repeat } from "../figures.ts";
import { clusterNames, documentsOf } from "../fleet.ts";
import { type Lab, ROOT } from "../lab.ts";
import { runCommand, succeeded } from "../processes.ts";

const PROJECT = "our-inventory";
const RUNS = 3;

export async function inventory(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  const simulator = await lab.simulator();
  const clusters = clusterNames(PROJECT, lab.scaled(1000));
  const { liveCopy } = await createAdopter(simulator, own(connectGke({ gke: simulator.grpc })).gke);
  await simulator.ask("load", clusters.map(liveCopy));
  const cwd = join(lab.folder, "inventory");
  mkdirSync(cwd);
  const manifests = clusters.flatMap(documentsOf).map((document) => stringify(toManifest(document)));
  writeFileSync(join(cwd, "fleet.yaml"), manifests.join("---\n"));
  const env = {
    GKER_GKE_EMULATOR_HOST: simulator.grpc,
    GKER_RECOMMENDER_EMULATOR_HOST: simulator.rest,
    GKER_LOGGING_EMULATOR_HOST: simulator.rest,
    METADATA_SERVER_DETECTION: "none",
  };
  const gker = (...args: string[]) =>
    runCommand({ argv: [process.execPath, lab.gker(), ...args], cwd, env }).then(succeeded);

  const runs = await repeat(RUNS, async () => {
    const plan = await gker("plan", "-f", "fleet.yaml", "--detailed-exitcode");
    await simulator.ask("clearCalls");
    const listed = await gker("inventory", "--project", PROJECT, "-f", join(ROOT, "examples/rules"));
    assert.match(
      listed.stdout,
      new RegExp(`${clusters.length} clusters and ${3 * clusters.length} node pools.* Findings: [^.]*\\.\\n$`),
    );
    return { plan: plan.cpuMs, listed: listed.cpuMs, calls: (await simulator.ask("calls", PROJECT)).length };
  });
  const [plan, listed] = [median(runs.map((run) => run.plan)), median(runs.map((run) => run.listed))];
  return [
    {
      work: `\`gker inventory\` of ${count(clusters.length)} clusters with fifteen rules: CPU time`,
      ours: `${duration(listed)}, ${(listed / plan).toFixed(2)} times the ${duration(plan)} of a cold plan, in ${runs[0]?.calls} calls to GKE`,
      target: "under 2 times",
      met: listed < 2 * plan,
    },
  ];
}
