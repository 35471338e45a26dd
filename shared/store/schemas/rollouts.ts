import * as z from "zod/mini";
import type { Strategy, StrategySpec } from "../../spec/strategy.ts";
import { told } from "./notices.ts";
import { flag, fleetObject, maybeNumber, maybeText, maybeTexts, number, text, textMap, texts, yes } from "./values.ts";

const wave = z.object({
  name: text,
  selector: z.optional(textMap),
  maxConcurrent: z.optional(z.union([number, text])),
  soak: maybeText,
  approval: flag,
});

const strategySpec = z.toZod<StrategySpec>()(
  z.object({
    selector: z.optional(textMap),
    waves: z.optional(z.array(wave)),
    checks: z.optional(z.array(z.object({ name: text, promql: text, min: maybeNumber, max: maybeNumber }))),
    checkDelay: maybeText,
    deadline: maybeText,
    maxFailures: maybeNumber,
    onFailure: z.optional(z.enum(["halt", "undo"])),
  }),
);

export const strategy = z.toZod<Strategy>()(z.object({ ...fleetObject, spec: strategySpec }));

/** The right to run a round of a strategy's rollouts. `after`, the version before, makes each write a new version. */
export const strategyLease = z.object({ until: number, after: maybeText });

const phase = z.enum([
  "Preparing",
  "Running",
  "Soaking",
  "AwaitingApproval",
  "Paused",
  "Halted",
  "Done",
  "Undoing",
  "Undone",
  "Superseded",
]);

/** One PromQL check, over the clusters that the check last ran for. */
const checkSummary = z.object({
  name: text,
  passed: number,
  failed: number,
  unknown: number,
  /** The least and the greatest finite value of any series. */
  range: z.optional(z.tuple([number, number])),
  /** The first failure, or else the first unknown. */
  message: maybeText,
});

/** Of the clusters that an undone rollout had written to: those with all their old values, and those with only some. */
const undoCount = z.object({ reached: number, back: number, partlyBack: number });

/** `failed` also counts the clusters that could not go back. */
const count = z.object({ done: number, all: number, failed: maybeNumber, undo: z.optional(undoCount) });

/** What people, or a failure, have asked of a rollout. */
const orders = {
  /** Why the rollout waits for `promote` before it begins. */
  unconfirmed: maybeText,
  /** The waves that were promoted past their approval, past missing evidence, and past the soak that is under way. */
  approved: texts,
  withoutEvidence: maybeTexts,
  soaked: texts,
  /** The keys of the paths of `promote --only`. */
  promotedPaths: maybeTexts,
  /** `promote --full`. */
  full: yes,
  /**
   * An inherited pause does not stop the paths that an apply restores. No pause stops the way back of a cluster that
   * was skipped during it.
   */
  pause: z.optional(z.object({ by: text, inherited: yes, skipped: maybeTexts })),
  /** Why the rollout halted. Only a person lifts a halt, even if the clusters that failed have left the rollout. */
  halted: maybeText,
  /** Who or what asked for the undo. */
  undoneBy: maybeText,
  /** `undo --versions`. */
  versions: yes,
  /** How often the rollout has been resumed. */
  attempt: number,
};

/** A rollout's own record. Its clusters are stored apart, so it does not grow with the fleet. */
export const rollout = z.object({
  id: text,
  strategy: text,
  /** The strategy as it was when the rollout began. */
  spec: strategySpec,
  message: text,
  author: text,
  createdAt: number,
  ...orders,
  phase,
  /** What the rollout waits for, or why it stopped. */
  waitingFor: text,
  /** The wave that the rollout has come to. */
  wave: maybeText,
  /** What a `promote` would let the rollout past. */
  gates: z.optional(z.array(z.enum(["strategy", "approval", "evidence", "soak"]))),
  /** The time for which the rollout's checks have run and passed, and the last round that counted. */
  soakClock: z.object({ elapsed: number, at: maybeNumber }),
  soakEndsAt: maybeNumber,
  /** The current wave has soaked, and each cluster must be read once more after this time. */
  lookSince: maybeNumber,
  /** The cluster after which the checks go on, if the last round had no time for them all. */
  checkedUpTo: maybeText,
  /** What the checks gave when they last ran, and when that was. */
  checks: z.optional(z.array(checkSummary)),
  checkedAt: maybeNumber,
  /** A count of the rollout's clusters. Format 2 has no such count. */
  count: z.optional(count),
  /** No deadline runs from before this, since format 2 did not keep for how long a cluster had waited. */
  deadlinesFrom: maybeNumber,
  /** What notices have been recorded for. */
  told: z.optional(told),
  /** Counts the commits that moved the rollout's members. */
  commits: maybeNumber,
  /** When the next round is due. It is set until the rollout is over and no cluster has a place any more. */
  dueAt: maybeNumber,
  expiresAt: maybeNumber,
});

export type Rollout = z.infer<typeof rollout>;
export type RolloutPhase = Rollout["phase"];
export type RolloutCount = z.infer<typeof count>;
export type UndoCount = z.infer<typeof undoCount>;
export type CheckSummary = z.infer<typeof checkSummary>;

/** The trials that a wave was given by a rollout which ended without proving them, the oldest first. */
export const unprovenTrials = z.array(z.object({ wave: text, trial: text, rollout: text, at: number }));

export type UnprovenTrial = z.infer<typeof unprovenTrials>[number];

/** GKE's report of pods that it forced out against their disruption budget, with the report's time. */
export const eviction = z.object({ at: number, message: text });

export type Eviction = z.infer<typeof eviction>;
