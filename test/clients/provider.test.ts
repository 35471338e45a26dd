import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import type { SimState } from "../../infra/local/simulator/index.ts";
import { readManifests } from "../../shared/manifests/read.ts";
import { idOf } from "../../shared/spec/names.ts";
import { peerMissing } from "../bench/peer.ts";
import { startSimulator } from "../bench/simulator.ts";
import { createWorld } from "../support/world.ts";
import { type Case, caseOf, testDifferences } from "./compare.ts";
import { PROVIDER_DIFFERENCES } from "./provider-differences.ts";
import { documentsOf, runProvider, type Stage, STORIES, type Story } from "./terraform.ts";

/** The provider compares enable_components in order, so with this switch on it would see a change for ever. */
const switches = { reorderLists: false };

async function providerRun() {
  const simulator = await startSimulator({ isolate: true, switches });
  const folder = mkdtempSync(join(tmpdir(), "gker-provider-"));
  try {
    return await runProvider(simulator, folder);
  } finally {
    await simulator.close();
    rmSync(folder, { recursive: true });
  }
}

/** The reconciler creates its cluster on an empty simulator, and makes its changes to the one that the provider created. */
async function reconcile(story: Story, stage: Stage, created: SimState) {
  const state = stage === "changed" ? { ...created, calls: [] } : undefined;
  const world = createWorld({ start: Date.now(), simulator: { operationMs: 0, switches, state } });
  if (state) await world.converge(...documentsOf(story, "created"));
  const faults = world.writes().map(({ rpc }) => `adoption sent ${rpc}`);
  await world.converge(...documentsOf(story, stage));
  for (const { rpc, code } of world.writes()) if (code !== 0) faults.push(`${rpc} was refused`);
  for (const { phase, conditions } of await world.statuses())
    if (phase !== "Synced") faults.push(`${phase}: ${conditions[1]?.message}`);
  return { writes: world.writes(), faults };
}

/** What keeps manifests that are converted from these files from being adopted in silence. */
async function moveIn(texts: string[], snapshot: SimState) {
  const { documents, errors, warnings } = readManifests(texts.map((text, index) => ({ file: `${index}.json`, text })));
  const world = createWorld({ start: Date.now(), simulator: { switches, state: { ...snapshot, calls: [] } } });
  await world.converge(...documents);
  const unsynced = (await world.statuses()).filter(({ phase }) => phase !== "Synced");
  return {
    documents: documents.length,
    faults: [
      ...[...errors, ...warnings].map(({ path, message }) => `${path}: ${message}`),
      ...unsynced.map(({ resource, conditions }) => `${resource}: ${conditions[1]?.message}`),
      ...world.writes().map(({ rpc, resource }) => `${rpc} ${resource}`),
    ].filter((fault) => !fault.includes("these pools have no resource in the input")),
  };
}

describe.skipIf(peerMissing)("our requests beside those of Terraform's provider", () => {
  const cases: Case[] = [];
  const faults: string[] = [];

  let provider: Awaited<ReturnType<typeof providerRun>>;

  beforeAll(async () => {
    provider = await providerRun();
    for (const story of STORIES) {
      for (const stage of ["created", "changed"] as const) {
        const name = stage === "created" ? story.name : `${story.name}, updated`;
        const theirs = provider[stage].calls.filter(({ resource }) => idOf(resource).cluster === story.name);
        const ours = await reconcile(story, stage, provider.created);
        cases.push(caseOf(name, documentsOf(story, stage), theirs, ours.writes));
        faults.push(...ours.faults.map((fault) => `${name}: ${fault}`));
      }
    }
  }, 600_000);

  test("we adopt the provider's clusters without a write, and reach each state without a refusal", () => {
    expect(faults).toEqual([]);
  });

  test.each([
    ["created", []],
    // The provider never sends this switch as false.
    ["changed", [expect.stringContaining("cpuCfsQuota: true to false")]],
  ] as const)("its state as %s is adopted without a write", async (stage, withCode) => {
    const { state, code } = provider[stage].files;
    const documents = STORIES.flatMap((story) => documentsOf(story, stage)).length;
    const alone = await moveIn([state], provider[stage]);
    // Whether its state lags behind a resize depends on the age of the provider's cache.
    const lags = (fault: string) => stage === "changed" && fault.includes("-web.node_count: left out: initial_node");
    expect.soft({ ...alone, faults: alone.faults.filter((fault) => !lags(fault)) }).toEqual({ documents, faults: [] });
    expect(await moveIn([state, code], provider[stage])).toEqual({ documents, faults: withCode });
  });

  testDifferences(() => cases, PROVIDER_DIFFERENCES);
});
