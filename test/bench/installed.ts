/** The packaged `gker`, on a local stack's folder that the benchmark has filled, with a simulator in another process. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { claimFolder } from "../../infra/local/claim.ts";
import { openEmbedded } from "../../infra/local/embedded.ts";
import type { KeyValues } from "../../infra/local/key-values.ts";
import type { Lab } from "./lab.ts";
import { peakMibOf, runCommand, TELL_PEAK, usageOf } from "./processes.ts";
import type { RemoteSimulator } from "./simulator.ts";

const ENV = { METADATA_SERVER_DETECTION: "none" };

/** To `gker` the stack seems to run, so it reads GKE over gRPC, as it does for a deployment. Nothing is reconciled. */
export async function install(lab: Lab, own: Lab["own"], cwd: string, from: KeyValues, simulator: RemoteSimulator) {
  const embedded = own(openEmbedded(`${cwd}/.gker`));
  const { data } = embedded;
  data.write(() => {
    for (const { key, value } of from.scan("")) data.put(key, value);
  });
  const { grpc: gke, rest } = simulator;
  const claim = own(await claimFolder(data, cwd, "embedded"));
  claim.announce({ gke, compute: rest, monitoring: rest, recommender: rest, kubernetes: rest, logging: rest });

  async function gker(args: string[], codes = [0]) {
    const env = { ...ENV, NODE_OPTIONS: TELL_PEAK };
    const finished = await runCommand({ argv: [process.execPath, lab.gker(), ...args], cwd, env });
    assert.ok(
      codes.includes(finished.code),
      `gker ${args.join(" ")}: ${finished.code}\n${finished.stderr.slice(-2000)}`,
    );
    return { ...finished, peakMib: peakMibOf(finished) };
  }

  async function startConsole() {
    const child = spawn(process.execPath, [lab.gker(), "ui"], { cwd, env: ENV, stdio: ["ignore", "pipe", "ignore"] });
    const ended = once(child, "exit");
    const url = new URL(String(await once(child.stdout, "data")).trim());
    async function call(page: string) {
      return JSON.parse(await (await fetch(new URL(`/api/${page}${url.search}`, url))).text());
    }
    return {
      url,
      call,
      usage: () => usageOf(child.pid),
      /** Until the store and the inventory have been read. */
      async loaded() {
        const giveUpAt = Date.now() + 120_000;
        while (!(await call("fleet")).page?.clusters[0].support?.date)
          assert.ok(Date.now() < giveUpAt, "The fleet page never showed an end of support");
      },
      async close() {
        child.kill("SIGKILL");
        await ended;
      },
    };
  }

  return { embedded, gker, startConsole };
}
