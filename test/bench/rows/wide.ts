import assert from "node:assert/strict";
import { join } from "node:path";
import { launchChromium } from "../../support/chromium.ts";
import { count, duration, type Figure } from "../figures.ts";
import { install } from "../installed.ts";
import type { Lab } from "../lab.ts";
import { startSimulator } from "../simulator.ts";
import { createFleet, type Shape, SHAPES } from "../wide-fleet.ts";

/** Each command with its exit codes, if those are not only 0. They run in this order, on what the earlier ones left. */
const AT_REST: [string, ...number[]][] = [
  ["completion bash"],
  ["validate -f now"],
  ["convert -f now"],
  ["plan -f now --owner git --detailed-exitcode"],
  ["apply -f now --owner git"],
  ["get"],
  ["get -o json"],
  ["describe shop-0"],
  ["events shop-0"],
  ["kubeconfig shop-0"],
  ["wait"],
  ["export"],
  ["import --all --project shops-00"],
  ["inventory"],
  ["sweep"],
  ["doctor --timeout 0s", 1],
  ["approve --all", 0, 1],
  ["plan -f next --owner git --detailed-exitcode", 2],
  ["plan -f next --owner git --changed -o markdown"],
  ["apply -f next --owner git"],
  ["rollout list"],
  ["rollout list -o json"],
  ["rollout status"],
  ["rollout promote --full --dry-run"],
  ["rollout promote --full"],
  ["rollout pause"],
];
const AFTERWARDS: typeof AT_REST = [
  ["rollout resume"],
  ["rollout skip --cluster shop-0"],
  ["rollout undo"],
  ["reconcile --all"],
  ["pause --all"],
];
const PAUSED: typeof AT_REST = [["resume --all"], ["delete shop-0 --owner git --yes"], ["forget --all --owner git"]];

async function measure(lab: Lab, own: Lab["own"], shape: Shape) {
  const cwd = join(lab.folder, `wide-${shape.clusters}`);
  const { data, live, first, passOver } = await createFleet(shape, cwd);
  const simulator = own(await startSimulator());
  await simulator.ask("load", live);
  const { embedded, gker, startConsole } = await install(lab, own, cwd, data, simulator);
  const cells = new Map<string, string>();

  async function run(commands: typeof AT_REST) {
    for (const [command, ...codes] of commands) {
      const { cpuMs, peakMib } = await gker(command.split(" "), codes.length > 0 ? codes : [0]);
      cells.set(
        `\`${command.replace(/ --(owner git|detailed-exitcode|yes|timeout 0s)/g, "")}\``,
        `${duration(cpuMs)}, ${count(peakMib)} MiB`,
      );
    }
  }

  async function openPages() {
    const served = own(await startConsole());
    await served.loaded();
    const { cpuMs, peakMib } = served.usage();
    cells.set("`ui`, until it has read the store and GKE", `${duration(cpuMs)}, ${count(peakMib)} MiB`);
    const browser = own(await launchChromium());
    const id = (await served.call("rollouts")).page?.rollouts[0].id;
    const pages = {
      "Needs a person": "",
      Fleet: "fleet",
      "A cluster": `cluster/${first}`,
      Rollouts: "rollouts",
      "A rollout": `rollout/${id}`,
    };
    for (const [title, address] of Object.entries(pages)) {
      const page = await browser.newPage({ viewport: { width: 1366, height: 820 } });
      await page.goto(`${served.url.href}#/${address}`, { waitUntil: "commit" });
      const shownAt = await page.evaluate<number>(`(async () => {
        do await new Promise(requestAnimationFrame); while (!document.querySelector("main h1"));
        await new Promise((resolve) => setTimeout(resolve));
        return performance.now();
      })()`);
      assert.notEqual(await page.locator("main h1").innerText(), "Not found");
      cells.set(`Page: ${title}`, duration(shownAt));
      await page.close();
    }
    await served.close();
  }

  await run(AT_REST);
  await openPages();
  await run(AFTERWARDS);
  // `resume` waits until passes have seen the pause.
  await passOver(embedded.store);
  await run(PAUSED);
  return cells;
}

export async function wide(lab: Lab, own: Lab["own"]): Promise<Figure[]> {
  const columns: Map<string, string>[] = [];
  for (const shape of SHAPES) {
    const clusters = shape.clusters > 100 ? lab.scaled(shape.clusters) : shape.clusters;
    columns.push(await measure(lab, own, { ...shape, clusters }));
  }
  return [...(columns[0]?.keys() ?? [])].map((work) => ({
    work,
    ours: "",
    cells: columns.map((column) => column.get(work) ?? ""),
  }));
}
