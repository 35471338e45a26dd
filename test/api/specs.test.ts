import { describe, expect, test } from "vitest";
import { applySpecs, prepareApply } from "../../shared/api/specs/apply.ts";
import { deleteSpecs, prepareDelete } from "../../shared/api/specs/delete.ts";
import { exportManifests } from "../../shared/api/specs/export.ts";
import { forgetSpecs } from "../../shared/api/specs/forget.ts";
import { pauseResources } from "../../shared/api/controls/pause.ts";
import { select, selectSome } from "../../shared/api/status/select.ts";
import type { Store } from "../../shared/store/port.ts";
import { specsPutBy } from "../support/store.ts";
import { createWorld, doc, fullName } from "../support/world.ts";
import { apply, byNames, refusalOf, results, selected, stored, valueOf } from "./support.ts";

const shop = doc("shop");
const web = doc("shop/web", { nodeCount: 1 });

describe("select", () => {
  test("an empty list of names selects nothing, and never everything", async () => {
    const world = createWorld();
    await world.apply(shop, web);

    expect((await selected(world)).specs).toEqual([]);
    expect(refusalOf(await selectSome(world.ports, byNames()))).toEqual({ kind: "nothingSelected" });
  });

  test("a name that means several specs, or none, is refused with what to offer", async () => {
    const world = createWorld();
    const other = "projects/other-project/locations/us-east1/clusters/shop";
    await world.apply(shop, web, doc(other));
    const refusal = async (name: string) => refusalOf(await select(world.ports, byNames(name)));

    expect(await refusal("shop")).toEqual({ kind: "ambiguousName", name: "shop", matches: [shop.resource, other] });
    expect(await refusal("web")).toEqual({ kind: "unknownName", name: "web", among: "stored", suggestion: "shop/web" });
    expect(await refusal(fullName("Shop"))).toMatchObject({ kind: "invalidName" });
    expect(valueOf(await select(world.ports, { ...byNames("shop"), location: "us-east1" })).named).toEqual([other]);
  });
});

describe("apply", () => {
  test("preparing writes nothing, and gives the outcomes that applying then has", async () => {
    const world = createWorld();
    await apply(world, [shop, web], { owner: "ci" });
    const before = await stored(world);

    const input = [shop, doc("shop/batch", { nodeCount: 1 })];
    const prepared = valueOf(await prepareApply(world.ports, input, { owner: "ci", prune: true }));
    expect(await stored(world)).toEqual(before);

    const report = await applySpecs(world.ports, prepared);
    expect(results(report)).toEqual(["shop unchanged", "shop/batch created", "shop/web pruned"]);
    expect(report.outcomes).toEqual(prepared.clusters.flatMap(({ outcomes }) => outcomes));
    expect((await stored(world))["shop/web"]).toMatchObject({ state: "absent" });
  });

  test("pruning needs an owner", async () => {
    const world = createWorld();
    await world.apply(shop, web);

    expect(refusalOf(await prepareApply(world.ports, [], { prune: true }))).toEqual({ kind: "pruneWithoutOwner" });
  });

  test("an owner who takes a spec between preparing and applying keeps it", async () => {
    const world = createWorld();
    const prepared = valueOf(await prepareApply(world.ports, [shop], { owner: "ci" }));
    await apply(world, [shop], { owner: "ana" });

    const conflicts = [{ kind: "otherOwner", resource: shop.resource, owner: "ana" }];
    expect(await applySpecs(world.ports, prepared)).toEqual({
      outcomes: [],
      rollouts: [],
      stoppedBy: { kind: "concurrentApply", cluster: shop.resource, conflicts },
    });
    expect((await stored(world)).shop).toMatchObject({ owner: "ana" });
  });

  test("when the store fails partway, the report has what was stored and the error", async () => {
    const world = createWorld();
    const clusters = Array.from({ length: 40 }, (_, index) => doc(`shop-${index}`));
    const error = new Error("unavailable");
    const commit: Store["commit"] = (change) =>
      specsPutBy(change)[0]?.resource === fullName("shop-3") ? Promise.reject(error) : world.store.commit(change);

    const prepared = valueOf(await prepareApply(world.ports, clusters));
    const report = await applySpecs({ ...world.ports, store: { ...world.store, commit } }, prepared);

    const { named } = valueOf(await select(world.ports, { by: "all" }));
    expect(report.stoppedBy).toEqual({ kind: "error", error });
    expect(report.outcomes.map(({ resource }) => resource)).toEqual(named);
    expect(named).toContain(fullName("shop-0"));
    expect(named).not.toContain(fullName("shop-39"));
  });
});

describe("delete", () => {
  const policy = { onDelete: "delete" };

  test("a protected pool stands in the way of its cluster, whatever is set on the cluster", async () => {
    const world = createWorld();
    await world.apply(shop, doc("shop/web", { nodeCount: 1 }, { policy: { onDelete: "refuse" } }));

    expect(refusalOf(await prepareDelete(world.ports, await selected(world, "shop"), { policy }))).toEqual({
      kind: "deletionRefused",
      obstacles: [{ kind: "protected", resource: web.resource, onDelete: "refuse", withCluster: true }],
    });
  });

  test("preparing writes nothing, and says what each deletion would wait for", async () => {
    const world = createWorld();
    await world.given(shop, web);
    await world.converge(doc("shop", {}, { policy: { approval: "all" } }));
    await pauseResources(world.ports, "ana", await selected(world, "shop/web"));
    await world.settle();
    const before = await stored(world);

    const prepared = valueOf(await prepareDelete(world.ports, await selected(world, "shop"), { policy }));

    expect(prepared.flatMap(({ deletions }) => deletions)).toMatchObject([
      { resource: shop.resource, waitsFor: ["approval"] },
      { resource: web.resource, waitsFor: ["resume"] },
    ]);
    expect(await stored(world)).toEqual(before);
    expect(results(await deleteSpecs(world.ports, "ana", prepared))).toEqual([
      "shop marked absent",
      "shop/web marked absent",
    ]);
  });

  test("a pool that is added after the user confirmed stops the deletion of its cluster", async () => {
    const world = createWorld();
    await world.apply(shop);
    const prepared = valueOf(await prepareDelete(world.ports, await selected(world, "shop"), { policy }));
    await world.apply(web);

    const { stoppedBy } = await deleteSpecs(world.ports, "ana", prepared);

    expect(stoppedBy).toEqual({ kind: "specsChanged", cluster: shop.resource });
    expect((await stored(world)).shop).toEqual({ spec: {} });
  });
});

test("forgetting a pool leaves its cluster's spec", async () => {
  const world = createWorld();
  await world.apply(shop, web);

  expect(results(await forgetSpecs(world.ports, "ana", await selected(world, "shop/web")))).toEqual([
    "shop/web forgotten",
  ]);
  expect(Object.keys(await stored(world))).toEqual(["shop"]);
});

test("an export marks an invalid spec, and keeps what it says", async () => {
  const world = createWorld();
  await world.apply(shop, doc("shop/web", { nodeCuont: 1 }, { owner: "ci" }));

  const [cluster, pool] = (await exportManifests(world.ports, await selected(world, "shop"))).exported;

  expect(cluster).toMatchObject({ valid: true, manifest: { kind: "Cluster" } });
  expect(pool).toMatchObject({ valid: false, manifest: { kind: "NodePool", spec: { nodeCuont: 1 } } });
  expect(pool?.manifest).not.toHaveProperty("owner");
});
