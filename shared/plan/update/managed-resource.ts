import { declaredName } from "../../fields/desired.ts";
import { isIgnored } from "../../fields/ignore.ts";
import type { Keys } from "../../fields/owned-keys.ts";
import { getAt, type JsonObject, type Path, textOf } from "../../spec/json.ts";
import { type Kind, poolName } from "../../spec/names.ts";
import { type ControllerState, stateOf } from "../core/controller-state.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import type { PlanInput } from "../core/input.ts";

/** A live cluster or pool, and what one document asks of it. */
export interface ManagedResource {
  document: EffectiveSpec;
  kind: Kind;
  /** The resource's name in GKE. */
  name: string;
  pool?: string;
  desired: JsonObject;
  live: JsonObject;
  cluster: JsonObject;
}

export type ManagedPool = ManagedResource & {
  pool: string;
  /**
   * We switched the pool's autoscaler off in order to delete the pool. `live` still shows it on, so that nothing else
   * reacts.
   */
  switchedOff?: boolean;
};

/** A cluster's document describes default-pool under these names. */
const AS_CLUSTER_FIELD: [pool: string, cluster: string][] = [
  ["config", "nodeConfig"],
  ["version", "nodeVersion"],
];

/** A path of a cluster's document under default-pool's name for it, or the same path if it is the cluster's own. */
export function livePath(path: Path): Path {
  const [name] = AS_CLUSTER_FIELD.find(([, cluster]) => cluster === path[0]) ?? [];
  return name ? [name, ...path.slice(1)] : path;
}

/** The fields of a cluster's spec that describe default-pool, under a pool's names. */
export const asPoolFields = ({ nodeConfig, nodeVersion }: JsonObject): JsonObject => ({
  ...(nodeConfig !== undefined && { config: nodeConfig }),
  ...(nodeVersion !== undefined && { version: nodeVersion }),
});

const isDefaultPool = ({ document, kind }: ManagedResource): boolean => document.kind !== kind;

/** A path of the live resource under the name that its document gives it. */
export function pathInDocument(managed: ManagedResource, path: Path): Path {
  const [, name] = (isDefaultPool(managed) && AS_CLUSTER_FIELD.find(([pool]) => pool === path[0])) || [];
  return name ? [name, ...path.slice(1)] : path;
}

export const documentPath = (managed: ManagedResource, path: string): string =>
  isDefaultPool(managed) ? pathInDocument(managed, path.split(".")).join(".") : path;

export const isHeld = (managed: ManagedResource, path: Path): boolean =>
  managed.document.held?.covers(pathInDocument(managed, path)) ?? false;

export function shownPath(managed: ManagedResource, path: Path): string {
  const { kind, written } = managed.document;
  return declaredName(kind, written, documentPath(managed, path.join(".")));
}

export function ignores(managed: ManagedResource, path: string): boolean {
  const { kind, policy } = managed.document;
  return isIgnored(kind, policy.ignore, documentPath(managed, path));
}

export function ownedKeysOf(managed: ManagedResource, state: ControllerState): Keys {
  const owned = Object.entries(stateOf(state, managed.document.resource).ownedKeys ?? {});
  const mine = owned.filter(([path]) => path.startsWith("nodeConfig.") === isDefaultPool(managed));
  return Object.fromEntries(mine.map(([path, keys]) => [path.replace(/^nodeConfig\./, "config."), keys]));
}

export function documentKeys(managed: ManagedResource, keys: Keys): Keys {
  return Object.fromEntries(Object.entries(keys).map(([path, list]) => [documentPath(managed, path), list]));
}

export function asManagedCluster(document: EffectiveSpec, cluster: JsonObject): ManagedResource {
  const { nodeConfig: _config, nodeVersion: _version, ...desired } = document.desired;
  return { document, kind: "Cluster", name: document.resource, desired, live: cluster, cluster };
}

export function asManagedPool(
  input: PlanInput,
  document: EffectiveSpec,
  live: JsonObject,
  cluster: JsonObject,
): ManagedPool {
  const pool = textOf(live.name);
  const desired = document.pool ? document.desired : asPoolFields(document.desired);
  const managed = { document, kind: "NodePool", name: poolName(input.cluster, pool), pool, desired, cluster } as const;
  const autoscaling = getAt(stateOf(input.state, document.resource).switchedOff, [pool]);
  return autoscaling && !getAt(live, "autoscaling.enabled")
    ? { ...managed, live: { ...live, autoscaling }, switchedOff: true }
    : { ...managed, live };
}
