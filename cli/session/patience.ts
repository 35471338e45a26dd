/** A command that waits or watches reads the store again after a transient error. A write is never repeated. */
import { CODE, codeOf, messageOf } from "../../shared/api/core/errors.ts";
import { type Args, type Context, EXIT, Failure } from "../io/context.ts";

export const DEFAULT_TIMEOUT = 60 * 60_000;
const RETRY_AFTER = 1000;

const TRANSIENT: number[] = [
  CODE.UNAVAILABLE,
  CODE.DEADLINE_EXCEEDED,
  CODE.ABORTED,
  CODE.INTERNAL,
  CODE.RESOURCE_EXHAUSTED,
];

/** The store was still failing at the timeout, or at Ctrl-C. */
class Unanswered extends Failure {}

export const isTransient = (error: unknown): boolean =>
  error instanceof Unanswered || TRANSIENT.includes(codeOf(error));

/** The context, with connections whose reads go on until `--timeout` or Ctrl-C. A watch has no timeout. */
export function withPatience(context: Context, args: Args): Context {
  const { clock, terminal } = context;
  const deadline = args.watch ? Infinity : clock.now() + (args.timeout ?? DEFAULT_TIMEOUT);
  let interrupt: AbortSignal | undefined;
  let warned = false;

  async function pauseAfter(error: unknown): Promise<void> {
    if (!isTransient(error)) throw error;
    if (interrupt?.aborted)
      throw new Unanswered("Stopped waiting for the store.", [messageOf(error)], EXIT.interrupted);
    if (clock.now() >= deadline)
      throw new Unanswered("Timed out waiting for the store.", [messageOf(error)], EXIT.timedOut);
    if (!warned) terminal.warn(`The store did not answer, and is being asked again: ${messageOf(error)}`);
    warned = true;
    await context.sleep(Math.min(RETRY_AFTER, deadline - clock.now()));
  }

  async function retry<T>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await read();
      } catch (error) {
        await pauseAfter(error);
      }
    }
  }

  return {
    ...context,
    catchInterrupt: () => (interrupt ??= context.catchInterrupt()),
    async connect(installation) {
      const connection = await context.connect(installation);
      const { store } = connection;
      return {
        ...connection,
        store: {
          ...store,
          get: (place) => retry(() => store.get(place)),
          list: (what, query) => retry(() => store.list(what, query)),
        },
      };
    },
  };
}
