/**
 * Firestore's client, with every call bounded. Left alone, `doc.set()` and `batch.commit()` retry for ten minutes
 * whatever the settings say, so a write could land long after its pass has ended. The commit of a transaction obeys
 * `clientConfig`, so every write goes through one. Reads are tried up to five times, and are abandoned at a deadline.
 */
import { Firestore, type Settings, type Transaction } from "@google-cloud/firestore";
import { CODE, codedError, codeOf, withDeadline } from "./errors.ts";

export interface Database {
  /** For references and queries. Run each of them inside `read`, also in a transaction. */
  firestore: Firestore;
  /** `projects/P/databases/D/documents`. */
  root: string;
  /** Runs one read, and abandons it at the deadline. */
  read: <T>(work: () => Promise<T>) => Promise<T>;
  /** Sends the writes in one commit, once. */
  write(writes: Writes): Promise<void>;
  /**
   * The same, in the transaction in which `check` read. False when `check` refuses, when a precondition of a write
   * fails, or when a rival transaction wins.
   */
  writeIf(writes: Writes, check?: (transaction: Transaction) => Promise<boolean>): Promise<boolean>;
  close(): Promise<void>;
}

type Writes = (transaction: Transaction) => void;

export type DatabaseSettings = Settings & { projectId: string; databaseId: string };

const DEADLINE = 20_000;
const METHODS = ["BatchGetDocuments", "RunQuery", "ListDocuments", "Commit", "Rollback"];
const FAILED_CONDITION: number[] = [CODE.ALREADY_EXISTS, CODE.FAILED_PRECONDITION, CODE.NOT_FOUND];

function withoutRetries(deadline: number): Settings {
  const methods = METHODS.map((method) => [method, { timeout_millis: deadline, retry_codes_name: "none" }]);
  const service = { retry_codes: { none: [] }, methods: Object.fromEntries(methods) };
  return {
    clientConfig: { interfaces: { "google.firestore.v1.Firestore": service } },
    // Without this, reads ignore `clientConfig`, and each of their five tries is itself repeated twice.
    gaxServerStreamingRetries: true,
  };
}

/** The library prefers FIRESTORE_EMULATOR_HOST to its settings, but `gker dev` starts an emulator of its own. */
function createClient(settings: Settings): Firestore {
  const { FIRESTORE_EMULATOR_HOST } = process.env;
  delete process.env.FIRESTORE_EMULATOR_HOST;
  try {
    return new Firestore({ ...settings, useBigInt: true, preferRest: false });
  } finally {
    if (FIRESTORE_EMULATOR_HOST !== undefined) Object.assign(process.env, { FIRESTORE_EMULATOR_HOST });
  }
}

export function openDatabase(settings: DatabaseSettings, deadline = DEADLINE): Database {
  const firestore = createClient({ ...settings, ...withoutRetries(deadline) });
  /** Includes the calls that were abandoned at their deadline. */
  const running = new Set<Promise<unknown>>();
  let closed = false;

  async function start<T>(work: () => Promise<T>): Promise<T> {
    if (closed) throw new Error("The Firestore client is closed");
    const call = work().finally(() => running.delete(call));
    running.add(call);
    return call;
  }

  /**
   * The library reports that a transaction's body failed only once the body's first read has ended, which is too late
   * if that read was abandoned at its deadline.
   */
  function transact(body: (transaction: Transaction) => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      const attempt = (transaction: Transaction): Promise<void> =>
        body(transaction).catch((error: unknown) => {
          if (codeOf(error) === CODE.DEADLINE_EXCEEDED) reject(error);
          throw error;
        });
      start(() => firestore.runTransaction(attempt, { maxAttempts: 1 })).then(resolve, reject);
    });
  }

  return {
    firestore,
    root: `projects/${settings.projectId}/databases/${settings.databaseId}/documents`,
    read: (work) => withDeadline(start(work), deadline),
    write: (writes) => transact(async (transaction) => writes(transaction)),

    async writeIf(writes, check) {
      let checked = false;
      try {
        await transact(async (transaction) => {
          if (check && !(await check(transaction))) throw codedError(CODE.ABORTED, "The check failed");
          checked = true;
          writes(transaction);
        });
        return true;
      } catch (error) {
        // NOT_FOUND from the check's reads is no conflict: it means that the database does not exist.
        if (codeOf(error) === CODE.ABORTED || (checked && FAILED_CONDITION.includes(codeOf(error)))) return false;
        throw error;
      }
    },

    async close() {
      closed = true;
      if (running.size === 0) return firestore.terminate();
      // A read that tries again on a terminated client is an unhandled rejection, so the client outlasts its reads.
      void Promise.allSettled(running).then(() => firestore.terminate());
    },
  };
}
