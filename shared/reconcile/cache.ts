/** Answers of Google's that change slowly, or whose quota is small, shared through the store. */
import type { Kept } from "../plan/core/input.ts";
import { atSpeed, type Timing, TIMING } from "../plan/core/timing.ts";
import type { RecordKind } from "../store/kinds.ts";
import type { Store } from "../store/port.ts";
import { commit, missing, placeOf, put, read, unchanged } from "../store/records.ts";
import type { Cached } from "../store/schemas/inventory.ts";
import type { Clock } from "./ports.ts";

/**
 * Gives the stored answer if it is younger than `maxAge`, and else asks. If that fails, an older answer is given with
 * its time. A failure is never stored, since it may be one caller's own.
 */
export type Cache = <T>(
  kind: RecordKind<Cached<T>>,
  name: string,
  maxAge: number,
  ask: () => Promise<Kept<T>>,
) => Promise<Kept<T>>;

export const NO_CACHE: Cache = (_kind, _name, _maxAge, ask) => ask();

/** `memory` spares a long-lived caller reads of the store, and keeps the answers of a caller that may only read. */
export function cacheIn(
  store: Store,
  clock: Clock,
  timing: Timing = TIMING,
  memory = new Map<string, Cached<unknown>>(),
): Cache {
  return async <T>(kind: RecordKind<Cached<T>>, name: string, maxAge: number, ask: () => Promise<Kept<T>>) => {
    const isFresh = ({ at }: Cached<T>): boolean => Math.abs(clock.now() - at) < atSpeed(maxAge, timing);
    const { key } = placeOf(kind, name);
    const own = memory.get(key) as Cached<T> | undefined;
    if (own && isFresh(own)) return { value: own.value };
    const stored = await read(store, kind, name).catch(() => missing(kind, name));
    const known = own && own.at > (stored.value?.at ?? 0) ? own : stored.value;
    if (known) memory.set(key, known);
    if (known && isFresh(known)) return { value: known.value };
    const answer = await ask();
    if ("error" in answer) return known ? { value: known.value, stale: { at: known.at, error: answer.error } } : answer;
    const fresh = { at: clock.now(), value: answer.value };
    memory.set(key, fresh);
    await commit(store, { expect: [unchanged(stored)], put: [put(kind, name, fresh)] }).catch(() => undefined);
    return answer;
  };
}
