/** What `apply` stores beside specs: objects that have a name, and belong to no cluster. */
import { API_VERSION } from "./document.ts";
import type { JsonObject } from "./json.ts";

export type Labels = Record<string, string>;

export interface FleetObject<Spec extends JsonObject = JsonObject> {
  name: string;
  labels?: Labels;
  owner?: string;
  spec: Spec;
}

const PREFIXES = { RolloutStrategy: "rolloutStrategies/", Rule: "rules/" };

export type FleetKind = keyof typeof PREFIXES;
export const FLEET_KINDS = Object.keys(PREFIXES) as FleetKind[];

export const fleetResource = (kind: FleetKind, name: string): string => `${PREFIXES[kind]}${name}`;

export const fleetKindOf = (resource: string): FleetKind | undefined =>
  FLEET_KINDS.find((kind) => resource.startsWith(PREFIXES[kind]));

export const fleetManifest = (kind: FleetKind, { name, labels, spec }: FleetObject): JsonObject => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name, ...(labels && { labels }) },
  spec,
});
