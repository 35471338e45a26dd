/** The console on Firestore's emulator, where only its listeners tell it what has changed. */
import { expect, test } from "vitest";
import type { Context } from "../../cli/io/context.ts";
import { startConsole } from "../../cli/session/console.ts";
import { LOCAL_PROJECT, readClaim } from "../../infra/local/claim.ts";
import { openEmbedded } from "../../infra/local/embedded.ts";
import { startStack } from "../../infra/local/stack.ts";
import { HEARTBEAT } from "../../shared/api/mirror/mirror.ts";
import type { Source } from "../../shared/api/mirror/source.ts";
import { viewProject } from "../../shared/api/status/view.ts";
import { connectCloud } from "../../shared/gcp/connect.ts";
import { applyAll } from "../bench/deployment.ts";
import { closedAfterTest, describeWithEmulators, temporaryFolder } from "../contract/support.ts";
import { APPROVED, CLUSTERS, documentsOf, team } from "../rollout/support.ts";
import { fullName } from "../support/world.ts";
import { useBrowser } from "./support.ts";

const PATIENCE = { timeout: 120_000, interval: 200 };
/** Long enough for a busy emulator, and short enough that a stopped one is soon given up. */
const CALL_DEADLINE = 15_000;

describeWithEmulators("on Google's emulators", () => {
  const show = useBrowser();

  test("a page follows a rollout and its undo, and then tells that the store is gone", {
    timeout: 600_000,
  }, async () => {
    const folder = temporaryFolder();
    const stack = closedAfterTest(
      await startStack({ stateDir: folder, backend: "emulators", speed: 300, log: () => {} }),
    );
    const { endpoints } = readClaim(closedAfterTest(openEmbedded(folder)).data) ?? {};
    if (!endpoints?.firestore) throw new Error("The stack has announced no emulator");
    const ports = { ...stack, clock: Date };
    const strategies = [{ name: "default", spec: APPROVED }];
    for (const name of CLUSTERS) await applyAll(ports, documentsOf(team("old"), [name]), { strategies });
    const phases = async () =>
      (await viewProject(stack.store, "demo-project", Date.now())).flatMap(({ resources }) =>
        resources.map(({ phase }) => phase),
      );
    await expect.poll(phases, PATIENCE).toEqual(Array(6).fill("Synced"));

    // The console reads everything again only after it has begun a new watch.
    let [watches, ahead] = [0, 0];
    async function connect(): Promise<Source> {
      const cloud = connectCloud({ hostProject: LOCAL_PROJECT }, endpoints, CALL_DEADLINE);
      return { ...cloud, watch: () => (watches++, cloud.watch()) };
    }
    const context = { clock: { now: () => Date.now() + ahead }, user: "ana" } as Context;
    const own = { connect, withGke: <T>(work: (gke: typeof stack.gke) => Promise<T>) => work(stack.gke) };
    const served = closedAfterTest(
      await startConsole(context, { names: [] }, { kind: "cloud", project: LOCAL_PROJECT }, own),
    );
    const { page, main, region, dialog, confirm } = await show(served, "#/rollouts");
    const text = (locator: typeof main) =>
      expect.poll(async () => (await locator.innerText()).replace(/\s+/g, " "), PATIENCE);
    const teams = () => CLUSTERS.map((name) => stack.simulator.peek(fullName(name))?.resourceLabels);
    async function act(verb: string) {
      await main.locator("header").getByRole("button", { name: verb }).click();
      await dialog.locator("[type=submit]:enabled").waitFor();
      await confirm();
    }
    await text(main).toContain("There has been no rollout");

    await applyAll(ports, documentsOf(team("new")));
    await text(main).toMatch(/Awaiting approval .*1 of 3 done/);
    await main.getByRole("link").click();
    await text(region("Clusters")).toMatch(/try Done .* one Queued .* two Queued/);
    await act("Promote");
    await text(region("Waves")).toMatch(/^Waves 3 of 3 done/);
    await text(main.locator("header .badge")).toBe("Done");
    expect(teams()).toMatchObject(Array(3).fill({ team: "new" }));

    await act("Undo");
    await text(main.locator("header .badge")).toBe("Undone");
    await text(region("Waves")).toMatch(/^Waves 3 of 3 back/);
    await text(region("Needs a person")).toMatch(/Undone one try two .*these clusters differ from git/);
    expect(teams()).toMatchObject(Array(3).fill({ team: "old" }));
    expect(watches).toBe(1);

    await stack.close();
    ahead = HEARTBEAT;
    await text(page.getByRole("alert")).toMatch(/did not answer.* This page shows the fleet as of 20/);
    await text(page.getByRole("banner")).toContain("Not live");
    await text(region("Waves")).toMatch(/^Waves 3 of 3 back/);
    expect(
      await main
        .getByRole("button", { name: /^Resume/ })
        .first()
        .isDisabled(),
    ).toBe(true);
  });
});
