import { groupBy } from "./group-by.ts";

export type Kind = "Cluster" | "NodePool";

export interface ResourceId {
  project: string;
  location: string;
  cluster: string;
  pool?: string;
}

export const DEFAULT_POOL = "default-pool";
/** The pool that we create a cluster with, when it has none to start from. */
export const BOOTSTRAP_POOL = "gker-bootstrap";

const LABEL = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;
const LABEL_RULE = "1 to 40 lowercase letters, digits and hyphens, starting with a letter and not ending in a hyphen";

const PARTS: Record<keyof ResourceId, { pattern: RegExp; rule: string }> = {
  project: {
    pattern: /^([a-z0-9][-a-z0-9.]{0,62}:)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/,
    rule: "a project id such as acme-prod, not its number or display name",
  },
  location: {
    pattern: /^[a-z]{2,20}(-[a-z]{1,20}){1,2}[0-9]{1,3}(-[a-z0-9]{1,8})?$/,
    rule: "a region such as us-central1 or a zone such as us-central1-a",
  },
  cluster: { pattern: LABEL, rule: LABEL_RULE },
  pool: { pattern: LABEL, rule: LABEL_RULE },
};

/** Why `value` cannot be that part of a name. Names become Firestore paths, so nothing unchecked passes. */
export function namePartFault(part: keyof ResourceId, value: string): string | undefined {
  const { pattern, rule } = PARTS[part];
  return pattern.test(value) ? undefined : `${JSON.stringify(value.slice(0, 80))} must be ${rule}`;
}

export function nameFault(id: ResourceId): string | undefined {
  for (const part of ["project", "location", "cluster", "pool"] as const) {
    const value = id[part];
    const fault = value === undefined ? undefined : namePartFault(part, value);
    if (fault) return `the ${part} ${fault}`;
  }
  return undefined;
}

const NAME = /^projects\/([^/]+)\/(?:locations|zones)\/([^/]+)\/clusters\/([^/]+)(?:\/nodePools\/([^/]+))?$/;

/** The parts of anything shaped like a resource name, valid or not. GKE writes `zones/` for zonal clusters. */
export function splitName(name: string): ResourceId | undefined {
  const [, project, location, cluster, pool] = NAME.exec(name) ?? [];
  if (!project || !location || !cluster) return undefined;
  return pool ? { project, location, cluster, pool } : { project, location, cluster };
}

export function parseName(name: string): ResourceId | undefined {
  const id = splitName(name);
  return id && !nameFault(id) ? id : undefined;
}

/** The parts of a name that is known to be well formed. */
export function idOf(name: string): ResourceId {
  const id = splitName(name);
  if (!id) throw new Error(`${JSON.stringify(name)} is not the name of a cluster or node pool`);
  return id;
}

export const parentName = (id: ResourceId): string => `projects/${id.project}/locations/${id.location}`;
export const clusterName = (id: ResourceId): string => `${parentName(id)}/clusters/${id.cluster}`;
export const poolName = (cluster: string, pool: string): string => `${cluster}/nodePools/${pool}`;
export const formatName = (id: ResourceId): string => (id.pool ? poolName(clusterName(id), id.pool) : clusterName(id));
export const clusterOf = (name: string): string => clusterName(idOf(name));
export const kindOf = (name: string): Kind => (idOf(name).pool ? "NodePool" : "Cluster");
export const isZone = (location: string): boolean => /[0-9]-[a-z0-9]+$/.test(location);
export const regionOf = (location: string): string => (isZone(location) ? location.replace(/-[^-]+$/, "") : location);

/** `cluster` or `cluster/pool`. */
export function shortName(name: string): string {
  const { cluster, pool } = idOf(name);
  return pool ? `${cluster}/${pool}` : cluster;
}

export const groupByCluster = <T extends { resource: string }>(items: readonly T[]): Map<string, T[]> =>
  groupBy(items, ({ resource }) => clusterOf(resource));

/** `https://www.googleapis.com/compute/v1/projects/…` and `//container.googleapis.com/projects/…` to `projects/…`. */
export const withoutHost = (link: string): string =>
  link.replace(/^((https?:)?\/\/[^/]+|[\w.-]+\.google(apis)?\.com)\/([^/]+\/){0,2}?(?=projects\/)/, "");
