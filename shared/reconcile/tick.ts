import { sameJson } from "../spec/json.ts";
import { FAN_OUT, FLEET_KEY, ROLLOUT, STATE } from "../store/kinds.ts";
import { commit, put, read, unchanged } from "../store/records.ts";
import { listProjects } from "../store/specs.ts";
import type { Ports } from "./ports.ts";

type TickPorts = Omit<Ports, "gke">;

/** A tick requeues at most this many, the longest overdue first. The rest follow a minute later. */
const REQUEUES_PER_TICK = 2000;

async function requeueOverdue({ store, queue, clock, settings }: TickPorts): Promise<number> {
  // A timer that is only just due has its task on the way.
  const range = { dueBy: clock.now() - settings.timing.skew, limit: REQUEUES_PER_TICK };
  const lists = [STATE, ROLLOUT].map(({ collection }) => store.list("keys", { collection, ...range }));
  const overdue = (await Promise.all(lists)).flat();
  await Promise.all(overdue.map(({ key, dueAt }) => queue.publish({ resource: key, cause: "timer", dueAt })));
  return overdue.length;
}

async function fanOut({ store, queue, clock, settings }: TickPorts): Promise<number> {
  const { timing, managedProjects, notices } = settings;
  const last = await read(store, FAN_OUT, FLEET_KEY);
  const now = clock.now();
  const { at = 0 } = last.value;
  // Ticks jitter, and one that comes a moment early must not put the check off by a whole tick.
  const due = now - at >= timing.driftCheck - timing.tick / 2;
  // A project with no specs cannot drift, but its clusters can have findings.
  const others = (notices && managedProjects) ?? [];
  const projects = due ? [...new Set([...(await listProjects(store)), ...others])] : [];
  await Promise.all(projects.map((project) => queue.publishSweep({ project })));
  // Between drift checks the record differs only after a deployment, or while `gker doctor` waits for a tick.
  const record = { at: due ? now : at, tick: timing.tick, managedProjects };
  if (!sameJson(record, last.value))
    await commit(store, { expect: [unchanged(last)], put: [put(FAN_OUT, FLEET_KEY, record)] });
  return projects.length;
}

/** The Scheduler's minute: requeues what is overdue, and now and then has every project checked for drift. */
export async function tick(ports: TickPorts): Promise<void> {
  const [requeued, projects] = await Promise.allSettled([requeueOverdue(ports), fanOut(ports)]);
  if (requeued.status === "fulfilled" && projects.status === "fulfilled") {
    const message = `Woke ${requeued.value} overdue clusters, and asked for ${projects.value} drift checks`;
    return ports.log({ severity: "INFO", action: "tick", message });
  }
  // The next tick retries this work, so this tick's message is acknowledged.
  const reasons = [requeued, projects].flatMap((result) =>
    result.status === "rejected" ? [String(result.reason)] : [],
  );
  ports.log({ severity: "ERROR", action: "tick-failed", message: reasons.join("; ") });
}
