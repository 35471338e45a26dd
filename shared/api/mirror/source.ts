/** What a mirror of the fleet reads from. */
import type { Clock, Queue } from "../../reconcile/ports.ts";
import type { Store, Watch } from "../../store/port.ts";
import type { ReadOnlyGke } from "../core/ports.ts";

export interface Source {
  store: Store;
  queue: Queue;
  watch: () => Promise<Watch>;
  /** The projects in which a local stack has clusters, with or without specs. */
  simulatedProjects?: () => Promise<string[]>;
  close(): Promise<void>;
}

export interface MirrorPorts {
  /** Called again after a failure, so that renewed credentials are picked up. */
  connect: () => Promise<Source>;
  withGke: <T>(work: (gke: ReadOnlyGke) => Promise<T>) => Promise<T>;
  clock: Clock;
}
