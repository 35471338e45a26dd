/** The reasons that pass by themselves, or need nothing. */
import type { Remedies } from "./remedy.ts";

export const UNDER_WAY = {
  Pending: {
    meaning: "The stored spec has not been reconciled yet",
    remedy: "Beyond a few minutes, run `gker doctor`",
  },
  OperationRunning: {
    meaning: "One of the reconciler's operations is running",
    remedy:
      "Recreating nodes can take an hour a node when disruption budgets block the drain. `gker describe` names the operation",
  },
  Settling: {
    meaning: "A write is over or in doubt, and GKE's reads may not show it yet",
    remedy: "Beyond a few minutes, run `gker doctor`",
  },
  Queued: {
    meaning: "The step waits for another, and takes on its phase",
    remedy: "Look at the resource that the message names",
  },
  ClusterBusy: {
    meaning: "GKE is running another operation on the cluster",
    retry: "Wait",
    remedy: "`gcloud container operations list --filter=status=RUNNING` shows which",
  },
  NodesAwaitRecreation: {
    meaning: "GKE must first recreate nodes, as after network policy is switched off",
    retry: "Wait",
    remedy: "GKE does so in the cluster's maintenance window; check that one is coming",
  },
  Conflict: {
    meaning: "GKE changed between the read and the write",
    retry: "At once, then retry",
    remedy: "Look in `gker events` for another tool that writes to the cluster",
  },
  WaitingForWave: {
    meaning: "A [rollout](rollouts.md) holds a change until the cluster's wave, or a place in it",
    retry: "When its rollout admits it",
    remedy: "`gker rollout status ID` says what that waits for",
  },
  Paced: {
    meaning: "The step waits for its turn among the project's writes",
    retry: "At the time in the message",
    remedy: "For a faster [pace](dev/architecture.md#pacing), raise GKE's quota and then `writes_per_minute`",
  },
  RateLimited: {
    meaning: "The project's quota of GKE API calls is spent",
    retry: "Throttled",
    remedy: "Find the other caller, lower `writes_per_minute`, or raise the quota",
  },
  GkeUnavailable: {
    meaning: "GKE did not answer, or failed internally",
    retry: "Retry",
    remedy: "Check Google Cloud's status page",
  },
} satisfies Remedies;

export const AT_REST = {
  InSync: { meaning: "GKE matches the spec", remedy: "Nothing" },
  Deleted: {
    meaning: "The spec says `absent`, and GKE confirmed it. A later namesake is left alone",
    remedy: "`gker forget NAME` removes the spec",
  },
  Abandoned: {
    meaning: "The spec says `absent`, and it was left in GKE",
    remedy: "`gker forget NAME`, or apply it again to adopt it",
  },
  Running: { meaning: "GKE reports it as usable, also during an update", remedy: "Nothing" },
  Provisioning: {
    meaning: "GKE is creating it",
    remedy: "Wait. A creation that meets a stockout can take over half an hour to fail",
  },
  Stopping: {
    meaning: "GKE is deleting it",
    remedy:
      "Wait. If that is a surprise, `gker events` says who asked. Unless its spec is absent, paused or observed, it is then created again",
  },
  NotFound: { meaning: "It does not exist in GKE", remedy: "The `Synced` condition says why not" },
  NotObserved: { meaning: "GKE has not been read for it yet", remedy: "The `Synced` condition says why not" },
} satisfies Remedies;
