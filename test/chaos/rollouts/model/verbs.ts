/** What the verbs of `gker rollout` do to a rollout's holds, when they succeed. */
import { CLUSTER_DOC } from "../../model/fleet.ts";
import { type Choose, type Hold, holdsOf, type Moment, openPause, rolloutNamed } from "./state.ts";

export interface Steering {
  verb: "promote" | "pause" | "resume" | "undo" | "skip";
  id: string;
  cluster?: string;
  /** A field, of one document or of all. */
  only?: { doc?: string; field: string };
  full?: boolean;
  approve?: boolean;
}

/** The gate at which status showed the rollout when someone typed `promote`. */
export interface ShownGate {
  soaking: boolean;
  /** Status said that evidence was missing. */
  unproven: boolean;
  /** The wave that was to start next. */
  wave: number;
}

const spelled = ({ doc, field }: NonNullable<Steering["only"]>) =>
  `${doc && doc !== CLUSTER_DOC ? `${doc}: ` : ""}spec.${field}`;

/** As shared/api takes it. */
export const steeringOf = ({ cluster, only, ...rest }: Steering) => ({
  ...rest,
  clusters: cluster ? [cluster] : undefined,
  only: only && [spelled(only)],
});

export function argumentsOf({ verb, id, cluster, only, full, approve }: Steering) {
  return [
    "rollout",
    verb,
    id,
    ...(cluster ? ["--cluster", cluster] : []),
    ...(only ? ["--only", spelled(only)] : []),
    ...(full ? ["--full"] : []),
    ...(approve ? ["--approve"] : []),
  ];
}

function endPauses(holds: Hold[], now: number) {
  for (const pause of holds.flatMap(({ pauses }) => pauses)) pause.to = Math.min(pause.to, now);
}

/** A plain `promote` "starts a wave that awaits approval, or ends a soak early", and is how one goes on without evidence. */
function openGate(holds: Hold[], { soaking, unproven, wave }: ShownGate, approve = false) {
  for (const hold of holds) {
    hold.awaitsPromote = false;
    if (soaking || unproven) hold.waivedBelow = Math.max(hold.waivedBelow, wave);
    hold.soakEnded ||= soaking && hold.wave < wave;
    hold.waveApproved ||= !soaking && hold.wave <= wave;
    hold.policyApproved ||= approve && hold.wave <= wave;
  }
}

/** "`promote` admits one cluster early with `--cluster`, one path everywhere with `--only`, and all with `--full`." */
function admit(holds: Hold[], { cluster, only, approve }: Steering, now: number, choose: Choose) {
  // A path without a pool is spelled like one of the cluster's own, so either may mean all.
  const isPool = (hold: Hold) => !only?.doc || only.doc === CLUSTER_DOC || only.doc === hold.doc;
  const named = holds.filter(
    (hold) => (!cluster || hold.cluster === cluster) && (!only || (only.field === hold.field && isPool(hold))),
  );
  if (named.some(openPause) && choose("does promote pass a pause", [false, true])) endPauses(named, now);
  for (const hold of named) {
    Object.assign(hold, { promoted: true, soakEnded: hold.soakEnded || !cluster });
    // `--full` is also the word that a rollout awaits after an edit of its strategy.
    if (!cluster && !only) hold.awaitsPromote = false;
    hold.policyApproved ||= approve;
    if (cluster && hold.skippedAt && choose("does promote end a skip", [false, true])) hold.skippedAt = undefined;
  }
}

/** "`resume` lifts a pause or a halt. Skipped ones stay skipped until `resume --cluster NAME`." */
function resume(holds: Hold[], cluster: string | undefined, now: number, choose: Choose) {
  if (!cluster || (holds.some(openPause) && choose("does --cluster lift a pause", [true, false])))
    endPauses(holds, now);
  for (const hold of holds) {
    if (hold.cluster === cluster) hold.skippedAt = undefined;
    // Resuming an undo may mean that it goes on, or that the change is tried again.
    if (hold.undoneAt && choose("does resume end an undo", [true, false])) hold.undoneAt = undefined;
  }
}

export function steer({ state, now }: Moment, steering: Steering, shown: ShownGate, choose: Choose) {
  const { verb, id, cluster, only, full } = steering;
  const index = rolloutNamed(state, id);
  const holds = holdsOf(state, index);
  if (verb === "promote" && (cluster || only || full)) admit(holds, steering, now, choose);
  else if (verb === "promote") openGate(holds, shown, steering.approve);
  if (verb === "resume") resume(holds, cluster, now, choose);
  for (const hold of holds) {
    if (verb === "pause") hold.pauses.push({ from: now, to: Infinity });
    if (verb === "undo") hold.undoneAt = now;
    if (verb === "skip" && hold.cluster === cluster) hold.skippedAt ??= now;
    hold.firstBackAt ??= hold.skippedAt ?? hold.undoneAt;
  }
  if (verb === "pause" || verb === "undo") return;
  for (const hold of state.holds) if (hold.rollout === index) hold.retriedAt = now;
}
