/** What a plan or an apply says of documents, as opposed to steps. */
import type { LoosenedGuard, PreviewDocument } from "../../shared/api/preview/cluster-preview.ts";
import type { Change } from "../../shared/fields/change.ts";
import { showValue } from "../../shared/api/core/values.ts";
import { count, idOf, kindOf, shortName } from "../../shared/api/core/vocabulary.ts";
import type { Note } from "../../shared/status/resource-status.ts";
import { indent, type Line, styled } from "../io/terminal.ts";
import type { Entry } from "./groups.ts";
import { changeLines, SIGNS, partLines, titleOf, withInlinePools } from "./steps.ts";

/** Without `frees`, GKE could not be read. */
export type ShownGuard = Pick<LoosenedGuard, "path"> & Partial<LoosenedGuard>;

function consequence({ frees }: ShownGuard, many?: string): string {
  if (!frees) return "";
  return frees.length > 0
    ? `, which sets free ${count(frees.length, "step")}${many ? " in each" : ""}:`
    : ", which sets no step free now";
}

export function guardEntry(resource: string, guard: ShownGuard, changes: Change[]): Entry {
  const { from, to } = changes.find(({ path }) => path === guard.path) ?? {};
  const withinEach = (other: string): string =>
    other === resource
      ? "each"
      : kindOf(other) === "Cluster"
        ? "each one's cluster"
        : `node pool ${idOf(other).pool} there`;
  const stepsOf = (many?: string): Line[] =>
    (guard.frees ?? []).flatMap(withInlinePools).flatMap((step) => partLines(step, many && withinEach(step.resource)));
  return {
    resource,
    topic: "loosened guard",
    lines: (many) => [
      [
        styled("red", `! loosens a guard of ${many ?? titleOf(resource)}: `),
        `${guard.path}: ${showValue(from)} -> ${showValue(to)}${consequence(guard, many)}`,
      ],
      ...indent(stepsOf(many), "    "),
    ],
  };
}

/** A new document's spec is left out, as it would only repeat the manifest. */
export function documentEntries({ resource, changes, loosened = [], new: isNew }: PreviewDocument): Entry[] {
  const shown = changes.filter(
    ({ path }) => !loosened.some((guard) => guard.path === path) && !(isNew && path.startsWith("spec.")),
  );
  const [sign, verb] = isNew ? [SIGNS.create, "store"] : [SIGNS.change, "change"];
  const entry: Entry = {
    resource,
    topic: "spec change",
    lines: (many) => [
      [sign, styled("bold", `${verb} the spec of ${many ?? titleOf(resource)}`), styled("dim", " (no call to GKE)")],
      ...indent(shown.flatMap(changeLines), "    "),
    ],
  };
  const guards = loosened.map((guard) => guardEntry(resource, guard, changes));
  return isNew || shown.length > 0 ? [...guards, entry] : guards;
}

export const noteEntry = ({ resource, message }: Note): Entry => ({
  resource,
  topic: "note",
  lines: (many) => [[styled("cyan", `note ${many ? `on ${many}` : shortName(resource)}: `), message]],
});
