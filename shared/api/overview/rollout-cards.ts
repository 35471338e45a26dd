/** What in a rollout needs a person: a stop, or clusters that fail, wait or are left behind while it goes on or is over. */
import type { Hold } from "../../plan/core/hold.ts";
import { TIMING } from "../../plan/core/timing.ts";
import { hasFailedBack, inState, isIn, isSkipped } from "../../rollout/member.ts";
import { failuresBackIn, failuresIn, leftIn, sentences } from "../../rollout/outcome.ts";
import { isOver, namesOf, runsChecks } from "../../rollout/record.ts";
import type { RolloutPhase } from "../../rollout/view-types.ts";
import { clusterOf, idOf } from "../../spec/names.ts";
import { type Need, needsOf } from "../../status/needs.ts";
import { remedyFor } from "../../status/remedies/all.ts";
import type { ResourceStatus } from "../../status/resource-status.ts";
import type { Member } from "../../store/schemas/members.ts";
import type { KnownRollout } from "../mirror/snapshot.ts";
import { resourcesOf } from "../core/names.ts";
import { conditionOf, pendingOf, type ResourceStep } from "../status/statuses.ts";
import { type Context, subjectOf } from "./context.ts";
import { memberOffers, rolloutOffers } from "./offers.ts";
import { rolloutRow } from "./rows.ts";
import type { Card, CardStatus, Offer } from "./types.ts";

type Cause = Pick<Card, "status" | "cause" | "remedy" | "resources" | "actions" | "since"> & Partial<Card>;

/** `members` are those of the rollout that the page speaks of. */
type Finder = (known: KnownRollout, members: Member[], context: Context) => Cause[];

/** A card has room for the Skip of so many clusters. The rollout's page has one for each. */
const SKIPS = 3;

const clustersIn = (members: Member[]): string[] => members.map(({ cluster }) => cluster);

function offers(known: KnownRollout, skippable: Member[], ...verbs: Offer["verb"][]): Offer[] {
  const skips = skippable.length > SKIPS ? [] : skippable.flatMap((member) => memberOffers(known, member));
  return [...skips, ...rolloutOffers(known).filter(({ verb }) => verbs.includes(verb))];
}

const holdOf = ({ clusters }: Context, { cluster, rollout }: Member): Hold | undefined =>
  clusters.get(cluster)?.view.controls.holds?.find((hold) => hold.rollout === rollout);

/** The statuses of the cluster's resources on which the rollout still has a path. */
function statusesOn(context: Context, member: Member): ResourceStatus[] {
  const pools = new Set(holdOf(context, member)?.changes.map(({ pool }) => pool));
  return (
    context.clusters.get(member.cluster)?.view.resources.filter(({ resource }) => pools.has(idOf(resource).pool)) ?? []
  );
}

const STOPS: Partial<Record<RolloutPhase, string>> = {
  Halted: "Mend the cause and resume, skip the cluster that failed, or undo the change.",
  AwaitingApproval: "Look at the waves that are done, then promote it.",
  Paused: "Resume it, or undo the change.",
  Preparing: "Its apply was cut short. Run that apply again.",
};

const stop: Finder = (known, members, { now }) => {
  const { phase, waitingFor, createdAt } = known.rollout;
  const remedy = STOPS[phase];
  if (!remedy || (phase === "Preparing" && now - createdAt < TIMING.driftCheck)) return [];
  const failed = phase === "Halted" ? inState(members, "failed") : [];
  const actions = offers(known, failed, "promote", "resumeRollout", "undo", "undoVersions");
  return [{ status: phase, cause: waitingFor, remedy, resources: clustersIn(failed), actions }];
};

/** Within `maxFailures` a rollout goes on, and may end `Done`, while the cluster stays as the failure left it. */
const failures: Finder = (known, members, context) => {
  const failed = inState(members, "failed").filter((member) => holdOf(context, member));
  if (failed.length === 0 || known.rollout.phase === "Halted") return [];
  const remedy = "Mend the cause and resume, which tries it again. Or skip the cluster, which takes it back.";
  const actions = offers(known, failed, "resumeRollout");
  return [{ status: "Failed", cause: failuresIn(failed), remedy, resources: clustersIn(failed), actions }];
};

const failuresBack: Finder = (known, members, context) => {
  const failed = members.filter((member) => hasFailedBack(member) && holdOf(context, member));
  if (failed.length === 0) return [];
  const isUndo = known.rollout.undoneBy !== undefined;
  const remedy = `Mend the cause and ${isUndo ? "undo it again" : "resume"}, which tries the way back once more.`;
  const actions = offers(known, [], isUndo ? "undo" : "resumeRollout");
  return [{ status: "Failed", cause: failuresBackIn(failed), remedy, resources: clustersIn(failed), actions }];
};

const WAITS: { isOf: (need: Need) => boolean; status: CardStatus; what: string; remedy: string }[] = [
  {
    isOf: ({ kind }) => kind === "approval",
    status: "AwaitingApproval",
    what: "an approval",
    remedy: "Approve the cluster's steps",
  },
  { isOf: ({ kind }) => kind === "pause", status: "Paused", what: "the end of a pause", remedy: "Resume the cluster" },
  {
    isOf: ({ reason }) => reason === "InvalidSpec",
    status: "Stalled",
    what: "a valid spec",
    remedy: "Mend the cluster's spec",
  },
];

/** Whether the steps on the rollout's paths lack only the cluster's window, whatever else is pending there. */
function awaitsWindow(context: Context, member: Member): boolean {
  const changes = holdOf(context, member)?.changes ?? [];
  const isOwn = ({ resource, changes: stepped }: ResourceStep): boolean =>
    stepped.some(({ path }) =>
      changes.some((each) => each.pool === idOf(resource).pool && each.path.join(".") === path),
    );
  const steps = pendingOf(statusesOn(context, member)).filter(isOwn);
  return steps.length > 0 && steps.every(({ reason }) => reason === "OutsideWindow");
}

/** A cluster that waits only for its window, or for another rollout, needs nobody. */
const waits: Finder = (known, members, context) => {
  const needsOn = (member: Member): Need[] => statusesOn(context, member).flatMap(needsOf);
  const waitOf = (member: Member): unknown => WAITS.find(({ isOf }) => needsOn(member).some(isOf));
  const waiting = inState(members, "waiting", "returnWaiting").filter((member) => !awaitsWindow(context, member));
  return WAITS.flatMap((wait): Cause[] => {
    const own = waiting.filter((member) => waitOf(member) === wait);
    if (own.length === 0) return [];
    const canSkip = own.some((member) => memberOffers(known, member).length > 0);
    return [
      {
        status: wait.status,
        cause: `It waits for ${wait.what} on ${namesOf(own)}.`,
        remedy: `${wait.remedy}${canSkip ? ", or skip it" : ""}.`,
        resources: clustersIn(own),
        actions: offers(known, own),
      },
    ];
  });
};

const doubts: Finder = (known, members) => {
  const unsure = members.filter(({ doubt }) => doubt);
  if (!unsure[0] || !runsChecks(known.rollout)) return [];
  return [
    {
      status: "NoData",
      cause: `Its checks have no result on ${namesOf(unsure)}. ${unsure[0].doubt?.message}`,
      remedy:
        "Mend the metric or the access to it, or undo the change. No soak counts meanwhile, and at the deadline the cluster fails.",
      resources: clustersIn(unsure),
      since: Math.min(...unsure.map(({ doubt }) => doubt?.since ?? Infinity)),
      actions: offers(known, [], "undo"),
    },
  ];
};

const LEFT_BEHIND = [
  { reason: "RolloutSkipped", status: "Skipped", what: "The rollout skipped its change here", isOf: isSkipped },
  {
    reason: "RolloutUndone",
    status: "Undone",
    what: "The rollout was undone",
    isOf: (member: Member) => isIn(member, "back"),
  },
] as const;

/** Once a rollout has left a cluster behind, nothing else says that it differs from git. */
const leftBehind: Finder = (known, members, context) =>
  LEFT_BEHIND.flatMap(({ reason, status, what, isOf }): Cause[] => {
    const { rollout } = known;
    const ended = members.filter((member) => "left" in member.state && isOf(member));
    const differing = ended
      .flatMap((member) => statusesOn(context, member))
      .filter((each) => conditionOf(each, "Synced")?.reason === reason);
    if (differing.length === 0 || (status === "Undone" && !isOver(rollout))) return [];
    const resources = [...new Set(resourcesOf(differing).map(clusterOf))];
    return [
      {
        kind: "drift",
        status,
        title: reason,
        cause: sentences(
          `${what}, so ${resources.length > 1 ? "these clusters differ" : "this cluster differs"} from git.`,
          leftIn(ended),
        ),
        remedy: remedyFor(reason, { ...subjectOf(context, resources), rollout: rollout.id }),
        resources,
        actions: status === "Undone" ? offers(known, [], "resumeRollout") : offers(known, ended),
      },
    ];
  });

function cardsBy(finders: Finder[], known: KnownRollout, members: Member[], context: Context): Card[] {
  const causes = finders.flatMap((find) => find(known, members, context));
  const rollout = causes.length > 0 ? rolloutRow(known, context) : undefined;
  return causes.map((cause) => ({ kind: "rollout", title: cause.status, rollout, ...cause }));
}

const OF_CLUSTERS = [failures, failuresBack, waits, doubts, leftBehind];

export const rolloutCards = (known: KnownRollout, context: Context): Card[] =>
  cardsBy([stop, ...OF_CLUSTERS], known, [...known.members.values()], context);

/** For the rollout's own page, which gives its name and its stop at the top. */
export const memberCards = (known: KnownRollout, context: Context): Card[] =>
  cardsBy(OF_CLUSTERS, known, [...known.members.values()], context).map((card) => ({ ...card, rollout: undefined }));

/** For a cluster's page, which has cards of its own for what the cluster makes the rollout wait for. */
export function cardsOnCluster(known: KnownRollout, cluster: string, context: Context): Card[] {
  const member = known.members.get(cluster);
  if (!member) return [];
  const halt = known.rollout.phase === "Halted" && isIn(member, "failed") ? [stop] : [];
  return cardsBy([...halt, failures, failuresBack, doubts, leftBehind], known, [member], context);
}
