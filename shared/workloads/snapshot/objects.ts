/** The fields that are read of each kind of Kubernetes object. Parsing drops all others, environment values among them. */
import * as z from "zod/mini";
import { clip, showPath } from "../../spec/json.ts";
import { isQuantity } from "./quantity.ts";

const maybe = z.nullish;
const [text, flag, count] = [maybe(z.string()), maybe(z.boolean()), maybe(z.number())];
const list = <T extends z.ZodMiniType>(item: T): z.ZodMiniOptional<z.ZodMiniNullable<z.ZodMiniArray<T>>> =>
  maybe(z.array(item));
const block = <T extends z.core.$ZodLooseShape>(shape: T): z.ZodMiniOptional<z.ZodMiniNullable<z.ZodMiniObject<T>>> =>
  maybe(z.object(shape));
const present = z.optional(z.pipe(z.unknown(), z.transform(Boolean)));

const labels = maybe(z.record(z.string(), z.string()));
const quantity = z.union([z.string(), z.number()]).check(z.refine(isQuantity));
const amounts = maybe(z.record(z.string(), quantity));
const resources = block({ requests: amounts, limits: amounts });
const requirements = list(z.object({ key: z.string(), operator: z.string(), values: list(z.string()) }));
const nodeSelector = block({
  nodeSelectorTerms: list(z.object({ matchExpressions: requirements, matchFields: requirements })),
});
const conditions = list(z.object({ type: text, status: text }));
const identity = { name: z.string(), namespace: text };
const podAffinity = block({ requiredDuringSchedulingIgnoredDuringExecution: list(z.object({})) });
const containers = list(z.object({ resources, restartPolicy: text, ports: list(z.object({ hostPort: count })) }));

const podSpec = z.object({
  nodeName: text,
  nodeSelector: labels,
  affinity: block({
    nodeAffinity: block({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector }),
    podAffinity,
    podAntiAffinity: podAffinity,
  }),
  tolerations: list(z.object({ key: text, operator: text, value: text, effect: text })),
  topologySpreadConstraints: list(z.object({ whenUnsatisfiable: text })),
  resourceClaims: list(z.object({})),
  schedulerName: text,
  runtimeClassName: text,
  priority: count,
  hostNetwork: flag,
  containers,
  initContainers: containers,
  resources,
  overhead: amounts,
  volumes: list(
    z.object({
      persistentVolumeClaim: block({ claimName: z.string() }),
      emptyDir: block({ medium: text }),
      hostPath: present,
    }),
  ),
});

export const pod = z.object({
  metadata: z.object({
    ...identity,
    labels,
    deletionTimestamp: text,
    ownerReferences: list(z.object({ kind: z.string(), name: z.string(), controller: flag })),
  }),
  spec: podSpec,
  status: block({ phase: text, conditions }),
});

export const node = z.object({
  metadata: z.object({ ...identity, labels, uid: text, creationTimestamp: text }),
  spec: block({ unschedulable: flag, taints: list(z.object({ key: z.string(), value: text, effect: z.string() })) }),
  status: block({ allocatable: amounts, capacity: amounts, conditions }),
});

export const daemonSet = z.object({
  metadata: block(identity),
  spec: block({ template: block({ spec: maybe(podSpec) }) }),
});

export const claim = z.object({ metadata: z.object(identity), spec: block({ volumeName: text }) });

export const volume = z.object({
  metadata: z.object({ ...identity, labels }),
  spec: block({
    nodeAffinity: block({ required: nodeSelector }),
    storageClassName: text,
    gcePersistentDisk: present,
    local: present,
  }),
});

export const budget = z.object({
  metadata: z.object({ ...identity, generation: count }),
  spec: block({
    selector: block({ matchLabels: labels, matchExpressions: requirements }),
    unhealthyPodEvictionPolicy: text,
  }),
  status: block({
    observedGeneration: count,
    disruptionsAllowed: count,
    currentHealthy: count,
    desiredHealthy: count,
    expectedPods: count,
    disruptedPods: labels,
  }),
});

export const webhooks = z.object({
  webhooks: list(
    z.object({
      name: z.string(),
      failurePolicy: text,
      clientConfig: block({ service: block({ namespace: z.string(), name: z.string() }) }),
    }),
  ),
});

/** A Deployment, StatefulSet or DaemonSet. Its template is only ever digested. */
export const controller = z.object({
  metadata: z.object({ ...identity, uid: text }),
  spec: block({ replicas: count, template: z.optional(z.unknown()) }),
  status: block({ readyReplicas: count, desiredNumberScheduled: count, numberReady: count }),
});

export type PodSpec = z.infer<typeof podSpec>;
export type NodeSelector = z.infer<typeof nodeSelector>;
export type Requirements = z.infer<typeof requirements>;

export const isReady = (status: { conditions?: z.infer<typeof conditions> } | null | undefined): boolean =>
  status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") ?? false;

export const fullName = ({ name, namespace }: { name: string; namespace?: string | null }): string =>
  `${namespace ?? "default"}/${name}`;

/** The error names the field and what it should be, and never its value. */
export function parsed<T>(schema: z.ZodMiniType<T>, object: unknown): T {
  const { data, error } = schema.safeParse(object);
  const [issue] = error?.issues ?? [];
  if (!issue) return data as T;
  const expected = issue.code === "invalid_type" ? `of the type ${issue.expected}` : "a quantity such as 250m or 1Gi";
  const path = showPath(issue.path.map((part) => (typeof part === "number" ? part : clip(String(part), 100))));
  throw new Error(`${path || "it"} must be ${expected}`);
}
