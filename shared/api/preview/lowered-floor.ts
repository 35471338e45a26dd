/** Someone who reverts an upgrade in git may expect a downgrade, and gets none. */
import { poolNamed } from "../../fields/observed.ts";
import { type ControllerState, stateOf } from "../../plan/core/controller-state.ts";
import type { Hold } from "../../plan/core/hold.ts";
import { emulatedBy } from "../../plan/upgrade/two-step.ts";
import { type JsonObject, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { meetsFloor, minorOf } from "../../spec/versions.ts";
import type { Note } from "../../status/resource-status.ts";
import type { Edit } from "../documents/changes.ts";
import { floorsOf, revertedUpgrade } from "../rollouts/reverted-upgrade.ts";

/** Whether GKE runs the higher version, and could still leave it. */
function canGoBack(edit: Edit, cluster: JsonObject, state: ControllerState): boolean {
  const [old, next] = floorsOf(edit);
  const { pool } = idOf(edit.resource);
  if (pool) return meetsFloor(textOf(poolNamed(cluster, stateOf(state, edit.resource).liveName ?? pool)?.version), old);
  const isCompletedMinor = minorOf(old) > minorOf(next) && !emulatedBy(cluster);
  return meetsFloor(textOf(cluster.currentMasterVersion), old) && !isCompletedMinor;
}

export function loweredFloor(edit: Edit, holds: Hold[], cluster: JsonObject, state: ControllerState): Note[] {
  const rollout = revertedUpgrade(edit, holds)?.rollout;
  if (!rollout || !canGoBack(edit, cluster, state)) return [];
  const message = `A lower version downgrades nothing. To take the upgrade back: \`gker rollout undo ${rollout} --versions\`.`;
  return [{ resource: edit.resource, message }];
}
