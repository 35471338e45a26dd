/** Which verbs a rollout offers: those that are allowed, and would change something. */
import { hasFailedBack, inState, isIn, isSkipped } from "../../rollout/member.ts";
import { canSkip, isAllowed, type RolloutVerb } from "../../rollout/orders.ts";
import type { Member } from "../../store/schemas/members.ts";
import type { KnownRollout } from "../mirror/snapshot.ts";
import type { Offer } from "./types.ts";

export function rolloutOffers({ rollout, members }: KnownRollout): Offer[] {
  const { id, phase } = rollout;
  const all = [...members.values()];
  const can = (verb: RolloutVerb): boolean => isAllowed(rollout, all, { verb });
  const triesAgain = inState(all, "failed").length > 0 || inState(all, "skipped").some(hasFailedBack);
  const offered = {
    promote: can("promote"),
    resumeRollout: can("resume") && (triesAgain || ["Paused", "Halted", "Undone"].includes(phase)),
    pauseRollout: can("pause") && phase !== "Paused" && phase !== "Halted",
    undo: can("undo") && (phase !== "Undoing" || all.some(hasFailedBack)),
    undoVersions:
      !rollout.versions &&
      phase !== "Superseded" &&
      isAllowed(rollout, all, { verb: "undo", versions: true }) &&
      all.some(({ written }) => written.some(({ wrote }) => wrote)),
  };
  return (["promote", "resumeRollout", "pauseRollout", "undo", "undoVersions"] as const)
    .filter((verb) => offered[verb])
    .map((verb) => ({ verb, rollout: id }));
}

/**
 * The verbs for one cluster of a rollout. A cluster that has arrived could be skipped too, but nobody needs a button
 * for that.
 */
export function memberOffers({ rollout }: KnownRollout, member: Member): Offer[] {
  if (isSkipped(member))
    return rollout.undoneBy ? [] : [{ verb: "resumeRollout", rollout: rollout.id, resource: member.cluster }];
  const isSkippable = isAllowed(rollout, [], { verb: "skip" }) && canSkip(member) && !isIn(member, "arrived");
  return isSkippable ? [{ verb: "skip", rollout: rollout.id, resource: member.cluster }] : [];
}
