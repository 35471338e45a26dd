import assert from "node:assert/strict";
import { createServer } from "node:http";
import { join } from "node:path";
import { listen } from "../../../infra/local/loopback.ts";
import { NODE_OPTIONS } from "../deployment.ts";
import { count, duration, type Figure, median, repeat } from "../figures.ts";
import { listPage } from "../kubernetes-objects.ts";
import { type Lab, ROOT } from "../lab.ts";
import { runCommand, succeeded } from "../processes.ts";

const PODS_PER_NODE = 30;
const FUNCTION_MIB = 512;

export async function workloads(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  async function measure(nodes: number) {
    const server = createServer((request, response) => response.end(listPage(request.url ?? "", nodes, PODS_PER_NODE)));
    const { port } = own(await listen(server));
    const argv = [process.execPath, join(ROOT, "test/bench/workloads-pass.ts")];
    const env = { GKER_KUBERNETES_EMULATOR_HOST: `127.0.0.1:${port}`, METADATA_SERVER_DETECTION: "none", NODE_OPTIONS };
    const { stdout } = await runCommand({ argv: [...argv, String(nodes)], cwd: ROOT, env }).then(succeeded);
    const result = JSON.parse(stdout);
    assert.equal(result.reason, "WouldStrandPods", stdout);
    return { ...result, each: (1000 * result.cpuMs) / (nodes * PODS_PER_NODE) };
  }
  const nodes = lab.scaled(5000);
  const small = median((await repeat(3, () => measure(nodes / 10))).map(({ each }) => each));
  const large = await measure(nodes);
  return [
    {
      work: `A pass that checks a replacement against ${count(nodes * PODS_PER_NODE)} pods on ${count(nodes)} nodes: peak memory`,
      ours: `${count(large.peakMib)} MiB, in ${duration(large.cpuMs)} of CPU`,
      target: `within the function's ${FUNCTION_MIB} MiB`,
      met: large.peakMib < FUNCTION_MIB,
    },
    {
      work: "The same: CPU time per pod, at a tenth of that size and at all of it",
      ours: `${count(small)} and ${count(large.each)} µs, ${(large.each / small).toFixed(2)} times`,
      target: "within 1.5 times",
      met: large.each <= 1.5 * small,
    },
  ];
}
