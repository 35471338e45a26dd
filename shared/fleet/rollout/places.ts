/** `maxConcurrent`, across all the rollouts of a strategy. */
import { isRunning } from "../../plan/core/holdback.ts";
import { concurrencyOf, type Wave } from "../../spec/strategy.ts";
import { inPhase, type Seen } from "./facts.ts";

/** A stopped cluster keeps its place until its operations have ended. */
function takesPlace({ holdback, writing }: Seen): boolean {
  const { phase, stopped, back, changes, attempt } = holdback;
  const wasCutShort =
    stopped ||
    phase === "Failed" ||
    (back && phase === "Skipped") ||
    (phase === "Queued" && (attempt !== undefined || changes.some(({ earlier }) => earlier)));
  return isRunning(holdback) || (writing && wasCutShort === true);
}

/** Only open rollouts are counted, so one stays open while a cluster that it has given up on takes a place. */
export const stillBusy = (clusters: Seen[]): Seen[] => inPhase(clusters, "Failed", "Skipped").filter(takesPlace);

/** Those of the candidates, all of one wave of one rollout, that may start beside what is under way in `everyone`. */
export function admitted(candidates: Seen[], everyone: Seen[], wave: Wave, size: number): Seen[] {
  const taken = new Set(
    everyone.filter((each) => each.holdback.wave === wave.name && takesPlace(each)).map(({ cluster }) => cluster),
  );
  const running = new Set(everyone.filter(({ holdback }) => isRunning(holdback)).map(({ cluster }) => cluster));
  const limit = concurrencyOf(wave, size);
  return candidates.filter(({ cluster }) => {
    const isFree = !running.has(cluster) && taken.size - Number(taken.has(cluster)) < limit;
    if (isFree) taken.add(cluster);
    return isFree;
  });
}
