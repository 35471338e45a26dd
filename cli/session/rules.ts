/** `apply` and `dev` store nothing that newly breaks a rule which denies it. */
import { appliedDocuments, type PreparedApply } from "../../shared/api/specs/apply.ts";
import type { ReadOnlyGke } from "../../shared/api/core/ports.ts";
import { type Preview, previewRules } from "../../shared/api/preview/preview.ts";
import { savedGke } from "../../shared/api/preview/saved-gke.ts";
import { type Context, Failure } from "../io/context.ts";
import { noteEntry } from "../render/documents.ts";
import { sectionLines, sectionsOf } from "../render/groups.ts";
import { problemEntry } from "../render/plan.ts";
import { type Session, withGke } from "./installation.ts";

/** Storing specs needs no right to read GKE. Without it the specs are judged alone, and all else is unknown. */
async function objectionsTo(context: Context, session: Session, prepared: PreparedApply): Promise<Preview> {
  const { rules } = prepared.governance;
  const input = { ...appliedDocuments(prepared), store: session.store, now: context.clock.now(), rules };
  const judgeOn = (gke: ReadOnlyGke): ReturnType<typeof previewRules> => previewRules({ ...input, gke });
  const result = await withGke(context, session.installation, judgeOn);
  if (result.ok) return result.value;
  context.terminal.warn(
    `The rules judge only what the specs declare, since GKE cannot be read: ${result.error.message}`,
  );
  const alone = await judgeOn(savedGke([]));
  if (!alone.ok) throw new Error(alone.error.message);
  return { ...alone.value, notes: [] };
}

export async function enforceRules(context: Context, session: Session, prepared: PreparedApply): Promise<void> {
  const clusters = prepared.clusters.filter(({ writes }) => writes.length > 0);
  if (prepared.governance.rules.length === 0 || clusters.length === 0) return;
  const { problems, notes } = await objectionsTo(context, session, { ...prepared, clusters });
  context.terminal.say(...sectionLines(sectionsOf([...notes.map(noteEntry), ...problems.map(problemEntry)])));
  if (problems.length > 0) {
    throw new Failure("The manifests break a rule. Nothing was done.", [
      "Mend them, or add the resource to the rule's `except`.",
    ]);
  }
}
