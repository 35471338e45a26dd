const UNIT_SECONDS: Record<string, number> = {
  ns: 1e-9,
  us: 1e-6,
  µs: 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
  d: 86_400,
};
const PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h|d)/g;
/** The longest duration that protobuf can hold, ten thousand years. */
const MAX_SECONDS = 315_576_000_000;

/** The seconds in `90s`, `1.5h` or `1h30m`, as GKE, the kubelet and our flags write them. Each number needs its unit. */
export function durationSeconds(text: string): number | undefined {
  const parts = [...text.slice(0, 100).matchAll(PART)];
  if (text === "" || parts.map(([part]) => part).join("") !== text) return undefined;
  const seconds = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
  return seconds <= MAX_SECONDS ? seconds : undefined;
}

/** An instant to the second, as messages and status show it. */
export const isoTime = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, "Z");

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** A duration in its two largest units, as `4m12s`. */
export function showDuration(milliseconds: number): string {
  const time = Math.max(0, milliseconds);
  const parts = [
    `${Math.floor(time / UNITS.d)}d`,
    `${Math.floor(time / UNITS.h) % 24}h`,
    `${Math.floor(time / UNITS.m) % 60}m`,
    `${Math.floor(time / UNITS.s) % 60}s`,
  ];
  const isSome = (part: string): boolean => !part.startsWith("0");
  const first = parts.findIndex(isSome);
  return first < 0
    ? "0s"
    : parts
        .slice(first, first + 2)
        .filter(isSome)
        .join("");
}
