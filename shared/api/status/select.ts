import { type JsonObject, objectOf } from "../../spec/json.ts";
import { clusterOf, idOf, shortName, splitName } from "../../spec/names.ts";
import { matchesSelector, type Selector } from "../../spec/selector.ts";
import type { Store, StoredSpec } from "../../store/port.ts";
import { listProjects, readProjectSpecs, readSpecs } from "../../store/specs.ts";
import { byCluster, fullName, fullNamesIn, resolveNames, resourcesOf } from "../core/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import { readViews, replacementOf, statusesOf } from "./statuses.ts";

/** Where to look. */
export interface Scope {
  project?: string;
  location?: string;
}

/** How a user points at resources. An empty list of names means none of them. */
export type Choice = Scope & ({ by: "names"; names: string[] } | { by: "labels"; selector: Selector } | { by: "all" });

export interface Selection {
  choice: Choice;
  /** What the user named. The list may hold a cluster of which only pools are stored. */
  named: string[];
  /** The specs of `named` and of each named cluster's pools, a cluster before its pools. */
  specs: StoredSpec[];
}

export async function readAllSpecs(store: Store, project?: string): Promise<StoredSpec[]> {
  const projects = project ? [project] : await listProjects(store);
  return (await inParallel(projects, (each) => readProjectSpecs(store, each))).flat();
}

export const isInScope = (resource: string, { project, location }: Scope): boolean =>
  (!project || idOf(resource).project === project) && (!location || idOf(resource).location === location);

async function readInScope(store: Store, scope: Scope): Promise<StoredSpec[]> {
  return (await readAllSpecs(store, scope.project)).filter(({ resource }) => isInScope(resource, scope));
}

/**
 * The stored pools that some of the names mean by their name in GKE, keyed by that name in full. A name that a stored
 * spec has is not looked for.
 */
async function replacedPools(ports: ApiPorts, names: string[], stored: string[]): Promise<Map<string, string>> {
  const known = new Set(stored.flatMap((resource) => [resource, shortName(resource)]));
  const unknown = new Set(names.map((name) => fullName(name) ?? name).filter((name) => !known.has(name)));
  const clusters = new Set([...unknown].map((name) => splitName(name)?.cluster ?? name.split("/")[0]));
  const views = await readViews(
    ports,
    stored.filter((resource) => clusters.has(idOf(resource).cluster)),
  );
  const pairs = statusesOf(views).flatMap((status) => {
    const live = replacementOf(status);
    return live && (unknown.has(live) || unknown.has(shortName(live))) ? [[live, status.resource] as const] : [];
  });
  return new Map(pairs);
}

async function selectByName(ports: ApiPorts, choice: Choice & { by: "names" }): Promise<Result<Selection>> {
  const { store } = ports;
  const full = fullNamesIn(choice.names);
  if (!full.ok) return full;
  const stored =
    full.value.length === choice.names.length
      ? (await inParallel(new Set(full.value.map(clusterOf)), (cluster) => readSpecs(store, cluster))).flat()
      : await readInScope(store, choice);
  const candidates = [...new Set(stored.flatMap(({ resource }) => [clusterOf(resource), resource]))];
  const replaced = await replacedPools(ports, choice.names, candidates);
  const resolved = resolveNames(choice.names, [...candidates, ...replaced.keys()], "stored");
  if (!resolved.ok) return resolved;
  const named = new Set(resolved.value.map((name) => replaced.get(name) ?? name));
  const specs = stored.filter(({ resource }) => named.has(resource) || named.has(clusterOf(resource)));
  return ok({ choice, named: [...named], specs: byCluster(specs) });
}

/** Makes a function that gives a resource's labels. A pool has its cluster's unless it sets them itself. */
export function labelsIn(specs: StoredSpec[]): (resource: string) => JsonObject {
  const own = new Map(specs.map(({ resource, data }) => [resource, objectOf(data.labels)]));
  return (resource) => ({ ...own.get(clusterOf(resource)), ...own.get(resource) });
}

/** The specs within a choice's project, location and selector. */
export function narrow(specs: StoredSpec[], choice: Choice): StoredSpec[] {
  const labelsOf = labelsIn(specs);
  const matches = (resource: string): boolean =>
    choice.by !== "labels" || matchesSelector(choice.selector, labelsOf(resource));
  return specs.filter(({ resource }) => isInScope(resource, choice) && matches(resource));
}

/** The stored specs that a choice means, which may be none. A name that means no spec, or several, is refused. */
export async function select(ports: ApiPorts, choice: Choice): Promise<Result<Selection>> {
  if (choice.by === "names") return selectByName(ports, choice);
  const specs = byCluster(narrow(await readAllSpecs(ports.store, choice.project), choice));
  const chosen = new Set(resourcesOf(specs));
  const named = [...chosen].filter((name) => name === clusterOf(name) || !chosen.has(clusterOf(name)));
  return ok({ choice, named, specs });
}

/** As `select`, for actions that need something to act on. */
export async function selectSome(ports: ApiPorts, choice: Choice): Promise<Result<Selection>> {
  const selected = await select(ports, choice);
  return selected.ok && selected.value.specs.length === 0 ? refuse({ kind: "nothingSelected" }) : selected;
}

export { listProjects } from "../../store/specs.ts";
