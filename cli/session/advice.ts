/** What a wait says at its end about the resources that are held or stalled. */
import { resourcesOf } from "../../shared/api/core/names.ts";
import { readAllSpecs } from "../../shared/api/status/select.ts";
import type { ClusterView } from "../../shared/api/status/view.ts";
import {
  approvalKeysOf,
  conditionOf,
  isRepairKey,
  planIdOf,
  readViews,
  statusesOf,
} from "../../shared/api/status/statuses.ts";
import { clusterOf, isHeldReason, shortName, someOf } from "../../shared/api/core/vocabulary.ts";
import type { Reason } from "../../shared/status/reasons.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import type { StoredSpec } from "../../shared/store/port.ts";
import type { Args } from "../io/context.ts";
import type { Line } from "../io/terminal.ts";
import { displayNames, type Namer } from "../../shared/api/core/display-names.ts";
import { summaryOf } from "../render/status.ts";
import { problemLines } from "../render/steps.ts";
import { choiceWords, shortChoice } from "./choice.ts";
import { commandFor, type Session } from "./installation.ts";
import { readNamer } from "./suggestions.ts";

/** More held resources than this are grouped by cause. */
const FEW = 3;

/** Where a rollout has stopped, the advice is the rollout's. */
const isHeld = (status: ResourceStatus): boolean =>
  (status.phase === "AwaitingApproval" || status.phase === "Drifted") &&
  !["RolloutStopped", "RolloutUndone"].includes(conditionOf(status, "Synced")?.reason ?? "");
const hasStepToApprove = ({ pending }: ResourceStatus): boolean => pending.some(({ approvalKey }) => approvalKey);
const awaitsOnlyRepairs = (status: ResourceStatus): boolean =>
  hasStepToApprove(status) && approvalKeysOf(status).every(isRepairKey);
/** After the loss of a store, what an adoption would change may be what a rollout had parked. */
const awaitsAdoption = ({ pending }: ResourceStatus): boolean =>
  pending.some(({ reason }) => reason === "AdoptionNeedsApproval");

const CAUSES: Partial<Record<Reason, string>> = {
  OutsideWindow: "differs from its spec and waits for its window",
  RolloutSkipped: "was skipped by a rollout, and keeps its old values",
  Observing: "differs from its spec and is only observed",
};

/** What holds the resource itself; nothing when it waits behind another. */
function causeOf(status: ResourceStatus): string | undefined {
  if (awaitsOnlyRepairs(status)) return "was changed in GKE, and putting that back awaits approval";
  if (hasStepToApprove(status)) return "awaits approval";
  const reason = conditionOf(status, "Synced")?.reason;
  // A wait for capacity is a wait behind another pool, which `blockerOf` finds.
  if (!reason || !isHeldReason(reason) || reason === "WaitingForCapacity") return undefined;
  return CAUSES[reason] ?? `differs from its spec and is held (${reason})`;
}

/** The held resource that this one waits behind: the one that its message names, or else its cluster. */
function blockerOf(status: ResourceStatus, group: ResourceStatus[]): ResourceStatus | undefined {
  if (status.problems.length > 0) return undefined;
  const held = group.filter((other) => other.phase === status.phase && causeOf(other));
  const words = summaryOf(status).split(/[\s,.:`]+/);
  const isNamed = ({ resource }: ResourceStatus): boolean => words.includes(shortName(resource));
  return held.find(isNamed) ?? held.find(({ resource }) => resource === clusterOf(resource));
}

function heldLine(args: Args, name: Namer, { status, subject }: Hold): string {
  const run = (verb: string, flags = ""): string =>
    `\`${commandFor(args, `${verb} ${name((subject ?? status).resource)}${flags}`)}\``;
  if (!subject) return `${name(status.resource)} differs from its spec: see ${run("describe")}.`;
  const behind = subject === status ? "" : ` waits behind ${name(subject.resource)}, which`;
  const approve = awaitsOnlyRepairs(subject)
    ? `mend the spec or run ${run("approve", " --repairs")}`
    : `run ${run("approve")}`;
  const next = hasStepToApprove(subject)
    ? `review it with ${run("describe")}, then ${approve}`
    : `see ${run("describe")}`;
  return `${name(status.resource)}${behind} ${causeOf(subject)}: ${next}.`;
}

/** A held resource, and the one that holds it: itself or another. */
interface Hold {
  status: ResourceStatus;
  subject?: ResourceStatus;
}

interface Fleet {
  stored: StoredSpec[];
  /** The status of each awaited resource, and of every resource in a cluster that has a held one. */
  statuses: ResourceStatus[];
  awaited: string[];
}

/** A few lines for each cause. The plan's id keeps a wide choice such as `--all` from approving anything newer. */
function groupedLines(args: Args, name: Namer, holds: Hold[], { stored, statuses, awaited }: Fleet): Line[] {
  const displayName = displayNames(resourcesOf(stored));
  const causeIn = ({ subject }: Hold): string => (subject && causeOf(subject)) ?? "differs from its spec";
  return [...new Set(holds.map(causeIn))].flatMap((cause) => {
    const group = holds.filter((hold) => causeIn(hold) === cause);
    const subjects = [...new Set(group.map(({ status, subject }) => (subject ?? status).resource))];
    const behind = group.filter(({ status, subject }) => subject && subject.resource !== status.resource).length;
    const { choice, covered } = shortChoice(stored, subjects, new Set([...awaited, ...subjects]));
    const run = (verb: string, flags = ""): string =>
      `\`${commandFor(args, `${verb} ${choiceWords(choice, name)}${flags}`)}\``;
    const planId = planIdOf(statuses.filter(({ resource }) => covered.has(resource)));
    const canApprove = group.some(({ subject }) => subject && hasStepToApprove(subject) && !awaitsOnlyRepairs(subject));
    const adopted = [
      ...new Set(
        group.flatMap(({ subject }) => (subject && awaitsAdoption(subject) ? clusterOf(subject.resource) : [])),
      ),
    ];
    const approve =
      adopted.length > 1
        ? `  Approve one cluster at a time, canaries first, since no rollout paces an adoption: \`${commandFor(args, "approve NAME")}\``
        : `  Approve: ${run("approve", ` --plan ${planId}`)}`;
    return [
      `${subjects.length > 1 ? `Each of ${subjects.length} resources` : "One resource"} ${cause}${behind > 0 ? `, with ${behind} more waiting behind` : ""}:`,
      `  ${someOf(subjects.map(displayName))}`,
      `  Review:  ${run("describe")}`,
      ...(canApprove ? [approve] : []),
    ];
  });
}

const stalledLines = ({ problems }: ResourceStatus, place: Namer): Line[] =>
  problems.flatMap((problem) => {
    const [heading = [], ...rest] = problemLines(problem);
    return [[...(typeof heading === "string" ? [heading] : heading), place(problem.resource)], ...rest];
  });

/** `views` may leave out the resource that a held one waits behind, so those clusters are read whole. */
export async function adviceLines(
  session: Session,
  args: Args,
  views: ClusterView[],
  shown: ResourceStatus[],
  place: Namer,
): Promise<Line[]> {
  const stalled = shown.filter(({ phase }) => phase === "Stalled").flatMap((status) => stalledLines(status, place));
  const held = views.filter(({ resources }) => resources.some(isHeld));
  if (held.length === 0) return stalled;
  const name = await readNamer(session);
  const whole = await readViews(session, resourcesOf(held.flatMap(({ specs }) => specs))).catch(() => held);
  const groups = new Map(whole.map(({ cluster, resources }) => [cluster, resources]));
  const holds = statusesOf(held)
    .filter(isHeld)
    .map((status) => ({
      status,
      subject: causeOf(status) ? status : blockerOf(status, groups.get(clusterOf(status.resource)) ?? []),
    }));
  const stored = holds.length > FEW && (await readAllSpecs(session.store).catch(() => undefined));
  const lines = stored
    ? groupedLines(args, name, holds, {
        stored,
        statuses: statusesOf([...whole, ...views.filter(({ cluster }) => !groups.has(cluster))]),
        awaited: resourcesOf(shown),
      })
    : holds.map((hold) => heldLine(args, name, hold));
  return [...lines, ...stalled];
}
