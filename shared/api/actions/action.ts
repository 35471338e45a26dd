/** What a person can do to a running fleet, and what they are shown first. */
import { someOf } from "../../spec/counting.ts";
import { groupBy } from "../../spec/group-by.ts";
import { digest } from "../../spec/json.ts";
import { clusterOf } from "../../spec/names.ts";
import type { RolloutView } from "../../rollout/view-types.ts";
import type { Reason } from "../../status/reasons.ts";
import type { NodeChange, PendingStep } from "../../status/resource-status.ts";
import { subjectsIn } from "../../workloads/findings.ts";
import type { PauseOptions } from "../controls/pause.ts";
import { displayNames } from "../core/display-names.ts";
import type { ApiPorts, ReadOnlyGke } from "../core/ports.ts";
import type { CapacityChange } from "../preview/capacity.ts";
import type { Unknown } from "../preview/unsettled.ts";
import type { Report } from "../core/report.ts";
import type { Result } from "../core/result.ts";
import type { Steering } from "../rollouts/steer.ts";
import type { Choice } from "../status/select.ts";
import type { OwnerOptions } from "../specs/owners.ts";
import type { ClusterView } from "../status/view.ts";

export type Action =
  /** With `planId`, any other pending plan is refused. `only` keeps to the steps that change these paths. */
  | { verb: "approve"; choice: Choice; repairs?: boolean; only?: string[]; planId?: string }
  | { verb: "pause"; choice: Choice; terms?: PauseOptions }
  | { verb: "resume" | "reconcile" | "revoke"; choice: Choice }
  | ({ verb: "forget"; choice: Choice } & OwnerOptions)
  | { verb: "steer"; steering: Steering };

export type ActionOf<V extends Action["verb"]> = Action & { verb: V };

export interface ActionPorts extends ApiPorts {
  /** Without access to GKE, steps are as the last pass left them in status. */
  withGke?: <T>(work: (gke: ReadOnlyGke) => Promise<T>) => Promise<T>;
  /** In place of `readViews`, for a caller that first waits for a pass to see the stored specs. */
  readViews?: (resources: string[]) => Promise<ClusterView[]>;
}

export interface ActionStep extends Pick<PendingStep, "rpc" | "impact" | "changes" | "workloads"> {
  resource: string;
  nodes?: NodeChange & { recreated?: number };
  resources?: CapacityChange;
  /** What will still hold the step after the action. */
  heldBy?: Reason;
}

export interface ActionPreview {
  title: string;
  /** What the action will do, a sentence or two each. Only these lines may change with the time alone. */
  lines: string[];
  warnings: string[];
  lists: { title: string; items: string[] }[];
  steps: ActionStep[];
  unknown: Unknown[];
  /** The clusters that the action may cause writes in, or stop managing. */
  clusters: string[];
  /** Stands for what was shown, and is given to `perform`. There is none if there is nothing to do. */
  digest?: string;
}

export interface Done {
  /** One sentence. */
  message: string;
  report: Report;
  /** The keys of what the action may have written, as a `Watch` gives them. */
  changed: string[];
  /** The rollout that was steered. */
  rollout?: RolloutView;
}

export interface Prepared {
  preview: ActionPreview;
  /** The clusters and pools that were chosen. */
  resources: string[];
  /** For a caller that asks nobody. One that has shown the preview and waited calls `perform`. */
  carryOut(actor: string): Promise<Result<Done>>;
}

/** The digest of an action that is as safe whatever has changed since its preview. */
export const UNBOUND = "any";

type Shown = Partial<Omit<ActionPreview, "title" | "digest">>;

/** A preview with nothing to confirm. */
export function previewOf(title: string, shown: Shown): ActionPreview {
  const { lines = [], warnings = [], lists = [], steps = [], unknown = [] } = shown;
  const concerned = [...steps.map(({ resource }) => clusterOf(resource)), ...unknown.map(({ cluster }) => cluster)];
  const clusters = [...new Set([...(shown.clusters ?? []), ...concerned])];
  return { title, lines, warnings, lists: lists.filter(({ items }) => items.length > 0), steps, unknown, clusters };
}

/** A preview whose digest covers all that it shows but its lines, and `also`. */
export function boundPreview(title: string, shown: Shown, also?: unknown): ActionPreview {
  const preview = previewOf(title, shown);
  const { warnings, lists, steps, unknown } = preview;
  // Pods come and go by the second, so of a step's workloads only the owners and budgets that hold it count.
  const bound = steps.map(({ workloads, ...step }) => [step, workloads?.checked ? subjectsIn(workloads) : []]);
  return { ...preview, digest: digest([title, warnings, lists, bound, unknown.map(({ cluster }) => cluster), also]) };
}

/** Whether a person at a terminal is asked first. What is unknown may be disruptive. */
export const isWeighty = ({ digest: bound, steps, unknown, clusters }: ActionPreview): boolean =>
  bound !== undefined &&
  bound !== UNBOUND &&
  (steps.some(({ impact }) => impact !== "none") || unknown.length > 0 || clusters.length > 1);

/** One sentence for each cause. */
export function unknownLines({ unknown }: ActionPreview): string[] {
  const displayName = displayNames(unknown.map(({ cluster }) => cluster));
  return [...groupBy(unknown, ({ why }) => why)].map(
    ([why, same]) =>
      `What happens on ${someOf(same.map(({ cluster }) => displayName(cluster)))} is unknown. ${why.replace(/\.$/, "")}.`,
  );
}
