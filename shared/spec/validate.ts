import { combinationFaults, isAutopilot } from "./combinations.ts";
import { type Message, specMessage } from "./descriptor.ts";
import type { Finding, NamedDocument, SpecDocument } from "./document.ts";
import {
  isEmptyObject,
  isObject,
  type Json,
  type JsonObject,
  listOf,
  nestsDeeperThan,
  objectOf,
  without,
} from "./json.ts";
import { LIMITS } from "./limits.ts";
import { groupByCluster, kindOf, nameFault, type ResourceId, splitName } from "./names.ts";
import { readPolicy } from "./policy.ts";
import { readChoice, readMapText } from "./scalars.ts";
import { didYouMean, nearest } from "./suggest.ts";
import { syntaxFaults } from "./syntax.ts";
import { accept, type Report, readMap, readMessage } from "./typed.ts";

export type Checked =
  { ok: true; document: SpecDocument; warnings: Finding[] } | { ok: false; faults: Finding[]; warnings: Finding[] };

const byteSize = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");
const kib = (bytes: number): string => `${bytes / 1024} KiB`;

function limitFault(data: unknown): string | undefined {
  if (nestsDeeperThan(data, LIMITS.nesting)) return `the document is nested deeper than the limit of ${LIMITS.nesting}`;
  const tooLarge = byteSize(data) > LIMITS.documentBytes;
  return tooLarge ? `the document is larger than the limit of ${kib(LIMITS.documentBytes)}` : undefined;
}

function readSpec(id: ResourceId, value: Json, report: Report): JsonObject {
  const kind = id.pool ? "NodePool" : "Cluster";
  const faults = report.faults.length;
  const spec = readMessage(specMessage(kind), value, ["spec"], report) ?? {};
  if (spec.name && spec.name !== (id.pool ?? id.cluster)) {
    report.faults.push({ path: ["spec", "name"], message: "differs from the resource's name; remove it" });
  }
  // A list that lost a bad member would shift the positions of later findings.
  const wellTyped = report.faults.slice(faults).every(({ path }) => path.every((part) => typeof part === "string"));
  if (wellTyped) report.faults.push(...syntaxFaults(kind, spec), ...combinationFaults(id, spec));
  return without(spec, "name");
}

function readSelectors(value: Json, report: Report): Json | undefined {
  return readMap(value, ["labels"], report, (item, path, key) => {
    const usable = /^[^\p{C}]{1,317}$/u.test(key);
    return accept(usable ? readMapText(item) : { fault: "a key must be 1 to 317 printable characters" }, path, report);
  });
}

const PARTS: Record<keyof SpecDocument, (value: Json, report: Report, id: ResourceId) => Json | undefined> = {
  spec: (value, report, id) => readSpec(id, value, report),
  policy: (value, report, id) => readPolicy(id.pool ? "NodePool" : "Cluster", value, report),
  state: (value, report) => accept(readChoice(value, ["present", "absent"]), ["state"], report),
  labels: readSelectors,
  owner: (value, report) => accept(readMapText(value), ["owner"], report),
};

function readParts(id: ResourceId, data: unknown, report: Report): JsonObject {
  const names = Object.keys(PARTS) as (keyof SpecDocument)[];
  const parts = readMap(data, [], report, (value, path, key) => {
    const part = names.find((name) => name === key);
    if (part) return PARTS[part](value, report, id);
    const belongsInSpec = specMessage(id.pool ? "NodePool" : "Cluster").fields.has(key);
    const hint = didYouMean(belongsInSpec ? `spec.${key}` : nearest(key, names));
    return accept({ fault: `unknown field${hint}` }, path, report);
  });
  // An emptied document must not read as "remove every key that this spec declared".
  if (parts && !parts.spec && parts.state !== "absent" && report.faults.length === 0) {
    report.faults.push({ path: ["spec"], message: "is missing; write spec: {} to declare nothing" });
  }
  const kept = Object.entries(parts ?? {}).filter(([, value]) => !isEmptyObject(value));
  return { spec: {}, ...Object.fromEntries(kept) };
}

/** Checks a document as a user wrote it, and gives the form in which it is stored. */
export function checkDocument(resource: string, data: unknown, options: { ignoreUnknown?: boolean } = {}): Checked {
  const id = splitName(resource);
  const refusal = id ? (nameFault(id) ?? limitFault(data)) : "this is not the name of a cluster or node pool";
  if (!id || refusal) return { ok: false, faults: [{ path: [], message: refusal ?? "" }], warnings: [] };
  const report: Report = { faults: [], warnings: [], ignoreUnknown: options.ignoreUnknown ?? false };
  const document = readParts(id, data, report) as SpecDocument;
  const { faults, warnings } = report;
  return faults.length > 0 ? { ok: false, faults, warnings } : { ok: true, document, warnings };
}

function keyBytes(message: Message, value: JsonObject): number {
  let total = 0;
  for (const [name, member] of Object.entries(value)) {
    const field = message.fields.get(name);
    if (field?.shape === "map") total += byteSize(Object.keys(objectOf(member)));
    else if (name === "taints") total += byteSize(listOf(member).map((taint) => objectOf(taint).key));
    else if (field?.type === "message" && isObject(member)) total += keyBytes(field.message, member);
  }
  return total;
}

/** Which limit a cluster and its pools pass together, if any. */
export function groupLimitFault(all: NamedDocument[]): string | undefined {
  const documents = all.filter(({ document }) => document.state !== "absent");
  const absent = all.length - documents.length;
  if (absent > LIMITS.absentPoolsPerCluster) {
    return `the cluster has ${absent} absent documents, past the limit of ${LIMITS.absentPoolsPerCluster}; forget those that are deleted`;
  }
  const sum = (measure: (named: NamedDocument) => number): number =>
    documents.reduce((total, named) => total + measure(named), 0);
  const pools = sum(({ resource }) => (kindOf(resource) === "NodePool" ? 1 : 0));
  if (pools > LIMITS.poolsPerCluster) {
    return `the cluster has ${pools} pool documents, past the limit of ${LIMITS.poolsPerCluster}`;
  }
  if (sum(({ document }) => byteSize(document)) > LIMITS.clusterBytes) {
    return `the cluster's documents together are larger than the limit of ${kib(LIMITS.clusterBytes)}`;
  }
  if (
    sum(({ resource, document }) => keyBytes(specMessage(kindOf(resource)), document.spec)) > LIMITS.clusterKeyBytes
  ) {
    return `the keys of the cluster's labels, taints and other maps pass the limit of ${kib(LIMITS.clusterKeyBytes)}`;
  }
  return undefined;
}

export const POOL_ON_AUTOPILOT = "an Autopilot cluster has no pools of your own; remove this one";

/** Faults that show only across a cluster and its pools. */
export function checkGroup(documents: NamedDocument[]): { resource: string; finding: Finding }[] {
  return [...groupByCluster(documents)].flatMap(([cluster, group]) => {
    const limit = groupLimitFault(group);
    if (limit) return [{ resource: group[0]?.resource ?? cluster, finding: { path: [], message: limit } }];
    if (!isAutopilot(group.find(({ resource }) => resource === cluster)?.document.spec)) return [];
    return group
      .filter(({ resource, document }) => resource !== cluster && document.state !== "absent")
      .map(({ resource }) => ({ resource, finding: { path: [], message: POOL_ON_AUTOPILOT } }));
  });
}
