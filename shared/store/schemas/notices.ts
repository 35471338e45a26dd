import * as z from "zod/mini";
import { maybeText, number, text, texts } from "./values.ts";

/**
 * By a digest of each state: when it began, or when it was told. An entry stays while its state lasts, and for a day
 * after the state was told.
 */
export const told = z.record(
  text,
  z.union([z.object({ since: number }), z.object({ toldAt: number, ended: z.optional(z.literal(true)) })]),
);

const resources = z.array(z.object({ resource: text, message: text }));

/** Something to tell. Entries of one kind and subject make one notice. */
export const outboxEntry = z.object({
  kind: z.enum([
    "approval",
    "stall",
    "drift",
    "pause",
    "finding",
    "rollout.halted",
    "rollout.waiting",
    "rollout.deadline",
    "rollout.done",
    "rollout.undone",
  ]),
  /** A status reason, a finding or a rollout's id. */
  subject: text,
  at: number,
  resources,
  /** The number of resources, including those for which `resources` has no room. */
  count: number,
});

/** A notice, in the JSON form of CloudEvents 1.0. */
const cloudEvent = z.object({
  specversion: z.literal("1.0"),
  id: text,
  source: text,
  type: text,
  subject: text,
  time: text,
  datacontenttype: z.literal("application/json"),
  data: z.object({ text, count: number, resources }),
});

/** The notices that a tick is publishing. */
export const sealedNotices = z.object({
  notices: z.array(cloudEvent),
  /** The keys of the outbox's entries that the notices are made of. */
  entries: texts,
  /**
   * The record's previous version. With it, no two writes are the same, and the record is never removed, so a slow tick
   * cannot seal entries that are gone.
   */
  after: maybeText,
});

/** The findings of a project that have been told. */
export const knownFindings = z.object({
  checkedAt: number,
  /** By a digest of a cluster and a finding, the hour in which the finding was last seen. */
  seen: z.record(text, number),
});

export type Told = z.infer<typeof told>;
export type OutboxEntry = z.infer<typeof outboxEntry>;
export type NoticeKind = OutboxEntry["kind"];
export type CloudEvent = z.infer<typeof cloudEvent>;
export type SealedNotices = z.infer<typeof sealedNotices>;
