/** What history keeps of an apply, a `delete` or a `forget`: an entry for each document, written in the same transaction as the document. */
import { randomBytes } from "node:crypto";
import { briefChanges, type Change } from "../../fields/change.ts";
import { FORGOTTEN, putHistory } from "../../reconcile/history.ts";
import { andMore } from "../../spec/counting.ts";
import { clip, type Json, showValue, stableText } from "../../spec/json.ts";
import type { Put } from "../../store/port.ts";
import type { HistoryEntry, Revision } from "../../store/schemas/history.ts";
import { documentChanges, type Edit } from "../documents/changes.ts";
import type { ApiPorts } from "../core/ports.ts";

/** Who applies, and why. */
export type Origin = Omit<Revision, "id" | "time">;

/** A cluster's 200 pools and their entries must fit in one Firestore transaction of 10 MiB. */
const CHANGES_BYTES = 16 * 1024;
const VALUE_LENGTH = 1000;
const CHANGES_IN_MESSAGE = 4;

export function newRevision({ author, message, commit, dirty }: Origin, now: number): Revision {
  return {
    id: randomBytes(6).toString("hex"),
    time: new Date(now).toISOString(),
    author: clip(author, 320),
    message: message ? clip(message, 500) : undefined,
    commit,
    dirty,
  };
}

/** Two lists that are too long keep only the members in which they differ, which a cut at their end might lose. */
function withoutSharedMembers(change: Change, length: number): Change {
  const { path, from, to } = change;
  if (!Array.isArray(from) || !Array.isArray(to)) return change;
  if ([from, to].every((list) => JSON.stringify(list).length <= length)) return change;
  function only(list: Json[], other: Json[]): Json[] {
    const shared = new Set(other.map(stableText));
    const own = list.filter((member) => !shared.has(stableText(member)));
    return own.length < list.length ? [...own, `(${list.length - own.length} unchanged)`] : own;
  }
  return { path, from: only(from, to), to: only(to, from) };
}

function bounded(changes: Change[]): Change[] {
  const short = changes.map((change) => withoutSharedMembers(change, VALUE_LENGTH));
  let bytes = 0;
  const fitting = briefChanges(short, short.length, VALUE_LENGTH).filter(
    (change) => (bytes += Buffer.byteLength(JSON.stringify(change))) <= CHANGES_BYTES,
  );
  return briefChanges(short, fitting.length, VALUE_LENGTH);
}

/** `policy` and `state` come first, so that they are the last to be left out. */
const rankOf = ({ path }: Change): number => (/^(policy|state)\b/.test(path) ? 0 : 1);

function summarise(changes: Change[]): string {
  const shown = changes
    .slice(0, CHANGES_IN_MESSAGE)
    .map((change) => withoutSharedMembers(change, 200))
    .map(({ path, from, to }) => `${path}: ${showValue(from)} to ${showValue(to)}`);
  return clip(shown.join(", "), 1200) + andMore(changes.length - shown.length);
}

/** `3f9c2a7be01d "Upgrade to 1.35", from commit 56a1b2c with uncommitted changes`. */
export function showRevision({ id, message, commit, dirty }: Revision): string {
  const source = commit ? `, from commit ${commit.slice(0, 7)}${dirty ? " with uncommitted changes" : ""}` : "";
  return `${id}${message ? ` "${message}"` : ""}${source}`;
}

function entryOf(
  { clock, signature }: ApiPorts,
  revision: Revision,
  entry: Pick<HistoryEntry, "resource" | "message" | "changes">,
): Put {
  return putHistory({ ...signature, ...entry, at: clock.now(), kind: "SpecChanged", actor: revision.author, revision });
}

interface Changed {
  resource: string;
  changes: Change[];
  isNew: boolean;
  /** Comes first in the message. */
  note?: string;
}

/** The message gives the whole change in words, for a reader who is shown neither `revision` nor `changes`. */
export function changeEntry(ports: ApiPorts, revision: Revision, { resource, changes, isNew, note }: Changed): Put {
  const sorted = changes.toSorted((a, b) => rankOf(a) - rankOf(b));
  const summary = isNew ? "The spec was created" : summarise(sorted) || "No value changed";
  const message = `${note ? `${note}. ` : ""}${summary}; revision ${showRevision(revision)}`;
  return entryOf(ports, revision, { resource, message, changes: bounded(sorted) });
}

export const revisionHistory = (ports: ApiPorts, revision: Revision, edits: Edit[]): Put[] =>
  edits.map((edit) =>
    changeEntry(ports, revision, { resource: edit.resource, changes: documentChanges(edit), isNew: !edit.before }),
  );

export const forgottenEntry = (ports: ApiPorts, revision: Revision, resource: string): Put =>
  entryOf(ports, revision, { resource, message: FORGOTTEN });
