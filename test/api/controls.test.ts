import { expect, test } from "vitest";
import { approveSteps, checkPlan, prepareApproval } from "../../shared/api/controls/approve.ts";
import { readEvents } from "../../shared/api/history/events.ts";
import { pauseResources, prepareResume, resumeResources } from "../../shared/api/controls/pause.ts";
import { reconcileNow } from "../../shared/api/controls/reconcile.ts";
import { type Choice, select } from "../../shared/api/status/select.ts";
import { standingOf } from "../../shared/api/status/standing.ts";
import { readViews, statusesOf } from "../../shared/api/status/statuses.ts";
import { createWorld, doc, type World } from "../support/world.ts";
import { apply, byNames, refusalOf, results, selected, valueOf } from "./support.ts";

const shop = doc("shop", { resourceLabels: { team: "shop" } });
const web = doc("shop/web", { nodeCount: 1 });

const views = (world: World) => readViews(world.ports, [shop.resource, web.resource]);
const standing = async (world: World) => standingOf(statusesOf(await views(world)));

test("an approval goes through only for the plan that was reviewed, and history names who gave it", async () => {
  const world = createWorld();
  await world.given(shop, web);
  async function propose(team: string) {
    await world.converge(doc("shop", { resourceLabels: { team } }, { policy: { approval: "all" } }));
    return prepareApproval(await views(world));
  }
  const reviewed = await propose("search");
  const current = await propose("ads");
  expect(current.steps).toMatchObject([{ resource: shop.resource, rpc: "SetLabels" }]);

  const refused = checkPlan(current, reviewed.planId);
  await world.settle();
  expect(refusalOf(refused)).toEqual({ kind: "otherPlan", expected: reviewed.planId, pending: current.planId });
  expect(await standing(world)).toBe("held");

  const report = await approveSteps(world.ports, "ben", current);
  await world.settle();
  expect(results(report)).toEqual(["shop approved"]);
  expect(world.accepted()).toEqual(["SetLabels shop"]);
  const events = valueOf(await readEvents(world.ports, byNames("shop"), 100));
  expect(events.filter(({ kind }) => kind === "ControlChanged")).toMatchObject([{ actor: "ben" }]);
});

test("preparing a resume gives the steps that it frees and the pauses that remain", async () => {
  const world = createWorld();
  await world.given(shop, web);
  await pauseResources(world.ports, "ana", await selected(world, "shop"));
  await pauseResources(world.ports, "ben", await selected(world, "shop/web"), { reason: "incident" });
  await world.labelByHand("shop", { team: "oops" });
  await world.settle();
  const prepare = async (choice: Choice) =>
    prepareResume(valueOf(await select(world.ports, choice)), await views(world), world.now());

  expect(await prepare({ by: "all" })).toMatchObject({ lifted: [shop.resource, web.resource], remaining: [] });
  const prepared = await prepare(byNames("shop"));
  expect(prepared).toMatchObject({
    freed: [shop.resource],
    steps: [{ rpc: "SetLabels" }],
    remaining: [{ kind: "pause", resource: web.resource, pause: { by: "ben", reason: "incident" } }],
  });

  expect(results(await resumeResources(world.ports, "ana", prepared))).toEqual(["shop resumed"]);
  await world.settle();
  expect(await world.phases()).toEqual({ shop: "Synced", "shop/web": "Paused" });
});

test("the verdict is busy from a write until a pass has seen it", async () => {
  const world = createWorld();
  await apply(world, [shop, web]);
  expect(await standing(world)).toBe("busy");
  await world.settle();
  expect(await standing(world)).toBe("done");

  expect(results(await reconcileNow(world.ports, "ana", await selected(world, "shop/web")))).toEqual(["shop woken"]);
  expect(await standing(world)).toBe("busy");
  await world.settle();
  expect(await standing(world)).toBe("done");
});

test.each([
  [[], "done"],
  [["Synced", "Deleted", "Abandoned"], "done"],
  [["Synced", "Drifted"], "held"],
  [["Paused", "Stalled"], "stalled"],
  [["Stalled", "Deleting"], "busy"],
] as const)("the verdict on %j is %s", async (phases, expected) => {
  const world = createWorld();
  await world.apply(shop);
  const status = await world.status("shop");

  expect(standingOf(phases.map((phase) => ({ ...status, phase })))).toBe(expected);
});

test("resuming the fleet also frees a cluster that is forgotten at that moment, and applied again", async () => {
  const world = createWorld();
  const all = async () => valueOf(await select(world.ports, { by: "all" }));
  await world.given(shop);
  await pauseResources(world.ports, "ana", await all());
  await world.forget("shop");
  await resumeResources(world.ports, "ana", prepareResume(await all(), [], world.now()));
  await world.converge(shop);
  expect(await world.phases()).toEqual({ shop: "Synced" });
});
