/** A rollout as people see it. */
import { isRunning, showChange } from "../../plan/core/holdback.ts";
import { groupBy } from "../../spec/group-by.ts";
import { concurrencyOf, wavesOf } from "../../spec/strategy.ts";
import { isoTime } from "../../spec/time.ts";
import { progressOf, type Seen } from "./facts.ts";
import { retried } from "./judge.ts";
import type { Rollout } from "./rollout.ts";
import type { ClusterProgress, RolloutView } from "./view-types.ts";

function updatingMessage(seen: Seen): string {
  const { back, stopped } = seen.holdback;
  if (stopped) return "It has stopped part of the way.";
  return `${back ? "Going back. " : ""}${progressOf(seen)?.message ?? "No pass has seen the change yet."}`;
}

function messageOf(seen: Seen): string {
  const { phase, back, message = "" } = seen.holdback;
  if (phase === "Updating") return updatingMessage(seen);
  if (phase === "Queued") return progressOf(seen)?.message || "It waits for its place.";
  if (phase === "Done") return "It has the new values.";
  if (phase === "Undone")
    return back
      ? `It is back on its old values.${message && ` It had failed: ${message}`}`
      : "The change never reached it.";
  return back && phase === "Failed" ? `It could not go back. ${message}` : message;
}

export function viewOf(rollout: Rollout, clusters: Seen[]): RolloutView {
  const { id, strategy, message, author, createdAt, phase, waitingFor, soakEndsAt, checks } = rollout;
  // From the moment of `resume`, a cluster is shown as the controller's next round will find it.
  const current = rollout.undoneBy ? clusters : clusters.map((seen) => retried(seen, rollout.attempt));
  const byWave = groupBy(current, ({ holdback }) => holdback.wave);
  const progress = (seen: Seen): ClusterProgress[] => {
    const { phase: own, changes, left } = seen.holdback;
    if (own === "Superseded") return [];
    const held = isRunning(seen.holdback) && progressOf(seen)?.standing === "held";
    return [
      {
        resource: seen.cluster,
        phase: own,
        message: messageOf(seen),
        changes: changes.map(showChange),
        ...(left && { left }),
        ...(held && { held }),
      },
    ];
  };
  const waves = wavesOf(rollout.spec).map((wave) => ({
    name: wave.name,
    maxConcurrent: concurrencyOf(wave, byWave.get(wave.name)?.length ?? 0),
    ...(phase === "Soaking" &&
      wave.name === rollout.wave &&
      soakEndsAt !== undefined && { soakEndsAt: isoTime(soakEndsAt) }),
    clusters: (byWave.get(wave.name) ?? []).flatMap(progress),
  }));
  return {
    id,
    strategy,
    message,
    author,
    createdAt: isoTime(createdAt),
    phase,
    waitingFor,
    waves,
    ...(checks && { checks }),
  };
}
