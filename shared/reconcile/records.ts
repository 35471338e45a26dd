/** Our own documents, as they are stored. */
import { type Backoff, type ControllerState, EMPTY_STATE } from "../plan/core/controller-state.ts";
import {
  parseState,
  serializeBackoff,
  serializeState,
  type StoredBackoff,
  type StoredState,
} from "../plan/state/schema.ts";
import type { BegunChanges, WaveProgress } from "../plan/wave-progress.ts";
import { idOf } from "../spec/names.ts";
import type { ResourceStatus } from "../status/resource-status.ts";
import { parse, serialize } from "./envelopes.ts";
import type { FleetPause } from "./fleet-pauses.ts";
import type { Told } from "./outbox.ts";
import type { Envelope, Store, StoredEnvelope } from "./ports.ts";

/** One cluster's lease, controller state and statuses. They share a document so that one write changes them together. */
export interface ClusterRecord {
  leasedUntil?: number;
  /** When there is work to do, if any. It is kept beside the body, where it can be queried. */
  dueAt?: number;
  /** When the last finished pass began, and a digest of the specs and controls that it read. */
  lastPassAt?: number;
  inputs?: string;
  /** GKE could not be read. */
  unreadable?: Backoff;
  state: ControllerState;
  statuses: ResourceStatus[];
  /** For each of the cluster's holdbacks. */
  waves?: WaveProgress[];
  begun?: BegunChanges;
  /** What notices have been recorded for. */
  told?: Told;
}

/** A `ClusterRecord` as format 1 stores it. */
interface StoredRecord extends Pick<ClusterRecord, "waves" | "begun" | "told"> {
  leasedUntil?: number;
  lastPassAt?: number;
  inputs?: string;
  unreadable?: StoredBackoff;
  memory: StoredState;
  statuses: (Omit<ResourceStatus, "inputsDigest"> & { speaksOf: string })[];
}

export const NO_RECORD: ClusterRecord = { state: EMPTY_STATE, statuses: [] };

export interface SweepRecord {
  startedAt: number;
  /** The last few `SweepMessage.request`s that were served. */
  requests: string[];
  woke: string[];
  clusters: number;
  missingZones: string[];
  error?: string;
}

export function parseRecord(envelope: Envelope | undefined): ClusterRecord {
  if (!envelope) return NO_RECORD;
  const { leasedUntil, lastPassAt, inputs, unreadable, memory, statuses, waves, begun, told } =
    parse<StoredRecord>(envelope);
  return {
    waves,
    begun,
    told,
    leasedUntil,
    lastPassAt,
    inputs,
    unreadable,
    dueAt: envelope.dueAt,
    state: parseState(memory),
    statuses: statuses.map(({ speaksOf, ...status }) => ({ ...status, inputsDigest: speaksOf })),
  };
}

export function serializeRecord(cluster: string, record: ClusterRecord): Envelope {
  const { leasedUntil, lastPassAt, inputs, unreadable, dueAt, state, statuses, waves, begun, told } = record;
  const stored: StoredRecord = {
    leasedUntil,
    lastPassAt,
    inputs,
    unreadable: unreadable && serializeBackoff(unreadable),
    memory: serializeState(state),
    statuses: statuses.map(({ inputsDigest, ...status }) => ({ ...status, speaksOf: inputsDigest })),
    waves,
    begun,
    told,
  };
  return { ...serialize(cluster, idOf(cluster).project, stored), ...(dueAt !== undefined && { dueAt }) };
}

export const parseSweep = (envelope: Envelope | undefined): SweepRecord | undefined => envelope && parse(envelope);
export const serializeSweep = (project: string, record: SweepRecord): Envelope => serialize(project, project, record);

export async function readSweep(store: Store, project: string): Promise<SweepRecord | undefined> {
  return parseSweep(await store.read("sweeps", project));
}

/** The key of the records that concern the whole fleet. No project or cluster can have it. */
export const FLEET_KEY = "ALL";

export interface FleetControls {
  pauses: FleetPause[];
  /** The ids of the last ones that were lifted. A cluster that had no spec at that moment still has its copy. */
  lifted?: string[];
}

export const parseFleetControls = (envelope: Envelope | undefined): FleetControls =>
  envelope ? parse(envelope) : { pauses: [] };
export const serializeFleetControls = (controls: FleetControls): Envelope => serialize(FLEET_KEY, FLEET_KEY, controls);

/** The tick's own record. */
export interface FanOut {
  /** When drift checks were last asked for. */
  at: number;
  /** The time between ticks. A release that answers no probes does not write it. */
  tick?: number;
  managedProjects?: string[];
  /** The newest format that the deployment reads. A release that knows no rollouts does not write it. */
  format?: number;
  /** `gker doctor` waits for a tick, which clears this. */
  awaited?: boolean;
}

export const serializeFanOut = (record: FanOut): Envelope => serialize(FLEET_KEY, FLEET_KEY, record);
export const parseFanOut = (envelope: Envelope | undefined): FanOut | undefined => envelope && parse(envelope);

export async function readLastFanOut(store: Store): Promise<number | undefined> {
  return parseFanOut(await store.read("sweeps", FLEET_KEY))?.at;
}

export const byKey = (envelopes: StoredEnvelope[]): Map<string, StoredEnvelope> =>
  new Map(envelopes.map((envelope) => [envelope.key, envelope]));
