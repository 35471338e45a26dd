import { durationSeconds } from "../../shared/api/core/vocabulary.ts";

/** `90s`, `45m` or `1h30m` in milliseconds. A number needs a unit, unless it is 0. */
export function parseDuration(text: string): number | undefined {
  const seconds = text === "0" ? 0 : durationSeconds(text);
  return seconds && Math.round(seconds * 1000);
}

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** `2026-03-02`, `2026-03-02 10:00` or an RFC 3339 time. With no offset it is UTC, like every time that is printed. */
export function parseTime(text: string): number | undefined {
  const [, day, clock = "00:00", offset = "Z"] = TIME.exec(text.toUpperCase()) ?? [];
  const time = Date.parse(`${day}T${clock}${offset}`);
  if (!day || Number.isNaN(time)) return undefined;
  // `Date` takes February 30 for a day in March.
  return new Date(day).toISOString().startsWith(day) ? time : undefined;
}
