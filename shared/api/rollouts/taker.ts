/** Reads what one apply needs to know of rollouts, cluster by cluster, and keeps track of those that it absorbs. */
import { type Controls, NO_CONTROLS } from "../../plan/core/controls.ts";
import { type EffectiveSpec, effectiveSpecs, type RawSpec } from "../../plan/core/effective-spec.ts";
import type { Hold, PathChange } from "../../plan/core/hold.ts";
import { changesBetween, withoutChanges, withoutVoid } from "../../plan/held/changes.ts";
import { changedByHandAt, showedNewValue } from "../../plan/held/watch.ts";
import { isUnfinished } from "../../rollout/record.ts";
import type { LastRead } from "../../rollout/start/merge.ts";
import { needOf, overlaps, takenAlong, withoutEdited } from "../../rollout/start/overlap.ts";
import { carriedPlacement, labelsOf, type Placement, placementOf } from "../../rollout/start/placement.ts";
import type { Source } from "../../rollout/start/source.ts";
import { take, type Taken, withinLimits } from "../../rollout/start/take.ts";
import { inParallel } from "../../spec/parallel.ts";
import { idOf, poolName } from "../../spec/names.ts";
import type { Strategy } from "../../spec/strategy.ts";
import { STATE } from "../../store/kinds.ts";
import type { Expectation, Store } from "../../store/port.ts";
import { readValue, unchanged } from "../../store/records.ts";
import { completeMember, readMember, readMembers, readRollout, type RolloutName } from "../../store/rollouts.ts";
import type { Member } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import { ok, refuse, type Result } from "../core/result.ts";

export interface Terms {
  /** The strategies before and after the apply. */
  before: Strategy[];
  after: Strategy[];
  /** By strategy, why this apply's rollout waits for `promote`. */
  unconfirmed: Map<string, string>;
  /** `apply --now`. */
  atOnce: boolean;
  time: number;
}

export interface ClusterChange {
  cluster: string;
  stored: RawSpec[];
  /** All the cluster's specs once the apply has stored them. */
  after: RawSpec[];
  /** The documents of the input, changed or not. */
  stated: string[];
  controls: Controls;
}

export interface Taking extends Taken {
  /** There is one wherever there is a member. */
  placement?: Placement;
  sources: Source[];
  /** The sources' members, to which a pass may add what it writes. */
  expect: Expectation[];
}

export interface Taker {
  take(change: ClusterChange): Promise<Result<Taking>>;
  /** Remembers a cluster's part in the apply's own rollout, once that stands. */
  note(taking: Taking, rollout: Rollout): void;
  /** The clusters that absorbed rollouts still have. */
  remaining(): Promise<string[]>;
  absorbed: Map<string, Rollout>;
  /** By cluster. */
  noted: Map<string, { member: Member; rollout: Rollout; placement: Placement }>;
}

/** A cluster's documents and holds on both sides of an apply. */
interface Compared extends ClusterChange {
  old: EffectiveSpec[];
  documents: EffectiveSpec[];
  edits: PathChange[];
  holds: Hold[];
}

function compare(change: ClusterChange): Compared {
  const { cluster, stored, after, controls } = change;
  const old = effectiveSpecs(cluster, stored, NO_CONTROLS, false, 0);
  const documents = after === stored ? old : effectiveSpecs(cluster, after, NO_CONTROLS, false, 0);
  return { ...change, old, documents, edits: changesBetween(old, documents), holds: withoutVoid(controls.holds, old) };
}

const NOT_READ: LastRead = { missing: [], wasChangedByHand: () => false, showedNewValue: () => false };

/** Nothing is known to be missing while we are writing to it. */
async function readLastRead(store: Store, cluster: string): Promise<LastRead> {
  const { statuses, state } = await readValue(store, STATE, cluster);
  const missing = statuses
    .filter(({ resource }) => !state.writes.some((write) => write.resource === resource && write.stage !== "failed"))
    .filter(({ conditions }) => conditions.some(({ reason }) => reason === "NotFound"))
    .map(({ resource }) => idOf(resource).pool ?? "");
  return {
    missing,
    wasChangedByHand: (at) => changedByHandAt(state, at) > 0,
    showedNewValue: (change) => showedNewValue(state, change),
  };
}

/** The edits take effect at once, and leave every rollout. What is tied to them goes too, or with `--now` is refused. */
function takeOut({ cluster, edits, holds, old, documents }: Compared, isForced: boolean): Result<Taking> {
  const rest = holds.map((hold) =>
    withoutEdited(isForced ? hold : withoutChanges(hold, takenAlong(edits, hold)), edits),
  );
  for (const hold of isForced && edits.length > 0 ? rest : []) {
    const message = needOf(edits, hold, old, documents);
    if (message) return refuse({ kind: "needsHeldChange", cluster, rollout: hold.rollout, message });
  }
  return ok({ holds: rest, sources: [], expect: [] });
}

/** Most clusters of most applies are unchanged and have nothing held, and need no comparison. */
function bearsOnRollouts({ stored, after, controls: { holds = [] } }: ClusterChange, terms: Terms): boolean {
  if (holds.some(({ admission }) => admission.kind !== "done")) return true;
  return after !== stored && holds.length + terms.before.length + terms.after.length > 0;
}

/** An apply that died left its rollout unstarted, and only one that states the same documents can finish the job. */
const isOrphan = ({ phase }: Rollout, { changes }: Hold, { cluster, stated }: Compared): boolean =>
  (phase === "Preparing" || phase === "Superseded") &&
  changes.some(({ pool }) => stated.includes(pool ? poolName(cluster, pool) : cluster));

/** Stands in for a member whose record someone has deleted. */
const memberFor = ({ rollout, wave, revision, changes }: Hold, cluster: string): Member => ({
  rollout,
  cluster,
  wave,
  labels: {},
  state: { kind: "queued" },
  revision,
  changes,
  written: [],
});

export function createTaker(store: Store, terms: Terms): Taker {
  const records = new Map<string, Promise<Rollout | undefined>>();
  const absorbed: Taker["absorbed"] = new Map();
  const noted: Taker["noted"] = new Map();
  const expect = new WeakMap<Source, Expectation>();

  function rolloutOf(name: RolloutName): Promise<Rollout | undefined> {
    const record = records.get(name.id) ?? readRollout(store, name).then((stored) => stored?.value);
    records.set(name.id, record);
    return record;
  }

  async function sourceOf(
    { cluster, controls }: Compared,
    rollout: Rollout,
    hold: Hold | undefined,
  ): Promise<Source[]> {
    const stored = await readMember(store, rollout.id, cluster);
    const found = stored.value ?? (hold && memberFor(hold, cluster));
    if (!found) return [];
    const source = { rollout, hold, member: (await completeMember(store, rollout, found, controls)).member };
    expect.set(source, unchanged(stored));
    return [source];
  }

  /** Adds the unfinished rollouts that the edits overlap to `absorbed`, and gives what they take from finished ones. */
  async function survey(compared: Compared): Promise<Source[]> {
    const { cluster, edits, holds } = compared;
    const others = holds.filter(
      ({ rollout, admission }) => admission.kind !== "done" && rollout !== noted.get(cluster)?.rollout.id,
    );
    const found = await inParallel(others, async (hold) => {
      const rollout = await rolloutOf({ id: hold.rollout, strategy: hold.strategy });
      if (!rollout || absorbed.has(rollout.id)) return [];
      if (isOrphan(rollout, hold, compared) || (isUnfinished(rollout) && overlaps(edits, hold))) {
        absorbed.set(rollout.id, rollout);
        return [];
      }
      const changes = hold.admission.kind === "arrived" ? [] : takenAlong(edits, hold);
      return changes.length > 0 ? sourceOf(compared, rollout, { ...hold, changes }) : [];
    });
    return found.flat();
  }

  /** The cluster's parts in the absorbed rollouts that have not been taken yet, and then its part in the apply's own. */
  async function absorbedOn(compared: Compared): Promise<Source[]> {
    const holdOf = ({ id }: Rollout): Hold | undefined => compared.holds.find(({ rollout }) => rollout === id);
    const own = noted.get(compared.cluster);
    const fresh = [...absorbed.values()].filter(
      (each) => each.undoneBy === undefined && (holdOf(each) ?? !own?.member.origin?.absorbed.includes(each.id)),
    );
    const sources = (await inParallel(fresh, (rollout) => sourceOf(compared, rollout, holdOf(rollout)))).flat();
    return own && sources.length > 0 ? [...sources, { ...own, hold: holdOf(own.rollout) }] : sources;
  }

  async function hold(compared: Compared, lastRead: LastRead): Promise<Result<Taking>> {
    const { cluster, stored, after, edits } = compared;
    const before = { strategies: terms.before, labels: labelsOf(cluster, stored) };
    const next = { strategies: terms.after, labels: labelsOf(cluster, after) };
    const own = edits.length > 0 ? placementOf(before, next) : noted.get(cluster)?.placement;
    const along = await survey(compared);
    const sources = await absorbedOn(compared);
    // A cluster that no strategy selects any more is held only where the edits overlap a rollout that it is still in.
    const isHeld = own ?? (edits.length === 0 || sources.some((source) => source.hold && overlaps(edits, source.hold)));
    const found = isHeld ? carriedPlacement(own, sources, next) : undefined;
    if (!found) return takeOut(compared, false);
    const placement = { ...found, unconfirmed: terms.unconfirmed.get(found.strategy.name) ?? found.unconfirmed };
    const taken = take({
      ...compared,
      labels: next.labels,
      absorbed: sources,
      along,
      placement,
      lastRead,
      now: terms.time,
    });
    const holds = withinLimits(taken.holds);
    if (!holds) return refuse({ kind: "tooMuchHeld", cluster });
    const all = [...sources, ...along];
    return ok({ ...taken, holds, placement, sources: all, expect: all.flatMap((source) => expect.get(source) ?? []) });
  }

  async function takeCluster(change: ClusterChange): Promise<Result<Taking>> {
    const { cluster, stored, controls } = change;
    if (absorbed.size === 0 && !bearsOnRollouts(change, terms))
      return ok({ holds: controls.holds ?? [], sources: [], expect: [] });
    const compared = compare(change);
    if (terms.atOnce) return takeOut(compared, true);
    if (compared.edits.length === 0) return hold(compared, NOT_READ);
    const lastRead = stored.length > 0 ? await readLastRead(store, cluster) : undefined;
    if (lastRead && !lastRead.missing.includes("")) return hold(compared, lastRead);
    // A cluster that GKE lacks is not held, though its edits absorb the rollouts that they overlap.
    await survey(compared);
    return takeOut(compared, false);
  }

  async function remaining(): Promise<string[]> {
    // An apply that died had absorbed these, perhaps only on some of their clusters.
    const inherited = new Set([...noted.values()].flatMap(({ member }) => member.origin?.absorbed ?? []));
    const own = new Set([...noted.values()].map(({ rollout }) => rollout.id));
    for (const id of [...inherited].filter((each) => !absorbed.has(each) && !own.has(each))) {
      const rollout = await rolloutOf({ id });
      if (rollout && rollout.phase !== "Done") absorbed.set(id, rollout);
    }
    const members = await inParallel(
      [...absorbed.values()].filter(({ undoneBy }) => undoneBy === undefined),
      (rollout) => readMembers(store, rollout),
    );
    const left = members
      .flat()
      .filter(({ cluster, rollout }) => !noted.get(cluster)?.member.origin?.absorbed.includes(rollout));
    return [...new Set(left.map(({ cluster }) => cluster))];
  }

  return {
    take: takeCluster,
    note({ member, placement }, rollout) {
      if (member && placement)
        noted.set(member.cluster, { member: { ...member, rollout: rollout.id }, rollout, placement });
    },
    remaining,
    absorbed,
    noted,
  };
}
