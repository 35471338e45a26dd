/** Which other paths a changed path bears on. */
import { rivalsOf } from "../../fields/exclusive.ts";
import { keyPathOf, meetsAnyOf, switchesAlong } from "../../fields/paths.ts";
import { listOf, textOf } from "../../spec/json.ts";
import type { Kind } from "../../spec/names.ts";
import { isFloor, meetsFloor, minorOf } from "../../spec/versions.ts";
import type { EffectiveSpec } from "./effective-spec.ts";
import type { PathChange, SpecPath } from "./hold.ts";

export const kindAt = ({ pool }: SpecPath): Kind => (pool ? "NodePool" : "Cluster");

export type PathTest = (path: SpecPath) => boolean;

/** Tells whether a path is one of these, or lies above or below one. */
export function among(paths: SpecPath[]): PathTest {
  const meets = meetsAnyOf(paths.map(({ pool = "", path }) => [pool, ...path]));
  return ({ pool = "", path }) => meets([pool, ...path]);
}

/** The path with its exclusive partners. A path inside a map's member stands for the whole member. */
export function withPartners(at: SpecPath): SpecPath[] {
  const { pool, path } = at;
  const own = keyPathOf(kindAt(at), path) ?? path;
  return [own, ...rivalsOf(kindAt(at), own)].map((each) => ({ pool, path: each }));
}

/** All that a write on the path can change in GKE: its partners too, and the settings that go when a switch is off. */
export function writtenWith(at: SpecPath): SpecPath[] {
  const settings = switchesAlong(kindAt(at), at.path)
    .filter(({ block, row }) => at.path[block.length] === row.field)
    .flatMap(({ block, row }) => row.settings.map((name) => ({ pool: at.pool, path: [...block, name] })));
  return [...withPartners(at), ...settings];
}

/** `writtenWith`, and the size, which is enforced or not as the autoscaler is off or on. */
export function reachOf(at: SpecPath): SpecPath[] {
  const governsSize = at.pool !== undefined && at.path.join(".") === "autoscaling.enabled";
  return [...writtenWith(at), ...(governsSize ? [{ pool: at.pool, path: ["nodeCount"] }] : [])];
}

/** The floors of the pools that cannot be met before this change of the control plane's. */
export function versionsFollowing({ pool, path, from, to }: PathChange, documents: EffectiveSpec[]): SpecPath[] {
  if (!pool && path[0] === "minPatches") {
    const added = listOf(to).filter((patch) => !listOf(from).includes(patch));
    const asks = ({ desired }: EffectiveSpec): boolean =>
      listOf(desired.minPatches).some((patch) => added.includes(patch));
    return documents.filter((each) => each.pool && asks(each)).map((each) => ({ pool: each.pool, path }));
  }
  if (pool || path[0] !== "version" || !isFloor(textOf(to))) return [];
  return documents.flatMap((document) => {
    const name = document.pool ? "version" : "nodeVersion";
    const floor = textOf(document.desired[name]);
    const follows = minorOf(floor) >= minorOf(textOf(to)) && !meetsFloor(textOf(from), floor);
    return follows ? [{ pool: document.pool, path: [name] }] : [];
  });
}

/** All that a rollout holds, or writes, because of these changes. */
export const reachOfAll = (changes: PathChange[], documents: EffectiveSpec[]): SpecPath[] =>
  changes.flatMap((change) => [...reachOf(change), ...versionsFollowing(change, documents)]);

/** The candidates that cannot be changed apart from `paths`, directly or by way of another candidate. */
export function tiedTo<T extends SpecPath>(
  paths: SpecPath[],
  candidates: T[],
  ties: (at: SpecPath) => SpecPath[],
): T[] {
  if (paths.length === 0 || candidates.length === 0) return [];
  const [isReached, isGiven] = [among(paths.flatMap(ties)), among(paths)];
  const tied = new Set(candidates.filter((each) => isReached(each) || ties(each).some(isGiven)));
  const rest = candidates.filter((each) => !tied.has(each));
  return [...tied, ...tiedTo([...tied], rest, ties)];
}
