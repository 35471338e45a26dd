/** What a change to one cluster's documents deletes. The documents may be invalid, so they are read as they are. */
import { fullPolicy } from "../../spec/document.ts";
import { getAt, type JsonObject, textOf } from "../../spec/json.ts";
import { kindOf } from "../../spec/names.ts";
import type { RawDocument } from "../documents/stored.ts";
import { byCluster, resourcesOf } from "../core/names.ts";

export const onDeleteOf = ({ resource, data }: RawDocument): string =>
  textOf(getAt(data, "policy.onDelete")) || fullPolicy(kindOf(resource)).onDelete;

const isAbsent = (data: JsonObject | undefined): boolean => data?.state === "absent";

/**
 * The clusters and pools that the writes newly ask to delete. One with `onDelete: refuse` counts, and counts again when
 * that becomes `delete`. A cluster that is deleted takes the pools that are still present.
 */
export function newDeletions(cluster: string, stored: RawDocument[], writes: RawDocument[]): string[] {
  const before = new Map(stored.map((spec) => [spec.resource, spec]));
  const after = new Map([...stored, ...writes].map((spec) => [spec.resource, spec]));
  function isNew(spec: RawDocument): boolean {
    if (!isAbsent(spec.data)) return false;
    const old = before.get(spec.resource);
    return !old || !isAbsent(old.data) || (onDeleteOf(old) !== "delete" && onDeleteOf(spec) === "delete");
  }
  const own = after.get(cluster);
  const clusterGoes = own !== undefined && isNew(own) && onDeleteOf(own) === "delete";
  const deleted = [...after.values()].filter(
    (spec) => onDeleteOf(spec) !== "abandon" && (isNew(spec) || (clusterGoes && !isAbsent(spec.data))),
  );
  return resourcesOf(byCluster(deleted));
}
