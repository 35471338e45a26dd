import { beforeAll, describe, expect, test } from "vitest";
import type { SimState } from "../../infra/local/simulator/index.ts";
import { leaves } from "../../scripts/reference/fields.ts";
import { CANONICAL } from "../../shared/fields/canonical.ts";
import { EXCLUSIVE_FIELDS, SWITCHES } from "../../shared/fields/switches.ts";
import { ROWS } from "../../shared/fields/table.ts";
import { DEPRECATED_ALIASES } from "../../shared/spec/aliases.ts";
import { fieldAt, type Message, specMessage } from "../../shared/spec/descriptor.ts";
import { getAt, type Json, leavesOf, stableText } from "../../shared/spec/json.ts";
import { createWorld, doc, fullName } from "../support/world.ts";
import { isMutable, type Sample, samples } from "./samples.ts";

const KINDS = ["Cluster", "NodePool"] as const;

describe("the field table", () => {
  test.each(KINDS)("has a row for every writable field of a %s, and no row for a field that is not there", (kind) => {
    expect(leaves(kind).filter(({ output, rule }) => !output && !rule)).toEqual([]);
    expect([...ROWS[kind].keys()].filter((path) => !fieldAt(specMessage(kind), path.split(".")))).toEqual([]);
  });

  test("has forms and switches only for fields that exist", () => {
    const names = new Set<string>();
    const visit = (message: Message) => {
      for (const field of message.fields.values()) {
        names.add(`${message.name}.${field.name}`);
        if (field.type === "message") visit(field.message);
      }
    };
    for (const kind of KINDS) visit(specMessage(kind));
    const switched = Object.entries(SWITCHES).flatMap(([message, switches]) =>
      switches.flatMap(({ field, settings }) => [field, ...settings].map((name) => `${message}.${name}`)),
    );
    const exclusive = Object.entries(EXCLUSIVE_FIELDS).flatMap(([message, groups]) =>
      groups.flat().map((name) => `${message}.${name}`),
    );
    expect([...CANONICAL.keys(), ...switched, ...exclusive].filter((name) => !names.has(name))).toEqual([]);
  });
});

const nameOf = ({ kind }: Sample) => (kind === "Cluster" ? "shop" : "shop/web");
const IDENTITY = { workloadIdentityConfig: { workloadPool: "demo-project.svc.id.goog" } };

test.each(KINDS)("every writable field of a %s is sent at creation, or right after it", async (kind) => {
  const world = createWorld();
  const region = "projects/demo-project/locations/us-central1/clusters/shop";
  const OURS: Record<string, string> = { version: "initialClusterVersion", nodeCount: "initialNodeCount" };
  const unsent: string[] = [];
  for (const sample of samples(kind).filter(({ value }) => value !== false)) {
    const { path, current, spec } = sample;
    const shapesDefaultPool = kind === "Cluster" && /^(nodeConfig|nodeVersion|initialNodeCount)/.test(path);
    const cluster = kind === "Cluster" ? { initialNodeCount: 1, ...IDENTITY, ...spec } : IDENTITY;
    const unreserved = { config: { reservationAffinity: { consumeReservationType: "NO_RESERVATION" } } };
    const whole = path.startsWith("queuedProvisioning") ? { ...spec, ...unreserved } : spec;
    const pools = kind === "NodePool" ? [doc(`${region}/nodePools/web`, whole)] : [];
    const { steps, problems } = await world.plan(doc(region, cluster), ...pools);
    const created = getAt(steps[0]?.request, "cluster");
    const pool =
      steps.find(({ rpc }) => rpc === "CreateNodePool")?.request.nodePool ?? [getAt(created, "nodePools")].flat()[0];
    const [body, at] =
      kind === "Cluster" && !shapesDefaultPool
        ? [created, OURS[path] ?? path]
        : [
            pool,
            path === "nodeCount" ? OURS[path] : path.replace("nodeConfig", "config").replace("nodeVersion", "version"),
          ];
    const sent = [at, current].some((name) => name && getAt(body, name) !== undefined);
    const follows = steps.slice(1).some(({ changes }) => changes.some((change) => change.path === path));
    // A pool in its cluster's own minor gets the control plane's version by leaving it out.
    // A soak travels only with an upgrade, and a patch that GKE's default meets needs no word.
    const implied = at === "version" || path === "minPatches" || path.startsWith("rollbackSafeUpgrade");
    if (problems.length > 0 || !(sent || follows || implied)) unsent.push(`${path} ${problems[0]?.message ?? ""}`);
  }
  expect(unsent).toEqual([]);
});

describe("one changed field", () => {
  let base: { state: SimState; start: number };

  beforeAll(async () => {
    const world = createWorld();
    await world.given(
      doc("shop", { ...IDENTITY, releaseChannel: { channel: "UNSPECIFIED" } }),
      doc("shop/web", { nodeCount: 1 }),
    );
    base = { state: world.sim.snapshot(), start: world.now() };
  });

  const running = () =>
    createWorld({ start: base.start, simulator: { state: structuredClone(base.state), operationMs: 0 } });
  const adopted = (sample: Sample) => doc(nameOf(sample), sample.spec, { policy: { adopt: "always" } });
  const own = (kind: Sample["kind"]) => samples(kind).filter(({ path }) => !/^node(Config|Version)/.test(path));

  /** What GKE itself derives from another field. */
  const DERIVED: [changed: RegExp, follows: RegExp][] = [
    [/^(logging|monitoring)(Service|Config)/, /^(logging|monitoring)(Service|Config\.componentConfig)/],
    [/^addonsConfig\.cloudRunConfig/, /^addonsConfig\.cloudRunConfig/],
    // Spelt out beside its sibling, since it is on while the whole block is absent.
    [/shieldedInstanceConfig\.enableSecureBoot/, /enableIntegrityMonitoring/],
    [/enablePublicEndpoint|enablePrivateEndpoint/, /gcpPublicCidrsAccessEnabled/],
    [/^networkPolicy/, /^networkPolicy\.provider/],
    [/^config\.(accelerators|flexStart)/, /^config\.resourceLabels\.goog-gke/],
    [/^(config\.flexStart|queuedProvisioning)/, /^(upgradeSettings\.|autoscaling\.locationPolicy)/],
    [/^config\.imageType/, /^config\.nodeImageConfig/],
    [/^autoscaling\./, /^autoscaling\.locationPolicy/],
    [/^upgradeSettings\.(strategy|blueGreen)/, /^upgradeSettings\.maxSurge/],
  ];

  function settings(kind: Sample["kind"], live: Json) {
    const writable = leaves(kind).filter(({ output, path }) => !output && !path.startsWith("nodeConfig"));
    const values = writable.flatMap(({ path }) => leavesOf(getAt(live, path), [path]));
    return new Map(
      values.map(([path, value]) => [
        path.join("."),
        stableText(Array.isArray(value) ? value.map(stableText).sort() : value),
      ]),
    );
  }

  function disturbed({ kind, spec, path }: Sample, before: Json, after: Json) {
    const [old, next] = [settings(kind, before), settings(kind, after)];
    const declared = leavesOf(spec).map(([parts]) => parts.join("."));
    const aliases = DEPRECATED_ALIASES[kind].flatMap(({ deprecated: a, current: b }) =>
      declared.includes(a) || declared.includes(b) ? [a, b] : [],
    );
    const expected = (name: string) =>
      [...declared, ...aliases].some(
        (start) => name === start || name.startsWith(`${start}.`) || start.startsWith(`${name}.`),
      ) || DERIVED.some(([changed, follows]) => changed.test(path) && follows.test(name));
    return [...new Set([...old.keys(), ...next.keys()])].filter(
      (name) => old.get(name) !== next.get(name) && !expected(name),
    );
  }

  test.each(KINDS)("of a %s is written as the plan says, lands, and disturbs no other", async (kind) => {
    const faults: string[] = [];
    const written = new Set<string>();
    for (const sample of own(kind).filter(isMutable)) {
      const world = running();
      const name = nameOf(sample);
      const documents = [doc("shop/web"), adopted(sample)].slice(kind === "Cluster" ? 0 : 1);
      if (sample.path === "gkeAutoUpgradeConfig.patchMode") sample.spec.releaseChannel = { channel: "REGULAR" };
      const before = world.live(name);
      const { steps } = await world.plan(...documents);
      await world.converge(...documents);
      const { phase, message } = await world.status(name);
      const label = `${sample.path}: ${JSON.stringify(sample.value)}`;
      if (phase !== "Synced") faults.push(`${label}: ${message}`);
      if (stableText(world.writes().map(({ rpc }) => rpc)) !== stableText(steps.map(({ rpc }) => rpc)))
        faults.push(`${label} was not as planned`);
      faults.push(...disturbed(sample, before, world.live(name)).map((other) => `${label} disturbed ${other}`));
      if (steps.length > 0) written.add(sample.path);
    }
    expect(faults).toEqual([]);
    // No missed difference: some value of each field needed a write, unless GKE has the only sample by default.
    const unwritten = own(kind).filter((sample) => isMutable(sample) && !written.has(sample.path));
    expect(unwritten.map(({ path }) => path)).toEqual(
      kind === "Cluster" ? ["workloadIdentityConfig.workloadPool"] : [],
    );
  });

  test.each(KINDS)("of a %s that is immutable is reported with both values, and blocks nothing else", async (kind) => {
    const world = running();
    const reported = new Set<string>();
    const immutables = own(kind).filter(
      ({ rule, path }) => rule?.class === "immutable" && path !== "autopilot.enabled",
    );
    for (const sample of immutables) {
      const other = kind === "Cluster" ? { resourceLabels: { team: "shop" } } : { nodeCount: 2 };
      const { steps, problems } = await world.plan(adopted({ ...sample, spec: { ...sample.spec, ...other } }));
      expect(steps.map(({ rpc }) => rpc)).toEqual([kind === "Cluster" ? "SetLabels" : "SetNodePoolSize"]);
      for (const { resource, reason, message } of problems) {
        expect({ resource, reason }).toEqual({ resource: fullName(nameOf(sample)), reason: "ImmutableField" });
        expect(message).toMatch(/ is .+ in GKE and .+ in the spec.+Set it back/);
        reported.add(sample.path);
      }
    }
    // An empty message says nothing, and alias IPs are what the cluster has.
    const silent =
      kind === "Cluster" ? ["ipAllocationPolicy.useIpAliases"] : ["config.secondaryBootDiskUpdateStrategy"];
    expect([...new Set(immutables.map(({ path }) => path))].filter((path) => !reported.has(path))).toEqual(silent);
  });
});
