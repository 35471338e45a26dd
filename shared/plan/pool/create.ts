import { creationChanges } from "../../fields/change.ts";
import { desiredOf } from "../../fields/desired.ts";
import { declaredKeys } from "../../fields/owned-keys.ts";
import { type JsonObject, textOf } from "../../spec/json.ts";
import { isFloor, meetsFloor, minorOf } from "../../spec/versions.ts";
import type { Problem } from "../../status/resource-status.ts";
import type { Draft } from "../core/draft.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import { STATE_PATH } from "../core/hold.ts";
import { liveNameOf } from "../core/input.ts";
import type { Claim, Step, StepId, StepOf } from "../core/step.ts";
import { creationCautions } from "../update/cautions.ts";
import { channelRisk, creationProblems, effectiveIn } from "../update/prerequisites.ts";
import { nodeVersionIn } from "../upgrade/available.ts";
import { floorFor } from "../upgrade/floor.ts";
import { aheadOfControlPlane, type Upgrades } from "../upgrade/path.ts";
import { poolBody } from "./body.ts";
import type { PoolContext } from "./context.ts";
import { nodeEffect, zoneCount } from "./nodes.ts";
import { emptyPoolNote } from "./resize.ts";

export function creationDisabled({ resource }: EffectiveSpec): Problem {
  const message = "It does not exist in GKE, and policy.create is false. Check its name, or remove that policy.";
  return { resource, path: "", reason: "CreationDisabled", message };
}

type PoolVersion = Pick<Partial<Draft>, "problems" | "needs"> & {
  version?: string;
  after?: StepId;
  missingLookup?: string;
};

/** Left out, a new pool gets the control plane's version, which is also all that `latest` and `-` can mean. */
export function firstPoolVersion(
  resource: string,
  floor: string,
  { controlPlane, available, isSoaking }: Upgrades,
): PoolVersion {
  const current = controlPlane[0]?.version ?? "";
  if (!isFloor(floor)) return isSoaking ? { version: current } : {};
  if (!current) return { version: floor };
  const position = controlPlane.find(({ version }) => meetsFloor(version, floor));
  if (!position)
    return { problems: [aheadOfControlPlane(resource, "version", floor, controlPlane.at(-1)?.version ?? "")] };
  if (minorOf(floor) === minorOf(position.version)) return { version: position.version, after: position.step };
  const version = nodeVersionIn(minorOf(floor), floor, position.version, available);
  return { version, after: position.step, missingLookup: available.missingLookup, needs: [{ serverConfig: true }] };
}

/** A pool waits for its control plane's patch, so that its first nodes are not recreated for it a minute later. */
function floorOfNew(desired: JsonObject, { controlPlane }: Upgrades): string {
  const floor = floorFor(desired, controlPlane[0]?.version ?? "");
  // The pool may start on an older minor than its control plane's, and then that minor's patch counts.
  const patched = floor && floorFor(desired, floor);
  return patched && controlPlane.some(({ version }) => meetsFloor(version, patched))
    ? patched
    : textOf(desired.version);
}

export function createPoolStep(
  cluster: string,
  resource: string,
  nodePool: JsonObject,
  claim: Claim,
): StepOf<"createPool"> {
  return {
    kind: "createPool",
    pool: textOf(nodePool.name),
    resource,
    rpc: "CreateNodePool",
    request: { parent: cluster, nodePool },
    result: nodePool,
    claim,
    impact: "none",
    changes: [],
    paths: [STATE_PATH],
    after: [],
    readback: [],
  };
}

export function draftPoolCreation(document: EffectiveSpec, context: PoolContext): Partial<Draft> {
  const { input, cluster, clusterDesired, upgrades } = context;
  const { resource, written: spec, policy } = document;
  if (!policy.create) return { problems: [creationDisabled(document)] };
  // A creation also sends the paths that the spec ignores.
  const desired = desiredOf("NodePool", spec);
  const {
    version,
    after,
    missingLookup,
    needs,
    problems: versionProblems = [],
  } = firstPoolVersion(resource, floorOfNew(desired, upgrades), upgrades);
  const problems = [...versionProblems, ...creationProblems(resource, desired, effectiveIn(clusterDesired, cluster))];
  if (problems.length > 0) return { problems };
  const body = poolBody(liveNameOf(input.state, document), spec, cluster);
  const step: Step = {
    ...createPoolStep(input.cluster, resource, { ...body, ...(version && { version }) }, { resources: [resource] }),
    changes: creationChanges(spec),
    ...nodeEffect(Number(body.initialNodeCount ?? 0) * zoneCount(body, cluster), 0),
    capacity: "grows",
    after: after ? [after] : [],
    owns: { [resource]: declaredKeys("NodePool", desired) },
    risk: channelRisk(desired, clusterDesired, cluster),
    missingLookup,
  };
  return {
    steps: [step],
    notes: [...emptyPoolNote(resource, spec, {}), ...creationCautions("NodePool", resource, desired)],
    needs,
  };
}
