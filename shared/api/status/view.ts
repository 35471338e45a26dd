/** Status as its readers should see it: never that of an older spec. */
import { type Controls, NO_CONTROLS } from "../../plan/core/controls.ts";
import { inputsDigest } from "../../plan/core/effective-spec.ts";
import { isDeleted } from "../../plan/state/lifecycle.ts";
import {
  digestInputs,
  type Inputs,
  inputsOf,
  readProjectClusters,
  readStoredInputs,
  type StoredCluster,
  unreadableIn,
} from "../../reconcile/inputs.ts";
import { digest } from "../../spec/json.ts";
import { LIMITS } from "../../spec/limits.ts";
import { idOf, kindOf, nameFault } from "../../spec/names.ts";
import { statusWithoutPlan } from "../../status/conditions.ts";
import type { ResourceStatus, Verdict } from "../../status/resource-status.ts";
import { STATE } from "../../store/kinds.ts";
import type { Store, StoredSpec } from "../../store/port.ts";
import { readable, tryRead } from "../../store/records.ts";
import { type ClusterRecord, NO_RECORD } from "../../store/schemas/cluster.ts";

export interface ClusterView {
  cluster: string;
  specs: StoredSpec[];
  controls: Controls;
  /** One for each stored spec, the cluster's first. */
  resources: ResourceStatus[];
  lastPassAt?: number;
  dueAt?: number;
}

const PENDING: Verdict = {
  phase: "Progressing",
  reason: "Pending",
  message: "The stored spec has not been reconciled yet.",
};

/** The verdict on a document that the record has no status for, though a pass has seen it or never will. */
function withoutStatus(resource: string, record: ClusterRecord, seen: boolean): Verdict | undefined {
  const fault = nameFault(idOf(resource));
  if (fault) return { phase: "Stalled", reason: "InvalidSpec", message: `The document's path is invalid: ${fault}` };
  if (!seen) return undefined;
  if (isDeleted(record.state, resource))
    return { phase: "Deleted", reason: "Deleted", message: "It is gone from GKE." };
  const message = `The cluster has more pool documents than the limit of ${LIMITS.poolsPerCluster}.`;
  return { phase: "Stalled", reason: "LimitExceeded", message };
}

function openStored(stored: StoredCluster): { record: ClusterRecord; inputs?: Inputs; unreadable?: Verdict } {
  const error = unreadableIn(stored);
  return error
    ? { record: NO_RECORD, unreadable: { phase: "Stalled", reason: error.reason, message: error.message } }
    : { record: readable(stored.record).value, inputs: inputsOf(stored) };
}

export function viewStored(stored: StoredCluster, now: number): ClusterView {
  const { cluster, specs } = stored;
  const { record, inputs, unreadable } = openStored(stored);
  const controls = inputs?.controls ?? NO_CONTROLS;
  const seen = (): boolean => inputs !== undefined && record.inputs === digestInputs(inputs);
  const statuses = new Map(record.statuses.map((status) => [status.resource, status]));
  const own = specs.find(({ resource }) => resource === cluster);
  const clusterHash = own && digest(own.data);
  const resources = specs.map(({ resource, data }) => {
    const status = statuses.get(resource);
    const current = inputsDigest(digest(data), clusterHash, controls);
    if (status?.inputsDigest === current) return status;
    const verdict = unreadable ?? withoutStatus(resource, record, !status && seen()) ?? PENDING;
    return { ...statusWithoutPlan({ resource, kind: kindOf(resource) }, verdict, status, now), inputsDigest: current };
  });
  return { cluster, specs, controls, resources, lastPassAt: record.lastPassAt, dueAt: record.dueAt };
}

export async function readStoredCluster(store: Store, cluster: string): Promise<StoredCluster> {
  const [inputs, record] = await Promise.all([readStoredInputs(store, cluster), tryRead(store, STATE, cluster)]);
  return { ...inputs, record };
}

export const viewCluster = async (store: Store, cluster: string, now: number): Promise<ClusterView> =>
  viewStored(await readStoredCluster(store, cluster), now);

export async function viewProject(store: Store, project: string, now: number): Promise<ClusterView[]> {
  const clusters = await readProjectClusters(store, project);
  return clusters.filter(({ specs }) => specs.length > 0).map((stored) => viewStored(stored, now));
}
