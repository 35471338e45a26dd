/** Sends a probe along each path, waits for them, and names the link at which one stopped. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { TIMING } from "../../plan/core/timing.ts";
import { CODE, messageOf } from "../../reconcile/errors.ts";
import { probeName, readProbes } from "../../reconcile/probes.ts";
import { inParallel } from "../../spec/parallel.ts";
import { FAN_OUT, FLEET_KEY, PROBE } from "../../store/kinds.ts";
import type { Store } from "../../store/port.ts";
import { commit, put, readValue, remove } from "../../store/records.ts";
import type { ProbeRecord } from "../../store/schemas/sweeps.ts";
import { update } from "../../store/update.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Check, type DoctorOptions, failed, type Finding, ok, unknown, type Wording } from "./finding.ts";
import { type Link, PATHS, type Probe, SCHEDULER_LINK, WORK_LINK } from "./paths.ts";
import { workloadsFindings } from "./workloads.ts";

/** What was seen when the wait ended. */
interface Answers {
  records: Map<string, ProbeRecord>;
  ticked: boolean;
}

/** A probe, with the finding if it could not even be sent. */
type Sent = Probe & { unsent?: Finding };

const POLL = 500;

/** Only a missing topic shows a broken link. Any other error is about the caller's own access. */
function unsent(probe: Probe, error: unknown, wording: Wording): Finding {
  const message = `The probe could not be sent: ${messageOf(error)}`;
  const missing = probe.path !== "sink" && error instanceof Error && "code" in error && error.code === CODE.NOT_FOUND;
  return (missing ? failed : unknown)(message, wording.access(error));
}

async function send(ports: ApiPorts, probe: Probe, until: number): Promise<void> {
  const { name, path, project } = probe;
  await commit(ports.store, { put: [put(PROBE, name, { path, project, until })] });
  await PATHS[path].send(ports, probe);
}

async function watch(store: Store, probes: Sent[], { timeout, interrupt }: DoctorOptions): Promise<Answers> {
  const expiry = AbortSignal.timeout(timeout);
  for (let ticked = false; ; await sleep(POLL)) {
    if (interrupt?.aborted) throw new Error("Interrupted");
    const last = expiry.aborted;
    const records = await readProbes(store);
    ticked ||= !(await readValue(store, FAN_OUT, FLEET_KEY)).awaited;
    const isOver = ({ name, unsent }: Sent): unknown =>
      unsent ?? records.get(name)?.arrived ?? records.get(name)?.error;
    if (last || (ticked && probes.every(isOver))) return { records, ticked };
  }
}

/** Removes these probes' records, and all that an interrupted run has left. */
async function cleanUp({ store, clock }: ApiPorts, probes: Probe[]): Promise<void> {
  const ours = new Set(probes.map(({ name }) => name));
  const over = [...(await readProbes(store))].filter(([name, { until }]) => ours.has(name) || until < clock.now());
  await inParallel(over, ([name, { path }]) =>
    commit(store, { put: [remove(PROBE, name), ...(path === "trigger" ? [{ resource: name }] : [])] }),
  );
}

function judge(
  probes: Sent[],
  { records, ticked }: Answers,
  waited: { timeout: number; tick: number },
  wording: Wording,
): Check[] {
  const broken = ({ name, remedy }: Link, why = `no answer in ${wording.duration(waited.timeout)}`): Finding =>
    failed(`Broken at ${name}: ${why}.`, wording.restart(remedy));
  const hiddenBy = ({ name }: Link): Finding => unknown(`It cannot be checked until ${name} works.`);
  const reconcileAnswers = probes.some(({ name }) => records.get(name)?.arrived);

  function judgeProbe({ name, path, unsent }: Sent): Finding {
    const { received, error, arrived } = records.get(name) ?? {};
    const [first, second] = PATHS[path].links;
    if (arrived) return ok("The probe reached reconcile.");
    if (unsent) return unsent;
    if (error !== undefined) return broken(second, error);
    if (!received && path !== "tasks") return broken(first);
    if (!reconcileAnswers && path !== "reconcile") return hiddenBy(WORK_LINK);
    return broken(received ? second : first);
  }

  function judgeScheduler(): Finding {
    if (ticked) return ok("A tick reached the sweep.");
    if (!probes.some(({ name, path }) => path === "sweep" && records.get(name)?.received))
      return hiddenBy(PATHS.sweep.links[0]);
    if (waited.timeout >= 1.5 * waited.tick) return broken(SCHEDULER_LINK);
    return unknown("No tick came, but the wait was too short to be sure of one.", "Give a longer --timeout.");
  }

  return [
    ...probes
      .filter(({ path }) => path !== "workloads")
      .map((probe) => ({
        check: `probe ${probe.path}${probe.project ? ` ${probe.project}` : ""}`,
        ...judgeProbe(probe),
      })),
    ...(probes.some(({ project }) => project) ? [] : [{ check: "probe sink", ...unknown("No project has specs.") }]),
    { check: "probe scheduler", ...judgeScheduler() },
    ...probes
      .filter(({ path }) => path === "workloads")
      .flatMap(({ name, project, unsent }) =>
        (unsent ? [unsent] : workloadsFindings(records.get(name) ?? {})).map((each) => ({
          check: `workloads ${project}`,
          ...each,
        })),
      ),
  ];
}

export async function probePaths(
  ports: ApiPorts,
  projectsWithSpecs: string[],
  options: DoctorOptions,
): Promise<Check[]> {
  const { timeout, wording } = options;
  const { store, clock } = ports;
  // The Scheduler cannot be asked to tick, so its next tick is asked to clear a mark.
  const marked = await update(store, FAN_OUT, FLEET_KEY, (fanOut) => ({ ...fanOut, awaited: true }));
  const { tick = TIMING.tick, managedProjects = projectsWithSpecs } = marked ?? {};

  const probes: Probe[] = [
    ...(["reconcile", "trigger", "tasks", "sweep"] as const).map((path) => ({ path })),
    ...managedProjects.map((project) => ({ path: "sink" as const, project })),
    ...projectsWithSpecs
      .filter((project) => managedProjects.includes(project))
      .map((project) => ({ path: "workloads" as const, project })),
  ].map((probe) => ({ ...probe, name: probeName(randomUUID()) }));
  // The margin covers the time to send, and another machine's clock.
  const until = clock.now() + timeout + TIMING.driftCheck;
  try {
    const sent = await inParallel(probes, (probe) =>
      send(ports, probe, until).then(
        (): Sent => probe,
        (error: unknown): Sent => ({ ...probe, unsent: unsent(probe, error, wording) }),
      ),
    );
    return judge(sent, await watch(store, sent, options), { timeout, tick }, wording);
  } finally {
    await cleanUp(ports, probes);
  }
}
