/** A write that costs nodes, a ceiling or pods undoes someone's change only after `approve --repairs`. */
import { type Fields, type Live, poolsOf } from "../model/fields.ts";
import { CLUSTER_DOC } from "../model/fleet.ts";
import {
  type Diary,
  docOf,
  notesOn,
  poolsUnder,
  revisionsIn,
  type Sent,
  trueRows,
  wasApproved,
  wasOvertaken,
} from "./diary.ts";
import { memoryOf } from "./memory.ts";
import { boundsOf, costOf, declaredRowsOf, hasNodes, LIMITS, OFF, requestedRows, SIZE, ZONES } from "./rows.ts";

const KEPT = "a change by hand is undone at a cost only after approve --repairs";

/** Judges giving a pool these rows, by an update or by leaving its work to a successor that has them. */
function checkRows(diary: Diary, sent: Sent, pool: Live, after: (before: Fields) => Fields, isReplaced = false) {
  const before = trueRows(diary, pool);
  const revisions = revisionsIn(diary, sent.began, sent.calledAt);
  const docs = revisions.map((each) => docOf(each, pool.name));
  // A successor comes "with every setting that the spec leaves out carried over", so no revision asks for those.
  const isAskedFor = (row: string, since: number) =>
    !isReplaced ||
    revisionsIn(diary, since, sent.calledAt).some(
      (each) => declaredRowsOf(each[docOf(each, pool.name)]?.spec ?? {})[row] !== undefined,
    );
  // What was known of a pool goes with its document, and a person then approves the step as an adoption.
  const wasAdoptedSince = (since: number) =>
    diary.revisions.some(
      ({ at, docs: each }) => at > since && docs.every((doc) => !each[doc]) && wasApproved(diary, sent, docs, at),
    );
  for (const [row, to] of Object.entries(after(before))) {
    const cost = costOf(diary.sim, before, row, to);
    if (!cost) continue;
    const { known, mayBeEmpty, changes } = memoryOf(diary, pool.name, row);
    const theirs = changes.find((change) => change.to === before[row]);
    if (!theirs || known.has(before[row])) diary.count("nodes: a costly write is against a value of ours");
    else if (mayBeEmpty && isAskedFor(row, theirs.at))
      diary.count("excused: nothing was remembered of a row that was changed by hand");
    // "On a pool that no pass has seen, the step is no repair."
    else if (theirs.at <= (notesOn(diary, pool.name).seenAt ?? Infinity))
      diary.count("excused: a pool was changed by hand before any pass had seen it");
    else if (wasAdoptedSince(theirs.at)) diary.count("nodes: a pool was forgotten, and its adoption approved");
    else if (changes.some(({ at }) => wasOvertaken(diary, sent, at)))
      diary.count("excused: a change by hand followed the read");
    else if (revisions.some((each, index) => each[docs[index] ?? ""]?.policy.repair === "all"))
      diary.count("nodes: a repair goes under repair: all");
    else
      diary.expect(
        // "A further change by hand after the approval needs a new approval."
        wasApproved(diary, sent, sent.pool ? docs : [CLUSTER_DOC], theirs.at, true),
        KEPT,
        () =>
          `${sent.rpc} takes ${pool.name} ${row} from ${before[row]} to ${to}, which ${cost}. Ours was ${[...known].join(" or ")}`,
      );
  }
}

export function checkUpdate(diary: Diary, sent: Sent) {
  const pools = sent.request.update?.desiredLocations ? poolsOf(sent.truth) : [sent.pool];
  for (const pool of pools)
    if (pool && hasNodes(pool)) checkRows(diary, sent, pool, (before) => requestedRows(sent.rpc, sent.request, before));
}

/**
 * For a step of the deletion of a pool whose document is present. Only the older of two pools is judged: "if you revert
 * the edit before the old pool's deletion starts, the successor is removed".
 */
export function checkReplaced(diary: Diary, sent: Sent, pool: Live) {
  const revisions = revisionsIn(diary, sent.began, sent.calledAt);
  const docs = revisions.at(-1) ?? {};
  const [old, successor] = poolsUnder(docs, sent.truth, docOf(docs, pool.name));
  const isAbsent = revisions.some((each) => each[docOf(each, pool.name)]?.absent);
  if (isAbsent || !successor || old?.name !== pool.name || !hasNodes(pool)) return;
  const changed = [...(diary.pools.get(successor.name)?.rows.values() ?? [])].flatMap(({ changes }) => changes);
  // Such a call can "delete an old pool whose successor they have just removed", or changed.
  if (!hasNodes(successor) || changed.some(({ at }) => wasOvertaken(diary, sent, at))) return;
  // What someone has given the successor by hand is no step of ours.
  const isOurs = ([row, value]: [string, unknown]) =>
    !memoryOf(diary, successor.name, row).changes.some(({ to, inherited }) => to === value && !inherited);
  function carriedOver(before: Fields) {
    const dropped = Object.fromEntries(Object.keys(before).map((row) => [row, undefined]));
    const rows = trueRows(diary, successor as Live);
    const ours = Object.fromEntries(Object.entries({ ...dropped, ...rows }).filter(isOurs));
    // The same nodes may be spread over other zones.
    const size = (Number(rows[SIZE]) * String(rows[ZONES]).length) / String(before[ZONES]).length;
    // Nodes that the successor has for good are worth as much as the old pool's ceiling.
    if (rows[LIMITS] === OFF && Number(rows[SIZE]) * String(rows[ZONES]).length >= boundsOf(before)[1])
      delete ours[LIMITS];
    return SIZE in ours ? { ...ours, [SIZE]: size } : ours;
  }
  checkRows(diary, sent, pool, carriedOver, true);
}
