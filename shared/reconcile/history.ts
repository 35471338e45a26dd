import { groupBy } from "../spec/group-by.ts";
import { clip, digest } from "../spec/json.ts";
import { clusterOf, splitName } from "../spec/names.ts";
import { HISTORY } from "../store/kinds.ts";
import type { RecordPut, Store } from "../store/port.ts";
import { put, tryReadAll } from "../store/records.ts";
import type { HistoryEntry } from "../store/schemas/history.ts";

/** All that Firestore's trigger can say of a write, whether it came from `gker` or from the Firestore console. */
export const SPEC_MESSAGES = { written: "The spec was written", deleted: "The spec was removed" } as const;

export const FORGOTTEN = "The spec was forgotten, and GKE is left as it is";

/** Who stands behind an entry: the stated name, and the id of their decision. */
export type Signature = Pick<HistoryEntry, "actor" | "decision">;

/** A pool's history is kept with its cluster's. A rollout, a strategy, a rule and the fleet each have their own. */
export const subjectOf = (resource: string): string => (splitName(resource) ? clusterOf(resource) : resource);

/** The name comes from the content, so an event that is delivered twice is recorded once. */
export function putHistory(given: HistoryEntry): RecordPut {
  const { at, resource, kind, message, actor, operation, revision, changes, decision } = given;
  const entry = {
    at,
    resource,
    kind,
    message: clip(message, 2000),
    actor: actor && clip(actor, 320),
    operation: operation && clip(operation, 200),
    revision,
    changes,
    decision,
  };
  // Time counts down, so that the newest entry is first: in Firestore, a descending scan would need an index.
  const countdown = String(Number.MAX_SAFE_INTEGER - Math.round(at)).padStart(16, "0");
  return put(HISTORY, `${subjectOf(resource)} ${countdown} ${digest(JSON.stringify(entry))}`, entry);
}

/** Within one millisecond, what others did comes before what we did about it. */
const CAUSES: HistoryEntry["kind"][] = ["SpecChanged", "ControlChanged", "RolloutChanged", "GkeChanged", "GkeNotice"];
const rankOf = ({ kind }: HistoryEntry): number => (CAUSES.includes(kind) ? CAUSES.indexOf(kind) : CAUSES.length);
const byNewest = (a: HistoryEntry, b: HistoryEntry): number => b.at - a.at || rankOf(b) - rankOf(a);

/** How far a revision's entry, dated by the user's clock, may lie from the trigger's entry for the same write. */
export const CLOCK_SKEW = 5 * 60_000;

/**
 * A write by `gker` leaves two entries for each document: `gker`'s own and the trigger's. Each of `gker`'s is merged
 * with the nearest of the trigger's, and takes Firestore's time and actor from it. Entries pair one to one, so the
 * entry for an edit in the Firestore console is left over.
 */
export function mergeSpecWrites(newestFirst: HistoryEntry[]): HistoryEntry[] {
  const isTrigger = ({ kind, message }: HistoryEntry): boolean =>
    kind === "SpecChanged" && (message === SPEC_MESSAGES.written || message === SPEC_MESSAGES.deleted);
  const writeOf = ({ resource, message }: HistoryEntry): string =>
    `${resource} ${message === SPEC_MESSAGES.deleted || message === FORGOTTEN}`;
  const unpaired = groupBy(newestFirst.filter(isTrigger), writeOf);
  const others = newestFirst.filter((entry) => !isTrigger(entry));
  const merged = others.toReversed().map((entry) => {
    const triggers = (entry.revision && unpaired.get(writeOf(entry))) ?? [];
    const distance = ({ at }: HistoryEntry): number => Math.abs(at - entry.at);
    const [nearest] = triggers.filter((each) => distance(each) <= CLOCK_SKEW).sort((a, b) => distance(a) - distance(b));
    if (!nearest) return entry;
    triggers.splice(triggers.indexOf(nearest), 1);
    return { ...entry, at: nearest.at, actor: nearest.actor ?? entry.actor };
  });
  return [...merged.reverse(), ...[...unpaired.values()].flat()].sort(byNewest);
}

/** A subject's last `limit` entries, newest first, less those that cannot be read. `isAll`: none is older. */
export async function readHistoryPage(
  store: Store,
  subject: string,
  limit: number,
): Promise<{ entries: HistoryEntry[]; isAll: boolean }> {
  const found = await tryReadAll(store, HISTORY, `${subject} `, limit);
  return { entries: found.flatMap(({ value }) => value ?? []).sort(byNewest), isAll: found.length < limit };
}

export const readHistory = async (store: Store, cluster: string, limit: number): Promise<HistoryEntry[]> =>
  (await readHistoryPage(store, cluster, limit)).entries;
