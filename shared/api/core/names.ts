import { formatName, groupByCluster, nameFault, parseName, shortName, splitName } from "../../spec/names.ts";
import { nearest } from "../../spec/suggest.ts";
import { allOk, type Among, ok, refuse, type Result } from "./result.ts";

export const resourcesOf = (items: { resource: string }[]): string[] => items.map(({ resource }) => resource);

/** Sorts each cluster just before its pools. In plain order `shop-2` would come between `shop` and `shop/web`. */
export function byCluster<T extends { resource: string }>(items: T[]): T[] {
  const key = ({ resource }: T): string => resource.replaceAll("/", " ");
  return items.toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
}

export const namesByCluster = (names: string[]): string[][] =>
  [...groupByCluster(names.map((resource) => ({ resource }))).values()].map(resourcesOf);

/** A valid full name with `zones/` rewritten as `locations/`; nothing for any other name. */
export function fullName(name: string): string | undefined {
  const id = parseName(name);
  return id && formatName(id);
}

/** The full names among the names that a user gave. A full name with an invalid part is refused. */
export function fullNamesIn(names: string[]): Result<string[]> {
  for (const name of names) {
    const id = splitName(name);
    const fault = id && nameFault(id);
    if (fault) return refuse({ kind: "invalidName", name, fault });
  }
  return ok(names.flatMap((name) => fullName(name) ?? []));
}

function resolveName(name: string, candidates: string[], among: Among): Result<string> {
  const checked = fullNamesIn([name]);
  if (!checked.ok) return checked;
  const [full] = checked.value;
  const matches = candidates.filter((each) => (full ? each === full : shortName(each) === name));
  if (matches.length > 1) return refuse({ kind: "ambiguousName", name, matches });
  if (matches[0]) return ok(matches[0]);
  const shorts = candidates.map(shortName);
  const suggestion = full ? undefined : (shorts.find((each) => each.endsWith(`/${name}`)) ?? nearest(name, shorts));
  return refuse({ kind: "unknownName", name, among, suggestion });
}

/** The one candidate that each name means, whether it is a full name, `shop` or `shop/web`. */
export const resolveNames = (names: string[], candidates: string[], among: Among): Result<string[]> =>
  allOk(names.map((name) => resolveName(name, candidates, among)));
