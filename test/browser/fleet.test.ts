/** Fleets that the demo's is not: unreadable, on mixed channels, with namesakes, repairs and freezes. */
import { expect, test } from "vitest";
import { pauseResources } from "../../shared/api/controls/pause.ts";
import { selectSome } from "../../shared/api/status/select.ts";
import { CODE } from "../../shared/reconcile/errors.ts";
import { putHistory } from "../../shared/reconcile/history.ts";
import { DECISION } from "../../shared/store/kinds.ts";
import { commit, put } from "../../shared/store/records.ts";
import type { HistoryEntry } from "../../shared/store/schemas/history.ts";
import { valueOf } from "../api/support.ts";
import { guardedWorld, mixedChannels, TWIN } from "../console/stories.ts";
import { awaitingWorld, watchedWorld } from "../console/support.ts";
import { doc, fullName, MINUTE, PARENT } from "../support/world.ts";
import { eventually, seriousFaults, textIn, useChromium } from "./support.ts";

const open = useChromium();
const SHOP = `#/cluster/${fullName("shop")}`;
const DENIED = { times: Infinity, code: CODE.PERMISSION_DENIED, message: "Not for you" };

test("GKE that cannot be listed is told, and no page says that a cluster is not there", async () => {
  const world = await awaitingWorld();
  await world.byHand("CreateCluster", { parent: PARENT, cluster: { name: "scratch", initialNodeCount: 1 } });
  world.delivers.ticks = false;
  world.sim.injectFault({ rpc: "ListClusters", ...DENIED });
  const { page, main, go } = await open(world, "#/fleet?q=scratch");
  await textIn(page.getByRole("alert")).toMatch(/GKE cannot be listed, .*demo-project/);
  await textIn(page.getByRole("banner")).toContain("Partly live");
  await textIn(main).toContain("Nothing that could be read matches");
  expect(await seriousFaults(page)).toEqual([]);
  await go(`#/cluster/${fullName("scratch")}`);
  await textIn(main).toContain("This cluster could not be read");

  world.sim.clearFaults();
  await world.advance(3 * MINUTE);
  await textIn(page.locator("h1")).toBe("scratch");
  await textIn(page.getByRole("alert")).toBe("");
});

test("support goes by date, a pool's minor counts, and each row opens clusters of its own", async () => {
  const { page, region } = await open(await mixedChannels(), "#/fleet");
  const rows = region("Versions and their end of support").getByRole("link");
  await textIn(rows.nth(0)).toMatch(/^1.34 2 clusters, with 1 older pool Ended/);
  await textIn(page.getByRole("row", { name: /lagging/ })).toMatch(/1\.36\S+ Ended \d+ days ago for pool old on 1.34/);
  await textIn(page.getByRole("row", { name: /extended/ })).toMatch(/1\.34\S+ \d+ days left/);
  const dates = (await rows.allInnerTexts()).map((text) => text.slice(-10));
  expect(dates).toEqual([...new Set(dates)].sort());
  for (const [name, clusters] of [
    [/^1.34 2/, ["lagging", "regular"]],
    [/^1.34 extended/, ["extended"]],
    [/^1.36/, ["current"]],
  ] as const) {
    await page.getByRole("link", { name }).click();
    await eventually(() => page.getByRole("rowheader").allInnerTexts()).toEqual(clusters);
  }
});

test("a repair, an exclusion, a freeze and a pause that is to come each look like what they are", async () => {
  const { page, region, go, button } = await open(await guardedWorld());
  const card = (text: string) => page.locator(".card", { hasText: text });
  await textIn(card("RepairNeedsApproval")).toMatch(
    /on-call@example.com changed it in GKE, .*set nodeCount: 9 in the spec. shop\/web .*7 nodes lost nodeCount 9 → 2 .*Approve repairs…$/,
  );
  await textIn(card("InsideExclusion")).toMatch(
    /"sale" allows no upgrade, so this one waits for its end. shop .*Approve…$/,
  );
  await textIn(card("The sale")).toMatch(/^Frozen .*Disruptive steps are paused by bo/);
  await textIn(card("by cy")).toMatch(/^Scheduled batch .*All steps will be paused from 2027.* To call it off/);
  expect(await seriousFaults(page)).toEqual([]);
  await go(`#/cluster/${fullName("batch")}`);
  await textIn(region("Needs a person")).toContain("Scheduled");
  expect(await button("Pause batch").isEnabled()).toBe(true);
});

test("namesakes carry their project and location on cards, steps, buttons, commands and dialogs", async () => {
  const { page, button, dialog, region } = await open(await guardedWorld());
  const exclusion = page.locator(".card", { hasText: "InsideExclusion" });
  await textIn(exclusion.locator(".step")).toContain("shop (other-project · europe-west1-b)");
  await textIn(exclusion).toContain("gker approve shop --project other-project --location europe-west1-b");
  expect(await exclusion.getByRole("link").getAttribute("href")).toBe(`#/cluster/${TWIN}`);
  await textIn(region("Pauses")).not.toContain("(");
  await button("Approve shop (other-project · europe-west1-b)").click();
  await textIn(dialog.getByRole("heading", { level: 2 })).toBe("Approve shop (other-project · europe-west1-b)");
});

test("a project's pause has its card, with one cluster under it or none", async () => {
  const world = watchedWorld();
  await world.given(doc("shop"));
  const project = valueOf(await selectSome(world.ports, { by: "all", project: "demo-project" }));
  await pauseResources(world.ports, "bo", project, {});
  const { region, go, ask, confirm, main } = await open(world);
  await textIn(region("Pauses")).toContain("demo-project 1 cluster now, and any that is applied later");
  await go(SHOP);
  await ask("Resume shop");
  await confirm();
  await go("");
  await textIn(region("Pauses")).toContain("demo-project 0 clusters now");
  await ask("Resume demo-project");
  await confirm();
  await textIn(main).toContain("Nothing needs a person");
});

test("a live value that could not be read is unknown, and one of a missing pool is not in GKE", async () => {
  const world = await awaitingWorld();
  await world.converge(doc("shop/batch", { nodeCount: 1 }, { policy: { create: false } }));
  const { page } = await open(world, SHOP);
  const row = (pool: string) =>
    page.getByRole("article", { name: `Pool ${pool}` }).getByRole("row", { name: /nodeCount/ });
  await textIn(row("batch")).toBe("nodeCount 1 not in GKE");
  Object.assign(world.delivers, { ticks: false, timers: false });
  world.sim.injectFault({ rpc: "GetCluster", ...DENIED });
  await world.advance(2 * MINUTE);
  await textIn(row("web")).toBe("nodeCount 1 unknown");
  await textIn(row("batch")).toBe("nodeCount 1 unknown");
});

test("history names the person on each entry of an operation, and says when it is cut", async () => {
  const world = await awaitingWorld();
  const entry = (index: number, rest: Partial<HistoryEntry>) =>
    putHistory({
      at: world.now() + index,
      resource: fullName("shop"),
      kind: "GkeChanged",
      message: `#${index}`,
      ...rest,
    });
  const revision = { id: "r", time: "", author: "ana" };
  await commit(world.store, {
    put: [
      entry(1, { operation: "op-1", actor: "bo@example.com" }),
      entry(2, { operation: "op-1" }),
      entry(3, { operation: "op-2" }),
      entry(4, { kind: "ControlChanged", actor: "ana", decision: "d" }),
      put(DECISION, "d", { at: world.now(), verb: "pause", message: "", by: "ana", account: "ana@example.com" }),
      entry(5, { kind: "SpecChanged", revision, actor: "ci@example.com" }),
    ],
  });
  const { region } = await open(world, SHOP);
  await textIn(region("History")).toMatch(
    /shop ana as ci@example.com #5 .* shop ana as ana@example.com #4 .* shop unknown #3 .* shop bo@example.com #2 /,
  );
  await textIn(region("History")).not.toContain("Only the last");
  await commit(world.store, { put: Array.from({ length: 100 }, (_, index) => entry(10 + index, {})) });
  await world.advance(2 * MINUTE);
  await textIn(region("History")).toContain(`Only the last 100 entries are here. gker events ${fullName("shop")}`);
});

test("of many pools, a cluster's page shows twenty at first, and those with a problem before the others", async () => {
  const world = await awaitingWorld();
  const pools = Array.from({ length: 24 }, (_, index) => doc(`shop/pool-${index}`, { nodeCount: 1 }));
  await world.converge(...pools, doc("shop/zz", { nodeCount: 1 }, { policy: { create: false } }));
  const { page } = await open(world, SHOP);
  const shown = page.getByRole("article", { name: /^Pool / });
  await textIn(page.getByRole("article", { name: "Pool zz" })).toContain("Stalled");
  expect(await shown.count()).toBe(20);
  await page.getByRole("button", { name: "Show 6 more" }).click();
  await textIn(shown.nth(25)).toContain("Synced");
});
