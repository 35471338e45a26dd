import { mapResources } from "../plan/core/controller-state.ts";
import { STATE } from "../store/kinds.ts";
import type { Commit, Put } from "../store/port.ts";
import { commit, put, remove, replace, type Stored, unchanged } from "../store/records.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import { putHistory } from "./history.ts";
import { type Inputs, inputsUnchanged } from "./inputs.ts";
import type { PassEvent } from "./operations.ts";
import type { LogEntry, Ports } from "./ports.ts";

/**
 * A pass's hold on its cluster's record. Each write is conditional on the last version that the pass read or wrote, so
 * of two passes that overlap only one writes. The lease also keeps others from starting, and a pass that only looks
 * does without it.
 */
export interface Lease {
  /** The lease's end. It counts from the start of the pass, so that no write rests on a read older than one lease. */
  until: number;
  /** What was last read or written. */
  record(): ClusterRecord;
  /** False if another pass has written the record since this one read it. */
  take(): Promise<boolean>;
  /** Takes or keeps the lease. It fails if a spec or control has changed since `inputs` were read. */
  save(record: ClusterRecord, events: PassEvent[], inputs: Inputs, also: Commit): Promise<boolean>;
  /** Ends the pass with a last write. Without a record, the stored one is removed. */
  giveUp(record: ClusterRecord | undefined, events: PassEvent[], also?: Put[]): Promise<boolean>;
}

const LOGGED: Partial<Record<PassEvent["kind"], Pick<LogEntry, "severity" | "action">>> = {
  StepStarted: { severity: "NOTICE", action: "write" },
  StepSucceeded: { severity: "INFO", action: "finished" },
  StepFailed: { severity: "ERROR", action: "failed" },
  StepRefused: { severity: "WARNING", action: "refused" },
  Adopted: { severity: "NOTICE", action: "adopt" },
  PhaseChanged: { severity: "INFO", action: "phase" },
};

export function logEvents({ log }: Ports, events: PassEvent[]): void {
  for (const { kind, repeated: _, ...entry } of events) {
    const routine = entry.reason === "ClusterBusy" || entry.reason === "NodesAwaitRecreation";
    log({ severity: "INFO", action: kind, ...LOGGED[kind], ...(routine && { severity: "INFO" }), ...entry });
  }
}

/**
 * Each plan takes `deleting` from the document again. If the phase were stored, a document that turned invalid would
 * stay in it.
 */
function withoutDeleting(record: ClusterRecord): ClusterRecord {
  const state = mapResources(record.state, (held) =>
    held.lifecycle.phase === "deleting" ? { ...held, lifecycle: { phase: held.lifecycle.ownership } } : held,
  );
  return { ...record, state };
}

export function leaseOn(ports: Ports, found: Stored<ClusterRecord>, startedAt: number): Lease {
  const { store, clock, settings } = ports;
  const cluster = found.name;
  const until = startedAt + settings.timing.lease;
  let current = found;
  // History is sorted by time, so entries of the same moment are set a millisecond apart.
  let lastEntryAt = 0;
  const nextEntryAt = (): number => (lastEntryAt = Math.max(clock.now(), lastEntryAt + 1));
  const historyOf = (events: PassEvent[]): Put[] =>
    events.filter(({ repeated }) => !repeated).map((entry) => putHistory({ ...entry, at: nextEntryAt() }));

  async function hold(record: ClusterRecord, events: PassEvent[], also: Commit): Promise<boolean> {
    // If this instance dies, the tick finds the cluster overdue when the lease ends.
    const value = { ...record, leasedUntil: until, dueAt: until };
    const written = await replace(store, STATE, current, withoutDeleting(value), {
      ...also,
      put: [...also.put, ...historyOf(events)],
    });
    if (!written) return false;
    current = { ...written, value };
    logEvents(ports, events);
    return true;
  }

  return {
    until,
    record: () => current.value,
    take: async () => current !== found || hold(found.value, [], { put: [] }),
    save: (record, events, inputs, { expect = [], put: also }) =>
      hold(record, events, { expect: [...inputsUnchanged(cluster, inputs), ...expect], put: also }),
    giveUp(record, events, also = []) {
      const last = record
        ? put(STATE, cluster, withoutDeleting({ ...record, leasedUntil: undefined }))
        : remove(STATE, cluster);
      return commit(store, { expect: [unchanged(current)], put: [last, ...historyOf(events), ...also] });
    },
  };
}
