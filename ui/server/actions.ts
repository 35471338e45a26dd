/** The page's actions, as those of `shared/api`, which works out their previews and refuses a stale one. */
import { z } from "zod";
import {
  type Action as ApiAction,
  type ActionPorts,
  type ActionPreview,
  unknownLines,
} from "../../shared/api/actions/action.ts";
import { perform, prepare } from "../../shared/api/actions/prepare.ts";
import type { Mirror } from "../../shared/api/mirror/mirror.ts";
import { stepOf } from "../../shared/api/overview/rows.ts";
import type { Refusal } from "../../shared/api/core/result.ts";
import type { Choice } from "../../shared/api/status/select.ts";
import { DAY, namePartFault, parseName } from "../../shared/api/core/vocabulary.ts";
import type { Action, Confirmation, Preview, Reply } from "../protocol/actions.ts";
import type { ConsoleOptions } from "./sources/options.ts";

const resource = z.string().refine(parseName, "It must be the full name of a cluster or pool");
const namePart = (part: "project" | "location"): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .refine((value) => !namePartFault(part, value))
    .optional();

/** Strict, since a misspelt `resource` would otherwise mean the whole fleet. */
export const ACTION: z.ZodType<Action> = z.discriminatedUnion("verb", [
  z.strictObject({ verb: z.enum(["approve", "approveRepairs", "reconcile"]), resource }),
  z.strictObject({
    verb: z.enum(["pause", "resume"]),
    resource: resource.optional(),
    project: namePart("project"),
    location: namePart("location"),
  }),
  z.strictObject({ verb: z.enum(["promote", "pauseRollout", "undo", "undoVersions"]), rollout: z.string() }),
  z.strictObject({ verb: z.literal("resumeRollout"), rollout: z.string(), resource: resource.optional() }),
  z.strictObject({ verb: z.literal("skip"), rollout: z.string(), resource }),
]);

export const CONFIRMATION: z.ZodType<Confirmation> = z.strictObject({
  action: ACTION,
  binding: z.string(),
  reason: z.string().max(500).optional(),
  duration: z
    .int()
    .positive()
    .max(365 * DAY)
    .optional(),
});

const ROLLOUT_VERBS = {
  promote: "promote",
  pauseRollout: "pause",
  resumeRollout: "resume",
  undo: "undo",
  undoVersions: "undo",
  skip: "skip",
} as const;

export type Answer<T> = { status: 200; body: T } | { status: 409; body: Reply };

export interface Actions {
  preview(action: Action): Promise<Answer<Preview>>;
  confirm(confirmation: Confirmation): Promise<Answer<Reply>>;
}

function apiAction(action: Action, terms?: { reason?: string; until?: number }): ApiAction {
  if ("rollout" in action) {
    const clusters = "resource" in action && action.resource ? [action.resource] : [];
    const versions = action.verb === "undoVersions";
    return { verb: "steer", steering: { verb: ROLLOUT_VERBS[action.verb], id: action.rollout, clusters, versions } };
  }
  const { verb, resource: name, ...scope } = action;
  const choice: Choice = name ? { by: "names", names: [name] } : { by: "all", ...scope };
  if (verb === "approveRepairs") return { verb: "approve", choice, repairs: true };
  return verb === "pause" ? { verb, choice, terms } : { verb, choice };
}

function shown(preview: ActionPreview): Preview {
  const { title, lines, warnings, lists, steps, digest } = preview;
  return {
    title,
    lines,
    warnings: [...warnings, ...unknownLines(preview)],
    lists,
    steps: steps.map((step) => stepOf(step, step.heldBy)),
    binding: digest,
  };
}

export function createActions({ user, clock, explain, withGke }: ConsoleOptions, mirror: Mirror): Actions {
  async function connect(): Promise<ActionPorts> {
    const { store, queue } = await mirror.source();
    return { store, queue, clock, withGke };
  }
  const refused = (refusal: Refusal): Answer<never> => ({
    status: 409,
    body: { message: explain(refusal), ...(refusal.kind === "previewChanged" && { stale: true }) },
  });

  return {
    async preview(action) {
      const prepared = await prepare(await connect(), apiAction(action));
      return prepared.ok ? { status: 200, body: shown(prepared.value.preview) } : refused(prepared.refusal);
    },
    async confirm({ action, binding, reason, duration }) {
      const terms = { reason: reason || undefined, until: duration && clock.now() + duration };
      const done = await perform(await connect(), user, apiAction(action, terms), binding);
      if (!done.ok) return refused(done.refusal);
      const { message, report, changed } = done.value;
      // The page then shows the effect at once, and does not wait for a listener.
      mirror.touch(changed);
      if (report.stoppedBy?.kind === "error") throw report.stoppedBy.error;
      return report.stoppedBy ? refused(report.stoppedBy) : { status: 200, body: { message } };
    },
  };
}
