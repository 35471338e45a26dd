import { describe, expect, test } from "vitest";
import { countSeparators, INPUT_LIMITS, MEMBERS, noUsage } from "../../shared/manifests/yaml/limits.ts";
import { LIMITS } from "../../shared/spec/limits.ts";
import { read, readFiles } from "./support.ts";
import { CLUSTER, clusterValues, resource, state } from "./terraform-support.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const filesOf = (count, text) => Object.fromEntries(times(count, (index) => [`${index}.yaml`, text]));
const messages = ({ errors }) => errors.map(({ message }) => message);
const SEPARATORS = "the limit on separators (commas, colons, dashes and brackets) is 1200000 in all files together";

describe("a flood of small values is refused before it is parsed", () => {
  // Were the text parsed, the tab in its first document would be reported too.
  const BROKEN = "a:\n\tb: 1\n---\n";

  test.each(["{},", "a,", "[", "- {}\n", "- ", "? a\n", "a:\n", "---\n", "a\n...\n", "a\r...\r", "{}\n", "\n]"])(
    "16 MiB of %j",
    (unit) => {
      const text = BROKEN + unit.repeat((LIMITS.fileBytes - BROKEN.length) / unit.length);
      expect(read(text).errors).toEqual([{ file: "in.yaml", message: SEPARATORS }]);
    },
  );

  test.each(["\n", "\r", "# note\n"])("16 MiB of %j", (unit) => {
    const text = BROKEN + unit.repeat((LIMITS.fileBytes - BROKEN.length) / unit.length);
    expect(messages(read(text))).toEqual(["the limit on lines is 1200000 in all files together"]);
  });

  test.each(["]", '"a" ', "&a ", "*a "])("16 MiB of %j, which is given up after a few", (unit) => {
    const reading = read(unit.repeat(LIMITS.fileBytes / unit.length));
    expect(reading.errors).toEqual([{ file: "in.yaml", line: 1, message: expect.stringContaining("unexpected text") }]);
  });

  test("spread over many files", () => {
    const files = filesOf(100, `${BROKEN}[${"{},".repeat(20_000)}]`);
    expect(readFiles(files).errors).toEqual([{ file: "input", message: SEPARATORS }]);
  });
});

describe("a smaller flood meets another limit", { timeout: 120_000 }, () => {
  test("one long list", () => {
    expect(read(`# list\n[${"1,".repeat(MEMBERS + 1)}]`).errors).toEqual([
      { file: "in.yaml", line: 2, message: "the limit on the members of one map or list is 200000" },
    ]);
  });

  test("bad escapes, for each of which the parser would keep an error", () => {
    const reading = read(`a: "${"\\q".repeat(INPUT_LIMITS.tokens)}"`);
    expect(messages(reading)).toEqual([expect.stringContaining("the limit on YAML tokens")]);
  });

  test("objects", () => {
    const reading = readFiles(filesOf(201, `[${"{},".repeat(1000)}]`));
    expect(messages(reading)).toEqual(["the limit on objects is 200000 in all files together"]);
  });

  test("documents", () => {
    const reading = read("a\n...\n".repeat(INPUT_LIMITS.documents + 1));
    expect(messages(reading)).toEqual(["the limit on YAML documents is 200000 in all files together"]);
  });

  test("aliases that stay within the limit of each file", () => {
    const text = `a: &a ${"x".repeat(10_000)}\nb: [${"*a,".repeat(1000)}]`;
    expect(readFiles(filesOf(3, text)).skipped).toBe(3);
    expect(messages(readFiles(filesOf(4, text)))).toEqual([expect.stringContaining("32 MiB in all files together")]);
  });

  test("merges within merges, which need no alias", () => {
    const text = `${"{<<: ".repeat(90)}{${times(25_000, (index) => `k${index}`).join(",")}}${"}".repeat(90)}`;
    expect(messages(read(text))).toEqual([expect.stringContaining("expand past the limit")]);
  });

  test("errors, of which the first are still shown", () => {
    const found = messages(read("a: 1\n".repeat(2 * INPUT_LIMITS.errors)));
    expect(found).toHaveLength(INPUT_LIMITS.errors + 1);
    expect(found[0]).toContain("is repeated");
    expect(found.at(-1)).toBe("the limit on errors is 10000, so the rest of the input was not checked");
  });

  test("warnings, of which a Terraform state can cause one for each value", () => {
    const resource_labels = Object.fromEntries(times(990, (index) => [`K ${index}`, "V!"]));
    const resources = times(150, (index) => ({
      mode: "managed",
      type: "google_container_cluster",
      name: `c${index}`,
      instances: [
        { attributes: { name: `c${index}`, project: "acme-prod", location: "us-central1", resource_labels } },
      ],
    }));
    const found = read(JSON.stringify({ version: 4, terraform_version: "1.9.0", serial: 1, lineage: "a", resources }));
    expect(messages(found)).toEqual([expect.stringContaining("the limit on warnings is 200000")]);
  });
});

describe("5,000 clusters in one file are read", { timeout: 120_000 }, () => {
  test("as native manifests, with three pools each", () => {
    const manifest = (kind, names, spec) =>
      `apiVersion: gke-reconciler/v1\nkind: ${kind}\nmetadata: {location: us-central1, ${names}}\nspec: ${spec}\n`;
    const manifests = times(5000, (index) => [
      manifest("Cluster", `name: c${index}`, "{releaseChannel: {channel: REGULAR}}"),
      ...times(3, (pool) => manifest("NodePool", `cluster: c${index}, name: p${pool}`, "{nodeCount: 2}")),
    ]);
    const { documents, errors } = read(manifests.flat().join("---\n"));
    expect([errors, documents.length]).toEqual([[], 20_000]);
  });

  test("as kubectl prints Config Connector's objects, at a density that would fit 16 MiB too", () => {
    const object = (kind, namespace, spec) => `- apiVersion: container.cnrm.cloud.google.com/v1beta1
  kind: ${kind}
  metadata:
    annotations:
      cnrm.cloud.google.com/project-id: ${namespace}
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"${kind}","metadata":{"annotations":{},"name":"main"},"spec":{"location":"us-central1"}}
    generation: 2
    name: main
    namespace: ${namespace}
  spec:
    location: us-central1
    ${spec}
  status:
    conditions:
    - status: "True"
      type: Ready
`;
    const items = times(5000, (index) => [
      object("ContainerCluster", `team-${index}`, "initialNodeCount: 1"),
      object("ContainerNodePool", `team-${index}`, "clusterRef:\n      name: main"),
    ]);
    const text = `apiVersion: v1\nitems:\n${items.flat().join("")}kind: List\n`;
    const { documents, errors } = read(text);
    expect([errors, documents.length]).toEqual([[], 10_000]);
    expect(documents.at(-1).resource).toBe("projects/team-4999/locations/us-central1/clusters/main/nodePools/main");

    const usage = noUsage();
    countSeparators(usage, text);
    expect((usage.separators * LIMITS.fileBytes) / text.length).toBeLessThan(INPUT_LIMITS.separators);
  });
});

describe("a Terraform state", { timeout: 120_000 }, () => {
  const beside = (others: object[]) => JSON.stringify(state(...others, resource(CLUSTER, clusterValues())));

  test("is read far past the limits on manifests", () => {
    const record = resource("google_dns_record_set", { rrdatas: times(50, (index) => `${index}`.repeat(10)) });
    const text = beside(times(40_000, () => record));
    expect(text.length).toBeGreaterThan(2 * LIMITS.fileBytes);
    expect(read(text)).toMatchObject({ errors: [], documents: [{}] });
  });

  test("is refused where a cluster has a huge map", () => {
    const labels = Object.fromEntries(times(1001, (index) => [`k${index}`, ""]));
    const text = JSON.stringify(state(resource(CLUSTER, { ...clusterValues(), resource_labels: labels })));
    expect(messages(read(text))).toEqual([expect.stringContaining("one map or list of a cluster or pool is 1000")]);
    const listed = state(resource(CLUSTER, { ...clusterValues(), node_locations: Object.keys(labels) }));
    expect(messages(read(JSON.stringify(listed)))).toEqual(messages(read(text)));
  });

  test.each([
    ["many values each", 1001, { node_locations: times(1000, String) }],
    ["hardly any", 20_001, {}],
  ])("is refused where its clusters, with %s, are too much together", (_, count, values) => {
    const text = JSON.stringify(state(...times(count, () => resource(CLUSTER, { name: "shop", ...values }))));
    expect(messages(read(text))).toEqual([
      expect.stringContaining("clusters and pools of a Terraform file is 1000000"),
    ]);
  });

  test.each(
    [
      ["x".repeat(LIMITS.terraformBytes), "the limit on a Terraform file is 128 MiB"],
      [Array(LIMITS.terraformValues).fill(0), "the limit on values in a Terraform file is 10000000"],
      [Array(LIMITS.terraformKeys).fill({ a: 0 }), "the limit on keys in a Terraform file is 3000000"],
    ].map(([value, message]) => ({ value, message })),
  )("is refused past $message", ({ value, message }) => {
    expect(messages(read(beside([resource("local_file", { value })])))).toEqual([message]);
  });
});
