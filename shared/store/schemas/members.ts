/** A member is one cluster's part in one rollout. `shared/rollout/member.ts` has its transitions. */
import * as z from "zod/mini";
import { pathChange, written } from "./holds.ts";
import { jsonObject, maybeNumber, maybeText, maybeTexts, number, text, texts, yes } from "./values.ts";

/** Stands for trials that a member has lost, where format 2 did not keep which. */
export const ANY_TRIAL = "- *";

/** `note` says who skipped the cluster, or how it had failed. */
const wayBack = { why: z.enum(["undo", "skip"]), note: text };

/** `left` is what could not go back, each with its reason. `failure` says why the way back ended early. */
const result = { note: text, left: texts, failure: maybeText };

const memberState = z.discriminatedUnion("kind", [
  /** The member waits for its wave. */
  z.object({ kind: z.literal("queued") }),
  z.object({ kind: z.literal("updating"), since: number }),
  /**
   * GKE soaks a pool's new nodes beside the old ones. `worked` is how much of its deadline the member had used before.
   */
  z.object({ kind: z.literal("blueGreen"), since: number, worked: number, message: text }),
  /**
   * The member spends its wave's soak between the two steps of a control plane upgrade, and needs no place for that.
   */
  z.object({ kind: z.literal("soaking"), message: text }),
  /** The cluster's own approval, window or pause keeps its steps from starting. */
  z.object({ kind: z.literal("waiting"), since: number, message: text }),
  /** The member was admitted, and its paths are held again. */
  z.object({ kind: z.literal("held"), why: z.enum(["paused", "halted", "preparing", "place"]) }),
  /** The member had arrived before a stop, and no pass has confirmed that since. */
  z.object({ kind: z.literal("rechecking") }),
  z.object({ kind: z.literal("arrived") }),
  /** `harm` is the only cause that `onFailure: undo` answers. */
  z.object({ kind: z.literal("failed"), cause: z.enum(["harm", "other"]), message: text }),
  /** The member had arrived when its rollout ended. */
  z.object({ kind: z.literal("done") }),
  z.object({ kind: z.literal("returnQueued"), ...wayBack }),
  z.object({ kind: z.literal("returning"), ...wayBack, since: number }),
  z.object({ kind: z.literal("returnWaiting"), ...wayBack, message: text }),
  z.object({ kind: z.literal("skipped"), ...result }),
  z.object({ kind: z.literal("back"), ...result }),
  /** Later revisions have taken all the member's paths. */
  z.object({ kind: z.literal("gone") }),
]);

const soak = z.object({
  arrivedAt: number,
  /** When the member's paths had last changed in GKE. A later change starts the soak again. */
  changedAt: number,
  /** The rollout's soak clock at the start. */
  from: number,
  /** The member has soaked in full under passing checks, or a person has ended the soak. */
  over: yes,
  /** The keys of the paths that the soak proves nothing for. */
  inert: maybeTexts,
});

/** The first step of a two-step upgrade, for as long as GKE has not completed it. */
const firstStep = z.object({
  minor: number,
  /** When GKE completes the upgrade by itself. */
  until: maybeNumber,
  /** When the step's soak began, and the rollout's soak clock then. With `over`, the upgrade may be completed. */
  soak: z.optional(z.object({ since: number, from: number, over: yes })),
});

/** All of a member that the controller decides from. */
const course = {
  cluster: text,
  wave: text,
  /** The cluster's labels, for the variables of checks. */
  labels: jsonObject,
  state: memberState,
  /** The revision of the member's hold. */
  revision: number,
  /** The member goes ahead of its wave, with all its paths or with those that have these keys. */
  ahead: z.optional(z.object({ why: z.enum(["restores", "promoted"]), paths: maybeTexts })),
  /** Who gave the approvals that the cluster's policy asks for this change. */
  approvedBy: maybeText,
  /** The member's wave was approved in the rollouts that it came from. */
  waveApproved: yes,
  /** Harm counts from this time. */
  admittedAt: maybeNumber,
  soak: z.optional(soak),
  firstStep: z.optional(firstStep),
  /** The member's way back takes versions back too. */
  versions: yes,
  /** Since when the member's checks have had no result, and why. */
  doubt: z.optional(z.object({ since: number, message: text })),
  /** The member counts against `maxConcurrent`, and does so until its last operation has ended. */
  hasPlace: yes,
  /** The rollout is over, and later revisions have taken the paths that it held on this cluster. */
  holdsNothing: yes,
  expiresAt: maybeNumber,
};

export const member = z.object({
  ...course,
  rollout: text,
  changes: z.array(pathChange),
  /** The trials that the member was given and no longer has. */
  takenOut: maybeTexts,
  written: z.array(written),
  /** How the member came to be, which only the start of its rollout reads. */
  origin: z.optional(
    z.object({
      absorbed: texts,
      /** The apply changed the member's values. */
      edited: yes,
      ended: z.optional(z.enum(["failure", "skip"])),
      /** The absorbed rollouts in which the cluster had failed. */
      failedIn: maybeTexts,
      /** Why the member's rollout must wait for `promote`. */
      unconfirmed: maybeText,
    }),
  ),
  /** Format 2 kept part of such a member elsewhere. `migrations/members.ts` completes it. */
  fromFormat2: z.optional(z.object({ unlisted: yes, begun: z.array(z.object({ key: text, ...pathChange.shape })) })),
});

const rosterEntry = z.object({
  ...course,
  /** Each path with a digest of its value, if GKE can show that. */
  trials: texts,
  /** The trials that can no longer prove anything. */
  voidTrials: texts,
  /** The rollout has written to the cluster, as far as its last move knew. */
  wrote: yes,
  deletesCluster: yes,
});

/** A copy of many members without their values, by which a round knows them all in one read. */
export const rosterPage = z.array(rosterEntry);

export type Member = z.infer<typeof member>;
export type MemberState = Member["state"];
export type RosterEntry = z.infer<typeof rosterEntry>;
export type Course = Pick<Member, keyof typeof course>;
