/**
 * A connection can die in silence, as when a NAT forgets it while an instance sleeps. gRPC would go on using it, and
 * every call would wait out its deadline. So a connection on which a call got no answer is replaced.
 */
import { CODE, codeOf, messageOf } from "./errors.ts";
import { type Lazy, lazy } from "./lazy.ts";

type Call<C> = <T>(work: (client: C) => Promise<T>) => Promise<T>;

export interface Redialling<C> {
  /** For a call that must not be repeated. */
  once: Call<C>;
  /**
   * For a call that may be repeated. The call is tried again, on a new connection, if a connection that used to answer
   * is lost. A new connection that stays silent means an outage, which a second wait would not outlast.
   */
  twice: Call<C>;
  close(): Promise<void>;
}

interface Connection<C> {
  client: Lazy<C>;
  /** The client, once it is open. */
  opened?: C;
  answered: boolean;
  calls: number;
}

const BROKEN_SOCKET = /ECONNRESET|EPIPE|ETIMEDOUT|Connection dropped/;

/** An UNAVAILABLE that the service itself sent is an answer. */
export const isConnectionLost = (error: unknown): boolean =>
  codeOf(error) === CODE.DEADLINE_EXCEEDED ||
  (codeOf(error) === CODE.UNAVAILABLE && BROKEN_SOCKET.test(messageOf(error)));

export function redialling<C extends { close(): Promise<void> }>(open: () => Promise<C>): Redialling<C> {
  const dial = (): Connection<C> => ({ client: lazy(open), answered: false, calls: 0 });
  let current = dial();

  async function callOn<T>(connection: Connection<C>, work: (client: C) => Promise<T>): Promise<T> {
    connection.calls++;
    try {
      const result = await work((connection.opened ??= await connection.client()));
      connection.answered = true;
      return result;
    } catch (error) {
      if (!isConnectionLost(error)) connection.answered = true;
      else if (connection === current) current = dial();
      throw error;
    } finally {
      // A replaced connection may only have been slow, so its other calls run to their end.
      if (--connection.calls === 0 && connection !== current) connection.opened?.close().catch(() => {});
    }
  }

  return {
    once: (work) => callOn(current, work),
    twice(work) {
      const first = current;
      return callOn(first, work).catch((error: unknown) => {
        if (first.answered && isConnectionLost(error)) return callOn(current, work);
        throw error;
      });
    },
    close: async () => current.opened?.close(),
  };
}
