/** The inventory, taken as often as the deployment checks for drift. */
import type { Entry } from "../../fleet/inventory/entry.ts";
import { driftCheckAt, TIMING } from "../../plan/core/timing.ts";
import { cacheIn } from "../../reconcile/cache.ts";
import { groupBy } from "../../spec/group-by.ts";
import { idOf } from "../../spec/names.ts";
import type { Cached } from "../../store/schemas/inventory.ts";
import { readInventory } from "../inventory/inventory.ts";
import type { Mirror } from "./mirror.ts";
import { createRecall, type Recalled } from "./patience.ts";
import type { Snapshot } from "./snapshot.ts";
import type { MirrorPorts } from "./source.ts";

/** A source that could not be read is asked again sooner, since someone may be mending it. */
const RETRY = 2 * 60_000;
const SHORTEST = 5000;

export type ReadFindings = (snapshot: Snapshot, tick?: number) => Promise<Recalled<Entry[]>>;

export function createFindings({ withGke, clock }: MirrorPorts, mirror: Mirror): ReadFindings {
  const recall = createRecall<Entry[]>(clock);
  const memory = new Map<string, Cached<unknown>>();
  let hasFailed = false;

  async function take(snapshot: Snapshot): Promise<Entry[]> {
    const { store, simulatedProjects } = await mirror.source();
    const stored = [...snapshot.clusters.values()].map((each) => each.stored);
    const byProject = groupBy(stored, ({ cluster }) => idOf(cluster).project);
    const input = {
      store,
      clock,
      moreProjects: await simulatedProjects?.(),
      cache: cacheIn(store, clock, TIMING, memory),
      storedIn: (project: string) => byProject.get(project) ?? [],
    };
    return withGke((gke) => readInventory({ ...input, gke }));
  }

  return async (snapshot, tick = TIMING.tick) => {
    const usual = Math.max(SHORTEST, driftCheckAt(tick));
    const answer = await recall({ maxAge: hasFailed ? Math.min(usual, RETRY) : usual }, () => take(snapshot));
    hasFailed = answer !== undefined && ("error" in answer || answer.value.some(({ kind }) => kind === "Project"));
    return answer;
  };
}
