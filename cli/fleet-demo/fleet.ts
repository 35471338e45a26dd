/** The demo's fleet, before anything has happened to it. */
import type { NamedDocument, Policy } from "../../shared/spec/document.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { clusterName, poolName } from "../../shared/api/core/vocabulary.ts";
import type { Strategy } from "../../shared/spec/strategy.ts";

interface Member {
  env: "dev" | "staging" | "prod";
  location: string;
  /** The team decides which strategy governs the cluster, if any. */
  team: "shop" | "data" | "edge" | "platform";
  version: string;
  canary?: boolean;
}

const CLUSTERS = {
  "shop-dev": { env: "dev", location: "us-central1-a", team: "shop", version: "1.36" },
  "shop-staging": { env: "staging", location: "us-central1", team: "shop", version: "1.36" },
  "shop-us": { env: "prod", location: "us-central1", team: "shop", version: "1.35", canary: true },
  "shop-eu": { env: "prod", location: "europe-west1", team: "shop", version: "1.35" },
  "shop-asia": { env: "prod", location: "asia-east1", team: "shop", version: "1.35" },
  "shop-br": { env: "prod", location: "southamerica-east1", team: "shop", version: "1.35" },
  "data-dev": { env: "dev", location: "us-central1-a", team: "data", version: "1.36" },
  "data-us": { env: "prod", location: "us-central1", team: "data", version: "1.35" },
  "data-eu": { env: "prod", location: "europe-west1", team: "data", version: "1.35" },
  "edge-staging": { env: "staging", location: "us-east1", team: "edge", version: "1.36" },
  "edge-us": { env: "prod", location: "us-east1", team: "edge", version: "1.35" },
  "edge-eu": { env: "prod", location: "europe-west4", team: "edge", version: "1.35" },
  payments: { env: "prod", location: "us-central1", team: "platform", version: "1.35" },
  checkout: { env: "prod", location: "us-central1", team: "platform", version: "1.35" },
  search: { env: "prod", location: "europe-west1", team: "platform", version: "1.35" },
  ledger: { env: "prod", location: "us-east1", team: "platform", version: "1.34" },
  builds: { env: "dev", location: "us-central1-a", team: "platform", version: "1.36" },
} satisfies Record<string, Member>;

export type DemoName = keyof typeof CLUSTERS;

export const DEMO_NAMES = Object.keys(CLUSTERS) as DemoName[];

export const namesOfTeam = (team: Member["team"]): DemoName[] =>
  DEMO_NAMES.filter((name) => CLUSTERS[name].team === team);

export const demoCluster = (name: DemoName): string =>
  clusterName({ project: `acme-${CLUSTERS[name].env}`, location: CLUSTERS[name].location, cluster: name });

export interface Edit {
  resourceLabels?: JsonObject;
  /** Laid over the `config` of the pool `web`. */
  config?: JsonObject;
}

const WEB_POLICIES: Partial<Record<DemoName, Policy>> = {
  payments: { approval: "disruptive" },
  checkout: { replace: "createFirst" },
};

export function documentsOf(name: DemoName, edit: Edit = {}, policy?: Policy): NamedDocument[] {
  const { env, team, version, canary }: Member = CLUSTERS[name];
  const resource = demoCluster(name);
  const spec = {
    version,
    releaseChannel: { channel: "REGULAR" },
    resourceLabels: { env, team, ...edit.resourceLabels },
    workloadIdentityConfig: { workloadPool: `acme-${env}.svc.id.goog` },
  };
  const web = {
    autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: env === "prod" ? 12 : 3 },
    config: { machineType: "e2-standard-4", diskSizeGb: 100, ...edit.config },
  };
  const system = { nodeCount: 1, config: { machineType: "e2-standard-2" } };
  return [
    { resource, document: { spec, policy, labels: { env, team, ...(canary && { canary: "true" }) } } },
    { resource: poolName(resource, "system"), document: { spec: system } },
    {
      resource: poolName(resource, "web"),
      document: { spec: web, policy: WEB_POLICIES[name] ?? {} },
    },
  ];
}

const errorRatio = { name: "error-ratio", promql: 'error_ratio{cluster_name="$(cluster)"}', max: 0.01 };

export const STRATEGIES: Strategy[] = [
  {
    name: "shop",
    spec: {
      selector: { team: "shop" },
      waves: [
        { name: "dev", selector: { env: "dev" } },
        { name: "staging", selector: { env: "staging" } },
        { name: "canary", selector: { canary: "true" }, soak: "72h" },
        { name: "prod", maxConcurrent: 2, approval: true },
      ],
      checks: [errorRatio],
      checkDelay: "1m",
    },
  },
  {
    name: "data",
    spec: {
      selector: { team: "data" },
      waves: [{ name: "dev", selector: { env: "dev" }, soak: "2h" }, { name: "prod" }],
      checks: [{ name: "failed-jobs", promql: 'failed_jobs{cluster_name="$(cluster)"}', max: 2 }],
      checkDelay: "1m",
    },
  },
  {
    name: "edge",
    spec: {
      selector: { team: "edge" },
      waves: [
        { name: "staging", selector: { env: "staging" } },
        { name: "prod", maxConcurrent: 2, approval: true },
      ],
      checks: [errorRatio],
    },
  },
];
