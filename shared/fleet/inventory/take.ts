/** Reads what the inventory needs beside each project's list of clusters. A source that fails is unknown, and stops nothing. */
import { channelOf, poolsOf } from "../../fields/observed.ts";
import { EMPTY_STATE } from "../../plan/core/controller-state.ts";
import type { Lookup } from "../../plan/core/input.ts";
import { DAY } from "../../plan/core/timing.ts";
import { versionOf } from "../../plan/upgrade/floor.ts";
import type { Cache } from "../../reconcile/cache.ts";
import type { StoredCluster } from "../../reconcile/inputs.ts";
import { readDeprecations, whyUnreadable } from "../../reconcile/insights.ts";
import { indexListing, type Listing } from "../../reconcile/listing.ts";
import type { Advice, Gke, GkeResult } from "../../reconcile/ports.ts";
import { isAutopilot } from "../../spec/combinations.ts";
import { type JsonObject, textOf } from "../../spec/json.ts";
import { idOf, parentName, poolName } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { Rule } from "../../spec/rule.ts";
import type { Store } from "../../store/port.ts";
import { compileRules } from "../rules/judge.ts";
import { readStrategies } from "../stored-objects.ts";
import { isHeld } from "./auto-upgrades.ts";
import { type Bulletins, readBulletins, withLogged } from "./bulletins.ts";
import { entriesOf } from "./entries.ts";
import type { Entry } from "./entry.ts";
import { readSupportDates, type Sample } from "./support.ts";

export interface ListedProject {
  project: string;
  listed: GkeResult<Listing>;
  stored: StoredCluster[];
}

export interface InventoryPorts {
  gke: Pick<Gke, "getUpgradeInfo" | "getServerConfig" | keyof Advice>;
  store?: Store;
  /** For support dates, and for Recommender's insights. */
  cache: Cache;
  /**
   * Whether to look in Cloud Logging too, which has bulletins from before the deployment. The functions may not read
   * logs.
   */
  readsLogs: boolean;
}

/** Without a bound, Logging searches all that a bucket retains, which can be ten years. */
const LOGS_SEARCHED = 90 * DAY;

/**
 * The deployment's records lack the bulletins from before it existed, so alone they cannot show that a cluster is
 * clear.
 */
async function bulletinsOf(
  { gke, store, readsLogs }: InventoryPorts,
  project: string,
  now: number,
): Promise<{ sent: Bulletins; unreadLogs?: string }> {
  const [stored, logged] = await Promise.all([
    store ? readBulletins(store, project) : new Map(),
    readsLogs ? gke.listBulletins(project, now - LOGS_SEARCHED) : undefined,
  ]);
  if (logged?.ok) return { sent: withLogged(stored, project, logged.value) };
  return { sent: stored, unreadLogs: logged && whyUnreadable("Logging", project, logged.error) };
}

/** GKE's server config for each location that has a cluster whose upgrades by GKE are held. */
async function serverConfigsOf(
  { gke }: InventoryPorts,
  clusters: [string, JsonObject][],
  now: number,
): Promise<Map<string, Lookup<JsonObject>>> {
  const held = clusters.filter(([, live]) => isHeld(live, now)).map(([name]) => parentName(idOf(name)));
  async function ask(parent: string): Promise<[string, Lookup<JsonObject>]> {
    const config = await gke.getServerConfig(parent);
    return [parent, config.ok ? config : { error: whyUnreadable("GKE", parent.split("/")[1] ?? "", config.error) }];
  }
  return new Map(await inParallel(new Set(held), ask));
}

function samplesIn([resource, live]: [string, JsonObject]): Sample[] {
  const channel = channelOf(live);
  const pools = isAutopilot(live) ? [] : poolsOf(live);
  return [
    { resource, version: versionOf({ live }), channel },
    ...pools.map((pool) => ({
      resource: poolName(resource, textOf(pool.name)),
      version: textOf(pool.version),
      channel,
    })),
  ];
}

function gapsIn({ project, listed, stored }: ListedProject): Entry[] {
  const zones = listed.ok ? listed.value.missingZones.join(", ") : "";
  if (listed.ok && !zones) return [];
  const message = listed.ok
    ? `GKE could not list ${zones}, so clusters there are missing. Try again later.`
    : `${whyUnreadable("GKE", project, listed.error)}.`;
  const blank = { version: "", channel: "", endOfSupport: null, labels: {}, findings: [] };
  return [
    {
      resource: `projects/${project}`,
      kind: "Project",
      managed: stored.length > 0,
      ...blank,
      unknown: [{ kind: "Listing", message }],
    },
  ];
}

/** In the order of the projects, and then by name. Each cluster comes before its pools. */
export async function takeInventory(
  ports: InventoryPorts,
  projects: ListedProject[],
  rules: Rule[],
  now: number,
): Promise<Entry[]> {
  const { gke, cache, store } = ports;
  const clusters = projects.map(({ project, listed }) =>
    listed.ok ? [...indexListing(project, listed.value)].sort(([a], [b]) => (a < b ? -1 : 1)) : [],
  );
  const parents = new Set(clusters.flat().map(([name]) => parentName(idOf(name))));
  const [dates, deprecations, bulletins, serverConfigs, strategies] = await Promise.all([
    readSupportDates(gke, cache, clusters.flat().flatMap(samplesIn)),
    inParallel(parents, async (parent) => [parent, await readDeprecations(gke, cache, parent)] as const).then(
      (all) => new Map(all),
    ),
    inParallel(projects.entries(), async ([index, { project }]) =>
      clusters[index]?.length ? bulletinsOf(ports, project, now) : undefined,
    ),
    serverConfigsOf(ports, clusters.flat(), now),
    store ? readStrategies(store) : [],
  ]);
  const compiled = compileRules(rules);
  return projects.flatMap((project, index) => {
    const stored = new Map(project.stored.map((each) => [each.cluster, each]));
    const { sent, unreadLogs } = bulletins[index] ?? {};
    const entries = (clusters[index] ?? []).flatMap(([cluster, live]) =>
      entriesOf(
        {
          cluster,
          live,
          specs: stored.get(cluster)?.specs ?? [],
          state: stored.get(cluster)?.record.value?.state ?? EMPTY_STATE,
        },
        {
          rules: compiled,
          dates,
          bulletins: sent?.get(cluster) ?? { value: [] },
          unreadLogs,
          strategies,
          serverConfig: serverConfigs.get(parentName(idOf(cluster))),
          deprecations: deprecations.get(parentName(idOf(cluster))) ?? { value: [] },
          now,
        },
      ),
    );
    return [...gapsIn(project), ...entries];
  });
}
