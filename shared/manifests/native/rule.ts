/** Manifests of the kind Rule. */
import { compileExpression } from "../../cel/expression.ts";
import type { Json } from "../../spec/json.ts";
import type { CheckedSpec } from "../../spec/readers.ts";
import { checkRuleSpec, type Rule, type RuleSpec } from "../../spec/rule.ts";
import type { Item } from "../objects/item.ts";
import { isNative } from "./dialect.ts";
import { fleetObjectReader } from "./fleet-object.ts";

export const isRule = (item: Item): boolean => isNative(item) && item.kind === "Rule";

function check(data: Json): CheckedSpec<RuleSpec> {
  const checked = checkRuleSpec(data);
  const compiled = checked.ok && compileExpression(checked.spec.kind, checked.spec.require);
  return compiled && "fault" in compiled
    ? { ok: false, faults: [{ path: ["spec", "require"], message: compiled.fault }] }
    : checked;
}

export function readRuleManifests(items: Item[]): Rule[] {
  const readRule = fleetObjectReader("Rule", check);
  return items.flatMap((item) => readRule(item) ?? []);
}
