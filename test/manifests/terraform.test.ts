import { describe, expect, test } from "vitest";
import { readFiles, SHOP } from "./support.ts";
import {
  CLUSTER,
  clusterValues,
  convert,
  plan,
  POOL,
  poolValues,
  resource,
  shownState,
  state,
} from "./terraform-support.ts";

const SECRET = "hunter2-hunter2";
const WEB = { nodeCount: 2, config: { machineType: "e2-standard-4" } };
const withCluster = (values: object) => convert(state(resource(CLUSTER, clusterValues(values))));
const withPool = (values: object, more?: Record<string, unknown>) =>
  convert(state(resource(POOL, poolValues(values), more)));

describe("from a state", () => {
  test("a cluster's mirror of its pools declares nothing, and the pools left over are named", () => {
    const mirror = {
      node_config: [{ machine_type: "e2-micro" }],
      node_version: "1.33.5-gke.100",
      node_pool: [poolValues(), poolValues({}, "by-hand")],
    };
    const { specs, warnings } = convert(state(resource(CLUSTER, clusterValues(mirror)), resource(POOL, poolValues())));
    expect(specs).toEqual([{ version: "1.34", releaseChannel: { channel: "REGULAR" } }, WEB]);
    expect(warnings).toMatch(/stay unmanaged: by-hand; `gker import /);
  });

  test("an autoscaled pool has no nodeCount, and no pool has its version", () => {
    const autoscaling = [{ min_node_count: 1, max_node_count: 4, total_min_node_count: 0, total_max_node_count: 0 }];
    expect(withPool({ autoscaling, node_count: 3, initial_node_count: 0 }).specs).toEqual([
      { autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: 4 }, config: WEB.config },
    ]);
  });

  test.each([0, 1])("a node_count of %d that GKE's own count contradicts is left out", (size) => {
    const { specs, warnings } = withPool({ node_count: size });
    expect(specs).toEqual([{ config: WEB.config }]);
    expect(warnings).toContain("size is in doubt");
  });

  test("a pool in its zonal cluster's one zone is not pinned there", () => {
    const id = SHOP.replace("us-central1", "us-central1-a");
    const pool = poolValues({ id: `${id}/nodePools/web`, node_locations: ["us-central1-a"] });
    expect(convert(state(resource(CLUSTER, clusterValues({ id })), resource(POOL, pool))).specs[1]).toEqual(WEB);
  });

  test.each([
    ["1.34.9", "1.34.9"],
    ["1.31", "1.34"],
    ["latest", "1.34"],
    [null, "1.34"],
  ])("the floor %s gives the version %s", (floor, version) => {
    expect(withCluster({ min_master_version: floor }).specs[0]?.version).toBe(version);
  });

  test.each([
    [{ deletion_protection: true, deletion_policy: "ABANDON" }, { onDelete: "refuse" }],
    [{ deletion_protection: false }, { onDelete: "delete" }],
    [{ deletion_protection: false, deletion_policy: "ABANDON" }, { onDelete: "abandon" }],
    [{ deletion_protection: false, deletion_policy: "PREVENT" }, { onDelete: "refuse" }],
    [{ remove_default_node_pool: true }, { removeDefaultPool: true }],
    [{}, undefined],
  ])("%j is the policy %j", (values, policy) => expect(withCluster(values).policies).toEqual([policy]));

  test("the keys of maps keep their spelling, and Google's own labels are not ours", () => {
    const labels = { cost_center: "a_b", "goog-terraform-provisioned": "true" };
    expect(withCluster({ terraform_labels: labels }).specs[0]?.resourceLabels).toEqual({ cost_center: "a_b" });
  });

  test("an attribute of a newer or beta provider is left out, with a warning if it is in use", () => {
    const { errors, warnings } = withCluster({
      warp_drive: [{ enabled: true }],
      istio: [{ disabled: true }],
      later: [],
    });
    expect(errors).toBe("");
    expect(warnings).toMatch(/^[^\n]*warp_drive: left out[^\n]*$/);
  });

  test("data sources and other resources are passed over", () => {
    const others = [resource(CLUSTER, clusterValues(), { mode: "data" }), resource("random_id", { id: SHOP })];
    expect(convert(state(...others, resource(POOL, poolValues())))).toMatchObject({ specs: [WEB], warnings: "" });
  });

  test("`show -json` gives the same as raw state, also with a byte order mark and CRLF", () => {
    const shown = shownState({ mode: "managed", type: POOL, name: "main", index: 'a."b', values: poolValues() });
    expect(convert(`\ufeff${JSON.stringify(shown, null, 1).replaceAll("\n", "\r\n")}`).specs).toEqual([WEB]);
  });

  test("a tainted resource is read with a warning, and a deposed one is left out", () => {
    expect(withPool({}, { instance: { status: "tainted" } })).toMatchObject({
      specs: [WEB],
      warnings: expect.stringMatching(/tainted/),
    });
    const instances = [{ attributes: poolValues() }, { attributes: poolValues({}, "old"), deposed: "00a1" }];
    const { specs, warnings } = withPool({}, { instances });
    expect(specs).toEqual([WEB]);
    expect(warnings).toContain("deposed");
  });
});

describe("from a plan", () => {
  const cluster = { name: "shop", project: "acme", location: "us-central1", network: "default" };
  const code = (expressions: object) => ({
    configuration: { root_module: { resources: [{ mode: "managed", type: CLUSTER, name: "main", expressions }] } },
  });
  const unknownNetwork = plan(
    [
      {
        type: CLUSTER,
        after: { ...cluster, network: undefined },
        after_unknown: { network: true, release_channel: true },
      },
    ],
    code({ network: { references: ["google_compute_network.vpc.id"] } }),
  );

  test("the provider's defaults count only where the code names them", () => {
    const changes = [{ type: CLUSTER, after: { ...cluster, enable_shielded_nodes: true, enable_legacy_abac: false } }];
    expect(convert(plan(changes)).specs).toEqual([{}]);
    expect(convert(plan(changes, code({ enable_legacy_abac: { constant_value: false } }))).specs).toEqual([
      { legacyAbac: { enabled: false } },
    ]);
  });

  test("a value from another resource is missing, so the cluster must not be created", () => {
    expect(convert(unknownNetwork)).toMatchObject({ specs: [{}], policies: [{ create: false }] });
    expect(convert(unknownNetwork).warnings).toContain("network: left out, since the plan does not know it yet");
  });

  test("a state beside it gives that value, and none that GKE chose", () => {
    const held = state(resource(CLUSTER, clusterValues({ ...cluster, network: "vpc" })));
    for (const files of [
      [held, unknownNetwork],
      [unknownNetwork, held],
    ])
      expect(convert(...files)).toMatchObject({ specs: [{ network: "vpc" }], policies: [undefined], warnings: "" });
    expect(convert(held, unknownNetwork).specs[0]).not.toHaveProperty("releaseChannel");
  });

  test.each([
    [["update"], "would change node_count"],
    [["delete", "create"], "would replace it"],
    [["delete"], "would destroy it"],
  ])("with a pending %j it is read as it runs, with a warning", (actions, warning) => {
    const prior = {
      values: { root_module: { resources: [{ mode: "managed", type: POOL, name: "main", values: poolValues() }] } },
    };
    const change = { type: POOL, actions, before: poolValues(), after: poolValues({ node_count: 9 }) };
    const { specs, warnings } = convert(plan([change], { prior_state: prior }));
    expect(specs).toEqual([WEB]);
    expect(warnings).toContain(warning);
  });
});

describe("no secret reaches a manifest or a message", () => {
  const config = (more: object) => poolValues({ node_config: [{ machine_type: "e2-standard-4", ...more }] });
  const metadata = config({ metadata: { token: SECRET, role: "web" } });
  const step = (value: unknown, type = "get_attr") => ({ type, value });
  const path = [step("node_config"), step({ value: 0 }, "index"), step("metadata"), step({ value: "token" }, "index")];
  const flags = { node_config: [{ metadata: { token: true } }] };
  const header = [
    { registry_hosts: [{ server: "a.io", hosts: [{ host: "b.io", header: [{ key: "k", value: [SECRET] }] }] }] },
  ];
  const whole = JSON.stringify(state(resource("random_password", { result: SECRET }), resource(POOL, poolValues())));

  test.each([
    [
      "master_auth",
      state(resource(CLUSTER, clusterValues({ master_auth: [{ client_key: SECRET, password: SECRET }] }))),
    ],
    ["another resource, and an output", { ...JSON.parse(whole), outputs: { key: { value: SECRET } } }],
    ["a sensitive key in raw state", state(resource(POOL, metadata, { instance: { sensitive_attributes: [path] } }))],
    [
      "one in `show`",
      shownState({ mode: "managed", type: POOL, name: "a", values: metadata, sensitive_values: flags }),
    ],
    [
      "one in a plan",
      plan([{ type: POOL, after: metadata, after_sensitive: flags }], { variables: { a: { value: SECRET } } }),
    ],
    ["a registry header", state(resource(POOL, config({ containerd_config: header })))],
    ["a file that is cut short", whole.slice(0, whole.indexOf(SECRET) + SECRET.length)],
    ["a file after a wrapper's log line", `Acquiring state lock...\n${whole}`],
    ["a file before one", `${whole}\nReleasing state lock...`],
    ["a file with a stray quote", whole.replace(`"${SECRET}"`, `""${SECRET}"`)],
    ["Terraform code", `provider "google" {\n  access_token = "${SECRET}"\n}`],
  ])("%s", (_, file) => {
    const reading = convert(file);
    expect(reading.specs.length > 0 || /Terraform/.test(reading.errors)).toBe(true);
    expect(JSON.stringify(reading)).not.toContain(SECRET);
  });

  test("a resource that lacks a sensitive setting keeps the rest, and is never created", () => {
    expect(withPool(metadata, { instance: { sensitive_attributes: [path] } })).toMatchObject({
      specs: [{ config: { metadata: { role: "web" } } }],
      policies: [{ create: false }],
    });
  });
});

test.each([
  ["state.json", { version: 3, terraform_version: "0.11.14", modules: [] }, "terraform refresh"],
  ["state.json", { version: 5, terraform_version: "9.0.0" }, "newer than this release"],
  ["state.json", state(), "terraform workspace show"],
  ["state.json", { format_version: "1.0" }, "terraform workspace show"],
  ["terraform.tfstate", "", "terraform workspace show"],
  ["terraform.tfstate", { version: 3, lineage: "a", backend: {} }, "terraform state pull"],
  ["state.json", { lineage: "a", encrypted_data: "x" }, "tofu show -json"],
  ["state.json", state(resource("random_id", {})), "no google_container_cluster"],
  ["state.json", state(resource(POOL, poolValues(), { module: "module.a\n}" })), "cannot have written"],
  ["plan.json", plan([], { errored: true }), "ended in an error"],
  ["plan.json", '{"@level":"info","@message":"Terraform 1.11","@module":"terraform.ui"}', "terraform plan -out"],
  ["plan", "PK\x03\x04", "terraform show -json PLAN"],
  ["main.tf", "", "terraform state pull"],
  ["main.tf.json", { resource: {} }, "terraform state pull"],
  ["<stdin>", 'module "gke" {\n}', "terraform state pull"],
])("%s with %j is refused with what to do", (file, content, remedy) => {
  const { errors } = readFiles({ [file]: typeof content === "string" ? content : JSON.stringify(content) });
  expect(errors).toEqual([{ file, message: expect.stringContaining(remedy) }]);
});

test("a manifest that only mentions Terraform stays a manifest", () => {
  const metadata = {
    project: "acme",
    location: "us-central1",
    name: "shop",
    labels: { terraform_version: "1", lineage: "a" },
  };
  const manifest = {
    apiVersion: "gke-reconciler/v1",
    kind: "Cluster",
    metadata,
    spec: { description: 'module "a" {\nlocals {' },
  };
  expect(convert(manifest).documents).toHaveLength(1);
  expect(readFiles({ "a.yaml": manifest }).documents).toHaveLength(1);
});
