/** Which rules a cluster and its pools break, and which of those an input breaks newly. */
import { compileExpression, type Expression, type Verdict } from "../../cel/expression.ts";
import { TO_BE_CREATED } from "../../cel/messages.ts";
import type { RawSpec } from "../../plan/core/effective-spec.ts";
import { groupBy } from "../../spec/group-by.ts";
import type { Rule } from "../../spec/rule.ts";
import { selects } from "../../spec/strategy.ts";
import type { Note, Problem } from "../../status/resource-status.ts";
import { type ClusterFacts, type Subject, subjectsOf } from "./subjects.ts";

export type CompiledRule = Rule & { expression: Expression };

/** A stored rule that this release cannot compile is broken everywhere, so it is seen and blocks nothing that exists. */
export function compileRules(rules: Rule[]): CompiledRule[] {
  return rules.map((rule) => {
    const compiled = compileExpression(rule.spec.kind, rule.spec.require);
    return {
      ...rule,
      expression: "fault" in compiled ? () => ({ result: "broken", error: compiled.fault }) : compiled.expression,
    };
  });
}

export interface Judgement {
  resource: string;
  rule: Rule;
  verdict: Exclude<Verdict, { result: "met" }>;
}

/** Every verdict but `met`, on one side of the subjects. The first subject is the cluster. */
export function judge(
  rules: CompiledRule[],
  subjects: [Subject, ...Subject[]],
  side: "live" | "declared",
): Judgement[] {
  const [own] = subjects;
  // A cluster that is to be deleted takes its pools with it. One that is missing and has no spec is wholly unknown.
  const cluster = own[side] ?? (own.live ? undefined : { [TO_BE_CREATED]: true });
  return subjects.flatMap((subject) => {
    const { resource, labels, [side]: value } = subject;
    if (!cluster || !value) return [];
    return rules.flatMap((rule) => {
      const { kind, selector, except = [] } = rule.spec;
      if ((kind === "Cluster") !== (subject === own) || !selects(selector, labels)) return [];
      if (except.includes(resource) || except.includes(own.resource)) return [];
      const verdict = rule.expression(cluster, subject === own ? undefined : value);
      return verdict.result === "met" ? [] : [{ resource, rule, verdict }];
    });
  });
}

export const judgementKey = ({ resource, rule }: Judgement): string => `${resource} ${rule.name}`;

/** What to do about a broken rule. */
export function remedyOf({ rule: { spec }, verdict }: Judgement): string {
  const error = verdict.result === "broken" && verdict.error;
  return `${spec.message ?? `It requires ${spec.require}`}${error ? ` (The rule could not be worked out: ${error}.)` : ""}`;
}

function unknownNotes(judgements: Judgement[]): Note[] {
  const unknown = judgements.flatMap(({ resource, rule, verdict }) =>
    verdict.result === "unknown" ? [{ resource, text: `${rule.name} (${verdict.path})` }] : [],
  );
  return [...groupBy(unknown, ({ resource }) => resource)].map(([resource, own]) => ({
    resource,
    message: `Whether it will meet these rules is unknown, as GKE chooses a value at creation: ${own.map(({ text }) => text).join(", ")}.`,
  }));
}

/** What the rules say to storing `given` in place of a cluster's stored specs. What is broken already is no objection. */
export function objectionsTo(
  rules: CompiledRule[],
  stored: ClusterFacts,
  given: RawSpec[],
): { problems: Problem[]; notes: Note[] } {
  const specs = [...new Map([...stored.specs, ...given].map((spec) => [spec.resource, spec])).values()];
  const after = subjectsOf({ ...stored, specs });
  const judgements = judge(rules, after, "declared");
  const broken = judgements.filter(({ verdict }) => verdict.result === "broken");
  // A cluster that gets its first spec has no labels of ours yet, and must not be refused for what it already breaks.
  const before =
    broken.length === 0
      ? []
      : stored.specs.length === 0
        ? judge(rules, after, "live")
        : judge(rules, subjectsOf(stored), "declared");
  const old = new Set(before.filter(({ verdict }) => verdict.result === "broken").map(judgementKey));
  const fresh = broken.filter((each) => !old.has(judgementKey(each)));
  const noteOf = (each: Judgement): Note => ({
    resource: each.resource,
    message: `It breaks the rule ${each.rule.name}: ${remedyOf(each)}`,
  });
  const warns = ({ rule }: Judgement): boolean => rule.spec.action === "warn";
  return {
    problems: fresh.filter((each) => !warns(each)).map((each) => ({ ...noteOf(each), path: "", reason: "RuleBroken" })),
    notes: [...fresh.filter(warns).map(noteOf), ...unknownNotes(judgements)],
  };
}
