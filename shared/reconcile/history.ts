import type { Change } from "../fields/change.ts";
import { DAY } from "../plan/core/timing.ts";
import { groupBy } from "../spec/group-by.ts";
import { clip, digest } from "../spec/json.ts";
import { clusterOf } from "../spec/names.ts";
import type { HistoryEnvelope, Store } from "./ports.ts";

const FORMAT = 1;
const KEPT_FOR = 90 * DAY;

/** One apply that changed something. */
export interface Revision {
  id: string;
  /** When it began, in RFC 3339. */
  time: string;
  /** As the command line states it. Only an entry's `actor` can come from Google. */
  author: string;
  message?: string;
  /** The git commit of the input, and whether the input differed from it. */
  commit?: string;
  dirty?: boolean;
}

/** All that Firestore's trigger can say of a write, whether it came from `gker` or from the Firestore console. */
export const SPEC_MESSAGES = { written: "The spec was written", deleted: "The spec was removed" } as const;

export interface HistoryEntry {
  at: number;
  resource: string;
  kind: /** A user wrote or removed a document, paused, resumed or approved. */
    | "SpecChanged"
    | "ControlChanged"
    | "RolloutChanged"
    /** From GKE: an audit entry, an upgrade, or a bulletin or end-of-support notice. */
    | "GkeChanged"
    | "GkeNotice"
    /** Ours. */
    | "StepStarted"
    | "StepSucceeded"
    | "StepFailed"
    | "StepRefused"
    | "Adopted"
    | "PhaseChanged";
  message: string;
  actor?: string;
  operation?: string;
  /** The apply that wrote the document, and what it changed there. */
  revision?: Revision;
  changes?: Change[];
}

/** The id comes from the content, so an event that is delivered twice is recorded once. */
export function serializeHistory(entry: HistoryEntry): HistoryEnvelope {
  const { at, resource, kind, message, actor, operation, revision, changes } = entry;
  const body = JSON.stringify({
    at,
    resource,
    kind,
    message: clip(message, 2000),
    actor: actor && clip(actor, 320),
    operation: operation && clip(operation, 200),
    revision,
    changes,
  });
  return { format: FORMAT, cluster: clusterOf(resource), at, id: digest(body), expiresAt: at + KEPT_FOR, body };
}

/** Within one millisecond, what others did comes before what we did about it. */
const CAUSES: HistoryEntry["kind"][] = ["SpecChanged", "ControlChanged", "RolloutChanged", "GkeChanged", "GkeNotice"];
const rankOf = ({ kind }: HistoryEntry): number => (CAUSES.includes(kind) ? CAUSES.indexOf(kind) : CAUSES.length);
const byNewest = (a: HistoryEntry, b: HistoryEntry): number => b.at - a.at || rankOf(b) - rankOf(a);

/** Newest first. Entries of a newer format are left out. */
export function parseHistory(envelopes: HistoryEnvelope[]): HistoryEntry[] {
  return envelopes
    .filter(({ format }) => format <= FORMAT)
    .map(({ body }): HistoryEntry => JSON.parse(body))
    .sort(byNewest);
}

/** How far a revision's entry, dated by the user's clock, may lie from the trigger's entry for the same write. */
export const CLOCK_SKEW = 5 * 60_000;

/**
 * An apply leaves two entries for each document: its own and the trigger's. Each of the first kind takes in the nearest
 * of the second, with Firestore's time and actor. They pair one to one, so an edit in the Firestore console is left over.
 */
export function mergeSpecWrites(newestFirst: HistoryEntry[]): HistoryEntry[] {
  const isTrigger = ({ kind, message }: HistoryEntry): boolean =>
    kind === "SpecChanged" && message === SPEC_MESSAGES.written;
  const unpaired = groupBy(newestFirst.filter(isTrigger), ({ resource }) => resource);
  const others = newestFirst.filter((entry) => !isTrigger(entry));
  const merged = others.toReversed().map((entry) => {
    const triggers = (entry.revision && unpaired.get(entry.resource)) ?? [];
    const distance = ({ at }: HistoryEntry): number => Math.abs(at - entry.at);
    const [nearest] = triggers.filter((each) => distance(each) <= CLOCK_SKEW).sort((a, b) => distance(a) - distance(b));
    if (!nearest) return entry;
    triggers.splice(triggers.indexOf(nearest), 1);
    return { ...entry, at: nearest.at, actor: nearest.actor ?? entry.actor };
  });
  return [...merged.reverse(), ...[...unpaired.values()].flat()].sort(byNewest);
}

export const readHistory = async (store: Store, cluster: string, limit: number): Promise<HistoryEntry[]> =>
  parseHistory(await store.readHistory(cluster, limit));
