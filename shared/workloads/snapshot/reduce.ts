/** Builds a snapshot from Kubernetes' objects, which may come in any order. */
import type * as z from "zod/mini";
import { once } from "../../spec/once.ts";
import { amountsOf, largerOf, needsOf, requirementsOf, termsOf } from "./needs.ts";
import * as objects from "./objects.ts";
import { fullName, isReady, parsed, type PodSpec } from "./objects.ts";
import type { Budget, Labels, Needs, Node, Pod, Reducer, Snapshot, Terms, Webhook } from "./types.ts";

export const POOL_LABEL = "cloud.google.com/gke-nodepool";
export const ZONE_LABELS = [
  "topology.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/zone",
  "topology.gke.io/zone",
];
export const WEBHOOK_KINDS = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"] as const;

type PodObject = z.infer<typeof objects.pod>;

function ownerOf({ metadata }: PodObject): [kind: string, name: string] {
  const { kind = "Pod", name = metadata.name } = metadata.ownerReferences?.find((each) => each.controller) ?? {};
  const suffix = `-${metadata.labels?.["pod-template-hash"]}`;
  if (kind === "ReplicaSet" && name.endsWith(suffix)) return ["Deployment", name.slice(0, -suffix.length)];
  // Each run of a CronJob is a Job with the time in its name, which no approval could keep up with.
  return kind === "Job" && /-\d{8,}$/.test(name) ? ["CronJob", name.replace(/-\d+$/, "")] : [kind, name];
}

const ROLES = new Map<string, Pod["role"]>([
  ["DaemonSet", "daemon"],
  ["Node", "static"],
]);

/**
 * None for a pod that is over. A StatefulSet's pod comes back under its name, and so needs a node although it
 * terminates.
 */
function roleOf({ metadata, status }: PodObject, kind: string): Pod["role"] | undefined {
  const isOver = status?.phase === "Succeeded" || status?.phase === "Failed";
  if (isOver || (metadata.deletionTimestamp && kind !== "StatefulSet")) return undefined;
  return ROLES.get(kind) ?? (status?.phase === "Pending" ? "pending" : kind === "Pod" ? "bare" : "managed");
}

function nodeOf({ metadata, spec, status }: z.infer<typeof objects.node>): Node {
  const labels = new Map(Object.entries(metadata.labels ?? {}));
  return {
    name: metadata.name,
    pool: labels.get(POOL_LABEL) ?? "",
    zone: ZONE_LABELS.map((key) => labels.get(key)).find(Boolean) ?? "",
    labels,
    taints: (spec?.taints ?? []).map(({ key, value, effect }) => ({ key, value: value ?? "", effect })),
    allocatable: amountsOf(status?.allocatable ?? status?.capacity),
    ready: isReady(status),
    cordoned: spec?.unschedulable === true,
    pods: [],
  };
}

interface Volume {
  terms?: Terms;
  isLocal: boolean;
  isPersistentDisk: boolean;
}

/** The classes that GKE creates. A volume does not tell the disk type of any other. */
const PERSISTENT_DISK_CLASSES = ["standard", "standard-rwo", "premium-rwo"];

/** A volume from before CSI has its zones in a label, joined by `__`. */
function volumeOf({ metadata, spec }: z.infer<typeof objects.volume>): Volume {
  const key = ZONE_LABELS.slice(0, 2).find((each) => metadata.labels?.[each]);
  const byLabel = key ? [[{ key, operator: "In", values: metadata.labels?.[key]?.split("__") ?? [] }]] : undefined;
  const required = spec?.nodeAffinity?.required;
  return {
    terms: required ? termsOf(required) : byLabel,
    isLocal: spec?.local === true,
    isPersistentDisk: spec?.gcePersistentDisk ?? PERSISTENT_DISK_CLASSES.includes(spec?.storageClassName ?? ""),
  };
}

/** Kubernetes' own count decides. A budget also allows nothing while an eviction is under way, which is no fault. */
function refusalOf({ metadata, status }: z.infer<typeof objects.budget>): Budget["refuses"] {
  const isCurrent = status && (status.observedGeneration ?? Infinity) >= (metadata.generation ?? 0);
  if (!isCurrent || status.disruptionsAllowed || Object.keys(status.disruptedPods ?? {}).length > 0) return undefined;
  return {
    expected: status.expectedPods ?? 0,
    evenWith: Math.max(status.currentHealthy ?? 0, status.desiredHealthy ?? 0),
  };
}

/** A budget with no selector covers no pod, and one with an empty selector covers its whole namespace. */
function budgetsOf(object: z.infer<typeof objects.budget>): Budget[] {
  const { metadata, spec } = object;
  if (!spec?.selector) return [];
  const selector = requirementsOf(spec.selector.matchLabels, spec.selector.matchExpressions);
  const evictsUnready = spec.unhealthyPodEvictionPolicy === "AlwaysAllow";
  const [name, namespace] = [fullName(metadata), metadata.namespace ?? "default"];
  return [{ name, namespace, selector, refuses: refusalOf(object), evictsUnready }];
}

const webhooksOf = ({ webhooks }: z.infer<typeof objects.webhooks>): Webhook[] =>
  (webhooks ?? []).flatMap(({ name, failurePolicy, clientConfig }) => {
    const service = failurePolicy === "Ignore" ? undefined : clientConfig?.service;
    return service ? [{ name, namespace: service.namespace, service: service.name }] : [];
  });

/** Pods of one workload share their needs, labels and names, which keeps 150,000 of them small. */
function podReader(): (object: PodObject) => Pod | undefined {
  const [needs, labels, texts] = [new Map<string, Needs>(), new Map<string, Labels>(), new Map<string, string>()];
  const shared = (text: string): string => once(texts, text, () => text);
  return (object) => {
    const { metadata, spec, status } = object;
    const [kind, name] = ownerOf(object);
    const role = roleOf(object, kind);
    if (!role) return undefined;
    const namespace = shared(metadata.namespace ?? "default");
    // Each daemon pod has an affinity for its own node, and only its requests matter.
    const placing = {
      ...spec,
      nodeName: undefined,
      volumes: undefined,
      ...(ROLES.has(kind) && { affinity: undefined }),
    };
    return {
      owner: shared(`${namespace}/${kind}/${name}`),
      namespace,
      labels: once(labels, JSON.stringify(metadata.labels ?? {}), () => new Map(Object.entries(metadata.labels ?? {}))),
      node: shared(spec.nodeName ?? ""),
      needs: once(needs, JSON.stringify(placing), () => needsOf(placing)),
      role,
      ready: isReady(status),
      hasLocalData: spec.volumes?.some(({ emptyDir, hostPath }) => hostPath ?? (emptyDir && !emptyDir.medium)) ?? false,
      hasPersistentDisk: false,
      isPlaceholder: (spec.priority ?? 0) < 0,
    };
  };
}

/** Gives each pod the constraints of its volumes. */
function attachVolumes(claiming: [Pod, string[]][], volumeFor: (claim: string) => Volume | undefined): void {
  const variants = new Map<Needs, Map<string, Needs>>();
  for (const [pod, claims] of claiming) {
    const found = claims.map((name) => volumeFor(`${pod.namespace}/${name}`));
    const volumes = found.flatMap((each) => (each?.terms ? [each.terms] : []));
    const unmodelled = pod.needs.unmodelled ?? (found.includes(undefined) ? "a volume that is not listed" : undefined);
    const known = once(variants, pod.needs, () => new Map<string, Needs>());
    pod.needs = once(known, JSON.stringify([volumes, unmodelled]), () => ({ ...pod.needs, volumes, unmodelled }));
    pod.hasLocalData ||= found.some((each) => each?.isLocal);
    pod.hasPersistentDisk = found.some((each) => each?.isPersistentDisk);
  }
}

/** Admission can add to a template's requests, such as a runtime class's overhead, so the running pods count too. */
function daemonNeeds(
  { metadata, spec }: z.infer<typeof objects.daemonSet>,
  running: Map<string, Needs>,
  overheads: Map<string, PodSpec["overhead"]>,
): Needs {
  const template = spec?.template?.spec ?? {};
  const needs = needsOf({ ...template, overhead: template.overhead ?? overheads.get(template.runtimeClassName ?? "") });
  const pod = running.get(`${metadata?.namespace ?? "default"}/DaemonSet/${metadata?.name}`);
  return { ...needs, requests: largerOf(needs.requests, pod?.requests ?? new Map()) };
}

export function snapshotReducer(): Reducer<Snapshot> {
  const [nodes, volumes, claims] = [new Map<string, Node>(), new Map<string, Volume>(), new Map<string, string>()];
  const [pods, claiming]: [Pod[], [Pod, string[]][]] = [[], []];
  const [daemonSets, budgets, webhooks]: [z.infer<typeof objects.daemonSet>[], Budget[], Webhook[]] = [[], [], []];
  const [podOf, overheads] = [podReader(), new Map<string, PodSpec["overhead"]>()];
  function addPod(object: PodObject): void {
    const pod = podOf(object);
    const names = object.spec.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
    if (object.spec.runtimeClassName) overheads.set(object.spec.runtimeClassName, object.spec.overhead);
    if (pod) pods.push(pod);
    if (pod && names?.length) claiming.push([pod, names]);
  }
  function addOther(kind: string, object: unknown): void {
    if (kind === "Node") {
      const node = nodeOf(parsed(objects.node, object));
      nodes.set(node.name, node);
    } else if (kind === "PersistentVolume") {
      const volume = parsed(objects.volume, object);
      volumes.set(volume.metadata.name, volumeOf(volume));
    } else if (kind === "PersistentVolumeClaim") {
      const { metadata, spec } = parsed(objects.claim, object);
      claims.set(fullName(metadata), spec?.volumeName ?? "");
    } else if (kind === "DaemonSet") daemonSets.push(parsed(objects.daemonSet, object));
    else if (kind === "PodDisruptionBudget") budgets.push(...budgetsOf(parsed(objects.budget, object)));
    else if (WEBHOOK_KINDS.some((each) => each === kind))
      webhooks.push(...webhooksOf(parsed(objects.webhooks, object)));
  }
  return {
    add: (kind, object) => (kind === "Pod" ? addPod(parsed(objects.pod, object)) : addOther(kind, object)),
    finish(unlisted) {
      attachVolumes(claiming, (claim) => volumes.get(claims.get(claim) ?? ""));
      for (const pod of pods) nodes.get(pod.node)?.pods.push(pod);
      const nodeless = pods.filter(({ node }) => !nodes.has(node));
      const running = new Map(pods.flatMap(({ role, owner, needs }) => (role === "daemon" ? [[owner, needs]] : [])));
      const daemons = daemonSets.map((each) => daemonNeeds(each, running, overheads));
      return {
        nodes: [...nodes.values()],
        nodeless,
        daemonSets: daemons,
        budgets,
        webhooks: unlisted.length > 0 ? undefined : webhooks,
      };
    },
  };
}
