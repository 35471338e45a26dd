/** Firestore's listeners cost one read for each document at the start, and then one for each change. */
import type { Query } from "@google-cloud/firestore";
import type { Watch } from "../../store/port.ts";
import { withDeadline } from "../clients/errors.ts";
import type { Database } from "../clients/firestore.ts";
import { COLLECTION_IDS, keyOf } from "./documents.ts";
import { queryFor } from "./store.ts";

const START_DEADLINE = 60_000;

/**
 * Specs are not watched: a write of one causes a pass, which writes the cluster's state. Closing the watch closes
 * `database`.
 */
export async function watchFirestore(database: Database): Promise<Watch> {
  const { firestore } = database;
  const keys = new Set<string>();
  const stops: (() => void)[] = [];
  let isLost = false;

  /** The library reconnects by itself, and calls the error handler only once it has given up. */
  function listen(query: Query): Promise<void> {
    let hasBegun = false;
    return new Promise((resolve, reject) => {
      const stop = query.onSnapshot(
        (snapshot) => {
          if (hasBegun) for (const { doc } of snapshot.docChanges()) keys.add(keyOf(doc));
          hasBegun = true;
          resolve();
        },
        (error) => {
          isLost = true;
          reject(error);
        },
      );
      stops.push(stop);
    });
  }

  function close(): Promise<void> {
    for (const stop of stops.splice(0)) stop();
    return database.close();
  }

  const queries = [
    firestore.collection(COLLECTION_IDS.state),
    firestore.collection(COLLECTION_IDS.controls),
    // A rollout has a `dueAt` until it is over.
    queryFor(database, { collection: "rollouts", dueBy: Number.MAX_SAFE_INTEGER }),
  ];
  try {
    await withDeadline(Promise.all(queries.map(listen)), START_DEADLINE);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    changes() {
      const changed = [...keys];
      keys.clear();
      return isLost ? "lost" : changed;
    },
    close,
  };
}
