import { expect, test } from "vitest";
import { readManifests } from "../../shared/manifests/read.ts";
import { corpusList, corpusText, describeWithCorpus } from "../support/corpus.ts";
import { shown } from "./support.ts";

const read = (...files: string[]) =>
  readManifests(
    files.map((file) => ({ file, text: corpusText("terraform", file) })),
    { project: "example-project" },
  );
const specsOf = (...files: string[]) =>
  Object.fromEntries(read(...files).documents.map(({ resource, document }) => [resource, document.spec]));

const REFUSED: Record<string, RegExp> = {
  // The pool has a name_prefix.
  "12.plan.json": /name: the plan does not know it yet; pass the state too/,
  // Google's fixtures have placeholders for values.
  "19.plan.json": /"test-(min_master_version|node_version|node_locations)" must be a/,
  "20.plan.json": /"test-version" must be a version/,
};
const WARNED = /stay unmanaged|is tainted|size is in doubt/;

describeWithCorpus("real Terraform states and plans", () => {
  const files = corpusList("terraform").filter((file) => file.endsWith(".json"));

  test.each(files.filter((file) => !REFUSED[file]))("%s converts to short manifests", (file) => {
    const { documents, errors, warnings } = read(file);
    expect(errors).toEqual([]);
    expect(shown(warnings).filter((warning) => !WARNED.test(warning))).toEqual([]);
    expect(documents.length).toBeGreaterThan(0);
    expect(JSON.stringify(documents)).not.toMatch(/REDACTED|masterAuth|nodePools"|nodeConfig"|goog-/);
    for (const { resource, document } of documents) {
      expect(Object.keys(document.spec).length).toBeLessThanOrEqual(12);
      if (!resource.includes("/nodePools/")) continue;
      expect(document.spec).not.toHaveProperty("version");
      expect(document.spec.autoscaling && document.spec.nodeCount).toBeUndefined();
    }
  });

  test.each(Object.entries(REFUSED))("%s is refused: %s", (file, cause) => {
    const errors = shown(read(file).errors);
    expect(errors.length).toBeGreaterThan(0);
    for (const error of errors) expect(error).toMatch(cause);
  });

  test("a plan with its state gives what the code set, with the names and values that only the state has", () => {
    expect(read("11.tfstate.json", "12.plan.json").errors).toEqual([]);
    const [cluster, pool] = Object.values(specsOf("11.tfstate.json", "12.plan.json"));
    expect(cluster).toMatchObject({ network: expect.stringContaining("k8s-vpc-network") });
    expect(cluster).not.toHaveProperty("monitoringConfig");
    expect(pool).toMatchObject({ config: { machineType: "e2-medium", preemptible: true } });
  });

  test.each(["sim-state.show.json", "sim-noop.plan.json", "sim-forget.plan.json"])(
    "%s is read as its raw state",
    (file) => expect(specsOf(file)).toEqual(specsOf("sim-raw.tfstate.json")),
  );
});
