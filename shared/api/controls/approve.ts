import type { Change } from "../../fields/change.ts";
import { groupByCluster } from "../../spec/names.ts";
import { approvalKeysOf, isRepairKey, namesApproval, planIdOf } from "../../status/plan-id.ts";
import type { PendingStep, ResourceStatus } from "../../status/resource-status.ts";
import { approve, revoke } from "./controls.ts";
import { deciding } from "../history/decisions.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Report, writeEach, writeInTurn } from "../core/report.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import type { Selection } from "../status/select.ts";
import { pendingOf, type ResourceStep, statusesOf } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";

export interface PreparedApproval {
  /** Names all that awaits approval. There is none when nothing does. */
  planId: string | undefined;
  /** The steps to approve, as far as status has room to list them. */
  steps: ResourceStep[];
  /** How many more there are. */
  unlisted: number;
  /** The repairs that go on waiting. */
  leftOut: ResourceStep[];
  statuses: ResourceStatus[];
}

const awaitingApproval = (statuses: ResourceStatus[]): ResourceStep[] =>
  pendingOf(statuses).filter(({ approvalKey }) => approvalKey !== undefined);

const withoutRepairs = (status: ResourceStatus): ResourceStatus => ({
  ...status,
  pending: status.pending.filter(({ approvalKey }) => !isRepairKey(approvalKey)),
  unlistedApprovalKeys: status.unlistedApprovalKeys?.filter((key) => !isRepairKey(key)),
});

/**
 * What awaits approval in these views. Repairs are left out unless `withRepairs` asks for them. A resource that
 * `isStale` shows no steps until a pass has seen it.
 */
export function prepareApproval(views: ClusterView[], withRepairs = false): PreparedApproval {
  const all = statusesOf(views);
  const statuses = withRepairs ? all : all.map(withoutRepairs);
  const unlisted = statuses.flatMap(({ unlistedApprovalKeys }) => unlistedApprovalKeys ?? []).length;
  const leftOut = withRepairs ? [] : awaitingApproval(all).filter(({ approvalKey }) => isRepairKey(approvalKey));
  return { planId: planIdOf(all), steps: awaitingApproval(statuses), unlisted, leftOut, statuses };
}

/** Keeps only the steps that change these paths. One call that also changes something else is refused, not widened. */
export function narrowApproval(prepared: PreparedApproval, only: string[]): Result<PreparedApproval> {
  const prefixes = only.map((path) => path.replace(/^spec\./, ""));
  const covered = (path: string, prefix: string): boolean => `${path}.`.startsWith(`${prefix}.`);
  const isAsked = ({ path }: Change): boolean => prefixes.some((prefix) => covered(path, prefix));
  const isChosen = ({ approvalKey, changes }: PendingStep): boolean =>
    approvalKey !== undefined && changes.some(isAsked);
  const pathsOf = (steps: PendingStep[]): string[] => [
    ...new Set(steps.flatMap(({ changes }) => changes.map(({ path }) => path))),
  ];
  const pending = pathsOf(prepared.steps);
  const unmatched = prefixes.find((prefix) => !pending.some((path) => covered(path, prefix)));
  if (unmatched) return refuse({ kind: "pathNotPending", path: unmatched, pending });
  const steps = prepared.steps.filter(isChosen);
  // A creation lists all its fields, and counts as one change. So does the name of a successor.
  const others = pathsOf(
    steps.filter(({ changes }) => !changes.some((change) => change.path === "state" && isAsked(change))),
  ).filter((path) => path !== "name" && !prefixes.some((prefix) => covered(path, prefix)));
  if (others.length > 0) return refuse({ kind: "inseparableChanges", others });
  const statuses = prepared.statuses.map((status) => ({
    ...status,
    pending: status.pending.filter(isChosen),
    unlistedApprovalKeys: undefined,
  }));
  return ok({ ...prepared, steps, unlisted: 0, statuses });
}

/** Refuses unless the plan that the user reviewed is the one that is pending. */
export const checkPlan = ({ planId: pending }: PreparedApproval, expected: string | undefined): Result<undefined> =>
  expected === undefined || namesApproval(expected, pending)
    ? ok(undefined)
    : refuse({ kind: "otherPlan", expected, pending });

export async function approveSteps(given: ApiPorts, actor: string, prepared: PreparedApproval): Promise<Report> {
  const awaiting = prepared.statuses.filter((status) => approvalKeysOf(status).length > 0);
  const keys = awaiting.flatMap(approvalKeysOf);
  const what = `Approved ${keys.length} of the steps of plan ${prepared.planId}${keys.some(isRepairKey) ? ", repairs among them" : ""}`;
  const ports = deciding(given, { verb: "approve", by: actor, what, resources: resourcesOf(awaiting) });
  return writeEach(groupByCluster(prepared.statuses).values(), async (statuses) => {
    await approve(ports, statuses, actor);
    const approved = statuses.filter((status) => approvalKeysOf(status).length > 0);
    return ok(approved.map(({ resource }) => ({ resource, result: "approved" })));
  });
}

/** The steps that have not started await approval again. */
export function revokeApprovals(given: ApiPorts, by: string, { named }: Selection): Promise<Report> {
  const ports = deciding(given, { verb: "approve --revoke", by, what: "Took approvals back", resources: named });
  return writeInTurn(named, async (resource) => ((await revoke(ports, resource, by)) ? "revoked" : "unchanged"));
}
