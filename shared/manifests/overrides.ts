import { specMessage } from "../spec/descriptor.ts";
import type { NamedDocument, Policy } from "../spec/document.ts";
import { isEmptyObject, type Json, type JsonObject, listOf, showPath, textOf } from "../spec/json.ts";
import { type Kind, kindOf } from "../spec/names.ts";
import { POLICY_KEYS, policyKey, policyValue, readPolicy } from "../spec/policy.ts";
import { didYouMean, nearest } from "../spec/suggest.ts";
import type { Report } from "../spec/typed.ts";
import { type Candidate, setPolicy } from "./objects/candidate.ts";
import {
  ANNOTATION_PREFIX,
  annotation,
  type Diagnostic,
  fail,
  type Input,
  objectAt,
  type Place,
  textAt,
} from "./objects/item.ts";

/** A diagnostic about the `--policy` flag has this in place of a file name. */
export const POLICY_OPTION = "--policy";

export type Override = { key: keyof Policy; value: Json; source: Place };

function unknownKey(name: string): string {
  const keys = Object.keys(POLICY_KEYS);
  return `unknown policy key${didYouMean(nearest(name, keys)) || `; the keys are ${keys.join(", ")}`}`;
}

export function optionOverrides({ options, errors }: Pick<Input, "options" | "errors">): Override[] {
  return Object.entries(options.policy ?? {}).flatMap(([name, text]) => {
    const key = policyKey(name);
    if (!key) errors.push({ file: POLICY_OPTION, path: name, message: unknownKey(name) });
    return key ? [{ key, value: policyValue(key, text), source: [POLICY_OPTION, name] }] : [];
  });
}

function annotationOverrides({ item }: Candidate): Override[] {
  const names = Object.keys(objectAt(item, ["metadata", "annotations"])).filter((name) =>
    name.startsWith(ANNOTATION_PREFIX),
  );
  return names.flatMap((name) => {
    const source = annotation(name);
    const key =
      policyKey(name.slice(ANNOTATION_PREFIX.length)) ??
      fail(item, source, unknownKey(name.slice(ANNOTATION_PREFIX.length)));
    return key ? [{ key, value: policyValue(key, textAt(item, source) ?? ""), source }] : [];
  });
}

function isOtherKinds(path: Json, kind: Kind): boolean {
  const [field = ""] = textOf(path).split(".");
  return (
    !specMessage(kind).fields.has(field) && specMessage(kind === "Cluster" ? "NodePool" : "Cluster").fields.has(field)
  );
}

/** The key's new value, if any. `isShared`: the override is for clusters and pools alike, so each takes what applies to it. */
function valueFor(kind: Kind, policy: JsonObject, { key, value }: Override, isShared: boolean): Json | undefined {
  if (isShared && !POLICY_KEYS[key].kinds.includes(kind)) return undefined;
  if (key !== "ignore" || !Array.isArray(value)) return value;
  // Paths add up: replacing them would start to enforce what the manifest leaves to others.
  const paths = value.filter((path) => !isShared || !isOtherKinds(path, kind));
  return paths.length > 0 ? [...new Set([...listOf(policy.ignore), ...paths])] : undefined;
}

function override(candidate: Candidate, each: Override, isShared: boolean): void {
  const value = valueFor(candidate.kind, candidate.policy, each, isShared);
  if (value !== undefined) setPolicy(candidate, each.key, value, each.source);
}

/** Gives documents that have no policy that of `--policy`. */
export function withPolicy(
  documents: NamedDocument[],
  flags: Record<string, string>,
): { documents: NamedDocument[]; errors: Diagnostic[] } {
  const errors: Diagnostic[] = [];
  const overrides = optionOverrides({ options: { policy: flags }, errors });
  function policyOf(kind: Kind): { policy?: Policy } {
    const report: Report = { faults: [], warnings: [], ignoreUnknown: false };
    const given = Object.fromEntries(overrides.map((each) => [each.key, valueFor(kind, {}, each, true)]));
    const policy = readPolicy(kind, given, report) ?? {};
    for (const { path, message } of report.faults)
      errors.push({ file: POLICY_OPTION, path: showPath(path.slice(1)), message });
    return isEmptyObject(policy) ? {} : { policy };
  }
  const policies = { Cluster: policyOf("Cluster"), NodePool: policyOf("NodePool") };
  return {
    documents: documents.map(({ resource, document }) => ({
      resource,
      document: { ...document, ...policies[kindOf(resource)] },
    })),
    errors: [...new Map(errors.map((error) => [error.path, error])).values()],
  };
}

/** Annotations win over what a dialect implies, and `--policy` over both. */
export function applyOverrides(candidate: Candidate, fromOptions: Override[]): void {
  for (const each of annotationOverrides(candidate))
    override(candidate, each, candidate.item.kind === "GKEClusterConfig");
  for (const each of fromOptions) override(candidate, each, true);
}
