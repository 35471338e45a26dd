import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { consoleOn, watchedWorld } from "../../console/support.ts";
import { launchChromium } from "../../support/chromium.ts";
import { count, duration, type Figure, median, repeat } from "../figures.ts";
import { clusterNames, documentsOf, range } from "../fleet.ts";
import type { Lab } from "../lab.ts";

const RUNS = 5;
const PROJECTS = 20;

/** For the page: the time at which a frame has been painted with the count of clusters reading as wanted. */
const PAINTED = `window.painted = async (text) => {
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("main [role=status]")?.textContent !== text);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
}`;

const filterTime = (page: Page, id: string, value: string, text: string) =>
  page.evaluate<number>(`(async () => {
    const [field, start] = [document.getElementById("${id}"), performance.now()];
    field.value = "${value}";
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));
    return (await painted("${text}")) - start;
  })()`);

export async function fleetPage(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  lab.gker();
  const each = lab.scaled(100);
  const clusters = range(PROJECTS).flatMap((index) => clusterNames(`project-${index}`, each));
  const world = watchedWorld({ simulator: { operationMs: 0 } });
  await world.given(...clusters.flatMap(documentsOf));
  const [served, browser] = [own(await consoleOn(world)), own(await launchChromium())];
  // The first answers may come before the store and the inventory have been read.
  const giveUpAt = Date.now() + 120_000;
  while (!(await served.call("fleet")).page?.clusters[0].support?.date)
    assert.ok(Date.now() < giveUpAt, "The fleet page never showed an end of support");
  const all = `${count(clusters.length)} clusters`;
  const filters = [
    ["search", "c0007", `${PROJECTS} of ${all}`],
    ["search", "", all],
    ["search", "project-1", `${count(11 * each)} of ${all}`],
    ["project", "project-12", `${each} of ${all}`],
    ["project", "", `${count(11 * each)} of ${all}`],
  ] as const;

  const runs = await repeat(RUNS, async () => {
    const page = await browser.newPage({ viewport: { width: 1366, height: 820 } });
    await page.addInitScript(`${PAINTED}; window.usable = painted("${all}")`);
    await page.goto(`${served.url}#/fleet`);
    const usable = await page.evaluate<number>(`usable.then((time) =>
      time - performance.getEntriesByType("resource").find(({ name }) => name.includes("/api/fleet")).responseEnd)`);
    assert.equal(await page.getByRole("rowheader").count(), 50);
    const filtered = await repeat(filters.length, (index) => filterTime(page, ...filters[index]));
    await page.close();
    return { usable, filtered: Math.max(...filtered) };
  });
  const [usable, filtered] = [median(runs.map((run) => run.usable)), median(runs.map((run) => run.filtered))];
  return [
    {
      work: `The console's fleet page with ${all}`,
      ours: `usable ${duration(usable)} after its data arrives; the slowest filter takes ${duration(filtered)}`,
      target: "within 1 s and 100 ms",
      met: usable < 1000 && filtered < 100,
    },
  ];
}
