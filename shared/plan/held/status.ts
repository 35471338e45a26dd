/** What status says of a resource on which a rollout holds a path. */
import { andMore, count } from "../../spec/counting.ts";
import { clip, getAt } from "../../spec/json.ts";
import { isoTime } from "../../spec/time.ts";
import { rolloutCommand } from "../../status/commands.ts";
import type { Verdict } from "../../status/resource-status.ts";
import { stateOf } from "../core/controller-state.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import { type Hold, heldChanges, mainChanges, type PathChange, showChange } from "../core/hold.ts";
import type { PlanInput } from "../core/input.ts";
import { among, versionsFollowing } from "../core/reach.ts";
import { DAY } from "../core/timing.ts";
import { isIgnoredAt, showing, whyUnenforced } from "./live.ts";
import { changedByHandAt } from "./watch.ts";

const SHOWN_CHANGES = 3;

function listed(changes: PathChange[]): string {
  const main = mainChanges(changes);
  return clip(main.slice(0, SHOWN_CHANGES).map(showChange).join(", "), 400) + andMore(main.length - SHOWN_CHANGES);
}

/** Why a hold's steps wait. */
export function verdictOn({ rollout, wave, admission }: Hold, changes: PathChange[]): Verdict {
  const held = `Held: ${listed(changes)}`;
  const why = "why" in admission ? admission.why : "turn" in admission && admission.turn;
  if (why === "stopped" && !("preparing" in admission && admission.preparing)) {
    const message = `Rollout ${rollout} has stopped here: see ${rolloutCommand("status", rollout)}. ${held}`;
    return { phase: "Drifted", reason: "RolloutStopped", message };
  }
  if (why === "skipped") {
    const message = `Rollout ${rollout} skipped this cluster: see ${rolloutCommand("status", rollout)}. ${held}`;
    return { phase: "Drifted", reason: "RolloutSkipped", message };
  }
  if (why === "undone") {
    const message = `Rollout ${rollout} was undone. Revert its change, or run ${rolloutCommand("resume", rollout)}. ${held}`;
    return { phase: "Drifted", reason: "RolloutUndone", message };
  }
  const message = `Waits for wave ${wave} of rollout ${rollout}. ${held}`;
  return { phase: "Progressing", reason: "WaitingForWave", message };
}

/** The age is in whole days, so that the message, and with it the notice, changes once a day. */
function changedByHand({ rollout, since }: Hold, changes: PathChange[], now: number): Verdict {
  const days = Math.floor((now - since) / DAY);
  const age = days < 1 ? "less than a day" : count(days, "day");
  const message =
    `Someone changed ${listed(changes)} in GKE. It is not repaired, since rollout ${rollout} has held it for ${age}, ` +
    `from ${isoTime(since)}: see ${rolloutCommand("status", rollout)}.`;
  return { phase: "Drifted", reason: "HeldPathChanged", message };
}

const RANKS: Verdict["reason"][] = ["HeldPathChanged", "WaitingForWave", "RolloutStopped"];
const rankOf = ({ reason }: Verdict): number => (RANKS.includes(reason) ? RANKS.indexOf(reason) : RANKS.length);

/** A pool's floor is held with its control plane's, also where the rollout does not change that pool's spec. */
function floorsFollowing({ documents }: PlanInput, hold: Hold, pool: string | undefined): PathChange[] {
  const own = documents.filter((document) => pool !== undefined && document.pool === pool);
  return heldChanges(hold)
    .flatMap((change) => versionsFollowing(change, own))
    .map((at) => ({ ...at, to: getAt(own[0]?.desired, at.path) }));
}

/** One verdict for each rollout that keeps the resource from its spec, or has yet to come to it. */
export function heldVerdicts(input: PlanInput, holds: Hold[], { pool, resource }: EffectiveSpec): Verdict[] {
  const { state, now } = input;
  const differs = (change: PathChange): boolean =>
    !change.unshowable && !isIgnoredAt(input, change) && showing(input, change, change.to) === "differs";
  const verdicts = holds.flatMap((hold): Verdict[] => {
    const own = heldChanges(hold).filter((change) => change.pool === pool);
    const changes = [
      ...own,
      ...floorsFollowing(input, hold, pool).filter((floor) => differs(floor) && !among(own)(floor)),
    ];
    if (changes.length === 0) return [];
    const differing = changes.filter(differs);
    const byHand = differing.filter(
      (each) => changedByHandAt(state, each) >= hold.since && !whyUnenforced(input, each),
    );
    if (byHand.length > 0) return [changedByHand(hold, byHand, now)];
    const verdict = verdictOn(hold, changes);
    const isSettled = differing.length === 0 && !stateOf(state, resource).successor;
    return isSettled && verdict.phase === "Drifted" ? [] : [verdict];
  });
  return verdicts.sort((a, b) => rankOf(a) - rankOf(b));
}
