/** Pausing, taking approvals back and asking for a pass. No change since their preview can make them less safe. */
import { kindOf } from "../../spec/names.ts";
import { isoTime } from "../../spec/time.ts";
import { revokeApprovals } from "../controls/approve.ts";
import { type PauseOptions, pauseResources } from "../controls/pause.ts";
import { reconcileNow } from "../controls/reconcile.ts";
import { resourcesOf } from "../core/names.ts";
import { ok, type Result } from "../core/result.ts";
import { select, type Selection, selectSome } from "../status/select.ts";
import { pendingOf, readViews, statusesOf } from "../status/statuses.ts";
import { type ActionOf, type ActionPorts, type ActionPreview, type Prepared, previewOf, UNBOUND } from "./action.ts";
import { done, subjectOf } from "./subject.ts";

export const RUNS_TO_ITS_END = "An operation that GKE has begun runs to its end.";

const unbound = (verb: string, selection: Selection, shown: Partial<ActionPreview>): Omit<Prepared, "carryOut"> => ({
  preview: { ...previewOf(`${verb} ${subjectOf(selection)}`, shown), digest: UNBOUND },
  resources: resourcesOf(selection.specs),
});

function pauseLine({ choice, named }: Selection, { disruptive, from, until }: PauseOptions): string {
  const [only, ...others] = named;
  const one = only && kindOf(only) === "NodePool" ? "this pool" : "this cluster or its pools";
  const chosen = others.length > 0 ? "any of them" : one;
  const where = choice.by === "all" ? `any of ${named.length} clusters, or on one that is applied later,` : chosen;
  const period = `${from ? `from ${isoTime(from)} ` : ""}until ${until ? `${isoTime(until)} at the earliest` : "the pause ends"}`;
  return `No ${disruptive ? "disruptive " : ""}step starts on ${where} ${period}.`;
}

export async function preparePause(ports: ActionPorts, action: ActionOf<"pause">): Promise<Result<Prepared>> {
  const { choice, terms = {} } = action;
  // The fleet's pause also covers what is not stored yet.
  const selected = await (choice.by === "all" ? select : selectSome)(ports, choice);
  if (!selected.ok) return selected;
  const selection = selected.value;
  return ok({
    ...unbound("Pause", selection, { lines: [pauseLine(selection, terms), RUNS_TO_ITS_END] }),
    carryOut: async (actor) =>
      done(`Paused ${subjectOf(selection)}.`, await pauseResources(ports, actor, selection, terms)),
  });
}

export async function prepareRevoke(ports: ActionPorts, { choice }: ActionOf<"revoke">): Promise<Result<Prepared>> {
  const selected = await selectSome(ports, choice);
  if (!selected.ok) return selected;
  const selection = selected.value;
  const lines = ["The steps that have not started await approval again.", RUNS_TO_ITS_END];
  return ok({
    ...unbound("Take back the approvals of", selection, { lines }),
    carryOut: async (actor) => done("Took the approvals back.", await revokeApprovals(ports, actor, selection)),
  });
}

export async function prepareReconcile(
  ports: ActionPorts,
  { choice }: ActionOf<"reconcile">,
): Promise<Result<Prepared>> {
  const selected = await selectSome(ports, choice);
  if (!selected.ok) return selected;
  const selection = selected.value;
  const pending = pendingOf(statusesOf(await readViews(ports, resourcesOf(selection.specs))));
  const steps = pending.map(({ resource, rpc, impact, changes, nodes, reason }) => ({
    resource,
    rpc,
    impact,
    changes,
    nodes,
    heldBy: reason,
  }));
  const lines = [
    "A pass reads GKE now, and tries again the steps that GKE refused and the fields that were stopped.",
    "Approvals, pauses and windows still hold.",
  ];
  return ok({
    ...unbound("Reconcile", selection, { lines, steps }),
    carryOut: async (actor) =>
      done(`Asked for a pass of ${subjectOf(selection)}.`, await reconcileNow(ports, actor, selection)),
  });
}
