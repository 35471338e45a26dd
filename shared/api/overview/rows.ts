/** Clusters, rollouts and steps, as lists show them. */
import { byGravity, type Entry } from "../../fleet/inventory/entry.ts";
import { summaryOf } from "../../rollout/view.ts";
import { textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { type Reason, REASONS } from "../../status/reasons.ts";
import { PHASES, type ResourceStatus } from "../../status/resource-status.ts";
import type { ListedRollout } from "../mirror/snapshot.ts";
import { labelsIn } from "../status/select.ts";
import { conditionOf } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";
import type { Context } from "./context.ts";
import { supportOf } from "./support.ts";
import type { ClusterRow, RolloutRow, Step } from "./types.ts";

/** Without the command that approves, for which the page has a button. */
export const messageOf = (status: ResourceStatus): string =>
  conditionOf(status, "Synced")?.message.replace(/(?<=^Needs approval): `gker approve [^`]*`/, "") ?? "";

export function stepOf({ resource, rpc, impact, changes, nodes, resources, workloads }: Step, waits?: Reason): Step {
  return { resource, rpc, impact, changes, nodes, resources, workloads, waits: waits && `${REASONS[waits]}.` };
}

function standingOf(view: ClusterView | undefined): Pick<ClusterRow, "phase" | "message"> {
  const [worst] = (view?.resources ?? []).toSorted((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase));
  if (!worst) return { phase: "Unmanaged", message: "It has no spec." };
  const { pool } = idOf(worst.resource);
  const message = worst.phase === "Synced" ? "" : `${pool ? `${pool}: ` : ""}${messageOf(worst)}`;
  return { phase: worst.phase, message };
}

/** Status is newer than the inventory. */
const versionOf = (status?: ResourceStatus, own?: Entry): Pick<ClusterRow, "version" | "channel"> => ({
  version: textOf(status?.observed.version) || (own?.version ?? ""),
  channel: textOf(status?.observed.channel) || (own?.channel ?? ""),
});

/** `entries` are those of the cluster and its pools. */
export function clusterRow(cluster: string, view: ClusterView | undefined, entries: Entry[]): ClusterRow {
  const own = entries.find(({ resource }) => resource === cluster);
  const statuses = view?.resources ?? [];
  const status = statuses.find(({ resource }) => resource === cluster);
  const standing = statuses.filter(({ phase }) => phase !== "Deleted" && phase !== "Abandoned");
  const pools = [...standing, ...entries].flatMap(({ resource }) => idOf(resource).pool ?? []);
  const risks = entries.flatMap(({ findings }) => findings).sort(byGravity);
  return {
    cluster,
    ...standingOf(view),
    ...versionOf(status, own),
    pools: [...new Set(pools)],
    support: supportOf(statuses, entries),
    labels: view && status ? labelsIn(view.specs)(cluster) : (own?.labels ?? {}),
    findings: [...new Set(risks.map(({ id }) => id))],
    severity: risks[0]?.severity,
  };
}

export function rolloutRow({ rollout, members }: ListedRollout, { holding }: Context): RolloutRow {
  const { id, strategy, phase, message, author, createdAt, waitingFor } = rollout;
  const { done, all, failed, undo } = summaryOf(rollout, members && [...members.values()]);
  const count = { done, all, failed, undo };
  return { id, strategy, phase, message, author, createdAt, waitingFor, count, holdsPaths: holding.has(id) };
}
