/** What `plan`, `apply` and `dev` share: the checks and warnings before documents are stored. */
import { someOf } from "../../shared/api/core/vocabulary.ts";
import { checkApplyOptions, prepareApply, type PreparedApply, prunedBy } from "../../shared/api/specs/apply.ts";
import type { ApplyOptions, ApplyWarning } from "../../shared/api/specs/cluster-apply.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import { viewRollout } from "../../shared/api/rollouts/read.ts";
import type { RolloutView } from "../../shared/rollout/view-types.ts";
import { type Args, type Context, Failure } from "../io/context.ts";
import { type Namer } from "../../shared/api/core/display-names.ts";
import { shellWord } from "../render/names.ts";
import { emptyWaves } from "../render/planned-rollouts.ts";
import { commandFor, type Session } from "./installation.ts";
import { type Manifests, showGap } from "./manifests.ts";
import { failureOf, orFail, showCommit, showOlder } from "./refusals.ts";
import { completeText, readNamer } from "./suggestions.ts";

export function applyOptionsOf(args: Args): ApplyOptions {
  const { owner, prune, takeOver, maxDeletions, now, allowOlder } = args;
  return orFail(checkApplyOptions({ owner, prune, takeOver, maxDeletions, now, allowOlder }), args);
}

function showApplyWarning(warning: ApplyWarning, args: Args, name: Namer): string {
  const run = (verb: string, ...resources: string[]): string =>
    `\`${commandFor(args, [verb, ...resources.map(name)].join(" "))}\``;
  if (warning.kind === "olderCommit")
    return `${showOlder(warning.given, warning.last)}${args.allowOlder ? "" : " `apply` refuses it without --allow-older."}`;
  if (warning.kind === "noCommit")
    return `The input is from no commit, so nothing tells whether it is older than the last that was applied, ${showCommit(warning.last)}.`;
  if (warning.kind === "revertsUpgrade")
    return `This reverts an upgrade that has begun, and takes no version back. GKE still completes any control plane that is between its two steps. To take the upgrade back: ${run(`rollout undo ${warning.rollout} --versions`)}.`;
  if (warning.kind === "poolNotPruned") {
    const { pool } = warning;
    const owned = (verb: string): string =>
      `\`${commandFor(args, `${verb} ${name(pool)} --owner ${shellWord(args.owner ?? "")}`)}\``;
    return `${name(pool)} is not pruned, since its cluster is abandoned and stays in GKE. Run ${owned("delete")} or ${owned("forget")}.`;
  }
  const cluster = name(warning.cluster);
  if (warning.kind === "takesParkedValues") {
    const rollout = warning.rollout ? `rollout ${warning.rollout}` : "this apply's rollout";
    return `${cluster} is new, so it is not held. It takes values that ${rollout} still keeps from other clusters: ${someOf(warning.changes)}.`;
  }
  if (warning.kind === "pruneRefused") {
    return `${cluster} is pruned, but its policy onDelete: refuse keeps it and its pools in GKE.`;
  }
  if (warning.kind === "poolsUnguarded") {
    const pools = warning.pools.map(name).join(", ");
    return `policy.${warning.policy} of ${cluster} does not cover its pools. Set it on ${pools} too, if it should.`;
  }
  const { resources } = warning;
  if (resources.includes(warning.cluster)) {
    return `${cluster} is pruned. Deleting it and its pools in GKE awaits approval: ${run("approve", warning.cluster)}.`;
  }
  return `Pruning ${resources.map(name).join(", ")} leaves ${cluster} no declared pool. Deleting a cluster's last pool in GKE awaits approval: ${run("approve", ...resources)}.`;
}

/** What `apply` would store. An empty folder that is not a submodule stops no pruning, since `rm` leaves such folders. */
export async function prepareInput(
  context: Context,
  args: Args,
  session: Session,
  { documents, strategies, rules, gaps }: Manifests,
  options: ApplyOptions,
): Promise<PreparedApply> {
  const prepared = await prepareApply(session, documents, { ...options, strategies, rules });
  const readNames = (): Promise<Namer> => readNamer(session, resourcesOf(documents));
  if (!prepared.ok) throw failureOf(prepared.refusal, args, await readNames());
  const { clusters, warnings, rollouts, governance } = prepared.value;
  const suspect = gaps.filter(({ kind }) => kind !== "folder");
  if (suspect.length > 0 && clusters.flatMap(prunedBy).length > 0) {
    const message = "Part of the input is empty, and --prune may take what it should hold. Nothing was done.";
    throw new Failure(message, suspect.map(showGap));
  }
  if (warnings.length > 0) {
    const name = await readNames();
    for (const warning of warnings) context.terminal.warn(showApplyWarning(warning, args, name));
  }
  for (const rollout of rollouts) {
    for (const wave of emptyWaves(rollout, governance.after))
      context.terminal.warn(
        `Wave ${wave} of the strategy ${rollout.strategy} has no cluster that this changes, and does not soak.`,
      );
  }
  return prepared.value;
}

/** Says which rollouts an apply has started, and gives them. */
export async function announceRollouts(
  context: Context,
  args: Args,
  session: Session,
  ids: string[],
): Promise<RolloutView[]> {
  const rollouts = await Promise.all(ids.map(async (id) => orFail(await viewRollout(session, id), args)));
  for (const { id, strategy, waves, phase, waitingFor } of rollouts) {
    const sizes = waves.flatMap(({ name, clusters }) => (clusters.length > 0 ? `${name} (${clusters.length})` : []));
    if (sizes.length === 0) continue;
    const waits = ["AwaitingApproval", "Paused", "Halted"].includes(phase);
    context.terminal.say(
      `Started rollout ${id}, by the strategy ${strategy}: ${sizes.join(", then ")}.`,
      ...(waits ? [`It is ${phase}. ${completeText(args, String, undefined, waitingFor)}`] : []),
      `Follow it with \`${commandFor(args, `rollout status ${id} --watch`)}\`.`,
    );
  }
  return rollouts;
}
