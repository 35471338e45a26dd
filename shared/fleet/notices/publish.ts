/**
 * Each tick moves the outbox to the topic. Entries are first sealed into notices, in one document, so that whoever
 * publishes them again after a crash publishes the same ids.
 */
import type { Ports } from "../../reconcile/ports.ts";
import { logLeftAlone } from "../../reconcile/unreadable.ts";
import { groupBy } from "../../spec/group-by.ts";
import { inParallel } from "../../spec/parallel.ts";
import { OUTBOX, SEALED, SEALED_KEY } from "../../store/kinds.ts";
import {
  commit,
  missing,
  put,
  readable,
  recordsIn,
  remove,
  replace,
  type Stored,
  unchanged,
} from "../../store/records.ts";
import type { OutboxEntry, SealedNotices } from "../../store/schemas/notices.ts";
import { noticeOf } from "./notice.ts";

type PublishPorts = Pick<Ports, "store" | "queue" | "clock" | "settings" | "log">;

/** The limits of one tick, which keep within Firestore's document size and what a chat takes in a minute. */
const NOTICES = 20;
const ENTRIES_PER_NOTICE = 2000;
const SEALED_BYTES = 800 * 1024;
/** How many ticks a group that keeps growing may wait. */
const LONGEST_WAIT = 5;

/** A group is ripe once it has stopped growing, so that forty clusters in the same state make one notice. */
function seal({ clock, settings }: PublishPorts, source: string, waiting: Stored<OutboxEntry>[]): SealedNotices {
  const { tick } = settings.timing;
  const entries = waiting.map(({ key, value }) => ({ key, entry: value }));
  entries.sort((a, b) => a.entry.at - b.entry.at);
  const sealed: SealedNotices = { notices: [], entries: [] };
  for (const whole of groupBy(entries, ({ entry }) => `${entry.kind} ${entry.subject}`).values()) {
    const group = whole.slice(0, ENTRIES_PER_NOTICE);
    const [first, ...others] = group.map(({ entry }) => entry);
    const age = (entry: OutboxEntry | undefined): number => clock.now() - (entry?.at ?? 0);
    if (!first || (age(others.at(-1) ?? first) < tick / 2 && age(first) < LONGEST_WAIT * tick)) continue;
    const [notice, keys] = [noticeOf(source, [first, ...others]), group.map(({ key }) => key)];
    if (sealed.notices.length === NOTICES || Buffer.byteLength(JSON.stringify([sealed, notice, keys])) > SEALED_BYTES)
      break;
    sealed.notices.push(notice);
    sealed.entries.push(...keys);
  }
  return sealed;
}

/**
 * One query reads the outbox and the sealed record, since entries that were read before that record may have been
 * published in between.
 */
async function readOutbox({
  store,
  log,
}: PublishPorts): Promise<{ last: Stored<SealedNotices>; waiting: Stored<OutboxEntry>[] }> {
  const all = await store.list("records", {
    collection: OUTBOX.collection,
    prefix: OUTBOX.prefix,
    through: SEALED_KEY,
  });
  const [last = missing(SEALED, SEALED_KEY)] = recordsIn(SEALED, all).map(readable);
  const entries = recordsIn(OUTBOX, all);
  for (const { key, error } of entries) if (error) logLeftAlone(log, key, error);
  return { last, waiting: entries.filter((entry) => !entry.error) };
}

/** Throws if the store or the topic fails. The next tick then goes on where this one stopped. */
export async function publishNotices(ports: PublishPorts): Promise<void> {
  const { store, queue, settings, log } = ports;
  if (!settings.notices) return;
  const { last, waiting } = await readOutbox(ports);
  const isUnfinished = last.value.notices.length > 0;
  const sealed = isUnfinished ? last.value : seal(ports, settings.notices.source, waiting);
  if (sealed.notices.length === 0) return;
  const stored = isUnfinished ? last : await replace(store, SEALED, last, { ...sealed, after: last.version });
  if (!stored) return;

  for (const notice of sealed.notices) {
    if (!queue.publishNotice) throw new Error("No topic for notices is configured");
    await queue.publishNotice(notice);
    log({ severity: "INFO", action: "notice", message: `${notice.id}: ${notice.data.text.split("\n")[0]}` });
  }
  const keys = new Set(sealed.entries);
  await inParallel(
    waiting.filter(({ key }) => keys.has(key)),
    (entry) => commit(store, { expect: [unchanged(entry)], put: [remove(OUTBOX, entry.name)] }),
  );
  const emptied = put(SEALED, SEALED_KEY, { notices: [], entries: [], after: stored.version });
  await commit(store, { expect: [unchanged(stored)], put: [emptied] });
}
