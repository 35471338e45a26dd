import { serializeHistory } from "./history.ts";
import type { Inputs } from "./inputs.ts";
import type { PassEvent } from "./operations.ts";
import type { Envelope, LogEntry, Ports, WriteOptions } from "./ports.ts";
import { type ClusterRecord, serializeRecord } from "./records.ts";

/** The right to act on one cluster. Each write is conditional on the last, so a lease that was lost writes nothing. */
export interface Lease {
  until: number;
  /** What was last written. */
  record(): ClusterRecord;
  /** Keeps the lease. With `unchanged`, it fails if a spec or control has changed since they were read. */
  save(record: ClusterRecord, events: PassEvent[], unchanged: Inputs): Promise<boolean>;
  /** Without a record, the document is removed. */
  release(record: ClusterRecord | undefined, events: PassEvent[], notices?: Envelope[]): Promise<boolean>;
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

export async function takeLease(
  ports: Ports,
  cluster: string,
  found: ClusterRecord,
  foundVersion: string | undefined,
): Promise<Lease | undefined> {
  const { store, clock, settings } = ports;
  const until = clock.now() + settings.timing.lease;
  let [current, version] = [found, foundVersion];
  // History is sorted by time, so entries of the same moment are set a millisecond apart.
  let lastEntryAt = 0;
  const nextEntryAt = (): number => (lastEntryAt = Math.max(clock.now(), lastEntryAt + 1));

  async function write(
    record: ClusterRecord | undefined,
    events: PassEvent[],
    more: Pick<WriteOptions, "unchanged" | "notices"> = {},
  ): Promise<boolean> {
    const history = events
      .filter(({ repeated }) => !repeated)
      .map((entry) => serializeHistory({ ...entry, at: nextEntryAt() }));
    const written = await store.write("state", cluster, record && serializeRecord(cluster, record), {
      expected: version,
      ...more,
      last: record?.leasedUntil === undefined,
      history,
    });
    if (written.kind === "conflict") return false;
    [current, version] = [record ?? current, written.version];
    return true;
  }

  // If this instance dies, the tick finds the cluster overdue when the lease ends.
  const leased = (record: ClusterRecord): ClusterRecord => ({ ...record, leasedUntil: until, dueAt: until });
  if (!(await write(leased(found), []))) return undefined;
  return {
    until,
    record: () => current,
    save: (record, events, unchanged) => write(leased(record), events, { unchanged }),
    release: (record, events, notices) => write(record && { ...record, leasedUntil: undefined }, events, { notices }),
  };
}
