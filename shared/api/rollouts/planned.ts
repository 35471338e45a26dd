/** The rollouts that an apply would start, judged before anything is written. */
import { type Controls, NO_CONTROLS } from "../../plan/core/controls.ts";
import { effectiveSpecs, isWanted } from "../../plan/core/effective-spec.ts";
import { type Hold, isState, mainChanges, type PathChange, showChange } from "../../plan/core/hold.ts";
import { changesBetween } from "../../plan/held/changes.ts";
import { withHolds } from "../../reconcile/holds.ts";
import { isIn, restores } from "../../rollout/member.ts";
import { NEW_ROLLOUT } from "../../rollout/start/take.ts";
import { type Waits, waitsOf } from "../../rollout/start/waits.ts";
import { trialOf } from "../../rollout/trials.ts";
import { groupBy } from "../../spec/group-by.ts";
import { inParallel } from "../../spec/parallel.ts";
import { wavesOf } from "../../spec/strategy.ts";
import { CONTROLS } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { readValue } from "../../store/records.ts";
import { readAllRollouts, readMembers } from "../../store/rollouts.ts";
import type { Member } from "../../store/schemas/members.ts";
import { readSpecs } from "../../store/specs.ts";
import { allOk, ok, type Result } from "../core/result.ts";
import { revertedIn, type RevertedUpgrade } from "./reverted-upgrade.ts";
import { preparing } from "./starter.ts";
import { type ClusterChange, createTaker, type Taker, type Terms } from "./taker.ts";

export interface PlannedRollout {
  strategy: string;
  /** The rollout only restores old values, so it skips soaks, checks and approvals. */
  quick: boolean;
  waves: { name: string; clusters: string[] }[];
  /** What the rollout absorbs of other rollouts. */
  takesOver: { rollout: string; cluster: string; changes: string[] }[];
  /** The clusters that had failed or were skipped, and start again. */
  restarts?: { cluster: string; after: "failure" | "skip" }[];
  /** Why the rollout would not begin by itself. Each reason has the verb that starts the rollout. */
  waits?: { verb: "promote" | "resume"; reason: string }[];
}

/** A new cluster is not held, so it is created with values that a rollout still keeps from others. */
export interface ParkedValues {
  kind: "takesParkedValues";
  cluster: string;
  /** None if the rollout is the one that this apply starts. */
  rollout?: string;
  changes: string[];
}

export interface PlannedRollouts {
  rollouts: PlannedRollout[];
  /** Each cluster's holds after the apply. That of the new rollout has `NEW_ROLLOUT` for its id. */
  holds: Map<string, Hold[]>;
  absorbed: string[];
  warnings: (ParkedValues | RevertedUpgrade)[];
}

type Change = Omit<ClusterChange, "controls">;

function waitsIn({ unconfirmed, pause, halted }: Waits): PlannedRollout["waits"] {
  const waits = [
    ...(halted ? [{ verb: "resume" as const, reason: halted }] : []),
    ...(pause ? [{ verb: "resume" as const, reason: `It absorbed a rollout that ${pause.by} had paused.` }] : []),
    ...(unconfirmed ? [{ verb: "promote" as const, reason: unconfirmed }] : []),
  ];
  return waits.length > 0 ? waits : undefined;
}

function summarise({ noted, absorbed }: Taker, takesOver: PlannedRollout["takesOver"]): PlannedRollout[] {
  const all = [...noted.values()].sort((a, b) => (a.member.cluster < b.member.cluster ? -1 : 1));
  const everyMember = all.map(({ member }) => member);
  return [...groupBy(all, ({ rollout }) => rollout.strategy)].map(([strategy, own]) => {
    const members = own.map(({ member }) => member);
    const going = members.filter((member) => !isIn(member, "gone"));
    const restarts = going.flatMap(({ cluster, origin }) => (origin?.ended ? [{ cluster, after: origin.ended }] : []));
    return {
      strategy,
      quick: going.every((member) => restores(member) && !member.ahead?.paths),
      waves: wavesOf(own[0]?.rollout.spec ?? {}).map(({ name }) => ({
        name,
        clusters: going.filter(({ wave }) => wave === name).map(({ cluster }) => cluster),
      })),
      takesOver: takesOver.filter(({ cluster }) => noted.get(cluster)?.rollout.strategy === strategy),
      restarts: restarts.length > 0 ? restarts : undefined,
      waits: going.length > 0 ? waitsIn(waitsOf(members, everyMember, absorbed)) : undefined,
    };
  });
}

/** The rollouts that are unfinished or undone, with the apply's own in place of those that it absorbs. */
async function parkedValues(store: Store, taker: Taker, created: Change[], now: number): Promise<ParkedValues[]> {
  const holding = (await readAllRollouts(store, now))
    .map(({ value }) => value)
    .filter(
      ({ id, phase, expiresAt }) => !["Done", "Superseded"].includes(phase) && !expiresAt && !taker.absorbed.has(id),
    );
  const stored = await inParallel(holding, (rollout) => readMembers(store, rollout));
  const isParked = (member: Member): boolean => !isIn(member, "arrived", "rechecking", "done") && !member.holdsNothing;
  const members = [...stored.flat(), ...[...taker.noted.values()].map(({ member }) => member)].filter(isParked);
  const isNew = (change: PathChange): boolean =>
    change.to !== undefined && !(isState(change) && change.to === "absent");
  const parked = new Map(
    members.flatMap(({ rollout, changes }) =>
      mainChanges(changes)
        .filter(isNew)
        .map((change) => [trialOf(change), rollout]),
    ),
  );
  return created.flatMap(({ cluster, after }) => {
    const values = changesBetween([], effectiveSpecs(cluster, after, NO_CONTROLS, false, 0).filter(isWanted));
    const taken = values.filter((change) => parked.has(trialOf(change)));
    return [...groupBy(taken, (change) => parked.get(trialOf(change)) ?? "")].map(([rollout, changes]) => ({
      kind: "takesParkedValues" as const,
      cluster,
      rollout: rollout === NEW_ROLLOUT ? undefined : rollout,
      changes: changes.map(showChange),
    }));
  });
}

/** Goes through the same two steps as the apply will: its own clusters, and then the rest of what it absorbs. */
export async function planRollouts(store: Store, terms: Terms, changes: Change[]): Promise<Result<PlannedRollouts>> {
  const taker = createTaker(store, terms);
  const after = new Map<string, ClusterChange>();
  const takesOver: PlannedRollout["takesOver"] = [];
  const reverted = new Set<string>();
  async function plan(change: ClusterChange): Promise<Result<undefined>> {
    const taking = await taker.take(change);
    if (!taking.ok) return taking;
    const { cluster, controls } = change;
    const { holds, sources, placement } = taking.value;
    if (placement) taker.note(taking.value, preparing(placement.strategy, NEW_ROLLOUT, terms.time));
    for (const { rollout, hold } of taking.value.member ? sources : [])
      if (hold && rollout.id !== NEW_ROLLOUT)
        takesOver.push({ rollout: rollout.id, cluster, changes: mainChanges(hold.changes).map(showChange) });
    for (const rollout of revertedIn(change)) reverted.add(rollout);
    after.set(cluster, { ...change, stored: change.after, controls: withHolds(controls, holds) });
    return ok(undefined);
  }
  const controlsOf = ({ cluster, stored }: Change): Promise<Controls> | Controls =>
    stored.length > 0 ? readValue(store, CONTROLS, cluster) : NO_CONTROLS;
  async function unchanged(cluster: string): Promise<ClusterChange> {
    const [stored, controls] = await Promise.all([readSpecs(store, cluster), readValue(store, CONTROLS, cluster)]);
    return { cluster, stored, after: stored, stated: [], controls };
  }
  const own = allOk(await inParallel(changes, async (each) => plan({ ...each, controls: await controlsOf(each) })));
  if (!own.ok) return own;
  const rest = allOk(
    await inParallel(await taker.remaining(), async (each) => plan(after.get(each) ?? (await unchanged(each)))),
  );
  if (!rest.ok) return rest;
  const created = terms.after.length > 0 ? changes.filter(({ stored }) => stored.length === 0) : [];
  return ok({
    rollouts: summarise(
      taker,
      takesOver.sort((a, b) => (a.cluster < b.cluster ? -1 : 1)),
    ),
    holds: new Map([...after].map(([cluster, { controls }]) => [cluster, controls.holds ?? []])),
    absorbed: [...taker.absorbed.keys()],
    warnings: [
      ...(created.length > 0 ? await parkedValues(store, taker, created, terms.time) : []),
      ...[...reverted].map((rollout): RevertedUpgrade => ({ kind: "revertsUpgrade", rollout })),
    ],
  });
}
