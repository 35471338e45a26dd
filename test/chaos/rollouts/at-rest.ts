/** What must hold once nothing moves without a person. */
import { viewCluster } from "../../../shared/api/view.ts";
import { nameOf } from "../model/fleet.ts";
import { NEW_POOL, PATHS, resourceAt } from "./fleet.ts";
import { type Cluster, type Ledger, type Member, membersOn, type Run, slotOf } from "./ledger.ts";

const HELD_AS: Partial<Record<Member["phase"], string>> = {
  Queued: "WaitingForWave",
  Stopped: "RolloutStopped",
  Failed: "RolloutStopped",
  Skipped: "RolloutSkipped",
  Undone: "RolloutUndone",
};

export const isMoving = ({ phase, complete }: Run) =>
  ["Running", "Soaking", "Undoing"].includes(phase) && (complete || phase === "Undoing");

export async function checkAtRest(ledger: Ledger, cluster: Cluster) {
  const { scheduler, expect } = ledger;
  const { resource, stored } = cluster;
  const truth = ledger.truth(cluster);
  const holding = membersOn(ledger, cluster).filter(({ phase }) => phase !== "Done");
  for (const status of (await viewCluster(scheduler.store, resource, scheduler.now())).resources) {
    const paths = PATHS.filter((path) => resourceAt(resource, path) === status.resource);
    const here = holding.filter((member) => member.paths.some((path) => paths.includes(path)));
    const differing = paths.filter((path) => truth[path] !== stored[path]);
    const governed = differing.filter((path) => !cluster.addedLate.has(path));
    const { reason, message } = status.conditions[1];
    // Nodes go only once every declared pool is there, also one whose creation a rollout has stopped.
    const lacksCapacity = status.pending.some((step) => step.reason === "WaitingForCapacity");
    if (lacksCapacity && slotOf(cluster, NEW_POOL).underWay && !truth[NEW_POOL]) continue;
    const detail = () =>
      `${nameOf(resource)} ${nameOf(status.resource)} ${differing.map((path) => `${path} is ${truth[path]}, stored ${stored[path]}`).join("; ")}. ${reason}: ${message}`;
    // A stopped rollout's own change is not sent, not even to repair drift.
    const unsent = paths.filter((path) => {
      const { underWay } = slotOf(cluster, path);
      const members = here.filter((member) => member.paths.includes(path));
      const isHalfBack = members.some(({ phase, run, goingBack }) => phase === "Stopped" && run.undoing && goingBack);
      return isHalfBack || (underWay && truth[path] !== underWay.value && members.length > 0);
    });
    for (const path of governed.filter((each) => !unsent.includes(each))) {
      const { past, permits } = slotOf(cluster, path);
      expect(past.has(truth[path]), "drift is repaired", detail);
      const held = here.some((member) => member.paths.includes(path));
      expect(held && permits.has(truth[path]), "a cluster has the stored or the held value", detail);
    }
    for (const member of here.filter(({ phase }) => phase === "Skipped" || phase === "Undone")) {
      const excused = [...member.restored, ...differing, ...cluster.addedLate];
      const kept = member.paths.filter((path) => paths.includes(path) && !excused.includes(path));
      expect(kept.length === 0, "a skip or an undo leaves the old values", () => `${kept.join()} of ${detail()}`);
    }
    const reasons = here.flatMap(({ phase, run }) => [
      HELD_AS[phase],
      (phase === "Failed" || phase === "Stopped") && run.undoing && HELD_AS.Undone,
    ]);
    const truthful = reasons.includes(reason) || (governed.length === 0 && status.phase === "Synced");
    expect(truthful, "status says which value a cluster has", detail);
  }
}
