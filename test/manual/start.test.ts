import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, MINUTE } from "../support/world.ts";
import { blocks, edit, follow, type Meanwhile, readPage, sectionsOf, terminalOn } from "./transcript.ts";

const TEMPLATES = "fleet/clusters/templates.yaml";
const API = "projects/acme-prod-us/locations/us-central1/clusters/api-prod";
const DEV = "projects/acme-dev/locations/us-east1/clusters/shop-dev";

const MEANWHILE: Meanwhile = {
  [`In ${TEMPLATES}, change the version from "1.34" to "1.35".`]: (_world, _section, terminal) =>
    edit(terminal, TEMPLATES, 'version: "1.34"', 'version: "1.35"'),
  [`In ${TEMPLATES}, change the version back to "1.34".`]: (_world, _section, terminal) =>
    edit(terminal, TEMPLATES, 'version: "1.35"', 'version: "1.34"'),
  "Wait a few seconds.": (world) => world.advance(10 * MINUTE),
  "Add those lines.": (_world, section, terminal) =>
    edit(terminal, "fleet/clusters/acme-prod-us.yaml", /name: api-prod.*\n/, `$&${blocks(section, "yaml")[0]}`),
};

test("a new user's first fleet is upgraded, keeps an emergency resize, and goes back", async () => {
  const world = createWorld();
  const terminal = terminalOn(world);
  cpSync(new URL("../../examples/fleet", import.meta.url), join(terminal.cwd, "fleet"), { recursive: true });
  await follow(sectionsOf(readPage("start.md")).get("A first fleet")!, world, terminal, MEANWHILE);

  expect(world.live(`${API}/nodePools/system`).initialNodeCount).toBe(5);
  expect(world.accepted().filter((call) => call.includes("api-prod"))).toEqual(["CreateCluster api-prod"]);
  const { currentMasterVersion, nodePools } = world.live(DEV);
  const versions = [currentMasterVersion, ...nodePools.map(({ version }) => version)];
  expect(versions.map((version) => version.slice(0, 4))).toEqual(["1.35", "1.34", "1.34"]);
});
