import { readBulletin } from "../shared/fleet/inventory/bulletins.ts";
import { isProbe } from "../shared/reconcile/probes.ts";
import { someOf } from "../shared/spec/counting.ts";
import { getAt, isObject, type JsonObject, listOf, objectOf, textOf } from "../shared/spec/json.ts";
import { formatName, nameFault, type ResourceId, splitName } from "../shared/spec/names.ts";
import type { HistoryEntry } from "../shared/store/schemas/history.ts";
import type { Bulletin } from "../shared/store/schemas/inventory.ts";
import { type Delivery, parseObject, parseTime } from "./delivery.ts";

/** An entry for the history, and whether the cluster needs a pass. */
export interface Report extends Pick<HistoryEntry, "kind" | "message" | "actor" | "operation"> {
  at?: number;
  requeues: boolean;
  /** The report says no more than that its operation has started, or has succeeded. */
  only?: "started" | "succeeded";
}

export type GkeEvent =
  | { type: "report"; resource: string; report: Report; eviction?: { at?: number }; bulletin?: Bulletin }
  | { type: "probe"; name: string }
  /** A `routine` event, such as a read, is expected on the topic. Any other points to a wrong sink or publisher. */
  | { type: "ignored"; why: string; routine: boolean };

const foreign = (why: string): GkeEvent => ({ type: "ignored", why, routine: false });
const routine = (why: string): GkeEvent => ({ type: "ignored", why, routine: true });

const NOTIFICATION_TYPE = /^type\.googleapis\.com\/google\.container\.v1\w*\.(\w+)$/;
const READ_METHOD = /^(Get|List|Fetch|Check)/;

const text = (root: JsonObject, path: string): string => textOf(getAt(root, path));
const words = (...parts: string[]): string => parts.filter(Boolean).join(" ");
const labelled = (label: string, value: string): string => value && `${label} ${value}`;
const joined = (root: JsonObject, path: string): string => listOf(getAt(root, path)).map(textOf).join(", ");
const subject = (payload: JsonObject): string => (payload.resourceType === "NODE_POOL" ? "nodes" : "control plane");

const versions = (payload: JsonObject): string =>
  words(labelled("from", text(payload, "currentVersion")), labelled("to", text(payload, "targetVersion")));

/** GKE's other disruption type, POD_NOT_ENOUGH_PDB, says only that a budget makes a drain wait. */
const forcedPodsOut = (payload: JsonObject): boolean =>
  text(payload, "disruptionEvent.disruptionType") === "POD_PDB_VIOLATION";

function describeEviction(payload: JsonObject): string {
  const pods = listOf(getAt(payload, "disruptionEvent.pdbBlockedPod")).map(objectOf);
  const names = pods.map((pod) => `${text(pod, "namespace")}/${text(pod, "name")}`);
  return words(
    "GKE forced pods out against their disruption budget",
    labelled("on node", text(payload, "disruptionEvent.pdbBlockedNode")),
    pods.length > 0 ? `(${someOf(names)})` : "",
  );
}

function describeUpgradeInfo(payload: JsonObject): string {
  if (forcedPodsOut(payload)) return describeEviction(payload);
  const description = text(payload, "description");
  if (payload.eventType === "END_OF_SUPPORT") {
    const dates = [
      labelled("standard support ends", text(payload, "standardSupportEndTime").slice(0, 10)),
      labelled("extended support ends", text(payload, "extendedSupportEndTime").slice(0, 10)),
    ];
    const title = words("End of support", labelled("for", text(payload, "currentVersion")));
    return [title, ...dates, description].filter(Boolean).join("; ");
  }
  const state = text(payload, "state").toLowerCase();
  if (!state) return description || words("Upgrade notice", text(payload, "eventType"));
  const outcome = words("The upgrade of the", subject(payload), versions(payload), `has the state ${state}`);
  return description ? `${outcome}: ${description}` : outcome;
}

function describeBulletin(payload: JsonObject): string {
  const parts = [
    words("Security bulletin", text(payload, "bulletinId")),
    labelled("severity", text(payload, "severity")),
    joined(payload, "cveIds"),
    labelled("upgrade to", text(payload, "suggestedUpgradeTarget")),
    payload.manualStepsRequired === true ? "manual steps are required" : "",
    text(payload, "bulletinUri"),
    text(payload, "briefDescription"),
  ];
  return parts.filter(Boolean).join("; ");
}

const NOTIFICATIONS = new Map<string, (payload: JsonObject) => string>([
  ["UpgradeEvent", (payload) => words("GKE is upgrading the", subject(payload), versions(payload))],
  ["UpgradeInfoEvent", describeUpgradeInfo],
  [
    "UpgradeAvailableEvent",
    (payload) => `Version ${text(payload, "version")} is available for the ${subject(payload)}`,
  ],
  ["SecurityBulletinEvent", describeBulletin],
]);

function about(id: ResourceId | undefined, report: Report): GkeEvent {
  if (!id || nameFault(id)) return foreign("it names no cluster");
  return { type: "report", resource: formatName(id), report };
}

function milestoneIn(type: string, payload: JsonObject): Report["only"] {
  if (type === "UpgradeEvent") return "started";
  if (type !== "UpgradeInfoEvent" || payload.disruptionEvent !== undefined) return undefined;
  return (["started", "succeeded"] as const).find((state) => state === text(payload, "state").toLowerCase());
}

function readNotification(id: ResourceId | undefined, type: string, payload: JsonObject, loggedAt?: number): GkeEvent {
  const pool = splitName(text(payload, "resource"))?.pool ?? id?.pool;
  const event = about(id && { ...id, pool }, {
    kind: "GkeNotice",
    message: NOTIFICATIONS.get(type)?.(payload) ?? `GKE sent a notification of type ${type}`,
    operation: text(payload, "operation") || undefined,
    // A notification may come both from GKE and through the log sink. The payload's time makes them one entry.
    at: parseTime(payload.operationStartTime) ?? parseTime(payload.endTime) ?? loggedAt,
    requeues: true,
    only: milestoneIn(type, payload),
  });
  if (event.type === "report" && type === "SecurityBulletinEvent") return { ...event, bulletin: readBulletin(payload) };
  // The payload's times are the operation's, which may have begun hours before the eviction.
  return event.type === "report" && forcedPodsOut(payload) ? { ...event, eviction: { at: loggedAt } } : event;
}

function labelledId(entry: JsonObject): ResourceId | undefined {
  const label = (name: string): string => text(entry, `resource.labels.${name}`);
  const id = { project: label("project_id"), location: label("location"), cluster: label("cluster_name") };
  return nameFault(id) ? undefined : { ...id, pool: label("nodepool_name") || undefined };
}

/** Takes nothing from `request` or `response`, which may hold secrets. */
function readAuditEntry(entry: JsonObject, call: JsonObject): GkeEvent {
  const method = text(call, "methodName").split(".").at(-1) || "A call";
  const { id: operation, first, last } = objectOf(entry.operation);
  const failed = Boolean(getAt(call, "status.code"));
  // A pass itself reads and may be refused. Requeueing the cluster for such an entry would start an endless loop.
  if (READ_METHOD.test(method)) return routine("it records a read");
  if (failed && !last) return routine("it records a refused call");

  const startsOnly = first === true && !last;
  const outcome = failed ? `failed: ${text(call, "status.message")}` : last && !first ? "finished" : "was called";
  const upgrade = words(
    labelled("from", text(call, "metadata.previousMasterVersion")),
    labelled("to", text(call, "metadata.currentMasterVersion")),
  );
  return about(labelledId(entry) ?? splitName(text(call, "resourceName")), {
    kind: "GkeChanged",
    message: words(method, upgrade, outcome),
    actor:
      text(call, "authenticationInfo.principalEmail") || text(call, "authenticationInfo.principalSubject") || undefined,
    operation: textOf(operation) || undefined,
    at: parseTime(entry.timestamp),
    requeues: !startsOnly,
    only: outcome === "finished" ? "succeeded" : undefined,
  });
}

/** A notification that GKE published itself names its project by number. */
function readNative(attributes: JsonObject, type: string, projectIdOf: ProjectIdOf): GkeEvent {
  const payload = parseObject(text(attributes, "payload")) ?? {};
  const number = text(attributes, "project_id");
  const project = /^\d{1,20}$/.test(number) ? projectIdOf(number) : number;
  if (project === undefined) return foreign(`project number ${number} is not that of a managed project`);
  const id = { project, location: text(attributes, "cluster_location"), cluster: text(attributes, "cluster_name") };
  return readNotification(id, type, payload);
}

export type ProjectIdOf = (projectNumber: string) => string | undefined;

/** Reads an audit entry or a notification from a log sink, or a notification straight from GKE. */
export function readGkeEvent({ data, attributes }: Delivery, projectIdOf: ProjectIdOf): GkeEvent {
  const nativeType = NOTIFICATION_TYPE.exec(text(attributes, "type_url"))?.[1];
  if (nativeType) return readNative(attributes, nativeType, projectIdOf);

  const entry = parseObject(data) ?? {};
  const { protoPayload: call, jsonPayload } = entry;
  if (isObject(call) && call.serviceName === "container.googleapis.com") return readAuditEntry(entry, call);

  const payload = objectOf(jsonPayload);
  if (isProbe(textOf(payload.probe))) return { type: "probe", name: textOf(payload.probe) };
  const loggedType = NOTIFICATION_TYPE.exec(textOf(payload["@type"]))?.[1];
  if (!loggedType) return foreign("it is neither an audit entry nor a notification of GKE");
  const id = labelledId(entry) ?? splitName(text(payload, "resource"));
  return id ? readNotification(id, loggedType, payload, parseTime(entry.timestamp)) : routine("it names no cluster");
}
