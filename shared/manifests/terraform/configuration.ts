/** A plan's `configuration`: which attributes the code names, and what they refer to. It leaves out dynamic blocks. */
import { getAt, type Json, type JsonObject, listOf, objectOf, textOf } from "../../spec/json.ts";
import { type Address, callsOf, modulePath, within } from "./addresses.ts";

function callAt(root: JsonObject, calls: string[]): JsonObject {
  return calls.reduce((call, name) => objectOf(getAt(call, ["module", "module_calls", name])), {
    module: root,
  } as JsonObject);
}

export function expressionsOf(root: JsonObject, address: Address): JsonObject {
  const resources = listOf(getAt(callAt(root, callsOf(address)), "module.resources")).map(objectOf);
  const isIt = ({ mode, type, name }: JsonObject): boolean =>
    mode === "managed" && type === address.type && name === address.name;
  return objectOf(resources.find(isIt)?.expressions);
}

/** What an expression is made from: resource blocks, data sources and locals, by address. A plan does not show inside a local. */
export function sourcesOf(root: JsonObject, address: Address, expression: Json | undefined): string[] {
  const sources = new Set<string>();
  const seen = new Set<Json | undefined>();
  const open = [{ calls: callsOf(address), expression }];
  for (const { calls, expression: each } of open) {
    if (seen.has(each)) continue;
    seen.add(each);
    for (const reference of listOf(getAt(each, "references")).map(textOf)) {
      const [first = "", second = "", third = ""] = reference.replace(/\[[^\]]*\]/g, "").split(".");
      const inner = [...calls, second];
      if (first === "var")
        open.push({ calls: calls.slice(0, -1), expression: getAt(callAt(root, calls), ["expressions", second]) });
      else if (first === "module")
        open.push({ calls: inner, expression: getAt(callAt(root, inner), ["module", "outputs", third, "expression"]) });
      else if (!["each", "count", "path", "terraform"].includes(first))
        sources.add(within(modulePath(calls), `${first}.${second}`));
    }
  }
  return [...sources];
}
