/** Manifests of the kind RolloutStrategy. */
import type { NamedDocument } from "../../spec/document.ts";
import { kindOf } from "../../spec/names.ts";
import { selects, type Strategy, strategyResource } from "../../spec/strategy.ts";
import { checkStrategySpec } from "../../spec/validate-strategy.ts";
import { fail, type Item } from "../objects/item.ts";
import { isNative } from "./dialect.ts";
import { fleetObjectReader } from "./fleet-object.ts";

export const isStrategy = (item: Item): boolean => isNative(item) && item.kind === "RolloutStrategy";

/** The valid strategies. Two that select one cluster of the input are an error; `apply` also judges the stored ones. */
export function readStrategyManifests(items: Item[], documents: NamedDocument[]): Strategy[] {
  const readStrategy = fleetObjectReader("RolloutStrategy", checkStrategySpec);
  const clusters = documents.filter(
    ({ resource, document }) => kindOf(resource) === "Cluster" && document.state !== "absent",
  );
  const governors = new Map<string, string>();
  return items.flatMap((item) => {
    const strategy = readStrategy(item);
    if (!strategy) return [];
    const own = clusters.filter(({ document }) => selects(strategy.spec.selector, document.labels ?? {}));
    const shared = own.find(({ resource }) => governors.has(resource))?.resource;
    if (shared) {
      const message = `selects ${shared}, as ${governors.get(shared)} does; a cluster can have only one strategy`;
      return fail(item, ["spec", "selector"], message) ?? [];
    }
    for (const { resource } of own) governors.set(resource, strategyResource(strategy.name));
    return [strategy];
  });
}
