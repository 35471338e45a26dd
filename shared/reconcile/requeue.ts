/** When a message needs no pass, and how the next pass is asked for. */
import { digest } from "../spec/json.ts";
import type { ClusterRecord } from "../store/schemas/cluster.ts";
import { hasSpecs } from "../store/specs.ts";
import type { Ports, WorkMessage } from "./ports.ts";

export interface Delivery extends WorkMessage {
  publishedAt?: number;
}

/** Pub/Sub's clock and ours differ a little. */
const PUBLISH_MARGIN = 1000;

/** The causes that say that a spec or control has changed. Only the inputs tell whether a pass has seen the change. */
export const isAboutInputs = ({ cause }: Delivery): boolean => cause === "spec" || cause === "rollout";

/** Whether the record alone shows that a message needs no pass. */
export async function isRedundant(
  { store, clock }: Ports,
  delivery: Delivery,
  record: ClusterRecord,
): Promise<boolean> {
  const { resource, cause, dueAt, publishedAt } = delivery;
  if (record.leasedUntil !== undefined) return false;
  if (cause === "timer") return record.dueAt === undefined || (record.dueAt !== dueAt && record.dueAt > clock.now());
  if (record.lastPassAt === undefined) return record.dueAt === undefined && !(await hasSpecs(store, resource));
  return !isAboutInputs(delivery) && publishedAt !== undefined && publishedAt + PUBLISH_MARGIN < record.lastPassAt;
}

/** The id comes from the cluster and the time, so that a burst of requeues collapses into one. */
const scheduleOnce = ({ queue }: Ports, message: WorkMessage, time: number): Promise<void> =>
  queue.schedule(message, time, digest([message.resource, time, message.cause, message.dueAt === time]));

/**
 * Another instance has the cluster. Come back at the next boundary that is not too near. A pass takes a moment, so
 * one that has held the lease for long has probably died, and the boundaries are then further apart.
 */
export async function requeueAfterLease(
  ports: Ports,
  { resource, cause }: Delivery,
  leasedUntil?: number,
): Promise<void> {
  const { timing } = ports.settings;
  const heldFor = leasedUntil === undefined ? 0 : ports.clock.now() - (leasedUntil - timing.lease);
  const boundary = timing.boundary * (heldFor > timing.lease / 10 ? 6 : 1);
  const time = Math.ceil((ports.clock.now() + 0.4 * boundary) / boundary) * boundary;
  ports.log({ severity: "DEBUG", action: "defer", resource, message: "Another pass holds the cluster" });
  await scheduleOnce(ports, { resource, cause }, time);
}

/** The `dueAt` to store, given the one that was stored before the pass. */
export function chooseDueAt(
  { clock, settings }: Ports,
  wanted: number | undefined,
  previous: number | undefined,
  delivery: Delivery,
): number | undefined {
  const now = clock.now();
  if (wanted === undefined || wanted <= now) return wanted && now;
  const delivered = delivery.dueAt ?? 0;
  // A timer that is already set and not much earlier will do; otherwise each pass would add one.
  if (
    previous !== undefined &&
    previous > Math.max(now, delivered) &&
    previous <= wanted &&
    wanted - previous < settings.timing.pollMax
  )
    return previous;
  // A task that came early has used up its id, so its time cannot be asked for again.
  return wanted <= delivered ? delivered + settings.timing.boundary : wanted;
}

/** `dueAt` is stored by now, so if this fails the next tick makes up for it. */
export async function requeue(ports: Ports, resource: string, dueAt: number): Promise<void> {
  const message: WorkMessage = { resource, cause: "timer", dueAt };
  const delay = dueAt - ports.clock.now();
  try {
    await (delay > 0 ? scheduleOnce(ports, message, dueAt) : ports.queue.publish(message));
    const when = delay > 0 ? `in ${(delay / 1000).toFixed(1)} s` : "at once";
    ports.log({ severity: "DEBUG", action: "republish", resource, message: `Next pass ${when}` });
  } catch (error) {
    ports.log({
      severity: "WARNING",
      action: "republish",
      resource,
      message: `The next tick will wake it: ${String(error)}`,
    });
  }
}
