/** One change out of an apply's edits and what it takes from earlier rollouts, however often a path was corrected. */
import { diffMessage } from "../../fields/diff.ts";
import { specFrom } from "../../fields/paths.ts";
import type { EffectiveSpec } from "../../plan/core/effective-spec.ts";
import {
  goesWithState,
  isState,
  isVersion,
  type PathChange,
  pathKey,
  type SpecPath,
  withLastAdmitted,
  type Written,
} from "../../plan/core/hold.ts";
import { among, kindAt, reachOf, reachOfAll, tiedTo } from "../../plan/core/reach.ts";
import { withShowability } from "../../plan/held/changes.ts";
import { mergeWritten } from "../../plan/held/written.ts";
import { specMessage } from "../../spec/descriptor.ts";
import { type Json, sameJson } from "../../spec/json.ts";
import { isIn, RETURNING } from "../member.ts";
import { isUnfinished } from "../record.ts";
import { trialsOf } from "../trials.ts";
import type { Source } from "./source.ts";

export interface Merged {
  changes: PathChange[];
  written: Written[];
  /** The trials that the cluster was given and no longer has. */
  takenOut: string[];
}

/** What the cluster's last pass knew of GKE. */
export interface LastRead {
  /** The pools that GKE lacked, and "" if GKE lacked the cluster. */
  missing: string[];
  wasChangedByHand: (at: SpecPath) => boolean;
  showedNewValue: (change: PathChange) => boolean;
}

export interface MergeInput {
  edits: PathChange[];
  sources: Source[];
  /** The cluster's documents, as the apply leaves them. */
  documents: EffectiveSpec[];
  lastRead: LastRead;
}

const same = (a: Json | undefined, b: Json | undefined): boolean => sameJson({ value: a }, { value: b });

/** A finished rollout is no part of the new one, unless the cluster is still on its way back from it. */
const goesOn = ({ rollout, member }: Source): boolean =>
  isIn(member, ...RETURNING) || rollout.phase === "Superseded" || isUnfinished(rollout);

const isCleanlyBack = ({ member: { state } }: Source): boolean =>
  "left" in state && state.left.length === 0 && state.failure === undefined;

/** The records by which the new rollout's undo leads to before this one. */
const writtenOf = (source: Source): Written[] =>
  source.hold && goesOn(source) && !isCleanlyBack(source)
    ? source.member.written.filter(among(source.hold.changes.flatMap(reachOf)))
    : [];

/** A source's changes. One is marked `unenforced` if GKE has moved off its `from`, and the record of that is not inherited. */
function changesOf(source: Source): PathChange[] {
  const { hold, member } = source;
  const [wasWritten, isRecorded] = [among(member.written), among(writtenOf(source))];
  const inert = new Set(member.soak?.inert);
  const hasArrived = (change: PathChange): boolean => member.soak !== undefined && !inert.has(pathKey(change));
  const hasLeft = (change: PathChange): boolean =>
    !isVersion(change) &&
    (wasWritten(change) ? !isRecorded(change) && !isCleanlyBack(source) : !change.unshowable && hasArrived(change));
  return (hold ? withLastAdmitted(hold) : []).map((change) =>
    hasLeft(change) ? { ...change, unenforced: true } : change,
  );
}

function isWhatItHad(change: PathChange, { had }: Written): boolean {
  const { path, from, to, unshowable } = change;
  if (unshowable) return same(from, to);
  if (had === undefined || to === undefined || isState(change) || path[0] === "nodeCount") return same(had, to);
  const [wanted, found] = [to, had].map((value) => specFrom([{ path, value }]));
  return diffMessage(specMessage(kindAt(change)), wanted ?? {}, found ?? {}, []).length === 0;
}

/** Whether nothing is left of a change: it is declared as before, and GKE was never moved. A floor moves nothing down. */
function isWithdrawn(change: PathChange, written: Written | undefined, missing: string[]): boolean {
  const { pool = "", from, to, unenforced, unshowable } = change;
  if (isState(change) && from === undefined) return to === "absent" && !written && missing.includes(pool);
  return same(from, to) && (written ? isVersion(change) && !unenforced : (unshowable ?? !unenforced));
}

/** A pool that is made absent again has no fields left to try. */
function withoutFieldsOfAbsent(changes: PathChange[], earlier: PathChange[]): PathChange[] {
  const absent = new Set(changes.filter((change) => isState(change) && change.to === "absent").map(({ pool }) => pool));
  const wasImplied = goesWithState(earlier.filter(({ pool, to }) => absent.has(pool) && to === "present"));
  return changes.filter((change) => !wasImplied(change));
}

export function mergeChanges({ edits, sources, documents, lastRead }: MergeInput): Merged {
  const earlier = sources.flatMap(changesOf);
  const all = new Map(earlier.map((change) => [pathKey(change), change]));
  for (const edit of edits) all.set(pathKey(edit), { ...(all.get(pathKey(edit)) ?? edit), to: edit.to });
  const written = sources.map(writtenOf).reduce(mergeWritten, []);
  const records = new Map(written.map((each) => [pathKey(each), each]));
  const merged = withShowability(withoutFieldsOfAbsent([...all.values()], earlier), documents);
  const withdrawn = new Set(
    merged.filter((change) => isWithdrawn(change, records.get(pathKey(change)), lastRead.missing)),
  );
  // What someone changed during the hold is put back by the rollout, and so within its `maxConcurrent`. If they did
  // so before the first read, only the value itself tells.
  const shown = among(earlier.filter((change) => change.to !== undefined && lastRead.showedNewValue(change)));
  const remaining = merged.filter(
    (change) => !withdrawn.has(change) || lastRead.wasChangedByHand(change) || (!change.unshowable && shown(change)),
  );
  const restoring = new Set(
    remaining.filter((change) => {
      const record = records.get(pathKey(change));
      return withdrawn.has(change) || (record !== undefined && !isVersion(change) && isWhatItHad(change, record));
    }),
  );
  // A cluster that returns brings its pools, whose deletion no call of their own recorded.
  if ([...restoring].some((change) => isState(change) && change.pool === undefined && change.to === "present"))
    for (const change of remaining.filter((each) => isState(each) && same(each.from, each.to))) restoring.add(change);
  // A value that cannot be written without a new one is no way back.
  const others = remaining.filter((change) => !restoring.has(change) && !change.unshowable);
  for (const change of tiedTo(others, [...restoring], reachOf)) restoring.delete(change);
  const changes = remaining.map((change): PathChange => ({ ...change, restores: restoring.has(change) || undefined }));
  const kept = new Set(trialsOf(changes));
  const given = sources
    .filter(goesOn)
    .flatMap(({ member }) => [...(member.takenOut ?? []), ...trialsOf(member.changes)]);
  return {
    changes,
    written: written.filter(among(reachOfAll(changes, documents))),
    takenOut: [...new Set(given)].filter((trial) => !kept.has(trial)),
  };
}
