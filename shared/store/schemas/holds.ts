/** What the pass and the rollouts tell each other. */
import * as z from "zod/mini";
import type { Hold, PathChange, Written } from "../../plan/core/hold.ts";
import type { RolloutProgress } from "../../plan/held/progress.ts";
import { maybeJson, maybeNumber, maybeText, maybeTexts, number, text, texts, yes } from "./values.ts";
import { workloadsFinding } from "./workloads.ts";

const specPath = { pool: maybeText, path: z.readonly(texts) };

export const pathChange = z.toZod<PathChange>()(
  z.object({
    ...specPath,
    from: maybeJson,
    to: maybeJson,
    via: z.optional(z.object({ value: maybeJson })),
    unenforced: yes,
    unshowable: yes,
    restores: yes,
  }),
);

export const written = z.toZod<Written>()(
  z.object({ ...specPath, had: maybeJson, at: number, wrote: maybeText, last: maybeText }),
);

const turn = z.enum(["now", "gated", "later", "stopped"]);

export const hold = z.toZod<Hold>()(
  z.object({
    rollout: text,
    strategy: text,
    wave: text,
    since: number,
    revision: number,
    admission: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("held"), why: z.enum(["wave", "skipped", "undone"]) }),
      z.object({
        kind: z.literal("admitted"),
        turn,
        only: maybeTexts,
        approved: yes,
        preparing: yes,
        soaked: maybeNumber,
        harmed: yes,
      }),
      z.object({
        kind: z.literal("returning"),
        why: z.enum(["skipped", "undone"]),
        turn,
        values: z.array(written),
        versions: yes,
      }),
      z.object({ kind: z.literal("arrived"), inert: maybeTexts }),
      z.object({ kind: z.literal("done"), inert: maybeTexts }),
    ]),
    changes: z.array(pathChange),
  }),
);

export const rolloutProgress = z.toZod<RolloutProgress>()(
  z.object({
    rollout: text,
    revision: number,
    standing: z.enum(["working", "soaking", "blueGreen", "gated", "stalled", "done"]),
    message: text,
    unhealthy: z.optional(z.object({ message: text, shortage: yes })),
    workloads: workloadsFinding,
    changedAt: maybeNumber,
    firstStep: z.optional(z.object({ minor: number, until: maybeNumber })),
    inert: maybeTexts,
    left: maybeTexts,
  }),
);

/** What a pass has found for the checks. A rollout reads an arrived cluster again only while there is a finding. */
export const hasFinding = ({ unhealthy, workloads }: Partial<RolloutProgress> = {}): boolean =>
  (unhealthy ?? workloads) !== undefined;

/** Whether the cluster is about to fail, so that its rollout must be woken at once. */
export const isFailing = ({ standing, unhealthy, workloads }: Partial<RolloutProgress> = {}): boolean =>
  standing === "stalled" || unhealthy !== undefined || workloads?.result === "harm";

/** Asks the next round to look at a cluster that it would not read otherwise. `at` makes each write a new version. */
export const news = z.object({
  rollout: text,
  cluster: text,
  /** `paths`: some have been taken out of the rollout. `progress`: a pass has a new verdict. */
  about: z.enum(["paths", "progress"]),
  at: number,
});

export type News = z.infer<typeof news>;
