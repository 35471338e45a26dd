import { DAY } from "../shared/plan/core/timing.ts";
import type { Clock, Log } from "../shared/reconcile/ports.ts";
import { isObject, type JsonObject } from "../shared/spec/json.ts";

/** A Pub/Sub message. A handler acknowledges it by resolving, and asks for it again by throwing. */
export interface Delivery {
  /** Decoded from base64. */
  data: string;
  attributes: Record<string, string>;
  /** Epoch milliseconds. */
  publishedAt?: number;
  /** The id of the subscription that pushed the message. */
  subscription?: string;
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function parseTime(value: unknown): number | undefined {
  const time = typeof value === "string" ? Date.parse(value) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** The first of `times` between 1970 and tomorrow, or else now. An event dated 9999 would top the history for ever. */
export function eventTime(clock: Clock, ...times: (number | undefined)[]): number {
  const now = clock.now();
  return times.find((time) => time !== undefined && time > 0 && time < now + DAY) ?? now;
}

/** An unreadable message is acknowledged, as a redelivery would be no better. Its content may be secret, and is not logged. */
export function logUnreadable(log: Log, expected: string): void {
  log({ severity: "WARNING", action: "ignore", message: `Ignored a message that is not ${expected}` });
}
