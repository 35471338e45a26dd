/** Raw state, and `terraform show -json` of a state or a plan, as one list of resources. */
import {
  getAt,
  type Json,
  type JsonObject,
  listOf,
  nestsDeeperThan,
  objectOf,
  sameJson,
  textOf,
} from "../../spec/json.ts";
import { LIMITS } from "../../spec/limits.ts";
import type { Kind } from "../../spec/names.ts";
import { type Address, formatAddress, isAddress } from "./addresses.ts";
import { FAULTS } from "./recognise.ts";
import { markFlagged, markPath } from "./withheld.ts";

const KINDS = new Map<string, Kind>([
  ["google_container_cluster", "Cluster"],
  ["google_container_node_pool", "NodePool"],
]);

/** One instance of a managed resource. Of any type but GKE's two, only the address is kept. */
export interface Instance extends Address {
  kind?: Kind;
  /** The instance's attributes, with the sensitive ones marked. */
  values: JsonObject;
  /** The attributes that name the resource. A manifest needs them even if they are sensitive. */
  names: Record<"id" | "name" | "project" | "location" | "cluster", string | undefined>;
  /** In a plan that would create the resource: `true` wherever a value is not known yet. */
  unknown?: JsonObject;
  tainted?: boolean;
  /** An old object that a replacement has yet to destroy. */
  deposed?: boolean;
  /** What a plan would do to the resource, in words. */
  pending?: string;
}

export interface TerraformFile {
  file: string;
  instances: Instance[];
  /** The root module's code, if this is a plan against an empty state. Its instances then hold what was configured. */
  code?: JsonObject;
}

class Malformed extends Error {}

const managedIn = (resources: Json | undefined): JsonObject[] =>
  listOf(resources)
    .map(objectOf)
    .filter(({ mode }) => mode === "managed");

function addressOf({ type, name }: JsonObject, module: Json | undefined, key: Json | undefined): Address {
  const index = typeof key === "string" || typeof key === "number" ? key : undefined;
  const address = { module: textOf(module), type: textOf(type), name: textOf(name), key: index };
  if (!isAddress(address)) throw new Malformed(FAULTS.malformed);
  return address;
}

function hasTooManyMembers(value: Json | undefined, depth: number): boolean {
  if (typeof value !== "object" || value === null || depth === 0) return false;
  const members = Object.values(value);
  return members.length > LIMITS.terraformMembers || members.some((member) => hasTooManyMembers(member, depth - 1));
}

/** A state lists every attribute that the provider knows, and those that are null, false or 0 cost little to read. */
const settingsIn = (value: Json | undefined): number =>
  typeof value === "object" && value !== null
    ? Object.values(value).reduce<number>((sum, member) => sum + settingsIn(member), 0)
    : Number(typeof value === "string" || Boolean(value));

/** Reading any cluster or pool takes as long as this many values do. */
const LEAST_SETTINGS = 50;

function sizeFault(instances: Instance[]): string | undefined {
  const sizes = instances.map(({ kind, values }) => (kind ? Math.max(LEAST_SETTINGS, settingsIn(values)) : 0));
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.terraformSettings) return FAULTS.settings;
  return instances.length === 0 ? FAULTS.empty : undefined;
}

function instanceOf(address: Address, attributes: Json | undefined, mark: (values: Json) => Json): Instance {
  const kind = KINDS.get(address.type);
  const values = objectOf(kind && attributes);
  if (hasTooManyMembers(values, 2 * LIMITS.nesting)) throw new Malformed(FAULTS.members);
  if (nestsDeeperThan(values, 2 * LIMITS.nesting)) throw new Malformed(FAULTS.malformed);
  const text = (key: string): string | undefined => textOf(values[key]) || undefined;
  const location = text("location") ?? text("zone") ?? text("region");
  const names = { id: text("id"), name: text("name"), project: text("project"), location, cluster: text("cluster") };
  return { ...address, kind, values: kind ? objectOf(mark(values)) : {}, names };
}

function rawInstances(root: JsonObject): Instance[] {
  return managedIn(root.resources).flatMap((resource) =>
    listOf(resource.instances)
      .map(objectOf)
      .map((each) => {
        const address = addressOf(resource, resource.module, each.index_key);
        if (each.attributes_flat && KINDS.has(address.type)) throw new Malformed(FAULTS.old);
        const mark = (values: Json): Json => listOf(each.sensitive_attributes).map(listOf).reduce(markPath, values);
        const flags = { tainted: each.status === "tainted", deposed: Boolean(each.deposed) };
        return { ...instanceOf(address, each.attributes, mark), ...flags };
      }),
  );
}

function shownInstances(state: Json | undefined): Instance[] {
  const modules = [objectOf(getAt(state, "values.root_module"))];
  for (const module of modules) for (const child of listOf(module.child_modules)) modules.push(objectOf(child));
  return modules.flatMap((module) =>
    managedIn(module.resources).map((each) => ({
      ...instanceOf(addressOf(each, module.address, each.index), each.values, (values) =>
        markFlagged(values, each.sensitive_values),
      ),
      tainted: each.tainted === true,
      deposed: Boolean(each.deposed_key),
    })),
  );
}

const actionsOf = (change: JsonObject): string => listOf(getAt(change, "change.actions")).map(textOf).join();
const changeAddress = (change: JsonObject): Address => addressOf(change, change.module_address, change.index);

/** Only the names of what changes, since a value may be a secret. */
function pendingOf(change: JsonObject): string | undefined {
  const actions = actionsOf(change);
  if (actions.includes("create")) return actions === "create" ? "create it" : "replace it";
  if (actions === "delete") return "destroy it";
  if (actions !== "update") return undefined;
  const [before, after] = [objectOf(getAt(change, "change.before")), objectOf(getAt(change, "change.after"))];
  if (nestsDeeperThan([before, after], 2 * LIMITS.nesting)) throw new Malformed(FAULTS.malformed);
  const changed = Object.keys(after).filter((key) => !sameJson(before[key], after[key]));
  return `change ${changed.join(", ") || "it"}`;
}

function plannedInstance(change: JsonObject): Instance {
  const { after, after_sensitive: flags, after_unknown: unknown } = objectOf(change.change);
  if (nestsDeeperThan(unknown, 2 * LIMITS.nesting) && KINDS.has(textOf(change.type)))
    throw new Malformed(FAULTS.malformed);
  const instance = instanceOf(changeAddress(change), after, (values) => markFlagged(values, flags));
  return { ...instance, unknown: objectOf(instance.kind && unknown) };
}

/** A plan that has clusters or pools in its state is read as that state, and what it would change is noted. */
function readPlan(root: JsonObject): Omit<TerraformFile, "file"> {
  const changes = managedIn(root.resource_changes).filter(({ deposed }) => !deposed);
  const existing = shownInstances(root.prior_state);
  const creations = changes.filter((change) => actionsOf(change) === "create").map(plannedInstance);
  if (!existing.some(({ kind }) => kind))
    return { instances: [...existing, ...creations], code: objectOf(getAt(root, "configuration.root_module")) };
  const pending = new Map(
    changes
      .filter(({ type }) => KINDS.has(textOf(type)))
      .map((change) => [formatAddress(changeAddress(change)), pendingOf(change)]),
  );
  const instances = [...existing, ...creations].map((each) => ({ ...each, pending: pending.get(formatAddress(each)) }));
  return { instances };
}

export function readFormat(file: string, root: JsonObject): TerraformFile | { fault: string } {
  try {
    const isPlan = "planned_values" in root || "resource_changes" in root;
    const read = isPlan
      ? readPlan(root)
      : { instances: root.format_version ? shownInstances(root) : rawInstances(root) };
    const fault = sizeFault(read.instances);
    return fault ? { fault } : { file, ...read };
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return { fault: error.message };
  }
}
