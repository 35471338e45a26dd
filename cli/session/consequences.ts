/** What `apply` repeats of a plan, since it is easily missed: loosened guards, and removed lines that change nothing. */
import { appliedDocuments, type PreparedApply } from "../../shared/api/specs/apply.ts";
import type { ClusterApply } from "../../shared/api/specs/cluster-apply.ts";
import { fleetDocuments } from "../../shared/api/specs/fleet-objects.ts";
import { documentChanges, type Edit, editsOf } from "../../shared/api/documents/changes.ts";
import { loosenedGuards } from "../../shared/api/preview/guards.ts";
import { preview, type Preview } from "../../shared/api/preview/preview.ts";
import { unmanagedFields } from "../../shared/api/preview/unmanaged-fields.ts";
import { messageOf } from "../../shared/api/core/errors.ts";
import type { Context } from "../io/context.ts";
import { guardEntry, noteEntry } from "../render/documents.ts";
import { type Entry, sectionLines, sectionsOf } from "../render/groups.ts";
import { weakenedLine } from "../render/planned-rollouts.ts";
import { type Session, withGke } from "./installation.ts";

const editsIn = ({ stored, writes }: ClusterApply): Edit[] => editsOf(stored, writes);

export async function previewApply(
  context: Context,
  session: Session,
  prepared: PreparedApply,
  changed = false,
): Promise<Preview> {
  const input = { ...appliedDocuments(prepared), store: session.store, now: context.clock.now(), changed };
  const result = await withGke(context, session.installation, (gke) => preview({ ...input, gke }));
  if (!result.ok) throw new Error(result.error.message);
  return result.value;
}

/** A loosened guard makes `apply` read GKE, and it goes on if that fails: storing specs needs no such right. */
async function guardEntries(context: Context, session: Session, prepared: PreparedApply): Promise<Entry[]> {
  const clusters = prepared.clusters.filter((cluster) => editsIn(cluster).flatMap(loosenedGuards).length > 0);
  if (clusters.length === 0) return [];
  try {
    const { documents } = await previewApply(context, session, { ...prepared, clusters });
    return documents.flatMap(({ resource, changes, loosened = [] }) =>
      loosened.map((guard) => guardEntry(resource, guard, changes)),
    );
  } catch (error) {
    context.terminal.warn(`Cannot tell which steps a loosened guard sets free: ${messageOf(error)}`);
    return clusters
      .flatMap(editsIn)
      .flatMap((edit) =>
        loosenedGuards(edit).map((guard) =>
          guardEntry(edit.resource, { path: `policy.${guard}` }, documentChanges(edit)),
        ),
      );
  }
}

export async function sayConsequences(context: Context, session: Session, prepared: PreparedApply): Promise<void> {
  const unmanaged = prepared.clusters.flatMap(editsIn).flatMap(unmanagedFields);
  const entries = [...(await guardEntries(context, session, prepared)), ...unmanaged.map(noteEntry)];
  for (const line of sectionLines(sectionsOf(entries))) context.terminal.say(line);
  for (const { resource, loosened = [] } of fleetDocuments(prepared.governance.writes, true))
    for (const guard of loosened) context.terminal.say(weakenedLine(resource, guard));
}
