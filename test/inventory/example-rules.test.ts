import { expect, test } from "vitest";
import { type Json, type JsonObject, setAt } from "../../shared/spec/json.ts";
import { corpusJson, corpusList, describeWithCorpus } from "../support/corpus.ts";
import { createWorld } from "../support/world.ts";
import { brokenRules, exampleRules, findingsIn, inventoryOf, judgedByExamples } from "./support.ts";

const IP = "controlPlaneEndpointsConfig.ipEndpointsConfig";
const COMPONENTS = { componentConfig: { enableComponents: ["SYSTEM_COMPONENTS"] } };

const POOL = {
  name: "web",
  management: { autoRepair: true, autoUpgrade: true },
  config: {
    imageType: "COS_CONTAINERD",
    serviceAccount: "nodes@acme.iam.gserviceaccount.com",
    workloadMetadataConfig: { mode: "GKE_METADATA" },
    shieldedInstanceConfig: { enableIntegrityMonitoring: true, enableSecureBoot: true },
  },
};
const CLUSTER = {
  workloadIdentityConfig: { workloadPool: "acme.svc.id.goog" },
  controlPlaneEndpointsConfig: {
    ipEndpointsConfig: { authorizedNetworksConfig: { enabled: true, cidrBlocks: [{ cidrBlock: "10.0.0.0/8" }] } },
  },
  ipAllocationPolicy: { useIpAliases: true },
  networkConfig: { defaultEnablePrivateNodes: true, datapathProvider: "ADVANCED_DATAPATH" },
  releaseChannel: { channel: "STABLE" },
  shieldedNodes: { enabled: true },
  databaseEncryption: { state: "ENCRYPTED" },
  loggingConfig: COMPONENTS,
  monitoringConfig: COMPONENTS,
};

type Edit = Record<string, Json | undefined>;

/** A path that starts with `pool.` is the pool's. */
function edited(edit: Edit) {
  const entries = Object.entries(edit);
  const { pool, ...cluster } = entries.reduce<JsonObject>((all, [path, value]) => setAt(all, path, value), {
    ...CLUSTER,
    pool: POOL,
  });
  return { ...cluster, nodePools: [pool ?? {}] };
}

const NO_DATAPLANE = { "networkConfig.datapathProvider": undefined };
const PROVISIONING = { "autoscaling.enableNodeAutoprovisioning": true };
const ACCOUNT = "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount";

const CASES: Record<string, { passes: Edit[]; fails: Edit[] }> = {
  "workload-identity": {
    passes: [{}],
    fails: [{ workloadIdentityConfig: undefined }, { "pool.config.workloadMetadataConfig": undefined }],
  },
  "own-node-account": {
    passes: [{ ...PROVISIONING, [ACCOUNT]: "nodes@acme.iam.gserviceaccount.com" }],
    fails: [{ "pool.config.serviceAccount": "default" }, { "pool.config.serviceAccount": undefined }, PROVISIONING],
  },
  "closed-control-plane": {
    passes: [
      { [IP]: { enabled: false } },
      { controlPlaneEndpointsConfig: undefined, "masterAuthorizedNetworksConfig.enabled": true },
    ],
    fails: [
      { controlPlaneEndpointsConfig: undefined },
      { [`${IP}.authorizedNetworksConfig.cidrBlocks`]: [{ cidrBlock: "0.0.0.0/0" }] },
      {
        controlPlaneEndpointsConfig: undefined,
        masterAuthorizedNetworksConfig: { enabled: true, cidrBlocks: [{ cidrBlock: "0.0.0.0/0" }] },
      },
    ],
  },
  "no-legacy-abac": { passes: [{ legacyAbac: {} }], fails: [{ "legacyAbac.enabled": true }] },
  "alias-ips": {
    passes: [{}],
    fails: [{ ipAllocationPolicy: { useRoutes: true } }, { ipAllocationPolicy: undefined }],
  },
  "verified-boot": {
    passes: [{}],
    fails: [
      { "pool.config.shieldedInstanceConfig": undefined },
      { "pool.config.shieldedInstanceConfig": { enableSecureBoot: true } },
    ],
  },
  "private-nodes": {
    passes: [
      { "networkConfig.defaultEnablePrivateNodes": undefined, "pool.networkConfig.enablePrivateNodes": true },
      { "networkConfig.defaultEnablePrivateNodes": undefined, "privateClusterConfig.enablePrivateNodes": true },
    ],
    fails: [
      { "networkConfig.defaultEnablePrivateNodes": undefined },
      { "pool.networkConfig.enablePrivateNodes": false },
    ],
  },
  "release-channel": { passes: [{ "releaseChannel.channel": "EXTENDED" }], fails: [{ releaseChannel: {} }] },
  "self-healing-nodes": {
    passes: [{}],
    fails: [{ "pool.management": { autoRepair: true } }, { "pool.management": { autoUpgrade: true } }],
  },
  "shielded-nodes": { passes: [{}], fails: [{ shieldedNodes: {} }] },
  "network-policy": {
    passes: [{ ...NO_DATAPLANE, "networkPolicy.enabled": true, "addonsConfig.networkPolicyConfig": {} }],
    fails: [
      NO_DATAPLANE,
      { ...NO_DATAPLANE, "networkPolicy.enabled": true, "addonsConfig.networkPolicyConfig.disabled": true },
    ],
  },
  "no-client-certificate": {
    passes: [{ masterAuth: { clusterCaCertificate: "x" } }],
    fails: [
      { "masterAuth.clientCertificate": "x" },
      { "masterAuth.clientCertificateConfig.issueClientCertificate": true },
    ],
  },
  "container-optimised-os": {
    passes: [{ "pool.config.imageType": "cos_containerd" }, { "pool.config.imageType": "WINDOWS_LTSC_CONTAINERD" }],
    fails: [{ "pool.config.imageType": "UBUNTU_CONTAINERD" }],
  },
  "encrypted-secrets": {
    passes: [{ "databaseEncryption.state": "ALL_OBJECTS_ENCRYPTION_ENABLED" }],
    fails: [{ "databaseEncryption.state": "DECRYPTED" }, { databaseEncryption: undefined }],
  },
  "logs-and-metrics": {
    passes: [{}],
    fails: [{ loggingConfig: { componentConfig: {} } }, { monitoringConfig: undefined }],
  },
};

test("there are fifteen valid rules, and each has cases", () => {
  const { rules, errors } = exampleRules();
  expect(errors).toEqual([]);
  expect(rules.map(({ name }) => name).sort()).toEqual(Object.keys(CASES).sort());
  expect(rules).toHaveLength(15);
});

test.each(Object.entries(CASES))("%s passes and fails as it should", async (name, { passes, fails }) => {
  for (const edit of passes)
    expect(brokenRules(await judgedByExamples(edited(edit))), JSON.stringify(edit)).toEqual([]);
  for (const edit of fails)
    expect(brokenRules(await judgedByExamples(edited(edit))), JSON.stringify(edit)).toEqual([name]);
});

test("Autopilot's own pools are neither listed nor judged", async () => {
  const entries = await judgedByExamples(
    edited({ "autopilot.enabled": true, "pool.config.imageType": "UBUNTU_CONTAINERD" }),
  );
  expect(entries.map(({ kind, findings }) => [kind, findings])).toEqual([["Cluster", []]]);
});

describeWithCorpus("on recordings of real GKE", () => {
  const lastRead = (name: string) =>
    corpusJson("recordings", name, "exchanges.json").findLast(
      ({ response }) => response?.masterAuth && response.status === "RUNNING",
    ).response;

  /** What a cluster with GKE's defaults and one default pool breaks. */
  const USUAL = [
    "closed-control-plane",
    "encrypted-secrets",
    "network-policy",
    "own-node-account",
    "private-nodes",
    "verified-boot",
    "workload-identity",
  ];
  /** Each from reading the recording: the usual findings that it lacks, and those that it has besides. */
  const OTHERWISE: Record<string, { lacks?: string[]; has?: string[] }> = {
    containercluster: { has: ["logs-and-metrics"] },
    "containercluster-addon": { lacks: ["workload-identity"] },
    "containercluster-databaseencryption-all": { lacks: ["encrypted-secrets"] },
    "containercluster-dnsendpoint-ipendpoint": { lacks: ["closed-control-plane", "private-nodes"] },
    "containercluster-private-masteripv4cidr": { lacks: ["closed-control-plane", "private-nodes"] },
    "containercluster-removedefaultnodepool": {
      lacks: ["own-node-account", "verified-boot"],
      has: ["logs-and-metrics"],
    },
    "containercluster-removedefaultnodepool-scenario": { lacks: ["own-node-account", "verified-boot"] },
  };

  test.each(corpusList("recordings"))("%s", async (name) => {
    const { lacks = [], has = [] } = OTHERWISE[name] ?? {};
    const expected = [...USUAL.filter((each) => !lacks.includes(each)), ...has].sort();
    expect(brokenRules(await judgedByExamples(lastRead(name)))).toEqual(expected);
  });

  test("those on minors before 1.35 are past the simulator's end of support, and none has a skew", async () => {
    const world = createWorld();
    const clusters = corpusList("recordings").map((name, index) => ({
      ...lastRead(name),
      name: `c${index}`,
      selfLink: undefined,
    }));
    world.sim.load(clusters, { project: "acme" });
    const entries = await inventoryOf(world, { projects: ["acme"] });
    const old = clusters.filter(({ currentMasterVersion }) => currentMasterVersion < "1.35");
    expect(old.length).toBeGreaterThan(5);
    expect(findingsIn(entries.filter(({ kind }) => kind === "Cluster")).sort()).toEqual(
      old
        .map(({ name, currentMasterVersion }) => `${name}: high EndOfSupport ${currentMasterVersion.slice(0, 4)}`)
        .sort(),
    );
    expect(findingsIn(entries, "VersionSkew")).toEqual([]);
  });
});
