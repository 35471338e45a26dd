import { projectNumber, randomHex } from "../gke/ids.ts";
import { type Target, printedName, resourceName } from "../gke/names.ts";
import { SERVICE } from "../protocol/descriptor.ts";
import { INTERNAL_RPC } from "../gke/writes.ts";
import { type Message, flag, texts, timestamp } from "../protocol/json.ts";
import { current } from "./store.ts";
import type { Job, SimEvent, World } from "./world.ts";

const PRODUCER = "container.googleapis.com";

/** Audit entries give these types whichever version of the API was called. */
const AUDITED_TYPES = "type.googleapis.com/google.container.v1alpha1";
const NOTIFIED_TYPES = "type.googleapis.com/google.container.v1beta1";

export interface OperationError {
  code: number;
  message: string;
}

type Call = Pick<Job, "rpc" | "request" | "target" | "principal">;

/** Publishes a LogEntry as a log sink does. */
function log(world: World, kind: SimEvent["kind"], target: Target, fields: Message): Message {
  const time = timestamp(world.now);
  const logId = kind === "audit" ? "cloudaudit.googleapis.com%2Factivity" : "container.googleapis.com%2Fnotifications";
  const labels = { project_id: target.project, location: target.location, cluster_name: target.cluster };
  const entry = {
    insertId: randomHex(world.dice, 12),
    logName: `projects/${target.project}/logs/${logId}`,
    resource: target.pool
      ? { type: "gke_nodepool", labels: { ...labels, nodepool_name: target.pool } }
      : { type: "gke_cluster", labels },
    timestamp: time,
    receiveTimestamp: time,
    ...fields,
  };
  world.outbox?.push({ kind, data: JSON.stringify(entry), attributes: { "logging.googleapis.com/timestamp": time } });
  return entry;
}

function audit(world: World, { rpc, target }: Call, payload: Message, operation?: Message): void {
  const name = printedName(target);
  const service = rpc === INTERNAL_RPC ? "google.container.internal.ClusterManagerInternal" : SERVICE;
  log(world, "audit", target, {
    severity: (payload.status as Message | undefined)?.code ? "ERROR" : "NOTICE",
    operation,
    protoPayload: {
      "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
      serviceName: PRODUCER,
      methodName: `${service}.${rpc}`,
      resourceName: world.switches.auditNamesAlwaysSayZones ? name.replace("/locations/", "/zones/") : name,
      resourceLocation: { currentLocations: [target.location] },
      policyViolationInfo: { orgPolicyViolationInfo: {} },
      ...payload,
    },
  });
}

function callDetails({ rpc, request, principal }: Call, operation: Message = {}): Message {
  return {
    authenticationInfo: { principalEmail: principal },
    request: { "@type": `${AUDITED_TYPES}.${rpc}Request`, ...request },
    response: { "@type": `${AUDITED_TYPES}.Operation`, ...operation },
  };
}

export function announceRefusal(world: World, call: Call, { code, message }: OperationError): void {
  if (world.outbox) audit(world, call, { ...callDetails(call), status: { code, message } });
}

/** What a notification is about: an operation, or only a resource. */
type Occasion = Pick<Job, "target"> & Partial<Pick<Job, "id" | "versions">>;

/** By the names that a cluster's filter has for them. */
const NOTIFICATIONS = {
  UpgradeEvent: "UPGRADE_EVENT",
  UpgradeInfoEvent: "UPGRADE_INFO_EVENT",
  SecurityBulletinEvent: "SECURITY_BULLETIN_EVENT",
};

/** Every notification is logged; it is also published if the cluster asks for its type. Gives the log's entry. */
export function notify(
  world: World,
  target: Target,
  type: keyof typeof NOTIFICATIONS,
  data: string,
  payload: Message,
): Message {
  const typeUrl = `${NOTIFIED_TYPES}.${type}`;
  const entry = log(world, "notification", target, {
    severity: "NOTICE",
    jsonPayload: { "@type": typeUrl, ...payload },
  });
  const cluster = current(world.store, target)?.cluster;
  const filter = texts(cluster, "notificationConfig.pubsub.filter.eventType");
  const wanted = filter.length === 0 || filter.includes(NOTIFICATIONS[type]);
  if (!flag(cluster, "notificationConfig.pubsub.enabled") || !wanted) return entry;
  const attributes = {
    project_id: projectNumber(target.project),
    cluster_location: target.location,
    cluster_name: target.cluster,
    type_url: typeUrl,
    payload: JSON.stringify(payload),
  };
  world.outbox?.push({ kind: "notification", data, attributes });
  return entry;
}

function notifyOf(world: World, job: Occasion, type: keyof typeof NOTIFICATIONS, data: string, fields: Message): void {
  const { target } = job;
  notify(world, target, type, data, {
    resourceType: target.pool ? "NODE_POOL" : "MASTER",
    operation: job.id,
    currentVersion: job.versions?.from,
    targetVersion: job.versions?.to,
    resource: target.pool ? resourceName(target) : undefined,
    ...fields,
  });
}

function subject({ target }: Occasion): string {
  return target.pool ? `Node pool ${resourceName(target)}` : "Master";
}

/** A drain that a disruption budget blocks, and one that went on regardless. */
export const DISRUPTION_TYPES = ["POD_NOT_ENOUGH_PDB", "POD_PDB_VIOLATION"] as const;
export type DisruptionType = (typeof DISRUPTION_TYPES)[number];

/** There are no workloads, so the node and the pod are made up. GKE respects a budget for an hour. */
export function announceDisruption(world: World, occasion: Occasion, disruptionType: DisruptionType): void {
  const { cluster, pool } = occasion.target;
  const forced = disruptionType === "POD_PDB_VIOLATION";
  const description = `A disruption budget ${forced ? "was violated by" : "blocks"} the drain of a node.`;
  notifyOf(world, occasion, "UpgradeInfoEvent", description, {
    eventType: "DISRUPTION_EVENT",
    description,
    disruptionEvent: {
      disruptionType,
      pdbBlockedNode: `gke-${cluster}-${pool}-${randomHex(world.dice, 8)}-node`,
      pdbBlockedPod: [{ namespace: "default", name: "app-0" }],
      pdbViolationTimeout: forced ? "3600s" : undefined,
    },
  });
}

function logsOnce(world: World, job: Job): boolean {
  return world.switches.instantOperationsLogOnce && job.due === job.startedAt;
}

export function announceStart(world: World, job: Job, operation: Message): void {
  if (!world.outbox) return;
  if (!logsOnce(world, job))
    audit(world, job, callDetails(job, operation), { id: job.id, producer: PRODUCER, first: true });
  if (!job.versions) return;
  const data = `${subject(job)} is upgrading to version ${job.versions.to}.`;
  notifyOf(world, job, "UpgradeEvent", data, { operationStartTime: timestamp(job.startedAt) });
}

/** The last audit entry of an operation names no caller. */
export function announceEnd(world: World, job: Job, error?: OperationError): void {
  if (!world.outbox) return;
  const once = logsOnce(world, job);
  const master = job.type === "UPGRADE_MASTER" ? job.versions : undefined;
  const metadata = {
    operationType: job.type,
    requestID: `0x${randomHex(world.dice, 16)}`,
    previousMasterVersion: master?.from,
    currentMasterVersion: master?.to,
  };
  const payload = { ...(once ? callDetails(job) : {}), metadata, status: { ...error } };
  audit(world, job, payload, { id: job.id, producer: PRODUCER, first: once || undefined, last: true });
  if (!job.versions) return;
  const state = !error ? "SUCCEEDED" : error.code === 1 ? "CANCELED" : "FAILED";
  notifyOf(world, job, "UpgradeInfoEvent", `${subject(job)} upgrade to version ${job.versions.to}: ${state}.`, {
    eventType: "UPGRADE_LIFECYCLE",
    state,
    startTime: timestamp(job.startedAt),
    endTime: timestamp(world.now),
  });
}
