import { CLOCK_SKEW, mergeSpecWrites, readHistoryPage, subjectOf } from "../../reconcile/history.ts";
import { fleetKindOf, fleetResource } from "../../spec/fleet-object.ts";
import { DECISION, FLEET_KEY, ROLLOUT } from "../../store/kinds.ts";
import { tryRead } from "../../store/records.ts";
import type { Store } from "../../store/port.ts";
import type { HistoryEntry } from "../../store/schemas/history.ts";
import { fullNamesIn } from "../core/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import type { ApiPorts } from "../core/ports.ts";
import { ok, type Result } from "../core/result.ts";
import { readRollout } from "../../store/rollouts.ts";
import { readFleetObjects } from "../../fleet/stored-objects.ts";
import { type Choice, selectSome } from "../status/select.ts";

/** How many entries of a cluster are read at first, when there is no limit. */
const FIRST_DEPTH = 200;

/** `account` is the one that Firestore saw behind a person's decision. */
export type Event = HistoryEntry & { account?: string };

/** History outlives a spec, so a resource that is named in full need not be stored. */
async function resourcesChosen(ports: ApiPorts, choice: Choice): Promise<Result<string[]>> {
  if (choice.by === "names") {
    const full = fullNamesIn(choice.names);
    if (!full.ok) return full;
    if (full.value.length === choice.names.length) {
      const named = await inParallel(full.value, async (name) => {
        const selected = await selectSome(ports, { by: "names", names: [name] });
        return selected.ok ? selected.value.named : [name];
      });
      return ok(named.flat());
    }
  }
  const selected = await selectSome(ports, choice);
  return selected.ok ? ok(selected.value.named) : selected;
}

/** `rules/web` may also be a pool of a cluster that is called rules, so only a name with history counts as a rule's. */
async function namesOf(ports: ApiPorts, choice: Choice): Promise<Result<string[]>> {
  if (choice.by !== "names") {
    const chosen = await resourcesChosen(ports, choice);
    return chosen.ok && choice.by === "all" ? ok([...chosen.value, FLEET_KEY]) : chosen;
  }
  const mayBeOwn = choice.names.filter((name) => fleetKindOf(name) ?? name.startsWith(ROLLOUT.prefix));
  const found = await inParallel(mayBeOwn, async (name) => ((await exists(ports, name)) ? [name] : []));
  const [own, rest] = [found.flat(), choice.names.filter((name) => !found.flat().includes(name))];
  const chosen = rest.length > 0 ? await resourcesChosen(ports, { ...choice, names: rest }) : ok([]);
  return chosen.ok ? ok([...own, ...chosen.value]) : chosen;
}

/** Whether a name is known. A resource that an older release stored may have no history, and is known all the same. */
async function exists({ store }: ApiPorts, name: string): Promise<boolean> {
  if ((await readHistoryPage(store, name, 1)).entries.length > 0) return true;
  const kind = fleetKindOf(name);
  if (!kind) return (await readRollout(store, { id: name.slice(ROLLOUT.prefix.length) })) !== undefined;
  return (await readFleetObjects(store, kind)).some((object) => fleetResource(kind, object.name) === name);
}

async function withAccounts(store: Store, entries: HistoryEntry[]): Promise<Event[]> {
  const ids = new Set(entries.flatMap(({ decision }) => decision ?? []));
  const accounts = new Map(
    await inParallel(ids, async (id) => [id, (await tryRead(store, DECISION, id)).value?.account] as const),
  );
  return entries.map((entry) => {
    const account = entry.decision && accounts.get(entry.decision);
    return account ? { ...entry, account } : entry;
  });
}

/** Drops GKE's audit entries about our own operations, since each has a step's entry already. */
function withoutOwnAuditEntries(entries: HistoryEntry[]): HistoryEntry[] {
  const ours = new Set(
    entries.flatMap(({ kind, operation }) => (kind.startsWith("Step") && operation ? [operation] : [])),
  );
  return entries.filter(({ kind, operation = "" }) => !kind.startsWith("Gke") || !ours.has(operation));
}

/** History is kept by cluster, so it is read ever deeper until `limit` entries are found, or `since` is passed. */
async function newestOf(
  store: Store,
  cluster: string,
  named: Set<string>,
  limit: number,
  since: number,
): Promise<HistoryEntry[]> {
  const isWanted = ({ resource, at }: HistoryEntry): boolean =>
    at >= since && (named.has(cluster) || named.has(resource));
  for (let depth = Number.isFinite(limit) ? limit : FIRST_DEPTH; ; depth *= 4) {
    const { entries, isAll } = await readHistoryPage(store, cluster, depth);
    const wanted = withoutOwnAuditEntries(mergeSpecWrites(entries)).filter(isWanted);
    // An entry of a spec near the end of the read may have its other half beyond it.
    const edge = (entries.at(-1)?.at ?? 0) + CLOCK_SKEW;
    const mayBeHalf = wanted.slice(0, limit).some(({ kind, at }) => kind === "SpecChanged" && at <= edge);
    const isEnough = wanted.length >= limit || entries.some(({ at }) => at < since);
    if (isAll || (isEnough && !mayBeHalf)) return wanted.toReversed();
  }
}

/** The latest `limit` events of the chosen resources from the time `since` on, oldest first. */
export async function readEvents(
  ports: ApiPorts,
  choice: Choice,
  limit: number,
  since = -Infinity,
): Promise<Result<Event[]>> {
  const names = await namesOf(ports, choice);
  if (!names.ok) return names;
  const named = new Set(names.value);
  const clusters = new Set(names.value.map(subjectOf));
  const found = await inParallel(clusters, (cluster) => newestOf(ports.store, cluster, named, limit, since));
  const entries = found.flat().sort((a, b) => a.at - b.at);
  return ok(await withAccounts(ports.store, entries.slice(-limit)));
}
