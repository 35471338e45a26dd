/** We write only what was asked for, and a change is proven before it is promoted. */
import { TIMING } from "../../../../shared/plan/core/timing.ts";
import { isKey, isOlder, minorOf } from "../../model/fields.ts";
import { CLUSTER_DOC } from "../../model/fleet.ts";
import { mayBeBack, recordedValues } from "../model/back.ts";
import { changes, type Facts, isCalm, readableValues, type Write, writesOn } from "../model/facts.ts";
import {
  declaredAt,
  type Doc,
  docAt,
  EXISTS,
  type Files,
  isIgnored,
  isObserved,
  isVersion,
  LIMITS,
  MACHINE,
  samePath,
  showPath,
  showValue,
  SIZE,
  SPOT,
  VERSION,
} from "../model/files.ts";
import { type Breach, closedGate } from "../model/gates.ts";
import { type Effect, meetsFloor } from "../model/gke.ts";
import { type Hold, holdOn, type Moment, openPause, showRollout } from "../model/state.ts";
import type { Expect } from "./judge.ts";

const ASKED = "a write sets the declared value";
const BACK = "an undo sets the value that GKE had";

export const showEffect = (effect: Effect) =>
  `${showPath(effect)} ${showValue(effect.from)} -> ${showValue(effect.to)}`;

/** When the files first asked for this. A step towards a version is also a step towards each later one. */
function firstAsked(moment: Moment, effect: Effect) {
  const asks = (files: Files) => isDeclared({ ...moment, state: { ...moment.state, files } }, effect);
  return moment.facts.stored.find(({ files }) => asks(files))?.at ?? 0;
}

export function isDeclared({ facts, state }: Moment, effect: Effect) {
  const { field, from, to } = effect;
  const declared = declaredAt(state.files, effect);
  // A version "is a floor, never a downgrade", and "the control plane rises a minor at a time".
  if (isVersion(effect)) {
    const isStep = field === VERSION ? minorOf(to) <= minorOf(declared) : meetsFloor(field, to, declared);
    return declared !== undefined && !meetsFloor(field, from, declared) && isOlder(from, to) && isStep;
  }
  // "A label that the spec drops is removed. Other people's stay."
  const wasOurs = () => isKey(field) && facts.stored.some(({ files }) => declaredAt(files, effect) !== undefined);
  return declared === to && (to !== undefined || wasOurs());
}

/** The sender read a value that a person had set, that no write of the rollout could explain, and that nobody gave up. */
function isTheirs(facts: Facts, hold: Hold, effect: Effect) {
  const ours = writesOn(facts, hold, 0).map((write) => changes(write, hold)?.to);
  // "Under faults an intent may also have had no call", and the same value from a person then looks like its effect.
  if (!isCalm(facts)) ours.push(hold.to);
  // The autoscaler's resizes show in no field, so the way back can meet one. It then waits for `approve --repairs`.
  const isGivenUp = ({ at }: { at: number }) =>
    effect.field === SIZE &&
    facts.approvals.some((each) => each.repairs && each.cluster === hold.cluster && each.at > at);
  return facts.byHand.some(
    (change) => samePath(change, hold) && change.to === effect.from && !ours.includes(change.to) && !isGivenUp(change),
  );
}

function whyNotBack(moment: Moment, hold: Hold, effect: Effect): Breach | undefined {
  const name = showRollout(moment.state, hold);
  const had = recordedValues(moment, hold);
  if (isVersion(effect)) return { assertion: BACK, why: "an undo leaves versions" };
  if (effect.field === EXISTS && !effect.to) return { assertion: BACK, why: "an added pool stays" };
  if (had.length === 0) return { assertion: BACK, why: `${name} never wrote this path` };
  if (!had.includes(effect.to))
    return { assertion: BACK, why: `before ${name} GKE had ${had.map(showValue).join(" or ")}` };
  if (isTheirs(moment.facts, hold, effect))
    return { assertion: "an undo leaves what someone else has changed", why: "that value was set by hand" };
  // A skipped cluster "returns to its old values at once", so only an undo can be paused.
  if (hold.skippedAt === undefined && (openPause(hold)?.from ?? 0) > (hold.undoneAt ?? Infinity))
    return { assertion: "nothing is decided after a pause, a skip or an undo", why: `the undo of ${name} is paused` };
}

/** Whether an effect may go forward or back, or else what forbids it. */
export function justify(moment: Moment, effect: Effect): "forward" | "back" | Breach {
  const hold = holdOn(moment.state, effect);
  const declared = isDeclared(moment, effect);
  const closed = declared && hold && closedGate(moment, hold);
  if (declared && !closed) return "forward";
  if (hold && mayBeBack(moment, hold)) {
    const breach = whyNotBack(moment, hold, effect);
    return breach ? closed || breach : "back";
  }
  const why = `the files declare ${showValue(declaredAt(moment.state.files, effect))}, and no undo or skip applies`;
  return closed || { assertion: ASKED, why };
}

/** "Only where nothing is live does a creation take the last value that was admitted there." */
function justifyCreation(moment: Moment, write: Write, effect: Effect) {
  const { facts, state, now } = moment;
  const [hold, pool] = [holdOn(state, effect), holdOn(state, { ...effect, field: EXISTS })];
  const declared = declaredAt(state.files, effect);
  // A field that is not declared gets GKE's default.
  if (declared === undefined && !hold && !isKey(effect.field)) return "forward";
  const comesWithIt = write.rpc === "CreateCluster" || (hold && pool && pool.joinedAt >= hold.at);
  if ((declared === effect.to && comesWithIt) || hold?.earlier.includes(effect.to)) return "forward";
  // An undo that brings a pool back gives it "the value that GKE had".
  const isUndo = pool && !pool.to && readableValues(facts, effect, pool.since, now).includes(effect.to);
  return isUndo ? "back" : justify(moment, effect);
}

/** Whether someone ran `gker approve` on the document after the step could first be pending. */
export function wasApproved(moment: Moment, effect: Effect, way: string) {
  const hold = holdOn(moment.state, effect);
  const since = way === "back" && hold ? (hold.firstBackAt ?? hold.since) : firstAsked(moment, effect);
  return moment.facts.approvals.some(
    ({ cluster, doc, at }) => cluster === effect.cluster && [effect.doc, CLUSTER_DOC].includes(doc) && at >= since,
  );
}

/** The effects whose impact is surely not `none`. Of a replacement, only the successor's creation is sure to be held. */
function isDisruptive(effect: Effect) {
  const { kind, field, from, to } = effect;
  if (kind === "successor") return field === SPOT;
  if (kind === "deletion") return field === EXISTS;
  return kind === "update" && (field === MACHINE || isVersion(effect) || (field === SIZE && Number(to) < Number(from)));
}

/** In these zonal clusters, limits for each zone and in all count the same nodes. */
export const lowersCeiling = ({ kind, field, from, to }: Effect) =>
  kind === "update" && field === LIMITS && Number.parseInt(String(to)) < Number.parseInt(String(from));

function whyForbidden(moment: Moment, effect: Effect, way: string) {
  const { state, now } = moment;
  const { policy, pruned }: Doc = docAt(state.files, effect) ?? { fields: {}, policy: {} };
  if (state.paused.includes(effect.cluster)) return "the cluster is under `gker pause`";
  if (isObserved(state.files, effect)) return "its mode is observe";
  // "An ignored field is sent at creation, and then left to others."
  if (effect.kind === "update" && isIgnored(state.files, effect)) return "the path is ignored";
  if (effect.kind === "successor" && policy.replace !== "createFirst") return "its policy allows no replacement";
  if (!isDisruptive(effect)) return;
  const clock = new Date(now + TIMING.skew).toISOString().slice(11, 16);
  if (policy.window && clock < policy.window.start && clock >= policy.window.end) return "its window is closed";
  const approved = wasApproved(moment, effect, way);
  // `promote --approve` "gives the approvals that policy.approval asks of that wave, and never those of a prune".
  if (policy.approval && !approved && !(way === "forward" && holdOn(state, effect)?.policyApproved))
    return "its policy asks for an approval that nobody gave";
  if (effect.doc !== CLUSTER_DOC || effect.field !== EXISTS) return;
  if (policy.onDelete !== "delete") return "its onDelete is not delete";
  return pruned && !approved ? "it was pruned, and nobody approved its deletion" : undefined;
}

export function checkWrite(moment: Moment, write: Write, expect: Expect) {
  for (const effect of write.effects) {
    // "A failed upgrade may leave a pool on two versions", and finishing it sets no new value. A hold still stops it.
    if (effect.kind === "retry" && !isDeclared(moment, effect)) continue;
    const way = effect.kind === "creation" ? justifyCreation(moment, write, effect) : justify(moment, effect);
    const what = `${write.rpc} ${showEffect(effect)}`;
    if (typeof way !== "string") {
      expect(false, way.assertion, () => `${what}, but ${way.why}`);
      continue;
    }
    const isHeld = effect.kind !== "creation" && holdOn(moment.state, effect);
    expect(true, way === "back" ? BACK : isHeld ? "a held path is written only once it is admitted" : ASKED);
    if (moment.state.frozen.includes(effect.cluster)) {
      const costs = isDisruptive(effect) || lowersCeiling(effect) || effect.kind === "deletion";
      expect(!costs, "nothing disruptive is decided in a freeze", () => what);
    }
    const forbidden = whyForbidden(moment, effect, way);
    expect(!forbidden, "a write obeys the current policy", () => `${what}, but ${forbidden}`);
  }
}
