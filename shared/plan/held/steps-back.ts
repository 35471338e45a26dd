/** The steps that take an upgrade back: cancelling and rolling back one that has not finished, and downgrades. */
import { poolNamed } from "../../fields/observed.ts";
import { type JsonObject, listOf, type Path } from "../../spec/json.ts";
import { idOf, parentName } from "../../spec/names.ts";
import { meetsFloor } from "../../spec/versions.ts";
import { type PendingWrite, stateOf } from "../core/controller-state.ts";
import { type Draft, mergeDrafts } from "../core/draft.ts";
import type { Hold } from "../core/hold.ts";
import { type PlanInput, whyMissing } from "../core/input.ts";
import { among, type PathTest } from "../core/reach.ts";
import type { Step, StepId } from "../core/step.ts";
import { writerOf } from "../core/step-owners.ts";
import { documentPath, type ManagedResource } from "../update/managed-resource.ts";
import { requestFor } from "../update/requests.ts";
import { keepsOldNodes } from "../upgrade/blue-green.ts";
import { floorFor, versionOf } from "../upgrade/floor.ts";
import { targetOf } from "./live.ts";
import type { VersionBack } from "./versions-back.ts";
import type { WayBack } from "./way-back.ts";

/** The entry of `minPatches` that this version falls short of. */
function patchAbove({ desired }: ManagedResource, version: string): string | undefined {
  const patch = floorFor({ minPatches: listOf(desired.minPatches) }, version);
  return patch && !meetsFloor(version, patch) ? patch : undefined;
}

function downgradeStep(way: VersionBack, from: string, to: string, after: StepId[]): Step {
  const { managed, records } = way;
  const { pool } = managed;
  const rpc = pool ? "UpdateNodePool" : "UpdateCluster";
  return {
    kind: "downgrade",
    pool,
    version: to,
    resource: managed.document.resource,
    rpc,
    request: requestFor(rpc, managed, pool ? { nodeVersion: to } : { desiredMasterVersion: to }),
    impact: pool ? "recreates-nodes" : "restarts-control-plane",
    changes: [{ path: documentPath(managed, "version"), from, to }],
    paths: records.map(({ path }) => path),
    after,
    readback: [[pool ? "version" : "currentMasterVersion"]],
    crossesPatch: patchAbove(managed, to),
  };
}

/** A pool whose update is to be rolled back, with the paths of that update. */
interface Unfinished {
  managed: ManagedResource;
  paths: Path[];
  /** The pool's version from before the update, if that is an upgrade. */
  version?: string;
}

/** GKE rolls back only an update that has stopped, so one that runs is cancelled first. */
function rollbackSteps({ cluster, state }: PlanInput, { managed, paths, version }: Unfinished): Step[] {
  const { name, pool = "", document } = managed;
  const running = state.writes.find((write) => write.stage === "running" && write.pool === pool && write.paths);
  const crossesPatch = version && patchAbove(managed, version);
  const common = { pool, resource: document.resource, paths, readback: [], crossesPatch };
  const cancellation: Step = {
    ...common,
    kind: "cancel",
    rpc: "CancelOperation",
    request: { name: `${parentName(idOf(cluster))}/operations/${running?.operation}` },
    impact: "none",
    changes: [{ path: "operation", from: "running", to: "cancelled" }],
    after: [],
  };
  const first = running && running.cancel !== "accepted" && !running.aborting ? [cancellation] : [];
  const rollback: Step = {
    ...common,
    kind: "rollback",
    rpc: "RollbackNodePoolUpgrade",
    // GKE ignores disruption budgets unless it is told otherwise.
    request: { name, respectPdb: true },
    impact: "recreates-nodes",
    changes: [{ path: "nodes", from: "partly updated", to: version ?? "as before" }],
    after: first,
  };
  return [...first, rollback];
}

function stepsBack(input: PlanInput, way: VersionBack, after: StepId[]): Step[] {
  const { managed, records, rollback, downgrade } = way;
  const running = versionOf(managed);
  const first = !rollback
    ? []
    : managed.pool
      ? rollbackSteps(input, { managed, paths: records.map(({ path }) => path), version: rollback })
      : [downgradeStep(way, running, rollback, after)];
  if (!downgrade) return first;
  const missingLookup = whyMissing(input.observation.serverConfig, "the versions that GKE offers");
  return [...first, { ...downgradeStep(way, rollback ?? running, downgrade, [...after, ...first]), missingLookup }];
}

/** Pools go first, since nodes may not be newer than their control plane. */
function draftVersionsBack(input: PlanInput, { versions }: WayBack): Partial<Draft> {
  const pools = versions.going.filter(({ managed }) => managed.pool).flatMap((way) => stepsBack(input, way, []));
  const controlPlane = versions.going.filter(({ managed }) => !managed.pool);
  const isAsked = versions.going.some(({ downgrade }) => downgrade) || versions.left.size > 0;
  return {
    steps: [...pools, ...controlPlane.flatMap((way) => stepsBack(input, way, pools))],
    needs: isAsked ? [{ serverConfig: true }] : [],
  };
}

/** The paths of a pool's update that is still worth stopping, as its old nodes stand, or that we have stopped. */
function stoppablePaths(input: PlanInput, resource: string, cluster: JsonObject | undefined): Path[] {
  const isStoppable = ({ stage, pool = "", cancel }: PendingWrite): boolean =>
    stage === "running" && (cancel !== undefined || keepsOldNodes(poolNamed(cluster, pool)));
  const write = input.state.writes.find((each) => each.resource === resource && isStoppable(each));
  return write?.paths ?? stateOf(input.state, resource).cancelled ?? [];
}

/** A blue-green update goes back at little cost, so any undo takes it back, and so does harm that the checks have seen. */
function draftBlueGreenBack(input: PlanInput, isWritten: PathTest, drafted: Step[]): Step[] {
  return input.documents.flatMap(({ resource, pool }) => {
    const paths = stoppablePaths(input, resource, input.observation.cluster);
    const own = paths.map((path) => ({ pool, path })).find(isWritten);
    const managed = own && targetOf(input, own)?.managed;
    if (!own || !managed?.pool || drafted.some((step) => step.kind === "rollback" && step.pool === managed.pool))
      return [];
    return rollbackSteps(input, { managed, paths });
  });
}

/** `input` has the documents whole, since a held `minPatches` must still be seen. */
export function draftGoingBack(input: PlanInput, holds: Hold[], ways: Map<string, WayBack>): Draft {
  return mergeDrafts(
    ...holds.map((hold): Partial<Draft> => {
      const { rollout, admission } = hold;
      const way = ways.get(rollout);
      if (admission.kind === "admitted" && admission.harmed)
        return { steps: draftBlueGreenBack(input, writerOf(hold, input.documents).writes, []) };
      if (!way || admission.kind !== "returning") return {};
      const { steps = [], needs } = draftVersionsBack(input, way);
      return { steps: [...steps, ...draftBlueGreenBack(input, among(admission.values), steps)], needs };
    }),
  );
}
