import type { Finding, NamedDocument } from "../spec/document.ts";
import { isEmptyObject, showPath } from "../spec/json.ts";
import { formatName, groupByCluster } from "../spec/names.ts";
import type { Rule } from "../spec/rule.ts";
import type { Strategy } from "../spec/strategy.ts";
import { checkDocument, checkGroup } from "../spec/validate.ts";
import { collect } from "./collect.ts";
import { dialectOf } from "./dialects.ts";
import { isTemplate } from "./native/dialect.ts";
import { isRule, readRuleManifests } from "./native/rule.ts";
import { isStrategy, readStrategyManifests } from "./native/strategy.ts";
import { addCluster, type Candidate, type Clusters, noteOrigin, sourceOf } from "./objects/candidate.ts";
import {
  type Diagnostic,
  fail,
  type Input,
  type Item,
  markAt,
  type ReadOptions,
  report,
  type Source,
  textMapAt,
  warn,
  whereIs,
} from "./objects/item.ts";
import { applyOverrides, optionOverrides, POLICY_OPTION } from "./overrides.ts";
import { mendScalars } from "./objects/scalars.ts";
import { reportNotes } from "./templates/notes.ts";
import { resolveTemplates } from "./templates/resolve.ts";
import { readTerraform, splitSources } from "./terraform/files.ts";
import type { Managed } from "./terraform/handover.ts";
import { countLinesOf, countSeparators, noUsage, PastInputLimit } from "./yaml/limits.ts";

export type { Diagnostic, ReadOptions, Source };
export type ReadDocument = NamedDocument & { file: string; line: number };
export type Reading = {
  documents: ReadDocument[];
  strategies: Strategy[];
  rules: Rule[];
  errors: Diagnostic[];
  warnings: Diagnostic[];
  /** Objects of other kinds. */
  skipped: number;
  /** What each Terraform file manages. */
  managed: Managed[];
};

type Checked = NamedDocument & { candidate: Candidate };

const positionOf = ({ item, place }: Candidate): { file: string; line: number } => ({
  file: item.file,
  line: markAt(item, place).line,
});

const placeOf = (candidate: Candidate): string =>
  candidate.item.address ? `${candidate.item.address} in ${candidate.item.file}` : whereIs(positionOf(candidate));

function reportFault(candidate: Candidate, { path, message }: Finding): void {
  const source = sourceOf(candidate, path);
  if (source[0] !== POLICY_OPTION) return fail(candidate.item, source, message);
  candidate.item.failed = true;
  candidate.item.input.errors.push({ file: POLICY_OPTION, path: showPath(source.slice(1)), message });
}

function check(candidate: Candidate): Checked[] {
  const { item, id, kind, policy, state } = candidate;
  const labels = textMapAt(item, ["metadata", "labels"]);
  noteOrigin(candidate, ["labels"], ["metadata", "labels"]);
  const data = {
    spec: mendScalars(candidate),
    ...(!isEmptyObject(policy) && { policy }),
    ...(state !== undefined && { state }),
    ...(!isEmptyObject(labels) && { labels }),
  };
  // A document without a name is still checked, so that all of its faults are reported at once.
  const standIn = {
    project: "unknown",
    location: "us-central1",
    cluster: "unknown",
    pool: kind === "NodePool" ? "unknown" : undefined,
  };
  const resource = formatName(id ?? standIn);
  const result = checkDocument(resource, data, { ignoreUnknown: item.input.options.ignoreUnknown });
  for (const { path, message } of result.warnings) warn(item, sourceOf(candidate, path), message);
  if (result.ok) return id ? [{ resource, document: result.document, candidate }] : [];
  for (const fault of result.faults) reportFault(candidate, fault);
  return [];
}

function withoutRepeats(candidates: Candidate[]): Set<Candidate> {
  const first = new Map<string, Candidate>();
  for (const candidate of candidates) {
    if (!candidate.id) continue;
    const resource = formatName(candidate.id);
    const earlier = first.get(resource);
    if (!earlier) first.set(resource, candidate);
    else {
      const places = `${placeOf(earlier)} and ${placeOf(candidate)}`;
      fail(
        candidate.item,
        candidate.place,
        `${resource} is defined twice, at ${places}; keep one, or render the overlay first`,
      );
    }
  }
  return new Set(first.values());
}

function checkGroups(documents: Checked[]): void {
  for (const group of groupByCluster(documents).values()) {
    for (const { resource, finding } of checkGroup(group)) {
      const culprit = group.find((each) => each.resource === resource) ?? group[0];
      if (culprit) reportFault(culprit.candidate, finding);
    }
  }
}

/** Removes repeated diagnostics, and sorts the rest by file and line. */
function tidy(diagnostics: Diagnostic[], sources: Source[]): Diagnostic[] {
  const order = new Map(sources.map(({ file }, index) => [file, index]));
  const rank = ({ file }: Diagnostic): number => order.get(file) ?? -1;
  const distinct = new Map(diagnostics.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()].sort((a, b) => rank(a) - rank(b) || (a.line ?? 0) - (b.line ?? 0));
}

function candidatesOf(items: Item[]): { candidates: Candidate[]; skipped: number } {
  const ours = items.flatMap((item) => {
    const dialect = dialectOf(item);
    return dialect ? [{ item, dialect }] : [];
  });
  const clusters: Clusters = { ids: new Map(), byName: new Map() };
  for (const { item, dialect } of ours) {
    if (dialect.kinds[item.kind] === "Cluster") addCluster(clusters, item, dialect.clusterId(item));
  }
  return {
    candidates: ours.flatMap(({ item, dialect }) => dialect.candidates(item, clusters)),
    skipped: items.length - ours.length,
  };
}

/** Stands for the file in an error about all of the input. */
const wholeInput = ([first, second]: Source[]): string => (first && !second ? first.file : "input");

function readAll(input: Input, sources: Source[]): Omit<Reading, "errors" | "warnings"> {
  const { manifests, terraform } = splitSources(sources);
  for (const { text } of manifests) countSeparators(input.usage, text);
  for (const { text } of manifests) countLinesOf(input.usage, text);
  const overrides = optionOverrides(input);
  const items = manifests.flatMap((source) => collect(input, source));
  const templates = items.filter(isTemplate);
  const { candidates: written, skipped } = candidatesOf(
    items.filter((item) => !isTemplate(item) && !isStrategy(item) && !isRule(item)),
  );
  const { candidates: converted, managed } = readTerraform(input, terraform, written);
  const { candidates, parts, notes } = resolveTemplates(templates, [...written, ...converted]);
  for (const candidate of candidates) applyOverrides(candidate, overrides);
  const firsts = withoutRepeats(candidates);
  const checked = candidates.flatMap(check).filter(({ candidate }) => firsts.has(candidate));
  checkGroups(checked);
  for (const part of parts) check(part);
  reportNotes(notes);
  const strategies = readStrategyManifests(items.filter(isStrategy), checked);
  const rules = readRuleManifests(items.filter(isRule));
  if (candidates.length + strategies.length + rules.length === 0 && input.errors.length === 0) {
    const others = skipped > 0 ? `, only ${skipped} of other kinds` : "";
    const found = templates.length > 0 ? ", only templates; pass the clusters that extend them too" : others;
    report(input, { file: wholeInput(sources), message: `no GKE cluster or node pool found${found}` });
  }
  const documents = checked
    .filter(({ candidate }) => !candidate.item.failed)
    .map(({ resource, document, candidate }) => ({ resource, document, ...positionOf(candidate) }));
  return { documents, strategies, rules, skipped, managed };
}

/** Turns manifests of any dialect into checked native documents. With any error, some documents may be missing. */
export function readManifests(sources: Source[], options: ReadOptions = {}): Reading {
  const input: Input = { options, byType: new Map(), usage: noUsage(), errors: [], warnings: [] };
  try {
    const read = readAll(input, sources);
    return { ...read, errors: tidy(input.errors, sources), warnings: tidy(input.warnings, sources) };
  } catch (error) {
    if (!(error instanceof PastInputLimit)) throw error;
    const errors = [...tidy(input.errors, sources), { file: wholeInput(sources), message: error.message }];
    return {
      documents: [],
      strategies: [],
      rules: [],
      skipped: 0,
      managed: [],
      errors,
      warnings: tidy(input.warnings, sources),
    };
  }
}
