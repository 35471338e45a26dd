/** Asks whether the deletion of a pool respects disruption budgets, once the pool has been told to. */
import { messageOf } from "../../shared/gcp/clients/errors.ts";
import { CODE } from "../../shared/reconcile/errors.ts";
import { type JsonObject, setAt } from "../../shared/spec/json.ts";
import { poolName } from "../../shared/spec/names.ts";
import {
  attempt,
  type Context,
  describeError,
  emptyPool,
  finish,
  isRunning,
  perform,
  settledCluster,
  settledPool,
  start,
  valueOf,
} from "./direct.ts";
import { expectAt, type Finding, type Probe } from "./finding.ts";
import { isCordoned, listPods, placePod, type Pod, releaseBudget, removePod, stateOf } from "./guarded-pod.ts";
import { type Kubernetes, kubernetesAt, type Server, serverOf, type TokenSource } from "./kubernetes.ts";
import { TAINTED } from "./pool-probes.ts";
import { createWaiter, MINUTE, type Time } from "./time.ts";

const POOL = "drained";

/** Far less than the hour after which GKE evicts in any case. */
export const WATCH_MINUTES = 10;

/** A pod that stays proves something only if its node was being drained for this long. */
const LEAST_DRAIN = 5 * MINUTE;

const TIDY_TIMEOUT = 15 * MINUTE;

/** The taint keeps out system pods, whose own budgets could hold the deletion. */
async function createPool(context: Context): Promise<string> {
  const name = poolName(context.cluster, POOL);
  const request = emptyPool(context, POOL, { config: TAINTED });
  await perform(context, "CreateNodePool", setAt(request, "nodePool.initialNodeCount", 1));
  // The reconciler sets the flag by an update too, just before it deletes.
  await perform(context, "UpdateNodePool", { name, nodeDrainConfig: { respectPdbDuringNodePoolDeletion: true } });
  expectAt(await settledPool(context, POOL), "nodeDrainConfig.respectPdbDuringNodePoolDeletion", true);
  return name;
}

/** Says how the budget was ignored, or gives nothing if the pod outlives the watch. */
async function watch(
  context: Context,
  kubernetes: Kubernetes,
  pod: Pod,
  deletion: JsonObject,
): Promise<string | undefined> {
  const { waiter } = context;
  const began = waiter.now();
  let cordonedAt = Infinity;
  for (; ; await waiter.sleep(MINUTE / 4)) {
    const state = await stateOf(kubernetes, pod);
    const when = `within ${Math.ceil((waiter.now() - began) / MINUTE) || 1} min, though its budget allowed no eviction`;
    if (state === "removed") return `The pod was removed ${when}.`;
    if (!(await isRunning(context, deletion))) {
      await finish(context, deletion);
      return `The pod's pool was gone ${when}.`;
    }
    if (cordonedAt === Infinity && (await isCordoned(kubernetes, pod))) cordonedAt = waiter.now();
    if (waiter.now() - began < WATCH_MINUTES * MINUTE) continue;
    if (state === "unready") throw new Error("The pod stayed, but was no longer ready.");
    if (waiter.now() - cordonedAt < LEAST_DRAIN)
      throw new Error("The pod stayed, but its node was cordoned late or not at all.");
    return undefined;
  }
}

async function ask(context: Context, kubernetes: Kubernetes): Promise<Finding> {
  const name = await createPool(context);
  const pod = await placePod(kubernetes, context.waiter, POOL);
  const deletion = valueOf(await start(context, "DeleteNodePool", { name }));
  const ignored = await watch(context, kubernetes, pod, deletion);
  if (ignored) return { value: false, detail: ignored };

  // The control: a deletion that does not end without the budget was held by something else.
  const stayed = `The pod stayed ready for ${WATCH_MINUTES} min of its pool's deletion`;
  await releaseBudget(kubernetes);
  const released = context.waiter.now();
  await finish(context, deletion).catch((error: unknown) => {
    throw new Error(`${stayed}, which did not succeed without the budget either. ${messageOf(error)}`);
  });
  const minutes = Math.ceil((context.waiter.now() - released) / MINUTE);
  return { value: true, detail: `${stayed}, which ended within ${minutes} min of the budget's release.` };
}

/** Says what it could not remove. The budget goes first, since it would keep the cluster busy for an hour. */
async function tidy(context: Context, server: Server): Promise<string[]> {
  const kubernetes = kubernetesAt(server, context.waiter);
  async function removePool(): Promise<void> {
    const error = await attempt(context, "DeleteNodePool", { name: poolName(context.cluster, POOL) });
    if (error && error.code !== CODE.NOT_FOUND) throw new Error(describeError(error));
  }
  const removals = { budget: () => releaseBudget(kubernetes), pod: () => removePod(kubernetes), pool: removePool };
  const left: string[] = [];
  for (const [what, remove] of Object.entries(removals)) {
    await remove().catch((error: unknown) =>
      left.push(`The ${what} may stay until the cluster goes (${messageOf(error)}).`),
    );
  }
  return left;
}

/** Without `token` the probe tries no address, since the addresses that a simulator names are made up. */
export function drainProbe(time: Time, token: TokenSource | undefined): Probe {
  return async (context) => {
    if (!token) throw new Error("Kubernetes could not be reached: a simulator has none.");
    const server = serverOf(await settledCluster(context), token);
    const kubernetes = kubernetesAt(server, context.waiter);
    // No node is paid for until Kubernetes has answered.
    await listPods(kubernetes);

    const { value, detail } = await ask(context, kubernetes).catch((error: unknown) => ({
      value: undefined,
      detail: messageOf(error),
    }));
    // Tidying has a waiter of its own, so that it outlasts Ctrl-C and the timeouts.
    const left = await tidy({ ...context, waiter: createWaiter(time, time.now() + TIDY_TIMEOUT) }, server);
    const said = [detail, ...left].join(" ");
    if (value === undefined) throw new Error(said);
    return { value, detail: said };
  };
}
