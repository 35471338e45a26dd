/** Which of the values that GKE had before a rollout can be sent back, and why the others stay. */
import { canonicalOf } from "../../fields/canonical.ts";
import { withoutIdleSettings } from "../../fields/desired.ts";
import { keyPathOf, messagesAlong, type PathValue, specFrom, valuesIn } from "../../fields/paths.ts";
import { sizeLimits } from "../../fields/workloads.ts";
import { combinationFaults } from "../../spec/combinations.ts";
import { specMessage } from "../../spec/descriptor.ts";
import { type Json, type JsonObject, objectOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { type EffectiveSpec, isWanted } from "../core/effective-spec.ts";
import { type Hold, isState, isVersion, type Returning, type SpecPath, type Written } from "../core/hold.ts";
import { liveOf, type PlanInput } from "../core/input.ts";
import { among, kindAt, type PathTest, reachOf, reachOfAll, tiedTo } from "../core/reach.ts";
import { effectiveIn, unmetPrerequisites } from "../update/prerequisites.ts";
import { liveValue, showing, targetOf, whyUnenforced } from "./live.ts";
import { BY_HAND, CHANGED_SINCE, isPartlyUpgraded, planVersionsBack, type VersionsBack } from "./versions-back.ts";
import { changedAt, changedByHandAt } from "./watch.ts";

export interface WayBack {
  sent: Written[];
  /** Each with the reason. */
  left: Map<Written, string>;
  /** Versions are floors, so they go back by steps of their own. */
  versions: VersionsBack;
}

/** What to ask GKE for, to get a field unset again. Most fields have no such value. */
function unsetAs(at: SpecPath): PathValue | undefined {
  const { path } = at;
  const messages = messagesAlong(kindAt(at), path);
  const window = messages.findIndex(({ name }) => name === "MaintenanceWindow");
  if (keyPathOf(kindAt(at), path)) return undefined;
  if (window >= 0) return { path: path.slice(0, window + 1), value: null };
  const message = messages.at(-1);
  const field = message?.fields.get(path.at(-1) ?? "");
  if (!message || !field) return undefined;
  const { emptyIsUnset, zeroIsSet } = canonicalOf(message, field);
  if (field.shape === "list") return emptyIsUnset ? undefined : { path, value: [] };
  const zeros: Partial<Record<typeof field.type, Json>> = { string: "", int32: 0, int64: "0" };
  const value = field.type === "enum" ? field.values[0] : zeros[field.type];
  return zeroIsSet && value !== undefined ? { path, value } : undefined;
}

/** The values to enforce in one document. A key that was unset has none, and is removed as any dropped key is. */
export function valuesToSend(sent: Written[], pool: string | undefined): PathValue[] {
  const own = sent.filter((each) => each.pool === pool);
  const had = own.flatMap(({ path, had: value }) => (value === undefined ? [] : [{ path, value }]));
  const isSet = among(had);
  const unset = own.flatMap((each) => (each.had === undefined && unsetAs(each)) || []);
  return [...unset.filter((each) => !isSet(each)), ...had];
}

/** A document's desired values without the held paths, and with these in their place. */
export function desiredWith({ kind, pool, desired }: EffectiveSpec, isHeld: PathTest, values: PathValue[]): JsonObject {
  const kept = valuesIn(kind, desired).filter(({ path }) => !isHeld({ pool, path }));
  return withoutIdleSettings(specMessage(kind), specFrom([...kept, ...values]));
}

/** Whether the value in GKE is the one from before the rollout. */
export function isBack(input: PlanInput, written: Written): boolean {
  const { pool, had } = written;
  const managed = isVersion(written) ? targetOf(input, written)?.managed : undefined;
  if (managed && isPartlyUpgraded(input, managed)) return false;
  if (isState(written) || isVersion(written)) return liveValue(input, written) === had;
  const unset = had === undefined ? unsetAs(written) : undefined;
  if (unset && showing(input, { pool, path: unset.path }, unset.value) === "shown") return true;
  return showing(input, written, had) !== "differs";
}

/** Why a value cannot go back, as far as can be told without reading GKE. */
export const lastingReason = (written: Written): string | undefined =>
  isState(written) ? (written.had === "absent" ? "an added pool stays" : "it has been deleted") : undefined;

function obstacleTo(input: PlanInput, written: Written, isOwn: PathTest, isOthers: PathTest): string | undefined {
  if (!isOwn(written)) return CHANGED_SINCE;
  if (lastingReason(written)) return lastingReason(written);
  if (isOthers(written)) return "another rollout holds it";
  if (!targetOf(input, written)) return "it does not exist in GKE";
  // A later write of ours that had no effect leaves the value theirs.
  const byHandAt = changedByHandAt(input.state, written);
  const isByHand = byHandAt > written.at || (byHandAt > 0 && byHandAt === changedAt(input.state, written));
  return whyUnenforced(input, written) ?? (isByHand ? BY_HAND : undefined);
}

/** The values that would leave a pool with less room than it has. */
function shrinking(input: PlanInput, sent: Written[]): Written[] {
  const sizes = sent.filter(({ path }) => ["nodeCount", "autoscaling", "locations"].includes(path[0] ?? ""));
  return sizes.filter((written) => {
    const live = targetOf(input, written)?.managed.live ?? {};
    const { nodeCount, locations, autoscaling } = specFrom(valuesToSend(sizes, written.pool));
    const cleared = autoscaling && { maxNodeCount: 0, totalMaxNodeCount: 0, ...objectOf(autoscaling) };
    const ceiling = sizes.some(({ pool, path }) => pool === written.pool && /maxNodeCount$/i.test(path.at(-1) ?? ""));
    const before = sizeLimits({ initialNodeCount: 1, ...live });
    const after = sizeLimits({
      locations: locations ?? live.locations,
      initialNodeCount: nodeCount ?? live.initialNodeCount ?? 1,
      autoscaling: { ...objectOf(live.autoscaling), ...objectOf(ceiling ? cleared : autoscaling) },
    });
    return after.most < before.most || after.least < before.least;
  });
}

/** What GKE or validation would object to, were these values sent back. */
function faultsWith(input: PlanInput, isHeld: PathTest, sent: Written[]): string[] {
  const { state, observation } = input;
  const resources = input.documents.filter(isWanted).flatMap((document) => {
    const live = liveOf(state, document, observation.cluster);
    return live ? [{ document, live, desired: desiredWith(document, isHeld, valuesToSend(sent, document.pool)) }] : [];
  });
  const cluster = effectiveIn(resources.find(({ document }) => !document.pool)?.desired ?? {}, observation.cluster);
  return resources.flatMap(({ document: { resource, pool }, live, desired }) =>
    [
      ...combinationFaults(idOf(resource), desired),
      ...unmetPrerequisites(effectiveIn(desired, live), pool ? cluster : undefined),
    ].map(({ message }) => `${pool ?? "the cluster"}: ${message}`),
  );
}

/** The values to leave so that the rest make a valid whole. Each group of tied values is tried on its own. */
function conflicting(input: PlanInput, isHeld: PathTest, sent: Written[]): Map<Written, string> {
  const known = new Set(faultsWith(input, isHeld, []));
  const newFaults = (values: Written[]): string[] => faultsWith(input, isHeld, values).filter((f) => !known.has(f));
  const left = new Map<Written, string>();
  let [kept, faults] = [sent, newFaults(sent)];
  for (const written of sent) {
    if (faults.length === 0) return left;
    const group = tiedTo([written], kept, reachOf);
    const rest = kept.filter((each) => !group.includes(each));
    const remaining = newFaults(rest);
    const mended = faults.find((fault) => !remaining.includes(fault));
    if (!mended) continue;
    for (const each of group) left.set(each, `it would conflict with what stays. ${mended}`);
    [kept, faults] = [rest, remaining];
  }
  for (const each of faults.length > 0 ? kept : []) left.set(each, `it would conflict with what stays. ${faults[0]}`);
  return left;
}

/** `isOthers` tells the paths that other rollouts hold. Each pass plans this anew, so it obeys the current policy. */
export function planWayBack(input: PlanInput, hold: Hold, admission: Returning, isOthers: PathTest): WayBack {
  const isOwn = among(reachOfAll(hold.changes, input.documents));
  const versions = planVersionsBack(input, admission.values, { all: admission.versions === true, isOwn, isOthers });
  const values = admission.values.filter((written) => !isVersion(written));
  const left = new Map<Written, string>();
  const remaining = (): Written[] => values.filter((written) => !left.has(written));
  const leave = (some: Written[], why: string): void => some.forEach((written) => left.set(written, why));
  for (const written of values) {
    const why = obstacleTo(input, written, isOwn, isOthers);
    if (why) left.set(written, why);
  }
  const stuck = [...left.keys()].filter((written) => !isBack(input, written));
  if (stuck.some((written) => isState(written) && written.had === "present"))
    leave(shrinking(input, remaining()), "its nodes stand in for a pool that has been deleted");
  // Whoever changed a value has also chosen those that go with it, such as the limits that exclude it.
  const staying = [...left].flatMap(([written, why]) => (why === BY_HAND || !isBack(input, written) ? [written] : []));
  leave(tiedTo(staying, remaining(), reachOf), "it goes only with a value that stays");
  for (const [written, why] of conflicting(input, (at) => isOwn(at) || isOthers(at), remaining()))
    left.set(written, why);
  return { sent: remaining(), left: new Map([...versions.left, ...left]), versions };
}
