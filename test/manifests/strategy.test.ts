import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readManifests } from "../../shared/manifests/read.ts";
import { fleetManifest } from "../../shared/spec/fleet-object.ts";
import { waveIndexOf } from "../../shared/spec/strategy.ts";
import { errorsOf, read } from "./support.ts";

const HEAD = "apiVersion: gke-reconciler/v1\nkind: RolloutStrategy\n";
const strategy = (spec: string, name = "default") => `${HEAD}metadata: {name: ${name}}\nspec:\n  ${spec}\n`;
const many = (entry: (index: number) => string) => `[${Array.from({ length: 21 }, (_, i) => entry(i)).join(", ")}]`;

test("a strategy alone is an input, is stored with no default, and reads back from its manifest", () => {
  const { errors, strategies } = read(
    strategy(`waves:
    - {name: 1, selector: {canary: true, wave: 01, v: 1.10}, maxConcurrent: "3", soak: 1d}
    - {name: prod, maxConcurrent: 25%, approval: yes, soak: null}
  checks: [{name: up, promql: 'up{cluster="$(cluster)"}', min: 0, max: "0.5"}]
  onFailure: Undo`),
  );
  expect(errors).toEqual([]);
  const waves = [
    { name: "1", selector: { canary: "true", wave: "01", v: "1.10" }, maxConcurrent: 3, soak: "1d" },
    { name: "prod", maxConcurrent: "25%", approval: true },
  ];
  const checks = [{ name: "up", promql: 'up{cluster="$(cluster)"}', min: 0, max: 0.5 }];
  expect(strategies).toStrictEqual([{ name: "default", spec: { waves, checks, onFailure: "undo" } }]);
  expect(read(strategies.map((each) => fleetManifest("RolloutStrategy", each))).strategies).toEqual(strategies);
});

test.each([
  ["wave: []", 'spec.wave: unknown field; did you mean "waves"?'],
  ["waves: [{name: a, aproval: true}]", 'spec.waves[0].aproval: unknown field; did you mean "approval"?'],
  ["constructor: 1", "the fields here are selector, waves"],
  ["waves: {name: a}", "expected a list"],
  ["waves: [null]", "spec.waves[0]: is empty"],
  ["waves: [{soak: 1h}]", "spec.waves[0].name: is missing"],
  ["waves: [{name: a b}]", "must be 1 to 63 letters"],
  ["waves: [{name: a, selector: {x: y}}, {name: a}]", 'spec.waves[1].name: "a" is the name of an earlier entry'],
  ["waves: [{name: a}, {name: b, selector: {x: y}}]", 'the earlier wave "a" takes all'],
  ["waves: [{name: a, selector: {x: y}}, {name: b, selector: {x: y, z: w}}]", 'the earlier wave "a" takes all'],
  ["{selector: {x: y}, waves: [{name: a, selector: {x: y}}, {name: b}]}", 'the earlier wave "a" takes all'],
  ["{selector: {x: y}, waves: [{name: a, selector: {x: z}}]}", "contradicts spec.selector"],
  ["selector: {env: }", "spec.selector.env: needs a value"],
  ["selector: env=prod", "expected a map of labels"],
  ["selector: {matchLabels: {env: prod}}", "spec.selector.matchLabels: expected text"],
  ["waves: [{name: a, maxConcurrent: 0}]", "no cluster would ever start"],
  ["waves: [{name: a, maxConcurrent: 0%}]", "no cluster would ever start"],
  ["waves: [{name: a, maxConcurrent: 101%}]", "cannot be above 100%"],
  ["waves: [{name: a, maxConcurrent: 0.5}]", "or a share of the wave"],
  ["waves: [{name: a, soak: 60}]", "expected a duration with its unit"],
  ["waves: [{name: a, soak: 366d}]", "past the limit of 365d"],
  ["deadline: 0s", "must be at least 1s"],
  ["maxFailures: -1", "0 or more"],
  ["onFailure: hlat", 'did you mean "halt"?'],
  ["checks: [{name: a, promql: up}]", "needs min or max"],
  ["checks: [{name: a, promql: up, min: 2, max: 1}]", "its min is above its max"],
  ["checks: [{name: a, max: 1}]", "spec.checks[0].promql: is missing"],
  ["checks: [{name: a, promql: up, max: 1}, {name: a, promql: up, max: 1}]", "the name of an earlier entry"],
  [`checks: [{name: a, promql: 'up{c="$(clustr)"}', max: 1}]`, "clustr"],
  [`waves: ${many((i) => `{name: w${i}, selector: {w: ${i}}}`)}`, "21 entries, past the limit of 20"],
  [`checks: ${many((i) => `{name: c${i}, promql: up, max: 1}`)}`, "21 entries, past the limit of 20"],
  [`selector: {a: ${"x".repeat(66_000)}}`, "larger than the limit of 64 KiB"],
  ["", "spec: is missing"],
])("fault %#, even with --ignore-unknown", (spec, message) => {
  const { errors, strategies } = read(strategy(spec), { ignoreUnknown: true });
  expect(errors.map((error) => `${error.path}: ${error.message}`)).toEqual([expect.stringContaining(message)]);
  expect(strategies).toEqual([]);
});

test("a fault has its file and line", () => {
  const { errors } = read(strategy("waves:\n    - name: a\n      soak: soon"));
  expect(errors).toMatchObject([{ file: "in.yaml", line: 7, path: "spec.waves[0].soak" }]);
});

test.each([
  [strategy("{}", "My/Own"), "must be 1 to 40 lowercase"],
  [`${HEAD}spec: {}`, "metadata.name: is missing"],
  [`${strategy("{}")}policy: {}`, "policy: unknown field"],
  [`${strategy("{}")}---\n${strategy("{}")}`, "rolloutStrategies/default is defined twice, at in.yaml:1 and in.yaml:7"],
  [strategy("{}").replace("RolloutStrategy", "RolloutStrategi"), 'did you mean "RolloutStrategy"?'],
  [
    `${strategy("{}")}---\n${strategy("selector: {env: prod}", "prod")}---
apiVersion: gke-reconciler/v1
kind: Cluster
metadata: {project: acme, location: us-central1, name: shop, labels: {env: prod}}
spec: {}`,
    "clusters/shop, as rolloutStrategies/default does",
  ],
])("the manifest's fault %#", (text, message) => {
  expect(errorsOf(text)).toContain(message);
});

test("the example strategy has clusters of the example fleet in each of its waves", () => {
  const folder = new URL("../../examples/fleet/", import.meta.url);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".yaml"));
  const { errors, documents, strategies } = readManifests(
    files.map((file) => ({ file, text: readFileSync(new URL(file, folder), "utf8") })),
  );
  expect(errors).toEqual([]);
  const { spec } = strategies[0]!;
  const clusters = documents.filter(({ resource }) => !resource.includes("/nodePools/"));
  expect(new Set(clusters.map(({ document }) => waveIndexOf(spec, document.labels ?? {})))).toEqual(
    new Set(spec.waves?.keys()),
  );
});
