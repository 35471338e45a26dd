import * as z from "zod/mini";
import { change, flag, maybeText, number, text, word } from "./values.ts";

/** One apply that changed something. */
const revision = z.object({
  id: text,
  /** When the apply began, in RFC 3339. */
  time: text,
  /** The name that the command line states. Only an entry's `actor` can come from Google. */
  author: text,
  message: maybeText,
  /** The git commit of the input, and whether the input differed from it. */
  commit: maybeText,
  dirty: flag,
});

type EntryKind =
  /** A user wrote or removed a document, a strategy or a rule; paused, resumed or approved; or a rollout moved. */
  | "SpecChanged"
  | "ControlChanged"
  | "RolloutChanged"
  /** From GKE: an audit entry, an upgrade, or a bulletin or end-of-support notice. */
  | "GkeChanged"
  | "GkeNotice"
  /** Ours. */
  | "StepStarted"
  | "StepSucceeded"
  | "StepFailed"
  | "StepRefused"
  | "Adopted"
  | "PhaseChanged";

export const historyEntry = z.object({
  at: number,
  resource: text,
  kind: word<EntryKind>(),
  message: text,
  actor: maybeText,
  operation: maybeText,
  /** The apply that wrote the document, and what it changed there. */
  revision: z.optional(revision),
  changes: z.optional(z.array(change)),
  /** The id of the person's decision that the entry is part of. */
  decision: maybeText,
});

/** One action of a person's, however many entries it leaves. */
export const decision = z.object({
  at: number,
  /** The command, such as `approve` or `rollout promote`. */
  verb: text,
  message: text,
  /** Set if the decision concerns only one resource. */
  resource: maybeText,
  /** The name that the person stated. */
  by: text,
  /** The account that Firestore saw, once its trigger has fired. It is empty if the trigger named none. */
  account: maybeText,
});

export type Revision = z.infer<typeof revision>;
export type Decision = z.infer<typeof decision>;
export type HistoryEntry = z.infer<typeof historyEntry>;

/** An owner's last applied commit, and `at` what time. `id` is passed to git, so it must be only hexadecimal digits. */
export const lastApplied = z.object({ id: z.string().check(z.regex(/^[0-9a-f]+$/)), time: number, at: number });

export type LastApplied = z.infer<typeof lastApplied>;
/** `time` is the commit's own. */
export type AppliedCommit = Pick<LastApplied, "id" | "time">;
