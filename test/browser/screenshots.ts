/** `npm run screenshots`: every page of the console at laptop and phone width in `build/screenshots/`, and the README's. */
import { demoCluster } from "../../cli/fleet-demo/fleet.ts";
import { consoleOn, demoWorld, rolloutOf, watchedWorld } from "../console/support.ts";
import { launchChromium } from "../support/chromium.ts";

const SCREENS = [
  { name: "laptop", viewport: { width: 1366, height: 820 }, colorScheme: "light" },
  { name: "laptop-dark", viewport: { width: 1366, height: 820 }, colorScheme: "dark" },
  { name: "phone", viewport: { width: 390, height: 844 }, colorScheme: "light" },
] as const;

const world = await demoWorld();
const [demo, empty] = [
  await consoleOn(world, {}, { user: "you", target: "a demo fleet (simulated GKE)" }),
  await consoleOn(watchedWorld()),
];
const PAGES = {
  attention: demo.url,
  fleet: `${demo.url}#/fleet`,
  cluster: `${demo.url}#/cluster/${demoCluster("payments")}`,
  rollouts: `${demo.url}#/rollouts`,
  soaking: `${demo.url}#/rollout/${(await rolloutOf(world, "shop")).id}`,
  halted: `${demo.url}#/rollout/${(await rolloutOf(world, "data")).id}`,
  empty: empty.url,
};

const browser = await launchChromium();
for (const { name: screen, ...options } of SCREENS) {
  for (const [name, url] of Object.entries(PAGES)) {
    const page = await browser.newPage(options);
    await page.goto(url);
    await page.locator("h1").waitFor();
    await page.screenshot({ path: `build/screenshots/${name}-${screen}.png`, fullPage: true });
    if (name === "attention" && screen === "laptop") await page.screenshot({ path: "docs/console.png" });
    if (name === "cluster") {
      await page.getByRole("button", { name: "Approve payments" }).click();
      await page.getByRole("dialog").locator(".step").waitFor();
      await page.screenshot({ path: `build/screenshots/dialog-${screen}.png` });
    }
    await page.close();
  }
}
await Promise.all([browser.close(), demo.close(), empty.close()]);
