import { labelsIn } from "../../shared/api/status/select.ts";
import { conditionOf, replacementOf } from "../../shared/api/status/statuses.ts";
import type { ClusterView } from "../../shared/api/status/view.ts";
import { getAt, textOf } from "../../shared/api/core/values.ts";
import { clusterOf, count, idOf, PHASES, shortName } from "../../shared/api/core/vocabulary.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import type { Phase, ResourceStatus } from "../../shared/status/resource-status.ts";
import { type Line, roomIn, type Span, type Style, styled, table } from "../io/terminal.ts";

const PHASE_STYLES: Record<Phase, Style> = {
  Synced: "green",
  Progressing: "cyan",
  Deleting: "cyan",
  Stalled: "red",
  AwaitingApproval: "yellow",
  Drifted: "yellow",
  Paused: "yellow",
  Deleted: "dim",
  Abandoned: "dim",
};

export const phaseSpan = (phase: Phase): Span => styled(PHASE_STYLES[phase], phase);

export const summaryOf = (status: ResourceStatus): string => conditionOf(status, "Synced")?.message ?? "";

export const operationOf = ({ operation }: ResourceStatus): string | undefined => operation?.name.split("/").at(-1);

const readyOf = (status: ResourceStatus): string => conditionOf(status, "Ready")?.status ?? "Unknown";

/** What `-o json` and `-o yaml` show of a status. */
export function statusData({
  inputsDigest: _internal,
  ...shown
}: ResourceStatus): Omit<ResourceStatus, "inputsDigest"> {
  return shown;
}

export type DeclaredStatus = ReturnType<typeof statusData> & {
  labels: JsonObject;
  owner?: string;
  declaredVersion?: string;
};

/** Makes a `statusData` that adds what the specs in `views` declare. The labels are those that `-l` matches. */
export function declaredData(views: ClusterView[]): (status: ResourceStatus) => DeclaredStatus {
  const specs = views.flatMap((view) => view.specs);
  const labelsOf = labelsIn(specs);
  const documents = new Map(specs.map(({ resource, data }) => [resource, data]));
  return (status) => {
    const text = (...path: string[]): string | undefined =>
      textOf(getAt(documents.get(status.resource), path)) || undefined;
    return {
      ...statusData(status),
      labels: labelsOf(status.resource),
      owner: text("owner"),
      declaredVersion: text("spec", "version"),
    };
  };
}

/** `2 clusters, 3 node pools: 1 Stalled, 4 Synced; 1 not ready`. */
export function tally(statuses: ResourceStatus[]): string {
  const many = (test: (status: ResourceStatus) => boolean): number => statuses.filter(test).length;
  const some = (parts: string[]): string => parts.filter((part) => !part.startsWith("0 ")).join(", ");
  const clusters = many(({ kind }) => kind === "Cluster");
  const kinds = some([count(clusters, "cluster"), count(statuses.length - clusters, "node pool")]);
  const phases = some(PHASES.map((phase) => `${many((status) => status.phase === phase)} ${phase}`));
  const unready = many((status) => readyOf(status) === "False" && !["Deleted", "Abandoned"].includes(status.phase));
  return kinds && `${kinds}: ${phases}${unready > 0 ? `; ${unready} not ready` : ""}`;
}

export interface TableOptions {
  wide?: boolean;
  headers?: boolean;
  width?: number;
}

/** A narrow terminal gives these columns up, in this order, until a message has `MESSAGE_ROOM`. */
const SPARE = ["LOCATION", "PROJECT", "VERSION", "READY"];
const MESSAGE_ROOM = 24;

/** The columns without which two clusters of one name would look the same. */
function tellingColumns(statuses: ResourceStatus[]): string[] {
  const ids = statuses.map(({ resource }) => idOf(resource));
  const distinct = (...parts: ("project" | "location")[]): number =>
    new Set(ids.map((id) => [id.cluster, ...parts.map((part) => id[part])].join("/"))).size;
  const enough = ([[], ["project"], ["location"]] as const).find(
    (parts) => distinct(...parts) === distinct("project", "location"),
  );
  return (enough ?? ["project", "location"]).map((part) => part.toUpperCase());
}

/** `statuses` must have each cluster before its pools, which are indented under it. */
export function statusTable(
  statuses: ResourceStatus[],
  { wide, headers = true, width = Infinity }: TableOptions,
): Line[] {
  const listed = new Set(statuses.map(({ resource }) => resource));
  const isNested = (resource: string): boolean => resource !== clusterOf(resource) && listed.has(clusterOf(resource));
  const columns = new Map<string, (status: ResourceStatus) => Span>([
    ["NAME", ({ resource }) => `${isNested(resource) ? "  " : ""}${shortName(resource)}`],
    ["PROJECT", ({ resource }) => idOf(resource).project],
    ["LOCATION", ({ resource }) => idOf(resource).location],
    ["VERSION", ({ observed }) => textOf(observed.version) || "-"],
    ["GKE", ({ observed }) => textOf(observed.status) || "-"],
    ["OPERATION", (status) => operationOf(status) ?? "-"],
    ["LIVE-NAME", ({ observed }) => textOf(observed.name) || "-"],
    ["PHASE", ({ phase }) => phaseSpan(phase)],
    ["READY", readyOf],
    ["MESSAGE", summaryOf],
  ]);
  const rows = (): Span[][] => [
    ...(headers ? [[...columns.keys()].map((title) => styled("bold", title))] : []),
    ...statuses.map((status) => [...columns.values()].map((cell) => cell(status))),
  ];
  if (!wide || !statuses.some(replacementOf)) columns.delete("LIVE-NAME");
  if (wide) return table(rows());
  for (const title of ["GKE", "OPERATION"]) columns.delete(title);
  if (width === Infinity) return table(rows());
  const telling = tellingColumns(statuses);
  for (const title of SPARE) {
    if (!telling.includes(title) && roomIn(rows(), width) < MESSAGE_ROOM) columns.delete(title);
  }
  return table(rows(), width);
}
