import { expect, test } from "vitest";
import { importDocuments, projectsToList, readLiveClusters } from "../../shared/api/specs/import.ts";
import type { Choice } from "../../shared/api/status/select.ts";
import { shortName } from "../../shared/spec/names.ts";
import { createWorld, doc, fullName } from "../support/world.ts";
import { byNames, refusalOf, valueOf } from "./support.ts";

test("a project is needed only for a choice that names none", async () => {
  expect(valueOf(await projectsToList(byNames("projects/acme", fullName("shop"))))).toEqual(["acme"]);
  expect(refusalOf(await projectsToList(byNames("shop")))).toEqual({ kind: "projectNeeded" });
  expect(valueOf(await projectsToList({ by: "all" }, async () => ["acme"]))).toEqual(["acme"]);
  expect(refusalOf(await projectsToList(byNames("projects/123")))).toMatchObject({ kind: "invalidProject" });
});

test("clusters are chosen by name, by project or by their labels in GKE", async () => {
  const world = createWorld();
  await world.given(
    doc("shop", { resourceLabels: { team: "shop" } }),
    doc("shop/web", { nodeCount: 1 }),
    doc("ads"),
    doc("ads/main", { nodeCount: 1 }),
  );
  const clusters = valueOf(await readLiveClusters(world.ports.gke, { by: "all" }, ["demo-project"]));
  const names = (choice: Choice) =>
    valueOf(importDocuments(clusters, choice)).map(({ resource }) => shortName(resource));

  expect(names(byNames("projects/demo-project"))).toEqual(["ads", "ads/main", "shop", "shop/web"]);
  expect(names(byNames("ads/main"))).toEqual(["ads/main"]);
  expect(names({ by: "labels", selector: [{ key: "team", values: ["shop"] }] })).toEqual(["shop", "shop/web"]);
  expect(names({ by: "all", location: "us-east1" })).toEqual([]);
});

test("a listing that lacks a zone is refused, unless the zone is outside the choice", async () => {
  const listClusters = async () => ({ ok: true as const, value: { clusters: [], missingZones: ["us-east1-b"] } });
  const gke = { ...createWorld().ports.gke, listClusters };
  const read = (location?: string) => readLiveClusters(gke, { by: "all", location }, ["acme"]);

  expect(refusalOf(await read())).toEqual({ kind: "zonesMissing", zones: ["us-east1-b"] });
  expect(valueOf(await read("europe-west1")).size).toBe(0);
});
