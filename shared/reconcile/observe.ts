/** Reading GKE for one cluster. */
import type { ControllerState, PendingWrite } from "../plan/core/controller-state.ts";
import type { Observation } from "../plan/core/input.ts";
import { isUnderWay } from "../plan/state/pending-writes.ts";
import { type Json, type JsonObject, textOf } from "../spec/json.ts";
import { idOf, parentName, splitName } from "../spec/names.ts";
import { CODE } from "./errors.ts";
import { followOperation, loseTrack, type Moment, type Progress, recoverOperation } from "./operations.ts";
import type { Gke, GkeResult, Ports } from "./ports.ts";

const OPERATION_TYPES: Record<PendingWrite["action"], RegExp> = {
  create: /^CREATE_/,
  delete: /^DELETE_/,
  update: /^(UPDATE_|UPGRADE_|SET_)/,
};

/** The operation that an intent may have started: the first of its kind, on its target, since it was recorded. */
function operationOf(
  write: PendingWrite,
  cluster: string,
  operations: JsonObject[],
  state: ControllerState,
  { timing }: Moment,
): JsonObject | undefined {
  const startOf = (operation: JsonObject): number => Date.parse(textOf(operation.startTime));
  const candidates = operations.filter((operation) => {
    const target = splitName(textOf(operation.targetLink).replace(/^.*?(?=projects\/)/, ""));
    const onPool = target?.pool === write.pool || (write.rpc === "SetNodePoolAutoscaling" && !target?.pool);
    return (
      target?.cluster === idOf(cluster).cluster &&
      target.location === idOf(cluster).location &&
      onPool &&
      OPERATION_TYPES[write.action].test(textOf(operation.operationType)) &&
      startOf(operation) >= write.startedAt - timing.skew &&
      startOf(operation) <= write.settlesAt &&
      !state.writes.some((known) => known.operation === operation.name)
    );
  });
  return candidates.sort((a, b) => startOf(a) - startOf(b))[0];
}

interface Operations {
  /** The location's operations, if some intent has no known operation. */
  listed: JsonObject[];
  /** Operations by name. The value is undefined for one that GKE has forgotten. */
  polled: Map<string | undefined, JsonObject | undefined>;
}

async function readOperations(gke: Gke, cluster: string, { writes }: ControllerState): Promise<GkeResult<Operations>> {
  const parent = parentName(idOf(cluster));
  const names = writes.filter(({ stage }) => stage === "running").map(({ operation }) => operation);
  const [listed, ...results] = await Promise.all([
    writes.some(({ stage }) => stage === "intended") ? gke.listOperations(parent) : undefined,
    ...names.map((name) => gke.getOperation(`${parent}/operations/${name}`)),
  ]);
  if (listed && !listed.ok) return listed;
  const polled: Operations["polled"] = new Map();
  for (const [index, result] of results.entries()) {
    if (!result.ok && result.error.code !== CODE.NOT_FOUND) return result;
    polled.set(names[index], result.ok ? result.value : undefined);
  }
  return { ok: true, value: { listed: listed?.value ?? [], polled } };
}

function followOperations(
  cluster: string,
  start: ControllerState,
  { listed, polled }: Operations,
  secrets: Json,
  moment: Moment,
): Progress {
  function advance(state: ControllerState, write: PendingWrite): Progress {
    if (write.stage === "running") {
      const operation = polled.get(write.operation);
      if (operation) return followOperation(state, write, operation, secrets, moment);
      return { state: loseTrack(state, write, moment), events: [] };
    }
    const operation = operationOf(write, cluster, listed, state, moment);
    return operation ? recoverOperation(state, write, operation, secrets, moment) : { state, events: [] };
  }
  return start.writes.filter(isUnderWay).reduce<Progress>(
    ({ state, events }, write) => {
      const next = advance(state, write);
      return { state: next.state, events: [...events, ...next.events] };
    },
    { state: start, events: [] },
  );
}

/** Only NOT_FOUND proves absence. */
export async function readCluster(
  gke: Pick<Gke, "getCluster">,
  cluster: string,
): Promise<GkeResult<JsonObject | undefined>> {
  const result = await gke.getCluster(cluster);
  return !result.ok && result.error.code === CODE.NOT_FOUND ? { ok: true, value: undefined } : result;
}

/** Operations are read first, so that the read of the cluster comes after the end of any that is seen to have ended. */
export async function observe(
  ports: Ports,
  cluster: string,
  state: ControllerState,
  specs: JsonObject[],
): Promise<GkeResult<Progress & { observation: Observation }>> {
  const at = ports.clock.now();
  const operations = await readOperations(ports.gke, cluster, state);
  if (!operations.ok) return operations;
  const moment = { now: ports.clock.now(), timing: ports.settings.timing };
  const read = await readCluster(ports.gke, cluster);
  if (!read.ok) return read;
  const followed = followOperations(cluster, state, operations.value, [...specs, read.value ?? null], moment);
  return { ok: true, value: { ...followed, observation: { cluster: read.value, at } } };
}
