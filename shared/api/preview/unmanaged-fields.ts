/** Removing a field from a spec changes nothing in GKE, which is worth saying to someone who meant to switch it off. */
import { declaredName, desiredOf, withoutAbsences } from "../../fields/desired.ts";
import { diffMessage } from "../../fields/diff.ts";
import { overlay } from "../../fields/overlay.ts";
import { declaredKeys } from "../../fields/owned-keys.ts";
import { offValue } from "../../fields/switches.ts";
import { rowFor } from "../../fields/table.ts";
import { specMessage } from "../../spec/descriptor.ts";
import { getAt, type Json, type JsonObject, leavesOf, type Path, sameJson } from "../../spec/json.ts";
import { type Kind, kindOf } from "../../spec/names.ts";
import type { Note } from "../../status/resource-status.ts";
import type { Edit } from "../documents/changes.ts";
import { validDocument } from "../documents/stored.ts";

const declaredLeaves = (kind: Kind, desired: JsonObject): [Path, Json][] =>
  leavesOf(desired).filter(([path, value]) => value !== null && rowFor(kind, path)?.rule.class !== "create-only");

/** The old spec as GKE would hold it after the new one: without the losing side of a pair, or of a block switched off. */
function survivorsOf(kind: Kind, before: JsonObject, after: JsonObject): JsonObject {
  const [message, old] = [specMessage(kind), withoutAbsences(before)];
  return overlay(message, old, diffMessage(message, after, old, []));
}

/** `config.spot: false`, unless the field is off already. */
function offLine(kind: Kind, path: Path, value: Json, after: JsonObject): string | undefined {
  if (path[0] === "maintenancePolicy" && path[1] === "window") {
    return getAt(after, "maintenancePolicy.window") ? undefined : "maintenancePolicy.window: {}";
  }
  const off = offValue(kind, path);
  if (off === undefined || sameJson(off, value)) return undefined;
  return `${path.join(".")}: ${typeof off === "string" && off ? off : JSON.stringify(off)}`;
}

function notesOn(kind: Kind, oldSpec: JsonObject, newSpec: JsonObject): string[] {
  const [before, after] = [desiredOf(kind, oldSpec), desiredOf(kind, newSpec)];
  const kept = new Set(declaredLeaves(kind, after).map(([path]) => path.join(".")));
  const keyed = Object.keys(declaredKeys(kind, before));
  // A dropped key is removed, which is a step.
  const isKey = (path: string): boolean => keyed.some((map) => path === map || path.startsWith(`${map}.`));
  const dropped = declaredLeaves(kind, before).filter(([path]) => !kept.has(path.join(".")) && !isKey(path.join(".")));
  const survivors = dropped.length > 0 ? survivorsOf(kind, before, after) : {};
  return dropped.map(([path, value]) => {
    const name = declaredName(kind, oldSpec, path.join("."));
    if (getAt(survivors, path) === undefined) {
      return `${name} is cleared, since GKE cannot hold it beside what the spec now says.`;
    }
    const line = offLine(kind, path, value, after);
    const remedy = line ? ` To switch it off, set \`${line}\`.` : "";
    return `${name} is no longer managed: GKE keeps its value.${remedy}`;
  });
}

function wantedSpec(resource: string, data: JsonObject): JsonObject | undefined {
  const document = validDocument({ resource, data })?.document;
  return document?.state === "absent" ? undefined : document?.spec;
}

export function unmanagedFields({ resource, before, after }: Edit): Note[] {
  if (!before || sameJson(before.spec, after.spec)) return [];
  const [oldSpec, newSpec] = [wantedSpec(resource, before), wantedSpec(resource, after)];
  return (oldSpec && newSpec ? notesOn(kindOf(resource), oldSpec, newSpec) : []).map((message) => ({
    resource,
    message,
  }));
}
