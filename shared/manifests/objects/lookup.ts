import { type Input, type Item, nameOf, namespaceOf, textAt } from "./item.ts";

/** For each list, its indexes by name. Without them, every pool would scan all clusters for its own. */
const INDEXES = new WeakMap<Item[], Map<string, Map<string, Item[]>>>();

function indexBy(items: Item[], keyOf: (item: Item) => string | undefined): Map<string, Item[]> {
  const index = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const others = index.get(key);
    if (others) others.push(item);
    else index.set(key, [item]);
  }
  return index;
}

/** The `items` that have a key. The same question gets the same array, so a lookup within that array is indexed too. */
function lookUp(items: Item[], name: string, keyOf: (item: Item) => string | undefined, key: string): Item[] {
  const indexes = INDEXES.get(items) ?? new Map<string, Map<string, Item[]>>();
  const index = indexes.get(name) ?? indexBy(items, keyOf);
  if (items.length > 0) INDEXES.set(items, indexes.set(name, index));
  return index.get(key) ?? [];
}

export const itemsOf = (input: Input, group: string, kind: string): Item[] =>
  input.byType.get(`${group}/${kind}`) ?? [];

export const named = (items: Item[], name = ""): Item[] => lookUp(items, "name", (item) => nameOf(item) ?? "", name);

/** Without a namespace, the items that have none. */
export const inNamespace = (items: Item[], namespace = ""): Item[] =>
  lookUp(items, "namespace", (item) => namespaceOf(item) ?? "", namespace);

export const inFile = (items: Item[], file: string): Item[] => lookUp(items, "file", (item) => item.file, file);

export const labelled = (items: Item[], [key, value]: [string, string]): Item[] =>
  lookUp(items, `labels.${key}`, (item) => textAt(item, ["metadata", "labels", key]), value);
