/** GKE's messages as types of CEL. A field that GKE leaves out reads as what its absence means. */
import { Environment } from "@marcbachmann/cel-js";
import { canonicalOf } from "../fields/canonical.ts";
import { effectiveValue } from "../fields/diff.ts";
import { apiMessage, type Field, type Message } from "../spec/descriptor.ts";
import { cachedByObject, getAt, type Json, type JsonObject, listOf, objectOf } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { charge } from "./budget.ts";
import { matches } from "./patterns.ts";

/** With this key, a cluster or pool does not exist yet, and GKE will choose each value that the object lacks. */
export const TO_BE_CREATED = "\0new";

/**
 * Thrown at a value that GKE has yet to choose. CEL's `&&` and `||` pass over the error if their other side decides.
 */
export class Undecided extends Error {}

const HELD = Symbol("held");
const PATH = Symbol("path");

/** `PATH` is set within a resource that does not exist yet. */
interface View {
  [HELD]: JsonObject;
  [PATH]: string | undefined;
}

type ViewClass = new (held: JsonObject, path: string | undefined) => View;

const classes = new Map<Message, { name: string; View: ViewClass }>();

function viewOf(message: Message, held: JsonObject, path?: string): View {
  const type = classes.get(message);
  if (!type) throw new Error(`${message.name} is not registered`);
  return new type.View(held, held[TO_BE_CREATED] ? "" : path);
}

function memberOf(field: Field, value: Json | undefined, path?: string): unknown {
  if (field.type === "message") return viewOf(field.message, objectOf(value), path);
  if (field.type === "int32" || field.type === "int64") return BigInt(Number(value));
  if (field.type === "float") return Number(value);
  return field.type === "bool" || typeof value === "string" ? value : JSON.stringify(value);
}

function pathIn(view: View, name: string): string | undefined {
  const path = view[PATH];
  return path === undefined ? undefined : `${path}${path && "."}${name}`;
}

function read(view: View, message: Message, field: Field): unknown {
  const [held, path] = [getAt(view[HELD], [field.name]), pathIn(view, field.name)];
  if (field.shape === "single" && field.type === "message" && path) return memberOf(field, held, path);
  // GKE adds only keys of its own to a map, so a key that the spec lacks is known to be missing.
  if (path && held === undefined && field.shape !== "map") throw new Undecided(path);
  const value = effectiveValue(field, canonicalOf(message, field), held);
  if (field.shape === "single") return memberOf(field, value);
  if (field.shape === "list") return listOf(value).map((member) => memberOf(field, member));
  return new Map(Object.entries(objectOf(value)).map(([key, member]) => [key, memberOf(field, member)]));
}

function isSet(view: View, name: string): boolean {
  const [held, path] = [getAt(view[HELD], [name]), pathIn(view, name)];
  if (path && held === undefined) throw new Undecided(path);
  return held !== undefined;
}

const SCALARS: Record<string, string> = { bool: "bool", int32: "int", int64: "int", float: "double" };

function register(environment: Environment, message: Message): string {
  const known = classes.get(message);
  if (known) return known.name;
  const fields = [...message.fields.values()];
  const types = fields.map((field) => {
    const member = field.type === "message" ? register(environment, field.message) : (SCALARS[field.type] ?? "string");
    return [field.name, { single: member, list: `list<${member}>`, map: `map<string, ${member}>` }[field.shape]];
  });
  // The library tells a value's type by its constructor, so each message needs a class.
  class MessageView implements View {
    [HELD]: JsonObject;
    [PATH]: string | undefined;
    constructor(held: JsonObject, path: string | undefined) {
      [this[HELD], this[PATH]] = [held, path];
    }
  }
  for (const field of fields) {
    Object.defineProperty(MessageView.prototype, field.name, {
      get(this: View) {
        return read(this, message, field);
      },
    });
  }
  const namesakes = [...classes.keys()].filter(({ name }) => name === message.name).length;
  const name = `gke.${message.name}${namesakes || ""}`;
  classes.set(message, { name, View: MessageView });
  environment.registerType(name, { ctor: MessageView, fields: Object.fromEntries(types) });
  return name;
}

/** The variables that a rule of each kind sees, with their messages. */
export const VARIABLES: Record<Kind, Record<string, Kind>> = {
  Cluster: { cluster: "Cluster" },
  NodePool: { cluster: "Cluster", pool: "NodePool" },
};

let environments: Record<Kind, Environment> | undefined;

export function environmentOf(kind: Kind): Environment {
  if (!environments) {
    const cluster = new Environment({ enableOptionalTypes: true, limits: { maxDepth: 500 } })
      .registerFunction("isSet(dyn, string): bool", isSet)
      .registerFunction("charge(A): A", charge)
      .registerFunction("matchesRe2(string, string): bool", matches);
    cluster.registerVariable("cluster", register(cluster, apiMessage("Cluster")));
    const pool = cluster.clone().registerVariable("pool", register(cluster, apiMessage("NodePool")));
    environments = { Cluster: cluster, NodePool: pool };
  }
  return environments[kind];
}

export const asCluster = cachedByObject((cluster) => viewOf(apiMessage("Cluster"), cluster));
export const asPool = cachedByObject((pool) => viewOf(apiMessage("NodePool"), pool));
