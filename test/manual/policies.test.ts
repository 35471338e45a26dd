import { expect, test } from "vitest";
import { POLICY_KEYS } from "../../shared/spec/policy.ts";
import { blocks, edit, follow, type Meanwhile, readPage, sectionsOf, terminalOn } from "./transcript.ts";
import { fullName, MINUTE, type World } from "../support/world.ts";
import { addPoolByHand, quickWorld } from "../scenario/support.ts";

const page = readPage("policies.md");
const sections = sectionsOf(page);

async function resize(world: World, nodeCount = 9, principal?: string) {
  await world.byHand("SetNodePoolSize", { name: fullName("shop/web"), nodeCount }, principal);
  await world.advance(5 * MINUTE);
}

/** Gives the pool of shop.yaml these lines in place of its spec. */
const webGets =
  (lines: string): Meanwhile[string] =>
  (_world, _section, terminal) =>
    edit(terminal, "shop.yaml", "spec: {nodeCount: 2}", lines);

const MEANWHILE: Meanwhile = {
  "In shop.yaml, web gets `nodeCount: 6` and `config: {machineType: e2-standard-4}`.": webGets(
    "spec: {nodeCount: 6, config: {machineType: e2-standard-4}}",
  ),
  "In shop.yaml, web gets `policy: {ignore: [nodeCount]}`.": webGets("$&\npolicy: {ignore: [nodeCount]}"),
  "In shop.yaml, web gets `config: {spot: true}` and `policy: {replace: createFirst}`.": webGets(
    "spec: {nodeCount: 2, config: {spot: true}}\npolicy: {replace: createFirst}",
  ),
  "Someone resizes web to 9 nodes in the Cloud console.": (world) => resize(world),
  "Someone adds the pool batch, with one node.": (world) => addPoolByHand(world, "batch"),
  "Another controller shrinks web three times in an hour.": async (world) => {
    for (let round = 0; round < 3; round++) await resize(world, 1, "rival@example.com");
  },
  "It is Tuesday.": (world) => expect(new Date(world.now()).getUTCDay()).toBe(2),
  "Saturday comes, and it is 02:30 in Paris.": async (world) => {
    world.delivers.ticks = false;
    await world.advance(Date.parse("2027-01-16T02:30+01:00") - world.now());
  },
};

const nodes = (name: string, count: number) => (world: World) => expect(world.live(name).initialNodeCount).toBe(count);
const biggerMachines = (world: World) => expect(world.live("shop/web").config.machineType).toBe("e2-standard-4");

/** What GKE holds at the end of each section. */
const OUTCOMES: Record<string, (world: World) => void> = {
  "Changes by hand": nodes("shop/web", 2),
  Observe: nodes("shop/web", 9),
  Pause: nodes("shop/web", 9),
  Freezes: (world) =>
    expect(world.live("shop/web")).toMatchObject({ initialNodeCount: 6, config: { machineType: "e2-medium" } }),
  Approval: biggerMachines,
  "Change windows": biggerMachines,
  Adoption: nodes("shop/batch", 3),
  "Ignoring fields": nodes("shop/web", 9),
  "The loop breaker": nodes("shop/web", 2),
  "Replacing a pool": (world) =>
    expect(world.live("shop").nodePools).toMatchObject([
      { name: expect.stringMatching(/^web-/), config: { spot: true } },
    ]),
  Deletion: (world) => expect(world.live("shop")).toBeUndefined(),
};

test.each(Object.entries(OUTCOMES))("the example under “%s” does what the page says", async (title, outcome) => {
  const world = quickWorld();
  const terminal = terminalOn(world);
  for (const name of ["The examples", title]) await follow(sections.get(name) ?? "", world, terminal, MEANWHILE);
  outcome(world);
});

test("every section with commands is run, and every policy and value is listed", () => {
  const withCommands = [...sections].filter(([, text]) => blocks(text, "console").length > 0);
  expect(withCommands.map(([title]) => title)).toEqual(["The examples", ...Object.keys(OUTCOMES)]);
  for (const [key, { values = [] }] of Object.entries(POLICY_KEYS)) {
    const row = page.split("\n").find((line) => line.startsWith(`| [\`${key}\`]`));
    for (const word of [key, ...values]) expect(row, key).toContain(`\`${word}\``);
  }
});
