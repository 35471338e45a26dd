import fc from "fast-check";
import { expect, test } from "vitest";
import { importCluster } from "../../shared/fields/chosen.ts";
import { type JsonObject, sameJson, setAt, stableText } from "../../shared/spec/json.ts";
import { checkDocument } from "../../shared/spec/validate.ts";
import { createWorld, doc, fullName, type World } from "../support/world.ts";
import { isMutable, merge, type Sample, samples } from "./samples.ts";

const RUNS = { seed: 20270112, numRuns: Number(process.env.GKER_PROPERTY_RUNS ?? 30) };

/** Choices that GKE refuses beside others, or that move pools which the story does not declare. */
const ENTANGLED =
  /^(nodeConfig|nodeVersion|initial|autopilot\.enabled|releaseChannel|management|nodePoolAutoConfig\.linux|networkConfig\.datapathProvider|(logging|monitoring)Service)/;

function specs(name: string, base: JsonObject, pick: (sample: Sample) => boolean) {
  const pool = samples(name.includes("/") ? "NodePool" : "Cluster").filter(
    (sample) => !ENTANGLED.test(sample.path) && pick(sample),
  );
  return fc
    .array(fc.constantFrom(...pool.map(({ spec }) => spec)), { minLength: 1, maxLength: 12, size: "max" })
    .map((parts) => doc(name, parts.reduce(merge, base)))
    .filter(({ resource, document }) => checkDocument(resource, document).ok);
}

const CLUSTER = { workloadIdentityConfig: { workloadPool: "demo-project.svc.id.goog" } };
const group = (pick: (sample: Sample) => boolean) =>
  fc.tuple(specs("shop", CLUSTER, pick), specs("shop/web", { nodeCount: 1 }, pick));
const anyGroup = group(() => true);
const quickWorld = () => createWorld({ simulator: { operationMs: 1000 } });

/** Random settings can add up to something that GKE refuses, or that the plan says cannot be. */
async function assumeAccepted(world: World) {
  const problems = (await world.statuses()).flatMap((status) => status.problems);
  fc.pre(!problems.some(({ reason }) => reason === "RejectedByGke" || reason === "PrerequisiteMissing"));
}

const SYNCED = { shop: "Synced", "shop/web": "Synced" };

test("apply, settle, plan again: nothing is left", async () => {
  const property = fc.asyncProperty(anyGroup, async (documents) => {
    const world = quickWorld();
    await world.converge(...documents);
    await assumeAccepted(world);
    expect(await world.phases()).toEqual(SYNCED);
    expect(await world.plan(...documents)).toMatchObject({ steps: [], problems: [] });
  });
  await fc.assert(property, RUNS);
});

test("the calls that a plan predicts are the calls that are made", async () => {
  const withoutTokens = ({ rpc, request }: { rpc: string; request: object }) => {
    const tokens = ["etag", "update.etag", "labelFingerprint", "maintenancePolicy.resourceVersion"];
    return {
      rpc,
      request: tokens.reduce((rest, path) => setAt(rest, path, undefined), JSON.parse(JSON.stringify(request))),
    };
  };
  const byRpcOrder = (calls: { rpc: string; request: object }[]) =>
    calls
      .map(withoutTokens)
      .map((call) => JSON.stringify(call, sortedKeys))
      .sort();
  const property = fc.asyncProperty(group(isMutable), group(isMutable), async (first, second) => {
    const world = quickWorld();
    await world.given(...first);
    await assumeAccepted(world);
    const { steps } = await world.plan(...second);
    await world.converge(...second);
    await assumeAccepted(world);
    expect(byRpcOrder(world.writes())).toEqual(byRpcOrder(steps));
  });
  await fc.assert(property, RUNS);
});

/** Lists are sets, which GKE returns in any order, and its own labels follow from earlier steps. */
function sortedKeys(key: string, value: unknown) {
  if (key.startsWith("goog-gke")) return undefined;
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(item, sortedKeys)).sort();
  return value && typeof value === "object"
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

test("a bad spec that is reverted restores Synced, with nothing written", async () => {
  const spoilers = fc.constantFrom<JsonObject>(
    { config: { machineTpye: "e2-small" } },
    { config: { serviceAccount: "other@demo-project.iam.gserviceaccount.com" } },
    { version: "1.99" },
    { nodeCount: "many" },
    { management: { autoUpgrade: false } },
  );
  const property = fc.asyncProperty(anyGroup, spoilers, async ([cluster, pool], spoiler) => {
    const world = quickWorld();
    await world.given(cluster, pool);
    await assumeAccepted(world);
    await world.converge(doc("shop/web", merge(pool.document.spec, spoiler)));
    expect(await world.phases()).toEqual({ shop: "Synced", "shop/web": "Stalled" });
    await world.converge(pool);
    expect(await world.phases()).toEqual(SYNCED);
    expect(world.accepted()).toEqual([]);
  });
  await fc.assert(property, RUNS);
});

test("an import plans to nothing against its source, and makes a cluster that imports the same", async () => {
  const imported = (world: World) => importCluster(fullName("shop"), world.live("shop"));
  const property = fc.asyncProperty(anyGroup, async (documents) => {
    const source = quickWorld();
    await source.converge(...documents);
    await assumeAccepted(source);
    // Such a pool is GKE's to delete, so an import leaves it out.
    fc.pre(!source.live("shop/web").autoscaling?.autoprovisioned);
    const stranger = createWorld({ start: source.now(), simulator: { state: source.sim.snapshot() } });
    expect(await stranger.plan(...imported(source))).toMatchObject({ steps: [], problems: [] });
    const copy = quickWorld();
    await copy.converge(...imported(source));
    expect(await copy.phases()).toEqual(SYNCED);
    expect(JSON.stringify(imported(copy), sortedKeys)).toBe(JSON.stringify(imported(source), sortedKeys));
  });
  await fc.assert(property, RUNS);
});

test("two values are the same exactly when their stable texts are", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 1, "", "1", false),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("a", "b", "constructor"), fc.option(tie("value"), { nil: undefined })),
    ),
  }));
  const agree = fc.property(value, value, (a, b) => {
    expect(sameJson(a, b)).toBe(stableText(a) === stableText(b));
    expect(sameJson(a, JSON.parse(stableText(a)))).toBe(true);
  });
  fc.assert(agree, { ...RUNS, numRuns: 3000 });
});
