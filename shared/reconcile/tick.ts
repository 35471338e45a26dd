import { HOLDBACK_FORMAT } from "./envelopes.ts";
import type { Ports, Store } from "./ports.ts";
import { FLEET_KEY, parseFanOut, serializeFanOut } from "./records.ts";

type TickPorts = Omit<Ports, "gke">;

/** The rest follow a minute later, the longest overdue first. */
const REQUEUES_PER_TICK = 2000;

async function requeueOverdue({ store, queue, clock, settings }: TickPorts): Promise<number> {
  // A timer that is only just due has its task on the way.
  const listDue = (collection: "state" | "rollouts"): ReturnType<Store["listDue"]> =>
    store.listDue(clock.now() - settings.timing.skew, REQUEUES_PER_TICK, collection);
  const overdue = (await Promise.all([listDue("state"), listDue("rollouts")])).flat();
  await Promise.all(overdue.map(({ key, dueAt }) => queue.publish({ resource: key, cause: "timer", dueAt })));
  return overdue.length;
}

async function fanOut({ store, queue, clock, settings }: TickPorts): Promise<number> {
  const { timing, managedProjects, notices } = settings;
  const last = await store.read("sweeps", FLEET_KEY);
  const now = clock.now();
  const { at = 0 } = parseFanOut(last) ?? {};
  // Ticks jitter, and one that comes a moment early must not put the check off by a whole tick.
  const due = now - at >= timing.driftCheck - timing.tick / 2;
  // A project with no specs cannot drift, but its clusters can have findings.
  const others = (notices && managedProjects) ?? [];
  const projects = due ? [...new Set([...(await store.listProjects()), ...others])] : [];
  await Promise.all(projects.map((project) => queue.publishSweep({ project })));
  // Between drift checks the record differs only after a deployment, or while `gker doctor` waits for a tick.
  const record = serializeFanOut({ at: due ? now : at, tick: timing.tick, managedProjects, format: HOLDBACK_FORMAT });
  if (record.body !== last?.body) await store.write("sweeps", FLEET_KEY, record, { expected: last?.version });
  return projects.length;
}

/** The Scheduler's minute: requeues what is overdue, and now and then has every project checked for drift. */
export async function tick(ports: TickPorts): Promise<void> {
  const [requeued, projects] = await Promise.allSettled([requeueOverdue(ports), fanOut(ports)]);
  if (requeued.status === "fulfilled" && projects.status === "fulfilled") {
    const message = `Woke ${requeued.value} overdue clusters, and asked for ${projects.value} drift checks`;
    return ports.log({ severity: "INFO", action: "tick", message });
  }
  // The next tick is this one's retry, so it is acknowledged.
  const reasons = [requeued, projects].flatMap((result) =>
    result.status === "rejected" ? [String(result.reason)] : [],
  );
  ports.log({ severity: "ERROR", action: "tick-failed", message: reasons.join("; ") });
}
