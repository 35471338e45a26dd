/** GKE as a file saw it: the output of `gcloud container clusters describe` or `list`, or a Cloud Asset export. */
import { parseAllDocuments, visit, type YAMLMap } from "yaml";
import { CODE } from "../../reconcile/errors.ts";
import type { GkeResult } from "../../reconcile/ports.ts";
import { getAt, isObject, type Json, type JsonObject, textOf } from "../../spec/json.ts";
import { clusterName, idOf, nameFault, splitName } from "../../spec/names.ts";
import type { ReadOnlyGke } from "../core/ports.ts";

const HOW = "Save it with `gcloud container clusters describe NAME --format=json`, or with `list`.";

/** Two outputs of `describe` in a row would read as one cluster. The library's `uniqueKeys` takes quadratic time. */
function refuseRepeatedKeys(_: unknown, { items }: YAMLMap): void {
  if (new Set(items.map(({ key }) => String(key))).size < items.length)
    throw new Error(`It repeats a key. Is a line with --- missing between two clusters? ${HOW}`);
}

/** gcloud prints no aliases. `toJS` throws a ReferenceError at one. */
function yamlValues(text: string): Json[] {
  const documents = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false, logLevel: "error" });
  if (documents.some(({ errors }) => errors.length > 0)) throw new SyntaxError();
  for (const document of documents) visit(document, { Map: refuseRepeatedKeys });
  return documents.map((document) => document.toJS({ maxAliasCount: 0 })).filter((value) => value !== null);
}

/** JSON values one after another, as an asset export has them, or the YAML documents that gcloud prints by default. */
export function parseSaved(text: string): Json[] {
  try {
    const values = /^\s*[[{]/.test(text)
      ? text
          .trim()
          .split(/(?<=[\]}])\s*\n(?=[[{])/)
          .map((value) => JSON.parse(value))
      : yamlValues(text);
    if (values.length === 0) throw new Error(`It is empty. ${HOW}`);
    return values.flat();
  } catch (error) {
    // The parser's own message quotes the file, which may hold a client key.
    if (error instanceof SyntaxError || error instanceof ReferenceError)
      throw new Error(`It is neither JSON nor YAML. ${HOW}`);
    throw error;
  }
}

/** An asset holds its cluster in `resource.data`. Assets of other types are passed over. */
function clustersOfAsset(asset: JsonObject): Json[] {
  if ((asset.assetType ?? asset.asset_type) !== "container.googleapis.com/Cluster") return [];
  const data = getAt(asset, "resource.data");
  if (!isObject(data)) throw new Error("Its assets lack their data. Export them with --content-type=resource.");
  return [{ selfLink: asset.name, ...data }];
}

function entriesOf(saved: Json): Json[] {
  if (!isObject(saved)) return [saved];
  const listed = saved.clusters ?? saved.assets;
  if (Array.isArray(listed)) return listed.flatMap(entriesOf);
  if (saved.assetType ?? saved.asset_type) return clustersOfAsset(saved);
  // The API's answer for a project with no clusters.
  return Object.keys(saved).length === 0 ? [] : [saved];
}

function nameOf(live: JsonObject, position: number, fallbackProject: string | undefined): string {
  const linked = splitName(textOf(live.selfLink).replace(/^.*?(?=projects\/)/, ""));
  const [location, cluster] = [textOf(live.location ?? live.zone) || linked?.location, textOf(live.name)];
  if (linked?.pool)
    throw new Error(`Entry ${position} is the node pool ${linked.pool}, and its whole cluster is needed. ${HOW}`);
  if (!location || !cluster)
    throw new Error(`Entry ${position} has no name or location, so it is not a cluster. ${HOW}`);
  const project = linked && !/^\d+$/.test(linked.project) ? linked.project : fallbackProject;
  if (!project)
    throw new Error(`The cluster ${JSON.stringify(cluster)} has no selfLink that names its project; give --project.`);
  const fault = nameFault({ project, location, cluster });
  if (fault) throw new Error(`Entry ${position} has a bad name: ${fault}.`);
  return clusterName({ project, location, cluster });
}

export function savedGke(
  saved: Json,
  fallback: { project?: string } = {},
): ReadOnlyGke & { clusters: Map<string, JsonObject> } {
  const clusters = new Map<string, JsonObject>();
  for (const [index, live] of [saved].flat().flatMap(entriesOf).entries()) {
    if (!isObject(live)) throw new Error(`Entry ${index + 1} is not a cluster. ${HOW}`);
    const name = nameOf(live, index + 1, fallback.project);
    if (clusters.has(name)) throw new Error(`It holds ${name} twice.`);
    clusters.set(name, { ...live, location: idOf(name).location });
  }
  const refuse = (code: number, message: string): Promise<GkeResult<never>> =>
    Promise.resolve({ ok: false, error: { code, message } });
  const offline = (): Promise<GkeResult<never>> => refuse(CODE.UNAVAILABLE, "the plan is made offline");
  const notSaved = (): Promise<GkeResult<never>> =>
    refuse(CODE.UNAVAILABLE, "a saved file does not hold it; run without --live");
  return {
    clusters,
    getCluster(name) {
      const value = clusters.get(name);
      return value ? Promise.resolve({ ok: true, value }) : refuse(CODE.NOT_FOUND, `Not found: ${name}.`);
    },
    listClusters(project) {
      const inProject = [...clusters].filter(([name]) => idOf(name).project === project).map(([, live]) => live);
      return Promise.resolve({ ok: true, value: { clusters: inProject, missingZones: [] } });
    },
    getServerConfig: offline,
    getGroupSize: offline,
    getMachineType: offline,
    getRegion: offline,
    getKubernetes: () => Promise.resolve({ fault: "connection" }),
    savedWorkloads: { error: "The plan is made offline. Give it the cluster's pods with --workloads." },
    getUpgradeInfo: notSaved,
    listInsights: notSaved,
    listBulletins: notSaved,
  };
}
