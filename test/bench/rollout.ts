/** One rollout on a virtual clock: the machine type of one pool in each cluster changes, in three waves. */
import assert from "node:assert/strict";
import type { Simulator } from "../../infra/local/simulator/index.ts";
import { readOpenRollouts } from "../../shared/store/rollouts.ts";
import { createWorld, doc, MINUTE, SECOND, type WorldOptions } from "../support/world.ts";
import { metered } from "./billing.ts";
import { applyAll } from "./deployment.ts";
import { clusterNames } from "./fleet.ts";

export const OPERATION = 2 * MINUTE;
/** The wave of each cluster, by the last digit of its number. */
const WAVES = ["first", ...Array(3).fill("second"), ...Array(6).fill("third")];
export const WAVE_NAMES = [...new Set(WAVES)];

interface Options extends Pick<WorldOptions, "data"> {
  size: number;
  /** By default a strategy's own, which is 1. */
  maxConcurrent?: string;
  withoutDriftChecks?: boolean;
}

/** The simulator never waits, so the time inside its methods is its CPU time. */
function timeSpentIn(simulator: Simulator) {
  const spent = { ms: 0 };
  const methods = simulator as unknown as Record<string, (...args: unknown[]) => unknown>;
  for (const [name, method] of Object.entries(methods)) {
    methods[name] = (...args) => {
      const [before, started] = [spent.ms, performance.now()];
      const result = method(...args);
      spent.ms = before + performance.now() - started;
      return result;
    };
  }
  return spent;
}

export async function rollOut({ size, maxConcurrent, withoutDriftChecks, data }: Options) {
  let operationMs = 0;
  const world = createWorld({ simulator: { operationMs: () => operationMs }, data });
  const { ports } = world;
  const errors: string[] = [];
  ports.log = ({ severity, message }) => {
    if (severity === "ERROR") errors.push(message);
  };
  const fleet = (machineType: string) =>
    clusterNames("fleet-project", size).flatMap((cluster, index) => [
      doc(cluster, {}, { labels: { wave: WAVES[index % WAVES.length] } }),
      doc(`${cluster}/nodePools/web`, { nodeCount: 1, config: { machineType } }),
    ]);
  const waves = WAVE_NAMES.map((name) => ({ name, selector: { wave: name }, ...(maxConcurrent && { maxConcurrent }) }));
  await applyAll(ports, fleet("e2-medium"), { strategies: [{ name: "default", spec: { waves } }] });
  await world.given();

  operationMs = OPERATION;
  const { store, used } = metered(world.store);
  ports.store = store;
  if (withoutDriftChecks) ports.queue.publishSweep = async () => {};
  const [start, cpuAtStart, simulating] = [world.now(), process.cpuUsage(), timeSpentIn(world.sim)];
  await applyAll(ports, fleet("e2-standard-4"));
  while ((await readOpenRollouts(world.store)).length > 0) {
    assert.ok(
      errors.length === 0 && world.now() < start + 2 * size * OPERATION,
      errors[0] ?? "The rollout never ended",
    );
    await world.advance(5 * SECOND);
  }
  const { user, system } = process.cpuUsage(cpuAtStart);
  const cpuMs = ((user + system) / 1000 - simulating.ms) / size;
  assert.equal(world.accepted().length, size);
  return { world, size, tookMs: world.now() - start, reads: used.reads / size, writes: used.writes / size, cpuMs };
}
