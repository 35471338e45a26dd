/** The steps that bring the control plane and its pools to their version floors, a minor at a time. */
import { poolsOf } from "../../fields/observed.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { getAt, type JsonObject, type Path, textOf } from "../../spec/json.ts";
import { compareVersions, hasPrefix, isFloor, meetsFloor, minorName, minorOf } from "../../spec/versions.ts";
import type { Note, Problem } from "../../status/resource-status.ts";
import { stateOf } from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import { found, type PlanInput } from "../core/input.ts";
import type { Step, StepId, StepOf } from "../core/step.ts";
import { writerOf } from "../core/step-owners.ts";
import { documentPath, isHeld, type ManagedResource, pathInDocument } from "../update/managed-resource.ts";
import { requestFor } from "../update/requests.ts";
import {
  availableForUpgrades,
  type AvailableVersions,
  controlPlanePath,
  nodeVersionIn,
  unavailable,
} from "./available.ts";
import { deprecationNeeds } from "./deprecations.ts";
import { declaredFloor, floorFor, versionOf } from "./floor.ts";
import { showWayBack } from "./reversal.ts";
import { completionStep, showSoak, soakNeeds, twoStepOf } from "./two-step.ts";
import { MAX_SKEW } from "./versions.ts";

/** A version that the control plane has or will have, with the step that brings it there. */
interface ControlPlaneVersion {
  version: string;
  step?: StepId;
}

type UpgradePath = Pick<Draft, "steps" | "problems"> & { controlPlane: ControlPlaneVersion[] };

export type Upgrades = UpgradePath &
  Pick<Draft, "notes" | "needs"> & {
    available: AvailableVersions;
    /** Between the two steps of an upgrade, GKE's default for a new pool is a version that it would refuse. */
    isSoaking?: boolean;
  };

export const floorOf = (managed: ManagedResource): string | undefined => floorFor(managed.desired, versionOf(managed));

/** The field that sets a resource's floor. */
const floorPath = (managed: ManagedResource): string =>
  floorOf(managed) === declaredFloor(managed.desired) ? documentPath(managed, "version") : "minPatches";

/** The fields that ask for more than this version. The one that sets the floor does so even after a failed upgrade. */
function floorsAbove(managed: ManagedResource, version: string): string[] {
  const declared = declaredFloor(managed.desired);
  if (floorOf(managed) === declared) return ["version"];
  return declared && !meetsFloor(version, declared) ? ["version", "minPatches"] : ["minPatches"];
}

function upgradeStep(
  managed: ManagedResource,
  from: string,
  to: string,
  after: (StepId | undefined)[],
  missingLookup?: string,
): StepOf<"upgrade"> {
  const rpc = managed.pool ? "UpdateNodePool" : "UpdateCluster";
  const soak = minorOf(to) > minorOf(from) && managed.desired.rollbackSafeUpgrade;
  const body = managed.pool
    ? { nodeVersion: to }
    : { desiredMasterVersion: to, ...(soak && { desiredRollbackSafeUpgrade: soak }) };
  return {
    kind: "upgrade",
    pool: managed.pool,
    minor: minorOf(to),
    resource: managed.document.resource,
    rpc,
    request: requestFor(rpc, managed, body),
    impact: managed.pool ? "recreates-nodes" : "restarts-control-plane",
    changes: [{ path: documentPath(managed, "version"), from, to }],
    paths: floorsAbove(managed, from).map((name) => pathInDocument(managed, [name])),
    after: after.filter((id) => id !== undefined),
    readback: [[managed.pool ? "version" : "currentMasterVersion"]],
    from,
    version: to,
    soaks: !managed.pool && Boolean(soak),
    missingLookup,
  };
}

/** How far the drafted steps have brought one pool, or the control plane, towards its floor. */
interface Upgrade {
  managed: ManagedResource;
  floor: string;
  version: string;
  lastStep?: StepId;
}

/** Only `version` may take a pool past a minor that GKE no longer offers. */
const asksForMore = ({ managed, version }: Upgrade): boolean =>
  !meetsFloor(version, declaredFloor(managed.desired) ?? version);

/** Brings a pool as near to its floor as the control plane allows. */
function upgradePool(upgrade: Upgrade, ceiling: ControlPlaneVersion, available: AvailableVersions): Step[] {
  const steps: Step[] = [];
  while (!meetsFloor(upgrade.version, upgrade.floor)) {
    const firstMinor = Math.min(minorOf(upgrade.version) + 1, minorOf(upgrade.floor));
    const next = nodeVersionIn(firstMinor, upgrade.floor, ceiling.version, available);
    if (!next || compareVersions(next, upgrade.version) <= 0) break;
    if (minorOf(next) > minorOf(upgrade.floor) && !asksForMore(upgrade)) break;
    const step = upgradeStep(
      upgrade.managed,
      upgrade.version,
      next,
      [upgrade.lastStep, ceiling.step],
      available.missingLookup,
    );
    steps.push(step);
    upgrade.version = next;
    upgrade.lastStep = step;
  }
  return steps;
}

/** After a failed upgrade a pool's `version` may not describe every node. Sending the same target again resumes it. */
function resumeFailed(input: PlanInput, upgrade: Upgrade): Step[] {
  const { failedUpgrade } = stateOf(input.state, upgrade.managed.document.resource);
  const mayBeHeld = ["version", "minPatches"].some((name) => isHeld(upgrade.managed, [name]));
  if (failedUpgrade !== upgrade.version || mayBeHeld) return [];
  const again = upgradeStep(upgrade.managed, `${failedUpgrade} on some nodes`, failedUpgrade, []);
  const step = { ...again, from: failedUpgrade };
  upgrade.lastStep = step;
  return [step];
}

function skewProblem(managedCluster: ManagedResource, next: string, upgrades: Upgrade[]): Problem | undefined {
  const moving = upgrades.filter(({ managed }) => managed.document.mode !== "observe");
  const lagging = (isAutopilot(managedCluster.live) ? [] : poolsOf(managedCluster.live))
    .map((pool) => ({
      name: textOf(pool.name),
      version: moving.find(({ managed }) => managed.pool === pool.name)?.version ?? textOf(pool.version),
    }))
    .filter(({ version }) => version !== "" && minorOf(next) - minorOf(version) > MAX_SKEW);
  if (lagging.length === 0) return undefined;
  const message =
    `The control plane cannot go to ${next}, as GKE keeps nodes within ${MAX_SKEW} minors of it: ` +
    `${lagging.map(({ name, version }) => `pool ${name} is at ${version}`).join(", ")}. ` +
    `Give each a version of at least ${minorName(minorOf(next) - MAX_SKEW)}, or let GKE upgrade it.`;
  return { resource: managedCluster.document.resource, path: "version", reason: "VersionSkew", message };
}

export function aheadOfControlPlane(resource: string, path: string, floor: string, controlPlane: string): Problem {
  const message =
    `${path} ${floor} is above the control plane's ${controlPlane}, and nodes cannot be newer than it. ` +
    (path === "minPatches"
      ? "Give the cluster the same minPatches."
      : `Set the cluster's version to at least ${floor}, or lower this one.`);
  return { resource, path, reason: "VersionSkew", message };
}

function latestNote(managed: ManagedResource): Note[] {
  const version = textOf(managed.desired.version);
  if (!version || isFloor(version) || !managed.cluster.id) return [];
  const message = `${documentPath(managed, "version")}: ${version} counts only at creation, so nothing is upgraded. It runs ${versionOf(managed)}; name a version to raise that.`;
  return [{ resource: managed.document.resource, message }];
}

function aheadNote(managed: ManagedResource): Note[] {
  const [floor, version] = [declaredFloor(managed.desired), versionOf(managed)];
  if (!floor || !meetsFloor(version, floor) || hasPrefix(version, floor)) return [];
  const message = `GKE is ahead of the spec: it runs ${version}, and ${documentPath(managed, "version")} ${floor} is a floor.`;
  return [{ resource: managed.document.resource, message }];
}

/** Whether a rollout has admitted this step, and so records it. */
const isInRollout = ({ controls, documents }: PlanInput, { document }: ManagedResource, paths: Path[]): boolean =>
  (controls.holds ?? [])
    .filter(({ admission }) => admission.kind === "admitted")
    .some((hold) => paths.some((path) => writerOf(hold, documents).writes({ pool: document.pool, path })));

/**
 * Where the control plane stands: at its version or, during a soak, first at the version that it left and then at the
 * new one.
 */
function startOf(input: PlanInput, cluster: JsonObject, managed: ManagedResource | undefined): UpgradePath {
  const [soak, version] = [twoStepOf(input), versionOf({ live: cluster })];
  if (!soak) return { steps: [], problems: [], controlPlane: [{ version }] };
  const isAsked = managed && minorOf(declaredFloor(managed.desired) ?? "") >= soak.minor;
  const step =
    isAsked && soak.ours && isInRollout(input, managed, [["version"]])
      ? completionStep(managed, soak.minor, [])
      : undefined;
  return {
    steps: step ? [step] : [],
    problems: [],
    controlPlane: [{ version: soak.previousVersion }, { version, step }],
  };
}

/** The control plane, then its pools, then the control plane again, until a pool that we may not move is in the way. */
function interleave(
  input: PlanInput,
  managedCluster: ManagedResource | undefined,
  start: UpgradePath,
  versions: string[],
  upgrades: Upgrade[],
  available: AvailableVersions,
): UpgradePath {
  const result: UpgradePath = { steps: [...start.steps], problems: [], controlPlane: [...start.controlPlane] };
  const reached = (): ControlPlaneVersion => result.controlPlane.at(-1) ?? { version: "" };
  const catchUp = (ceiling = reached()): Step[] =>
    upgrades.flatMap((upgrade) => upgradePool(upgrade, ceiling, available));
  // During a soak, a pool can still get what the version before it allows.
  if (result.controlPlane.length > 1) result.steps.push(...catchUp(result.controlPlane[0]));
  for (const [index, next] of versions.entries()) {
    // Before a mere patch, pools would be recreated twice within one minor.
    if (minorOf(next) > minorOf(reached().version)) result.steps.push(...catchUp());
    const blocked = managedCluster && skewProblem(managedCluster, next, upgrades);
    if (blocked) result.problems.push(blocked);
    if (!managedCluster || blocked) break;
    // A paused pool holds the control plane back too, since pausing must never start work.
    const poolSteps = upgrades
      .filter(({ managed }) => managed.document.mode !== "observe")
      .map(({ lastStep }) => lastStep);
    const { version, step: before } = reached();
    const step = {
      ...upgradeStep(managedCluster, version, next, [before, ...poolSteps], available.missingLookup),
      interim: minorOf(versions[index + 1] ?? "") === minorOf(next),
    };
    // Without a rollout nothing watches the soak, so it is left to GKE to end it.
    const completes = step.soaks && isInRollout(input, managedCluster, step.paths);
    const steps = completes ? [step, completionStep(managedCluster, step.minor, [step])] : [step];
    result.steps.push(...steps);
    result.controlPlane.push({ version: next, step: steps.at(-1) });
  }
  result.steps.push(...catchUp());
  return result;
}

function withWaysBack(input: PlanInput, steps: Step[], all: ManagedResource[], controlPlane: string): Step[] {
  const config = found(input.observation.serverConfig);
  return steps.map((step) => {
    const managed = all.find(({ pool }) => pool === step.pool);
    if (step.kind !== "upgrade" || !managed) return step;
    const versions = { from: step.from, first: versionOf(managed), to: step.version, controlPlane };
    const isRecorded = isInRollout(input, managed, step.paths);
    return { ...step, wayBack: showWayBack({ managed, ...versions, isRecorded, config }) };
  });
}

/** A version that failed on one pool is not tried on the next. */
function afterFailures({ state }: PlanInput, steps: Step[], upgrades: Upgrade[]): Step[] {
  const failed = upgrades
    .filter(({ managed: { document } }) => stateOf(state, document.resource).failedUpgrade)
    .flatMap(({ managed }) => steps.find(({ pool, after }) => pool === managed.pool && after.length === 0) ?? []);
  return steps.map((step) => (failed.includes(step) ? step : { ...step, after: [...step.after, ...failed] }));
}

const notOffered = ({ managed, floor }: Upgrade, available: AvailableVersions): Problem => ({
  ...unavailable(managed.document.resource, floor, available),
  path: floorPath(managed),
});

/** Why a pool stays below its floor. */
function unreachedProblem(upgrade: Upgrade, controlPlane: string, available: AvailableVersions): Problem {
  const { managed, floor } = upgrade;
  return floorPath(managed) === "minPatches" && minorOf(floor) < minorOf(controlPlane)
    ? notOffered(upgrade, available)
    : aheadOfControlPlane(managed.document.resource, floorPath(managed), floor, controlPlane);
}

/** No upgrade starts towards a floor that is out of reach. */
export function draftUpgrades(
  input: PlanInput,
  cluster: JsonObject,
  managedCluster: ManagedResource | undefined,
  pools: ManagedResource[],
): Upgrades {
  const available = availableForUpgrades(
    input,
    cluster,
    textOf(getAt(managedCluster?.desired, "releaseChannel.channel")),
  );
  const [start, soak] = [versionOf({ live: cluster }), twoStepOf(input)];
  const all = managedCluster ? [managedCluster, ...pools] : pools;
  const withFloor = all.flatMap((managed): Upgrade[] => {
    const [floor, version] = [floorOf(managed), versionOf(managed)];
    return floor && version ? [{ managed, floor, version }] : [];
  });
  const isBelowFloor = ({ version, floor }: Upgrade): boolean => !meetsFloor(version, floor);
  const needs: Draft["needs"] = withFloor.some(isBelowFloor) ? [{ serverConfig: true }] : [];
  const ofControlPlane = withFloor.find((upgrade) => upgrade.managed === managedCluster && isBelowFloor(upgrade));
  const versions = ofControlPlane
    ? controlPlanePath(start, ofControlPlane.floor, available, declaredFloor(ofControlPlane.managed.desired))
    : [];
  const ofPools = withFloor.filter(({ managed }) => managed.pool);
  const upgrades = ofPools.filter(({ floor }) => meetsFloor(versions?.at(-1) ?? start, floor));
  const resumed = upgrades.flatMap((upgrade) => resumeFailed(input, upgrade));
  const { steps, problems, controlPlane } = interleave(
    input,
    managedCluster,
    startOf(input, cluster, managedCluster),
    versions ?? [],
    upgrades,
    available,
  );
  const reached = controlPlane.at(-1)?.version ?? start;
  const unreached = ofPools.filter(isBelowFloor).map((upgrade) => unreachedProblem(upgrade, reached, available));
  const outOfReach = ofControlPlane && !versions ? [notOffered(ofControlPlane, available)] : [];
  return {
    steps: afterFailures(input, [...resumed, ...withWaysBack(input, steps, all, reached)], upgrades),
    problems: [...outOfReach, ...problems, ...unreached],
    notes: [
      ...all.flatMap((managed) => [...aheadNote(managed), ...latestNote(managed)]),
      ...(soak ? [{ resource: input.cluster, message: showSoak(soak) }] : []),
    ],
    needs: [...needs, ...deprecationNeeds(input, steps), ...soakNeeds(input)],
    isSoaking: soak !== undefined,
    available,
    controlPlane,
  };
}
