/** What an apply does to the rollouts: it holds what it changes, and absorbs the unfinished ones that it overlaps. */
import { isDeepStrictEqual } from "node:util";
import { CLUSTER_DOC } from "../../model/fleet.ts";
import { mayBeBack, valuesBefore, wasWritten } from "./back.ts";
import { truthOf, wasAlwaysEnforced } from "./facts.ts";
import {
  type Change,
  changesBetween,
  docAt,
  EXISTS,
  type Files,
  isPresent,
  isVersion,
  isWholeCluster,
  LIMITS,
  SIZE,
  type Maybe,
  type Path,
  sameField,
  strategyOf,
  strategySpec,
  WAVES,
} from "./files.ts";
import { closedWave, mayBeUnfinished } from "./gates.ts";
import { meetsFloor } from "./gke.ts";
import {
  type Choose,
  gatesOf,
  type Hold,
  holdOn,
  holdsOf,
  type Moment,
  openPause,
  type State,
  weakest,
} from "./state.ts";

export interface Applied {
  /** What it would have stored, and what it did. They differ if it died. */
  meant: Files;
  stored: Files;
  died: boolean;
  /** The rollouts that `rollout list` has gained. */
  started: { id: string; strategy: string }[];
}

/** One apply on its way through the state. */
interface Step extends Moment, Applied {
  choose: Choose;
  before: Files;
  changes: Change[];
  meantChanges: Change[];
}

/** "A path overlaps its prefixes", so a pool's creation or deletion overlaps all its fields. */
const overlaps = (a: Path, b: Path) => a.doc === b.doc && (a.field === b.field || [a.field, b.field].includes(EXISTS));

const strategiesOf = ({ before, meant }: Step, cluster: string) =>
  [before, meant].flatMap((files) => strategyOf(files, cluster) ?? []);

/** "`apply --now` takes the paths that this apply changes out of every rollout", and so does the Firestore console. */
export function takeOut(state: State, stored: Files, choose: Choose) {
  for (const change of changesBetween(state.files, stored)) {
    for (const hold of state.holds.filter((each) => !each.ended && each.cluster === change.cluster)) {
      if (sameField(hold, change) || (overlaps(hold, change) && choose("does a prefix go too", [false, true])))
        hold.ended = "taken out";
    }
  }
  state.files = stored;
}

/** Whether the apply overlaps a rollout. The rules leave open the same path on other clusters, and paths that have left. */
function mayOverlap(step: Step, index: number): boolean[] {
  const { state, meantChanges, died } = step;
  const rollout = state.rollouts[index];
  // "If the apply dies, run it again: the new rollout absorbs the old one."
  if (rollout?.died) return [true, false];
  const holds = state.holds.filter((hold) => hold.rollout === index);
  // The fields of a pool whose creation was withdrawn have left the rollout with it.
  const asks = (hold: Hold) => !hold.ended && !hold.returns && (hold.field === EXISTS || isPresent(step.before, hold));
  const isSure = (hold: Hold) =>
    asks(hold) && step.changes.some((each) => each.cluster === hold.cluster && overlaps(each, hold));
  if (!died && holds.some(isSure)) return [true];
  const paths = [...meantChanges, ...state.rollouts.flatMap((each) => (each.absorbed ? [] : (each.died?.paths ?? [])))];
  // A held switch holds its settings, "and for the autoscaler `nodeCount`".
  const isTied = (a: Path, b: Path) => a.doc === b.doc && [a, b].every(({ field }) => [LIMITS, SIZE].includes(field));
  const touches = (hold: Hold, path: Path) =>
    path.cluster === hold.cluster
      ? overlaps(path, hold) || isTied(path, hold) || isWholeCluster(path) || isWholeCluster(hold)
      : overlaps(path, hold) && strategiesOf(step, path.cluster).includes(hold.strategy);
  return holds.some((hold) => paths.some((path) => touches(hold, path))) ? [false, true] : [false];
}

/** "An apply that overlaps unfinished rollouts absorbs them whole, on all their clusters." */
function absorbedBy(step: Step) {
  return [...step.state.rollouts.entries()].flatMap(([index, { absorbed, died }]) => {
    const overlap = absorbed ? [false] : mayOverlap(step, index);
    if (!overlap.includes(true)) return [];
    const unfinished = died ? [true] : mayBeUnfinished(step, index);
    const outcomes = overlap.flatMap((one) => unfinished.map((other) => one && other));
    return step.choose(`is rollout ${index} absorbed`, outcomes) ? [index] : [];
  });
}

/** Undone paths "stay held until an apply changes them". An edit of a pool that was never added may count as that. */
function isTakenUpAgain(step: Step, hold: Hold) {
  const isTouched = (change: Change) =>
    change.cluster === hold.cluster && overlaps(change, hold) && !sameField(change, hold);
  if (hold.ended || !step.changes.some(isTouched) || !mayBeBack(step, hold)) return false;
  return step.choose("is an undone prefix taken up", [false, true]);
}

/** "A cluster that moves goes with its new strategy's rollout, if it has one", and one that is left alone "keeps its strategy". */
function strategyFor(step: Step, cluster: string, absorbed: Hold[]) {
  const kept = absorbed.filter((hold) => hold.cluster === cluster).map(({ strategy }) => strategy);
  const isChanged = step.meantChanges.some((change) => change.cluster === cluster);
  const own = isChanged ? strategiesOf(step, cluster).slice(-1) : [];
  // An apply that dies may not have stored the change.
  const options = own.length > 0 && !step.died ? own : [...own, ...kept];
  return step.choose(`the strategy of ${cluster}`, options) as string | undefined;
}

/** "It takes the later of the two waves", and an absorbed cluster that is left alone keeps "the later of its waves". */
function waveFor({ before, meant, choose }: Step, cluster: string, absorbed: Hold[], isChanged: boolean) {
  const byLabel = Math.max(...[before, meant].map((files) => WAVES.indexOf(files.clusters[cluster]?.env ?? "prod")));
  const kept = Math.max(...absorbed.map(({ wave }) => wave));
  return choose(`the wave of ${cluster}`, [Math.max(byLabel, kept), isChanged || kept < 0 ? byLabel : kept]);
}

function newHold(
  step: Step,
  change: Change,
  absorbed: Hold[],
  place: Pick<Hold, "rollout" | "strategy" | "wave" | "gates">,
) {
  const { state, before, now, died, choose } = step;
  const old = holdOn(state, change);
  // An apply that dies may have taken over this cluster alone.
  const goesOn = old && (absorbed.includes(old) || (died && choose("did the dead apply take over", [true, false])));
  const wasLeft = old && (goesOn || mayBeBack(step, old));
  // After "an edit of a path that is still being undone", the undo "restores the value from before either".
  const leadsBack = goesOn || (wasLeft && choose(`was ${change.cluster} still on its way back`, [false, true]));
  const hadIt = (value: Maybe) =>
    isVersion(change) ? meetsFloor(change.field, value, change.to) : value === change.to;
  // "A path that is declared as it was before the rollout, and was never written" is "dropped from the rollout".
  const isWithdrawn = (hold: Hold) =>
    hold.earlier.at(-1) === change.to &&
    !wasWritten(step.facts, hold) &&
    wasAlwaysEnforced(step.facts, hold, hold.since - 1, hold.since - 1);
  const returns = wasLeft && (valuesBefore(step, old).some(hadIt) || isWithdrawn(old));
  // "A new cluster is not held", and a restored one may have to be created again.
  const isRestored = docAt(before, { ...change, doc: CLUSTER_DOC })?.absent && isPresent(step.stored, change);
  // A cluster stays new until GKE has it, also if an earlier apply declared it.
  const isNew = !truthOf(step.facts, change.cluster)[CLUSTER_DOC];
  const { from, ...path } = change;
  const hold: Hold = {
    ...path,
    ...place,
    earlier: [from, ...(wasLeft ? old.earlier : [])],
    at: now,
    since: old && leadsBack ? old.since : now,
    joinedAt: now,
    returns: Boolean(returns || isRestored || isNew),
    waivedBelow: 0,
    pauses: [],
    retriedAt: now,
  };
  return hold;
}

/** "Any other starts again: its failure or skip ends, and its wave needs approval again." */
const startAgain = (now: number): Partial<Hold> => ({
  admitted: false,
  promoted: false,
  waveApproved: false,
  waivedBelow: 0,
  skippedAt: undefined,
  undoneAt: undefined,
  retriedAt: now,
});

function moveCluster(step: Step, cluster: string, absorbed: Hold[], rolloutOf: (strategy: string) => number) {
  const { state, before, meant, stored, now, choose } = step;
  const changes = step.changes.filter((change) => change.cluster === cluster);
  const own = absorbed.filter((hold) => hold.cluster === cluster);
  const strategy = strategyFor(step, cluster, absorbed);
  // No strategy selects the cluster any more, so only the rollout that it is still in can hold its changes.
  const isFree =
    changes.length > 0 &&
    strategiesOf(step, cluster).length === 0 &&
    !own.some((hold) => !hold.ended && !hold.returns && changes.some((change) => overlaps(change, hold))) &&
    choose(`is ${cluster} held without a strategy`, [false, true]);
  const held = isFree ? [] : changes;
  const holds: Hold[] = [];
  if (strategy) {
    const wave = waveFor(step, cluster, own, held.length > 0);
    const versions = [strategy, ...strategiesOf(step, cluster)].flatMap((name) =>
      [before, meant].flatMap((files) => files.strategies[name] ?? []),
    );
    const gates = weakest([...versions.map((each) => gatesOf(each, wave)), ...own.map((hold) => hold.gates)]);
    const place = { rollout: rolloutOf(strategy), strategy, wave, gates };
    // The fields of an absent document ask for nothing, so only its deletion is held.
    for (const change of held.filter((each) => each.field === EXISTS || isPresent(stored, each)))
      holds.push(newHold(step, change, absorbed, place));
    // A cluster that is left alone "keeps the least advanced of its states", so one skip may cover all its paths.
    const skippedAt = own.find((hold) => !hold.ended && hold.skippedAt !== undefined)?.skippedAt;
    for (const hold of own) {
      Object.assign(hold, place, { joinedAt: now }, held.length > 0 && startAgain(now));
      if (held.length === 0 && skippedAt && !hold.skippedAt && choose("does a skip spread", [true, false]))
        Object.assign(hold, { skippedAt, firstBackAt: skippedAt });
      if (hold.undoneAt && choose("does an absorbed undo go forward", [false, true])) hold.undoneAt = undefined;
    }
  }
  for (const old of changes.flatMap((change) => holdOn(state, change) ?? []))
    old.ended = holds.some((hold) => sameField(hold, old)) && own.includes(old) ? "corrected" : "taken out";
  state.holds.push(...holds);
}

/** "An apply that changes specs and also edits their strategy, or moves a cluster to another strategy or out of one." */
function needsPromote({ before, stored, changes }: Step, hold: Hold) {
  const [was, is] = [before, stored].map((files) => files.strategies[hold.strategy]);
  const isEdited = was && is && !isDeepStrictEqual(strategySpec("", was), strategySpec("", is));
  const isMoved = (cluster: string) => {
    const [old, next] = [before, stored].map((files) => strategyOf(files, cluster));
    return old && old !== next && [old, next].includes(hold.strategy);
  };
  const isChanged = changes.some(({ cluster }) => cluster === hold.cluster);
  return isChanged && (isEdited || Object.keys(before.clusters).some(isMoved));
}

export function holdChanges(moment: Moment, applied: Applied, choose: Choose) {
  const { state, now } = moment;
  const before = state.files;
  const [changes, meantChanges] = [changesBetween(before, applied.stored), changesBetween(before, applied.meant)];
  const step: Step = { ...moment, ...applied, choose, before, changes, meantChanges };
  const indexes = absorbedBy(step);
  // "A cluster's specs are one transaction", so an apply that dies may have absorbed only the clusters that it stored.
  const inPart = applied.died && indexes.length > 0 && choose("did the dead apply absorb in part", [false, true]);
  const isReached = (hold: Hold) => !inPart || changes.some(({ cluster }) => cluster === hold.cluster);
  const absorbed = state.holds.filter(
    (hold) => (indexes.includes(hold.rollout) && isReached(hold)) || isTakenUpAgain(step, hold),
  );
  const admitted = absorbed.filter((hold) => !hold.ended && !closedWave(moment, hold));
  for (const hold of admitted) hold.admitted = true;
  // "An undone one is finished", so the new rollout's undo leads only to what GKE has now.
  for (const hold of absorbed.filter(({ rollout }) => !indexes.includes(rollout))) {
    if (choose("does a path that is taken up start afresh", [true, false])) hold.since = now;
    // "Without a strategy, a change reaches all its clusters at once", and so does what it takes up.
    if (
      strategiesOf(step, hold.cluster).length === 0 &&
      choose(`is ${hold.cluster} held without a strategy`, [false, true])
    )
      hold.ended ??= "taken out";
  }

  const first = state.rollouts.length;
  function rolloutOf(strategy: string) {
    const known = state.rollouts.findIndex((each, index) => index >= first && each.strategy === strategy);
    if (known >= 0) return known;
    const ids = applied.started.filter((each) => each.strategy === strategy).map(({ id }) => id);
    const paths = meantChanges.filter(({ cluster }) => strategiesOf(step, cluster).includes(strategy));
    const partial = paths.some((path) => !changes.some(({ cluster }) => cluster === path.cluster));
    return state.rollouts.push({ ids, strategy, at: now, ...(applied.died && { died: { paths, partial } }) }) - 1;
  }
  // "Every wait carries over: halts, pauses" and the wait for `promote`.
  const waiting = absorbed.filter((hold) => !hold.ended && hold.undoneAt === undefined);
  for (const cluster of new Set([...meantChanges, ...absorbed].map((path) => path.cluster)))
    moveCluster(step, cluster, absorbed, rolloutOf);
  for (let index = first; index < state.rollouts.length; index++) {
    const holds = holdsOf(state, index);
    const carried = waiting.filter(({ rollout }) => rollout === index);
    const isPaused = carried.some((hold) => !hold.returns && openPause(hold));
    const awaitsPromote = carried.some((hold) => hold.awaitsPromote) || holds.some((hold) => needsPromote(step, hold));
    for (const hold of holds) {
      hold.awaitsPromote = awaitsPromote;
      if (isPaused && !openPause(hold)) hold.pauses.push({ from: now, to: Infinity });
      // The pause of a rollout that was then undone need not outlive it.
      if (!isPaused) for (const pause of hold.pauses) pause.to = Math.min(pause.to, now);
    }
  }
  for (const [index, rollout] of state.rollouts.entries()) {
    if (indexes.includes(index) && !inPart) rollout.absorbed = true;
    // An apply that ends has stored whatever a dead one lacked, or put it back.
    if (index < first && !applied.died) rollout.died = undefined;
  }
  state.files = applied.stored;
}
