/** The clusters that get a rollout's next places, once whatever it waits for has come. */
import { groupBy } from "../spec/group-by.ts";
import { concurrencyOf, wavesOf } from "../spec/strategy.ts";
import type { Course } from "../store/schemas/members.ts";
import type { Rollout } from "../store/schemas/rollouts.ts";
import { inState, isIn } from "./member.ts";
import { isOver } from "./record.ts";

/** The member was stopped part of the way or promoted, so it needs only a place, and does not wait for its wave. */
const goesOutOfTurn = (member: Course): boolean =>
  isIn(member, "held") ? !member.soak : isIn(member, "queued") && member.ahead !== undefined;

/** In the order in which `waves.ts` and `undo.ts` offer them places. */
function candidatesOf({ spec, undoneBy, full }: Rollout, members: Course[]): Course[] {
  if (undoneBy !== undefined)
    return inState(members, "returnQueued").toSorted((a, b) => Number(a.soak?.over ?? 0) - Number(b.soak?.over ?? 0));
  const early = members.filter(goesOutOfTurn);
  const queued = inState(members, "queued").filter((member) => !goesOutOfTurn(member));
  const wave = wavesOf(spec).find(({ name }) =>
    members.some((member) => member.wave === name && (isIn(member, "queued") || goesOutOfTurn(member))),
  );
  return [...early, ...queued.filter((member) => full ?? member.wave === wave?.name)];
}

/** At most `maxConcurrent` of each wave. After a halt there are none, since a resume and a skip lead to different ones. */
export function startingNext(rollout: Rollout, members: Course[]): Set<string> {
  if (isOver(rollout) || rollout.phase === "Preparing" || rollout.phase === "Halted") return new Set();
  const [all, candidates] = [members, candidatesOf(rollout, members)].map((some) => groupBy(some, ({ wave }) => wave));
  const next = wavesOf(rollout.spec).flatMap(
    (wave) => candidates?.get(wave.name)?.slice(0, concurrencyOf(wave, all?.get(wave.name)?.length ?? 0)) ?? [],
  );
  return new Set(next.map(({ cluster }) => cluster));
}
