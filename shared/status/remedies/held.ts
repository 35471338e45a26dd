/** The reasons for which a step waits for a person, a time or another pool. */
import type { Remedies } from "./remedy.ts";

export const HELD = {
  Paused: {
    meaning:
      "Someone ran `gker pause`, or `policy.mode` is `paused`. A cluster whose policy cannot be read pauses its pools too",
    remedy: "`gker resume NAME --dry-run` shows what resuming would revert. For the policy, edit the manifest",
  },
  Observing: {
    meaning: "It differs from its spec, and its mode is `observe` or the deployment is read-only",
    remedy: "Mend the spec, or enforce it after reading `gker plan`",
  },
  NeedsApproval: {
    meaning: "`policy.approval` holds a step",
    remedy: "Read the steps in `gker describe`, then `gker approve NAME` or revert the spec",
  },
  AdoptionNeedsApproval: {
    meaning:
      "Someone else created it, and the spec would change or delete it. Or `default-pool` lost its own spec, and the cluster's would change it",
    remedy: "Check that it is the resource you mean. Make the spec match (`gker import`), or approve",
  },
  PruneNeedsApproval: {
    meaning:
      "`apply --prune` missed its manifest, and the deletion would take a cluster, a pool that was pruned with it, or nodes that the apply's new pools do not replace",
    remedy:
      "If the manifest went missing by mistake, apply it again. Otherwise give it `state: absent`, or `gker approve NAME`",
  },
  RepairNeedsApproval: {
    meaning:
      "Someone changed it in GKE, and putting that back would remove or recreate nodes, lower a ceiling or evict pods",
    remedy:
      "Ask the person that the message names. Put their change into the spec, or undo it with `gker approve NAME --repairs`",
  },
  InsideExclusion: {
    meaning: "An upgrade falls in a maintenance exclusion of the scope `NO_UPGRADES`",
    remedy: "Wait for its end, or `gker approve NAME`",
  },
  DeprecatedApiInUse: {
    meaning:
      "With `deprecatedApis: hold`, GKE reports calls to an API that the next minor removes, or Recommender cannot be read",
    remedy: "Move the named clients off it; the hold ends once GKE has seen 30 days without a call. Or approve",
  },
  WouldEvictPool: {
    meaning:
      "GKE gives every pool the cluster's new `locations`, so a pool with zones of its own loses its nodes there",
    remedy: "Approve, or set `locations` on the pools and not on the cluster",
  },
  WouldLoseUndeclared: {
    meaning:
      "A successor cannot have the old pool's GPUs or start with its nodes, or a step cannot keep a setting that this release has no name for",
    remedy: "Approve if what the message names can go. Otherwise revert the spec, or make the change with `gcloud`",
  },
  WouldStrandPods: {
    meaning:
      "Pods that run now [would fit nowhere](workloads.md#before-a-step) afterwards, or not all together. `gker describe` names their owners and the cause",
    retry: "Each drift check",
    remedy: "Change the workload, or give it a pool that it can use. To strand it knowingly, `gker approve NAME`",
  },
  DrainWouldBlock: {
    meaning:
      "A disruption budget on these nodes allows no eviction even while all its pods are healthy, or two cover one pod. GKE would wait an hour for each node, and then evict all the same",
    retry: "Each drift check",
    remedy:
      "Add a replica, loosen the budget, or remove one of the two. To have the pods forced out, `gker approve NAME`",
  },
  WorkloadsUnknown: {
    meaning:
      "The cluster's Kubernetes API cannot be read. It could be before, and is tried for ten minutes, or `policy.workloads` is `require`",
    retry: "Each minute, and then every five",
    remedy:
      "The message has the remedy, and `gker doctor` tries [each way in](workloads.md#access). In an emergency, apply the cluster with `--policy workloads=ignore`",
  },
  WaitingForCapacity: {
    meaning: "The step takes nodes away, and another declared pool is not running or has still to grow",
    remedy:
      "See to the pool that the message names. If that one is stuck, `gker approve NAME` [goes ahead without it](policies.md#capacity)",
  },
  RolloutStopped: {
    meaning:
      "A [rollout](rollouts.md#steering) holds a path, since it is paused or halted, or has failed on this cluster",
    remedy: "See `gker rollout status ID`, then resume, skip or undo",
  },
  RolloutSkipped: {
    meaning: "A rollout skipped the cluster, which keeps its old values",
    remedy: "`gker rollout resume ID --cluster NAME` admits it again",
  },
  RolloutUndone: {
    meaning: "A rollout was undone, and the cluster keeps its old values",
    remedy: "Revert the change in git, or run `gker rollout resume ID`",
  },
  HeldPathChanged: {
    meaning:
      "Someone changed a path in GKE while a rollout [holds](rollouts.md#held-paths) it, so it is not repaired. The message gives the age of the hold",
    remedy:
      "If the change should stay, put it in git. Otherwise change it back by hand, revert the rollout's change in git, or run `gker rollout promote ID --cluster NAME`",
  },
  UndoNeedsApproval: {
    meaning:
      "A step of an [undo or a skip](rollouts.md#the-way-back) would take nodes away, which pods may have come to need, or take a version below `minPatches`",
    remedy: "Read the step in `gker describe`, then `gker approve NAME`",
  },
  ControlPlaneSoaking: {
    meaning:
      "The control plane is between the [two steps](rollouts.md#two-step-upgrades) of an upgrade, and nothing may become newer than the version that it left",
    remedy: "Wait until the time in the message. In a rollout, `gker rollout promote ID` ends the soak",
  },
  OutsideWindow: {
    meaning: "A disruptive step waits for `policy.window`; the message says until when",
    remedy: "Wait. In an emergency, apply the spec with `--policy window=none`",
  },
} satisfies Remedies;
