/** Calls that go straight to GKE, for requests that the planner would never send. Each throws what it cannot handle. */
import { poolNamed } from "../../shared/fields/observed.ts";
import type { WriteRpc } from "../../shared/fields/rule.ts";
import { TIMING } from "../../shared/plan/core/timing.ts";
import { classify } from "../../shared/reconcile/errors.ts";
import type { Gke, GkeError, GkeResult } from "../../shared/reconcile/ports.ts";
import { getAt, type JsonObject, objectOf, textOf } from "../../shared/spec/json.ts";
import { idOf, parentName, poolName } from "../../shared/spec/names.ts";
import type { Call } from "./calls.ts";
import type { Subject } from "./subject.ts";
import type { Waiter } from "./time.ts";

/** What a step or a probe works with. */
export interface Context extends Subject {
  gke: Gke;
  waiter: Waiter;
  /** Every write of the run so far. */
  calls: Call[];
}

export const SPARE_POOL = "spare";

export const describeError = ({ code, message }: GkeError): string => `code ${code}: ${message}`;
export const isBusy = (error: GkeError): boolean => classify(error).reason === "ClusterBusy";
export const locationOf = ({ cluster }: Subject): string => parentName(idOf(cluster));

export function valueOf<T>(result: GkeResult<T>): T {
  if (!result.ok) throw new Error(`A call failed with ${describeError(result.error)}`);
  return result.value;
}

/** Repeats a read while GKE is unavailable. */
export async function read<T>({ waiter }: Context, ask: () => Promise<GkeResult<T>>): Promise<T> {
  const result = await waiter.poll(async () => {
    const answer = await ask();
    return answer.ok || !classify(answer.error).inDoubt ? answer : undefined;
  });
  return valueOf(result);
}

/** The cluster, once reads can be trusted to show the last operation. */
export async function settledCluster(context: Context): Promise<JsonObject> {
  await context.waiter.sleep(TIMING.settle);
  return read(context, () => context.gke.getCluster(context.cluster));
}

export async function settledPool(context: Context, name: string): Promise<JsonObject> {
  const pool = poolNamed(await settledCluster(context), name);
  if (!pool) throw new Error(`The cluster has no pool ${name}.`);
  return pool;
}

/** The operations of the run's cluster and its pools, GKE's own included. */
export async function listOperations(context: Context): Promise<JsonObject[]> {
  const all = await read(context, () => context.gke.listOperations(locationOf(context)));
  return all.filter(({ targetLink }) =>
    `${textOf(targetLink)}/`.includes(`/clusters/${idOf(context.cluster).cluster}/`),
  );
}

export async function untilIdle(context: Context): Promise<void> {
  await context.waiter.poll(
    async () => (await listOperations(context)).every(({ status }) => status === "DONE") || undefined,
  );
}

const reread = (context: Context, { name }: JsonObject): Promise<JsonObject> =>
  read(context, () => context.gke.getOperation(`${locationOf(context)}/operations/${textOf(name)}`));

export const isRunning = async (context: Context, operation: JsonObject): Promise<boolean> =>
  (await reread(context, operation)).status !== "DONE";

export async function finish(context: Context, operation: JsonObject): Promise<void> {
  const { error, statusMessage } = await context.waiter.poll(async () => {
    const latest = await reread(context, operation);
    return latest.status === "DONE" ? latest : undefined;
  });
  const failure = {
    code: Number(getAt(error, "code") ?? 0),
    message: textOf(getAt(error, "message") ?? statusMessage),
  };
  if (failure.code || failure.message) throw new Error(`GKE accepted it, then failed with ${describeError(failure)}`);
}

/** Sends a write, and again if an operation of GKE's own was in its way. */
export const start = (context: Context, rpc: WriteRpc, request: JsonObject): Promise<GkeResult<JsonObject>> =>
  context.waiter.poll(async () => {
    await untilIdle(context);
    const result = await context.gke.write(rpc, request);
    return result.ok || !isBusy(result.error) ? result : undefined;
  });

/** GKE's refusal, or nothing once the operation has succeeded. */
export async function attempt(context: Context, rpc: WriteRpc, request: JsonObject): Promise<GkeError | undefined> {
  const result = await start(context, rpc, request);
  if (!result.ok) return result.error;
  await finish(context, result.value);
  return undefined;
}

/** A write that has to succeed. */
export const perform = async (context: Context, rpc: WriteRpc, request: JsonObject): Promise<void> =>
  finish(context, valueOf(await start(context, rpc, request)));

/** The request for a pool with no nodes, which costs nothing. */
export const emptyPool = ({ cluster, nodeConfig }: Subject, name: string, pool: JsonObject = {}): JsonObject => ({
  parent: cluster,
  nodePool: { ...pool, name, initialNodeCount: 0, config: { ...nodeConfig, ...objectOf(pool.config) } },
});

/** Creates an empty pool unless an earlier probe has, and gives its full name. */
export async function ensurePool(context: Context, name: string, pool?: JsonObject): Promise<string> {
  const exists = context.calls.some(({ request, operation }) => operation && getAt(request, "nodePool.name") === name);
  if (!exists) await perform(context, "CreateNodePool", emptyPool(context, name, pool));
  return poolName(context.cluster, name);
}

/** The request that gives the spare pool a node or takes it away. Either keeps the pool busy for a minute or so. */
export async function spareResize(context: Context): Promise<JsonObject> {
  const name = await ensurePool(context, SPARE_POOL);
  return { name, nodeCount: (await settledPool(context, SPARE_POOL)).initialNodeCount ? 0 : 1 };
}

export const startResize = async (context: Context): Promise<JsonObject> =>
  valueOf(await start(context, "SetNodePoolSize", await spareResize(context)));
