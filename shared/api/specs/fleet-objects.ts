/** Applying, exporting and forgetting rollout strategies and rules. They have owners as specs do, but are never pruned. */
import { readFleetObjects, type StoredObject, writeFleetObject } from "../../fleet/stored-objects.ts";
import { type FleetKind, fleetKindOf, type FleetObject, fleetResource } from "../../spec/fleet-object.ts";
import { type JsonObject, sameJson } from "../../spec/json.ts";
import { nearest } from "../../spec/suggest.ts";
import type { Store } from "../../store/port.ts";
import type { Revision } from "../../store/schemas/history.ts";
import type { RawDocument } from "../documents/stored.ts";
import type { PreviewDocument } from "../preview/cluster-preview.ts";
import { plainChanges } from "../documents/changes.ts";
import type { ApiPorts } from "../core/ports.ts";
import { weakeningsOf } from "../preview/fleet-guards.ts";
import type { Outcome } from "../core/report.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import { changeEntry, forgottenEntry } from "./revisions.ts";

export interface FleetWrite {
  kind: FleetKind;
  resource: string;
  object: FleetObject;
  before: StoredObject | undefined;
}

export function fleetWrites(
  kind: FleetKind,
  given: FleetObject[],
  stored: StoredObject[],
  owner: string | undefined,
): FleetWrite[] {
  return given.map((object) => ({
    kind,
    resource: fleetResource(kind, object.name),
    object: { ...object, owner },
    before: stored.find(({ name }) => name === object.name),
  }));
}

/** A strategy or rule as a document, with only what the check of its owner needs. */
export const ownedAs = (resource: string, object: FleetObject | undefined): RawDocument => ({
  resource,
  data: { owner: object?.owner },
});

/** The strategies and rules that an apply changes, as a plan lists documents. With `anyOwner`, each keeps its owner. */
export function fleetDocuments(writes: FleetWrite[], anyOwner: boolean): PreviewDocument[] {
  const documentOf = ({ spec, labels, owner }: FleetObject): JsonObject => ({
    spec,
    labels,
    owner: anyOwner ? undefined : owner,
  });
  return writes.flatMap(({ kind, resource, object, before }): PreviewDocument[] => {
    const changes = plainChanges(before ? documentOf(before) : {}, documentOf(object));
    if (!before) return [{ resource, changes, new: true }];
    const weakened = weakeningsOf(kind, before.spec, object.spec);
    const loosened = weakened.map((each) => ({ ...each, frees: [] }));
    return changes.length > 0 ? [{ resource, changes, ...(loosened.length > 0 && { loosened }) }] : [];
  });
}

export function outcomeOf({ resource, object, before }: FleetWrite): Outcome {
  const isSame = sameJson({ ...before, version: undefined }, object);
  return { resource, result: before ? (isSame ? "unchanged" : "configured") : "created" };
}

export async function applyFleetObject(
  ports: ApiPorts,
  revision: Revision,
  write: FleetWrite,
): Promise<Result<Outcome>> {
  const [{ kind, resource, object, before }, outcome] = [write, outcomeOf(write)];
  if (outcome.result === "unchanged") return ok(outcome);
  const { changes, loosened = [] } = fleetDocuments([write], false)[0] ?? { changes: [] };
  const note = loosened.length > 0 ? `Loosened: ${loosened.map(({ how }) => how).join("; ")}` : undefined;
  const history = changeEntry(ports, revision, { resource, changes, isNew: !before, note });
  const written = await writeFleetObject(ports.store, { kind, name: object.name }, object, before?.version, history);
  return written ? ok(outcome) : refuse({ kind: "objectChanged", resource });
}

export type Named = { kind: FleetKind; object: StoredObject };

export async function listFleetObjects(store: Store): Promise<Named[]> {
  const kinds: FleetKind[] = ["RolloutStrategy", "Rule"];
  const all = kinds.map(async (kind) => (await readFleetObjects(store, kind)).map((object) => ({ kind, object })));
  return (await Promise.all(all)).flat();
}

/** The strategies and rules among the names, and the other names. */
export async function selectFleetObjects(
  store: Store,
  names: string[],
): Promise<Result<{ objects: Named[]; others: string[] }>> {
  const stored = new Map<string, Named>();
  for (const kind of new Set(names.flatMap((name) => fleetKindOf(name) ?? []))) {
    for (const object of await readFleetObjects(store, kind))
      stored.set(fleetResource(kind, object.name), { kind, object });
  }
  const others = names.filter((name) => !stored.has(name));
  // `rules/web` may also be a pool of a cluster that is called rules.
  const name = others.find(
    (each) => fleetKindOf(each) === "RolloutStrategy" || (fleetKindOf(each) && nearest(each, stored.keys())),
  );
  if (name) return refuse({ kind: "unknownName", name, among: "stored", suggestion: nearest(name, stored.keys()) });
  return ok({ objects: [...new Set(names)].flatMap((each) => stored.get(each) ?? []), others });
}

/** A strategy's unfinished rollouts have a copy of it, and go on. */
export async function forgetFleetObject(
  ports: ApiPorts,
  revision: Revision,
  { kind, object }: Named,
): Promise<Result<Outcome>> {
  const resource = fleetResource(kind, object.name);
  const history = forgottenEntry(ports, revision, resource);
  const written = await writeFleetObject(ports.store, { kind, name: object.name }, undefined, object.version, history);
  return written ? ok({ resource, result: "forgotten" }) : refuse({ kind: "objectChanged", resource });
}
