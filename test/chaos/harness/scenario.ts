/** The scheduler with no randomness, for tests that aim one fault at one call. */
import type { SimulatorOptions } from "../../../infra/local/simulator/index.ts";
import { approve } from "../../../shared/api/controls/controls.ts";
import { viewCluster } from "../../../shared/api/status/view.ts";
import type { JsonObject } from "../../../shared/spec/json.ts";
import { storeSpecs } from "../../support/store.ts";
import type { Live } from "../model/fields.ts";
import { nameOf } from "../model/fleet.ts";
import { type Call, createScheduler, MINUTE, type CallFault, RELIABLE, SECOND } from "./scheduler.ts";

export const PARENT = "projects/demo-project/locations/us-central1-a";
export const CLUSTER = `${PARENT}/clusters/shop`;
export const resourceOf = (name: string) => (name === "shop" ? CLUSTER : `${CLUSTER}/nodePools/${name}`);

export function createScenario(simulator: Partial<SimulatorOptions> = {}) {
  const scheduler = createScheduler({ operationMs: 8 * SECOND, ...simulator });
  const statuses = async () => (await viewCluster(scheduler.store, CLUSTER, scheduler.now())).resources;
  const writes = () => scheduler.sim.calls().filter(({ via, write }) => via === "grpc" && write);

  const scenario = {
    scheduler,
    statuses,
    writes,
    advance: scheduler.advance,
    live: () => scheduler.sim.peek(CLUSTER) as Live | undefined,
    accepted: () => writes().flatMap(({ code, rpc, resource }) => (code === 0 ? [`${rpc} ${nameOf(resource)}`] : [])),
    /** `{shop: "InSync"}`. */
    reasons: async () =>
      Object.fromEntries(
        (await statuses()).map(({ resource, conditions }) => [nameOf(resource), conditions[1]?.reason]),
      ),

    /** Documents by `shop` or a pool's name; `undefined` removes one. */
    async write(documents: Record<string, JsonObject | undefined>) {
      const changes = Object.entries(documents).map(([name, data]) => ({ resource: resourceOf(name), data }));
      await storeSpecs(scheduler.store, ...changes);
    },
    async settle() {
      for (const end = scheduler.now() + 60 * MINUTE; scheduler.now() < end; ) {
        await scheduler.advance(20 * SECOND);
        const { resources, dueAt } = await viewCluster(scheduler.store, CLUSTER, scheduler.now());
        const busy = resources.some(({ phase }) => phase === "Progressing" || phase === "Deleting");
        if (!busy && (dueAt ?? Infinity) > scheduler.now() + 4 * MINUTE && !scheduler.sim.nextEventAt()) return;
      }
      throw new Error(`Never settled:\n${scheduler.trace.slice(-30).join("\n")}`);
    },
    async converge(documents: Record<string, JsonObject | undefined>) {
      await scenario.write(documents);
      await scenario.settle();
    },
    async given(documents: Record<string, JsonObject | undefined>) {
      await scenario.converge(documents);
      scheduler.sim.clearCalls();
    },
    approve: async () => approve(scheduler.userPorts, await statuses(), "approver@example.com"),
    async byHand(rpc: string, request: object) {
      const result = scheduler.sim.call(rpc, request, { via: "rest" });
      if (!result.ok) throw new Error(result.message);
      await scheduler.advance((scheduler.sim.nextEventAt() ?? 0) - scheduler.now() + MINUTE);
    },
    /** The next call that matches meets the fault, and `then` happens as it is made. */
    strike(matches: (call: Call) => boolean, fault: CallFault, then?: () => unknown) {
      scheduler.network = {
        ...scheduler.network,
        fault(call) {
          if (!matches(call)) return undefined;
          scheduler.network = { ...scheduler.network, fault: RELIABLE.fault };
          if (then) scheduler.at(scheduler.now(), then);
          return fault;
        },
      };
    },
  };
  return scenario;
}

export type Scenario = ReturnType<typeof createScenario>;

export const sends = (rpc: string) => (call: Call) => call.name === "gke.write" && call.args[0] === rpc;
