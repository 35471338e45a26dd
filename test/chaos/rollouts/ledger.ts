/** What users did and were told, and from that the values that each cluster may be given. */
import type { ClusterProgress, RolloutView } from "../../../shared/fleet/rollout/view-types.ts";
import type { Scheduler } from "../harness/scheduler.ts";
import type { Fields, Live, Value } from "../model/fields.ts";
import type { Verdict } from "../oracles/verdict.ts";
import { liveValues, PATHS, type Strategy } from "./fleet.ts";

/** One cluster in one rollout. */
export interface Member {
  cluster: Cluster;
  run: Run;
  wave: number;
  /** `Updating` is told apart from `Stopped` and `GoingBack`, which status gives as its message. */
  phase: ClusterProgress["phase"] | "Stopped" | "GoingBack" | "Left";
  /** When that phase was first reported. */
  since: number;
  paths: string[];
  /** The paths whose stored value had been in force before its apply. */
  restored: string[];
  /** A pass recorded an intent while it was `Updating`. */
  begun: boolean;
  /** Its undo had begun when it was last stopped. */
  goingBack?: boolean;
  /** It has been skipped or sent back at some time. */
  wentBack?: boolean;
  /** When it was released, or when GKE ended the last operation that followed. */
  changedAt: number;
  releasedAt: number;
}

/** One rollout. */
export interface Run {
  id: string;
  phase: RolloutView["phase"];
  members: Map<string, Member>;
  /** The clusters of its apply, and whether all of their specs were stored. */
  input: Cluster[];
  complete: boolean;
  /** Each of its values was in force before. */
  restores: boolean;
  undoing: boolean;
  resumedAt: number;
  approved: Set<number>;
  soaked: Set<number>;
}

/** Leave to write a value. `member` is the release that gave it, until GKE has been sent the value. */
export interface Permit {
  member?: Member;
  /** The undo that gave it. */
  back?: Member;
}

export interface Slot {
  permits: Map<Value | undefined, Permit>;
  /** Every value that has been in force. */
  past: Set<Value | undefined>;
  /** The value that was released last, until the cluster is done with it or goes back. */
  underWay?: { value: Value | undefined };
}

export interface Cluster {
  resource: string;
  stored: Fields;
  slots: Map<string, Slot>;
  /** The paths that were last edited in the Firestore console, which a rollout lists until a pass has seen that. */
  voided: Set<string>;
  metric: { value: number | null; since: number };
  evictedAt: number;
  /** Until when someone else's change, or a write that came after its lease, may be unseen. */
  disturbedUntil: number;
  /** The pool or keys that a write added after its lease. Unlike a changed value, they are not put back as drift. */
  addedLate: Set<string>;
  /** The paths of which GKE has ignored a write. */
  ignored: Set<string>;
  /** When a user last took it out of its rollout, with `--now` or in the Firestore console. */
  takenOutAt: number;
  /** The operation that a release started last, unless the cluster has been taken out since that was decided. */
  busy?: { member: Member; until: number; undoes?: string };
}

export function createLedger(scheduler: Scheduler, verdict: Verdict, strategy: Strategy, files: Map<string, Fields>) {
  const clusters = [...files].map(
    ([resource, stored]): Cluster => ({
      resource,
      stored,
      slots: new Map(
        PATHS.map((path) => [path, { permits: new Map([[stored[path], {}]]), past: new Set([stored[path]]) }]),
      ),
      voided: new Set(),
      addedLate: new Set(),
      ignored: new Set(),
      metric: { value: 0, since: 0 },
      evictedAt: 0,
      disturbedUntil: 0,
      takenOutAt: 0,
    }),
  );
  return {
    scheduler,
    strategy,
    clusters,
    expect: verdict.expect,
    count: verdict.count,
    runs: new Map<string, Run>(),
    truth: ({ resource }: Cluster) => liveValues(scheduler.sim.peek(resource) as Live),
    lastWriteAt: 0,
    /** No fault delays or loses a message. */
    prompt: false,
  };
}

export type Ledger = ReturnType<typeof createLedger>;

export const slotOf = ({ slots }: Cluster, path: string) => slots.get(path) as Slot;

export const membersOn = ({ runs }: Ledger, { resource }: Cluster) =>
  [...runs.values()].flatMap(({ members }) => members.get(resource) ?? []).filter(({ phase }) => phase !== "Left");

/** GKE holds a value that no user has ever put in force. */
export function hasDrift({ truth }: Ledger, cluster: Cluster) {
  const values = truth(cluster);
  return PATHS.some((path) => !slotOf(cluster, path).past.has(values[path]));
}

export const isStopped = ({ phase }: Run) => phase === "Halted" || phase === "Paused";

/** The stored value is in force, and no other. */
export function enforce(cluster: Cluster, path: string) {
  const slot = slotOf(cluster, path);
  slot.permits = new Map([[cluster.stored[path], {}]]);
  slot.past.add(cluster.stored[path]);
  slot.underWay = undefined;
}

/** An undo or a skip may go back past several rollouts that took over from each other. */
export function permitOldValues(member: Member) {
  const { cluster, paths, phase } = member;
  member.wentBack = true;
  // A skip acts at once, and takes no place.
  const back = phase === "GoingBack" ? member : undefined;
  for (const path of paths) {
    const slot = slotOf(cluster, path);
    for (const value of slot.past) if (value !== cluster.stored[path]) slot.permits.set(value, { back });
    slot.underWay = undefined;
  }
}

/** A percentage is of a wave in one rollout, so the largest of them bounds all. */
export function placesIn({ strategy, runs }: Ledger, wave: number) {
  const limit = strategy.waves[wave]?.maxConcurrent ?? 1;
  if (typeof limit === "number") return limit;
  const sizes = [...runs.values()].map(({ members }) => [...members.values()].filter((m) => m.wave === wave).length);
  return Math.max(1, Math.floor((Math.max(...sizes) * Number.parseInt(limit)) / 100));
}
