/** `gker plan`: the reconciler's own planner, on specs that are not stored yet. It writes only to the cache. */
import { type CompiledRule, compileRules, objectionsTo } from "../../fleet/rules/judge.ts";
import type { Hold } from "../../plan/core/hold.ts";
import { readProjectClusters, type StoredCluster } from "../../reconcile/inputs.ts";
import { indexListing, mayBeMissing } from "../../reconcile/listing.ts";
import { readCluster } from "../../reconcile/observe.ts";
import type { GkeError } from "../../reconcile/ports.ts";
import type { NamedDocument } from "../../spec/document.ts";
import { groupBy } from "../../spec/group-by.ts";
import { type JsonObject, setAt } from "../../spec/json.ts";
import { clusterOf, groupByCluster, idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { Rule } from "../../spec/rule.ts";
import { matchesSelector, type Selector } from "../../spec/selector.ts";
import { planId, wholePlanId } from "../../status/plan-id.ts";
import type { Note, Problem } from "../../status/resource-status.ts";
import { CONTROLS, FLEET_CONTROLS, FLEET_KEY, STATE } from "../../store/kinds.ts";
import type { Store, StoredSpec } from "../../store/port.ts";
import { missing, readable, tryRead } from "../../store/records.ts";
import {
  type ClusterInput,
  type ClusterPreview,
  previewCluster,
  type PreviewDocument,
  previewStep,
  type PreviewStep,
  resourcesIn,
} from "./cluster-preview.ts";
import { previewLookups } from "./lookups.ts";
import type { Unknown } from "./unsettled.ts";
import { type Edit, editsOf } from "../documents/changes.ts";
import type { RawDocument } from "../documents/stored.ts";
import { resourcesOf } from "../core/names.ts";
import type { ReadOnlyGke } from "../core/ports.ts";
import { labelsIn } from "../status/select.ts";

export interface Preview {
  /** What `apply --plan` and `approve --plan` take. Node counts and waits, which change by themselves, are no part of it. */
  id: string;
  steps: PreviewStep[];
  problems: Problem[];
  notes: Note[];
  /** With no store to compare with, there are none. */
  documents: PreviewDocument[];
  /** The clusters on which an operation runs, so that further steps may follow. */
  unknown?: Unknown[];
}

export interface PreviewInput {
  documents: NamedDocument[];
  /** The documents that are absent because they would be pruned. */
  pruned?: string[];
  gke: ReadOnlyGke;
  store?: Store;
  now: number;
  /** Keeps to what the documents change against the stored specs. */
  changed?: boolean;
  /** Keeps to these resources. The rest of their clusters is still planned, since it bears on them. */
  only?: Set<string>;
  /** The documents stand for an apply by whoever owns the stored ones. */
  anyOwner?: boolean;
  /** Each cluster's holds once the documents are applied. By default, they are the stored ones. */
  holds?: Map<string, Hold[]>;
  /** The rollouts that the apply absorbs. */
  absorbed?: string[];
  rules?: Rule[];
  /** The changes of strategies and rules, which are listed after the other documents. */
  objects?: PreviewDocument[];
  /** The rollouts that the apply starts, which the id covers. */
  rollouts?: unknown[];
}

type Failure = { ok: false; resource: string; error: GkeError };
export type PreviewResult<T = Preview> = { ok: true; value: T } | Failure;

/** One list call serves a whole project. A single cluster needs only the permission to read itself. */
export async function readLive(
  gke: ReadOnlyGke,
  project: string,
  clusters: string[],
): Promise<Map<string, JsonObject> | Failure> {
  const listed = clusters.length > 1 ? await gke.listClusters(project) : undefined;
  if (listed && !listed.ok) return { ...listed, resource: `projects/${project}` };
  const live = listed ? indexListing(project, listed.value) : new Map<string, JsonObject>();
  for (const cluster of clusters.filter((name) => !listed || (!live.has(name) && mayBeMissing(listed.value, name)))) {
    const read = await readCluster(gke, cluster);
    if (!read.ok) return { ...read, resource: cluster };
    if (read.value) live.set(cluster, read.value);
  }
  return live;
}

/** The documents whose labels match before or after the apply, so that a change of label shows under both values. */
export function selectDocuments(documents: NamedDocument[], stored: StoredSpec[], selector: Selector): Set<string> {
  const given = documents.map(({ resource, document }) => ({ resource, data: document, version: "" }));
  const [before, after, known] = [labelsIn(stored), labelsIn([...stored, ...given]), new Set(resourcesOf(stored))];
  const matches = (resource: string): boolean =>
    matchesSelector(selector, after(resource)) || (known.has(resource) && matchesSelector(selector, before(resource)));
  return new Set([...resourcesOf(given), ...known].filter(matches));
}

interface Compared {
  stored: StoredCluster;
  given: RawDocument[];
  edits: Edit[];
}

/** Each cluster of one project's documents, beside what is stored about it. */
async function compare(input: PreviewInput, project: string, documents: NamedDocument[]): Promise<Compared[]> {
  const { store, anyOwner } = input;
  const known = store ? await readProjectClusters(store, project) : [];
  const byName = new Map(known.map((entry) => [entry.cluster, entry]));
  const fleetControls =
    known[0]?.fleetControls ??
    (store ? await tryRead(store, FLEET_CONTROLS, FLEET_KEY) : missing(FLEET_CONTROLS, FLEET_KEY));
  return [...groupByCluster(documents)].map(([cluster, own]) => {
    const stored = byName.get(cluster) ?? {
      cluster,
      specs: [],
      record: missing(STATE, cluster),
      controls: missing(CONTROLS, cluster),
      fleetControls,
    };
    const given = own.map(({ resource, document }) => ({ resource, data: document }));
    const specs = anyOwner
      ? stored.specs.map((spec) => ({ ...spec, data: setAt(spec.data, "owner", undefined) }))
      : stored.specs;
    return { stored, given, edits: store ? editsOf(specs, given) : [] };
  });
}

/** A manifest that says `state: absent` lifts a prune's need for approval, though the document stays the same. */
const isChanged = ({ stored, given, edits }: Compared): boolean =>
  edits.length > 0 ||
  (readable(stored.controls).value.pruned ?? []).some(({ resource }) => resourcesOf(given).includes(resource));

/** A plan without `--owner` has the id of the apply with it. */
const editsIn = (documents: PreviewDocument[]): unknown[] =>
  documents.flatMap(({ resource, changes }) => {
    const shown = changes.filter(({ path }) => path !== "owner");
    return shown.length > 0 ? [[resource, shown]] : [];
  });

function combine(
  plans: ClusterPreview[],
  { only, changed = false, objects = [], rollouts = [] }: PreviewInput,
): Preview {
  const isChosen = (resource: string): boolean => only?.has(resource) ?? true;
  const chosen = <T extends { resource: string }>(pick: (plan: ClusterPreview) => T[]): T[] =>
    plans.flatMap(pick).filter(({ resource }) => isChosen(resource));
  const planned = plans.flatMap(({ steps }) => steps).filter((step) => resourcesIn(step).some(isChosen));
  const steps = planned.map(previewStep);
  const [problems, documents] = [chosen((plan) => plan.problems), [...chosen((plan) => plan.documents), ...objects]];
  const unknown = plans.flatMap((plan) => plan.unknown ?? []);
  const keys = planned.map(({ gate }) => gate?.approvalKey);
  const shown = [...steps.map(({ resource, changes }) => [resource, changes]), ...editsIn(documents), ...rollouts];
  const hasMore =
    keys.includes(undefined) || objects.length + rollouts.length > 0 || documents.some(({ loosened }) => loosened);
  // Only the id of `--changed` is for `apply --plan`.
  const id = wholePlanId(planId(keys), shown, changed && hasMore);
  return {
    id,
    steps,
    problems,
    notes: chosen(({ notes }) => notes),
    documents,
    ...(unknown.length > 0 && { unknown }),
  };
}

function withObjections(
  plan: ClusterPreview,
  rules: CompiledRule[],
  { stored, given }: Compared,
  live: JsonObject | undefined,
): ClusterPreview {
  const { cluster, specs, record } = stored;
  const { problems, notes } = objectionsTo(rules, { cluster, live, specs, state: readable(record).value.state }, given);
  return { ...plan, problems: [...problems, ...plan.problems], notes: [...plan.notes, ...notes] };
}

/** GKE is not read for a cluster that `only` or `changed` leaves out. */
async function previewEach(
  input: PreviewInput,
  work: (cluster: ClusterInput) => Promise<ClusterPreview>,
): Promise<PreviewResult> {
  const { gke, now, only, changed = false, absorbed = [] } = input;
  const lookups = previewLookups(gke, input.store, now);
  const pruned = new Set(input.pruned);
  const rules = compileRules(input.rules ?? []);
  const wanted = only && new Set([...only].map(clusterOf));
  const documents = input.documents.filter(({ resource }) => wanted?.has(clusterOf(resource)) ?? true);
  const plans: ClusterPreview[] = [];
  for (const [project, own] of groupBy(documents, ({ resource }) => idOf(resource).project)) {
    const clusters = (await compare(input, project, own)).filter((each) => !changed || isChanged(each));
    const live = await readLive(
      gke,
      project,
      clusters.map(({ stored }) => stored.cluster),
    );
    if ("ok" in live) return live;
    // A cluster whose Kubernetes API does not answer takes seconds.
    const previews = await inParallel(clusters, async (each) => {
      const { cluster } = each.stored;
      const holds = input.holds?.get(cluster) ?? readable(each.stored.controls).value.holds ?? [];
      const planned = await work({ ...each, pruned, holds, absorbed, live: live.get(cluster), lookups, now });
      return rules.length > 0 && (!input.store || each.edits.length > 0)
        ? withObjections(planned, rules, each, live.get(cluster))
        : planned;
    });
    plans.push(...previews);
  }
  return { ok: true, value: combine(plans, input) };
}

export const preview = (input: PreviewInput): Promise<PreviewResult> =>
  previewEach(input, (cluster) => previewCluster(cluster, input.changed ?? false));

/** Only what the rules say to the changed documents, with no plan. */
export const previewRules = (input: PreviewInput): Promise<PreviewResult> =>
  previewEach({ ...input, changed: true }, async () => ({ steps: [], problems: [], notes: [], documents: [] }));
