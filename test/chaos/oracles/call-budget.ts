/** What must hold of our use of GKE and of timers: refusals are backed off, and repeats and timers are bounded. */

import { type Instance, MINUTE, SECOND, type Scheduler } from "../harness/scheduler.ts";
import type { Declared } from "../model/declared.ts";
import type { Live } from "../model/fields.ts";
import { effectsOf, signatureOf, type Write } from "../model/write.ts";
import type { Ledger } from "./ledger.ts";
import { bump } from "./verdict.ts";

interface Refusal {
  /** The request, or none when every write was refused. */
  of: string | undefined;
  at: number;
  until: number;
  declared: Declared | undefined;
  context?: string;
}

/** "A change of the cluster's version, channel, zones" ends the wait of a request. */
const contextOf = ({ read }: Write) =>
  JSON.stringify([read?.currentMasterVersion, read?.releaseChannel, read?.locations]);

/** Messages that find the lease held meet by cause, of which there are four, at up to three boundaries. Two are the pass's own. */
const MAX_TIMERS = 4 * 3 + 2;
/** Three reverts, each after two writes that seemed to have no effect. */
const MAX_REPEATS = 9;

/** The `recorded…` functions take only outcomes that were stored: the reconciler cannot act on one lost in a crash. */
export function createCallBudget(scheduler: Scheduler, ledger: Ledger) {
  const { expect } = ledger;
  const refusals: Refusal[] = [];
  const repeats = new Map<string, number>();
  /** When the last pass began, if it left nothing to do. */
  let idleSince = 0;

  return {
    recordedRefusal(write: Write, code: number, declared: Declared | undefined) {
      const at = write.sentAt;
      if (code === 8) refusals.push({ of: undefined, at, until: at + 50 * SECOND, declared });
      if (code === 3 && !write.rpc.startsWith("Create"))
        refusals.push({ of: signatureOf(write), at, until: at + 50 * MINUTE, declared, context: contextOf(write) });
    },
    recordedWrite(write: Write) {
      for (const { path, to } of effectsOf(write, write.read)) {
        const key = `${write.name} ${path} to ${to}, on ${write.read?.id} since ${ledger.declaredAt}`;
        bump(repeats, key);
        expect((repeats.get(key) ?? 0) <= MAX_REPEATS, "a write that achieves nothing is given up", () => key);
      }
    },
    recordedState(envelope: Live | undefined, passBegan: number) {
      const unfinished = /"leasedUntil"|"phase":"(Progressing|Deleting)"/.test(envelope?.body ?? "");
      if (unfinished) expect(envelope?.dueAt, "unfinished work depends on no message", () => envelope?.body);
      idleSince = envelope && envelope.dueAt === undefined ? passBegan : 0;
    },
    checkWrite(write: Write) {
      for (const { of, at, until, declared, context } of refusals.filter((refusal) => refusal.at < write.sentAt)) {
        if (context && context !== contextOf(write)) continue;
        if (declared !== ledger.declared || ledger.externalUntil > at - 3 * MINUTE || (of && of !== signatureOf(write)))
          continue;
        expect(write.sentAt > until, "a refused request waits before it is repeated", () => signatureOf(write));
      }
    },
    checkTimers() {
      const soon = [...scheduler.timersSet.values()].filter(
        ({ resource, time }) => resource === ledger.shape.resource && time < scheduler.now() + 2 * MINUTE,
      ).length;
      expect(soon <= MAX_TIMERS, "timers are bounded", () => `${soon} are due within two minutes`);
    },
    /** Whether the message is a GKE event or a request for a pass, and a pass that began after it has already finished. */
    isServed({ handler, message }: Instance) {
      const hinted = /"cause":"(spec|rollout|timer)"/.test(message?.data ?? "");
      return handler === "reconcile" && !hinted && (message?.publishedAt ?? 0) + 5 * SECOND < idleSince;
    },
  };
}
