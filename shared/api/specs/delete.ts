import { type Finding, fullPolicy, type FullPolicy, type Policy } from "../../spec/document.ts";
import { type JsonObject, objectOf, sameJson } from "../../spec/json.ts";
import { kindOf } from "../../spec/names.ts";
import { POLICY_KEYS, policyKey, policyValue } from "../../spec/policy.ts";
import { checkDocument } from "../../spec/validate.ts";
import type { StoredSpec } from "../../store/port.ts";
import type { Revision } from "../../store/schemas/history.ts";
import { deciding } from "../history/decisions.ts";
import { editsOf } from "../documents/changes.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { checkOwners, type OwnerOptions } from "./owners.ts";
import { newRevision, revisionHistory } from "./revisions.ts";
import { writeSpecs } from "./write.ts";
import { type Outcome, type Report, writeEach } from "../core/report.ts";
import { allOk, type DeletionObstacle, ok, refuse, type Result } from "../core/result.ts";
import type { Selection } from "../status/select.ts";
import { readViews } from "../status/statuses.ts";
import type { ClusterView } from "../status/view.ts";

export interface DeleteOptions extends OwnerOptions {
  /** Policies to set on the named resources, as text, such as `{ onDelete: "delete" }`. */
  policy?: Record<string, string>;
}

/** One resource that `deleteSpecs` would mark absent. */
export interface Deletion {
  resource: string;
  /** The document that would be stored. */
  data: JsonObject;
  /** `policy.onDelete` says whether GKE deletes the resource or keeps it. */
  policy: FullPolicy;
  /** What the deletion would wait for. */
  waitsFor: ("enforceMode" | "resume" | "approval")[];
  /** What is wrong with `data`. Any fault refuses the deletion. */
  faults: Finding[];
}

export interface ClusterDeletion {
  cluster: string;
  stored: StoredSpec[];
  deletions: Deletion[];
}

type Override = [key: keyof Policy, text: string];

function overridesOf({ policy = {} }: DeleteOptions): Result<Override[]> {
  return allOk(
    Object.entries(policy).map(([name, text]) => {
      const key = policyKey(name);
      return key ? ok<Override>([key, text]) : refuse({ kind: "unknownPolicy", key: name });
    }),
  );
}

function waitsOf(view: ClusterView, resource: string, policy: FullPolicy): Deletion["waitsFor"] {
  const waits: Deletion["waitsFor"] = [];
  if (policy.mode !== "enforce") waits.push("enforceMode");
  else if (view.resources.find((status) => status.resource === resource)?.phase === "Paused") waits.push("resume");
  if (policy.onDelete === "delete" && policy.approval !== "none") waits.push("approval");
  return waits;
}

function deletionOf(view: ClusterView, { resource, data: stored }: StoredSpec, overrides: Override[]): Deletion {
  const kind = kindOf(resource);
  const entries = overrides
    .filter(([key]) => POLICY_KEYS[key].kinds.includes(kind))
    .map(([key, text]) => [key, policyValue(key, text)] as const);
  const merged = Object.entries({ ...objectOf(stored.policy), ...Object.fromEntries(entries) });
  const overridden = Object.fromEntries(merged.filter(([, value]) => value !== null));
  const data = { ...stored, ...(entries.length > 0 && { policy: overridden }), state: "absent" };
  const checked = checkDocument(resource, data);
  const policy = fullPolicy(kind, checked.ok ? checked.document.policy : undefined);
  return {
    resource,
    data,
    policy,
    waitsFor: waitsOf(view, resource, policy),
    faults: checked.ok ? [] : checked.faults,
  };
}

const deletesCluster = (deletions: Deletion[]): boolean =>
  deletions.some(({ resource, policy }) => kindOf(resource) === "Cluster" && policy.onDelete === "delete");

/** Overrides reach only named resources: `onDelete=delete` on a cluster must not lift the protection of its pools. */
function prepareCluster(view: ClusterView, named: Set<string>, options: DeleteOptions): Result<ClusterDeletion> {
  const { cluster, specs, resources } = view;
  if (named.has(cluster) && !specs.some(({ resource }) => resource === cluster)) {
    return refuse({ kind: "clusterWithoutSpec", cluster, pools: resourcesOf(specs) });
  }
  const overrides = overridesOf(options);
  if (!overrides.ok) return overrides;
  const own = specs
    .filter(({ resource }) => named.has(resource))
    .map((spec) => deletionOf(view, spec, overrides.value));
  const gone = new Set(resourcesOf(resources.filter(({ phase }) => phase === "Deleted")));
  const pools = deletesCluster(own) ? specs.filter(({ resource }) => !named.has(resource) && !gone.has(resource)) : [];
  return ok({ cluster, stored: specs, deletions: [...own, ...pools.map((spec) => deletionOf(view, spec, []))] });
}

function obstaclesOf({ deletions }: ClusterDeletion): DeletionObstacle[] {
  const withCluster = deletesCluster(deletions);
  return deletions.flatMap(({ resource, policy: { onDelete }, faults }): DeletionObstacle[] => {
    if (faults.length > 0) return [{ kind: "invalidSpec", resource, faults }];
    if (onDelete === "delete" || (onDelete === "abandon" && !withCluster)) return [];
    return [{ kind: "protected", resource, onDelete, withCluster }];
  });
}

/** What deleting the selection would do, for the user to confirm. It writes nothing. One obstacle refuses it all. */
export async function prepareDelete(
  ports: ApiPorts,
  { named, specs }: Selection,
  options: DeleteOptions = {},
): Promise<Result<ClusterDeletion[]>> {
  const names = new Set(named);
  const views = await readViews(ports, resourcesOf(specs));
  const prepared = allOk(views.map((view) => prepareCluster(view, names, options)));
  if (!prepared.ok) return prepared;
  const owned = checkOwners(
    prepared.value.flatMap(({ deletions }) => deletions),
    options,
  );
  if (!owned.ok) return owned;
  const obstacles = prepared.value.flatMap(obstaclesOf);
  return obstacles.length > 0 ? refuse({ kind: "deletionRefused", obstacles }) : prepared;
}

async function writeCluster(
  ports: ApiPorts,
  revision: Revision,
  { cluster, stored, deletions }: ClusterDeletion,
): Promise<Result<Outcome[]>> {
  const changed = deletions.filter(
    ({ resource, data }) => !stored.some((spec) => spec.resource === resource && sameJson(spec.data, data)),
  );
  const writes = changed.map(({ resource, data }) => ({ resource, data }));
  const history = revisionHistory(ports, revision, editsOf(stored, writes));
  if (!(await writeSpecs(ports, { cluster, stored, writes, history, stated: resourcesOf(deletions) }))) {
    return refuse({ kind: "specsChanged", cluster });
  }
  return ok(
    deletions.map((each) => ({
      resource: each.resource,
      result: changed.includes(each) ? "marked absent" : "unchanged",
    })),
  );
}

/** Marks the specs absent. A cluster whose specs changed since `prepareDelete` is refused: the user saw others. */
export function deleteSpecs(given: ApiPorts, by: string, prepared: ClusterDeletion[]): Promise<Report> {
  const resources = prepared.flatMap(({ deletions }) => resourcesOf(deletions));
  const ports = deciding(given, { verb: "delete", by, what: "Marked absent", resources });
  const revision = newRevision({ author: by, message: "gker delete" }, ports.clock.now());
  return writeEach(prepared, (cluster) => writeCluster(ports, revision, cluster));
}
