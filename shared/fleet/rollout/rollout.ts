/** A rollout's own record. Its clusters are stored apart, so it does not grow with the fleet. It may only gain fields. */
import { parse, serialize } from "../../reconcile/envelopes.ts";
import type { Told } from "../../reconcile/outbox.ts";
import type { Envelope, Store, StoredEnvelope } from "../../reconcile/ports.ts";
import { strategyResource, type StrategySpec } from "../../spec/strategy.ts";
import type { CheckSummary, RolloutPhase } from "./view-types.ts";

export interface Rollout {
  id: string;
  strategy: string;
  /** The strategy as it was when the rollout began. */
  spec: StrategySpec;
  message: string;
  author: string;
  createdAt: number;
  phase: RolloutPhase;
  /** What it waits for, or why it stopped. */
  waitingFor: string;
  /** The wave that it has come to. */
  wave?: string;
  soakEndsAt?: number;
  /** The cluster after which its checks go on, if the last round had no time for them all. */
  checkedUpTo?: string;
  /** The waves that someone has promoted it into, and those whose soak is over. */
  approved: string[];
  soaked: string[];
  /** How often it has been resumed. A cluster that failed, or was skipped or undone, before that is tried again. */
  attempt: number;
  /** Who paused it. */
  pausedBy?: string;
  /** Why it halted. Only a person lifts this, even if the clusters that failed have left the rollout. */
  halted?: string;
  /** The rollout in which those clusters failed, if the halt is inherited. */
  haltedBy?: string;
  /** Who or what asked for the undo. */
  undoneBy?: string;
  /** What its checks gave when they last ran. */
  checks?: CheckSummary[];
  /** What notices have been recorded for. */
  told?: Told;
  /** When its next round is due. It is kept beside the body, where it can be queried. */
  dueAt?: number;
}

export interface StoredRollout {
  rollout: Rollout;
  version: string;
}

const OVER: RolloutPhase[] = ["Done", "Undone", "Superseded"];

export const isOver = ({ phase }: Pick<Rollout, "phase">): boolean => OVER.includes(phase);

export const rolloutKey = ({ strategy, id }: Pick<Rollout, "strategy" | "id">): string =>
  `${strategyResource(strategy)}/rollouts/${id}`;

const parseRollout = (envelope: StoredEnvelope): StoredRollout => ({
  rollout: { ...parse<Rollout>(envelope), dueAt: envelope.dueAt },
  version: envelope.version,
});

/** Oldest first. */
export async function readRollouts(store: Store, group: "OPEN" | "OVER"): Promise<StoredRollout[]> {
  const all = (await store.readProject("rollouts", group)).map(parseRollout);
  return all.sort((a, b) => a.rollout.createdAt - b.rollout.createdAt);
}

export async function readRollout(
  store: Store,
  name: Pick<Rollout, "strategy" | "id">,
): Promise<StoredRollout | undefined> {
  const envelope = await store.read("rollouts", rolloutKey(name));
  return envelope && parseRollout(envelope);
}

/** Gives nothing if the record is no longer of the `expected` version. */
export async function writeRollout(
  store: Store,
  rollout: Rollout,
  expected: string | undefined,
  notices?: Envelope[],
): Promise<StoredRollout | undefined> {
  const { dueAt, ...body } = rollout;
  const key = rolloutKey(rollout);
  const envelope = {
    ...serialize(key, isOver(rollout) ? "OVER" : "OPEN", body),
    ...(dueAt !== undefined && { dueAt }),
  };
  const written = await store.write("rollouts", key, envelope, { expected, notices });
  return written.kind === "written" ? { rollout, version: written.version } : undefined;
}

/** Changes a rollout without losing what its controller writes meanwhile. */
export async function editRollout(
  store: Store,
  name: Pick<Rollout, "strategy" | "id">,
  edit: (rollout: Rollout) => Rollout,
): Promise<StoredRollout> {
  for (let attempt = 0; attempt < 10; attempt++) {
    const stored = await readRollout(store, name);
    const written = stored && (await writeRollout(store, edit(stored.rollout), stored.version));
    if (written) return written;
  }
  throw new Error(`Someone else keeps changing the rollout ${name.id}; try again`);
}
