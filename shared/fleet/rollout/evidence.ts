/** Runs a rollout's checks. What one round has no time for is left to the next, so a large fleet is only slower. */
import { isReleased } from "../../plan/core/holdback.ts";
import type { Ports } from "../../reconcile/ports.ts";
import { type CheckResult, runChecks } from "./checks.ts";
import type { Round } from "./decide.ts";
import { readEvictions } from "./evictions.ts";
import { inPhase, isQuick, type Seen } from "./facts.ts";
import { retried } from "./judge.ts";

type Evidence = Pick<Round, "rollout" | "clusters">;

const UNKNOWN_BEFORE: CheckResult = { result: "unknown", message: "They had no result when they last ran." };

export async function withEvidence(ports: Ports, { rollout, clusters }: Evidence, until: number): Promise<Evidence> {
  const { checkedUpTo = "", ...whole } = rollout;
  const isChecked = !rollout.pausedBy && !rollout.halted && !rollout.undoneBy && !isQuick(clusters);
  const released = inPhase(
    clusters.map((seen) => retried(seen, rollout.attempt)),
    "Updating",
    "Done",
  ).filter(({ holdback }) => isReleased(holdback));
  if (!isChecked || released.length === 0) return { rollout: whole, clusters };
  const targets = released
    .filter(({ cluster }) => cluster > checkedUpTo)
    .map(({ cluster, holdback }) => ({ cluster, labels: holdback.labels }));
  const [evictions, { results, summaries }] = await Promise.all([
    readEvictions(ports.store),
    runChecks(ports, rollout.spec.checks ?? [], targets, until),
  ]);
  // The first cluster had all the time that there is, so its result stands, and each round gets further.
  const late = [...results.values()].findIndex((result, index) => index > 0 && "late" in result);
  const checks = new Map([...results].slice(0, late < 0 ? undefined : late));
  const withResults = (seen: Seen): Seen => ({
    ...seen,
    eviction: evictions.get(seen.cluster),
    check: checks.get(seen.cluster) ?? (seen.holdback.unknownSince === undefined ? undefined : UNKNOWN_BEFORE),
  });
  const checked = summaries.length > 0 && targets.length > 0 ? { ...whole, checks: summaries } : whole;
  return {
    rollout: late < 0 ? checked : { ...checked, checkedUpTo: targets[late - 1]?.cluster },
    clusters: clusters.map(withResults),
  };
}
