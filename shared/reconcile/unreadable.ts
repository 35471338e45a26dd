/** What the functions do about a record that is damaged, or of a newer format. */
import { UnreadableRecord } from "../store/envelope.ts";
import type { Log } from "./ports.ts";

export const logLeftAlone = (log: Log, resource: string, { reason, message }: UnreadableRecord): void =>
  log({ severity: "ERROR", action: "ignore", resource, reason, message });

/**
 * An entry point's work ends at an unreadable record. The message is acknowledged, as a repeat would get no further.
 */
export async function untilUnreadable(log: Log, resource: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof UnreadableRecord)) throw error;
    logLeftAlone(log, resource, error);
  }
}
