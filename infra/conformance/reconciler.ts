/** The product's own pass, on a store in memory. */
import { viewCluster } from "../../shared/api/status/view.ts";
import { TIMING } from "../../shared/plan/core/timing.ts";
import { reconcile } from "../../shared/reconcile/pass.ts";
import type { Ports, Queue } from "../../shared/reconcile/ports.ts";
import type { NamedDocument } from "../../shared/spec/document.ts";
import { shortName } from "../../shared/spec/names.ts";
import type { Phase, ResourceStatus } from "../../shared/status/resource-status.ts";
import type { Store } from "../../shared/store/port.ts";
import { commit } from "../../shared/store/records.ts";
import type { Context } from "./direct.ts";
import { SECOND } from "./time.ts";

/** `converge` reads the time of the next pass from the store, as the sweep does, so no message need be delivered. */
const NO_QUEUE: Queue = { publish: async () => {}, schedule: async () => {}, publishSweep: async () => {} };

const UNDER_WAY: Phase[] = ["Progressing", "Deleting"];
const FINISHED: Phase[] = ["Synced", "Deleted"];

const describe = ({ resource, phase, conditions }: ResourceStatus): string =>
  `${shortName(resource)} is ${phase}: ${conditions.find(({ type }) => type === "Synced")?.message}`;

/** Stores the documents and runs passes until none is due. It throws when a resource stalls, with its status. */
export async function converge(context: Context, store: Store, documents: NamedDocument[]): Promise<void> {
  const { cluster, gke, waiter } = context;
  const settings = { timing: TIMING, readOnly: false };
  const ports: Ports = { store, queue: NO_QUEUE, gke, clock: waiter, log: () => {}, settings };
  const writes = documents.map(({ resource, document }) => ({ resource, data: document }));
  await commit(store, { put: writes });
  for (;;) {
    await reconcile(ports, { resource: cluster });
    const { resources, dueAt } = await viewCluster(store, cluster, waiter.now());
    const unfinished = resources.filter(({ phase }) => !FINISHED.includes(phase));
    const stuck = unfinished.filter(({ phase }) => !UNDER_WAY.includes(phase));
    if (stuck.length > 0) throw new Error(stuck.map(describe).join("; "));
    if (unfinished.length === 0 && dueAt === undefined) return;
    const pause = dueAt === undefined ? TIMING.pollMax : Math.max(SECOND, dueAt - waiter.now());
    await waiter.sleep(pause).catch((error: Error) => {
      throw new Error(`${error.message} ${unfinished.map(describe).join("; ")}`.trim());
    });
  }
}
