export interface Figure {
  work: string;
  peer?: string;
  ours: string;
  target?: string;
  /** Absent from a figure that has no target. */
  met?: boolean;
  /** A row of the second table: what the work takes on each of its fleets. */
  cells?: string[];
  /** For the chart: both sides in one unit. */
  bars?: { title: string; values: { side: "peer" | "ours"; label: string; value: number; text: string }[] };
}

export const count = (value: number) => Math.round(value).toLocaleString("en-US");
export const duration = (ms: number) =>
  ms < 1000 ? `${count(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;

/** By nearest rank. */
export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

export const median = (values: number[]) => percentile(values, 0.5);

/** One at a time. */
export async function repeat<T>(times: number, measure: (index: number) => Promise<T>) {
  const results: T[] = [];
  while (results.length < times) results.push(await measure(results.length));
  return results;
}

export const barsOf = (title: string, show: (value: number) => string, ...sides: [Side, string, number][]) => ({
  title,
  values: sides.map(([side, label, value]) => ({ side, label, value, text: show(value) })),
});

type Side = "peer" | "ours";
