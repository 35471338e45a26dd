/** An ordinary bad week, played on the simulator, after which every page of the console has something to show. */
import type { Simulator } from "../../infra/local/simulator/index.ts";
import { applySpecs, prepareApply } from "../../shared/api/specs/apply.ts";
import { pause } from "../../shared/api/controls/controls.ts";
import type { ApiPorts } from "../../shared/api/core/ports.ts";
import type { Result } from "../../shared/api/core/result.ts";
import { listRollouts } from "../../shared/api/rollouts/read.ts";
import { steerRollout } from "../../shared/api/rollouts/steer.ts";
import { readViews, statusesOf } from "../../shared/api/status/statuses.ts";
import type { RolloutPhase } from "../../shared/rollout/view-types.ts";
import { HOUR } from "../../shared/api/core/vocabulary.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import type { Phase } from "../../shared/status/resource-status.ts";
import { DEMO_NAMES, demoCluster, type DemoName, documentsOf, type Edit, namesOfTeam, STRATEGIES } from "./fleet.ts";
import { pinnedToWeb } from "./pods.ts";

export interface Stage {
  ports: ApiPorts;
  simulator: Simulator;
  /** Lets time pass until the condition holds. */
  until: (holds: () => Promise<boolean>) => Promise<void>;
}

function valueOf<T>(result: Result<T>): T {
  if (!result.ok) throw new Error(`The demo was refused: ${JSON.stringify(result.refusal)}`);
  return result.value;
}

async function apply({ ports }: Stage, documents: NamedDocument[], message: string): Promise<string> {
  const prepared = valueOf(await prepareApply(ports, documents, { owner: "git", strategies: STRATEGIES }));
  const { stoppedBy, rollouts } = await applySpecs(ports, prepared, { author: "ci", message });
  if (stoppedBy) throw new Error(`The demo's apply stopped: ${JSON.stringify(stoppedBy)}`);
  return rollouts[0] ?? "";
}

const ofTeam = (team: "shop" | "data" | "edge", edit: Edit): NamedDocument[] =>
  namesOfTeam(team).flatMap((name) => documentsOf(name, edit));

const untilRollout = ({ ports, until }: Stage, id: string, phase: RolloutPhase, wave = ""): Promise<void> =>
  until(async () =>
    (await listRollouts(ports)).some(
      (rollout) => rollout.id === id && rollout.phase === phase && rollout.waitingFor.includes(wave),
    ),
  );

const untilPhase = ({ ports, until }: Stage, resources: string[], phase: Phase): Promise<void> =>
  until(async () => statusesOf(await readViews(ports, resources)).every((status) => status.phase === phase));

function byHand({ simulator }: Stage, rpc: string, request: JsonObject): void {
  const result = simulator.call(rpc, request, { via: "rest", principal: "on-call@example.com" });
  if (!result.ok) throw new Error(`The demo's ${rpc} failed: ${result.message}`);
}

function labelByHand(stage: Stage, cluster: DemoName, labels: JsonObject): void {
  const name = demoCluster(cluster);
  const { resourceLabels, labelFingerprint } = stage.simulator.peek(name) as Record<string, JsonObject>;
  byHand(stage, "SetLabels", { name, labelFingerprint, resourceLabels: { ...resourceLabels, ...labels } });
}

/** Leaves four rollouts: one is done, one awaits approval, one soaks and one has halted. */
async function playRollouts(stage: Stage): Promise<void> {
  const resourceLabels = { "cost-centre": "cc-4410" };
  const first = await apply(stage, ofTeam("edge", { resourceLabels }), "Label the edge for billing");
  await untilRollout(stage, first, "AwaitingApproval");
  valueOf(await steerRollout(stage.ports, "release-manager", { verb: "promote", id: first }));
  await untilRollout(stage, first, "Done");

  const edge = await apply(
    stage,
    ofTeam("edge", { resourceLabels, config: { diskSizeGb: 200 } }),
    "Larger disks for the cache",
  );
  const shop = await apply(
    stage,
    ofTeam("shop", { config: { machineType: "n2-standard-4" } }),
    "Move web to N2 machines",
  );
  const data = await apply(
    stage,
    ofTeam("data", { config: { machineType: "e2-small" } }),
    "Smaller machines for the jobs",
  );
  await untilRollout(stage, data, "Soaking");
  stage.simulator.setMetric("failed_jobs", 14);
  await untilRollout(stage, data, "Halted");
  await untilRollout(stage, edge, "AwaitingApproval");
  await untilRollout(stage, shop, "Soaking", "canary");
}

/** A replacement gives the pool another name, and a Deployment selects the old one. */
async function strandPods(stage: Stage): Promise<void> {
  const cluster = demoCluster("checkout");
  const { locations } = stage.simulator.peek(cluster) as { locations: string[] };
  stage.simulator.setWorkloads(cluster, pinnedToWeb("shop", "checkout", locations));
  await apply(stage, documentsOf("checkout", { config: { spot: true } }), "Move checkout to Spot machines");
}

async function playMishaps(stage: Stage): Promise<void> {
  const { ports } = stage;
  await apply(stage, documentsOf("payments", { config: { machineType: "e2-standard-8" } }), "More room for the sale");
  await apply(stage, documentsOf("search", { config: { spot: true } }), "Save money on search");
  await strandPods(stage);
  await apply(stage, documentsOf("builds", {}, { mode: "observe" }), "Only observe the build cluster");
  const terms = { by: "on-call", reason: "Incident 2291: freeze while we look", until: ports.clock.now() + 8 * HOUR };
  await pause(ports, demoCluster("ledger"), terms);
  await untilPhase(stage, [demoCluster("ledger")], "Paused");
  labelByHand(stage, "ledger", { env: "frozen" });
  labelByHand(stage, "builds", { team: "ci" });
  const cluster = { name: "scratch", initialNodeCount: 1 };
  byHand(stage, "CreateCluster", { parent: "projects/acme-dev/locations/us-west1-a", cluster });
}

export async function playStory(stage: Stage): Promise<void> {
  const { simulator } = stage;
  simulator.setMetric("error_ratio", 0.002);
  simulator.setMetric("failed_jobs", 0);
  const documents = DEMO_NAMES.flatMap((name) => documentsOf(name));
  await apply(stage, documents, "Declare the fleet");
  await untilPhase(
    stage,
    documents.map(({ resource }) => resource),
    "Synced",
  );
  await playMishaps(stage);
  await playRollouts(stage);
  simulator.publishBulletin({
    bulletinId: "GCP-2026-071",
    patchedVersions: ["1.34.11-gke.1002000"],
    severity: "Critical",
  });
  await untilPhase(stage, [demoCluster("builds")], "Drifted");
}
