/** People are not asked without cause. Status is read only for what it asks, and the diary says whether that is due. */
import { TIMING } from "../../../shared/plan/core/timing.ts";
import type { PendingStep, ResourceStatus } from "../../../shared/status/resource-status.ts";
import { lostZones, poolsOf, zonesOf } from "../model/fields.ts";
import { documentAt } from "../model/fleet.ts";
import { type Diary, newest, notesOn, type Pass, poolsUnder, revisionsIn, wasOvertaken } from "./diary.ts";
import { NO_UPGRADES } from "./exclusions.ts";
import { isSurelyCovered } from "./prunes.ts";
import { SIZE, tableRowOf, ZONES } from "./rows.ts";

type Change = PendingStep["changes"][number];

/** "Any other repair, such as of a pool that was shrunk, goes at once." */
function isHarmless({ path, from, to }: Change) {
  if (path === SIZE || /^autoscaling\.\w+NodeCount$/.test(path)) return Boolean(from) && Number(to) > Number(from);
  if (path === ZONES) return lostZones(zonesOf(from as string[]), zonesOf(to as string[])).length === 0;
  return path.startsWith("resourceLabels.") || (path.startsWith("config.labels.") && (from ?? null) === null);
}

/** Whether someone else made the pool, or has changed one of these rows since it was last seen with no difference. */
function wasChanged(diary: Diary, pool: string, isMeant: (row: string) => boolean) {
  const { createdAt, rows, looksReverted, limitedAt, startedWithTheirs } = notesOn(diary, pool);
  // "Any call of that method on the pool counts, so a write that GKE did ignore can come to wait as a repair."
  if (looksReverted) return true;
  // "That someone switched the autoscaler on counts as a change of the size."
  if ((limitedAt || startedWithTheirs) && isMeant(SIZE)) return true;
  return createdAt === 0 || [...rows].some(([row, { changes }]) => changes.length > 0 && isMeant(tableRowOf(row)));
}

function checkRepair(diary: Diary, { read }: Pass, doc: string, { rpc, changes }: PendingStep, shown: () => string) {
  const docs = newest(diary);
  diary.expect(docs[doc]?.policy.repair !== "all", "no repair waits under repair: all", shown);
  // "The autoscaler owns the size while it is on", so it is open what a resize after it would take away.
  const isOpen = rpc === "SetNodePoolSize" && poolsUnder(docs, read, doc).some((pool) => pool.autoscaling?.enabled);
  // "GKE gives every pool the cluster's new zones", so a pool can lose zones where its cluster only gains some.
  const zones = rpc === "UpdateCluster" && changes.find(({ path }) => path === ZONES)?.to;
  const evicts =
    zones && poolsOf(read).some((pool) => lostZones(zonesOf(pool.locations), zonesOf(zones as string[])).length > 0);
  diary.expect(isOpen || evicts || !changes.every(isHarmless), "a harmless repair goes unasked", shown);
  const rows = changes.map(({ path }) => tableRowOf(path.replace(/^nodeConfig\./, "config.")));
  const isMeant = (row: string) => /^(Create|Delete)/.test(rpc) || rows.includes(row);
  const names = rpc === "UpdateCluster" ? Object.keys(docs) : [doc];
  const pools = names.flatMap((name) => poolsUnder(docs, read, name));
  // A pass that finds the pool gone stores its intent to create it before it stores a status.
  if (pools.length === 0) return;
  diary.expect(
    // What a late call has changed "is corrected afterwards", like anyone's change.
    diary.hadLateWrite || pools.some(({ name }) => wasChanged(diary, name, isMeant)),
    "a step waits as a repair only if someone changed that row",
    shown,
  );
}

function checkPrune(diary: Diary, pass: Pass, doc: string, shown: () => string) {
  diary.expect(newest(diary)[doc]?.pruned, "only what was pruned waits as a prune", shown);
  if (wasOvertaken(diary, pass, Math.max(diary.othersUntil, diary.oursUntil))) return;
  diary.expect(!isSurelyCovered(diary, doc), "a covered rename goes unasked", shown);
}

function checkExclusion(diary: Diary, pass: Pass, doc: string, shown: () => string) {
  if (wasOvertaken(diary, pass, diary.othersUntil)) return;
  const [{ exclusions, expect, now }, { began }] = [diary, pass];
  // An upgrade that waits for a window would start when that opens.
  const startsBy = newest(diary)[doc]?.policy.window ? Infinity : now();
  const isInside = exclusions.some(
    ({ from, to, scope }) => scope === NO_UPGRADES && from - TIMING.skew <= startsBy && began <= to + TIMING.skew,
  );
  expect(isInside, "an upgrade waits for an exclusion only inside one of the scope NO_UPGRADES", shown);
}

/** Status dates from the last pass, so it is judged only while that pass knew the newest files. */
export function checkAsked(diary: Diary, statuses: Pick<ResourceStatus, "resource" | "pending">[]) {
  const pass = diary.lastPass;
  if (!pass || revisionsIn(diary, pass.began, diary.now()).length > 1) return;
  for (const { resource, pending } of statuses) {
    for (const step of pending) {
      const doc = documentAt(resource);
      const shown = () => `${doc} shows ${JSON.stringify(step)}`;
      // A step that only prepares another shows that one's reason, and asks for nothing.
      if (step.reason === "RepairNeedsApproval" && step.approvalKey) checkRepair(diary, pass, doc, step, shown);
      if (step.reason === "PruneNeedsApproval") checkPrune(diary, pass, doc, shown);
      if (step.reason === "InsideExclusion") checkExclusion(diary, pass, doc, shown);
    }
  }
}
