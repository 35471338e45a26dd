/** Which clusters a person's order sets in motion, found by trying it and the controller's next round in memory. */
import { TIMING } from "../../plan/core/timing.ts";
import { decide } from "../../rollout/decide.ts";
import { isIn, RETURNING, BEGUN } from "../../rollout/member.ts";
import { startingNext } from "../../rollout/next.ts";
import { readRoster } from "../../rollout/roster.ts";
import { inParallel } from "../../spec/parallel.ts";
import { wavesOf } from "../../spec/strategy.ts";
import { UNPROVEN } from "../../store/kinds.ts";
import { readValue } from "../../store/records.ts";
import { readOpenRollouts } from "../../store/rollouts.ts";
import type { RosterEntry } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import type { ApiPorts } from "../core/ports.ts";
import type { TriedOrder } from "../rollouts/steer.ts";

export interface Reach {
  /** The clusters that then get the change with no further word from a person. */
  forward: string[];
  /** The clusters that get the next places. */
  next: Set<string>;
  /** Each gets only the paths that go ahead of its wave. */
  isEarly: boolean;
  /** The clusters that are sent back. Nothing may have been written on some. */
  back: string[];
  /** The order ends a pause or a halt, which also held the paths of the clusters that have the change. */
  liftsStop: boolean;
  /** What the rollout then waits for a person to do. */
  thenWaits?: string;
}

async function afterNextRound({ store, clock }: ApiPorts, { next, board }: TriedOrder): Promise<Rollout> {
  const open = (await readOpenRollouts(store)).map(({ value }) => value);
  const others = await inParallel(
    open.filter(({ id, strategy }) => strategy === next.strategy && id !== next.id),
    async (rollout) => ({ rollout, members: (await readRoster(store, rollout)).pages.flat() }),
  );
  const [now, unproven] = [clock.now(), await readValue(store, UNPROVEN, next.strategy)];
  const known = { rollout: { ...next, dueAt: now }, members: board.members(), others, unproven };
  return decide({ ...known, reports: new Map(), findings: undefined, now, timing: TIMING }).rollout;
}

const isStopped = ({ pause, halted, undoneBy }: Rollout): boolean => !!pause || halted !== undefined || !!undoneBy;

/** A rollout that is resumed after an undo queues the clusters that are back. */
const awaitsWave = (member: RosterEntry): boolean =>
  isIn(member, "queued", "back") || ("why" in member.state && member.state.why === "undo");

/** The members that go on by themselves, and the first wave that needs a person before the others can. */
function goingOn(rollout: Rollout, members: RosterEntry[]): { going: RosterEntry[]; gated?: string } {
  if (isStopped(rollout)) return { going: [] };
  const isBegun = (member: RosterEntry): boolean =>
    isIn(member, ...BEGUN) || (isIn(member, "held") && !member.soak) || (isIn(member, "queued") && !!member.ahead);
  const [going, queued] = [members.filter(isBegun), members.filter((each) => awaitsWave(each) && !isBegun(each))];
  if (rollout.full) return { going: [...going, ...queued] };
  for (const { name, approval } of rollout.unconfirmed ? [] : wavesOf(rollout.spec)) {
    const own = queued.filter(({ wave }) => wave === name);
    const needsApproval = approval && !rollout.approved.includes(name) && own.some((each) => !each.waveApproved);
    if (needsApproval || (rollout.phase === "AwaitingApproval" && rollout.wave === name)) return { going, gated: name };
    going.push(...own);
  }
  return { going };
}

export async function reachOf(ports: ApiPorts, tried: TriedOrder): Promise<Reach> {
  const { opened, order, board, next } = tried;
  const [before, members, moved] = [opened.stored.value, board.members(), board.moves()];
  const decided = await afterNextRound(ports, tried);
  const isEarly = order.verb === "promote" && (order.clusters.length > 0 || order.only !== undefined);
  const passesGate = order.verb === "promote" && !isEarly && (order.full === true || !!before.gates?.length);
  // An order that ends none of the rollout's own waits causes only what it does to single clusters.
  const endsWait = passesGate || isStopped(before);
  const isCaused = ({ cluster }: RosterEntry): boolean => endsWait || moved.has(cluster);
  const { going, gated } = goingOn(decided, members);
  const forward = going.filter(isCaused).map(({ cluster }) => cluster);
  const resumesUndo = order.verb === "resume" && before.pause !== undefined;
  const back = members.filter(
    (member) =>
      isIn(member, ...RETURNING) &&
      !going.includes(member) &&
      (moved.has(member.cluster) || resumesUndo || order.verb === "undo"),
  );
  const waits = ["AwaitingApproval", "Halted", "Paused"].includes(decided.phase);
  const later = gated && endsWait ? `Wave ${gated} then needs approval.` : undefined;
  return {
    forward,
    next: startingNext(next, members),
    isEarly,
    liftsStop: isStopped(before) && !isStopped(next),
    back: back.map(({ cluster }) => cluster),
    thenWaits: waits && order.verb !== "undo" ? `The rollout then still waits. ${decided.waitingFor}` : later,
  };
}
