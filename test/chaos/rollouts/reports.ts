/** Reads `rollout status` after every change, and holds each thing that it says against GKE and what users did. */
import { listRollouts, viewRollout } from "../../../shared/api/rollouts.ts";
import type { ClusterProgress, RolloutView } from "../../../shared/fleet/rollout/view-types.ts";
import { TIMING } from "../../../shared/plan/core/timing.ts";
import { MINUTE } from "../harness/scheduler.ts";
import { nameOf } from "../model/fleet.ts";
import { WAVES } from "./fleet.ts";
import {
  type Cluster,
  enforce,
  isStopped,
  type Ledger,
  type Member,
  membersOn,
  permitOldValues,
  placesIn,
  type Run,
  slotOf,
} from "./ledger.ts";

export const show = (...members: Member[]) =>
  members.map(({ cluster, phase, run }) => `${nameOf(cluster.resource)} (${phase} in ${run.id})`).join(", ");

function checkWaves({ expect, strategy, scheduler }: Ledger, member: Member) {
  const { run, wave } = member;
  const earlier = [...run.members.values()].filter((other) => other.wave < wave);
  const unfinished = earlier.filter(({ phase }) => ["Queued", "Updating", "Stopped"].includes(phase));
  expect(unfinished.length === 0, "a wave starts after the earlier ones", () => show(member, ...unfinished));
  const soaking = earlier.filter(
    (other) =>
      other.phase === "Done" &&
      !run.soaked.has(other.wave) &&
      scheduler.now() + TIMING.skew < other.changedAt + (strategy.waves[other.wave]?.soak ?? 0),
  );
  expect(soaking.length === 0, "a wave starts after the soaks", () => show(member, ...soaking));
  if (strategy.waves[wave]?.approval) expect(run.approved.has(wave), "a wave waits for approval", () => show(member));
}

/** `began` is when the controller's turn did, since it cannot know of what came later. */
function checkHarm({ expect, strategy, prompt }: Ledger, member: Member, began: number) {
  const members = [...member.run.members.values()];
  const done = members.filter(({ phase, since }) => phase === "Done" && since < began);
  const released = members.filter(
    (other) =>
      ["Updating", "Stopped", "Done"].includes(other.phase) && other.releasedAt > 0 && other.releasedAt < began,
  );
  const measured = released.filter(({ cluster }) => strategy.checked && cluster.metric.since < began);
  const unknown = measured.filter(({ cluster }) => cluster.metric.value === null);
  expect(unknown.length === 0, "no data holds a rollout", () => show(member, ...unknown));
  const evicted = ({ cluster: { evictedAt }, releasedAt, run }: Member) =>
    prompt && evictedAt > Math.max(releasedAt, run.resumedAt) + TIMING.skew && evictedAt < began - MINUTE;
  const harmed = new Set([
    ...members.filter(({ phase }) => phase === "Failed"),
    ...measured.filter(({ cluster }) => Number(cluster.metric.value) > 0.5),
    ...done.filter(evicted),
  ]);
  expect(harmed.size <= strategy.maxFailures, "no cluster starts past maxFailures", () => show(member, ...harmed));
}

function checkPlaces(ledger: Ledger, member: Member) {
  const running = ({ phase }: Member) => phase === "Updating" || phase === "GoingBack";
  const here = membersOn(ledger, member.cluster).filter(running);
  ledger.expect(here.length <= 1, "a cluster updates for one rollout at a time", () => show(...here));
  const all = ledger.clusters.flatMap((cluster) => membersOn(ledger, cluster));
  const inWave = all.filter((other) => other.wave === member.wave && running(other));
  ledger.expect(inWave.length <= placesIn(ledger, member.wave), "at most maxConcurrent are Updating", () =>
    show(...inWave),
  );
}

function onRelease(ledger: Ledger, member: Member, began: number) {
  const { run, cluster, paths } = member;
  ledger.expect(run.complete, "nothing is released until all specs are stored", () => show(member));
  const stranded = run.input
    .flatMap((each) => membersOn(ledger, each))
    .filter((other) => !other.run.complete && other.run.phase === "Preparing" && other.run.input !== run.input)
    .filter((other) => [...ledger.runs.values()].indexOf(other.run) < [...ledger.runs.values()].indexOf(run));
  ledger.expect(stranded.length === 0, "a rerun absorbs the apply that died", () => show(member, ...stranded));
  ledger.expect(!isStopped(run) && !run.undoing, "a stopped rollout releases nothing", () => show(member));
  checkPlaces(ledger, member);
  if (!run.restores) {
    checkWaves(ledger, member);
    checkHarm(ledger, member, began);
  }
  member.changedAt = member.releasedAt = ledger.scheduler.now();
  const truth = ledger.truth(cluster);
  for (const path of paths) {
    const [{ permits, past }, value] = [slotOf(cluster, path), cluster.stored[path]];
    if (!permits.has(value) || permits.get(value)?.member) permits.set(value, truth[path] === value ? {} : { member });
    past.add(value);
    slotOf(cluster, path).underWay = { value };
  }
}

function onDone(ledger: Ledger, member: Member) {
  const { cluster, paths, releasedAt } = member;
  const truth = ledger.truth(cluster);
  // Where reverts have left the value as it was at first, or a skip has put it back, what is left is a repair.
  const isRepair = (path: string) => member.restored.includes(path) && (member.wentBack || cluster.ignored.has(path));
  const lacking = paths.filter((path) => truth[path] !== cluster.stored[path] && !isRepair(path));
  if (cluster.disturbedUntil < releasedAt)
    ledger.expect(
      lacking.length === 0,
      "a cluster that is Done has the change",
      () => `${show(member)} ${lacking.join()}`,
    );
  for (const path of paths) enforce(cluster, path);
}

function onUndone(ledger: Ledger, member: Member) {
  const { cluster, paths, restored, releasedAt } = member;
  const truth = ledger.truth(cluster);
  const kept = paths.filter(
    (path) =>
      truth[path] === cluster.stored[path] && ![...restored, ...cluster.voided, ...cluster.addedLate].includes(path),
  );
  if (cluster.disturbedUntil < releasedAt)
    ledger.expect(
      kept.length === 0,
      "a cluster that is Undone has lost the change",
      () => `${show(member)} ${kept.join()}`,
    );
}

function phaseOf({ phase, message }: ClusterProgress): Member["phase"] {
  if (phase !== "Updating") return phase;
  if (message.startsWith("It has stopped")) return "Stopped";
  return message.startsWith("Going back") ? "GoingBack" : phase;
}

function track(ledger: Ledger, run: Run, wave: number, progress: ClusterProgress) {
  const [{ resource, changes }, phase] = [progress, phaseOf(progress)];
  const cluster = ledger.clusters.find((each) => each.resource === resource) as Cluster;
  const fresh = {
    cluster,
    run,
    wave,
    phase: "Queued",
    since: 0,
    paths: [],
    restored: [],
    begun: false,
    changedAt: 0,
    releasedAt: 0,
  } satisfies Member;
  const member: Member = run.members.get(resource) ?? fresh;
  run.members.set(resource, member);
  ledger.expect(member.wave === wave, "membership is fixed", () => show(member));
  member.paths = changes;
  if (member.phase === phase) return [];
  Object.assign(member, { phase, since: ledger.scheduler.now(), goingBack: member.phase === "GoingBack" });
  if (phase === "Queued") member.releasedAt = 0;
  if (phase === "GoingBack" || phase === "Skipped") permitOldValues(member);
  ledger.scheduler.note(`REPORT ${show(member)} ${changes.join(", ")}`);
  ledger.count(`cluster: ${phase}`);
  return [member];
}

/** Gives the members whose phase has changed. */
function take(ledger: Ledger, run: Run, view: RolloutView) {
  if (run.phase !== view.phase) {
    ledger.scheduler.note(`REPORT ${run.id} is ${view.phase}: ${view.waitingFor}`);
    ledger.count(`rollout: ${view.phase}`);
  }
  run.phase = view.phase;
  if (view.phase !== "Paused") run.undoing = view.phase === "Undoing" || view.phase === "Undone";
  const listed = new Set(view.waves.flatMap(({ clusters }) => clusters.map(({ resource }) => resource)));
  for (const [resource, member] of run.members)
    if (!listed.has(resource)) Object.assign(member, { phase: "Left", paths: [] });
  return view.waves.flatMap(({ name, clusters }) =>
    clusters.flatMap((progress) => track(ledger, run, WAVES.indexOf(name), progress)),
  );
}

function runOf({ runs }: Ledger, id: string) {
  const run: Run = runs.get(id) ?? {
    id,
    phase: "Preparing",
    members: new Map(),
    input: [],
    complete: false,
    restores: false,
    undoing: false,
    resumedAt: 0,
    approved: new Set(),
    soaked: new Set(),
  };
  runs.set(id, run);
  return run;
}

/** Reads the rollouts with these ids, or all. */
export async function readReports(ledger: Ledger, ids?: string[], began = 0) {
  const { userPorts } = ledger.scheduler;
  const views = ids ? [] : await listRollouts(userPorts);
  for (const id of ids ?? []) {
    const found = await viewRollout(userPorts, id);
    if (found.ok) views.push(found.value);
  }
  const changed = views.flatMap((view) => take(ledger, runOf(ledger, view.id), view));
  for (const member of changed) {
    if (member.phase === "GoingBack") checkPlaces(ledger, member);
    if (member.phase === "Updating") onRelease(ledger, member, began);
    if (member.phase === "Done") onDone(ledger, member);
    if (member.phase === "Undone") onUndone(ledger, member);
  }
  return views;
}
