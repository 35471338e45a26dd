import type { Field, Message } from "./descriptor.ts";
import { cachedByObject, isObject, type Json, type JsonObject, listOf, objectOf } from "./json.ts";

/** Where the descriptor's marks are missing or wrong, by `Message.field`. */
const CORRECTIONS: Record<string, boolean> = {
  "Cluster.conditions": true,
  "Cluster.etag": true,
  "Cluster.labelFingerprint": true,
  "MaintenancePolicy.resourceVersion": true,
  "NodeManagement.upgradeOptions": true,
  // Marked as outputs because creation ignores them; an update sets them.
  "IPAllocationPolicy.additionalPodRangesConfig": false,
  "IPAllocationPolicy.additionalIpRangesConfigs": false,
  "NodePoolAutoConfig.linuxNodeConfig": false,
};

const outputsOf = cachedByObject((message: Message) => {
  const fields = [...message.fields.values()];
  return new Set(fields.filter(({ name, markedOutput }) => CORRECTIONS[`${message.name}.${name}`] ?? markedOutput));
});

export const isOutput = (message: Message, field: Field): boolean => outputsOf(message).has(field);

/** Applies `change` to a field's value: to the value itself, or to each member of its list or map. */
export function mapMembers(field: Field, value: Json, change: (member: Json) => Json): Json {
  if (field.shape === "list") return listOf(value).map(change);
  if (field.shape === "single") return change(value);
  return Object.fromEntries(Object.entries(objectOf(value)).map(([key, member]) => [key, change(member ?? null)]));
}

/** What may be sent back to GKE of a message that it returned. A spec cannot hold the fields that the descriptor lacks. */
export function withoutOutputs(message: Message, value: JsonObject, keepsUnknown = false): JsonObject {
  const kept: JsonObject = {};
  for (const [name, member] of Object.entries(value)) {
    const field = message.fields.get(name);
    if (member === undefined || member === null) continue;
    if (!field && keepsUnknown && name !== "__proto__") kept[name] = member;
    if (!field || isOutput(message, field)) continue;
    kept[name] = mapMembers(field, member, (item) =>
      field.type === "message" && isObject(item) ? withoutOutputs(field.message, item, keepsUnknown) : item,
    );
  }
  return kept;
}
