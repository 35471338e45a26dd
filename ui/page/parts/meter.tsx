import type { JSX } from "preact";

/** A bar that only illustrates the words beside it. */
export const Meter = ({ percent }: { percent: number }): JSX.Element => (
  <span class="meter" aria-hidden="true">
    <span style={{ width: `${percent}%` }} />
  </span>
);
