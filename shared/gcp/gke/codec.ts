/**
 * GKE's messages, straight between protobuf bytes and proto3 JSON. The client's own conversion fills in every
 * default, loses a map key named `__proto__`, and sends an enum value or a field that it does not know as nothing.
 */
import protobuf from "protobufjs";
import { loadDescriptor } from "../../spec/descriptor.ts";
import { isObject, type Json, type JsonObject, listOf, objectOf, setOwn, textOf } from "../../spec/json.ts";
import { messageOf } from "../clients/errors.ts";
import { type Codec, JSON_FORMS, refuse, SCALARS, toInt32, WIRE } from "./scalars.ts";

interface Slot {
  id: number;
  name: string;
  shape: "single" | "list" | "map";
  hasPresence: boolean;
  /** For a map, the codec of one entry. */
  codec: Codec;
}

interface Layout {
  name: string;
  byId: Slot[];
  byName: Map<string, Slot>;
}

/** GKE's descriptor lacks the one error detail that we read. */
const ERROR_INFO = { fields: { reason: { type: "string", id: 1 }, domain: { type: "string", id: 2 } } };

// Root.fromJSON would resolve every type at once, and a pass meets few of them.
const root = new protobuf.Root();
root.addJSON(loadDescriptor().nested ?? {});
root.define("google.rpc", { ErrorInfo: ERROR_INFO });

const layouts = new Map<protobuf.Type, Layout>();

const toLayout = (name: string, slots: Slot[]): Layout => ({
  name,
  byId: slots.reduce<Slot[]>((byId, slot) => Object.assign(byId, { [slot.id]: slot }), []),
  byName: new Map(slots.map((slot) => [slot.name, slot])),
});

function enumCodec({ values, valuesById }: protobuf.Enum): Codec {
  const named = (name: string): number =>
    (Object.hasOwn(values, name) ? values[name] : undefined) ?? refuse("a known value");
  return {
    wireType: WIRE.varint,
    zero: valuesById[0],
    read(reader) {
      const number = reader.int32();
      return valuesById[number] ?? number;
    },
    write: (writer, value) => writer.int32(typeof value === "string" ? named(value) : toInt32(value)),
  };
}

/** The layout is found on first use, since messages refer to each other and most are never seen. */
function nestedCodec(find: () => Layout): Codec {
  let layout: Layout | undefined;
  return {
    wireType: WIRE.delimited,
    read: (reader) => readFields((layout ??= find()), reader, reader.uint32() + reader.pos),
    write: (writer, value) => writeFields((layout ??= find()), writer.fork(), value).ldelim(),
  };
}

/** An `Any` shows the fields of a type that we know, and otherwise only the type. */
function unpack(any: JsonObject): JsonObject {
  const url = textOf(any.type_url ?? any.typeUrl);
  const type = root.lookup(`.${url.split("/").at(-1)}`);
  const fields = type instanceof protobuf.Type && decodeAs(type, Buffer.from(textOf(any.value), "base64"));
  return { "@type": url, ...fields };
}

function messageCodec(type: protobuf.Type): Codec {
  const plain = nestedCodec(() => layoutOf(type));
  if (type.fullName === ".google.protobuf.Any") return { ...plain, read: (r) => unpack(objectOf(plain.read(r))) };
  const form = JSON_FORMS[type.fullName];
  if (!form) return plain;
  return {
    wireType: WIRE.delimited,
    read: (reader) => form.fromFields(objectOf(plain.read(reader))),
    write: (writer, value) => plain.write(writer, form.toFields(value)),
  };
}

function codecOf(typeName: string, type: protobuf.Type | protobuf.Enum | null): Codec {
  if (type instanceof protobuf.Type) return messageCodec(type);
  if (type instanceof protobuf.Enum) return enumCodec(type);
  const scalar = SCALARS[typeName];
  if (!scalar) throw new Error(`The GKE descriptor uses the type ${typeName}, which has no codec`);
  return scalar;
}

/** On the wire a map is a list of messages with a key and a value. */
function entryCodec(value: Codec): Codec {
  const slot = (id: number, name: string, codec: Codec): Slot => ({
    id,
    name,
    codec,
    shape: "single",
    hasPresence: true,
  });
  const entry = nestedCodec(() => toLayout("", [slot(1, "key", codecOf("string", null)), slot(2, "value", value)]));
  return { ...entry, zero: value.zero };
}

function slotOf(field: protobuf.Field): Slot {
  const { id, name, map, repeated, partOf, type, resolvedType } = field.resolve();
  const codec = codecOf(type, resolvedType);
  if (map) return { id, name, shape: "map", hasPresence: false, codec: entryCodec(codec) };
  return { id, name, shape: repeated ? "list" : "single", hasPresence: partOf !== null, codec };
}

function layoutOf(type: protobuf.Type): Layout {
  const layout = layouts.get(type) ?? toLayout(type.name, type.fieldsArray.map(slotOf));
  layouts.set(type, layout);
  return layout;
}

function readEntry(map: JsonObject, codec: Codec, reader: protobuf.Reader): void {
  const { key, value = codec.zero ?? {} } = codec.read(reader) as JsonObject;
  setOwn(map, textOf(key), value);
}

function readItems(list: Json[], codec: Codec, reader: protobuf.Reader, wireType: number): void {
  if (wireType === codec.wireType) return void list.push(codec.read(reader));
  const packedEnd = reader.uint32() + reader.pos;
  while (reader.pos < packedEnd) list.push(codec.read(reader));
}

/** A field that the descriptor lacks is kept as `Message#id`, with the base64 of each of its tags and values. */
function readUnknown(message: JsonObject, name: string, reader: protobuf.Reader, start: number, tag: number): void {
  reader.skipType(tag & 7);
  const bytes = Buffer.from(reader.buf.subarray(start, reader.pos)).toString("base64");
  ((message[`${name}#${tag >>> 3}`] ??= []) as Json[]).push(bytes);
}

function writeUnknown(writer: protobuf.Writer, bytes: Json): void {
  const reader = protobuf.Reader.create(Buffer.from(textOf(bytes), "base64"));
  const tag = reader.uint32();
  writer.uint32(tag);
  if ((tag & 7) === WIRE.varint) writer.uint64(reader.uint64());
  else if ((tag & 7) === WIRE.delimited) writer.bytes(reader.bytes());
  else while (reader.pos < reader.len) writer.fixed32(reader.fixed32());
}

function readFields({ name, byId }: Layout, reader: protobuf.Reader, end: number): JsonObject {
  const message: JsonObject = {};
  while (reader.pos < end) {
    const [start, tag] = [reader.pos, reader.uint32()];
    const slot = byId[tag >>> 3];
    if (!slot) readUnknown(message, name, reader, start, tag);
    else if (slot.shape === "map") readEntry((message[slot.name] ??= {}) as JsonObject, slot.codec, reader);
    else if (slot.shape === "list") readItems((message[slot.name] ??= []) as Json[], slot.codec, reader, tag & 7);
    else {
      const value = slot.codec.read(reader);
      if (slot.hasPresence || value !== slot.codec.zero) message[slot.name] = value;
    }
  }
  return message;
}

function itemsOf({ shape }: Slot, value: Json): Json[] {
  if (shape === "single") return [value];
  if (shape === "list") return Array.isArray(value) ? listOf(value) : refuse("a list");
  if (!isObject(value)) return refuse("a map");
  return Object.entries(value).flatMap(([key, value]) => (value === undefined ? [] : { key, value }));
}

function writeFields({ name: type, byName }: Layout, writer: protobuf.Writer, message: Json): protobuf.Writer {
  for (const [name, value] of Object.entries(isObject(message) ? message : refuse("an object"))) {
    if (value === undefined || value === null) continue;
    try {
      // In a message of another type, the same number would be another setting.
      if (name.startsWith(`${type}#`)) {
        for (const bytes of listOf(value)) writeUnknown(writer, bytes);
        continue;
      }
      const slot = byName.get(name) ?? refuse("a field of GKE's API");
      const tag = (slot.id << 3) | slot.codec.wireType;
      for (const item of itemsOf(slot, value)) slot.codec.write(writer.uint32(tag), item);
    } catch (error) {
      const below = messageOf(error);
      throw new TypeError(`${name}${below.startsWith("must be ") ? " " : "."}${below}`);
    }
  }
  return writer;
}

function decodeAs(type: protobuf.Type, bytes: Buffer): JsonObject {
  return readFields(layoutOf(type), protobuf.Reader.create(bytes), bytes.length);
}

/** `name` is a full one, such as `google.container.v1.Cluster`. */
export const decode = (name: string, bytes: Buffer): JsonObject => decodeAs(root.lookupType(name), bytes);

/** Throws a TypeError that gives the path of a field that cannot be sent, but never its value. */
export function encode(name: string, message: JsonObject): Buffer {
  return Buffer.from(writeFields(layoutOf(root.lookupType(name)), protobuf.Writer.create(), message).finish());
}

/** The names of the request and the reply of one of ClusterManager's methods. */
export function signatureOf(rpc: string): { request: string; reply: string } {
  const method = root.lookupService("google.container.v1.ClusterManager").methods[rpc];
  if (!method) throw new Error(`GKE has no method ${rpc}`);
  const fullName = (type: string): string => (type.includes(".") ? type : `google.container.v1.${type}`);
  return { request: fullName(method.requestType), reply: fullName(method.responseType) };
}
