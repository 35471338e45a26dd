import { clusterOf } from "../../spec/names.ts";
import { requestPass } from "./controls.ts";
import { deciding } from "../history/decisions.ts";
import { namesByCluster } from "../core/names.ts";
import type { ApiPorts } from "../core/ports.ts";
import { type Report, writeEach } from "../core/report.ts";
import { ok } from "../core/result.ts";
import type { Selection } from "../status/select.ts";

/** Asks for a pass of each selected cluster, and re-arms what was stopped for the names chosen. The outcomes name clusters. */
export function reconcileNow(given: ApiPorts, by: string, { named }: Selection): Promise<Report> {
  const ports = deciding(given, { verb: "reconcile", by, what: "Asked for a pass", resources: named });
  return writeEach(namesByCluster(named), async (resources) => {
    for (const resource of resources) await requestPass(ports, resource);
    return ok(resources.slice(0, 1).map((resource) => ({ resource: clusterOf(resource), result: "woken" })));
  });
}
