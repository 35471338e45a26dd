/** The hold that a member's state gives its cluster's passes. The two are always stored together. */
import type { Admission, Turn } from "../../plan/core/hold.ts";
import type { Member } from "./members.ts";

/** None once the rollout has no path left on the cluster. */
export function admissionOf(member: Member): Admission | undefined {
  const { state, ahead, approvedBy, admittedAt, soak, firstStep, versions, written } = member;
  const soaked = firstStep?.soak?.over && firstStep.minor;
  const harmed = state.kind === "failed" && state.cause === "harm" && ({ harmed: true } as const);
  const approved = approvedBy === undefined ? undefined : true;
  const admitted = (turn: Turn): Admission => ({ kind: "admitted", turn, only: ahead?.paths, approved, soaked });
  const why = "why" in state && state.why === "skip" ? "skipped" : "undone";
  const returning = (turn: Turn): Admission => ({ kind: "returning", why, turn, values: written, versions });
  const heldFor = state.kind === "held" && state.why;
  const inert = soak?.inert;
  const admissions: Record<typeof state.kind, Admission | undefined> = {
    queued: { kind: "held", why: "wave" },
    updating: admitted("now"),
    blueGreen: admitted("now"),
    soaking: admitted("gated"),
    waiting: admitted("gated"),
    held: {
      ...admitted(heldFor === "place" ? "later" : "stopped"),
      ...(heldFor === "preparing" && { preparing: true }),
    },
    // The cluster may have failed in an absorbed rollout, and have paths from another that has yet to admit it.
    failed: admittedAt === undefined ? { kind: "held", why: "wave" } : { ...admitted("stopped"), ...harmed },
    rechecking: { kind: "arrived", inert },
    arrived: { kind: "arrived", inert },
    done: { kind: "done", inert },
    returnQueued: returning("later"),
    returning: returning("now"),
    returnWaiting: returning("gated"),
    skipped: { kind: "held", why: "skipped" },
    back: { kind: "held", why: "undone" },
    gone: undefined,
  };
  return admissions[state.kind];
}
