import { poolNamed } from "../../fields/observed.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import type { FullPolicy } from "../../spec/document.ts";
import { digest, type JsonObject } from "../../spec/json.ts";
import { describeTrouble } from "../../status/health.ts";
import type { Readiness } from "../../workloads/readiness.ts";
import type { Snapshot } from "../../workloads/snapshot/types.ts";
import { type ControllerState, stateOf } from "./controller-state.ts";
import type { Controls } from "./controls.ts";
import type { EffectiveSpec } from "./effective-spec.ts";
import type { MachineSize } from "./machines.ts";
import type { Timing } from "./timing.ts";

/** Read only when a plan asks for it. `undefined`: not asked yet. */
export type Lookup<T> = { value: T } | { error: string } | undefined;

/** An answer that is kept in the store. With `stale`, it is the last one that was given, and asking again has failed. */
export type Kept<T> = { value: T; stale?: { at: number; error: string } } | { error: string };

/** A use of a deprecated API. This type is stored as it stands, so it may only gain fields. */
export interface Deprecation {
  /** The cluster's short name, since Recommender gives its project as a number. */
  cluster: string;
  /** The insight's subtype. */
  id: string;
  /** The first minor that lacks the API, if that is known. */
  removedIn?: number;
  /** The subtype is none that we know for a deprecation, so it is shown and holds nothing. */
  isOther?: boolean;
  /** The API and who calls it, or else GKE's description. */
  use: string;
}

export interface Observation {
  /** None: GKE answered NOT_FOUND. */
  cluster: JsonObject | undefined;
  /** When the read began, if that was before `now`. */
  at?: number;
  serverConfig?: Lookup<JsonObject>;
  /** FetchClusterUpgradeInfo's reply. */
  upgradeInfo?: Lookup<JsonObject>;
  /** The deprecations of every cluster in the location. */
  deprecations?: Kept<Deprecation[]>;
  /** `targetSize` by instance group URL. */
  groupSizes?: Map<string, Lookup<number>>;
  /** By the machine type's short name, since a type's size is the same in every zone. */
  machineSizes?: Map<string, Lookup<MachineSize>>;
  /** Compute's reply for the cluster's region, which has its quotas. */
  region?: Lookup<JsonObject>;
  /** From the cluster's Kubernetes API. An error has its remedy. */
  workloads?: Lookup<Snapshot>;
  readiness?: Lookup<Readiness>;
}

/** Everything that a plan depends on. */
export interface PlanInput {
  cluster: string;
  documents: EffectiveSpec[];
  controls: Controls;
  observation: Observation;
  state: ControllerState;
  now: number;
  timing: Timing;
  /** The live pools whose autoscaler we switched off, and whose next step a gate holds. `plan` works this out. */
  waitingPools?: string[];
}

export const found = <T>(lookup: Lookup<T>): T | undefined => (lookup && "value" in lookup ? lookup.value : undefined);

/** Why a step that needs this lookup may be shown but not sent. */
export function whyMissing(lookup: Lookup<unknown>, what: string): string | undefined {
  if (lookup && "value" in lookup) return undefined;
  return lookup ? `Could not read ${what}: ${lookup.error}` : `Has not read ${what}`;
}

export const clusterDocument = ({ documents, cluster }: PlanInput): EffectiveSpec | undefined =>
  documents.find(({ resource }) => resource === cluster);

/** `policy.workloads` covers the cluster's pools too, also where the cluster has no document. */
export const workloadsPolicy = (input: PlanInput): FullPolicy["workloads"] =>
  clusterDocument(input)?.policy.workloads ?? "check";

export const poolDocuments = ({ documents }: PlanInput): EffectiveSpec[] =>
  documents.filter(({ pool }) => pool !== undefined);

/** A replaced pool has another name in GKE than in its spec. */
export const liveNameOf = (state: ControllerState, document: EffectiveSpec): string =>
  stateOf(state, document.resource).liveName ?? document.pool ?? "";

/** Autopilot lists pools that are not the user's to manage. */
export function livePoolOf(
  state: ControllerState,
  document: EffectiveSpec,
  cluster: JsonObject | undefined,
): JsonObject | undefined {
  return isAutopilot(cluster) ? undefined : poolNamed(cluster, liveNameOf(state, document));
}

export function liveOf(
  state: ControllerState,
  document: EffectiveSpec,
  cluster: JsonObject | undefined,
): JsonObject | undefined {
  return document.pool ? livePoolOf(state, document, cluster) : cluster;
}

/** Changes when a document does, or its cluster's. */
export const documentsDigest = (input: PlanInput, document: EffectiveSpec): string =>
  digest([document.hash, clusterDocument(input)?.hash]);

/** The documents whose resources are unhealthy, and were not before the rollout came to the cluster. */
export function newlyUnhealthy({ state, documents, observation }: PlanInput, rollout: string): EffectiveSpec[] {
  const before = state.unhealthyBefore?.[rollout] ?? [];
  return documents.filter(
    (each) => !before.includes(each.pool ?? "") && describeTrouble(liveOf(state, each, observation.cluster) ?? {}),
  );
}
