/** The replacement of a pool under `policy.replace: createFirst`, as a state machine. */

export type ReplacementPhase =
  /** No replacement is wanted, and none is under way. */
  | "idle"
  /** A replacement is wanted, and `policy.onDelete: refuse` forbids it. */
  | "refused"
  /** The successor is to be created. */
  | "building"
  /** The successor is unhealthy, so the old pool stays. */
  | "failed"
  /** The successor is no longer wanted, and is to be deleted. */
  | "rollingBack"
  /** The old pool is to be deleted, once the successor runs. */
  | "retiring"
  /** The old pool is gone, and the successor is the document's pool from now on. */
  | "replaced";

/** Only the successor's name and creation error are stored. Each pass reads the rest anew, so a crash loses nothing. */
export interface ReplacementFacts {
  /** What the document asks for the old pool. `protect`: it needs a replacement, and may not be deleted. */
  wanted: "keep" | "replace" | "protect";
  old: "present" | "stopping" | "gone";
  /**
   * `outdated`: the successor was made for an earlier spec, and does not match this one. `healthy`: no trouble is
   * known. It may still be PROVISIONING; gates/successor.ts waits until it is RUNNING.
   */
  successor: "none" | "outdated" | "unhealthy" | "healthy";
}

export function replacementPhase({ wanted, old, successor }: ReplacementFacts): ReplacementPhase {
  if (old === "gone") return successor === "none" ? "idle" : "replaced";
  if (wanted === "protect" && old === "present") return "refused";
  if (successor === "none") return wanted === "keep" ? "idle" : "building";
  // Once GKE is deleting the old pool, the successor is all that will be left, whatever the spec says now.
  if (old === "stopping") return "retiring";
  if (wanted === "keep" || successor === "outdated") return "rollingBack";
  return successor === "unhealthy" ? "failed" : "retiring";
}
