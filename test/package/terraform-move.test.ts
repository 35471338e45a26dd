import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPeer, peerMissing } from "../bench/peer.ts";
import { succeeded } from "../bench/processes.ts";
import { startSimulator } from "../bench/simulator.ts";
import { worldShell } from "../cli/world-shell.ts";
import { closedAfterTest, temporaryFolder } from "../contract/support.ts";
import { commandsIn } from "../manual/transcript.ts";

const EU = "projects/acme/locations/us-central1-a/clusters/eu";

test("the move from Terraform, by the migration page's commands, leaves it nothing and writes nothing to GKE", {
  timeout: 600_000,
}, async ({ skip }) => {
  if (peerMissing) skip(peerMissing);
  const simulator = closedAfterTest(await startSimulator({ isolate: true, switches: { reorderLists: false } }));
  const folder = temporaryFolder();
  cpSync(join(import.meta.dirname, "terraform-move"), folder, { recursive: true });
  const peer = await openPeer(simulator, folder, {});
  const tofu = async (...args: string[]) => succeeded(await peer(...args)).stdout;
  await tofu("apply", "-auto-approve");
  expect((await tofu("state", "list")).trim().split("\n")).toHaveLength(6);
  await simulator.ask("clearCalls");

  // The provider's simulator is cut off from this process, so the reconciler works on a copy of it.
  const state = await simulator.ask("snapshot");
  const { gker, save, world } = worldShell({ start: Date.now(), simulator: { state }, cwd: folder });
  const printed = new Map<string, string>();
  async function run(program: string, args: string[]) {
    if (program === "terraform") return tofu(...args);
    if (program === "rm") return String(args.map((file) => rmSync(join(folder, file))));
    const { code, out, err } = await gker(args);
    expect({ program, code, warnings: err.match(/.*warning.*/g) }, out + err).toEqual({
      program: "gker",
      code: 0,
      warnings: null,
    });
    return out;
  }
  for (const command of commandsIn("moving-in.md", /Config Connector|Rehearse/)) {
    const [line = "", file] = command.replace(/ +#.*/, "").split(" > ");
    const [program = "", ...args] = line.split(" ");
    const out = await run(program, args);
    printed.set(file ?? `${program} ${args[0]}`, out);
    if (file) save(file, out);
  }

  expect(printed.get("gker plan")).toMatch(/and no call to GKE\./);
  expect(printed.get("terraform plan")).toMatch(/0 to add, 0 to change, 0 to destroy/);
  expect(await tofu("state", "list")).toBe("");
  expect((await simulator.ask("calls", "acme")).filter(({ write }) => write)).toEqual([]);
  expect(await simulator.ask("peek", EU)).toMatchObject({ status: "RUNNING", nodePools: [{}, {}] });
  await world.expectQuiet();
  expect(world.writes()).toEqual([]);
  expect(Object.values(await world.phases())).toEqual(Array(6).fill("Synced"));

  const specs = Object.fromEntries(
    (await gker("export eu -o json")).json().map(({ metadata, spec }) => [metadata.name, spec]),
  );
  expect(specs).toEqual({
    eu: {
      version: "1.34",
      releaseChannel: { channel: "REGULAR" },
      resourceLabels: { team: "shop" },
      workloadIdentityConfig: { workloadPool: "acme.svc.id.goog" },
    },
    web: { nodeCount: 2, config: { machineType: "e2-standard-2", spot: false } },
    batch: {
      autoscaling: { enabled: true, minNodeCount: 0, maxNodeCount: 5 },
      config: {
        machineType: "e2-standard-2",
        spot: true,
        taints: [{ key: "only", value: "batch", effect: "NO_SCHEDULE" }],
      },
    },
  });
});
