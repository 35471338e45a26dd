/** Which live clusters and pools `import` takes. Besides the usual names, `projects/P` means a whole project. */
import type { NamedDocument } from "../../spec/document.ts";
import { type JsonObject, objectOf, textOf } from "../../spec/json.ts";
import { clusterName, clusterOf, idOf, namePartFault } from "../../spec/names.ts";
import { matchesSelector } from "../../spec/selector.ts";
import { importCluster } from "../../fields/chosen.ts";
import { byCluster, fullNamesIn, resolveNames, resourcesOf } from "../core/names.ts";
import type { ReadOnlyGke } from "../core/ports.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import type { Choice } from "../status/select.ts";

/** GKE's Cluster messages, by full name. */
export type LiveClusters = Map<string, JsonObject>;

const projectIn = (name: string): string | undefined => /^projects\/([^/]+)\/?$/.exec(name)?.[1];

/** A choice's names: the whole projects, the clusters and pools, and the full names among the latter. */
function namesIn(choice: Choice): Result<{ projects: string[]; resources: string[]; full: string[] }> {
  const names = choice.by === "names" ? choice.names : [];
  const projects = names.flatMap((name) => projectIn(name) ?? []);
  const [fault] = projects.flatMap((project) => namePartFault("project", project) ?? []);
  if (fault) return refuse({ kind: "invalidProject", fault });
  const resources = names.filter((name) => !projectIn(name));
  const full = fullNamesIn(resources);
  return full.ok ? ok({ projects, resources, full: full.value }) : full;
}

/** The projects to list in GKE. `fallback` gives those to search when the choice needs a project and names none. */
export async function projectsToList(choice: Choice, fallback?: () => Promise<string[]>): Promise<Result<string[]>> {
  const names = namesIn(choice);
  if (!names.ok) return names;
  const { projects, resources, full } = names.value;
  if (choice.by === "names" && full.length === resources.length) return ok(projects);
  if (choice.project) return ok([...projects, choice.project]);
  return fallback ? ok([...projects, ...(await fallback())]) : refuse({ kind: "projectNeeded" });
}

/** Lists the projects, and reads each cluster that is named in full. A listing that lacks a zone is refused. */
export async function readLiveClusters(
  gke: ReadOnlyGke,
  choice: Choice,
  projects: string[],
): Promise<Result<LiveClusters>> {
  const names = namesIn(choice);
  if (!names.ok) return names;
  const clusters: LiveClusters = new Map();
  for (const project of new Set(projects)) {
    const listed = await gke.listClusters(project);
    if (!listed.ok) return refuse({ kind: "gkeUnreadable", project, error: listed.error });
    const zones = listed.value.missingZones.filter((zone) => zone.startsWith(choice.location ?? ""));
    if (zones.length > 0) return refuse({ kind: "zonesMissing", zones });
    for (const live of listed.value.clusters) {
      clusters.set(clusterName({ project, location: textOf(live.location), cluster: textOf(live.name) }), live);
    }
  }
  for (const cluster of names.value.full.map(clusterOf)) {
    const read = await gke.getCluster(cluster);
    if (!read.ok) return refuse({ kind: "gkeUnreadable", project: idOf(cluster).project, error: read.error });
    clusters.set(cluster, read.value);
  }
  return ok(clusters);
}

/** Nothing is stored yet, so a choice by labels looks at the cluster's resource labels in GKE. */
function isCandidate(cluster: string, live: JsonObject, choice: Choice): boolean {
  const { project, location } = idOf(cluster);
  if (project !== (choice.project ?? project) || location !== (choice.location ?? location)) return false;
  return choice.by !== "labels" || matchesSelector(choice.selector, objectOf(live.resourceLabels));
}

/** Documents that declare the chosen clusters and pools as they are, each cluster before its pools. */
export function importDocuments(clusters: LiveClusters, choice: Choice, poolVersions = false): Result<NamedDocument[]> {
  const documents = [...clusters]
    .filter(([name, live]) => isCandidate(name, live, choice))
    .flatMap(([name, live]) => importCluster(name, live, poolVersions));
  if (choice.by !== "names") return ok(byCluster(documents));
  const names = namesIn(choice);
  if (!names.ok) return names;
  const resolved = resolveNames(names.value.resources, resourcesOf(documents), "live");
  if (!resolved.ok) return resolved;
  const [named, projects] = [new Set(resolved.value), new Set(names.value.projects)];
  const isChosen = ({ resource }: NamedDocument): boolean =>
    named.has(resource) || named.has(clusterOf(resource)) || projects.has(idOf(resource).project);
  return ok(byCluster(documents.filter(isChosen)));
}
