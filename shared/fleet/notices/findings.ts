/** The notices for new findings of high severity. A drift check looks for them about once an hour, in what it has read. */
import { atSpeed, DAY, HOUR } from "../../plan/core/timing.ts";
import { cacheIn } from "../../reconcile/cache.ts";
import { putNotice } from "../../reconcile/outbox.ts";
import type { Ports } from "../../reconcile/ports.ts";
import type { Checked } from "../../reconcile/sweep.ts";
import { groupBy } from "../../spec/group-by.ts";
import { digest } from "../../spec/json.ts";
import { clusterOf } from "../../spec/names.ts";
import { isAtLeast } from "../../spec/severity.ts";
import { FINDINGS } from "../../store/kinds.ts";
import { commit, put, read, unchanged } from "../../store/records.ts";
import { takeInventory } from "../inventory/take.ts";
import { readRules } from "../stored-objects.ts";

/** A finding that goes and comes back within this time, as when its source is down, is not new. */
const REMEMBERED_FOR = (7 * DAY) / HOUR;
/** The most findings that are remembered for one project, within Firestore's document size. */
const REMEMBERED = 30_000;

export async function noticeFindings(ports: Ports, checked: Checked): Promise<void> {
  const { store, gke, clock, settings } = ports;
  const [now, hour] = [clock.now(), atSpeed(HOUR, settings.timing)];
  const stored = await read(store, FINDINGS, checked.project);
  const known = stored.value;
  if (now - known.checkedAt < hour - settings.timing.driftCheck / 2) return;

  const cache = cacheIn(store, clock, settings.timing);
  const sources = { gke, store, cache, readsLogs: false };
  const inventory = await takeInventory(sources, [checked], await readRules(store), now);
  const present = inventory
    .flatMap(({ resource, findings }) =>
      findings
        .filter(({ severity }) => isAtLeast(severity, "high"))
        .map(({ kind, id, message }) => ({ resource, message, subject: `${kind} ${id}` })),
    )
    .map((finding) => ({ ...finding, mark: digest([clusterOf(finding.resource), finding.subject]).slice(0, 12) }));
  const thisHour = Math.floor(now / hour);
  const seen = new Map(present.map(({ mark }) => [mark, thisHour]));
  for (const [mark, last] of Object.entries(known.seen))
    if (!seen.has(mark) && thisHour - last < REMEMBERED_FOR) seen.set(mark, last);
  const next = { checkedAt: now, seen: Object.fromEntries([...seen].slice(0, REMEMBERED)) };
  // A finding for which the record has no room is left out, since it would be told again every hour.
  const fresh = present.filter(({ mark }) => !(mark in known.seen) && mark in next.seen);
  const notices = [...groupBy(fresh, ({ subject }) => subject)].map(([subject, resources]) =>
    putNotice({ kind: "finding", subject, at: now, resources }),
  );
  // On a conflict, another check of the project has recorded the same findings.
  await commit(store, { expect: [unchanged(stored)], put: [put(FINDINGS, stored.name, next), ...notices] });
}
