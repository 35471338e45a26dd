/** Where our own documents are stored, and their fields. */
import { type DocumentData, type DocumentSnapshot, Timestamp } from "@google-cloud/firestore";
import type { Collection, Envelope, HistoryEnvelope, StoredEnvelope } from "../../reconcile/ports.ts";
import { textOf } from "../../spec/json.ts";

/** Flat, and named neither `clusters` nor `nodePools`, so that queries for specs never meet them. */
export const COLLECTIONS: Record<Collection | "history", string> = {
  state: "gkerState",
  controls: "gkerControls",
  sweeps: "gkerSweeps",
  rollouts: "gkerRollouts",
  inventory: "gkerInventory",
  notices: "gkerNotices",
  history: "gkerHistory",
};

/** An id cannot hold a slash. A bar reads better in the Firestore console than `%2F`, and a real bar is escaped. */
const idOf = (key: string): string => encodeURIComponent(key).replaceAll("%2F", "|");

export const envelopePath = (collection: Collection, key: string): string => `${COLLECTIONS[collection]}/${idOf(key)}`;

/** The ids of a cluster's history start with `CLUSTER@`, so they sort before `CLUSTERA`: `A` follows `@` in ASCII. */
export const historyIds = (cluster: string): { start: string; end: string } => ({
  start: `${idOf(cluster)}@`,
  end: `${idOf(cluster)}A`,
});

/** Time counts down in the id, so that the newest entry is first: a descending scan of ids would need an index. */
export function historyPath({ cluster, at, id }: HistoryEnvelope): string {
  const countdown = String(Number.MAX_SAFE_INTEGER - Math.round(at)).padStart(16, "0");
  return `${COLLECTIONS.history}/${historyIds(cluster).start}${countdown}-${id}`;
}

/**
 * A version is the time of the document's last change, as `SECONDS.NANOS`, which Firestore takes as a precondition.
 * Stored states hold the versions of specs, so this text must not change. A missing document has none.
 */
export const versionOf = ({ updateTime }: DocumentSnapshot): string | undefined =>
  updateTime && `${updateTime.seconds}.${String(updateTime.nanoseconds).padStart(9, "0")}`;

export function timeOf(version: string): Timestamp {
  const [seconds = 0, nanos = 0] = version.split(".").map(Number);
  return new Timestamp(seconds, nanos);
}

export const envelopeFields = ({ format, key, project, dueAt, body }: Envelope): DocumentData => ({
  format,
  key,
  project,
  ...(dueAt !== undefined && { dueAt }),
  body,
});

export function readEnvelope(document: DocumentSnapshot): StoredEnvelope {
  const { format, key, project, dueAt, body } = document.data() ?? {};
  return {
    format: Number(format),
    key: textOf(key),
    project: textOf(project),
    ...((typeof dueAt === "bigint" || Number.isFinite(dueAt)) && { dueAt: Number(dueAt) }),
    body: textOf(body),
    version: versionOf(document) ?? "",
  };
}

/** `expiresAt` is a timestamp, since a TTL policy acts on no other type. */
export const historyFields = ({ format, cluster, at, id, expiresAt, body }: HistoryEnvelope): DocumentData => ({
  format,
  cluster,
  at,
  id,
  body,
  expiresAt: Timestamp.fromMillis(Math.floor(expiresAt)),
});

export function readHistoryEnvelope(document: DocumentSnapshot): HistoryEnvelope {
  const { format, cluster, at, id, expiresAt, body } = document.data() ?? {};
  return {
    format: Number(format),
    cluster: textOf(cluster),
    at: Number(at),
    id: textOf(id),
    expiresAt: expiresAt instanceof Timestamp ? expiresAt.toMillis() : 0,
    body: textOf(body),
  };
}
