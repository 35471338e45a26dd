import { count } from "../../spec/counting.ts";
import { groupBy } from "../../spec/group-by.ts";
import { didYouMean, nearest } from "../../spec/suggest.ts";
import { checkEnvelope } from "../native/keys.ts";
import {
  ANNOTATION_PREFIX,
  fail,
  type Item,
  nameOf,
  objectAt,
  type Place,
  quote,
  textAt,
  valueAt,
  whereIs,
} from "../objects/item.ts";
import { checkPools } from "./layers.ts";
import { MAX_TEMPLATES } from "./limits.ts";

type Reference = { item: Item; place: Place; name: string };

export interface Templates {
  byName: Map<string, Item>;
  /** For each object, the templates that it inherits, weakest first. `undefined` after a fault, which is reported once. */
  chains: Map<Item, Item[] | undefined>;
  missing: Reference[];
}

function checkTemplate(item: Item): boolean {
  checkEnvelope(item, "Template");
  const place = ["metadata", "annotations"];
  for (const key of Object.keys(objectAt(item, place)).filter((name) => name.startsWith(ANNOTATION_PREFIX))) {
    fail(item, [...place, key], "annotations are not inherited; set this under policy");
  }
  return checkPools(item);
}

/** Indexes the templates by name, and checks how they extend each other. */
export function readTemplates(items: Item[]): Templates {
  const templates: Templates = { byName: new Map(), chains: new Map(), missing: [] };
  for (const item of items) {
    if (!checkTemplate(item)) templates.chains.set(item, undefined);
    const name = nameOf(item) ?? fail(item, ["metadata", "name"], "the name is missing");
    if (name === undefined) continue;
    const earlier = templates.byName.get(name);
    if (earlier) {
      fail(
        item,
        [],
        `the template ${quote(name)} is defined twice, at ${whereIs(earlier)} and ${whereIs(item)}; keep one`,
      );
      templates.chains.set(earlier, undefined);
    } else templates.byName.set(name, item);
  }
  // In the order of their names, so that a cycle is reported at the same line whatever the order of files.
  for (const [, item] of [...templates.byName].sort(([a], [b]) => (a < b ? -1 : 1))) chainOf(templates, item);
  return templates;
}

function referencesOf(item: Item): (Reference | undefined)[] {
  const value = valueAt(item, ["extends"]) ?? [];
  const places = Array.isArray(value) ? value.map((_, index) => ["extends", index]) : [["extends"]];
  return places.map((place) => {
    const name = typeof valueAt(item, place) === "object" ? undefined : textAt(item, place);
    return name === undefined ? fail(item, place, "must be the name of a template") : { item, place, name };
  });
}

const TOO_MANY = `extends more than the limit of ${MAX_TEMPLATES} templates, directly or through others`;

/** The template that a reference names, after those that it inherits. `path` leads to the object that refers. */
function follow(templates: Templates, reference: Reference, path: Item[]): Item[] | undefined {
  const template = templates.byName.get(reference.name);
  if (!template) return void templates.missing.push(reference);
  if (path.includes(template)) {
    const cycle = [...path.slice(path.indexOf(template)), template].map(nameOf).join(" -> ");
    return fail(reference.item, reference.place, `templates extend each other in a cycle: ${cycle}`);
  }
  if (path.length > MAX_TEMPLATES) return fail(path[0] ?? template, ["extends"], TOO_MANY);
  const chain = chainOf(templates, template, path);
  return chain && [...chain, template];
}

/**
 * The templates that an object inherits, each once. If `a` and `b` both extend `base`, then `[a, b]` gives base, a, b,
 * so `b` does not bring back what `a` changed. A template that the list itself names always takes that place.
 */
export function chainOf(templates: Templates, item: Item, path: Item[] = []): Item[] | undefined {
  if (templates.chains.has(item)) return templates.chains.get(item);
  const chain = new Set<Item>();
  let isWhole = true;
  for (const reference of referencesOf(item)) {
    const inherited = reference && follow(templates, reference, [...path, item]);
    isWhole &&= inherited !== undefined;
    for (const template of inherited?.slice(-1) ?? []) chain.delete(template);
    for (const template of inherited ?? []) chain.add(template);
  }
  if (isWhole && chain.size > MAX_TEMPLATES) fail(item, ["extends"], TOO_MANY);
  templates.chains.set(item, isWhole && chain.size <= MAX_TEMPLATES ? [...chain] : undefined);
  return templates.chains.get(item);
}

/** One error for each missing name: a file that was left out would otherwise give one for every cluster. */
export function reportMissing({ byName, missing }: Templates): void {
  const groups = groupBy(missing, ({ name }) => name);
  // A syntax error, or a typo in `kind`, hides a template whose file was given.
  const remedy = missing[0]?.item.input.errors.length ? "; mend the other errors first" : "; pass its file with -f too";
  for (const [name, [first, ...others]] of groups) {
    if (!first) continue;
    const meant = groups.size * byName.size < 100_000 ? nearest(name, byName.keys()) : undefined;
    const hint = didYouMean(meant) || remedy;
    const more = others.length > 0 ? ` (also named in ${count(others.length, "more place")})` : "";
    fail(first.item, first.place, `there is no template ${quote(name)} in the input${hint}${more}`);
  }
}
