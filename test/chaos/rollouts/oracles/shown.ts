/** What was shown is what happens, and what we say is so. Only these oracles read a plan or a rollout's status. */
import { TIMING } from "../../../../shared/plan/core/timing.ts";
import { CLUSTER_DOC } from "../../model/fleet.ts";
import { recordedValues, wasWritten } from "../model/back.ts";
import {
  type Facts,
  hadTrouble,
  type Plan,
  truthOf,
  wasAlwaysEnforced,
  wasDisturbed,
  type Write,
  writesOn,
} from "../model/facts.ts";
import {
  clusterIn,
  docAt,
  EXISTS,
  isVersion,
  PATCHES,
  type Path,
  SPOT,
  samePath,
  showPath,
  showValue,
  VERSION,
} from "../model/files.ts";
import { closedGate, hasArrived, lacksItsPool } from "../model/gates.ts";
import { valuesIn } from "../model/gke.ts";
import { type Hold, holdOn, holdsOf, type Moment, rolloutNamed } from "../model/state.ts";
import type { Expect } from "./judge.ts";
import { isDeclared, showEffect } from "./writes.ts";

/** The part of `rollout list -o json` that the story reads. */
export interface RolloutStatus {
  id: string;
  strategy: string;
  phase: string;
  waitingFor: string;
  waves: { name: string; clusters: { resource: string; phase: string; left?: unknown[] }[] }[];
}

/** A plan speaks of the cluster as it read it, so it says nothing once something else has changed that. */
function isOvertaken(facts: Facts, plan: Plan, cluster: string) {
  const wasUnderWay = (write: Write) =>
    write.cluster === cluster && write.began <= plan.at && write.endsAt + TIMING.settle >= plan.at;
  return plan.problems.includes(cluster) || wasDisturbed(facts, plan.at, cluster) || facts.writes.some(wasUnderWay);
}

/** "A new pool ... starts at its control plane's version, and that rollout upgrades it later." */
function followsAnother({ state }: Moment, path: Path) {
  const [own, creation, leader] = [path, { ...path, field: EXISTS }, { ...path, doc: CLUSTER_DOC }].map((each) =>
    holdOn(state, each),
  );
  return isVersion(path) && own && leader && creation?.rollout === own.rollout && leader.rollout !== own.rollout;
}

/** "A plan lists every write that follows from it." */
export function checkPlanned(moment: Moment, write: Write, expect: Expect) {
  const { facts, state } = moment;
  const { plan } = facts;
  // A step that was decided before the plan does not follow from it.
  if (!plan || write.began <= plan.at) return;
  if (isOvertaken(facts, plan, write.cluster) || hadTrouble(facts, write.cluster, plan.at)) return;
  const steps = plan.steps.filter(({ cluster }) => cluster === write.cluster);
  // The creation or deletion of a cluster stands for that of its pools.
  if (steps.some(({ rpc }) => rpc === "CreateCluster" || rpc === "DeleteCluster")) return;
  for (const effect of write.effects) {
    if (
      effect.kind === "retry" ||
      !plan.changes.some((change) => samePath(change, effect)) ||
      !isDeclared(moment, effect)
    )
      continue;
    const listed = steps.filter(({ doc }) => doc === effect.doc);
    expect(listed.length > 0, "a plan that says no call is followed by none", () => showEffect(effect));
    // A successor may be created at the new version, in place of an upgrade.
    if (!isVersion(effect) || docAt(state.files, effect)?.policy.replace) continue;
    // An admitted upgrade makes a patch needless, until a halt holds its version again.
    const upgrade = effect.field === PATCHES ? holdOn(state, { ...effect, field: VERSION }) : undefined;
    if (upgrade && !closedGate({ ...moment, now: plan.at }, upgrade)) continue;
    // `promote --only` sends a patch ahead of that upgrade, and has a preview of its own.
    if (upgrade && holdOn(state, effect)?.promoted) continue;
    if (followsAnother(moment, effect)) continue;
    // "The same goes for a pool that is created while the upgrade waits", and a plan cannot know how long that will be.
    const isNewPool = listed.some(({ rpc }) => rpc === "CreateNodePool");
    if (isNewPool && holdOn(state, { ...effect, field: EXISTS })?.rollout !== holdOn(state, effect)?.rollout) continue;
    const versions = listed.flatMap(({ version }) => version ?? []);
    expect(
      versions.some((version) => version === effect.to),
      "a plan lists the upgrades that follow from it",
      () => `${showEffect(effect)}, and the plan had ${versions.join(", ") || "no upgrade"} there`,
    );
  }
}

/** "A path that is declared as it was before the rollout, and was never written" is "dropped from the rollout". */
function wasDropped(facts: Facts, hold: Hold) {
  if (!hold.returns || hold.earlier.at(-1) !== hold.to) return false;
  if (!wasWritten(facts, hold)) return true;
  // The apply decides it. A later write is the rollout's only if it puts back what someone changed in GKE.
  const isLater = writesOn(facts, hold, hold.since).every(({ began }) => began > hold.at);
  return isLater && !wasDisturbed(facts, hold.since, hold.cluster, ({ doc }) => doc === hold.doc);
}

function checkDone(moment: Moment, hold: Hold, id: string, expect: Expect) {
  const { facts, now } = moment;
  // "Steps and problems that it would have anyway neither fail nor hold it", and nor does a path that is left to others.
  if (!wasAlwaysEnforced(facts, hold, hold.at, now) || hadTrouble(facts, hold.cluster, 0, hold.at)) return;

  if (lacksItsPool(moment, hold) || followsAnother(moment, hold)) return;
  if (wasDropped(facts, hold)) return;
  // "A late call can leave a pool that no spec governs", which looks like a successor.
  if (hold.field === SPOT && facts.writes.some(({ late, cluster }) => late && cluster === hold.cluster)) return;
  expect(
    hasArrived(moment, hold),
    "a cluster is done only when GKE has the change",
    () => `rollout ${id} says Done, and GKE never had ${showPath(hold)} ${showValue(hold.to)}`,
  );
}

function checkBack(moment: Moment, hold: Hold, id: string, expect: Expect) {
  const { facts } = moment;
  // A version that was reverted in git has left the rollout, with the upgrade that it caused.
  if (hold.returns && isVersion(hold)) return;
  if (!wasWritten(facts, hold) || wasDisturbed(facts, hold.since, hold.cluster, ({ doc }) => doc === hold.doc)) return;
  const [had, has] = [recordedValues(moment, hold), valuesIn(truthOf(facts, hold.cluster), hold)];
  expect(
    has.every((value) => had.includes(value)),
    "a cluster is back only when GKE has the old values",
    () =>
      `rollout ${id} says Undone with nothing left, and ${showPath(hold)} is ${has.map(showValue).join(" and ")}, not ${had.map(showValue).join(" or ")}`,
  );
}

/** "Done" and "back" agree with GKE. */
export function checkClaims(moment: Moment, rollouts: RolloutStatus[], expect: Expect) {
  for (const { id, waves } of rollouts) {
    const holds = holdsOf(moment.state, rolloutNamed(moment.state, id));
    for (const { resource, phase, left = [] } of waves.flatMap(({ clusters }) => clusters)) {
      for (const hold of holds.filter(({ cluster }) => cluster === clusterIn(resource))) {
        if (phase === "Done") checkDone(moment, hold, id, expect);
        if (phase === "Undone" && left.length === 0) checkBack(moment, hold, id, expect);
      }
    }
  }
}
