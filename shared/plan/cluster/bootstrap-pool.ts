/** GKE cannot create a Standard cluster with no pool, so one with none to start from gets this pool for a while. */
import { poolNamed } from "../../fields/observed.ts";
import { hasAccelerators } from "../../fields/taints.ts";
import { getAt, type JsonObject, objectOf, textOf } from "../../spec/json.ts";
import { BOOTSTRAP_POOL } from "../../spec/names.ts";
import type { ControllerState } from "../core/controller-state.ts";
import type { Draft } from "../core/draft.ts";
import type { EffectiveSpec } from "../core/effective-spec.ts";
import type { PlanInput } from "../core/input.ts";
import type { Step } from "../core/step.ts";
import { poolBody } from "../pool/body.ts";
import { deletePoolStep } from "../pool/delete.ts";
import { firstPoolSpec } from "./default-pool.ts";

/** What a project may demand of every node: its own account, a disk key, secure boot, and tags for its firewall. */
const BORROWED = ["serviceAccount", "oauthScopes", "bootDiskKmsKey", "shieldedInstanceConfig", "tags"];

/** GKE's default machine cannot be confidential. */
function confidentialMachine({ written }: EffectiveSpec): string | undefined {
  const type = textOf(getAt(written, "confidentialNodes.confidentialInstanceType"));
  if (type === "TDX") return "c3-standard-4";
  return type.startsWith("SEV") || getAt(written, "confidentialNodes.enabled") ? "n2d-standard-2" : undefined;
}

/**
 * The bootstrap pool has the shape that default-pool would have had, and borrows the rest from the declared pools, but
 * for GPUs.
 */
export function bootstrapPoolBody(cluster: EffectiveSpec, declared: EffectiveSpec[]): JsonObject {
  const pools = declared.map(({ written }) => written);
  const lender = pools.find((pool) => getAt(pool, "config.serviceAccount")) ?? pools[0];
  const machines = pools.filter((pool) => !hasAccelerators(pool)).map((pool) => getAt(pool, "config.machineType"));
  const spec = firstPoolSpec(cluster);
  const config = Object.entries({
    ...Object.fromEntries(BORROWED.map((name) => [name, getAt(lender, ["config", name])])),
    machineType: machines.find(Boolean) ?? confidentialMachine(cluster),
    ...objectOf(spec.config),
  });
  return poolBody(BOOTSTRAP_POOL, {
    ...spec,
    config: Object.fromEntries(config.filter(([, value]) => value !== undefined)),
  });
}

export const isBootstrapPool = (state: ControllerState, name: string): boolean =>
  state.ownsBootstrapPool === true && name === BOOTSTRAP_POOL;

export function draftBootstrapRemoval(
  { cluster: name, state, documents, observation }: PlanInput,
  cluster: JsonObject,
): Partial<Draft> {
  const declared = documents.some(({ pool }) => pool === BOOTSTRAP_POOL);
  if (!state.ownsBootstrapPool || declared || !poolNamed(cluster, BOOTSTRAP_POOL)) return {};
  const step: Step = {
    ...deletePoolStep(name, name, BOOTSTRAP_POOL, "bootstrap"),
    changes: [{ path: `nodePools.${BOOTSTRAP_POOL}`, from: "present", to: "absent" }],
    paths: [],
    // Nothing runs yet on the bootstrap pool of a cluster that is still to be created.
    impact: observation.cluster ? "deletes" : "none",
  };
  return { steps: [step] };
}
