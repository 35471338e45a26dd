/** Pauses and freezes, in force or yet to begin. */
import { activePauses, endOf, hasBegun, type Pause } from "../../plan/core/controls.ts";
import { groupBy } from "../../spec/group-by.ts";
import { getAt } from "../../spec/json.ts";
import { isoTime } from "../../spec/time.ts";
import type { KnownCluster } from "../mirror/snapshot.ts";
import { resourcesOf } from "../core/names.ts";
import type { Card, Offer } from "./types.ts";

function pauseCard(pause: Omit<Pause, "resource">, resources: string[], resume: Offer, now: number): Card {
  const { by, at, from = at, until, disruptive, reason } = pause;
  const isInForce = hasBegun(pause, now);
  const what = isInForce
    ? `${disruptive ? "Disruptive steps are paused" : "Paused"} by ${by}`
    : `${disruptive ? "Disruptive steps" : "All steps"} will be paused from ${isoTime(from)}, by ${by}`;
  const end = until === undefined ? "It has no end." : `It ends by itself at ${isoTime(until)}.`;
  const status = !isInForce ? "Scheduled" : disruptive ? "Frozen" : "Paused";
  return {
    kind: "pause",
    status,
    title: status,
    cause: `${what}${reason ? `: ${reason}` : "."}`,
    remedy: `${end} ${isInForce ? "Resuming first shows what would be put back." : "To call it off, resume."}`,
    resources,
    since: isInForce ? Math.max(at, from) : undefined,
    actions: [resume],
  };
}

const ownCard = (pause: Pause, now: number): Card =>
  pauseCard(pause, [pause.resource], { verb: "resume", resource: pause.resource }, now);

function policyCards(clusters: KnownCluster[]): Card[] {
  const paused = clusters.flatMap(({ view }) =>
    view.specs.filter(({ data }) => getAt(data, "policy.mode") === "paused"),
  );
  const [cause, remedy] = ["The spec has the policy `mode: paused`.", "Change the policy in git."];
  return paused.length > 0
    ? [{ kind: "pause", status: "Paused", title: "Paused", cause, remedy, resources: resourcesOf(paused), actions: [] }]
    : [];
}

const inForceFirst = (cards: Card[]): Card[] =>
  cards.toSorted((a, b) => Number(a.status === "Scheduled") - Number(b.status === "Scheduled"));

/** On a cluster's page, resuming a pause of the fleet exempts only that cluster. */
export const clusterPauseCards = (known: KnownCluster, now: number): Card[] =>
  inForceFirst([
    ...activePauses(known.view.controls, now).map((pause) => ownCard(pause, now)),
    ...policyCards([known]),
  ]);

/** A pause of the fleet has its card even when it holds no cluster, since it will hold the next one that is applied. */
export function pauseCards(clusters: KnownCluster[], now: number): Card[] {
  const ofFleet = (clusters[0]?.stored.fleetControls.value?.pauses ?? []).filter((pause) => endOf(pause) > now);
  const copies = groupBy(
    clusters.flatMap(({ view }) => activePauses(view.controls, now)),
    ({ fleet }) => ofFleet.find(({ id }) => id === fleet),
  );
  const fleetCards = ofFleet.map((pause): Card => {
    const { project, location } = pause;
    const card = pauseCard(pause, resourcesOf(copies.get(pause) ?? []), { verb: "resume", project, location }, now);
    return { ...card, scope: [project, location].filter(Boolean).join(", ") || "the fleet" };
  });
  const own = (copies.get(undefined) ?? []).map((pause) => ownCard(pause, now));
  return inForceFirst([...fleetCards, ...own, ...policyCards(clusters)]);
}
