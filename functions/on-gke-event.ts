import { recordBulletin } from "../shared/fleet/inventory/bulletins.ts";
import type { PendingWrite } from "../shared/plan/core/controller-state.ts";
import { recordEviction } from "../shared/rollout/checks/evictions.ts";
import { putHistory } from "../shared/reconcile/history.ts";
import type { Ports } from "../shared/reconcile/ports.ts";
import { relayProbe } from "../shared/reconcile/probes.ts";
import { untilUnreadable } from "../shared/reconcile/unreadable.ts";
import { clip } from "../shared/spec/json.ts";
import { clusterOf } from "../shared/spec/names.ts";
import { redactText } from "../shared/spec/secrets.ts";
import { strategyResource } from "../shared/spec/strategy.ts";
import { CONTROLS, STATE } from "../shared/store/kinds.ts";
import type { Store } from "../shared/store/port.ts";
import { commit, readValue, tryRead } from "../shared/store/records.ts";
import type { Eviction } from "../shared/store/schemas/rollouts.ts";
import { hasSpecs, readSpecs } from "../shared/store/specs.ts";
import { type Delivery, eventTime } from "./delivery.ts";
import { type GkeEvent, type ProjectIdOf, readGkeEvent, type Report } from "./gke-events.ts";

export type GkeEventPorts = Pick<Ports, "store" | "queue" | "clock" | "log"> & { projectIdOf?: ProjectIdOf };

/** The eviction is recorded first, so that the rollouts that are woken find it. A repeated message wakes them again. */
async function reportEviction({ store, queue }: GkeEventPorts, cluster: string, eviction: Eviction): Promise<void> {
  await recordEviction(store, cluster, eviction);
  const controls = await readValue(store, CONTROLS, cluster);
  const strategies = new Set(
    controls.holds?.flatMap(({ strategy, admission }) => (admission.kind === "done" ? [] : strategy)),
  );
  for (const name of strategies) await queue.publish({ resource: strategyResource(name) });
}

/** The write of ours whose start or success a report only repeats. The pass already puts both events in the history. */
async function echoedWrite(
  store: Store,
  cluster: string,
  { only, operation }: Report,
): Promise<PendingWrite | undefined> {
  if (!only || !operation) return undefined;
  const { value } = await tryRead(store, STATE, cluster);
  return value?.state.writes.find((write) => write.operation === operation && !write.guessed);
}

async function takeReport(
  ports: GkeEventPorts,
  event: Extract<GkeEvent, { type: "report" }>,
  delivery: Delivery,
): Promise<void> {
  const { store, queue, clock, log } = ports;
  const { resource } = event;
  const { requeues, at, only, ...entry } = event.report;
  const cluster = clusterOf(resource);
  const echoed = await echoedWrite(store, cluster, event.report);
  if (echoed) {
    if (only === "succeeded") await queue.publish({ resource: cluster, cause: "gke" });
    return log({ severity: "DEBUG", action: "event", resource, operation: entry.operation, message: entry.message });
  }
  // The inventory also lists clusters that have no specs.
  if (event.bulletin) await recordBulletin(store, cluster, event.bulletin);
  if (!(await hasSpecs(store, cluster))) {
    return log({
      severity: "DEBUG",
      action: "ignore",
      resource,
      message: "Ignored an event: the cluster has no specs",
    });
  }
  if (event.eviction) {
    const evictedAt = eventTime(clock, event.eviction.at, delivery.publishedAt);
    await reportEviction(ports, cluster, { at: evictedAt, message: entry.message });
  }
  if (requeues) await queue.publish({ resource: cluster, cause: "gke" });
  const specs = /\bfailed: /.test(entry.message) ? await readSpecs(store, cluster) : [];
  const message = redactText(
    entry.message,
    specs.map(({ data }) => data),
  );
  const recorded = putHistory({ ...entry, message, resource, at: eventTime(clock, at, delivery.publishedAt) });
  await commit(store, { put: [recorded] });
  log({ severity: "INFO", action: "event", resource, operation: entry.operation, message: clip(message, 2000) });
}

export async function handleGkeEvent(ports: GkeEventPorts, delivery: Delivery): Promise<void> {
  const { log, projectIdOf = () => undefined } = ports;
  const event = readGkeEvent(delivery, projectIdOf);
  if (event.type === "ignored") {
    return log({
      severity: event.routine ? "DEBUG" : "WARNING",
      action: "ignore",
      message: `Ignored an event: ${event.why}`,
    });
  }
  await untilUnreadable(log, event.type === "probe" ? event.name : event.resource, () =>
    event.type === "probe" ? relayProbe(ports, event.name) : takeReport(ports, event, delivery),
  );
}
