/** A rollout's page. */
import { canSkip, canSteer } from "../../../shared/api/rollouts.ts";
import { seenIn } from "../../../shared/fleet/rollout/facts.ts";
import { isOver } from "../../../shared/fleet/rollout/rollout.ts";
import { viewOf } from "../../../shared/fleet/rollout/view.ts";
import { soakOf, wavesOf } from "../../../shared/spec/strategy.ts";
import type { Action } from "../../protocol/actions.ts";
import type { RolloutPage, WavePicture } from "../../protocol/pages.ts";
import type { KnownRollout, Snapshot } from "../sources/snapshot.ts";
import { rolloutRow } from "./rows.ts";

/** The verbs that are allowed, and would change something. */
export function rolloutActions({ rollout, members }: KnownRollout): Action[] {
  const { id, phase } = rollout;
  const isBehind = [...members.values()].some((holdback) => ["Failed", "Skipped"].includes(holdback.phase));
  const offered = {
    promote: canSteer("promote", phase),
    resumeRollout: canSteer("resume", phase) && (isBehind || ["Paused", "Halted", "Undone"].includes(phase)),
    pauseRollout: canSteer("pause", phase) && phase !== "Paused",
    undo: canSteer("undo", phase) && phase !== "Undoing",
  };
  return (["promote", "resumeRollout", "pauseRollout", "undo"] as const)
    .filter((verb) => offered[verb])
    .map((verb) => ({ verb, rollout: id }));
}

export function rolloutPage(known: KnownRollout, { clusters }: Snapshot): RolloutPage {
  const { rollout, members } = known;
  const isOpen = !isOver(rollout);
  const seen = [...members].map(([cluster, holdback]) =>
    seenIn({ cluster, holdback }, isOpen ? clusters.get(cluster)?.stored.record : undefined),
  );
  const shown = viewOf(rollout, seen).waves;
  const lastArrival = Math.max(rollout.createdAt, ...seen.map(({ holdback }) => holdback.doneAt ?? 0));
  function isSkippable(cluster: string): boolean {
    const holdback = members.get(cluster);
    return isOpen && !rollout.undoneBy && holdback !== undefined && canSkip(holdback);
  }
  const waves = wavesOf(rollout.spec).map((wave, index): WavePicture => {
    const { maxConcurrent = 1, soakEndsAt, clusters: own = [] } = shown[index] ?? {};
    return {
      name: wave.name,
      maxConcurrent,
      soak: soakOf(wave),
      soaking: soakEndsAt === undefined ? undefined : { from: lastArrival, until: Date.parse(soakEndsAt) },
      needsApproval: wave.approval === true && !rollout.approved.includes(wave.name),
      isCurrent: isOpen && wave.name === rollout.wave,
      clusters: own.map((cluster) => ({ ...cluster, canSkip: isSkippable(cluster.resource) })),
    };
  });
  const checks = (rollout.spec.checks ?? []).map(({ name, min, max }) => ({
    name,
    min,
    max,
    summary: rollout.checks?.find((each) => each.name === name),
  }));
  return { row: rolloutRow(known), waves, checks, actions: rolloutActions(known) };
}
