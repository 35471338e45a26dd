/** A cluster's page. */
import { channelOf, poolNamed } from "../../fields/observed.ts";
import type { Entry } from "../../fleet/inventory/entry.ts";
import { versionOf } from "../../plan/upgrade/floor.ts";
import { NO_CONTROLS, pausesHolding, pausesOn } from "../../plan/core/controls.ts";
import { type EffectiveSpec, effectiveSpecs } from "../../plan/core/effective-spec.ts";
import { isOver } from "../../rollout/record.ts";
import { getAt, type Json, listOf, objectOf, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import type { ResourceStatus } from "../../status/resource-status.ts";
import type { ClusterDetails } from "../mirror/details.ts";
import type { KnownCluster, KnownRollout } from "../mirror/snapshot.ts";
import { conditionOf, pendingOf } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";
import { approvalCards, statusCards } from "./cards.ts";
import type { Context } from "./context.ts";
import { fieldRows, type LiveResource } from "./fields.ts";
import type { Overview } from "./overview.ts";
import { clusterPauseCards } from "./pause-cards.ts";
import { cardsOnCluster } from "./rollout-cards.ts";
import { messageOf, rolloutRow, stepOf } from "./rows.ts";
import type { Card, ClusterPage, ClusterRow, Offer, Panel } from "./types.ts";

interface Known {
  entries: Entry[];
  live: ClusterDetails["live"];
  now: number;
}

function liveOf(live: Known["live"], resource: string, liveName?: string): LiveResource | undefined {
  const { pool } = idOf(resource);
  const name = liveName || pool;
  const own = pool && name ? poolNamed(live?.cluster, name) : live?.cluster;
  return live && own ? { own, cluster: live.cluster, sizes: live.sizes.get(name ?? "") } : undefined;
}

function sizeOf({ own, sizes }: LiveResource): string {
  const { enabled, minNodeCount, maxNodeCount, totalMinNodeCount, totalMaxNodeCount } = objectOf(own.autoscaling);
  const range = (least: Json | undefined, most: Json | undefined): string => `${Number(least ?? 0)} to ${Number(most)}`;
  const nodes = sizes ? String(sizes.reduce((sum, size) => sum + size, 0)) : "";
  const limits = totalMaxNodeCount
    ? `${range(totalMinNodeCount, totalMaxNodeCount)} in all`
    : `${range(minNodeCount, maxNodeCount)} a zone`;
  return [nodes, enabled ? `autoscaled, ${limits}` : ""].filter(Boolean).join(", ");
}

function liveFacts(resource: string, live: LiveResource | undefined): Panel["facts"] {
  if (!live) return [];
  const { own } = live;
  const { pool } = idOf(resource);
  const zones: Panel["facts"][number] = ["Zones", listOf(own.locations).map(textOf).sort().join(", ")];
  const version: Panel["facts"][number] = ["Version", versionOf({ live: own })];
  if (!pool) return [version, ["Channel", channelOf(own).replace("UNSPECIFIED", "None")], zones];
  return [
    ["Name in GKE", own.name === pool ? "" : textOf(own.name)],
    version,
    ["Machine", `${textOf(getAt(own, "config.machineType"))}${getAt(own, "config.spot") ? ", Spot" : ""}`],
    ["Nodes", sizeOf(live)],
    zones,
  ];
}

function declaredFacts(view: ClusterView, status: ResourceStatus): Panel["facts"] {
  const { data } = view.specs.find(({ resource }) => resource === status.resource) ?? {};
  const policy = Object.entries(objectOf(data?.policy)).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const ready = conditionOf(status, "Ready");
  return [
    ["Ready", ready?.status === "True" ? "Yes" : (ready?.message ?? "")],
    ["Operation", status.operation?.name.split("/").at(-1) ?? ""],
    ["Policy", policy.join(", ")],
    ["Owner", textOf(data?.owner)],
  ];
}

const stated = (facts: Panel["facts"]): Panel["facts"] => facts.filter(([, value]) => value !== "");

function managedPanel(view: ClusterView, spec: EffectiveSpec, status: ResourceStatus, known: Known): Panel {
  const { resource, phase, notes, problems } = status;
  const live = liveOf(known.live, resource, textOf(status.observed.name));
  const pauses = pausesOn(view.controls, [resource], known.now);
  const actions: Offer[] = [
    { verb: "reconcile", resource },
    // A freeze, or a pause that has yet to begin, must not keep anyone from pausing everything now.
    ...(pausesHolding(view.controls, [resource], known.now).length > 0 ? [] : [{ verb: "pause", resource } as const]),
    ...(pauses.length > 0 ? [{ verb: "resume", resource } as const] : []),
  ];
  const message = messageOf(status);
  return {
    resource,
    phase,
    message,
    isMissing: known.live !== undefined && !live,
    facts: stated([...liveFacts(resource, live), ...declaredFacts(view, status)]),
    fields: fieldRows(spec, status, view.controls.holds ?? [], live),
    steps: pendingOf([status]).map((step) => stepOf(step, step.reason)),
    notes: [...problems.map((problem) => problem.message).filter((each) => !message.includes(each)), ...notes],
    findings: known.entries.find((entry) => entry.resource === resource)?.findings ?? [],
    actions,
  };
}

function unmanagedPanel({ resource, findings, liveName }: Entry, { live }: Known): Panel {
  return {
    resource,
    phase: "Unmanaged",
    message: "It has no spec, so nothing of it is compared or changed. `gker import` writes one.",
    isMissing: false,
    facts: stated(liveFacts(resource, liveOf(live, resource, liveName))),
    fields: [],
    steps: [],
    notes: [],
    findings,
    actions: [],
  };
}

function panelsOf(view: ClusterView | undefined, known: Known): Panel[] {
  const specs = view ? effectiveSpecs(view.cluster, view.specs, NO_CONTROLS, false, known.now) : [];
  const managed = specs.flatMap((spec) => {
    const status = view?.resources.find(({ resource }) => resource === spec.resource);
    return view && status ? [managedPanel(view, spec, status, known)] : [];
  });
  const others = known.entries.filter(({ resource }) => !specs.some((spec) => spec.resource === resource));
  return [...managed, ...others.map((entry) => unmanagedPanel(entry, known))].sort((a, b) =>
    a.resource < b.resource ? -1 : 1,
  );
}

const cardsOf = (known: KnownCluster, rollouts: KnownRollout[], context: Context): Card[] => [
  ...rollouts.flatMap((each) => cardsOnCluster(each, known.view.cluster, context)),
  ...approvalCards(known.view, context),
  ...statusCards([known.view], "stall", context),
  ...clusterPauseCards(known, context.now),
  ...statusCards([known.view], "drift", context),
];

export function clusterPage(row: ClusterRow, overview: Overview, { live, history, gaps }: ClusterDetails): ClusterPage {
  const { context } = overview;
  const [known, entries = []] = [context.clusters.get(row.cluster), overview.entries.get(row.cluster)];
  const holds = known?.view.controls.holds?.filter(({ admission }) => admission.kind !== "done") ?? [];
  const rollouts = overview.current.filter(({ rollout, members }) =>
    isOver(rollout) ? holds.some((hold) => hold.rollout === rollout.id) : members.has(row.cluster),
  );
  const unknown = entries.flatMap((entry) => entry.unknown.map(({ message }) => message));
  return {
    row,
    cards: known ? cardsOf(known, rollouts, context) : [],
    panels: panelsOf(known?.view, { entries, live, now: context.now }),
    rollouts: rollouts.map((each) => rolloutRow(each, context)),
    history,
    gaps: [...new Set([...gaps, ...unknown])],
  };
}
