import type { JsonObject } from "../../spec/json.ts";
import type { PlanInput } from "../core/input.ts";
import type { Upgrades } from "../upgrade/path.ts";

/** What a pool's steps need to know of its cluster. */
export interface PoolContext {
  input: PlanInput;
  /** The live cluster, or the cluster as it will be once created. */
  cluster: JsonObject;
  /** What the cluster's own document asks for; nothing when it has none. */
  clusterDesired: JsonObject;
  upgrades: Upgrades;
}
