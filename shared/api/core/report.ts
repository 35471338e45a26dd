import { byCluster, namesByCluster } from "./names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { ok, type Refusal, type Result } from "./result.ts";

/** What an action did to one resource. */
export interface Outcome {
  resource: string;
  result:
    | "created"
    | "configured"
    | "unchanged"
    | "pruned"
    | "marked absent"
    | "forgotten"
    | "approved"
    | "revoked"
    | "paused"
    | "resumed"
    | "woken";
}

/** Each cluster is written separately, so an action can stop with some of them done. */
export interface Report {
  /** What was done, each cluster before its pools. */
  outcomes: Outcome[];
  /** Why the rest was not done: a refusal, or what the store or the queue threw. */
  stoppedBy?: Refusal | { kind: "error"; error: unknown };
}

/** Writes one item for each cluster, in parallel. After a refusal or an error, no further write starts. */
export async function writeEach<T>(
  items: Iterable<T>,
  write: (item: T) => Promise<Result<Outcome[]>>,
): Promise<Report> {
  const outcomes: Outcome[] = [];
  let stoppedBy: Report["stoppedBy"];
  await inParallel(items, async (item) => {
    if (stoppedBy) return;
    try {
      const written = await write(item);
      if (written.ok) outcomes.push(...written.value);
      else stoppedBy ??= written.refusal;
    } catch (error) {
      stoppedBy ??= { kind: "error", error };
    }
  });
  return { outcomes: byCluster(outcomes), stoppedBy };
}

/** A cluster's controls share one document, so its resources are written one at a time. */
export function writeInTurn(names: string[], write: (resource: string) => Promise<Outcome["result"]>): Promise<Report> {
  return writeEach(namesByCluster(names), async (resources) => {
    const outcomes: Outcome[] = [];
    for (const resource of resources) outcomes.push({ resource, result: await write(resource) });
    return ok(outcomes);
  });
}
