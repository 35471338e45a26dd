import { resourcesOf } from "../../shared/api/core/names.ts";
import { count, fleetResource, kindOf } from "../../shared/api/core/vocabulary.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { fleetObjectsIn, loadManifests } from "../session/manifests.ts";
import { printResult } from "../render/data.ts";

export async function validate(context: Context, args: Args): Promise<number> {
  const manifests = await loadManifests(context, args);
  const { documents, strategies, rules } = manifests;
  const clusters = documents.filter(({ resource }) => kindOf(resource) === "Cluster").length;
  const objects = fleetObjectsIn(manifests).map(({ kind, object }) => fleetResource(kind, object.name));
  const others = [
    strategies.length > 0 && count(strategies.length, "rollout strategy", "rollout strategies"),
    rules.length > 0 && count(rules.length, "rule"),
  ].filter(Boolean);
  const more = others.length > 0 ? `, with ${others.join(" and ")}` : "";
  await printResult(
    context,
    args,
    [...objects, ...resourcesOf(documents)].map((resource) => ({ resource, result: "valid" })),
    [`Valid: ${count(clusters, "cluster")} and ${count(documents.length - clusters, "node pool")}${more}.`],
  );
  return EXIT.done;
}
