/** What the rows share. Each part is made when a row first asks for it. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Own } from "../../infra/local/transport.ts";
import { deploy } from "./deployment.ts";
import { clusterNames, terraformOf } from "./fleet.ts";
import { openPeer } from "./peer.ts";
import { succeeded } from "./processes.ts";
import { startSimulator } from "./simulator.ts";

export const ROOT = resolve(import.meta.dirname, "../..");

function lazy<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** Things to close, the last one first. */
export function createScope() {
  const owned: { close(): Promise<void> }[] = [];
  const own: Own = (thing) => (owned.unshift(thing), thing);
  async function close() {
    for (const thing of owned.splice(0)) await thing.close();
  }
  return { own, close };
}

/** `scale` shrinks every fleet, for working on the benchmark itself. */
export function createLab(scale: number) {
  const { own, close } = createScope();
  const folder = mkdtempSync(join(tmpdir(), "gker-bench-"));
  own({ close: async () => rmSync(folder, { recursive: true, force: true }) });
  const scaled = (count: number) => Math.ceil(count * scale);

  /** The checkout's packages are the versions that an installation gets, and need no network. */
  const bundle = lazy(() => {
    const target = join(folder, "functions");
    execFileSync("npm", ["run", "bundle", "--", target], { cwd: ROOT, stdio: "pipe" });
    symlinkSync(join(ROOT, "node_modules"), join(target, "node_modules"));
    return target;
  });
  const gker = lazy(() => {
    execFileSync("npm", ["run", "build"], { cwd: ROOT, stdio: "pipe" });
    return join(ROOT, "dist/cli/main.js");
  });

  const simulator = lazy(async () => own(await startSimulator()));
  const projects = ["our-fleet", "our-slow", "our-halt", "our-warm-up"];
  const deployment = lazy(async () => deploy({ bundle: bundle(), simulator: await simulator(), projects, own }));

  const ourFleet = lazy(async () => {
    const [project, { apply, quiet }] = ["our-fleet", await deployment()];
    const clusters = clusterNames(project, scaled(100));
    // One at a time: in the emulator, transactions on different clusters' pools abort each other.
    for (const cluster of clusters) await apply(cluster);
    await quiet(project);
    return { project, clusters, calls: await (await simulator()).ask("calls", project) };
  });

  const peerFleet = lazy(async () => {
    const [project, gke] = ["peer-fleet", await simulator()];
    const tofu = await openPeer(gke, join(folder, project), terraformOf(clusterNames(project, scaled(100))));
    succeeded(await tofu("apply", "-auto-approve"));
    return { project, tofu, calls: await gke.ask("calls", project) };
  });

  return { own, folder, scaled, bundle, gker, simulator, deployment, ourFleet, peerFleet, close };
}

export type Lab = ReturnType<typeof createLab>;
