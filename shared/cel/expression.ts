/** A rule's expression: checked against GKE's descriptor once, and then tried on clusters or pools. */
import { clip, type JsonObject } from "../spec/json.ts";
import type { Kind } from "../spec/names.ts";
import { withinBudget } from "./budget.ts";
import { inspect } from "./inspect.ts";
import { asCluster, asPool, environmentOf, Undecided } from "./messages.ts";
import { rewrite } from "./rewrite.ts";

/** `error`: the expression could not be worked out, as for a key that a map lacks. That never counts as `met`. */
export type Verdict = { result: "met" } | { result: "broken"; error?: string } | { result: "unknown"; path: string };

export type Expression = (cluster: JsonObject, pool?: JsonObject) => Verdict;

/** The library's message goes on to quote the expression. */
const summaryOf = (error: unknown): string =>
  clip((error instanceof Error ? error.message : String(error)).split("\n")[0] ?? "", 300);

function compile(kind: Kind, source: string): Expression {
  const environment = environmentOf(kind);
  const { ast } = environment.parse(source);
  const { faults, presenceTests } = inspect(kind, ast);
  if (faults.length > 0) throw new Error(faults[0]);
  const evaluate = environment.parse(rewrite(source, ast, presenceTests));
  const { error, type } = evaluate.check();
  if (error) throw error;
  if (type !== "bool") throw new Error(`it gives a value of type ${type}, and must give true or false`);
  return (cluster, pool) => {
    try {
      const value = withinBudget(() => evaluate({ cluster: asCluster(cluster), pool: pool && asPool(pool) }));
      return { result: value === true ? "met" : "broken" };
    } catch (thrown) {
      return thrown instanceof Undecided
        ? { result: "unknown", path: thrown.message }
        : { result: "broken", error: summaryOf(thrown) };
    }
  };
}

export function compileExpression(kind: Kind, source: string): { expression: Expression } | { fault: string } {
  try {
    return { expression: compile(kind, source) };
  } catch (error) {
    return { fault: summaryOf(error) };
  }
}
