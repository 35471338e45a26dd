/** Someone who reverts an upgrade in git may expect a downgrade, and gets none. */
import type { Hold } from "../../plan/core/hold.ts";
import { getAt, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { isFloor, meetsFloor } from "../../spec/versions.ts";
import type { Note } from "../../status/resource-status.ts";
import type { Edit } from "../documents/changes.ts";

export function loweredFloor({ resource, before, after }: Edit, holds: Hold[]): Note[] {
  const [old = "", next = ""] = [before, after].map((data) => textOf(getAt(data, "spec.version")));
  if (!isFloor(old) || meetsFloor(next, old)) return [];
  const hasRaised = ({ changes }: Hold): boolean =>
    changes.some(({ pool, path }) => pool === idOf(resource).pool && path[0] === "version");
  const rollout = holds.find(hasRaised)?.rollout;
  const message =
    rollout &&
    `A lower version downgrades nothing. To take the upgrade back: \`gker rollout undo ${rollout} --versions\`.`;
  return message ? [{ resource, message }] : [];
}
