import type { Store } from "../../store/port.ts";
import type { Clients } from "../clients/create.ts";
import { lazy } from "../clients/lazy.ts";

/** The store on Firestore, which loads Firestore's package at its first call. `gker plan` may make no call. */
export function createLazyStore({ firestore }: Clients): Store {
  const load = lazy(() => import("./store.ts"));
  const tried = <T>(times: "once" | "twice", work: (store: Store) => Promise<T>): Promise<T> =>
    firestore[times](async (database) => work((await load()).createFirestoreStore(database)));
  return {
    get: (place) => tried("twice", (store) => store.get(place)),
    list: (what, query) => tried("twice", (store) => store.list(what, query)),
    // If the first try of a conditional commit had landed, a second would report a conflict with it.
    commit: (commit) => tried(commit.expect?.length ? "once" : "twice", (store) => store.commit(commit)),
  };
}
