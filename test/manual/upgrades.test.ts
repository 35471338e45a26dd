import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { follow, type Meanwhile, readPage, sectionsOf, terminalOn } from "./transcript.ts";
import { createWorld } from "../support/world.ts";

const MEANWHILE: Meanwhile = {
  "The template's version becomes 1.35.": (_world, _section, { cwd, save }) =>
    save("fleet.yaml", readFileSync(join(cwd, "fleet.yaml"), "utf8").replace('"1.34"', '"1.35"')),
  "The canary's errors rise.": ({ sim }) => sim.setMetric('cluster="try"', 2),
  "The errors end, and come back once the canary's pool is upgraded.": (world) => {
    const { metrics } = world.ports;
    world.ports.metrics = {
      query(...asked) {
        world.sim.setMetric('cluster="try"', world.live("try/web").version.startsWith("1.35") ? 2 : 0);
        return metrics!.query(...asked);
      },
    };
  },
};

test("the manual's upgrade that fails twice does what the page says", async () => {
  const world = createWorld();
  await follow(
    sectionsOf(readPage("rollouts.md")).get("Example: an upgrade that fails twice")!,
    world,
    terminalOn(world),
    MEANWHILE,
  );
  const minors = ["try", "shop"].map((name) => [
    world.live(name).currentMasterVersion,
    world.live(`${name}/web`).version,
  ]);
  expect(minors.flat().map((version) => version.slice(0, 4))).toEqual(["1.35", "1.34", "1.34", "1.34"]);
  expect(world.accepted().filter((call) => call.includes("shop"))).toEqual(["CreateCluster shop"]);
});
