/** Reads the fleet through a mirror, and says how far what it gives can be trusted. */
import { driftCheckAt, TIMING } from "../../plan/core/timing.ts";
import { createDetails } from "../mirror/details.ts";
import { createFindings } from "../mirror/findings.ts";
import type { Mirror, Mirrored } from "../mirror/mirror.ts";
import type { Snapshot } from "../mirror/snapshot.ts";
import type { MirrorPorts } from "../mirror/source.ts";
import { clusterPage } from "./cluster.ts";
import { type Overview, overviewOf } from "./overview.ts";
import { rolloutPage } from "./rollout.ts";
import type { ClusterPage, RolloutPage } from "./types.ts";

/** With neither, there is no such cluster or rollout. */
export interface Found<T> {
  page?: T;
  /** Why the page could not be read. */
  gaps?: string[];
}

export interface KnownFleet {
  overview: Overview;
  cluster(name: string): Promise<Found<ClusterPage>>;
  rollout(id: string): Promise<Found<RolloutPage>>;
}

export interface Reading extends Pick<Mirrored, "failure" | "heardAt"> {
  /** For how long no reconciler has checked the fleet, if that is too long. `Infinity` if none ever has. */
  silence?: number;
  /** None until the store has been read. */
  fleet?: KnownFleet;
}

/** How long the sweep has been silent, once it has missed two drift checks. */
function silenceOf({ fanOut, heardAt }: Mirrored): number | undefined {
  if (heardAt === undefined) return undefined;
  const silence = heardAt - (fanOut?.at ?? -Infinity);
  const tick = fanOut?.tick ?? TIMING.tick;
  return silence > Math.max(TIMING.tick, 2 * driftCheckAt(tick) + tick) ? silence : undefined;
}

export function createReader(ports: MirrorPorts, mirror: Mirror): () => Promise<Reading> {
  const [readFindings, details] = [createFindings(ports, mirror), createDetails(ports, mirror)];
  let last: { inputs: unknown[]; overview: Overview } | undefined;

  /** Pauses end by time alone, so each heartbeat counts as a change. */
  async function readOverview(snapshot: Snapshot, { fanOut, heardAt }: Mirrored): Promise<Overview> {
    const findings = await readFindings(snapshot, fanOut?.tick);
    const inputs = [snapshot, findings, heardAt];
    if (!last?.inputs.every((input, index) => input === inputs[index]))
      last = { inputs, overview: overviewOf(snapshot, findings, ports.clock.now()) };
    return last.overview;
  }

  const fleetOf = (snapshot: Snapshot, overview: Overview): KnownFleet => ({
    overview,
    async cluster(name) {
      const row = overview.clusters.find(({ cluster }) => cluster === name);
      if (!row) return { gaps: overview.isListing ? overview.attention.unknown : overview.unlisted };
      return { page: clusterPage(row, overview, await details.ofCluster(name, snapshot.clusters.get(name))) };
    },
    async rollout(id) {
      const listed = snapshot.rollouts.get(id);
      const found = listed && (await details.ofRollout(listed));
      return found?.known ? { page: rolloutPage(found.known, found, overview.context) } : { gaps: found?.gaps };
    },
  });

  return async () => {
    const mirrored = await mirror.read();
    const { snapshot, failure, heardAt } = mirrored;
    const fleet = snapshot && fleetOf(snapshot, await readOverview(snapshot, mirrored));
    return { failure, heardAt, silence: silenceOf(mirrored), fleet };
  };
}
