/** From a pod's spec to what it needs of a node. */
import type { NodeSelector, PodSpec, Requirements } from "./objects.ts";
import { amountOf } from "./quantity.ts";
import type { Amounts, Needs, Requirement, Terms } from "./types.ts";

type Quantities = Record<string, string | number> | null | undefined;

export const amountsOf = (quantities: Quantities): Map<string, number> =>
  new Map(Object.entries(quantities ?? {}).map(([name, quantity]) => [name, amountOf(name, quantity)]));

/** Adds to `total` in place. */
export function addTo(total: Map<string, number>, more: Amounts, times = 1): Map<string, number> {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0) + amount * times);
  return total;
}

export const largerOf = (some: Amounts, others: Amounts): Amounts =>
  new Map([...some, ...[...others].filter(([name, amount]) => amount > (some.get(name) ?? 0))]);

/** A limit without a request counts as the request. The API fills that in on pods, but not on templates. */
const askedBy = (resources: PodSpec["resources"]): Map<string, number> =>
  amountsOf({ ...resources?.limits, ...resources?.requests });

/** The larger of what runs together, and of each init container with the sidecars that start before it. */
function requestsOf({ containers, initContainers, resources, overhead }: PodSpec): Amounts {
  const [running, peaks] = [new Map<string, number>(), [] as Amounts[]];
  for (const container of initContainers ?? []) {
    const own = askedBy(container.resources);
    if (container.restartPolicy === "Always") addTo(running, own);
    else peaks.push(addTo(own, running));
  }
  for (const container of containers ?? []) addTo(running, askedBy(container.resources));
  const total = new Map([
    ...amountsOf(resources?.limits),
    ...peaks.reduce(largerOf, running),
    ...amountsOf(resources?.requests),
  ]);
  return addTo(total, amountsOf(overhead)).set("pods", 1);
}

export const requirementsOf = (
  equal: Record<string, string> | null | undefined,
  more?: Requirements,
): Requirement[] => [
  ...Object.entries(equal ?? {}).map(([key, value]) => ({ key, operator: "In", values: [value] })),
  ...(more ?? []).map(({ key, operator, values }) => ({ key, operator, values: values ?? [] })),
];

/** An empty term matches no node. */
export const termsOf = (selector: NonNullable<NodeSelector>): Terms =>
  (selector.nodeSelectorTerms ?? [])
    .map(({ matchExpressions, matchFields }) =>
      requirementsOf({}, [...(matchExpressions ?? []), ...(matchFields ?? [])]),
    )
    .filter((term) => term.length > 0);

const isRequired = (rules: NonNullable<PodSpec["affinity"]>["podAffinity"]): boolean =>
  (rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []).length > 0;

const UNMODELLED: [what: string, has: (spec: PodSpec) => boolean | undefined][] = [
  ["pod anti-affinity", ({ affinity }) => isRequired(affinity?.podAntiAffinity)],
  ["pod affinity", ({ affinity }) => isRequired(affinity?.podAffinity)],
  [
    "a topology spread constraint",
    (spec) => spec.topologySpreadConstraints?.some(({ whenUnsatisfiable }) => whenUnsatisfiable !== "ScheduleAnyway"),
  ],
  [
    "a host port",
    ({ containers, initContainers, hostNetwork }) =>
      [...(containers ?? []), ...(initContainers ?? [])].some(({ ports }) =>
        ports?.some(({ hostPort }) => hostPort ?? hostNetwork),
      ),
  ],
  ["a device claim", ({ resourceClaims }) => (resourceClaims ?? []).length > 0],
];

const COMPUTE_CLASS = "cloud.google.com/compute-class";
/** GKE's own schedulers differ from the default one only in which node they prefer. */
const USUAL_SCHEDULER = /^(default-scheduler|gke\.io\/(default|optimize-utilization)-scheduler)$/;

function placerOf({ schedulerName }: PodSpec, requirements: Requirement[]): string | undefined {
  if (schedulerName && !USUAL_SCHEDULER.test(schedulerName)) return `the scheduler ${schedulerName} places it`;
  const hasClass = requirements.some(({ key, operator }) => key === COMPUTE_CLASS && operator === "In");
  return hasClass ? "its compute class may make a node for it" : undefined;
}

/** The pod's volumes are added once their claims are known. */
export function needsOf(spec: PodSpec): Needs {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const [selector, affinity] = [requirementsOf(spec.nodeSelector), required ? termsOf(required) : undefined];
  return {
    selector,
    affinity,
    volumes: [],
    tolerations: (spec.tolerations ?? []).map(({ key, operator, value, effect }) => ({
      key: key ?? "",
      operator: operator || "Equal",
      value: value ?? "",
      effect: effect ?? "",
    })),
    requests: requestsOf(spec),
    unmodelled: UNMODELLED.find(([, has]) => has(spec))?.[0],
    placedBy: placerOf(spec, [...selector, ...(affinity ?? []).flat()]),
  };
}
