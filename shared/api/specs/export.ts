import { heldChanges } from "../../plan/core/hold.ts";
import { type Manifest, toManifest } from "../../spec/document.ts";
import { getAt, type JsonObject, textOf } from "../../spec/json.ts";
import type { StoredSpec } from "../../store/port.ts";
import { validDocument } from "../documents/stored.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import type { Selection } from "../status/select.ts";
import { pausesOf, readViews, replacementOf, statusesOf } from "../status/statuses.ts";

/** An invalid spec is given as it is stored, so that its user can mend it. */
export type Exported =
  { resource: string; valid: true; manifest: Manifest } | { resource: string; valid: false; manifest: JsonObject };

/** What the store knows of the selection and its manifests cannot say. */
export interface LeftOut {
  owners: string[];
  /** As a manifest, a pruned spec would say `state: absent`, which deletes without the prune's approval. */
  pruned: string[];
  paused: string[];
  /** The rollouts that keep some of the exported values from some of the clusters. */
  rollouts: string[];
  /** The replaced pools, by their names in GKE, that an empty store would not find again: they lack `replace`. */
  lostPools: string[];
}

function exportSpec(spec: StoredSpec): Exported {
  const { resource } = spec;
  const document = validDocument(spec);
  if (document) return { resource, valid: true, manifest: toManifest(document) };
  const { labels, owner: _owner, ...stored } = spec.data;
  const { apiVersion, kind, metadata } = toManifest({ resource, document: { spec: {} } });
  return { resource, valid: false, manifest: { apiVersion, kind, metadata: { ...metadata, labels }, ...stored } };
}

const distinct = (names: string[]): string[] => [...new Set(names)].filter(Boolean);

export async function exportManifests(
  ports: ApiPorts,
  { specs }: Selection,
): Promise<{ exported: Exported[]; leftOut: LeftOut }> {
  const views = await readViews(ports, resourcesOf(specs));
  const marked = new Set(views.flatMap(({ controls }) => resourcesOf(controls.pruned ?? [])));
  const isPruned = ({ resource, data }: StoredSpec): boolean => data.state === "absent" && marked.has(resource);
  const kept = specs.filter((spec) => !isPruned(spec));
  const unreplacing = new Set(
    resourcesOf(kept.filter(({ data }) => data.state !== "absent" && getAt(data, "policy.replace") !== "createFirst")),
  );
  const now = ports.clock.now();
  const holds = views.flatMap(({ controls }) => controls.holds ?? []);
  return {
    exported: kept.map(exportSpec),
    leftOut: {
      owners: distinct(kept.map(({ data }) => textOf(data.owner))),
      pruned: resourcesOf(specs.filter(isPruned)),
      paused: distinct(
        views.flatMap((view) => view.resources.flatMap(({ resource }) => resourcesOf(pausesOf(view, resource, now)))),
      ),
      rollouts: distinct(holds.filter((hold) => heldChanges(hold).length > 0).map(({ rollout }) => rollout)),
      lostPools: statusesOf(views).flatMap(
        (status) => (unreplacing.has(status.resource) && replacementOf(status)) || [],
      ),
    },
  };
}
