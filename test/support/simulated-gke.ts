import { gkeBeside, toGkeResult } from "../../infra/local/simulator-results.ts";
import type { Simulator } from "../../infra/local/simulator/index.ts";
import { readAnswer } from "../../shared/gcp/monitoring.ts";
import type { Gke, Metrics } from "../../shared/reconcile/ports.ts";

/** The Gke port straight on the simulator, with no client or socket between. */
export const simulatedGke = (sim: Simulator, via: "grpc" | "rest" = "grpc"): Gke =>
  gkeBeside(
    async (rpc, request) => toGkeResult(sim.call(rpc, JSON.parse(JSON.stringify(request)), { via })),
    () => sim,
    { via },
  );

export const simulatedMetrics = (sim: Simulator): Metrics => ({
  async query(project, promql) {
    const answer = toGkeResult(sim.queryMetrics(project, promql));
    return answer.ok ? readAnswer(answer.value) : { ok: false, message: answer.error.message };
  },
});
