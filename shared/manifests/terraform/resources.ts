/** The clusters and pools of all Terraform files of an input, each with what its state and its code say. */
import { groupBy } from "../../spec/group-by.ts";
import { type JsonObject, listOf, objectOf, textOf, without } from "../../spec/json.ts";
import { DEFAULT_POOL, type Kind } from "../../spec/names.ts";
import type { Input } from "../objects/item.ts";
import { blockOf, formatAddress } from "./addresses.ts";
import { expressionsOf, sourcesOf } from "./configuration.ts";
import { type Block, configuredIn, innerBlocks } from "./configured.ts";
import type { Instance, TerraformFile } from "./formats.ts";

export interface Resource {
  file: string;
  address: string;
  kind: Kind;
  /** The resource's instance in the state, or else in the plan. A pool that is a block of its cluster has none. */
  instance?: Instance;
  names: Instance["names"];
  /** All that the state holds of the resource. */
  state?: JsonObject;
  /** What the team chose, if a plan against an empty state says. */
  configured?: JsonObject;
  /** A pool's cluster, where `names` does not tell it. */
  parent?: Resource;
}

type Found = { file: TerraformFile; instance: Instance; kind: Kind };

const foundIn = (file: TerraformFile): Found[] =>
  file.instances.flatMap((instance) => (instance.kind ? [{ file, instance, kind: instance.kind }] : []));

function warnOf({ warnings }: Input, { file, instance }: Found, message: string): void {
  warnings.push({ file: file.file, path: formatAddress(instance), message });
}

const NOT_CREATED = "left out: Terraform has yet to create it; apply that first, or declare it yourself";

/** Warns of what Terraform has left unfinished. False for what does not run under its address. */
function exists(input: Input, found: Found): boolean {
  const { deposed, unknown, tainted, pending } = found.instance;
  const say = (message: string): void => warnOf(input, found, message);
  if (deposed)
    say("left out: a deposed object, which Terraform has yet to destroy; finish that with `terraform apply`");
  else if (unknown) say(NOT_CREATED);
  else if (tainted)
    say(
      "it is tainted, so it may be half made, and Terraform's next apply replaces it; check it, then run `terraform untaint`",
    );
  else if (pending)
    say(`a change is pending, which would ${pending}; this is read as it runs now, so apply or revert that first`);
  return !deposed && !unknown;
}

/** Workspaces share their addresses, so the names must agree too. */
const isSame = ({ instance: planned }: Found, { instance: held }: Found): boolean =>
  (["name", "project", "location"] as const).every((key) => [undefined, held.names[key]].includes(planned.names[key]));

function blockFor({ file, instance }: Found, state: JsonObject | undefined): Block {
  const code = file.code ?? {};
  return {
    name: "",
    planned: instance.values,
    unknown: instance.unknown ?? {},
    expressions: expressionsOf(code, instance),
    state,
    isComputedElsewhere: (expression) => sourcesOf(code, instance, expression).length > 0,
  };
}

const mirrorOf = (state: JsonObject, name: string): JsonObject | undefined =>
  listOf(state.node_pool)
    .map(objectOf)
    .find((pool) => pool.name === name);

/** A cluster's node settings describe default-pool. In a state they copy whichever pool is first. */
function configuredCluster(block: Block): JsonObject {
  const { state, planned } = block;
  const pool = state && mirrorOf(state, DEFAULT_POOL);
  const values = configuredIn({ ...block, state: state && { ...state, node_config: pool?.node_config } });
  const hasDefaultPool = planned.remove_default_node_pool !== true && (!state || pool);
  return hasDefaultPool ? values : without(values, "node_config", "node_version", "initial_node_count");
}

/** The `node_pool` blocks that the team wrote, and that were not removed with the default pool. */
function inlinePools(parent: Resource, block: Block): Resource[] {
  return innerBlocks(block, "node_pool").flatMap((pool, index): Resource[] => {
    const name = textOf(pool.planned.name) || textOf(pool.state?.name);
    const state = block.state && mirrorOf(block.state, name);
    if ((block.state && !state) || (name === DEFAULT_POOL && block.planned.remove_default_node_pool === true))
      return [];
    const names = { ...parent.names, id: undefined, name: name || undefined };
    const address = `${parent.address}.node_pool[${index}]`;
    return [
      {
        file: parent.file,
        address,
        kind: "NodePool",
        names,
        state,
        configured: configuredIn({ ...pool, state }),
        parent,
      },
    ];
  });
}

function resourcesFrom(
  held: Found | undefined,
  planned: Found | undefined,
  { file, instance, kind }: Found,
): Resource[] {
  const state = held?.instance.values;
  const resource = { file: file.file, address: formatAddress(instance), kind, instance, names: instance.names, state };
  if (!planned) return [resource];
  const block = blockFor(planned, state);
  if (kind === "NodePool") return [{ ...resource, configured: configuredIn(block) }];
  const cluster = { ...resource, configured: configuredCluster(block) };
  return [cluster, ...inlinePools(cluster, block)];
}

/** Gives each pool whose `cluster` is not known yet the cluster that its code refers to, if only one can be meant. */
function linkPools(code: JsonObject, resources: Resource[]): void {
  const clusters = resources.flatMap((resource) =>
    resource.kind === "Cluster" && resource.instance ? [{ resource, address: resource.instance }] : [],
  );
  const byBlock = groupBy(clusters, ({ address }) => blockOf(address));
  for (const pool of resources) {
    const { instance } = pool;
    if (pool.kind !== "NodePool" || !instance || instance.names.cluster) continue;
    const all = sourcesOf(code, instance, expressionsOf(code, instance).cluster).flatMap(
      (block) => byBlock.get(block) ?? [],
    );
    const near = all.filter(({ address }) => `${instance.module}.`.startsWith(`${address.module}.`));
    const [only, second] = near.length > 0 ? near : all;
    if (!second) pool.parent = only?.resource;
  }
}

export function resourcesOf(input: Input, files: TerraformFile[]): Resource[] {
  const held = files
    .filter(({ code }) => !code)
    .flatMap(foundIn)
    .filter((found) => exists(input, found));
  const byAddress = groupBy(held, ({ instance }) => formatAddress(instance));
  const plans = new Map<Found, Found>();
  const fromCodeAlone = files.flatMap((file) => {
    if (!file.code) return [];
    const lacking = foundIn(file).filter((planned) => {
      const matches = (byAddress.get(formatAddress(planned.instance)) ?? []).filter((each) => isSame(planned, each));
      for (const match of matches) plans.set(match, planned);
      return matches.length === 0;
    });
    if (lacking.length < foundIn(file).length) {
      for (const planned of lacking) warnOf(input, planned, NOT_CREATED);
      return [];
    }
    const resources = lacking.flatMap((planned) => resourcesFrom(undefined, planned, planned));
    linkPools(file.code, resources);
    return resources;
  });
  return [...held.flatMap((found) => resourcesFrom(found, plans.get(found), found)), ...fromCodeAlone];
}
