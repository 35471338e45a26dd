/** Takes out of the documents what rollouts hold, so that the rest of the planner cannot write there. */
import { offSwitches } from "../../fields/diff.ts";
import { withoutIgnored } from "../../fields/ignore.ts";
import { meetsAnyOf, specFrom, switchesAlong, valuesIn } from "../../fields/paths.ts";
import { groupBy } from "../../spec/group-by.ts";
import { digest, getAt, type JsonObject, objectOf } from "../../spec/json.ts";
import { type EffectiveSpec, isValid } from "../core/effective-spec.ts";
import {
  admittedChanges,
  draftsSteps,
  heldChanges,
  type Hold,
  isState,
  type PathChange,
  pathKey,
  type SpecPath,
  withLastAdmitted,
  type Written,
} from "../core/hold.ts";
import { liveOf, type PlanInput } from "../core/input.ts";
import { among, reachOf, reachOfAll, versionsFollowing, withPartners } from "../core/reach.ts";
import { isOwned } from "../state/lifecycle.ts";
import { pathInDocument } from "../update/managed-resource.ts";
import { canonicalValues } from "./changes.ts";
import { comparable, liveValue, targetOf } from "./live.ts";
import { desiredWith, planWayBack, valuesToSend, type WayBack } from "./way-back.ts";

/** A held setting also holds its switch while GKE has that off, since a repair would switch it on without the setting. */
function switchesOff(input: PlanInput, change: PathChange): SpecPath[] {
  const { managed, path } = targetOf(input, change) ?? {};
  if (!managed || !path) return [];
  return switchesAlong(managed.kind, path)
    .filter(({ message, block, row }) =>
      offSwitches(message, objectOf(getAt(comparable(managed), block))).some(
        ({ settings }) => settings === row.settings,
      ),
    )
    .flatMap(({ block, row }) =>
      reachOf({ pool: change.pool, path: [...change.path.slice(0, block.length), row.field] }),
    );
}

/** While GKE is on a held partner's side, the whole other side is held, since any write there would clear that partner. */
const rivalsOfSet = (input: PlanInput, change: PathChange): SpecPath[] =>
  withPartners(change)
    .slice(1)
    .filter((partner) => liveValue(input, partner))
    .flatMap(withPartners);

function pathsHeldBy(input: PlanInput, hold: Hold): SpecPath[] {
  const held = heldChanges(hold);
  const byLive = held.flatMap((change) => [...switchesOff(input, change), ...rivalsOfSet(input, change)]);
  return [...reachOfAll(held, input.documents), ...byLive];
}

/** The held changes, each with the last value that was admitted on its path. */
export const lastAdmitted = (holds: Hold[]): PathChange[] =>
  holds.flatMap((hold) => {
    const held = new Set(heldChanges(hold).map(pathKey));
    return withLastAdmitted(hold).filter((change) => held.has(pathKey(change)));
  });

/** The spec with which a resource is created while these changes are held. Nothing is live, so no value can stay. */
export function specToCreate(document: EffectiveSpec, held: PathChange[], documents: EffectiveSpec[]): JsonObject {
  const { kind, pool } = document;
  const own = held.filter((change) => change.pool === pool && !isState(change));
  const isHeld = among([...own, ...held.flatMap((change) => versionsFollowing(change, documents))]);
  const old = own.flatMap(({ path, from, via }) => {
    const value = via ? via.value : from;
    return value === undefined ? [] : [{ path, value }];
  });
  return specFrom([...valuesIn(kind, canonicalValues(document)).filter(({ path }) => !isHeld({ pool, path })), ...old]);
}

function withoutHeld(input: PlanInput, document: EffectiveSpec, paths: SpecPath[], sent: Written[]): EffectiveSpec {
  const { resource, pool, absent } = document;
  const back = valuesToSend(sent, pool);
  const goesBack = among(sent);
  const isLive = liveOf(input.state, document, input.observation.cluster) !== undefined;
  const isHeld = meetsAnyOf(paths.map(({ path }) => path));
  return {
    ...document,
    desired: desiredWith(document, among(paths), back),
    held: {
      covers: (path) => isHeld(path) && !goesBack({ pool, path }),
      whole: paths.some(isState) && (absent || !isLive || !isOwned(input.state, resource)),
      declared: back.length > 0 ? desiredWith(document, goesBack, back) : document.desired,
      id: digest([paths, back]),
    },
  };
}

export interface HeldPlan {
  /** The documents without their held paths. */
  documents: EffectiveSpec[];
  /** The way back of each rollout that is being undone, by the rollout's id. */
  ways: Map<string, WayBack>;
}

/**
 * The changes of the control plane that wait for the cluster's own window or approval. A pool that another rollout adds
 * does not wait with them: it starts at the version that runs, as it does while they are held.
 */
const gatedBeside = (holds: Hold[], { pool }: EffectiveSpec): PathChange[] =>
  holds
    .filter(({ admission }) => admission.kind === "admitted" && admission.turn === "gated")
    .filter(({ changes }) => pool !== undefined && !changes.some((change) => change.pool === pool && isState(change)))
    .flatMap((hold) => admittedChanges(hold).filter((change) => change.pool === undefined));

export function applyHolds(input: PlanInput, holds: Hold[]): HeldPlan {
  const { documents, state, observation } = input;
  const held = new Map(holds.map((hold) => [hold, pathsHeldBy(input, hold)]));
  const ways = new Map<string, WayBack>();
  for (const hold of holds) {
    if (hold.admission.kind !== "returning" || !draftsSteps(hold.admission)) continue;
    const others = among([...held].flatMap(([other, paths]) => (other === hold ? [] : paths)));
    ways.set(hold.rollout, planWayBack(input, hold, hold.admission, others));
  }
  const sent = [...ways.values()].flatMap((way) => way.sent);
  // No floor is enforced on a resource whose version is going back, or the two would take turns.
  const floors = [...ways.values()]
    .flatMap(({ versions }) => versions.going)
    .flatMap(({ managed }) =>
      ["version", "minPatches"].map((name) => ({ pool: managed.document.pool, path: pathInDocument(managed, [name]) })),
    );
  const byPool = groupBy([...[...held.values()].flat(), ...floors], ({ pool = "" }) => pool);
  function inForce(document: EffectiveSpec): EffectiveSpec {
    const isLive = liveOf(state, document, observation.cluster) !== undefined;
    const gated = isLive ? [] : gatedBeside(holds, document);
    const following = gated.flatMap((change) => versionsFollowing(change, [document]));
    const paths = [...(byPool.get(document.pool ?? "") ?? []), ...following];
    if (paths.length === 0 || !isValid(document)) return document;
    const stripped = withoutHeld(input, document, paths, sent);
    if (stripped.held?.whole || isLive) return stripped;
    const written = specToCreate(document, [...lastAdmitted(holds), ...gated], documents);
    return { ...stripped, written, desired: withoutIgnored(document.kind, written, document.policy.ignore) };
  }
  return { documents: holds.length > 0 ? documents.map(inForce) : documents, ways };
}

/** The holds as they will be once those that wait for a place or a person go on. None if there is no such hold. */
export function onceResumed(holds: Hold[]): Hold[] | undefined {
  const waits = ({ admission }: Hold): boolean => "turn" in admission && !draftsSteps(admission);
  if (!holds.some(waits)) return undefined;
  return holds.map((hold) =>
    "turn" in hold.admission ? { ...hold, admission: { ...hold.admission, turn: "gated" } } : hold,
  );
}
