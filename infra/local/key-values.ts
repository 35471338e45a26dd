/** An ordered key-value store, in memory or in a file, on which the local store and queue are built. */
export interface KeyValues {
  get(key: string): string | undefined;
  /** Entries whose key starts with `prefix`, in key order. Finish with it before the next change. */
  scan(prefix: string): Iterable<{ key: string; value: string }>;
  /** `value` must be JSON, by which a damaged file is told from a whole one. */
  put(key: string, value: string): void;
  remove(key: string): void;
  /** Runs `action` on the newest state, which nobody else changes under it. */
  read<T>(action: () => T): T;
  /** As `read`, and the action's changes are stored together. */
  write<T>(action: () => T): T;
}

/** Digits that sort as the number does. */
export const sortable = (number: number): string => String(Math.max(0, Math.ceil(number))).padStart(16, "0");

/** A number that was never given before. Call it inside a write. */
export function nextNumber(data: KeyValues): number {
  const number = Number(data.get("counter") ?? 0) + 1;
  data.put("counter", String(number));
  return number;
}
