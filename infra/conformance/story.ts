/** What the reconciler is asked to do. A step throws unless it ends with GKE matching the specs. */
import { poolsOf } from "../../shared/fields/observed.ts";
import type { WriteRpc } from "../../shared/fields/rule.ts";
import { classify } from "../../shared/reconcile/errors.ts";
import type { Gke } from "../../shared/reconcile/ports.ts";
import type { NamedDocument, SpecDocument } from "../../shared/spec/document.ts";
import { getAt, type JsonObject, setAt, textOf } from "../../shared/spec/json.ts";
import { poolName } from "../../shared/spec/names.ts";
import { isoTime } from "../../shared/spec/time.ts";
import type { Reason } from "../../shared/status/reasons.ts";
import type { Store } from "../../shared/store/port.ts";
import { createMemoryStore } from "../local/memory-store.ts";
import { type Context, describeError, settledCluster, spareResize, valueOf } from "./direct.ts";
import { converge } from "./reconciler.ts";
import { MAIN_POOL, type Subject } from "./subject.ts";

type Specs = Record<"cluster" | "pool", JsonObject>;

/** What one step leaves for the next. */
export interface Story {
  store: Store;
  /** The last that converged, so that a setting which GKE refuses fails only its own step. */
  specs: Specs;
  /** The cluster as it was created, whose tokens have gone stale since. */
  created?: JsonObject;
}

/** A step gives what there is to say of its success. */
export type Step = (context: Context, story: Story) => Promise<string>;

/** Values by their path in `Specs`. */
type Edit = JsonObject;

export const newStory = ({ clusterSpec, nodeConfig }: Subject): Story => ({
  store: createMemoryStore(),
  specs: { cluster: clusterSpec, pool: { nodeCount: 1, config: nodeConfig } },
});

const documentsOf = ({ cluster }: Subject, specs: Specs, state: SpecDocument["state"]): NamedDocument[] => [
  { resource: cluster, document: { spec: specs.cluster, state, policy: { onDelete: "delete" } } },
  { resource: poolName(cluster, MAIN_POOL), document: { spec: specs.pool, state, policy: { replace: "createFirst" } } },
];

async function apply(context: Context, story: Story, edit: Edit): Promise<string> {
  const specs = Object.entries(edit).reduce((sum, [path, value]) => setAt(sum, path, value) as Specs, story.specs);
  await converge(context, story.store, documentsOf(context, specs, "present"));
  story.specs = specs;
  return "GKE matches the specs.";
}

const change =
  (edit: Edit): Step =>
  (context, story) =>
    apply(context, story, edit);

interface Provocation {
  edit: Edit;
  rpc: WriteRpc;
  /** Runs just before the pass first sends `rpc`, and gives the request to send in its place. */
  spoil: (request: JsonObject) => Promise<JsonObject>;
  expected: Reason;
}

/** Makes GKE refuse one write of a pass. The reconciler must understand the refusal, and still finish the edit. */
async function provoke(context: Context, story: Story, { edit, rpc, spoil, expected }: Provocation): Promise<string> {
  let answer: ReturnType<Gke["write"]> | undefined;
  const write: Gke["write"] = (sent, request) =>
    sent !== rpc || answer
      ? context.gke.write(sent, request)
      : (answer = spoil(request).then((spoilt) => context.gke.write(sent, spoilt)));
  await apply({ ...context, gke: { ...context.gke, write } }, story, edit);
  const result = await answer;
  if (!result) throw new Error(`The reconciler sent no ${rpc}.`);
  if (result.ok) throw new Error(`GKE accepted a ${rpc} that it was expected to refuse.`);
  const { reason } = classify(result.error, rpc);
  if (reason !== expected) throw new Error(`Taken as ${reason}, not ${expected}: ${describeError(result.error)}`);
  return `The reconciler took GKE's refusal as ${reason}, and finished.`;
}

/** `live` is the token's path in a cluster, and `sent` its path in the request. */
const staleToken =
  (rpc: WriteRpc, live: string, sent: string, edit: Edit): Step =>
  async (context, story) => {
    const stale = getAt(story.created, live);
    if (!stale || stale === getAt(await settledCluster(context), live)) throw new Error(`No ${live} has gone stale.`);
    const spoil = async (request: JsonObject): Promise<JsonObject> => setAt(request, sent, stale);
    return provoke(context, story, { edit, rpc, spoil, expected: "Conflict" });
  };

const busyCluster: Step = async (context, story) => {
  const resize = await spareResize(context);
  async function spoil(request: JsonObject): Promise<JsonObject> {
    valueOf(await context.gke.write("SetNodePoolSize", resize));
    // The resize changes the etag, and GKE might object to that first.
    return setAt(request, "update.etag", undefined);
  }
  const edit = { "cluster.addonsConfig.horizontalPodAutoscaling.disabled": true };
  return provoke(context, story, { edit, rpc: "UpdateCluster", spoil, expected: "ClusterBusy" });
};

const replacePool: Step = async (context, story) => {
  await apply(context, story, { "pool.config.metadata.generation": "second" });
  const names = poolsOf(await settledCluster(context)).map(({ name }) => textOf(name));
  const successor = names.find((name) => name.startsWith(`${MAIN_POOL}-`));
  if (!successor || names.includes(MAIN_POOL)) throw new Error(`The pools are ${names.join(", ")}.`);
  return `${successor} replaced ${MAIN_POOL}.`;
};

const WINDOW = "cluster.maintenancePolicy.window";
const WINDOW_START = `${WINDOW}.dailyMaintenanceWindow.startTime`;

const setMaintenance: Step = (context, story) =>
  apply(context, story, {
    [WINDOW_START]: "03:00",
    [`${WINDOW}.maintenanceExclusions.minor`]: {
      startTime: isoTime(context.waiter.now()),
      maintenanceExclusionOptions: { scope: "NO_MINOR_UPGRADES", endTimeBehavior: "UNTIL_END_OF_SUPPORT" },
    },
  });

export const create: Step = async (context, story) => {
  await apply(context, story, {});
  story.created = await settledCluster(context);
  return `It runs ${textOf(story.created.currentMasterVersion)}.`;
};

/** The steps between creation and the probes, in order. */
export const CHANGES: Record<string, Step> = {
  "add a label": change({ "cluster.resourceLabels.step": "first" }),
  "exclude upgrades until the end of support": setMaintenance,
  "authorise a network": change({
    "cluster.controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig": {
      enabled: true,
      cidrBlocks: [{ cidrBlock: "10.0.0.0/8" }],
    },
  }),
  "turn logging and monitoring off": change({
    "cluster.loggingConfig.componentConfig.enableComponents": [],
    "cluster.monitoringConfig": {
      componentConfig: { enableComponents: [] },
      managedPrometheusConfig: { enabled: false },
    },
  }),
  "change the autoscaling profile": change({ "cluster.autoscaling.autoscalingProfile": "OPTIMIZE_UTILIZATION" }),
  "change part of the upgrade settings": change({ "pool.upgradeSettings.maxUnavailable": 1 }),
  "change part of the kubelet config": change({ "pool.config.kubeletConfig.podPidsLimit": "4096" }),
  "meet a stale fingerprint": staleToken("SetLabels", "labelFingerprint", "labelFingerprint", {
    "cluster.resourceLabels.step": "second",
  }),
  "meet a stale resource version": staleToken(
    "SetMaintenancePolicy",
    "maintenancePolicy.resourceVersion",
    "maintenancePolicy.resourceVersion",
    { [WINDOW_START]: "04:00" },
  ),
  "meet a stale etag": staleToken("UpdateCluster", "etag", "update.etag", {
    "cluster.addonsConfig.httpLoadBalancing.disabled": true,
  }),
  "meet a busy cluster": busyCluster,
  "replace a pool": replacePool,
};

export const remove: Step = async (context, { store, specs }) => {
  await converge(context, store, documentsOf(context, specs, "absent"));
  return "GKE no longer has it.";
};
