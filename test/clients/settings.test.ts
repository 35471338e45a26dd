import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLUSTERS } from "./settings.ts";

test("docs/dev/simulator.md says how many settings are compared with the provider", () => {
  const resources = Object.values(CLUSTERS).flatMap((cluster) => [cluster, ...Object.values(cluster.pools ?? {})]);
  const changed = new Set(resources.flatMap(({ changes = {} }) => Object.keys(changes)));
  const all = new Set([...changed, ...resources.flatMap(({ fixed = {} }) => Object.keys(fixed))]);
  expect(readFileSync(join(import.meta.dirname, "../../docs/dev/simulator.md"), "utf8")).toContain(
    `| ${all.size} settings at creation, and a change of ${changed.size} of them |`,
  );
});
