const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Every timer of the reconciler, in milliseconds. */
export const TIMING = {
  /** Longer than a function may run, so that a live instance never loses its lease. */
  lease: 150 * SECOND,
  readDeadline: 15 * SECOND,
  writeDeadline: 20 * SECOND,
  /** How long GKE's reads may lag its writes. */
  settle: 30 * SECOND,
  /** How far apart the clocks of two instances, or ours and Google's, may be. */
  skew: 5 * SECOND,
  /** Messages that found the lease held meet at multiples of this. */
  boundary: 5 * SECOND,
  pollMin: 10 * SECOND,
  pollMax: MINUTE,
  retryMin: 5 * SECOND,
  retryMax: 10 * MINUTE,
  throttledMin: MINUTE,
  /** The minute by which GKE counts a project's writes. */
  quotaPeriod: MINUTE,
  /** How far a project's writes may run ahead of their pace, and the longest wait for a turn. */
  paceLead: 10 * SECOND,
  paceMax: HOUR,
  slowRetryMin: 5 * MINUTE,
  slowRetryMax: HOUR,
  stopMin: HOUR,
  stopMax: DAY,
  tick: MINUTE,
  driftCheck: 10 * MINUTE,
};

export type Timing = typeof TIMING;

/** How long something takes in a simulation that runs `speed` times faster. */
export const shortened = (time: number, speed: number): number => Math.ceil(time / speed);

/** Timers for a simulation that runs `speed` times faster. Calls take real time, so they and the lease keep a floor. */
export function timingAtSpeed(speed: number): Timing {
  const scaled = { ...TIMING };
  for (const name of Object.keys(scaled) as (keyof Timing)[]) scaled[name] = shortened(TIMING[name], speed);
  return {
    ...scaled,
    lease: Math.max(scaled.lease, 8 * SECOND),
    readDeadline: TIMING.readDeadline,
    writeDeadline: Math.max(scaled.writeDeadline, 3 * SECOND),
  };
}

/** Any other length of time, shortened as `gker dev --speed` shortens these timers. */
export const atSpeed = (time: number, timing: Timing): number => shortened(time, TIMING.stopMax / timing.stopMax);

/** The time between drift checks in a deployment whose sweep reports this time between ticks. */
export const driftCheckAt = (tick: number): number => shortened(TIMING.driftCheck, TIMING.tick / tick);
