import * as z from "zod/mini";
import { flag, maybeNumber, maybeText, maybeTexts, number, texts } from "./values.ts";

/** The tick's own record. */
export const fanOut = z.object({
  /** When drift checks were last asked for. */
  at: maybeNumber,
  /** The time between ticks. */
  tick: maybeNumber,
  managedProjects: maybeTexts,
  /** `gker doctor` waits for a tick, which clears this. */
  awaited: flag,
});

/** A project's last drift check. */
export const sweep = z.object({
  startedAt: number,
  /** The last few `SweepMessage.request`s that were served. */
  requests: texts,
  woke: texts,
  clusters: number,
  missingZones: texts,
  error: maybeText,
});

/** A share of a project's pace, with the time at which all that it has let through is paid for. */
export const lane = z.object({ paidAt: number });

/** The clusters that `reconcile` could read or, with `why`, could not for that reason. */
const workloadsAccess = z.object({ why: maybeText, count: number, names: texts, required: flag, untried: flag });

export const probe = z.object({
  /** Where the probe enters. Every path ends at `reconcile`. */
  path: z.enum(["reconcile", "trigger", "tasks", "sweep", "sink", "workloads"]),
  /** The project whose clusters a probe of `workloads` tries. */
  project: maybeText,
  access: z.optional(z.array(workloadsAccess)),
  /** After this time nobody waits for the probe, and any run of `doctor` may remove it. */
  until: number,
  /** The probe has reached the first function on its path. */
  received: flag,
  /** Why that function could not pass the probe on. */
  error: maybeText,
  arrived: flag,
});

export type FanOut = z.infer<typeof fanOut>;
export type SweepRecord = z.infer<typeof sweep>;
export type ProbeRecord = z.infer<typeof probe>;
export type WorkloadsAccess = z.infer<typeof workloadsAccess>;
export type ProbePath = ProbeRecord["path"];
