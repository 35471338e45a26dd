export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export interface Time {
  /** Epoch milliseconds. */
  now(): number;
  /** Resolves early when `signal` aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

/** Waits that throw once the deadline has passed or the run is interrupted. */
export interface Waiter {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  /** Asks until there is an answer, at first often and then every 15 seconds. */
  poll<T>(ask: () => Promise<T | undefined>): Promise<T>;
}

export function createWaiter(time: Time, deadline: number, signal?: AbortSignal): Waiter {
  async function sleep(milliseconds: number): Promise<void> {
    await time.sleep(Math.max(0, Math.min(milliseconds, deadline - time.now())), signal);
    if (signal?.aborted) throw new Error("It was interrupted.");
    if (time.now() >= deadline) throw new Error("It timed out.");
  }

  async function poll<T>(ask: () => Promise<T | undefined>): Promise<T> {
    for (let pause = SECOND / 4; ; pause = Math.min(4 * pause, 15 * SECOND)) {
      const answer = await ask();
      if (answer !== undefined) return answer;
      await sleep(pause);
    }
  }

  return { now: () => time.now(), sleep, poll };
}
