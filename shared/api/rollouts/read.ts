/** Looking at rollouts. */
import { isVersion } from "../../plan/core/hold.ts";
import { isAtWork } from "../../rollout/member.ts";
import { isOver } from "../../rollout/record.ts";
import { readReports } from "../../rollout/checks/report.ts";
import type { RolloutSummary, RolloutView } from "../../rollout/view-types.ts";
import { lacksCount, summaryOf, viewOf } from "../../rollout/view.ts";
import { idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import {
  hasExpired,
  readAllRollouts,
  readMembers,
  readOpenRollouts,
  readRollout,
  type RolloutName,
} from "../../store/rollouts.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, refuse, type Result } from "../core/result.ts";
import type { ClusterView } from "../status/view.ts";

export async function readView({ store }: ApiPorts, rollout: Rollout): Promise<RolloutView> {
  const members = await readMembers(store, rollout);
  return viewOf(rollout, members, await readReports(store, rollout.id, members.filter(isAtWork)));
}

const newestFirst = async ({ store, clock }: ApiPorts): Promise<Rollout[]> =>
  (await readAllRollouts(store, clock.now())).map(({ value }) => value).toReversed();

/** Reads one document for each rollout. Only a rollout that is stored in format 2 has its clusters read and counted. */
export const listRollouts = async (ports: ApiPorts): Promise<RolloutSummary[]> =>
  inParallel(await newestFirst(ports), async (rollout) =>
    summaryOf(rollout, lacksCount(rollout) ? await readMembers(ports.store, rollout) : undefined),
  );

/** Gives one rollout at a time, since all rollouts together may have a million clusters. */
export async function* viewRollouts(ports: ApiPorts): AsyncGenerator<RolloutView> {
  for (const rollout of await newestFirst(ports)) yield readView(ports, rollout);
}

/** With no id, the newest. */
async function findRollout(ports: ApiPorts, id: string | undefined): Promise<Result<Rollout>> {
  const found = id === undefined ? (await newestFirst(ports))[0] : (await readRollout(ports.store, { id }))?.value;
  return found && !hasExpired(found, ports.clock.now()) ? ok(found) : refuse({ kind: "unknownRollout", id });
}

export async function viewRollout(ports: ApiPorts, id?: string): Promise<Result<RolloutView>> {
  const found = await findRollout(ports, id);
  return found.ok ? ok(await readView(ports, found.value)) : found;
}

/** The newest comes first. */
export const unfinishedRollouts = async ({ store }: ApiPorts): Promise<Rollout[]> =>
  (await readOpenRollouts(store))
    .map(({ value }) => value)
    .filter((rollout) => !isOver(rollout))
    .toReversed();

async function onlyUnfinishedOrNewest(ports: ApiPorts): Promise<Result<Rollout>> {
  const unfinished = await unfinishedRollouts(ports);
  if (unfinished.length > 1) return refuse({ kind: "ambiguousRollout", rollouts: unfinished });
  return unfinished[0] ? ok(unfinished[0]) : findRollout(ports, undefined);
}

/** With no id, the only unfinished rollout, or else the newest. For `--versions`, that must be an upgrade. */
export async function chooseRollout(
  ports: ApiPorts,
  { id, versions }: { id?: string; versions?: boolean },
): Promise<Result<Rollout>> {
  if (id !== undefined) return findRollout(ports, id);
  const chosen = await onlyUnfinishedOrNewest(ports);
  if (!chosen.ok || !versions) return chosen;
  const members = await readMembers(ports.store, chosen.value);
  const isUpgrade = members.some(({ changes, written }) => [...changes, ...written].some(isVersion));
  return isUpgrade ? chosen : refuse({ kind: "notAnUpgrade", id: chosen.value.id });
}

/** The rollouts that have yet to arrive at these resources, or have stopped on them, and those that are `followed`. */
export async function rolloutsOf(
  ports: ApiPorts,
  views: ClusterView[],
  followed: RolloutName[] = [],
): Promise<RolloutView[]> {
  const holds = views.flatMap(({ controls, resources }) => {
    const pools = new Set(resources.map(({ resource }) => idOf(resource).pool));
    return (controls.holds ?? []).filter(
      ({ admission: { kind }, changes }) =>
        kind !== "done" && kind !== "arrived" && changes.some(({ pool }) => pools.has(pool)),
    );
  });
  const names = [...holds.map(({ rollout: id, strategy }) => ({ id, strategy })), ...followed];
  const stored = await inParallel(new Map(names.map((name) => [name.id, name])).values(), (name) =>
    readRollout(ports.store, name),
  );
  return inParallel(
    stored.flatMap((each) => each?.value ?? []),
    (rollout) => readView(ports, rollout),
  );
}
