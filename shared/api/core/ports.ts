import type { Lookup } from "../../plan/core/input.ts";
import type { Signature } from "../../reconcile/history.ts";
import type { Advice, Gke, Ports } from "../../reconcile/ports.ts";
import type { Snapshot } from "../../workloads/snapshot/types.ts";

/** What an action may use. One that reads GKE is given that separately. */
export interface ApiPorts extends Pick<Ports, "store" | "queue" | "clock"> {
  /** What `deciding` has each entry of history carry. */
  signature?: Signature;
}

export type ReadOnlyGke = Pick<
  Gke,
  | "listClusters"
  | "getCluster"
  | "getServerConfig"
  | "getGroupSize"
  | "getMachineType"
  | "getRegion"
  | "getKubernetes"
  | "getUpgradeInfo"
  | keyof Advice
> & {
  /** Stands in for the Kubernetes API, in a plan that is offline or has a file of workloads. */
  savedWorkloads?: Lookup<Snapshot>;
};
