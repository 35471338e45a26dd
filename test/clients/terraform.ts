/** One table of settings as the provider's configuration, and as the Crossplane manifests that say the same. */
import { isObject, type Json, type JsonObject, setAt } from "../../shared/spec/json.ts";
import { openPeer } from "../bench/peer.ts";
import { succeeded } from "../bench/processes.ts";
import type { RemoteSimulator } from "../bench/simulator.ts";
import { manifests } from "../support/world.ts";
import { CLUSTERS, PROJECT, type Resource } from "./settings.ts";

export type Stage = "created" | "changed";

/** Each cluster of the table, and its twin, which makes the changes backwards. */
export const STORIES = Object.entries(CLUSTERS).flatMap(([name, cluster]) => [
  { name, cluster, twin: false },
  ...(cluster.changes || cluster.pools ? [{ name: `${name}-back`, cluster, twin: true }] : []),
]);
export type Story = (typeof STORIES)[number];

function argumentsOf({ fixed = {}, changes = {} }: Resource, { twin }: Story, stage: Stage) {
  const current = Object.entries(changes).map(([path, [first, second, back = first]]) => {
    const values = twin ? { created: second, changed: back } : { created: first, changed: second };
    return [path, values[stage]] as const;
  });
  const all = [...Object.entries(fixed), ...current];
  return all.reduce<JsonObject>((block, [path, value]) => setAt(block, path, value), { project: PROJECT });
}

function resourcesOf(story: Story, stage: Stage) {
  const cluster = argumentsOf(story.cluster, story, stage);
  const pools = Object.entries(story.cluster.pools ?? {}).map(([name, pool]) => ({
    name,
    pool: argumentsOf(pool, story, stage),
  }));
  return { cluster, pools };
}

function configuration(stage: Stage) {
  const resource = STORIES.flatMap((story) => {
    const { cluster, pools } = resourcesOf(story, stage);
    const parent = `\${google_container_cluster.${story.name}.id}`;
    return [
      { google_container_cluster: { [story.name]: { name: story.name, ...cluster } } },
      ...pools.map(({ name, pool }) => ({
        google_container_node_pool: { [`${story.name}-${name}`]: { name, cluster: parent, ...pool } },
      })),
    ];
  });
  return JSON.stringify({ resource }, null, 2);
}

/**
 * Applies each stage with the provider. A snapshot holds the clusters, the writes of that stage alone, and the
 * files of a team that moves in.
 */
export async function runProvider(simulator: RemoteSimulator, folder: string) {
  async function apply(stage: Stage) {
    const tofu = await openPeer(simulator, folder, { "main.tf.json": configuration(stage) });
    await simulator.ask("clearCalls");
    succeeded(await tofu("apply", "-auto-approve", "-refresh=false", "-parallelism=30"));
    const snapshot = await simulator.ask("snapshot");
    const state = succeeded(await tofu("show", "-json")).stdout;
    succeeded(await tofu("plan", "-state=none.tfstate", "-out=code.plan"));
    return { ...snapshot, files: { state, code: succeeded(await tofu("show", "-json", "code.plan")).stdout } };
  }
  return { created: await apply("created"), changed: await apply("changed") };
}

function camelCased(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((member) => camelCased(member) ?? null);
  if (!isObject(value)) return value;
  const camel = (key: string) => key.replace(/_[a-z\d]|(?<=\d)[a-z]/g, (part) => part.replace("_", "").toUpperCase());
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [camel(key), camelCased(member)]));
}

/** Crossplane's fields are the provider's arguments in camel case, with a capital after each digit. */
export function documentsOf(story: Story, stage: Stage) {
  const { cluster, pools } = resourcesOf(story, stage);
  const manifest = (kind: string, name: string, values: JsonObject) =>
    JSON.stringify({
      apiVersion: "container.gcp.upbound.io/v1beta2",
      kind,
      metadata: { name },
      spec: { forProvider: camelCased(values) },
    });
  return manifests(
    manifest("Cluster", story.name, cluster),
    ...pools.map(({ name, pool }) => manifest("NodePool", name, { ...pool, clusterRef: { name: story.name } })),
  );
}
