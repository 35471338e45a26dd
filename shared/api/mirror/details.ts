/** What the page of one cluster or rollout needs beyond the snapshot: GKE's own values, the history, the members. */
import { poolsOf } from "../../fields/observed.ts";
import { CODE, messageOf } from "../../reconcile/errors.ts";
import { whyUnreadable } from "../../reconcile/insights.ts";
import { type JsonObject, listOf, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { type Event, readEvents } from "../history/events.ts";
import type { ReadOnlyGke } from "../core/ports.ts";
import type { Mirror } from "./mirror.ts";
import { createRecalls, type Recalled, valueOf } from "./patience.ts";
import { type KnownCluster, type KnownRollout, type ListedRollout, withMembers } from "./snapshot.ts";
import type { MirrorPorts } from "./source.ts";

export interface LiveCluster {
  cluster: JsonObject;
  /** The nodes in each zone, by the pool's name in GKE. A pool whose size could not be read has none. */
  sizes: Map<string, number[]>;
}

export interface RecentHistory {
  /** Newest first. */
  entries: Event[];
  hasOlder: boolean;
}

/** What could not be read is missing, and `gaps` say why. */
export interface ClusterDetails {
  /** `null` if GKE has no such cluster. */
  live?: LiveCluster | null;
  history?: RecentHistory;
  gaps: string[];
}

export interface RolloutDetails extends Omit<ClusterDetails, "live"> {
  known?: KnownRollout;
}

export interface Details {
  ofCluster(cluster: string, known: KnownCluster | undefined): Promise<ClusterDetails>;
  ofRollout(listed: ListedRollout): Promise<RolloutDetails>;
}

const MAX_AGE = 60_000;
const HISTORY_LENGTH = 100;

async function readSizes(gke: ReadOnlyGke, pool: JsonObject): Promise<[string, number[]][]> {
  const read = await Promise.all(listOf(pool.instanceGroupUrls).map((url) => gke.getGroupSize(textOf(url))));
  const sizes = read.flatMap((size) => (size.ok ? [size.value] : []));
  return sizes.length > 0 && sizes.length === read.length ? [[textOf(pool.name), sizes]] : [];
}

async function readLive(gke: ReadOnlyGke, name: string): Promise<LiveCluster | null> {
  const read = await gke.getCluster(name);
  if (!read.ok && read.error.code === CODE.NOT_FOUND) return null;
  if (!read.ok) throw new Error(`${whyUnreadable("GKE", idOf(name).project, read.error)}.`);
  const sizes = await inParallel(poolsOf(read.value), (pool) => readSizes(gke, pool));
  return { cluster: read.value, sizes: new Map(sizes.flat()) };
}

export function gapsIn(what: string, answer: Recalled<unknown>): string[] {
  if (!answer) return [`Still reading ${what}.`];
  return "error" in answer ? [`Could not read ${what}. ${messageOf(answer.error)}`] : [];
}

/** GKE's audit log names the caller only where an operation starts, so its other entries take the name from there. */
function withCallers(entries: Event[]): Event[] {
  const callers = new Map(entries.flatMap(({ operation, actor }) => (operation && actor ? [[operation, actor]] : [])));
  return entries.map((entry) =>
    entry.kind === "GkeChanged" ? { ...entry, actor: entry.actor ?? callers.get(entry.operation ?? "") } : entry,
  );
}

export function createDetails({ withGke, clock }: MirrorPorts, mirror: Mirror): Details {
  const recallLive = createRecalls<LiveCluster | null>(clock);
  const recallHistory = createRecalls<RecentHistory | undefined>(clock);
  const recallMembers = createRecalls<KnownRollout>(clock);

  /** None for a name that has no history. */
  async function readHistory(name: string): Promise<RecentHistory | undefined> {
    const ports = { ...(await mirror.source()), clock };
    const read = await readEvents(ports, { by: "names", names: [name] }, HISTORY_LENGTH + 1);
    if (!read.ok) return undefined;
    const entries = withCallers(read.value).toReversed();
    return { entries: entries.slice(0, HISTORY_LENGTH), hasOlder: entries.length > HISTORY_LENGTH };
  }

  return {
    async ofCluster(cluster, known) {
      const wanted = { key: `${known?.stored.record.version} ${known?.stored.controls.version}`, maxAge: MAX_AGE };
      const [live, history] = await Promise.all([
        recallLive(cluster)(wanted, () => withGke((gke) => readLive(gke, cluster))),
        recallHistory(cluster)(wanted, () => readHistory(cluster)),
      ]);
      const gaps = [...gapsIn("the live values", live), ...gapsIn("the history", history)];
      return { live: valueOf(live), history: valueOf(history), gaps };
    },
    async ofRollout(listed) {
      const { rollout } = listed;
      const [name, wanted] = [`rollouts/${rollout.id}`, { key: String(rollout.commits), maxAge: MAX_AGE }];
      const [known, history] = await Promise.all([
        listed.members
          ? { value: listed }
          : recallMembers(name)(wanted, async () => withMembers((await mirror.source()).store, rollout)),
        recallHistory(name)(wanted, () => readHistory(name)),
      ]);
      const gaps = [...gapsIn("its clusters", known), ...gapsIn("the history", history)];
      return { known: valueOf(known), history: valueOf(history), gaps };
    },
  };
}
