/** Pausing, approving and asking for a pass, for one cluster. These live apart from the specs, so no `apply` undoes them. */
import { type Approval, type Controls, endOf, hasBegun, type Pause, pausesOn } from "../../plan/core/controls.ts";
import { marksOf } from "../../plan/state/approvals.ts";
import { readInputs } from "../../reconcile/inputs.ts";
import { count } from "../../spec/counting.ts";
import { clip, textOf } from "../../spec/json.ts";
import { clusterOf, idOf } from "../../spec/names.ts";
import { isoTime } from "../../spec/time.ts";
import { approvalKeysOf, planIdOf } from "../../status/plan-id.ts";
import type { ResourceStatus } from "../../status/resource-status.ts";
import { STATE } from "../../store/kinds.ts";
import { readValue } from "../../store/records.ts";
import { readSpecs } from "../../store/specs.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { withoutApprovals } from "./approvals.ts";
import { editControls, readFleetPauses } from "./edit-controls.ts";

/** Older approvals make way beyond this many steps, which bounds the controls and the record of used ones. */
const APPROVED_STEPS = 3000;
/** Beyond this many, pauses that a longer one on the same resource makes needless are dropped. */
const STACKED_PAUSES = 200;

export type PauseTerms = Pick<Pause, "by" | "reason" | "disruptive" | "from" | "until">;

export const newPause = ({ by, reason, disruptive, from, until }: PauseTerms, at: number): Omit<Pause, "resource"> => ({
  by: clip(by, 200),
  reason: reason && clip(reason, 500),
  disruptive: disruptive || undefined,
  from: from !== undefined && from > at ? from : undefined,
  until,
  at,
});

/**
 * Adds a pause to a list. The new pause replaces only those that it outlasts: the same person's, for the same reason
 * and start.
 */
export function stacked<T extends PauseTerms>(pauses: T[], added: T, sameTarget: (a: T, b: T) => boolean): T[] {
  const outlasts = (a: T, b: T): boolean =>
    sameTarget(a, b) && a.from === b.from && endOf(a) >= endOf(b) && (!a.disruptive || b.disruptive === true);
  const all = [
    ...pauses.filter((old) => !(outlasts(added, old) && old.by === added.by && old.reason === added.reason)),
    added,
  ];
  if (all.length <= STACKED_PAUSES) return all;
  const longestFirst = all.toSorted((a, b) => endOf(b) - endOf(a));
  return longestFirst.filter((each, index) => !longestFirst.slice(0, index).some((other) => outlasts(other, each)));
}

export function describePause({ disruptive, from, until, reason }: PauseTerms): string {
  const edge = (word: string, time: number | undefined): string =>
    time === undefined ? "" : ` ${word} ${isoTime(time)}`;
  return `${disruptive ? " for disruptive steps" : ""}${edge("from", from)}${edge("until", until)}${reason ? `: ${reason}` : ""}`;
}

export async function pause(
  ports: ApiPorts,
  resource: string,
  terms: PauseTerms & Pick<Pause, "fleet">,
): Promise<void> {
  const added: Pause = { resource, ...newPause(terms, ports.clock.now()), fleet: terms.fleet };
  await editControls(
    ports,
    resource,
    (controls) => ({ ...controls, pauses: stacked(controls.pauses, added, (a, b) => a.resource === b.resource) }),
    () => ({ actor: added.by, message: `Paused${describePause(added)}` }),
  );
}

/**
 * Lifts the pauses that name this resource, and exempts it from those of the fleet. False when there was none.
 * Those that begin after `begunBy` stay.
 */
export async function resume(ports: ApiPorts, resource: string, by: string, begunBy = Infinity): Promise<boolean> {
  const { inherited } = await readInputs(ports.store, clusterOf(resource));
  const standing = new Set((await readFleetPauses(ports)).map(({ id }) => id));
  let lifted: Pause[] = [];
  function edit(controls: Controls): Controls | undefined {
    lifted = pausesOn(
      { ...controls, pauses: [...controls.pauses, ...inherited] },
      [resource],
      ports.clock.now(),
    ).filter((each) => hasBegun(each, begunBy));
    if (lifted.length === 0) return undefined;
    const exempt = lifted.flatMap(({ fleet }) => (fleet ? [{ fleet, resource }] : []));
    const resumed = [...(controls.resumed ?? []), ...exempt].filter(({ fleet }) => standing.has(fleet));
    const pauses = controls.pauses.filter((old) => old.resource !== resource || !hasBegun(old, begunBy));
    return { ...controls, pauses, resumed: resumed.length > 0 ? resumed : undefined };
  }
  const names = (): string => lifted.map((each) => `${each.by}${describePause(each)}`).join("; ");
  return editControls(ports, resource, edit, () => ({
    actor: by,
    message: `Resumed, lifting the pause${lifted.length > 1 ? "s" : ""} by ${names()}`,
  }));
}

function newest(approvals: Approval[]): Approval[] {
  let steps = 0;
  return approvals
    .toReversed()
    .filter(({ keys }, index) => (steps += keys.length) <= APPROVED_STEPS || index === 0)
    .slice(0, 50)
    .reverse();
}

const poolOf = (resource: string): string => idOf(resource).pool ?? "";

/** Approves exactly the steps that these statuses, all of one cluster, show as awaiting approval. */
export async function approve(ports: ApiPorts, resources: ResourceStatus[], by: string): Promise<void> {
  const awaiting = resources.filter((status) => approvalKeysOf(status).length > 0);
  const [first] = awaiting;
  if (!first) return;
  const cluster = clusterOf(first.resource);
  const keys = awaiting.flatMap(approvalKeysOf);
  const pools = awaiting.flatMap((status) => approvalKeysOf(status).map(() => poolOf(status.resource)));
  const shownId = textOf(resources.find(({ resource }) => resource === cluster)?.observed.id);
  const clusterId = shownId || (await readValue(ports.store, STATE, cluster)).state.clusterId;
  const approval = { clusterId, keys, pools, by: clip(by, 200), at: ports.clock.now() };
  await editControls(
    ports,
    awaiting.length > 1 ? cluster : first.resource,
    (controls, id) => ({ ...controls, approvals: newest([...controls.approvals, { id, ...approval }]) }),
    () => ({
      actor: by,
      message: `Approved plan ${planIdOf(awaiting)}: ${count(keys.length, "step")}`,
    }),
  );
}

/** Takes back the approvals of a pool's steps, or of all those of a cluster. False when none was still open. */
export async function revoke(ports: ApiPorts, resource: string, by: string): Promise<boolean> {
  const used = new Set((await readValue(ports.store, STATE, clusterOf(resource))).state.usedApprovals);
  const open = (approvals: Approval[]): number => approvals.flatMap(marksOf).filter((mark) => !used.has(mark)).length;
  function edit(controls: Controls): Controls | undefined {
    const next = withoutApprovals(controls, [resource]);
    return open(next.approvals) < open(controls.approvals) ? next : undefined;
  }
  return editControls(ports, resource, edit, () => ({ actor: by, message: "Took the approval back" }));
}

/** Status shows Progressing until a pass that began after this has ended. It re-arms what was stopped for that name. */
export async function requestPass(ports: ApiPorts, resource: string): Promise<void> {
  const event = ports.signature && (() => ({ message: "Asked for a pass, and for stopped steps to be tried again" }));
  if (resource === clusterOf(resource)) {
    await editControls(
      ports,
      resource,
      (controls, request) => ({ ...controls, request, poolRequests: undefined }),
      event,
    );
    return;
  }
  const stored = new Set(resourcesOf(await readSpecs(ports.store, clusterOf(resource))));
  await editControls(
    ports,
    resource,
    (controls, request) => {
      const kept = Object.entries(controls.poolRequests ?? {}).filter(([pool]) => stored.has(pool));
      return { ...controls, poolRequests: { ...Object.fromEntries(kept), [resource]: request } };
    },
    event,
  );
}
