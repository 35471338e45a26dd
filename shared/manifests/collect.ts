import { isObject, type Json, textOf } from "../spec/json.ts";
import { type Input, type Item, report, type Source } from "./objects/item.ts";
import { isBareSpec } from "./rancher/dialect.ts";
import { use } from "./yaml/limits.ts";
import { type Located, locateMember } from "./yaml/locate.ts";
import { parseFile } from "./yaml/parse.ts";

function itemsIn(input: Input, file: string, value: Json | undefined, node: Located | undefined): Item[] {
  if (!node || value === null) return [];
  use(input.usage, "objects");
  const { line } = node;
  if (Array.isArray(value))
    return value.flatMap((member, index) => itemsIn(input, file, member, locateMember(node, index)));
  if (!isObject(value)) {
    report(input, { file, line, message: "expected a manifest, with apiVersion and kind, but found plain text" });
    return [];
  }
  const kind = textOf(value.kind);
  if (kind.endsWith("List") && "items" in value) {
    const items = locateMember(node, "items");
    return itemsIn(input, file, value.items, items && { ...items, line });
  }
  const version = textOf(value.apiVersion);
  const type = isBareSpec(value)
    ? { group: "gke.cattle.io", kind: "GKEClusterConfig" }
    : { group: version === "v1" ? "" : (version.split("/")[0] ?? ""), kind };
  return [{ input, file, line, node, root: value, failed: false, ...type }];
}

/** The objects in one file, with lists unwrapped. They are also entered in `input.byType`. */
export function collect(input: Input, { file, text }: Source): Item[] {
  const errorsBefore = input.errors.length;
  const roots = parseFile(text, input.usage, (fault) => report(input, { file, ...fault }));
  const failed = input.errors.length > errorsBefore;
  const items = roots.flatMap((root) => itemsIn(input, file, root.value, root));
  for (const item of items) {
    item.failed = failed;
    const type = `${item.group}/${item.kind}`;
    const known = input.byType.get(type);
    if (known) known.push(item);
    else input.byType.set(type, [item]);
  }
  return items;
}
