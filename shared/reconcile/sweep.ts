/** The drift check of one project: one list call, plans in memory, and a pass only where there is cause. */
import { type ControllerState, outlivesSpecs } from "../plan/core/controller-state.ts";
import { effectiveSpecs } from "../plan/core/effective-spec.ts";
import type { PlanInput } from "../plan/core/input.ts";
import { HOUR } from "../plan/core/timing.ts";
import type { Plan } from "../plan/plan.ts";
import { isUnderWay } from "../plan/state/pending-writes.ts";
import { isWorthReading, knownFailure } from "../plan/workloads/memory.ts";
import { type JsonObject, sameJson } from "../spec/json.ts";
import { namePartFault, parseName } from "../spec/names.ts";
import { SWEEP } from "../store/kinds.ts";
import { readable } from "../store/records.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import { update } from "../store/update.ts";
import { cacheIn } from "./cache.ts";
import { classify, explain } from "./errors.ts";
import { digestInputs, inputsOf, readProjectClusters, type StoredCluster, unreadableIn } from "./inputs.ts";
import { indexListing, type Listing, mayBeMissing } from "./listing.ts";
import { type Lookups, lookupsOn, planWithLookups } from "./lookups.ts";
import { hasNoticeDue } from "./notices.ts";
import type { GkeResult, Ports } from "./ports.ts";
import { isManaged } from "./settings.ts";
import { notManaged, plannedStatuses } from "./statuses.ts";
import { logLeftAlone } from "./unreadable.ts";

interface DriftCheck {
  /** None for a project that is not managed. */
  listed: GkeResult<Listing> | undefined;
  live: Map<string, JsonObject>;
  lookups: Lookups;
  at: number;
}

/** What a drift check has read of a managed project. */
export interface Checked {
  project: string;
  listed: GkeResult<Listing>;
  stored: StoredCluster[];
}

const REMEMBERED_REQUESTS = 10;
/** Names of woken clusters that the record keeps, within Firestore's document size. */
const REMEMBERED_CLUSTERS = 4000;

function logStalled({ log, clock }: Ports, { statuses }: ClusterRecord): void {
  for (const { resource, phase, conditions } of statuses) {
    const synced = phase === "Stalled" ? conditions.find(({ type }) => type === "Synced") : undefined;
    if (!synced || clock.now() - Date.parse(synced.lastTransitionTime) < HOUR) continue;
    log({ severity: "WARNING", action: "stalled", resource, reason: synced.reason, message: synced.message });
  }
}

/** Whether a pass would act, or store something other than this record. */
function hasNews(input: PlanInput, plan: Plan, record: ClusterRecord): boolean {
  if (plan.start.length > 0 || (plan.requeueAt !== undefined && record.dueAt === undefined)) return true;
  // Only a pass may read the cluster's workloads.
  if (plan.needs.some((need) => "readiness" in need || ("workloads" in need && isWorthReading(input, plan.steps))))
    return true;
  const { statuses, progress, state } = record;
  const remembered = ({ watched, known }: ControllerState): unknown => ({ watched, known });
  return !sameJson(
    [plannedStatuses(input, plan, record), remembered(plan.state)],
    [{ statuses, progress }, remembered(state)],
  );
}

async function needsPass(ports: Ports, stored: StoredCluster, driftCheck: DriftCheck): Promise<boolean> {
  const { clock, settings } = ports;
  const { listed, live, lookups, at } = driftCheck;
  const { cluster, specs } = stored;
  const record = readable(stored.record).value;
  const inputs = inputsOf(stored);
  logStalled(ports, record);
  const isObsolete = (state: ControllerState): boolean => specs.length === 0 && !outlivesSpecs(state);
  if (isObsolete(record.state) || record.inputs !== digestInputs(inputs)) return true;
  if (hasNoticeDue(ports, record, inputs.controls)) return true;
  if (!listed) return record.statuses.some(({ phase }) => phase !== "Stalled" && phase !== "Paused");
  if (record.leasedUntil !== undefined || record.state.writes.some(isUnderWay)) return false;
  // If GKE's refusal of the list will last, each cluster gets a pass, which meets the refusal and puts it in status.
  if (!listed.ok) return record.dueAt === undefined && ["slow", "stop"].includes(classify(listed.error).action);
  if (!live.has(cluster) && mayBeMissing(listed.value, cluster)) return false;

  const now = clock.now();
  const documents = effectiveSpecs(cluster, specs, inputs.controls, settings.readOnly, now);
  const observation = { cluster: live.get(cluster), at };
  const scope = { cluster, documents, controls: inputs.controls, now, timing: settings.timing };
  const { input, plan } = await planWithLookups({ ...scope, observation, state: record.state }, lookups);
  return isObsolete(plan.state) || hasNews(input, plan, record);
}

/** One cluster's trouble does not stop the check of the others. That cluster's pass will report the trouble. */
async function needsPassSafely(ports: Ports, stored: StoredCluster, driftCheck: DriftCheck): Promise<boolean> {
  const { cluster: resource } = stored;
  const unreadable = unreadableIn(stored);
  if (unreadable) logLeftAlone(ports.log, resource, unreadable);
  if (unreadable || !parseName(resource)) return false;
  return needsPass(ports, stored, driftCheck).catch((error: unknown) => {
    ports.log({ severity: "ERROR", action: "ignore", resource, reason: "InternalError", message: String(error) });
    return true;
  });
}

async function check(ports: Ports, project: string, request: string | undefined): Promise<Checked | undefined> {
  const { store, queue, gke, clock, settings, log } = ports;
  const startedAt = clock.now();
  const managed = isManaged(settings, project);
  const stored = await readProjectClusters(store, project);
  const listed = managed ? await gke.listClusters(project) : undefined;
  const live = listed?.ok ? indexListing(project, listed.value) : new Map<string, JsonObject>();
  const lookups: Lookups = {
    ...lookupsOn(gke, cacheIn(store, clock, settings.timing)),
    workloads: ({ state }) => knownFailure(state),
  };
  const driftCheck = { listed, live, lookups, at: startedAt };
  const due: StoredCluster[] = [];
  for (const cluster of stored) if (await needsPassSafely(ports, cluster, driftCheck)) due.push(cluster);
  await Promise.all(due.map(({ cluster }) => queue.publish({ resource: cluster })));

  const refusal = listed && !listed.ok ? explain(classify(listed.error), listed.error.message) : undefined;
  const error = managed ? refusal : notManaged(project).message;
  const woke = due
    .filter(({ specs }) => specs.length > 0)
    .map(({ cluster }) => cluster)
    .slice(0, REMEMBERED_CLUSTERS);
  const missingZones = listed?.ok ? listed.value.missingZones : [];
  await update(store, SWEEP, project, (last) => {
    const requests = [...(last?.requests ?? []), ...(request ? [request] : [])].slice(-REMEMBERED_REQUESTS);
    return { startedAt, woke, clusters: stored.length, missingZones, error, requests };
  });
  const gaps = missingZones.length > 0 ? `; GKE could not list ${missingZones.join(", ")}` : "";
  const message = error ?? `Checked ${stored.length} clusters and woke ${due.length}${gaps}`;
  log({ severity: error ? "ERROR" : "INFO", action: "sweep", resource: `projects/${project}`, message });
  return listed && { project, listed, stored };
}

export async function sweepProject(ports: Ports, project: string, request?: string): Promise<Checked | undefined> {
  const fault = namePartFault("project", project);
  if (fault) {
    ports.log({ severity: "WARNING", action: "ignore", message: `Ignored a drift check: the project ${fault}` });
    return undefined;
  }
  return check(ports, project, request?.slice(0, 100));
}
