/** What the team chose, by a plan against an empty state: that has their values, and none of GKE's. */
import { getAt, isObject, type Json, type JsonObject, listOf, objectOf } from "../../spec/json.ts";
import { words } from "../translation/rules.ts";
import { isMark, REPEATED, SENSITIVE, UNKNOWN } from "./withheld.ts";

/** One block of a resource, as each input shows it. */
export interface Block {
  name: string;
  planned: JsonObject;
  unknown: JsonObject;
  /** None in a dynamic block. */
  expressions: JsonObject | undefined;
  /** None without a state. Where there is a state, its values count, since they are known and are what runs. */
  state: JsonObject | undefined;
  isComputedElsewhere(expression: Json | undefined): boolean;
}

/** What the provider fills in besides `false`, by block. It is left out unless the code names it. */
const PROVIDER_DEFAULTS: Record<string, JsonObject> = {
  "": { enable_intranode_visibility: true, enable_shielded_nodes: true, network: "default" },
  node_config: {},
  ip_allocation_policy: { stack_type: "IPV4" },
};

/** Attributes that name other resources. In a dynamic block, any other unknown value is one that GKE will choose. */
const REFERRING = new Set(
  words(`aggregation_ca boot_disk_kms_key cidr_blocks cluster_ca control_plane_disk_encryption_key dataset_id etcd_api_ca
    etcd_peer_ca gkeops_etcd_backup_encryption_key key_name node_group pod_range_names policy_name
    private_endpoint_subnetwork project resource_labels resource_manager_tags security_group service_account
    service_account_signing_keys service_account_verification_keys storage_pools tags topic workload_pool`),
);

/** GKE chooses these even within a repeated block. */
const COMPUTED_IN_LISTS = ["gpu_driver_installation_config", "max_pods_per_node"];

/** The state has the version that runs, and a size that may be from before the last resize. */
const FROM_CODE = ["version", "node_version", "node_count"];

const isBlocks = (value: Json | undefined): boolean => Array.isArray(value) && value.some(isObject);

/** An attribute whose expression gives null is unknown too, so it counts only if that expression reaches another resource. */
function isConfigured(block: Block, key: string): boolean {
  if (REPEATED.has(block.name)) return !COMPUTED_IN_LISTS.includes(key);
  if (!block.expressions) return REFERRING.has(key);
  return block.isComputedElsewhere(block.expressions[key]);
}

function isProviderDefault({ name, expressions }: Block, key: string, value: Json): boolean {
  const defaults = PROVIDER_DEFAULTS[name];
  return defaults !== undefined && !expressions?.[key] && (value === false || value === defaults[key]);
}

/** `[]` is also how a block that nobody wrote shows. */
const isUnset = ({ expressions }: Block, key: string, value: Json): boolean =>
  value === null || (Array.isArray(value) && value.length === 0 && key !== "enable_components" && !expressions?.[key]);

/** The members of one of a block's lists of blocks. A dynamic one among them hides which expressions are whose. */
export function innerBlocks(block: Block, key: string): Block[] {
  const [planned, written] = [listOf(block.planned[key]), listOf(block.expressions?.[key])];
  return planned.map((member, index) => ({
    ...block,
    name: key,
    planned: objectOf(member),
    unknown: objectOf(listOf(block.unknown[key])[index]),
    expressions: written.length === planned.length ? objectOf(written[index]) : undefined,
    state: block.state && objectOf(listOf(block.state[key])[index]),
  }));
}

function fromBlocks(block: Block, key: string): Json | undefined {
  const held = block.state?.[key];
  // A set has another order in the state, so its members cannot be paired.
  if (block.state && (REPEATED.has(key) || !isBlocks(held))) return held;
  return innerBlocks(block, key).map(configuredIn);
}

/** The keys that the team wrote, without those that GKE added to the map. */
function fromMap({ state, unknown }: Block, key: string, planned: JsonObject): Json | undefined {
  if (isMark(state?.[key])) return state?.[key];
  const entries = Object.keys({ ...planned, ...objectOf(unknown[key]) }).map((name) => {
    const value = getAt(planned, [name]) ?? (getAt(unknown[key], [name]) === true ? UNKNOWN : undefined);
    return [name, state && value !== SENSITIVE ? getAt(state[key], [name]) : value] as const;
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function configuredValue(block: Block, key: string): Json | undefined {
  const { planned, unknown, state } = block;
  const value = planned[key] ?? null;
  if (unknown[key] === true) return isConfigured(block, key) ? (state ? state[key] : UNKNOWN) : undefined;
  if (isUnset(block, key, value) || isProviderDefault(block, key, value)) return undefined;
  if (isBlocks(value)) return fromBlocks(block, key);
  if (isObject(value)) return fromMap(block, key, value);
  if (value === "" || value === SENSITIVE || FROM_CODE.includes(key)) return value;
  if (state) return state[key];
  return listOf(unknown[key]).includes(true) ? UNKNOWN : value;
}

export function configuredIn(block: Block): JsonObject {
  const keys = Object.keys({ ...block.planned, ...block.unknown });
  const entries = keys.map((key) => [key, configuredValue(block, key)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
