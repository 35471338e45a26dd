/** Whether the scheduler could put a pod on a kind of node. What cannot be known is said to be unknown. */
import { clip } from "../../spec/json.ts";
import type { Room } from "./allocatable.ts";
import { HOSTNAME, showTaint } from "./labels.ts";
import { showAmount } from "../snapshot/quantity.ts";
import type { Labels, Needs, Requirement, Taint, Terms, Toleration } from "../snapshot/types.ts";

/** Nodes that are alike to the scheduler, but for their names. */
export interface NodeKind {
  labels: Labels;
  /** Whether these nodes may turn out to have another value for this label, or none. */
  isUnsure(key: string): boolean;
  /** The names that these nodes have, or may keep. */
  names: ReadonlySet<string>;
  /** Some of these nodes may go by other names. */
  renamed: boolean;
  taints: Taint[];
}

export type Answer = "yes" | "no" | "unknown";

/** Why a pod does not fit, or may not. Of several nodes' refusals, the one of the highest `stage` is the most telling. */
export interface Misfit {
  answer: "no" | "unknown";
  stage: number;
  cause: string;
  /** The label that decided the answer. */
  key?: string;
}

const isInteger = (text: string | undefined): boolean => /^[+-]?\d+$/.test(text ?? "");

export function meets({ operator, values }: Requirement, value: string | undefined): boolean {
  if (operator === "In" || operator === "NotIn")
    return (value !== undefined && values.includes(value)) === (operator === "In");
  if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
  if (!isInteger(value) || !isInteger(values[0])) return false;
  return operator === "Gt" ? Number(value) > Number(values[0]) : Number(value) < Number(values[0]);
}

const namesNode = ({ key }: Requirement): boolean => key === HOSTNAME || key === "metadata.name";

/** `name` is one node of the kind, or "" for one that no requirement names. */
function answerTo(requirement: Requirement, kind: NodeKind, name: string): Answer {
  if (!namesNode(requirement)) {
    if (kind.isUnsure(requirement.key)) return "unknown";
    return meets(requirement, kind.labels.get(requirement.key)) ? "yes" : "no";
  }
  if (!meets(requirement, name)) return "no";
  return kind.renamed && name && requirement.operator === "In" ? "unknown" : "yes";
}

/** The requirement that rules the node out, or else one that may. */
function unmetIn(term: Requirement[], kind: NodeKind, name: string): [Requirement, Misfit["answer"]] | undefined {
  let unsure: Requirement | undefined;
  for (const requirement of term) {
    const answer = answerTo(requirement, kind, name);
    if (answer === "no") return [requirement, answer];
    if (answer === "unknown") unsure ??= requirement;
  }
  return unsure && [unsure, "unknown"];
}

export function showRequirement({ key, operator, values }: Requirement): string {
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
  return clip(`${key} ${operator}${values.length > 0 ? ` (${values.join(", ")})` : ""}`, 200);
}

function termsMisfit(terms: Terms, kind: NodeKind, name: string, stage: number, verb: string): Misfit | undefined {
  const all = terms.map((term) => unmetIn(term, kind, name));
  if (all.includes(undefined)) return undefined;
  const [requirement, answer = "no"] = all.find((unmet) => unmet?.[1] === "unknown") ?? all[0] ?? [];
  const others = terms.length > 1 ? ", or another of its terms" : "";
  const cause = `${verb} ${requirement ? showRequirement(requirement) + others : "an empty term, which matches no node"}`;
  return { answer, stage, cause, key: requirement?.key };
}

/** `Gt` and `Lt` are behind a feature gate, and are taken to tolerate. */
const tolerates = ({ key, operator, value, effect }: Toleration, taint: Taint): boolean =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator !== "Equal" || value === taint.value);

const gravest = (all: (Misfit | undefined)[]): Misfit | undefined =>
  all.find((each) => each?.answer === "no") ?? all.find(Boolean);

/** The most hopeful of the misfits on several nodes. None if the pod fits on any of them. */
export function closest(all: (Misfit | undefined)[]): Misfit | undefined {
  if (all.includes(undefined)) return undefined;
  const rank = (misfit: Misfit | undefined): number => (misfit?.answer === "unknown" ? 100 : 0) + (misfit?.stage ?? 0);
  return all.reduce((best, each) => (rank(each) > rank(best) ? each : best), all[0]);
}

/** The node names that a pod's constraints mention. */
export const namedBy = ({ selector, affinity = [], volumes }: Needs): string[] =>
  [selector, ...affinity, ...volumes.flat()].flatMap((term) => term.filter(namesNode).flatMap(({ values }) => values));

/** Why no node of the kind is a place for the pod, whatever room it has. With `only`, that one node is meant. */
export function placeMisfit(needs: Needs, kind: NodeKind, only?: string): Misfit | undefined {
  const { selector, affinity, volumes, tolerations } = needs;
  const named = [...new Set(namedBy(needs))].filter((name) => kind.names.has(name));
  // The nodes that the pod does not name are all alike to it.
  const hasOthers = kind.renamed || kind.names.size > named.length;
  const taint = kind.taints.find((each) => !tolerations.some((toleration) => tolerates(toleration, each)));
  const misfitOn = (name: string): Misfit | undefined =>
    gravest([
      termsMisfit([selector], kind, name, 1, "it selects"),
      affinity && termsMisfit(affinity, kind, name, 2, "its node affinity needs"),
      taint && { answer: "no", stage: 3, cause: `it does not tolerate the taint ${showTaint(taint)}` },
      ...volumes.map((terms) => termsMisfit(terms, kind, name, 4, "its volume needs a node with")),
    ]);
  return closest((only ? [only] : hasOthers ? [...named, ""] : named).map(misfitOn));
}

export const mostOf = ({ most, isOpen }: Room, resource: string): number =>
  most.get(resource) ?? (isOpen ? Infinity : 0);

export function sizeMisfit({ requests }: Needs, room: Room): Misfit | undefined {
  return gravest(
    [...requests].map(([resource, amount]): Misfit | undefined => {
      if (amount <= Math.max(0, room.least.get(resource) ?? 0)) return undefined;
      const most = Math.max(0, mostOf(room, resource));
      const asks = `it asks for ${showAmount(resource, amount)}`;
      if (amount <= most) return { answer: "unknown", stage: 5, cause: asks };
      // The largest node is the one to name.
      const stage = 5 + most / amount;
      return {
        answer: "no",
        stage,
        cause: `${asks}, and a node that it may use has at most ${showAmount(resource, most)} for it`,
      };
    }),
  );
}

export const misfitOf = (needs: Needs, kind: NodeKind, room: Room): Misfit | undefined => {
  const place = placeMisfit(needs, kind);
  return place?.answer === "no" ? place : gravest([place, sizeMisfit(needs, room)]);
};
