import { createRequire } from "node:module";
import protobuf from "protobufjs";

export const SERVICE = "google.container.v1.ClusterManager";

let root: protobuf.Root | undefined;

/** The v1 API, from the descriptor in the pinned client package. It is read on first use. */
function api(): protobuf.Root {
  if (!root) {
    const { google } = createRequire(import.meta.url)("@google-cloud/container/build/protos/protos.json").nested;
    const container = { nested: { v1: google.nested.container.nested.v1 } };
    root = protobuf.Root.fromJSON({ nested: { google: { nested: { ...google.nested, container } } } });
    root.resolveAll();
  }
  return root;
}

const types = new Map<string, protobuf.Type>();

/** A message type of google.container.v1, by its short name. */
export function messageType(name: string): protobuf.Type {
  let type = types.get(name);
  if (!type) types.set(name, (type = api().lookupType(`google.container.v1.${name}`)));
  return type;
}

export interface Rpc {
  name: string;
  request: protobuf.Type;
  response: protobuf.Type;
  routes: { verb: string; template: string }[];
  write: boolean;
}

type HttpRule = Partial<Record<"get" | "post" | "put" | "delete", string>> & {
  additional_bindings?: HttpRule | HttpRule[];
};

function routesOf(rule: HttpRule): Rpc["routes"] {
  const own = (["get", "post", "put", "delete"] as const).flatMap((verb) => {
    const template = rule[verb];
    return template ? [{ verb: verb.toUpperCase(), template }] : [];
  });
  return [...own, ...[rule.additional_bindings ?? []].flat().flatMap(routesOf)];
}

function describe(method: protobuf.Method): Rpc {
  const options = method.parsedOptions as Record<string, HttpRule | undefined>[];
  const routes = options.flatMap((option) => routesOf(option["(google.api.http)"] ?? {}));
  return {
    name: method.name,
    request: method.resolvedRequestType as protobuf.Type,
    response: method.resolvedResponseType as protobuf.Type,
    routes,
    write: routes[0]?.verb !== "GET",
  };
}

let methods: Map<string, Rpc> | undefined;

export function rpcs(): ReadonlyMap<string, Rpc> {
  methods ??= new Map(
    api()
      .lookupService(SERVICE)
      .methodsArray.map((method) => [method.name, describe(method)]),
  );
  return methods;
}

export interface Field {
  name: string;
  shape: "single" | "list" | "map";
  /** A scalar's type name, or "enum", "message", "duration", "timestamp" or "wrapper". */
  kind: string;
  message?: protobuf.Type;
  values?: protobuf.Enum;
  /** The oneof that the field belongs to. Each proto3 `optional` field has one of its own. */
  oneof?: string;
  outputOnly: boolean;
}

const WELL_KNOWN: Record<string, string> = {
  ".google.protobuf.Duration": "duration",
  ".google.protobuf.Timestamp": "timestamp",
  ".google.protobuf.BoolValue": "wrapper",
};

function describeField(field: protobuf.Field): Field {
  const type = field.resolvedType;
  const base = {
    name: field.name,
    shape: field.map ? "map" : field.repeated ? "list" : "single",
    oneof: field.partOf?.name,
    outputOnly: field.options?.["(google.api.field_behavior)"] === "OUTPUT_ONLY",
  } as const;
  if (type instanceof protobuf.Enum) return { ...base, kind: "enum", values: type };
  if (!type) return { ...base, kind: field.type };
  const kind = WELL_KNOWN[type.fullName];
  return kind ? { ...base, kind } : { ...base, kind: "message", message: type };
}

const fieldTables = new Map<protobuf.Type, Map<string, Field>>();

export function fieldsOf(type: protobuf.Type): ReadonlyMap<string, Field> {
  let table = fieldTables.get(type);
  if (!table) {
    table = new Map(type.fieldsArray.map((field) => [field.name, describeField(field)]));
    fieldTables.set(type, table);
  }
  return table;
}
