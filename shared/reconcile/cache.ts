/** Answers of Google's that change slowly, or whose quota is small, shared through the store. */
import type { Lookup } from "../plan/core/input.ts";
import { type Timing, TIMING } from "../plan/core/timing.ts";
import { parse, serialize } from "./envelopes.ts";
import type { Clock, Store } from "./ports.ts";

type Answer<T> = NonNullable<Lookup<T>>;

/** Gives the stored answer if it is younger than `maxAge`. A failure is never stored, since it may be one caller's own. */
export type Cache = <T>(key: string, maxAge: number, ask: () => Promise<Answer<T>>) => Promise<Answer<T>>;

export const NO_CACHE: Cache = (_key, _maxAge, ask) => ask();

/** A store that cannot be read or written, as a viewer's, only costs calls. */
export function cacheIn(store: Store, clock: Clock, timing: Timing = TIMING): Cache {
  const speed = TIMING.driftCheck / timing.driftCheck;
  return async <T>(name: string, maxAge: number, ask: () => Promise<Answer<T>>) => {
    const key = `cache/${name}`;
    const stored = await store.read("inventory", key).catch(() => undefined);
    const known = stored?.format === 1 ? parse<{ at: number; value: T }>(stored) : undefined;
    if (known && Math.abs(clock.now() - known.at) < maxAge / speed) return { value: known.value };
    const answer = await ask();
    if ("value" in answer) {
      const envelope = serialize(key, "CACHE", { at: clock.now(), value: answer.value });
      await store.write("inventory", key, envelope, { expected: stored?.version, last: true }).catch(() => undefined);
    }
    return answer;
  };
}
