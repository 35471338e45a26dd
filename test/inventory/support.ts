import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readInventory } from "../../shared/api/inventory/inventory.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import type { Entry } from "../../shared/fleet/inventory/entry.ts";
import { readManifests } from "../../shared/manifests/read.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { shortName } from "../../shared/spec/names.ts";
import { simulatedGke } from "../support/simulated-gke.ts";
import type { World } from "../support/world.ts";

export const RULES_FOLDER = join(import.meta.dirname, "../../examples/rules");

export const exampleRules = () =>
  readManifests(
    readdirSync(RULES_FOLDER).map((file) => ({ file, text: readFileSync(join(RULES_FOLDER, file), "utf8") })),
  );

export const rule = (name: string, require: string, more: object = {}) => ({
  apiVersion: "gke-reconciler/v1",
  kind: "Rule",
  metadata: { name },
  spec: { kind: "Cluster", require, ...more },
});

export const inventoryOf = (world: World, more = {}) =>
  readInventory({ gke: simulatedGke(world.sim, "rest"), store: world.store, clock: world.ports.clock, ...more });

/** `shop/web: high EndOfSupport 1.33`. */
export const findingsIn = (entries: Entry[], only?: string) =>
  entries.flatMap(({ resource, findings }) =>
    findings
      .filter(({ kind }) => !only || kind === only)
      .map(({ severity, kind, id }) => `${shortName(resource)}: ${severity} ${kind} ${id}`),
  );

/** The inventory of one saved cluster, by the example rules. */
export const judgedByExamples = (live: JsonObject) =>
  readInventory({
    gke: savedGke({ location: "us-central1", ...live, name: "shop", selfLink: undefined }, { project: "acme" }),
    clock: Date,
    projects: ["acme"],
    rules: exampleRules().rules,
  });

export const brokenRules = (entries: Entry[]) =>
  [
    ...new Set(entries.flatMap(({ findings }) => findings.filter(({ kind }) => kind === "Rule").map(({ id }) => id))),
  ].sort();
