/**
 * What is kept of a cluster's Kubernetes objects: requests, placement and budgets. Containers and their environments
 * are not kept.
 */

export type Labels = ReadonlyMap<string, string>;

/** By the resource's name. `cpu` is in thousandths of a core, and the others are in their own unit. */
export type Amounts = ReadonlyMap<string, number>;

export interface Requirement {
  /** A label's key, or `metadata.name` for the node's own name. */
  key: string;
  operator: string;
  values: string[];
}

/** A node matches if it meets all the requirements of any one term. */
export type Terms = Requirement[][];

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

export interface Toleration extends Taint {
  operator: string;
}

/** All that decides where a pod may run. Pods with the same needs share one object. */
export interface Needs {
  selector: Requirement[];
  affinity?: Terms;
  /** The node affinity of each of the pod's volumes. */
  volumes: Terms[];
  tolerations: Toleration[];
  requests: Amounts;
  /** A further constraint, which can only rule more nodes out. Such as "pod anti-affinity". */
  unmodelled?: string;
  /** Why the default scheduler and the existing pools do not decide where the pod runs. */
  placedBy?: string;
}

export interface Pod {
  /** `namespace/Kind/name`, of the pod itself if it has no controller. */
  owner: string;
  namespace: string;
  labels: Labels;
  node: string;
  needs: Needs;
  /** `daemon` and `static` pods stay with their node, and a `bare` one is lost with it. A `pending` one only takes room. */
  role: "managed" | "bare" | "pending" | "daemon" | "static";
  ready: boolean;
  hasLocalData: boolean;
  /** The pod has a volume on Persistent Disk, as opposed to Hyperdisk, as far as the volume tells. */
  hasPersistentDisk: boolean;
  /** The pod's priority is negative, so it only keeps room free for others. */
  isPlaceholder: boolean;
}

export interface Node {
  name: string;
  /** Empty for a node that is not of a GKE pool. */
  pool: string;
  zone: string;
  labels: Labels;
  taints: Taint[];
  allocatable: Amounts;
  ready: boolean;
  cordoned: boolean;
  pods: Pod[];
}

export interface Budget {
  /** `namespace/name`. */
  name: string;
  namespace: string;
  selector: Requirement[];
  /**
   * Set while the budget's status is current and allows no eviction. `expected` is the number of pods that the budget
   * expects, and it would allow no eviction even with `evenWith` healthy pods.
   */
  refuses?: { expected: number; evenWith: number };
  evictsUnready: boolean;
}

/** An admission webhook that refuses requests while its service is down. */
export interface Webhook {
  name: string;
  namespace: string;
  service: string;
}

export interface Snapshot {
  nodes: Node[];
  /** The pods that have no node yet, or whose node is gone. Only budgets count them. */
  nodeless: Pod[];
  daemonSets: Needs[];
  budgets: Budget[];
  /** None if the webhooks could not be listed. */
  webhooks: Webhook[] | undefined;
}

/** Takes a cluster's objects one by one, and keeps only what its result needs. `add` throws at a malformed object. */
export interface Reducer<T> {
  add(kind: string, object: unknown): void;
  /** `unlisted` are the optional kinds that could not be read. */
  finish(unlisted: string[]): T;
}
