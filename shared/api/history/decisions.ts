/** Puts a person's decision on record, in the same commit as its first entry in history. */
import { randomBytes } from "node:crypto";
import { decisionMark } from "../../reconcile/decisions.ts";
import { someOf } from "../../spec/counting.ts";
import { clip } from "../../spec/json.ts";
import { DECISION } from "../../store/kinds.ts";
import type { Commit, Committed, Put } from "../../store/port.ts";
import { put } from "../../store/records.ts";
import type { Decision } from "../../store/schemas/history.ts";
import type { ApiPorts } from "../core/ports.ts";

export interface DecisionTerms extends Pick<Decision, "verb" | "by"> {
  /** What was decided, such as `Approved plan 3f9c2a7be01d`. */
  what: string;
  /** The full names of the resources that the decision concerns. */
  resources: string[];
}

const NAMED = 20;

function decisionOf({ verb, by, what, resources }: DecisionTerms, at: number): Decision {
  const message = `${clip(what, 1500)}${resources.length > 0 ? `: ${someOf(resources, NAMED)}` : ""}`;
  return { at, verb, by: clip(by, 200), resource: resources.length === 1 ? resources[0] : undefined, message };
}

const writesHistory = ({ put: puts }: Commit): boolean =>
  puts.some((each) => "collection" in each && each.collection === DECISION.collection);

/** The ports for carrying out one decision. An action that changes nothing writes no history, and leaves no decision. */
export function deciding(ports: ApiPorts, terms: DecisionTerms): ApiPorts {
  const { store, clock } = ports;
  const id = randomBytes(8).toString("hex");
  const decision = decisionOf(terms, clock.now());
  const record: Put[] = [put(DECISION, id, decision), { resource: decisionMark(id), data: {} }];
  // Clusters are written in parallel. The others wait for the commit that carries the record, which may meet a conflict.
  let isRecorded = Promise.resolve(false);
  function commit(given: Commit): Promise<Committed> {
    if (!writesHistory(given)) return store.commit(given);
    const before = isRecorded;
    const committed = before.then((done) => store.commit(done ? given : { ...given, put: [...given.put, ...record] }));
    const isWritten = committed.then(({ written }) => written).catch(() => false);
    isRecorded = before.then((done) => done || isWritten);
    return committed;
  }
  return {
    ...ports,
    store: { get: (place) => store.get(place), list: (what, query) => store.list(what, query), commit },
    signature: { actor: decision.by, decision: id },
  };
}
