/** Steering a rollout. Once `pause` or `undo` has returned, no further step of the change starts. */
import { goesWithState, mainChanges, type PathChange, pathKey, showChange } from "../../plan/core/hold.ts";
import { tiedTo, writtenWith } from "../../plan/core/reach.ts";
import { isIn, isSkipped } from "../../rollout/member.ts";
import { rolloutEntry, rolloutResource, showOrder } from "../../rollout/history.ts";
import { commitMoves, type Opened } from "../../rollout/move.ts";
import { afterOrder, canSkip, isAllowed, type Order, type RolloutVerb } from "../../rollout/orders.ts";
import { readRoster } from "../../rollout/roster.ts";
import { type Board, createBoard } from "../../rollout/round.ts";
import type { RolloutView } from "../../rollout/view-types.ts";
import { countOf, phaseOf } from "../../rollout/view.ts";
import { isOpen } from "../../rollout/waves.ts";
import { clip } from "../../spec/json.ts";
import { strategyResource } from "../../spec/strategy.ts";
import { readMembers, readRollout } from "../../store/rollouts.ts";
import type { Course, Member } from "../../store/schemas/members.ts";
import type { Rollout } from "../../store/schemas/rollouts.ts";
import { CONFLICT, retryOnConflict } from "../../store/update.ts";
import { deciding } from "../history/decisions.ts";
import { resolveNames } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, type Refusal, refuse, type Result } from "../core/result.ts";
import { isInScope, type Scope } from "../status/select.ts";
import { chooseRollout, readView } from "./read.ts";

export interface Steering extends Scope {
  verb: RolloutVerb;
  id?: string;
  /** Short or full names. */
  clusters?: string[];
  /** Paths as `rollout status` prints them, with or without their pool and `spec.`. */
  only?: string[];
  full?: boolean;
  approve?: boolean;
  versions?: boolean;
  /** Where the rollout stood when the person saw it. By default, where this call finds the rollout. */
  shown?: Pick<Rollout, "phase" | "wave">;
}

/** Whether a change is at or below a path that a person gave. */
function isAt(given: string, change: PathChange): boolean {
  const [, pool, path = ""] = /^(?:([-a-z0-9]+): ?)?(.*)$/s.exec(given.trim()) ?? [];
  const names = [
    change.path.join("."),
    showChange({ ...change, pool: undefined }),
    showChange(change).replace(/^\S+: /, ""),
  ];
  return (pool === undefined || pool === change.pool) && names.some((name) => `${name}.`.startsWith(`${path}.`));
}

/** The changes at these paths, with those that cannot be written apart from them. */
function chosenOf({ changes }: Member, only: string[]): PathChange[] {
  const named = changes.filter((change) => only.some((given) => isAt(given, change)));
  const [tied, isImplied] = [new Set(tiedTo(named, changes, writtenWith)), goesWithState(named)];
  return changes.filter((change) => tied.has(change) || isImplied(change));
}

function onlyOf(members: Member[], only: string[]): Result<Order["only"]> {
  const all = members.flatMap(({ changes }) => changes);
  const path = only.find((given) => !all.some((change) => isAt(given, change)));
  if (path !== undefined) {
    const paths = members.flatMap(({ changes }) => mainChanges(changes).map(showChange));
    return refuse({ kind: "pathNotInRollout", path, paths: [...new Set(paths)] });
  }
  const chosen = members
    .map((member) => ({ member, keys: chosenOf(member, only).map(pathKey) }))
    .filter(({ keys }) => keys.length > 0);
  return ok({
    paths: [...new Set(chosen.flatMap(({ keys }) => keys))],
    byCluster: new Map(
      chosen.map(({ member, keys }) => [member.cluster, keys.length < member.changes.length ? keys : undefined]),
    ),
  });
}

/** Whether the verb can name a cluster. One that is where the verb would put it already is no error. */
const FITS: Partial<Record<RolloutVerb, (member: Course) => boolean>> = {
  promote: isOpen,
  resume: (member) => !isIn(member, "gone"),
  skip: (member) => canSkip(member) || isSkipped(member),
};

async function orderOf(
  ports: ApiPorts,
  by: string,
  steering: Steering,
  rollout: Rollout,
  members: Course[],
): Promise<Result<Order>> {
  const { verb, clusters: names = [], only, full, approve, versions } = steering;
  const known = members.map(({ cluster }) => cluster).filter((cluster) => isInScope(cluster, steering));
  const clusters = resolveNames(names, known, "rollout");
  if (!clusters.ok) return clusters;
  const named = members.filter(({ cluster }) => clusters.value.includes(cluster));
  const unfit = named.find((member) => !FITS[verb]?.(member));
  if (unfit)
    return refuse({ kind: "wrongClusterPhase", cluster: unfit.cluster, verb, phase: phaseOf(unfit) ?? "Superseded" });
  const isNamed = ({ cluster }: Member): boolean => named.length === 0 || clusters.value.includes(cluster);
  const paths = only ? onlyOf((await readMembers(ports.store, rollout)).filter(isNamed), only) : ok(undefined);
  if (!paths.ok) return paths;
  return ok({
    verb,
    by: clip(by, 200),
    now: ports.clock.now(),
    clusters: clusters.value,
    only: paths.value,
    full,
    approve,
    versions,
  });
}

/** A plain promotion is for the wave that the person saw, and not for one that the rollout has come to since. */
function refusalOf(
  rollout: Rollout,
  members: Course[],
  steering: Steering,
  shown: Pick<Rollout, "phase" | "wave">,
): Refusal | undefined {
  const { verb, clusters = [], only, full, approve, versions } = steering;
  const { id, phase, wave } = rollout;
  const hasMoved =
    verb === "promote" && !(clusters.length > 0 || only || full) && (phase !== shown.phase || wave !== shown.wave);
  const order = { verb, clusters, full: full === true || only !== undefined, approve, versions };
  return hasMoved || !isAllowed(rollout, members, order) ? { kind: "wrongRolloutPhase", id, verb, phase } : undefined;
}

/** An order that is allowed, tried on a board and not yet stored. */
export interface TriedOrder {
  opened: Opened;
  order: Order;
  board: Board;
  /** The rollout after the order. It is the same object if there is nothing to do. */
  next: Rollout;
}

export async function tryOrder(
  ports: ApiPorts,
  actor: string,
  steering: Steering,
  chosen: Rollout,
): Promise<Result<TriedOrder>> {
  const stored = await readRollout(ports.store, chosen);
  if (!stored) return refuse({ kind: "unknownRollout", id: chosen.id });
  const roster = await readRoster(ports.store, stored.value);
  const board = createBoard(roster.pages.flat());
  const refusal = refusalOf(stored.value, board.members(), steering, steering.shown ?? chosen);
  const order = refusal ? refuse(refusal) : await orderOf(ports, actor, steering, stored.value, board.members());
  if (!order.ok) return order;
  const next = afterOrder(board, stored.value, order.value);
  return ok({ opened: { stored, roster }, order: order.value, board, next });
}

export async function steerRollout(given: ApiPorts, actor: string, steering: Steering): Promise<Result<RolloutView>> {
  const { queue, clock } = given;
  const chosen = await chooseRollout(given, steering);
  if (!chosen.ok) return chosen;
  const [{ verb }, found] = [steering, chosen.value];
  let signed: ApiPorts | undefined;
  async function attempt(): Promise<Result<Rollout> | typeof CONFLICT> {
    const tried = await tryOrder(given, actor, steering, found);
    if (!tried.ok) return tried;
    const { opened, order, board, next } = tried.value;
    const before = opened.stored.value;
    if (next === before) return ok(next);
    const what = showOrder(before, order);
    const resources = [rolloutResource(found.id)];
    // A second attempt goes on with the decision that the first may have stored.
    const ports = (signed ??= deciding(given, { verb: `rollout ${verb}`, by: actor, what, resources }));
    const rollout = { ...next, count: countOf(board.members()), dueAt: clock.now(), expiresAt: undefined };
    // Where the members take several commits, a stop is on record with the first, and anything else with the last.
    const meanwhile = verb === "pause" || verb === "undo" ? rollout : before;
    const put = [rolloutEntry(rollout, { ...ports.signature, at: order.now, message: what })];
    const done = await commitMoves(ports, opened, { rollout, meanwhile, moves: board.moves(), put });
    if (done?.unreadable) throw done.unreadable;
    return done ? ok(rollout) : CONFLICT;
  }
  const steered = await retryOnConflict(`the rollout ${found.id}`, attempt);
  if (!steered.ok) return steered;
  await queue.publish({ resource: strategyResource(steered.value.strategy) });
  return ok(await readView(given, steered.value));
}
