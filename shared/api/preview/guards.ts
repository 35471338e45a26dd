/** Which changes of policy let the reconciler do in GKE what it could not before. */
import { isIgnored } from "../../fields/ignore.ts";
import { DAY } from "../../plan/core/timing.ts";
import { isOpen } from "../../plan/gates/calendar.ts";
import { type ChangeWindow, DAYS, type FullPolicy, fullPolicy } from "../../spec/document.ts";
import { type JsonObject, sameJson } from "../../spec/json.ts";
import { type Kind, kindOf } from "../../spec/names.ts";
import type { Edit } from "../documents/changes.ts";
import { validDocument } from "../documents/stored.ts";

/** A new policy key needs a row in `LOOSER`, unless it is left out here. */
export type Guard = Exclude<keyof FullPolicy, "removeDefaultPool">;

type IsLooser = (before: FullPolicy, after: FullPolicy, kind: Kind) => boolean;

const inOrder =
  <K extends Guard>(key: K, ...strictestFirst: FullPolicy[K][]): IsLooser =>
  (before, after) =>
    strictestFirst.indexOf(after[key]) > strictestFirst.indexOf(before[key]);

/** Whether `after` is ever open while `before` is closed. Such a time begins as the one opens or the other closes. */
function opensMore(before: ChangeWindow, after: ChangeWindow): boolean {
  if ((before.timeZone ?? "UTC") !== (after.timeZone ?? "UTC")) return true;
  const edges = [after.start, before.end].flatMap((time) =>
    DAYS.map((_, day) => Date.parse(`1970-01-01T${time}Z`) + day * DAY),
  );
  const isOpenAt = (window: ChangeWindow, time: number): boolean => isOpen({ ...window, timeZone: "UTC" }, time);
  return edges.some((time) => isOpenAt(after, time) && !isOpenAt(before, time));
}

const LOOSER: Record<Guard, IsLooser> = {
  // Neither `paused` nor `observe` writes anything.
  mode: (before, after) => before.mode !== "enforce" && after.mode === "enforce",
  approval: inOrder("approval", "all", "disruptive", "none"),
  window: ({ window: before }, { window: after }) => before !== undefined && (!after || opensMore(before, after)),
  onDelete: inOrder("onDelete", "refuse", "abandon", "delete"),
  adopt: inOrder("adopt", "ifUnchanged", "always"),
  create: inOrder("create", false, true),
  repair: inOrder("repair", "safe", "all"),
  replace: inOrder("replace", "never", "createFirst"),
  deprecatedApis: inOrder("deprecatedApis", "hold", "warn"),
  workloads: inOrder("workloads", "require", "check", "ignore"),
  // A path that is no longer ignored is written over what others set there.
  ignore: (before, after, kind) => before.ignore.some((path) => !isIgnored(kind, after.ignore, path)),
};

/** The policy is read by itself, so that a fault elsewhere in the document hides no guard. */
export function policyOf(resource: string, { policy }: JsonObject): FullPolicy {
  const valid = validDocument({ resource, data: { spec: {}, ...(policy && { policy }) } });
  return fullPolicy(kindOf(resource), valid?.document.policy);
}

/** A new document loosens nothing, since it had no guards. */
export function loosenedGuards({ resource, before, after }: Edit): Guard[] {
  if (!before || sameJson(before.policy, after.policy)) return [];
  const [old, next] = [policyOf(resource, before), policyOf(resource, after)];
  return (Object.keys(LOOSER) as Guard[]).filter((guard) => LOOSER[guard](old, next, kindOf(resource)));
}
