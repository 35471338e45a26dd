/**
 * Each tick moves the outbox to the topic. Entries are first sealed into notices, in one document, so that whoever
 * publishes them again after a crash publishes the same ids.
 */
import { parse, serialize } from "../../reconcile/envelopes.ts";
import { OUTBOX, type OutboxEntry } from "../../reconcile/outbox.ts";
import type { CloudEvent, Ports, StoredEnvelope } from "../../reconcile/ports.ts";
import { groupBy } from "../../spec/group-by.ts";
import { inParallel } from "../../spec/parallel.ts";
import { noticeOf } from "./notice.ts";

type PublishPorts = Pick<Ports, "store" | "queue" | "clock" | "settings" | "log">;

/** It is stored as it stands, so it may only gain fields. */
interface Sealed {
  notices: CloudEvent[];
  /** The keys of the entries that they are made of. */
  entries: string[];
  /** The document is never removed or written the same again, so that a slow tick cannot seal what is gone. */
  after?: string;
}

const SEALED = "sealed";
/** In one tick, within Firestore's document size and what a chat takes in a minute. */
const NOTICES = 20;
const ENTRIES_PER_NOTICE = 2000;
const SEALED_BYTES = 800 * 1024;
/** How many ticks a group that keeps growing may wait. */
const LONGEST_WAIT = 5;

/** A group is ripe once it has stopped growing, so that forty clusters in the same state make one notice. */
function seal({ clock, settings }: PublishPorts, source: string, waiting: StoredEnvelope[]): Sealed {
  const { tick } = settings.timing;
  const entries = waiting.map((envelope) => ({ key: envelope.key, entry: parse<OutboxEntry>(envelope) }));
  entries.sort((a, b) => a.entry.at - b.entry.at);
  const sealed: Sealed = { notices: [], entries: [] };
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

/** It throws if the store or the topic fails. The next tick then goes on where it stopped. */
export async function publishNotices(ports: PublishPorts): Promise<void> {
  const { store, queue, settings, log } = ports;
  if (!settings.notices) return;
  const all = await store.readProject("notices", OUTBOX);
  const stored = all.find(({ key }) => key === SEALED);
  const waiting = all.filter((each) => each !== stored);
  let version = stored?.version;
  async function save(next: Sealed): Promise<boolean> {
    const envelope = serialize(SEALED, OUTBOX, { ...next, after: version });
    const written = await store.write("notices", SEALED, envelope, { expected: version });
    if (written.kind === "written") version = written.version;
    return written.kind === "written";
  }
  const unfinished = stored && parse<Sealed>(stored);
  const sealed = unfinished?.notices.length ? unfinished : seal(ports, settings.notices.source, waiting);
  if (sealed.notices.length === 0 || (sealed !== unfinished && !(await save(sealed)))) return;

  for (const notice of sealed.notices) {
    if (!queue.publishNotice) throw new Error("No topic for notices is configured");
    await queue.publishNotice(notice);
    log({ severity: "INFO", action: "notice", message: `${notice.id}: ${notice.data.text.split("\n")[0]}` });
  }
  const keys = new Set(sealed.entries);
  await inParallel(
    waiting.filter(({ key }) => keys.has(key)),
    ({ key, version: expected }) => store.write("notices", key, undefined, { expected }),
  );
  await save({ notices: [], entries: [] });
}
