/** Asking for a drift check of every project, and reading what it found. */
import { randomUUID } from "node:crypto";
import { inParallel } from "../../spec/parallel.ts";
import { SWEEP } from "../../store/kinds.ts";
import { readValue } from "../../store/records.ts";
import type { SweepRecord } from "../../store/schemas/sweeps.ts";
import type { ApiPorts } from "../core/ports.ts";

/** Gives the id by which each project's record tells that this request was served. */
export async function requestSweep({ queue }: ApiPorts, projects: string[]): Promise<string> {
  const request = randomUUID();
  await inParallel(projects, (project) => queue.publishSweep({ project, request }));
  return request;
}

/** The records of those projects whose check has served the request. */
export async function readSweeps(
  { store }: ApiPorts,
  projects: string[],
  request: string,
): Promise<[string, SweepRecord][]> {
  const all = await inParallel(projects, async (project): Promise<[string, SweepRecord][]> => {
    const record = await readValue(store, SWEEP, project);
    return record?.requests.includes(request) ? [[project, record]] : [];
  });
  return all.flat();
}
