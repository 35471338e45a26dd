/** Where our own records are stored, and their fields. */
import { unescape } from "node:querystring";
import { type DocumentData, type DocumentSnapshot, Timestamp } from "@google-cloud/firestore";
import { textOf } from "../../spec/json.ts";
import type { Collection, Envelope, Place, StoredEnvelope } from "../../store/port.ts";

/**
 * Our collections are flat, and named neither `clusters` nor `nodePools`, so that queries for specs never meet them.
 */
export const COLLECTION_IDS: Record<Collection, string> = {
  state: "gkerState",
  controls: "gkerControls",
  sweeps: "gkerSweeps",
  rollouts: "gkerRollouts",
  inventory: "gkerInventory",
  notices: "gkerNotices",
  history: "gkerHistory",
};

/**
 * An id cannot hold a slash. A bar reads better in the Firestore console than `%2F`, and a real bar is escaped. The
 * three parts of a key of history are joined as `CLUSTER@TIME-DIGEST`. The start of a key gives the start of its id.
 */
export function documentId({ collection, key }: Place): string {
  const id = encodeURIComponent(key).replaceAll("%2F", "|");
  return collection === "history" ? id.replace("%20", "@").replace("%20", "-") : id;
}

/** Only the ids of history have an `@` that is not escaped. */
export const keyOf = ({ id }: DocumentSnapshot): string => unescape(id.replace(/@(\d+)-/, " $1 ").replaceAll("|", "/"));

export const documentPath = (place: Place): string => `${COLLECTION_IDS[place.collection]}/${documentId(place)}`;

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

/** `expiresAt` is a timestamp, since a TTL policy acts on no other type. */
export const envelopeFields = ({ format, body, dueAt, expiresAt }: Envelope): DocumentData => ({
  format,
  body,
  ...(dueAt !== undefined && { dueAt }),
  ...(expiresAt !== undefined && { expiresAt: Timestamp.fromMillis(Math.floor(expiresAt)) }),
});

export function readEnvelope(document: DocumentSnapshot): StoredEnvelope {
  const { format, body, dueAt, expiresAt } = document.data() ?? {};
  return {
    key: keyOf(document),
    format: Number(format),
    body: textOf(body),
    ...((typeof dueAt === "bigint" || Number.isFinite(dueAt)) && { dueAt: Number(dueAt) }),
    ...(expiresAt instanceof Timestamp && { expiresAt: expiresAt.toMillis() }),
    version: versionOf(document) ?? "",
  };
}
