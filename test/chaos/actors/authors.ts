/** The users who write, rename, prune and forget manifests. */
import { MINUTE, SECOND } from "../harness/scheduler.ts";
import { documentsOf, liveResourcesOf, type Manifest, poolDocumentsOf } from "../model/declared.ts";
import { CEILING, type Fields, FLOOR } from "../model/fields.ts";
import { CLUSTER_DOC, DEFAULT_POOL, resourceIn } from "../model/fleet.ts";
import { type Ledger, recordHandover } from "../oracles/ledger.ts";
import type { Actions, Context } from "./context.ts";
import { type Changes, createDocuments } from "./documents.ts";
import { choicesFor, createManifests, withFields } from "./manifests.ts";

type Change = (manifest: Manifest) => Manifest | undefined;

const RENAMED_POOLS = ["web", "front", "jobs"];
/** How a pool differs from the one whose place it takes. Some have enough vCPU and too little memory. */
const IN_PLACE: Fields[] = [
  {},
  {},
  { nodeCount: 1 },
  { nodeCount: 6, "config.machineType": "e2-standard-4" },
  { nodeCount: 6, "config.machineType": "e2-standard-4", "config.taints.a": "3" },
  { "config.machineType": "e2-highcpu-4" },
  { "config.machineType": "e2-standard-8", nodeCount: 1, "config.taints.a": undefined },
];
const CAPACITY = ["nodeCount", "nodeCount", "locations", CEILING, FLOOR, "config.machineType"];

export function createAuthors(context: Context) {
  const { random, ledgers, later } = context;
  const documents = createDocuments(context);
  const manifests = createManifests(random);
  /** Documents whose pool went to one of its live name. Bringing one back would give that pool two claimants. */
  const retired = new Set<string>();
  const isRetired = ({ shape }: Ledger, name: string) => retired.has(resourceIn(shape, name));
  /** A few fields that are edited again and again, so that edits collide. */
  const favourites = new Map(
    ledgers.map(({ shape }) => [
      shape,
      [CLUSTER_DOC, ...shape.pools.slice(0, 3)]
        .flatMap((name) => Object.keys(choicesFor(shape, name)).map((path) => ({ name, path })))
        .filter(() => random.chance(0.2)),
    ]),
  );

  /** A pruned pool is seldom among them, so that most prunes play out. */
  function poolNames(ledger: Ledger) {
    const { shape, declared } = ledger;
    return [...new Set([...shape.pools, ...poolDocumentsOf(declared).map(({ name }) => name)])].filter(
      (name) => !isRetired(ledger, name) && (!declared.manifests[name]?.pruned || random.chance(0.2)),
    );
  }
  const anyName = (ledger: Ledger) => random.pick([CLUSTER_DOC, ...poolNames(ledger)]);
  const presentPools = ({ declared }: Ledger) =>
    poolDocumentsOf(declared).filter(({ manifest }) => !manifest.absent && !manifest.invalid);

  async function write(ledger: Ledger, name: string, manifest: Manifest | undefined) {
    if (isRetired(ledger, name)) return false;
    if (manifest && !manifest.invalid) return documents.apply(ledger, { [name]: manifest });
    return documents.editInConsole(ledger, name, manifest);
  }

  const undo = (chance: number, act: () => unknown) =>
    random.chance(chance) && later(random.spread(300, 15 * MINUTE), act);

  /** Edits a manifest, and with `undoChance` restores it up to 15 minutes later. A pruned one is declared again. */
  async function edit(ledger: Ledger, name: string, change: Change, undoChance = 0.25) {
    const before = ledger.declared.manifests[name];
    if (!before) return write(ledger, name, manifests.fresh(ledger.shape, name));
    if (before.pruned) return write(ledger, name, { ...before, absent: false, pruned: undefined });
    undo(undoChance, () => write(ledger, name, before));
    return write(ledger, name, change(before));
  }

  function setField(ledger: Ledger, name: string, path = random.pick(Object.keys(choicesFor(ledger.shape, name)))) {
    const values = choicesFor(ledger.shape, name)[path] ?? [];
    return edit(ledger, name, (manifest) =>
      withFields(manifest, { [path]: random.pick(values.filter((value) => value !== manifest.fields[path])) }),
    );
  }

  function setPoolField(ledger: Ledger, paths: string[]) {
    const name = random.pick(poolNames(ledger));
    return name !== undefined && setField(ledger, name, random.pick(paths));
  }

  async function rename(ledger: Ledger, from: string, to: string) {
    const manifest = presentPools(ledger).find(({ name }) => name === from)?.manifest;
    return manifest !== undefined && !isRetired(ledger, to) && documents.prune(ledger, [from], { [to]: manifest });
  }

  /** As after `gker import`, which prints a replaced pool under its live name. It looks again until there is one. */
  async function renameToLiveName(ledger: Ledger, name: string): Promise<unknown> {
    const [live, ...more] = liveResourcesOf(ledger.declared, ledger.truth(), name);
    if (!live || live.name === name || more.length > 0)
      return later(random.spread(20 * SECOND, 4 * MINUTE), () => renameToLiveName(ledger, name));
    // The pools of a pruned cluster that stays are not pruned, so the pool would have two documents.
    if (ledger.declared.manifests[CLUSTER_DOC]?.pruned || !(await rename(ledger, name, live.name))) return false;
    retired.add(resourceIn(ledger.shape, name));
    recordHandover(ledger, name, live.name);
    return ledger.count("user: renames a pool to its live name");
  }

  /** Now and then only the cluster's file comes back, without those of its pools. */
  function prune(ledger: Ledger, names: string[]) {
    const files = documentsOf(ledger.declared).filter(({ name, manifest }) => names.includes(name) && !manifest.absent);
    const restored = files.filter(({ name }) => name === CLUSTER_DOC || random.chance(0.5));
    undo(0.6, async () => {
      for (const { name, manifest } of restored) await write(ledger, name, manifest);
    });
    return files.length > 0 && documents.prune(ledger, names);
  }

  function editEvery(ledger: Ledger, chosen: { name: string; manifest: Manifest }[], fields: Manifest["fields"]) {
    const changes: Changes = Object.fromEntries(
      chosen.map(({ name, manifest }) => [name, withFields(manifest, fields)]),
    );
    return chosen.length > 0 && documents.apply(ledger, changes);
  }

  const liveOf = (ledger: Ledger, name: string) => liveResourcesOf(ledger.declared, ledger.truth(), name)[0];

  /** These edit only a pool that has a manifest. */
  const onPresent = (ledger: Ledger, name: string, act: (manifest: Manifest) => unknown) => {
    const manifest = presentPools(ledger).find((pool) => pool.name === name)?.manifest;
    return manifest !== undefined && act(manifest);
  };
  const replace = (ledger: Ledger, name: string, fields: Fields = {}) =>
    onPresent(ledger, name, (manifest) => {
      const replaced = withFields(manifest, { "config.spot": !liveOf(ledger, name)?.config.spot, ...fields });
      return write(ledger, name, { ...replaced, policy: { ...manifest.policy, replace: "createFirst" } });
    });

  const actions: Actions = {
    "edits a field": (ledger) => setField(ledger, anyName(ledger)),
    "edits a field again"(ledger) {
      const { name, path } = random.pick(favourites.get(ledger.shape) ?? []) ?? { name: anyName(ledger) };
      return setField(ledger, name, path);
    },
    "edits a pool's capacity": (ledger) => setPoolField(ledger, CAPACITY),
    "pins a pool, and then changes its cluster's zones"(ledger) {
      const name = random.pick(poolNames(ledger));
      if (name === undefined) return false;
      later(random.spread(20 * SECOND, 8 * MINUTE), () => setField(ledger, CLUSTER_DOC, "locations"));
      return edit(ledger, name, (manifest) => withFields(manifest, { locations: random.pick(["a", "b", "c"]) }), 0);
    },
    "changes an immutable field": (ledger) => setPoolField(ledger, ["config.spot"]),
    async "raises every version"(ledger) {
      const version = random.pick(["1.34", "1.35", "1.36"]);
      for (const name of [CLUSTER_DOC, ...poolNames(ledger).slice(0, 3)])
        await edit(ledger, name, (manifest) => withFields(manifest, { version }), 0);
    },
    "sets or lifts state: absent": (ledger) =>
      edit(ledger, anyName(ledger), (manifest) => ({ ...manifest, absent: !manifest.absent }), 0.5),
    "removes or re-adds a document": (ledger) => edit(ledger, anyName(ledger), () => undefined, 0.8),
    "breaks a document in the Firestore console": (ledger) =>
      edit(ledger, anyName(ledger), (manifest) => ({ ...manifest, invalid: !manifest.invalid }), 0.8),
    "changes a policy"(ledger) {
      const name = anyName(ledger);
      return edit(ledger, name, (manifest) => manifests.withOtherPolicy(name, manifest), 0.5);
    },
    "renames a pool"(ledger) {
      const present = presentPools(ledger).map(({ name }) => name);
      const [from, to] = [random.pick(present), random.pick(RENAMED_POOLS.filter((name) => !present.includes(name)))];
      if (!from || !to) return false;
      undo(0.25, () => rename(ledger, to, from));
      return rename(ledger, from, to);
    },
    "prunes some pools for others"(ledger) {
      const present = presentPools(ledger);
      const going = present.filter((_, index) => index < 3 && random.chance(0.7));
      const free = [...RENAMED_POOLS, "extra"].filter((name) => !ledger.declared.manifests[name]);
      const added = going
        .slice(0, random.pick([1, 3, 3]))
        .flatMap(({ manifest }, index) =>
          free[index] ? [[free[index], withFields(manifest, random.pick(IN_PLACE))]] : [],
        );
      const names = going.map(({ name }) => name);
      undo(0.15, async () => {
        for (const { name, manifest } of going) await write(ledger, name, manifest);
      });
      return going.length > 0 && documents.prune(ledger, names, Object.fromEntries(added));
    },
    "gives up a pool with an autoscaler, and thinks again"(ledger) {
      const { name, manifest } =
        random.pick(presentPools(ledger).filter((pool) => liveOf(ledger, pool.name)?.autoscaling?.enabled)) ?? {};
      if (!name || !manifest) return false;
      const kept = random.chance(0.5) ? withFields(manifest, { "autoscaling.enabled": undefined }) : manifest;
      const since = ledger.now();
      const restore = (): unknown =>
        ledger.diary.pools.get(liveOf(ledger, name)?.name)?.switchedOff
          ? write(ledger, name, kept)
          : ledger.now() - since < 3 * MINUTE && later(random.spread(200, 5 * SECOND), restore);
      later(SECOND, restore);
      return random.chance(0.6) ? write(ledger, name, { ...kept, absent: true }) : replace(ledger, name);
    },
    "replaces a pool, to rename it afterwards"(ledger) {
      const chosen = random.pick(presentPools(ledger));
      if (!chosen) return false;
      if (random.chance(0.5)) later(MINUTE, () => renameToLiveName(ledger, chosen.name));
      return replace(ledger, chosen.name, { nodeCount: random.between(1, 4) });
    },
    "prunes a pool or a cluster"(ledger) {
      const name = anyName(ledger);
      return prune(ledger, name === CLUSTER_DOC ? Object.keys(ledger.declared.manifests) : [name]);
    },
    forgets(ledger) {
      const name = ledger.declared.manifests[DEFAULT_POOL] ? DEFAULT_POOL : anyName(ledger);
      const files = documentsOf(ledger.declared).filter(
        (file) => !file.manifest.pruned && (name === CLUSTER_DOC || name === file.name),
      );
      undo(name === DEFAULT_POOL ? 0.3 : 0.8, async () => {
        for (const file of files) await write(ledger, file.name, file.manifest);
      });
      return documents.forget(ledger, name);
    },
  };

  return {
    actions,
    documents,
    replace,
    hasRetired: () => retired.size > 0,
    set: (ledger: Ledger, name: string, fields: Fields) =>
      onPresent(ledger, name, (manifest) => write(ledger, name, withFields(manifest, fields))),
    editCapacity: (ledger: Ledger, name: string) =>
      onPresent(ledger, name, () => setField(ledger, name, random.pick(CAPACITY))),
    /** The first apply of a cluster, which may lack some of its documents. */
    arrive(ledger: Ledger) {
      const { shape } = ledger;
      const names = [CLUSTER_DOC, ...shape.pools].filter(
        (name) => shape.pools.length > 10 || random.chance(name === CLUSTER_DOC || name === "web" ? 0.9 : 0.55),
      );
      const fresh = names
        .filter((name) => !isRetired(ledger, name))
        .map((name) => [name, manifests.fresh(shape, name)]);
      return documents.apply(ledger, Object.fromEntries(fresh));
    },
    labelEveryPool(ledger: Ledger) {
      const keys = Array.from({ length: ledger.shape.ignoredLabels ?? 0 }, (_, key) => `config.resourceLabels.k${key}`);
      const value = String(random.between(1, 2));
      return editEvery(ledger, presentPools(ledger), Object.fromEntries(keys.map((key) => [key, value])));
    },
  };
}

export type Authors = ReturnType<typeof createAuthors>;
