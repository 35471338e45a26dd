/** A dialog shows what will happen, and confirming does nothing once that has changed. */
import { expect, test } from "vitest";
import { pauseResources } from "../../shared/api/controls/pause.ts";
import { select } from "../../shared/api/status/select.ts";
import { selected, valueOf } from "../api/support.ts";
import { watchedFleet } from "../console/stories.ts";
import { watchedWorld } from "../console/support.ts";
import { machine, team, WAVES } from "../rollout/support.ts";
import { shop, web } from "../scenario/support.ts";
import { fullName, HOUR, MINUTE, SECOND } from "../support/world.ts";
import { textIn, useChromium } from "./support.ts";

const open = useChromium();
const SHOP = `#/cluster/${fullName("shop")}`;
const CHANGED = "This has changed since it was shown. Nothing was done.";

test("Promote shows each value, its impact and the next clusters, and warns of a reverted canary", async () => {
  const fleet = await watchedFleet(WAVES, machine("e2-medium"));
  const id = await fleet.change(machine("e2-small"));
  await fleet.until("Soaking");
  const { page, dialog, ask, confirm, region } = await open(fleet, `#/rollout/${id}`);
  await ask(`Promote rollout ${id}`);
  await textIn(dialog).toMatch(
    /ends now, \d+m.* early.*one\/web .*Recreates nodes 1 node recreated.*start next one in demo-project/,
  );
  await textIn(dialog).toContain('web: spec.config.machineType: "e2-medium" to "e2-small" (recreates nodes)');

  fleet.delivers.gkeEvents = fleet.delivers.ticks = false;
  await fleet.byHand("UpdateNodePool", { name: fullName("try/web"), machineType: "e2-medium" });
  await dialog.locator("[type=submit]").click();
  await textIn(dialog).toContain(CHANGED);
  await page.keyboard.press("Escape");
  await ask(`Promote rollout ${id}`);
  await textIn(dialog).toContain("GKE no longer shows the change on try in demo-project");
  await confirm();
  await fleet.advance(SECOND);
  await page.reload();
  await textIn(region("History")).toMatch(/as author@example.com Promoted past the soak of wave canary/);
});

test("an Undo that was opened before any cluster was reached is refused once the rollout has finished", async () => {
  const fleet = await watchedFleet({ waves: [{ name: "all", approval: true }] }, machine("e2-medium"));
  const id = await fleet.change(machine("e2-small"));
  await fleet.until("AwaitingApproval");
  const { dialog, ask } = await open(fleet, `#/rollout/${id}`);
  await ask(`Undo rollout ${id}`);
  await textIn(dialog).toContain("It has written to no cluster");
  await fleet.steer("promote");
  await fleet.until("Done");
  await dialog.locator("[type=submit]").click();
  await textIn(dialog).toContain(CHANGED);
  await fleet.expectNoWrite();
});

async function pausedShop() {
  const world = watchedWorld();
  await world.given(shop(), web({}, { repair: "all" }));
  await pauseResources(world.ports, "bo", await selected(world, "shop"));
  await world.advance(MINUTE);
  return world;
}

test("Resume says unknown while a change by hand runs, and shows the revert afterwards", async () => {
  const world = await pausedShop();
  world.sim.call("SetNodePoolSize", { name: fullName("shop/web"), nodeCount: 25 }, { via: "rest" });
  await world.advance(SECOND);
  const { page, dialog, ask } = await open(world, SHOP);
  await ask("Resume shop");
  await textIn(dialog).toContain("What happens on shop is unknown. GKE is changing web");
  await textIn(dialog).not.toContain("nothing to put back");
  await world.advance(HOUR);
  await dialog.locator("[type=submit]").click();
  await textIn(dialog).toContain(CHANGED);
  await page.keyboard.press("Escape");
  await ask("Resume shop");
  await textIn(dialog).toContain("24 nodes lost");
});

test("Resume says unknown while GKE cannot be read", async () => {
  const world = await pausedShop();
  world.sim.injectFault({ rpc: "GetCluster", times: 99, code: 7, message: "Not for you" });
  const { dialog, ask } = await open(world, SHOP);
  await ask("Resume shop");
  await textIn(dialog).toContain("What happens on shop is unknown. GKE cannot be read: Not for you");
  await textIn(dialog).not.toContain("nothing to put back");
});

test("Approve is refused once the pool has been resized", async () => {
  const world = watchedWorld();
  const sized = (machineType: string) =>
    web({ config: { machineType } }, { approval: "disruptive", ignore: ["nodeCount"] });
  const resize = (nodeCount: number) => world.byHand("SetNodePoolSize", { name: fullName("shop/web"), nodeCount });
  await world.given(shop(), sized("e2-medium"));
  await resize(7);
  await world.converge(sized("e2-small"));
  const { dialog, ask } = await open(world, SHOP);
  await ask("Approve shop");
  await textIn(dialog).toContain("7 nodes recreated");
  await resize(20);
  await dialog.locator("[type=submit]").click();
  await textIn(dialog).toContain(CHANGED);
  await world.advance(HOUR);
  expect(world.writes()).toEqual([]);
});

test("resuming the only cluster of a paused project says that the project's pause goes on, and its card stays", async () => {
  const world = watchedWorld();
  await world.given(shop());
  await pauseResources(world.ports, "bo", valueOf(await select(world.ports, { by: "all", project: "demo-project" })));
  await world.advance(MINUTE);
  const { dialog, ask, confirm, go, button } = await open(world, SHOP);
  await ask("Resume shop");
  await textIn(dialog).toContain("The pause of demo-project goes on for other clusters, and for new ones");
  await textIn(dialog).not.toContain("Pauses that are lifted");
  await confirm();
  await go("");
  await button("Resume demo-project").waitFor();
});

test("a skipped cluster's card admits it again", async () => {
  const fleet = await watchedFleet();
  const id = await fleet.change(team("new"));
  await fleet.skip("two");
  await fleet.until("Done");
  await fleet.advance(MINUTE);
  const { dialog, button, confirm } = await open(fleet);
  await button("Resume two").click();
  await textIn(dialog).toMatch(new RegExp(`Resume two in rollout ${id}.*SetLabels`));
  await confirm();
  await fleet.advance(HOUR);
  expect(fleet.teams()).toEqual(["new", "new", "new"]);
});
