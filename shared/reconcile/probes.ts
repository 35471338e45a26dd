/**
 * A probe of `gker doctor` is a name that no cluster can have. It travels as a resource's name would, and each
 * function that meets it notes that in the probe's record. Only the probe of workloads reads specs and clusters.
 */
import { digest } from "../spec/json.ts";
import { PROBE } from "../store/kinds.ts";
import type { Store } from "../store/port.ts";
import { tryReadAll } from "../store/records.ts";
import type { ProbeRecord } from "../store/schemas/sweeps.ts";
import { update } from "../store/update.ts";
import { messageOf } from "./errors.ts";
import type { Ports, WorkMessage } from "./ports.ts";
import { probeWorkloads } from "./workloads-probe.ts";

/** No project's id has an underscore. */
export const PROBE_PROJECT = "_doctor";
/** The log that the module's sinks forward besides GKE's. */
export const PROBE_LOG = "gker-probe";

const PREFIX = `projects/${PROBE_PROJECT}/probes/`;

export const probeName = (id: string): string => `${PREFIX}${id}`;
export const isProbe = (name: string): boolean =>
  name.startsWith(PREFIX) && /^[-\w]{1,64}$/.test(name.slice(PREFIX.length));

type ProbePorts = Pick<Ports, "store" | "queue" | "clock">;

export async function readProbes(store: Store): Promise<Map<string, ProbeRecord>> {
  const found = await tryReadAll(store, PROBE, PREFIX);
  return new Map(found.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
}

/** Adds to a probe's record, and gives the result. A missing record is not created, so a late probe leaves nothing. */
const updateProbe = (store: Store, name: string, change: Partial<ProbeRecord>): Promise<ProbeRecord | undefined> =>
  update(store, PROBE, name, (record) => record && { ...record, ...change });

/** A failure to pass a probe on is the probe's result, so the message is acknowledged. */
const noteFailure = (store: Store, name: string) => (error: unknown) =>
  updateProbe(store, name, { error: messageOf(error) });

/** For the three functions that publish work. */
export async function relayProbe({ store, queue }: ProbePorts, name: string): Promise<void> {
  if (!(await updateProbe(store, name, { received: true }))) return;
  await queue.publish({ resource: name }).catch(noteFailure(store, name));
}

/** For `reconcile`, which sends the probe of Cloud Tasks round once more, as a timer. */
export async function answerProbe(
  ports: ProbePorts & Pick<Ports, "gke">,
  { resource, cause }: WorkMessage,
): Promise<void> {
  const { store, queue, clock } = ports;
  const record = await updateProbe(store, resource, { received: true });
  if (!record) return;
  if (record.path === "workloads")
    await probeWorkloads(ports, record.project ?? "")
      .then((access) => updateProbe(store, resource, { arrived: true, access }))
      .catch(noteFailure(store, resource));
  else if (record.path !== "tasks" || cause === "timer") await updateProbe(store, resource, { arrived: true });
  else
    await queue
      .schedule({ resource, cause: "timer" }, clock.now(), digest(resource))
      .catch(noteFailure(store, resource));
}
