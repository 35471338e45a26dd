import { readManifests } from "../../shared/manifests/read.ts";
import { SHOP, shown } from "./support.ts";

export const CLUSTER = "google_container_cluster";
export const POOL = "google_container_node_pool";

export const clusterValues = (more = {}) => ({
  id: SHOP,
  name: "shop",
  master_version: "1.34.9-gke.1131000",
  networking_mode: "VPC_NATIVE",
  release_channel: [{ channel: "REGULAR" }],
  ...more,
});

export const poolValues = (more = {}, name = "web") => ({
  id: `${SHOP}/nodePools/${name}`,
  name,
  cluster: "shop",
  version: "1.33.5-gke.100",
  node_count: 2,
  initial_node_count: 2,
  node_config: [{ machine_type: "e2-standard-4" }],
  ...more,
});

/** A resource of raw state, with one instance. */
export const resource = (
  type: string,
  attributes: object,
  { instance = {}, ...more } = {} as Record<string, unknown>,
) => ({
  mode: "managed",
  type,
  name: "main",
  instances: [{ attributes, ...(instance as object) }],
  ...more,
});

export const state = (...resources: object[]) => ({ version: 4, terraform_version: "1.11.4", resources });

type Change = { type: string; actions?: string[]; [key: string]: unknown };

export const plan = (changes: Change[], more = {}) => ({
  format_version: "1.2",
  planned_values: {},
  resource_changes: changes.map(({ type, actions = ["create"], ...change }) => ({
    mode: "managed",
    type,
    name: "main",
    change: { actions, ...change },
  })),
  ...more,
});

export const shownState = (...resources: object[]) => ({
  format_version: "1.0",
  values: { root_module: { child_modules: [{ address: "module.gke", resources }] } },
});

export function convert(...files: (object | string)[]) {
  const texts = files.map((file) => (typeof file === "string" ? file : JSON.stringify(file, null, 2)));
  const reading = readManifests(texts.map((text, index) => ({ file: `${index}.json`, text })));
  return {
    ...reading,
    specs: reading.documents.map(({ document }) => document.spec),
    policies: reading.documents.map(({ document }) => document.policy),
    errors: shown(reading.errors).join("\n"),
    warnings: shown(reading.warnings).join("\n"),
  };
}
