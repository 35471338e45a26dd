/** What needs a person in clusters' statuses and in the inventory, each cause once, with its remedy. */
import type { Entry, FindingKind } from "../../fleet/inventory/entry.ts";
import { groupBy } from "../../spec/group-by.ts";
import { clusterOf, shortName } from "../../spec/names.ts";
import { isAtLeast } from "../../spec/severity.ts";
import { type Need, needsOf } from "../../status/needs.ts";
import { isRepairKey } from "../../status/plan-id.ts";
import { remedyFor } from "../../status/remedies/all.ts";
import { groupRisks } from "../inventory/inventory.ts";
import { resourcesOf } from "../core/names.ts";
import { pendingOf } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";
import { type Context, subjectOf } from "./context.ts";
import { stepOf } from "./rows.ts";
import type { Card } from "./types.ts";

const FINDING_REMEDIES: Record<FindingKind, string> = {
  EndOfSupport: "Raise `version` in the spec, or in its template.",
  SecurityBulletin: "Add the patched version to `minPatches`, which changes no minor.",
  DeprecatedApi: "Move the named clients off the API before the upgrade.",
  Insight: "Read the insight in the Cloud console.",
  Condition: "Do what GKE's message says.",
  AutoUpgrade: "Add the exclusion and the patch interval to the cluster's `maintenancePolicy`.",
  OldPatch: "Merge the `minPatches` line.",
  VersionSkew: "Raise the pool's `version`.",
  Rule: "Mend the spec, or add the resource to the rule's `except`.",
};

/** Without the command that approves and the list of steps, since the card has a button and the steps themselves. */
const causeOf = ({ message }: Need): string =>
  message.replace(
    /( To put it back| To go ahead inside it| To go ahead all the same)?: `gker approve [^`]*`\.( Pending: .*)?$/s,
    (_, lead) => (lead ? "" : "."),
  );

/** One line for each cause, with its resources where there are several causes. */
function causesOf(needs: Need[]): string {
  const causes = [...groupBy(needs, causeOf)];
  const named = (same: Need[]): string => (causes.length > 1 ? `${resourcesOf(same).map(shortName).join(", ")}: ` : "");
  return causes.map(([cause, same]) => named(same) + cause).join("\n");
}

/** A plan belongs to one cluster, so approvals are never merged. Repairs are a decision of their own. */
export function approvalCards(view: ClusterView, context: Context): Card[] {
  const all = view.resources.flatMap(needsOf).filter(({ kind }) => kind === "approval");
  return [true, false].flatMap((ofRepairs): Card[] => {
    const needs = all.filter(({ reason }) => (reason === "RepairNeedsApproval") === ofRepairs);
    const special = needs.filter(({ reason }) => reason !== "NeedsApproval");
    const first = special[0] ?? needs[0];
    if (!first) return [];
    const steps = pendingOf(view.resources).filter(
      ({ approvalKey }) => approvalKey !== undefined && isRepairKey(approvalKey) === ofRepairs,
    );
    // The remedy for an ordinary approval is to run the commands that this card stands in for.
    const words =
      special.length > 0
        ? { cause: causesOf(special), remedy: remedyFor(first.reason, subjectOf(context, [view.cluster])) }
        : {
            cause: "Its policy holds these steps until someone approves.",
            remedy: "Approve these steps, or revert the spec in git.",
          };
    return [
      {
        kind: "approval",
        status: "AwaitingApproval",
        title: first.reason,
        ...words,
        resources: resourcesOf(needs),
        since: Date.parse(first.since),
        steps: steps.map((step) => stepOf(step)),
        actions: [{ verb: ofRepairs ? "approveRepairs" : "approve", resource: view.cluster }],
      },
    ];
  });
}

/** The rollout that a status speaks of, among those that hold a path of its cluster. */
const rolloutIn = ({ clusters }: Context, { resource, message }: Need): string | undefined =>
  clusters.get(clusterOf(resource))?.view.controls.holds?.find(({ rollout }) => message.includes(rollout))?.rollout;

export function statusCards(views: ClusterView[], wanted: "stall" | "drift", context: Context): Card[] {
  const needs = views.flatMap(({ resources }) => resources.flatMap(needsOf)).filter(({ kind }) => kind === wanted);
  return [...groupBy(needs, ({ reason, message }) => `${reason} ${message}`).values()].flatMap((same): Card[] => {
    const [first] = same;
    if (!first) return [];
    const resources = resourcesOf(same);
    return [
      {
        kind: wanted,
        status: wanted === "stall" ? "Stalled" : "Drifted",
        title: first.reason,
        cause: first.message,
        remedy: remedyFor(first.reason, { ...subjectOf(context, resources), rollout: rolloutIn(context, first) }),
        resources,
        since: Math.min(...same.map(({ since }) => Date.parse(since))),
        actions: wanted === "stall" && same.length === 1 ? [{ verb: "reconcile", resource: first.resource }] : [],
      },
    ];
  });
}

export function findingCards(entries: Entry[]): Card[] {
  return groupRisks(entries)
    .filter(({ severity }) => isAtLeast(severity, "high"))
    .map(({ kind, id, message, severity, resources }) => ({
      kind: "finding",
      status: severity,
      title: kind === "EndOfSupport" || kind === "VersionSkew" ? kind : id,
      cause: message,
      remedy: FINDING_REMEDIES[kind],
      resources,
      actions: [],
    }));
}
