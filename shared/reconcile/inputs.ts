import type { Controls, Pause } from "../plan/core/controls.ts";
import { digest } from "../spec/json.ts";
import { groupByCluster } from "../spec/names.ts";
import { UnreadableRecord } from "../store/envelope.ts";
import { CONTROLS, FLEET_CONTROLS, FLEET_KEY, STATE } from "../store/kinds.ts";
import type { Expectation, Store, StoredSpec } from "../store/port.ts";
import { missing, placeOf, readable, type Tried, tryRead, tryReadAll } from "../store/records.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import type { FleetControls } from "../store/schemas/controls.ts";
import { readProjectSpecs, readSpecs, specsUnchanged } from "../store/specs.ts";
import { inheritedPauses } from "./fleet-pauses.ts";

/** What people have said about one cluster. */
export interface Inputs {
  specs: StoredSpec[];
  /** The cluster's own controls, with the pauses that it inherits from the fleet. */
  controls: Controls;
  controlsVersion: string | undefined;
  inherited: Pause[];
}

/** All that is stored about one cluster. */
export interface StoredCluster {
  cluster: string;
  specs: StoredSpec[];
  controls: Tried<Controls>;
  fleetControls: Tried<FleetControls>;
  record: Tried<ClusterRecord>;
}

/** Why nothing can be done for a cluster, if one of its records cannot be read. */
export const unreadableIn = ({ record, controls, fleetControls }: StoredCluster): UnreadableRecord | undefined =>
  record.error ?? controls.error ?? fleetControls.error;

export function inputsOf({ cluster, specs, controls, fleetControls }: Omit<StoredCluster, "record">): Inputs {
  const own = readable(controls).value;
  const { pauses, lifted = [] } = readable(fleetControls).value;
  const inherited = inheritedPauses(cluster, specs, own, pauses);
  const standing = own.pauses.filter(({ fleet }) => !fleet || !lifted.includes(fleet));
  return {
    specs,
    controls: { ...own, pauses: [...standing, ...inherited] },
    controlsVersion: controls.version,
    inherited,
  };
}

export async function readStoredInputs(store: Store, cluster: string): Promise<Omit<StoredCluster, "record">> {
  const [specs, controls, fleetControls] = await Promise.all([
    readSpecs(store, cluster),
    tryRead(store, CONTROLS, cluster),
    tryRead(store, FLEET_CONTROLS, FLEET_KEY),
  ]);
  return { cluster, specs, controls, fleetControls };
}

export const readInputs = async (store: Store, cluster: string): Promise<Inputs> =>
  inputsOf(await readStoredInputs(store, cluster));

export const digestInputs = ({ specs, controlsVersion, inherited }: Inputs): string =>
  digest([specs.map(({ resource, version }) => [resource, version]), controlsVersion, ...inherited]);

/** Holds while the cluster's specs and its own controls are as they were read. */
export const inputsUnchanged = (cluster: string, { specs, controlsVersion }: Inputs): Expectation[] => [
  specsUnchanged(cluster, specs),
  { ...placeOf(CONTROLS, cluster), version: controlsVersion },
];

const byName = <T>(records: Tried<T>[]): Map<string, Tried<T>> => new Map(records.map((each) => [each.name, each]));

/** Every cluster of a project that has a spec or a record. */
export async function readProjectClusters(store: Store, project: string): Promise<StoredCluster[]> {
  const [specs, records, controls, fleetControls] = await Promise.all([
    readProjectSpecs(store, project).then(groupByCluster),
    tryReadAll(store, STATE, `projects/${project}/`).then(byName),
    tryReadAll(store, CONTROLS, `projects/${project}/`).then(byName),
    tryRead(store, FLEET_CONTROLS, FLEET_KEY),
  ]);
  // A pause outlives its cluster's documents and record.
  return [...new Set([...specs.keys(), ...records.keys(), ...controls.keys()])].map((cluster) => ({
    cluster,
    specs: specs.get(cluster) ?? [],
    controls: controls.get(cluster) ?? missing(CONTROLS, cluster),
    fleetControls,
    record: records.get(cluster) ?? missing(STATE, cluster),
  }));
}
