/** The words for each refusal of `shared/api`. */
import { resourcesOf } from "../../shared/api/core/names.ts";
import type { Conflict, DeletionObstacle, Refusal, Result } from "../../shared/api/core/result.ts";
import { POLICY_KEYS } from "../../shared/api/documents/stored.ts";
import { showPath } from "../../shared/api/core/values.ts";
import { clusterOf, count, fleetKindOf, isoTime, LIMITS, shortName } from "../../shared/api/core/vocabulary.ts";
import type { AppliedCommit } from "../../shared/store/schemas/history.ts";
import { type Args, Failure } from "../io/context.ts";
import { type Namer, placeOf } from "../../shared/api/core/display-names.ts";
import { shellWord } from "../render/names.ts";
import { titleOf } from "../render/steps.ts";
import { commandFor, gkeFailure } from "./installation.ts";

export const nothingFound = (args: Args): string =>
  args.selector || args.project || args.location ? "No stored spec matches." : "No spec is stored yet.";

export const showCommit = ({ id, time }: AppliedCommit): string => `${id.slice(0, 7)} of ${isoTime(time)}`;

export const showOlder = (given: AppliedCommit, last: AppliedCommit): string =>
  `The input's commit, ${showCommit(given)}, comes before the last one that was applied, ${showCommit(last)}, so it would put back what has changed since.`;

function conflictLine(conflict: Conflict, nameOf: Namer): string {
  const name = fleetKindOf(conflict.resource) ? conflict.resource : nameOf(conflict.resource);
  if (conflict.kind === "invalidGroup") {
    return [name, showPath(conflict.finding.path), conflict.finding.message].filter(Boolean).join(": ");
  }
  const owner = shellWord(conflict.owner);
  return `${name} belongs to the owner ${owner}. Give --owner ${owner}, or --take-over to take it.`;
}

/** A cluster can be deleted only by a command that names each of its protected pools, so `all` is searched for them. */
function obstacleLines(obstacle: DeletionObstacle, all: DeletionObstacle[], args: Args, nameOf: Namer): string[] {
  const name = nameOf(obstacle.resource);
  if (obstacle.kind === "invalidSpec") {
    const faults = obstacle.faults.map(({ path, message }) => `${showPath(path)}: ${message}`).join(" ");
    return [`${name} would have an invalid spec, on which nothing acts. ${faults}`];
  }
  const { onDelete, withCluster } = obstacle;
  const cluster = clusterOf(obstacle.resource);
  const subject = withCluster ? cluster : obstacle.resource;
  const pools = resourcesOf(all).filter((resource) => clusterOf(resource) === subject);
  const owner = args.owner ? ` --owner ${shellWord(args.owner)}` : args.takeOver ? " --take-over" : "";
  const toDelete = [...new Set([subject, ...pools])].map(nameOf).join(" ");
  return [
    `${name} has the policy onDelete: ${onDelete}${withCluster ? ", so its cluster may not be deleted" : ""}.`,
    `  To delete it in GKE: ${commandFor(args, `delete ${toDelete} --policy onDelete=delete${owner}`)}`,
    `  To stop managing it and leave it in GKE: ${commandFor(args, `forget ${nameOf(subject)}${owner}`)}`,
  ];
}

type RefusalOf = { [Each in Refusal as Each["kind"]]: Each };

const FAILURES: { [Kind in keyof RefusalOf]: (refusal: RefusalOf[Kind], args: Args, nameOf: Namer) => Failure } = {
  invalidName: ({ name, fault }) => new Failure(`In ${name}, ${fault}.`),
  ambiguousName: ({ name, matches }) =>
    new Failure(`${name} is ambiguous. Add --project or --location, or give one of these names:`, matches),
  unknownName({ name, among, suggestion }, args) {
    const where = {
      stored: "among the stored specs",
      live: `in ${args.live ?? "GKE"}`,
      input: "in the input",
      rollout: "in the rollout",
    }[among];
    return new Failure(`There is no ${name} ${where}.${suggestion ? ` Did you mean ${suggestion}?` : ""}`);
  },
  nothingSelected: (_, args) => new Failure(nothingFound(args)),
  pruneWithoutOwner: () => new Failure("--prune needs --owner NAME, so that it touches only that owner's specs."),
  invalidOwner: ({ faults }) =>
    new Failure(`Cannot use that --owner: ${faults.map(({ message }) => message).join(" ")}`),
  conflicts: ({ conflicts }, _, nameOf) =>
    new Failure(
      "The manifests conflict with the stored specs. Nothing was done.",
      conflicts.map((each) => conflictLine(each, nameOf)),
    ),
  otherOwners: ({ conflicts }, _, nameOf) =>
    new Failure(
      "Some of this has an owner. Nothing was done.",
      conflicts.slice(0, 20).map((each) => conflictLine(each, nameOf)),
    ),
  olderCommit: ({ given, last }) =>
    new Failure(`${showOlder(given, last)} Nothing was done. To apply it all the same, add --allow-older.`),
  overtaken: () =>
    new Failure("An apply of another commit began meanwhile, so this one stopped, and that one decides."),
  tooManyDeletions: ({ limit, deletions }) =>
    new Failure(
      `The input makes ${count(deletions.length, "deletion")}, and --max-deletions allows ${limit}. Nothing was done.`,
      deletions.map((resource) => `${titleOf(resource)} (${placeOf(resource)})`),
    ),
  concurrentApply: ({ cluster, conflicts }, _, nameOf) =>
    new Failure(
      `Someone else is changing the specs of ${nameOf(cluster)}, which was not stored.`,
      conflicts.map((each) => conflictLine(each, nameOf)),
    ),
  specsChanged: ({ cluster }, _, nameOf) =>
    new Failure(`The specs of ${nameOf(cluster)} changed meanwhile, so they were left alone. Run it again.`),
  objectChanged: ({ resource }) => new Failure(`${resource} changed meanwhile, so it was left alone. Run it again.`),
  strategiesOverlap: ({ cluster, strategies }, _, nameOf) =>
    new Failure(`The strategies ${strategies.join(" and ")} would both select ${nameOf(cluster)}. Nothing was done.`),
  tooMuchHeld: ({ cluster }, _, nameOf) =>
    new Failure(
      `The changes held back from ${nameOf(cluster)} would pass the limit of ${LIMITS.heldPaths} paths or ${LIMITS.heldBytes / 1024} KiB. Apply them in parts.`,
    ),
  needsHeldChange: ({ cluster, rollout, message }, args, nameOf) =>
    new Failure(`With --now, ${nameOf(cluster)} would lack what rollout ${rollout} holds back. Nothing was done.`, [
      message,
      `Revert that change in the same apply, or run \`${commandFor(args, `rollout status ${rollout}`)}\` to see it.`,
    ]),
  unknownRollout: ({ id }) =>
    new Failure(id === undefined ? "There has been no rollout." : `There is no rollout ${id}.`),
  ambiguousRollout: ({ rollouts }) =>
    new Failure(
      "Several rollouts are unfinished. Give one of these ids:",
      rollouts.map(({ id, phase, message }) => `${id}  ${phase}  ${message}`.trim()),
    ),
  notAnUpgrade: ({ id }, args) =>
    new Failure(
      `Rollout ${id} changes no version. Nothing was done. Give the upgrade's id, which \`${commandFor(args, "rollout list")}\` shows.`,
    ),
  wrongRolloutPhase: ({ id, verb, phase }) => new Failure(`Rollout ${id} is ${phase}, so there is nothing to ${verb}.`),
  wrongClusterPhase: ({ cluster, verb, phase }, _, nameOf) =>
    new Failure(`${nameOf(cluster)} is ${phase}, so there is nothing to ${verb}.`),
  pathNotInRollout: ({ path, paths }) =>
    new Failure(`The rollout does not change ${path}, so nothing was promoted. It changes these:`, paths.slice(0, 20)),
  unknownPolicy: ({ key }) =>
    new Failure(`There is no policy ${key}. The keys are ${Object.keys(POLICY_KEYS).join(", ")}.`),
  clusterWithoutSpec({ cluster, pools }, _, nameOf) {
    const names = pools.map(nameOf).join(", ");
    return new Failure(`The cluster ${nameOf(cluster)} has no spec of its own. Name the pools to delete: ${names}.`);
  },
  deletionRefused: ({ obstacles }, args, nameOf) =>
    new Failure(
      "The deletion is refused. Nothing was changed.",
      obstacles.flatMap((obstacle) => obstacleLines(obstacle, obstacles, args, nameOf)),
    ),
  previewChanged: ({ rollout }) =>
    new Failure(
      "This has changed since it was shown. Nothing was done.",
      rollout ? ["A rollout that is under way holds still once it is paused."] : [],
    ),
  planChanged: ({ expected, found }) =>
    new Failure(`The plan of this input is now ${found}, not ${expected}. Nothing was stored.`, [
      "The input, the stored specs or GKE have changed. Review `plan --changed` again, with the same flags.",
    ]),
  otherPlan({ expected, pending }) {
    const fact = pending ? `What awaits approval is plan ${pending}, not ${expected}` : "Nothing awaits approval";
    return new Failure(`${fact}. Nothing was approved.`);
  },
  pathNotPending: ({ path, pending }) =>
    new Failure(
      `No change of ${path} awaits approval, so nothing was approved.${pending.length > 0 ? " These do:" : ""}`,
      pending.slice(0, 20),
    ),
  inseparableChanges: ({ others }) =>
    new Failure(
      "GKE makes these changes in the same call, so nothing was approved. Name them too, or drop --only:",
      others.slice(0, 20),
    ),
  invalidProject: ({ fault }) => new Failure(`The project ${fault}.`),
  projectNeeded: () => new Failure("Give --project, or a full name such as projects/P."),
  gkeUnreadable: ({ project, error }) => gkeFailure(project, error),
  zonesMissing: ({ zones }) =>
    new Failure(`GKE could not list ${zones.join(", ")}. Try again, or import clusters by their full names.`),
};

export const failureOf = <Kind extends keyof RefusalOf>(
  refusal: RefusalOf[Kind] & { kind: Kind },
  args: Args,
  nameOf: Namer = shortName,
): Failure => FAILURES[refusal.kind](refusal, args, nameOf);

/** The value, or a `Failure` that ends the verb with the refusal's message. */
export function orFail<T>(result: Result<T>, args: Args): T {
  if (result.ok) return result.value;
  throw failureOf(result.refusal, args);
}
