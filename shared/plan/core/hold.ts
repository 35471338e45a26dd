/** What a pass needs to know of its cluster's part in one rollout. These types are stored as they stand. */
import type { Json, Path } from "../../spec/json.ts";

/** A canonical path in the spec of a cluster, or of one of its pools. `state` is its creation or deletion. */
export interface SpecPath {
  pool?: string;
  path: Path;
}

/** One value that a rollout changes. `from` or `to` is missing where the spec does not have the value. */
export interface PathChange extends SpecPath {
  /** What was declared before this rollout, and before any that it absorbed. */
  from?: Json;
  to?: Json;
  /** The value that an absorbed rollout was last admitted with here. */
  via?: { value?: Json };
  /** GKE may not have `from`, as where that was ignored or only observed. */
  unenforced?: true;
  /** GKE cannot show `to`, as for a create-only or a removed field. */
  unshowable?: true;
  /** `to` is what GKE had before the rollout. */
  restores?: true;
}

/** What GKE had on a path before a rollout first wrote there. `had` is missing where it was unset. */
export interface Written extends SpecPath {
  had?: Json;
  /** When the rollout last wrote there. */
  at: number;
  /** On a version: the one that the rollout last sent, and the one that ran just before that. */
  wrote?: string;
  last?: string;
}

/**
 * `now`: the cluster has a place under `maxConcurrent`. `gated`: it gave its place up to wait for its own approval or
 * window, so its steps are shown but not sent. `later` and `stopped` hold the paths, until a place or a person comes.
 * With `preparing`, what has stopped is an absorbed rollout, and the new one goes on from there by itself.
 */
export type Turn = "now" | "gated" | "later" | "stopped";

export type Admission =
  | { kind: "held"; why: "wave" | "skipped" | "undone" }
  /**
   * `only` has the keys of the paths that go ahead of the others. `approved` stands for `policy.approval`.
   * `soaked` is the minor whose two-step upgrade may be completed. `harmed`: it has stopped since checks failed here.
   */
  | { kind: "admitted"; turn: Turn; only?: string[]; approved?: true; preparing?: true; soaked?: number; harmed?: true }
  /** `versions` is `rollout undo --versions`. */
  | { kind: "returning"; why: "skipped" | "undone"; turn: Turn; values: Written[]; versions?: true }
  /** The paths are enforced like any others, while the rollout watches. `inert` has the keys of those never written. */
  | { kind: "arrived"; inert?: string[] }
  /** The rollout is over. The paths that no later revision has changed stay listed, since an undo needs to know them. */
  | { kind: "done"; inert?: string[] };

export type Returning = Extract<Admission, { kind: "returning" }>;

export interface Hold {
  rollout: string;
  strategy: string;
  wave: string;
  /** When the rollout's paths were first held. */
  since: number;
  /** Counts the changes of `admission`, so that a verdict on an earlier one is not taken for a current one. */
  revision: number;
  admission: Admission;
  changes: PathChange[];
}

export const STATE_PATH: Path = ["state"];

export const isState = ({ path }: SpecPath): boolean => path[0] === "state";

export const isVersion = ({ path }: SpecPath): boolean =>
  ["version", "nodeVersion", "minPatches"].includes(path[0] ?? "");

/** A version goes on going back after git has lowered its floor, although that takes the path out of the hold. */
export const bearsOnCluster = ({ changes, admission }: Hold): boolean =>
  changes.length > 0 || (admission.kind === "returning" && admission.values.some(({ wrote }) => wrote));

/** Such as `web: config.spot`. The key is the same in every cluster that has such a pool. */
export const pathKey = ({ pool, path }: SpecPath): string => `${pool ? `${pool}: ` : ""}${path.join(".")}`;

/** Such as `web: spec.config.spot`. The text shows no value, so it can hold no secret. */
export function showChange(change: SpecPath & Pick<PathChange, "to">): string {
  const { pool, path, to } = change;
  const what = `the ${pool ? "pool" : "cluster"}'s ${to === "absent" ? "deletion" : "creation"}`;
  return pathKey({ pool, path: isState(change) ? [what] : ["spec", ...path] });
}

/** The fields of a document that is added or removed go with its creation or deletion. */
export function goesWithState(changes: PathChange[]): (change: PathChange) => boolean {
  const states = new Map(changes.filter(isState).map((change) => [change.pool, change]));
  return (change) => {
    const state = isState(change) ? undefined : states.get(change.pool);
    if (!state || state.restores) return false;
    return state.to === "absent" ? change.to === undefined : change.from === undefined;
  };
}

/** The changes that are worth listing for a person. */
export function mainChanges(changes: PathChange[]): PathChange[] {
  const isImplied = goesWithState(changes);
  return changes.filter((change) => !isImplied(change));
}

/** Whether the planner drafts the steps of the rollout, or of its way back. */
export const draftsSteps = (admission: Admission): admission is Extract<Admission, { turn: Turn }> =>
  "turn" in admission && (admission.turn === "now" || admission.turn === "gated");

/** The changes that the rollout has let in, whether or not it is stopped now. */
export function admittedChanges({ admission, changes }: Hold): PathChange[] {
  if (admission.kind === "held" || admission.kind === "returning") return [];
  const only = admission.kind === "admitted" && admission.only && new Set(admission.only);
  return only ? changes.filter((change) => only.has(pathKey(change))) : changes;
}

/** The changes whose declared value causes no write. */
export function heldChanges(hold: Hold): PathChange[] {
  const { admission, changes } = hold;
  const free = new Set("turn" in admission && !draftsSteps(admission) ? [] : admittedChanges(hold));
  return changes.filter((change) => !free.has(change));
}

/** Each change, with the last value that was admitted on its path as `via`. */
export function withLastAdmitted(hold: Hold): PathChange[] {
  const { admission, changes } = hold;
  const admitted = new Set(admittedChanges(hold));
  const wentBack = admission.kind === "returning" || (admission.kind === "held" && admission.why !== "wave");
  return changes.map((change) => {
    if (admitted.has(change)) return { ...change, via: { value: change.to } };
    return wentBack ? { ...change, via: undefined } : change;
  });
}
