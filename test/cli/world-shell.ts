import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { simulatedGke } from "../support/simulated-gke.ts";
import { createWorld, type WorldOptions } from "../support/world.ts";
import { close, shell } from "./shell.ts";

/** The command line on the real handlers and the simulator, with a virtual clock. A poll takes at least `poll`. */
export function worldShell({ poll = 0, cwd, ...options }: WorldOptions & { poll?: number; cwd?: string } = {}) {
  const world = createWorld(options);
  const tools = shell(
    {
      clock: world.ports.clock,
      sleep: (time) => world.advance(Math.max(time, poll)),
      connect: async () => ({ store: world.store, queue: world.ports.queue, close }),
      connectGke: async () => ({ gke: simulatedGke(world.sim, "rest"), close }),
    },
    cwd,
  );
  mkdirSync(join(tools.cwd, ".gker"));
  /** Applies, and waits until all that can be done is. */
  async function given(...manifests: object[]) {
    const { code, err } = await tools.feed("apply", ...manifests);
    if (code !== 0) throw new Error(err);
    await world.settle();
    await world.advance(60_000);
  }
  return { ...tools, world, given };
}
