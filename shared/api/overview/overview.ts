/** All that the pages of the whole fleet show, worked out once for each snapshot and inventory. */
import type { Entry } from "../../fleet/inventory/entry.ts";
import { isOver } from "../../rollout/record.ts";
import { groupBy } from "../../spec/group-by.ts";
import { groupByCluster, idOf } from "../../spec/names.ts";
import { groupUnknowns } from "../inventory/inventory.ts";
import { gapsIn } from "../mirror/details.ts";
import { type Recalled, valueOf } from "../mirror/patience.ts";
import type { KnownRollout, Snapshot } from "../mirror/snapshot.ts";
import { approvalCards, findingCards, statusCards } from "./cards.ts";
import { type Context, contextOf } from "./context.ts";
import { pauseCards } from "./pause-cards.ts";
import { rolloutCards } from "./rollout-cards.ts";
import { clusterRow, rolloutRow } from "./rows.ts";
import type { AttentionPage, Card, ClusterRow, RolloutRow } from "./types.ts";

export interface Overview {
  context: Context;
  attention: AttentionPage;
  clusters: ClusterRow[];
  /** The newest first. */
  rollouts: RolloutRow[];
  /** The rollouts that are under way or hold a path, with their members. */
  current: KnownRollout[];
  /** The inventory's, by cluster. */
  entries: Map<string, Entry[]>;
  /** Why whole clusters may be missing from the inventory. */
  unlisted: string[];
  /** GKE has yet to answer for the first time. */
  isListing: boolean;
}

const sortKey = (cluster: string): string => `${idOf(cluster).cluster} ${cluster}`;

/** The cards, in the order in which they are shown. */
function cardsOf(rollouts: KnownRollout[], inventory: Entry[], context: Context): Card[] {
  const clusters = [...context.clusters.values()];
  const views = clusters.map(({ view }) => view);
  return [
    ...rollouts.flatMap((each) => rolloutCards(each, context)),
    ...views.flatMap((view) => approvalCards(view, context)),
    ...statusCards(views, "stall", context),
    ...findingCards(inventory),
    ...pauseCards(clusters, context.now),
    ...statusCards(views, "drift", context),
  ];
}

export function overviewOf(snapshot: Snapshot, findings: Recalled<Entry[]>, now: number): Overview {
  const [inventory, gaps] = [valueOf(findings) ?? [], gapsIn("the inventory", findings)];
  const entries = groupByCluster(inventory.filter(({ kind }) => kind !== "Project"));
  const names = [...new Set([...snapshot.clusters.keys(), ...entries.keys()])];
  const context = contextOf(snapshot.clusters, names, now);
  const clusters = names
    .map((name) => [sortKey(name), name] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, name]) => clusterRow(name, snapshot.clusters.get(name)?.view, entries.get(name) ?? []));
  const listed = [...snapshot.rollouts.values()].sort(
    ({ rollout: a }, { rollout: b }) => b.createdAt - a.createdAt || (a.id < b.id ? -1 : 1),
  );
  const current = listed.flatMap((each) =>
    each.members && (!isOver(each.rollout) || context.holding.has(each.rollout.id)) ? [each] : [],
  );
  const rollouts = listed.map((each) => rolloutRow(each, context));
  const phases = [...groupBy(clusters, ({ phase }) => phase)].map(([phase, same]) => [phase, same.length]);
  const unknowns = groupUnknowns(inventory);
  const attention = {
    cards: cardsOf(current, inventory, context),
    unknown: [...new Set([...gaps, ...unknowns.map(({ message }) => message)])],
    phases: Object.fromEntries(phases),
    rollouts: rollouts.filter((row) => !isOver(row)),
  };
  const unlisted = [
    ...(findings ? gaps : []),
    ...unknowns.flatMap(({ kind, message }) => (kind === "Listing" ? message : [])),
  ];
  return { context, attention, clusters, rollouts, current, entries, unlisted, isListing: !findings };
}
