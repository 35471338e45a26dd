import { fleetResource } from "../../spec/fleet-object.ts";
import { groupByCluster } from "../../spec/names.ts";
import type { StoredSpec } from "../../store/port.ts";
import type { Revision } from "../../store/schemas/history.ts";
import { readSpecs } from "../../store/specs.ts";
import { deciding } from "../history/decisions.ts";
import { resourcesOf } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Outcome, type Report, writeEach } from "../core/report.ts";
import { allOk, ok, refuse, type Result } from "../core/result.ts";
import { forgetFleetObject, type Named } from "./fleet-objects.ts";
import { forgottenEntry, newRevision } from "./revisions.ts";
import { writeSpecs } from "./write.ts";

async function forgetOfCluster(
  ports: ApiPorts,
  revision: Revision,
  [cluster, group]: [string, StoredSpec[]],
): Promise<Result<Outcome[]>> {
  const stated = resourcesOf(group);
  const stored = await readSpecs(ports.store, cluster);
  // A spec that has changed since it was selected may have another owner by now.
  const isAsSelected = group.every(({ resource, version }) =>
    stored.some((spec) => spec.resource === resource && spec.version === version),
  );
  const writes = stated.map((resource) => ({ resource }));
  const history = stated.map((resource) => forgottenEntry(ports, revision, resource));
  if (!isAsSelected || !(await writeSpecs(ports, { cluster, stored, writes, history, stated })))
    return refuse({ kind: "specsChanged", cluster });
  return ok(stated.map((resource) => ({ resource, result: "forgotten" })));
}

/** Removes the specs from the store, and then the strategies and rules. What exists in GKE stays, and is no longer managed. */
export async function forgetSpecs(
  given: ApiPorts,
  by: string,
  { specs, objects = [] }: { specs: StoredSpec[]; objects?: Named[] },
): Promise<Report> {
  const resources = [...resourcesOf(specs), ...objects.map(({ kind, object }) => fleetResource(kind, object.name))];
  const ports = deciding(given, { verb: "forget", by, what: "Forgot", resources });
  const revision = newRevision({ author: by }, ports.clock.now());
  const first = await writeEach(groupByCluster(specs), (group) => forgetOfCluster(ports, revision, group));
  if (first.stoppedBy) return first;
  const last = await writeEach(objects, async (named) => allOk([await forgetFleetObject(ports, revision, named)]));
  return { ...last, outcomes: [...first.outcomes, ...last.outcomes] };
}
