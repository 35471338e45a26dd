/** A rollout is stored before the first of its specs, and is started only after the last. */
import type { Controls } from "../../plan/core/controls.ts";
import { bearsOnCluster, type Hold } from "../../plan/core/hold.ts";
import { TIMING } from "../../plan/core/timing.ts";
import { putHolds, rearmed, shrunk, wakeRolloutsNow } from "../../reconcile/holds.ts";
import { rolloutEntry } from "../../rollout/history.ts";
import { isUnfinished } from "../../rollout/record.ts";
import { NEW_ROLLOUT } from "../../rollout/start/take.ts";
import { waitsOf } from "../../rollout/start/waits.ts";
import { pauseOf } from "../../rollout/stops.ts";
import { countOf } from "../../rollout/view.ts";
import { unconfirmedOf } from "../../rollout/waves.ts";
import { digest, sameJson } from "../../spec/json.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { Strategy } from "../../spec/strategy.ts";
import { MEMBER, ROLLOUT } from "../../store/kinds.ts";
import type { Commit, Store } from "../../store/port.ts";
import { commit, missing, put, unchanged } from "../../store/records.ts";
import { memberName, readRollout, replacing } from "../../store/rollouts.ts";
import type { Revision } from "../../store/schemas/history.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import { CONFLICT, retryOnConflict } from "../../store/update.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, type Result } from "../core/result.ts";
import { type ClusterChange, createTaker, type Terms } from "./taker.ts";

/** What goes in the commit of a cluster's specs. */
export interface HoldWrites extends Required<Pick<Commit, "expect" | "put">> {
  /** To be called after the commit. */
  committed(): Promise<void> | void;
}

export interface Starter {
  writesFor(change: ClusterChange): Promise<Result<HoldWrites>>;
  /** The clusters that absorbed rollouts still have. Each needs `writesFor`, with no change of its specs. */
  remaining(): Promise<string[]>;
  /** Starts the rollouts, and gives their ids. */
  start(): Promise<string[]>;
}

/** A rollout as it is until its apply has stored every spec. */
export const preparing = ({ name, spec }: Strategy, id: string, createdAt: number): Rollout => ({
  id,
  strategy: name,
  spec,
  message: "",
  author: "",
  createdAt,
  approved: [],
  soaked: [],
  attempt: 0,
  phase: "Preparing",
  waitingFor: "Its apply has not stored every spec. If that has ended, run it again.",
  soakClock: { elapsed: 0 },
  dueAt: createdAt + TIMING.lease,
});

function prepare({ store, clock, signature }: ApiPorts, strategy: Strategy, revision: Revision): Promise<Rollout> {
  const { author, message = "" } = revision;
  const started = { ...signature, message: `Started by revision ${revision.id}${message && ` "${message}"`}` };
  return retryOnConflict(`the rollouts of ${strategy.name}`, async (attempt) => {
    const createdAt = clock.now() + attempt - 1;
    const rollout = {
      ...preparing(strategy, digest([strategy.name, createdAt]).slice(0, 8), createdAt),
      author,
      message,
    };
    const puts = [put(ROLLOUT, rollout.id, rollout), rolloutEntry(rollout, { ...started, at: createdAt })];
    const change = { expect: [unchanged(missing(ROLLOUT, rollout.id))], put: puts };
    return (await commit(store, change)) ? rollout : CONFLICT;
  });
}

/** Changes a rollout's record without losing what its controller writes meanwhile. */
const edit = (store: Store, name: Rollout, change: (rollout: Rollout) => Rollout): Promise<unknown> =>
  retryOnConflict(`the rollout ${name.id}`, async () => {
    const stored = await readRollout(store, name);
    const next = stored && change(stored.value);
    return !next || next === stored.value || (await commit(store, replacing(stored, next))) || CONFLICT;
  });

function begun(rollout: Rollout): Rollout {
  const { halted, pause, unconfirmed, count } = rollout;
  if (count?.all === 0) return { ...rollout, phase: "Superseded", waitingFor: "" };
  if (halted !== undefined) return { ...rollout, phase: "Halted", waitingFor: halted };
  if (pause) return { ...rollout, phase: "Paused", waitingFor: pauseOf(rollout) };
  if (unconfirmed) return { ...rollout, ...unconfirmedOf(rollout) };
  return { ...rollout, phase: "Running", waitingFor: "The controller has yet to begin." };
}

export const holdsDiffer = ({ holds: before = [] }: Controls, holds: Hold[]): boolean =>
  before !== holds && !sameJson(before, holds.filter(bearsOnCluster));

export function createStarter(ports: ApiPorts, terms: Terms, revision: Revision): Starter {
  const { store, clock } = ports;
  const taker = createTaker(store, terms);
  const rollouts = new Map<string, Promise<Rollout>>();
  const concerned: Pick<Hold, "strategy">[] = [];

  function rolloutFor(strategy: Strategy): Promise<Rollout> {
    const rollout = rollouts.get(strategy.name) ?? prepare(ports, strategy, revision);
    rollouts.set(strategy.name, rollout);
    return rollout;
  }

  async function writesFor(change: ClusterChange): Promise<Result<HoldWrites>> {
    const { cluster, controls } = change;
    const taking = await taker.take(change);
    if (!taking.ok) return taking;
    const taken = taking.value;
    const { placement, sources, expect } = taken;
    const rollout = taken.member && placement && (await rolloutFor(placement.strategy));
    // Two applies that took clusters from each other could each be left without its canary, so the older gives way.
    if (
      rollout &&
      sources.some((each) => each.rollout.phase === "Preparing" && each.rollout.createdAt > rollout.createdAt)
    )
      throw new Error(`A newer apply is changing ${cluster}, so this one stopped. Run it again once that has ended.`);
    const member = rollout && taken.member && { ...taken.member, rollout: rollout.id };
    const holds = taken.holds.map((hold) =>
      hold.rollout === NEW_ROLLOUT ? { ...hold, rollout: rollout?.id ?? "" } : hold,
    );
    const next = member?.origin?.ended === "failure" ? rearmed(controls, member) : controls;
    const puts = [
      ...(holdsDiffer(controls, holds) ? putHolds(cluster, next, holds, clock.now()) : []),
      ...(member ? [put(MEMBER, memberName(member.rollout, cluster), member)] : []),
    ];
    function committed(): void {
      concerned.push(...shrunk(controls.holds, holds));
      if (rollout) taker.note(taken, rollout);
    }
    return ok({ expect, put: puts, committed });
  }

  async function start(): Promise<string[]> {
    const own = await Promise.all(rollouts.values());
    const all = [...taker.noted.values()].map(({ member }) => member);
    // Someone may have paused an absorbed rollout while the specs were written.
    const latest = await inParallel(
      taker.absorbed.values(),
      async (each) => (await readRollout(store, each))?.value ?? each,
    );
    const known = new Map(latest.map((rollout) => [rollout.id, rollout]));
    for (const rollout of own) {
      const members = all.filter((member) => member.rollout === rollout.id);
      const start = { ...waitsOf(members, all, known), count: countOf(members) };
      await edit(store, rollout, (stored) => begun({ ...stored, ...start, dueAt: clock.now(), expiresAt: undefined }));
    }
    // The apply of one that is still `Preparing` may be alive, and have more clusters to add.
    const ended = (rollout: Rollout): Rollout =>
      isUnfinished(rollout) && rollout.phase !== "Preparing"
        ? { ...rollout, phase: "Superseded", waitingFor: "", gates: undefined, count: countOf([]), dueAt: clock.now() }
        : rollout;
    await inParallel(latest, (rollout) => edit(store, rollout, ended));
    await wakeRolloutsNow(ports, [...own, ...latest, ...concerned]);
    return own.map(({ id }) => id);
  }

  return { writesFor, remaining: () => taker.remaining(), start };
}
