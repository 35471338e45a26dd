import type { SpecWrite } from "../../functions/on-spec-write.ts";
import { sameVersions } from "../../shared/gcp/firestore/versions.ts";
import type {
  Collection,
  Commit,
  Envelope,
  HistoryEnvelope,
  Store,
  StoredEnvelope,
  StoredSpec,
} from "../../shared/reconcile/ports.ts";
import { type JsonObject, sameJson } from "../../shared/spec/json.ts";
import { type KeyValues, nextNumber, sortable } from "./key-values.ts";

/** Called inside the write, once for each document that it changed. */
export type SpecTrigger = (write: Pick<SpecWrite, "document" | "id" | "type">) => void;

const specKey = (resource: string): string => `spec ${resource}`;
const envelopeKey = (collection: Collection, key: string): string => `${collection} ${key}`;
const projectPrefix = (collection: Collection, project: string): string => `project ${collection} ${project} `;
const duePrefix = (collection: Collection): string => (collection === "state" ? "due " : `due-${collection} `);
const historyKey = ({ cluster, at, id }: HistoryEnvelope): string =>
  `history ${cluster} ${sortable(Number.MAX_SAFE_INTEGER - at)} ${id}`;

function parseAt<T>(data: KeyValues, key: string): T | undefined {
  const text = data.get(key);
  return text === undefined ? undefined : JSON.parse(text);
}

function parseAll<T>(data: KeyValues, prefix: string, limit = Infinity): T[] {
  const found: T[] = [];
  for (const { value } of data.scan(prefix)) {
    if (found.length >= limit) break;
    found.push(JSON.parse(value));
  }
  return found;
}

function specsOf(data: KeyValues, cluster: string, limit?: number): StoredSpec[] {
  const own = parseAt<StoredSpec>(data, specKey(cluster));
  const pools = parseAll<StoredSpec>(data, specKey(`${cluster}/nodePools/`), limit);
  return own ? [own, ...pools] : pools;
}

/** As in Firestore, a write that changes nothing keeps the version and fires no trigger. */
function putSpec(data: KeyValues, resource: string, document: JsonObject | undefined, trigger: SpecTrigger): void {
  if (sameJson(parseAt<StoredSpec>(data, specKey(resource))?.data, document)) return;
  const version = String(nextNumber(data));
  if (document) data.put(specKey(resource), JSON.stringify({ resource, data: document, version }));
  else data.remove(specKey(resource));
  trigger({ document: resource, id: version, type: document ? "written" : "deleted" });
}

function indexEntries(collection: Collection, key: string, envelope: Envelope | undefined): [string, unknown][] {
  if (!envelope) return [];
  const { project, dueAt } = envelope;
  const entries: [string, unknown][] = [[projectPrefix(collection, project) + key, key]];
  if (dueAt !== undefined) entries.push([`${duePrefix(collection)}${sortable(dueAt)} ${key}`, { key, dueAt }]);
  return entries;
}

const sameEnvelope = (a: Envelope, b: Envelope): boolean =>
  a.body === b.body && a.dueAt === b.dueAt && a.format === b.format && a.project === b.project;

function replaceEnvelope(
  data: KeyValues,
  collection: Collection,
  key: string,
  old: StoredEnvelope | undefined,
  envelope: Envelope | undefined,
): string {
  if (old && envelope && sameEnvelope(old, envelope)) return old.version;
  const version = String(nextNumber(data));
  for (const [index] of indexEntries(collection, key, old)) data.remove(index);
  for (const [index, value] of indexEntries(collection, key, envelope)) data.put(index, JSON.stringify(value));
  if (envelope) data.put(envelopeKey(collection, key), JSON.stringify({ ...envelope, version }));
  else data.remove(envelopeKey(collection, key));
  return version;
}

function projectsOf(data: KeyValues): string[] {
  const projects = new Set<string>();
  for (const { key } of data.scan(specKey("projects/"))) projects.add(key.split("/")[1] ?? "");
  return [...projects].sort();
}

export function createLocalStore(data: KeyValues, trigger: SpecTrigger): Store {
  const envelopeAt = (collection: Collection, key: string): StoredEnvelope | undefined =>
    parseAt(data, envelopeKey(collection, key));
  const putHistory = (entries: HistoryEnvelope[]): void => {
    for (const entry of entries) data.put(historyKey(entry), JSON.stringify(entry));
  };
  const isUnchanged = (cluster: string, { specs, controlsVersion }: Commit["unchanged"]): boolean =>
    envelopeAt("controls", cluster)?.version === controlsVersion && sameVersions(specsOf(data, cluster), specs);

  return {
    readSpecs: async (cluster) => data.read(() => specsOf(data, cluster)),
    hasSpecs: async (cluster) => data.read(() => specsOf(data, cluster, 1).length > 0),
    listProjects: async () => data.read(() => projectsOf(data)),
    readProjectSpecs: async (project) => data.read(() => parseAll(data, specKey(`projects/${project}/locations/`))),
    writeSpecs: async (cluster, writes, expected, history = []) =>
      data.write(() => {
        if (!sameVersions(specsOf(data, cluster), expected)) return "conflict";
        for (const write of writes) putSpec(data, write.resource, write.data, trigger);
        putHistory(history);
        return "written";
      }),

    read: async (collection, key) => data.read(() => envelopeAt(collection, key)),
    readProject: async (collection, project) =>
      data.read(() =>
        parseAll<string>(data, projectPrefix(collection, project)).flatMap((key) => envelopeAt(collection, key) ?? []),
      ),
    write: async (collection, key, envelope, { expected, unchanged, history = [], notices = [] }) =>
      data.write(() => {
        const old = envelopeAt(collection, key);
        if (old?.version !== expected || (unchanged && !isUnchanged(key, unchanged))) return { kind: "conflict" };
        putHistory(history);
        for (const entry of notices)
          replaceEnvelope(data, "notices", entry.key, envelopeAt("notices", entry.key), entry);
        return { kind: "written", version: replaceEnvelope(data, collection, key, old, envelope) };
      }),
    commit: async ({ cluster, unchanged, guards = [], envelopes, specs = [], history = [] }) =>
      data.write(() => {
        const guardsHold = guards.every(({ key, version }) => envelopeAt("rollouts", key)?.version === version);
        if (!guardsHold || !isUnchanged(cluster, unchanged)) return "conflict";
        for (const { collection, envelope } of envelopes)
          replaceEnvelope(data, collection, envelope.key, envelopeAt(collection, envelope.key), envelope);
        for (const write of specs) putSpec(data, write.resource, write.data, trigger);
        putHistory(history);
        return "written";
      }),
    listDue: async (time, limit, collection = "state") =>
      data.read(() =>
        parseAll<{ key: string; dueAt: number }>(data, duePrefix(collection), limit).filter((due) => due.dueAt <= time),
      ),

    appendHistory: async (entries) => data.write(() => putHistory(entries)),
    readHistory: async (cluster, limit) => data.read(() => parseAll(data, `history ${cluster} `, limit)),
  };
}
