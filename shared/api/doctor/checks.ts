import { TIMING } from "../../plan/core/timing.ts";
import { isApiDisabled, messageOf } from "../../reconcile/errors.ts";
import { count } from "../../spec/counting.ts";
import { shortName } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { FAN_OUT, FLEET_KEY, STATE, SWEEP } from "../../store/kinds.ts";
import { readValue } from "../../store/records.ts";
import { listProjects } from "../../store/specs.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Check, type DoctorOptions, failed, type Finding, ok, unknown, type Wording } from "./finding.ts";
import { probePaths } from "./probes.ts";

/** One drift check may be late; two in a row mean that something has stopped. */
const SWEEP_IS_LATE = 2 * TIMING.driftCheck + TIMING.tick;
const WORK_IS_LATE = 5 * TIMING.tick;

/** The message names a cluster that has no spec, so the reconciler acknowledges it and does nothing. */
async function checkTopic({ queue }: ApiPorts, { idle, wording }: DoctorOptions): Promise<Finding> {
  if (idle) return failed(idle, wording.restart(""));
  await queue.publish({
    resource: "projects/demo-project/locations/us-central1/clusters/gker-doctor-probe",
    cause: "spec",
  });
  return ok("The work topic took a message.");
}

async function checkSweep({ store, clock }: ApiPorts, wording: Wording): Promise<Finding> {
  const { at: last } = await readValue(store, FAN_OUT, FLEET_KEY);
  const remedy = wording.restart("Check that the Cloud Scheduler job is enabled, then read the sweep function's logs.");
  if (last === undefined) return failed("No drift check has ever run.", remedy);
  const age = clock.now() - last;
  const message = `The last drift check began ${wording.duration(age)} ago.`;
  return age > SWEEP_IS_LATE ? failed(message, remedy) : ok(message);
}

async function checkBacklog({ store, clock }: ApiPorts, wording: Wording): Promise<Finding> {
  const now = clock.now();
  const [oldest] = await store.list("keys", { collection: STATE.collection, dueBy: now - WORK_IS_LATE, limit: 1 });
  if (oldest?.dueAt === undefined) return ok("No work is overdue.");
  return failed(
    `A pass of ${shortName(oldest.key)} is ${wording.duration(now - oldest.dueAt)} overdue.`,
    wording.restart("Read the reconcile function's logs, and look in the topic gker-dead-letter."),
  );
}

async function checkProject({ store, clock }: ApiPorts, wording: Wording, project: string): Promise<Finding> {
  const record = await readValue(store, SWEEP, project);
  const again = `run \`${wording.command("sweep --wait")}\``;
  if (!record) return { result: "warning", message: "It has not been checked yet.", remedy: `To check it, ${again}.` };
  const age = clock.now() - record.startedAt;
  if (record.error !== undefined) {
    const remedy = isApiDisabled(record.error)
      ? `Run \`gcloud services enable container.googleapis.com --project ${project}\``
      : `See that ${project} is among the Terraform module's managed_projects and apply the module`;
    return failed(`The check ${wording.duration(age)} ago failed: ${record.error}`, `${remedy}, then ${again}.`);
  }
  const message = `The deployment listed its clusters ${wording.duration(age)} ago.`;
  if (age > SWEEP_IS_LATE) return failed(message, `Read the sweep function's logs, then ${again}.`);
  if (record.missingZones.length === 0) return ok(message);
  const remedy = "Clusters there are checked again when GKE answers for those zones.";
  return { result: "warning", message: `GKE could not list ${record.missingZones.join(", ")}.`, remedy };
}

/** Reads what the deployment has recorded, then probes its paths. */
export async function checkDeployment(ports: ApiPorts, options: DoctorOptions): Promise<Check[]> {
  const { wording, idle } = options;
  const failure = (error: unknown): Finding => failed(messageOf(error), wording.access(error));
  const attempt = async (check: string, finding: Promise<Finding>): Promise<Check> => ({
    check,
    ...(await finding.catch(failure)),
  });

  let projects: string[];
  try {
    projects = await listProjects(ports.store);
  } catch (error) {
    return [{ check: "store", ...failure(error) }];
  }
  return [
    { check: "store", ...ok(`It holds specs of ${count(projects.length, "project")}.`) },
    await attempt("topic", checkTopic(ports, options)),
    await attempt("sweep", checkSweep(ports, wording)),
    await attempt("work", checkBacklog(ports, wording)),
    ...(await inParallel(projects, (each) => attempt(`project ${each}`, checkProject(ports, wording, each)))),
    ...(idle
      ? [{ check: "probes", ...unknown("Nothing is running to answer them.") }]
      : await probePaths(ports, projects, options).catch((error: unknown) => [
          { check: "probes", ...unknown(`They could not be run: ${messageOf(error)}`, wording.access(error)) },
        ])),
  ];
}
