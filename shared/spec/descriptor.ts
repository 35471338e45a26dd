import { createRequire } from "node:module";
import type { Path } from "./json.ts";
import type { Kind } from "./names.ts";

export type ScalarType = "string" | "bool" | "int32" | "int64" | "float" | "duration" | "timestamp";

export type Field = {
  name: string;
  shape: "single" | "list" | "map";
  /** GKE can tell an explicit zero from an absent value. */
  hasPresence: boolean;
  oneof?: string;
  deprecated: boolean;
  markedOutput: boolean;
} & ({ type: ScalarType } | { type: "enum"; values: string[] } | { type: "message"; message: Message });

export interface Message {
  name: string;
  fields: Map<string, Field>;
}

interface ProtoField {
  id: number;
  type: string;
  rule?: string;
  keyType?: string;
  options?: Record<string, unknown>;
}

interface ProtoNode {
  nested?: Record<string, ProtoNode>;
  fields?: Record<string, ProtoField>;
  oneofs?: Record<string, { oneof: string[] }>;
  values?: Record<string, number>;
}

const PACKAGE = ["google", "container", "v1"];

const SCALARS: Record<string, ScalarType> = {
  string: "string",
  bytes: "string",
  bool: "bool",
  int32: "int32",
  int64: "int64",
  float: "float",
  double: "float",
  "google.protobuf.BoolValue": "bool",
  "google.protobuf.Int64Value": "int64",
  "google.protobuf.Duration": "duration",
  "google.protobuf.Timestamp": "timestamp",
};

const messages = new Map<string, Message>();

let descriptor: ProtoNode | undefined;

/**
 * The descriptor of GKE's v1 API, in the JSON form of protobufjs. It is a data file of the client's package, which
 * has no entry point for it, so package.json pins that package exactly. Reading it loads none of the client's code.
 */
export function loadDescriptor(): ProtoNode {
  if (!descriptor) {
    const { google } = createRequire(import.meta.url)("@google-cloud/container/build/protos/protos.json").nested;
    const container = { nested: { v1: google.nested.container.nested.v1 } };
    descriptor = { nested: { google: { nested: { ...google.nested, container } } } };
  }
  return descriptor;
}

function nodeAt(path: Path): ProtoNode | undefined {
  return path.reduce<ProtoNode | undefined>((node, name) => node?.nested?.[name], loadDescriptor());
}

function resolve(typeName: string, scope: Path): { node: ProtoNode; path: Path } {
  for (let depth = scope.length; depth >= 0; depth--) {
    const path = [...scope.slice(0, depth), ...typeName.split(".")];
    const node = nodeAt(path);
    if (node) return { node, path };
  }
  throw new Error(`The GKE descriptor has no type ${typeName}`);
}

function readField(name: string, field: ProtoField, parent: ProtoNode, scope: Path): Field {
  const group = Object.entries(parent.oneofs ?? {}).find(([, { oneof }]) => oneof.includes(name))?.[0];
  const common = {
    name,
    shape: field.keyType ? "map" : field.rule === "repeated" ? "list" : "single",
    hasPresence: group !== undefined || field.type.startsWith("google.protobuf."),
    oneof: group?.startsWith("_") ? undefined : group,
    deprecated: field.options?.deprecated === true,
    markedOutput: field.options?.["(google.api.field_behavior)"] === "OUTPUT_ONLY",
  } as const;
  const scalar = SCALARS[field.type];
  if (scalar) return { ...common, type: scalar };
  const { node, path } = resolve(field.type, scope);
  if (node.values) return { ...common, type: "enum", values: Object.keys(node.values) };
  return { ...common, type: "message", message: readMessage(node, path) };
}

function readMessage(node: ProtoNode, path: Path): Message {
  const known = messages.get(path.join("."));
  if (known) return known;
  const message: Message = { name: path.at(-1) ?? "", fields: new Map() };
  messages.set(path.join("."), message);
  for (const [name, field] of Object.entries(node.fields ?? {})) {
    message.fields.set(name, readField(name, field, node, path));
  }
  return message;
}

/** A message of GKE's v1 API, such as `Cluster` or `UpdateNodePoolRequest`. */
export function apiMessage(name: string): Message {
  const known = messages.get([...PACKAGE, name].join("."));
  if (known) return known;
  const { node, path } = resolve(name, PACKAGE);
  return readMessage(node, path);
}

const ownField = (name: string, type: ScalarType, shape: Field["shape"] = "single"): [string, Field] => [
  name,
  { name, type, shape, hasPresence: type !== "string", deprecated: false, markedOutput: false },
];

const OWN_FIELDS: Record<Kind, [string, Field][]> = {
  Cluster: [ownField("version", "string"), ownField("nodeVersion", "string"), ownField("minPatches", "string", "list")],
  NodePool: [ownField("nodeCount", "int32"), ownField("minPatches", "string", "list")],
};

const specMessages: Partial<Record<Kind, Message>> = {};

/** GKE's message with the few fields that a spec adds to it. */
export function specMessage(kind: Kind): Message {
  specMessages[kind] ??= { name: kind, fields: new Map([...OWN_FIELDS[kind], ...apiMessage(kind).fields]) };
  return specMessages[kind];
}

/** The field at a path of field names, through lists and maps of messages. */
export function fieldAt(message: Message, path: Path): Field | undefined {
  const [name = "", ...rest] = path;
  const field = message.fields.get(name);
  if (rest.length === 0) return field;
  return field?.type === "message" ? fieldAt(field.message, rest) : undefined;
}
