import { expect, test } from "vitest";
import type { Commit, Envelope, HistoryEnvelope, Store } from "../../shared/reconcile/ports.ts";
import type { JsonObject } from "../../shared/spec/json.ts";
import { clusterOf, idOf } from "../../shared/spec/names.ts";

const clusterIn = (project: string, name = "shop") => `projects/${project}/locations/us-central1/clusters/${name}`;
const SHOP = clusterIn("acme");
const WEB = `${SHOP}/nodePools/web`;
const NEW = { expected: undefined };

const envelope = (key: string, body: string, dueAt?: number): Envelope => ({
  format: 1,
  key,
  project: idOf(key).project,
  body,
  ...(dueAt !== undefined && { dueAt }),
});

const entry = (cluster: string, at: number, id = "ab"): HistoryEnvelope => ({
  format: 1,
  cluster,
  at,
  id,
  expiresAt: at + 90_000,
  body: `{"at":${at}}`,
});

async function put(store: Store, resource: string, data: JsonObject | undefined) {
  const cluster = clusterOf(resource);
  expect(await store.writeSpecs(cluster, [{ resource, data }], await store.readSpecs(cluster))).toBe("written");
}

async function versionOf(write: ReturnType<Store["write"]>) {
  const written = await write;
  if (written.kind !== "written") throw new Error("The write met a conflict");
  return written.version;
}

const names = (specs: { resource: string }[]) => specs.map(({ resource }) => resource);

const LEASE = "rolloutStrategies/default/lease";
const ROLLOUT = "rolloutStrategies/default/rollouts/r1";
const MEMBER = `${ROLLOUT}/${SHOP}`;

const grouped = (key: string, group: string, body: string): Envelope => ({ format: 1, key, project: group, body });

async function replace(store: Store, collection: "controls" | "rollouts", next: Envelope) {
  const expected = (await store.read(collection, next.key))?.version;
  return versionOf(store.write(collection, next.key, next, { expected }));
}

/** A commit that rests on what is stored now, and writes `body` in every place that a commit can. */
async function commitOf(store: Store, body: string): Promise<Commit> {
  const guarded = await Promise.all([LEASE, ROLLOUT].map((key) => store.read("rollouts", key)));
  return {
    cluster: SHOP,
    unchanged: { specs: await store.readSpecs(SHOP), controlsVersion: (await store.read("controls", SHOP))?.version },
    guards: guarded.flatMap((found) => (found ? [{ key: found.key, version: found.version }] : [])),
    envelopes: [
      { collection: "controls", envelope: { ...envelope(SHOP, body), format: 2 } },
      { collection: "rollouts", envelope: grouped(MEMBER, "r1", body) },
    ],
    specs: [{ resource: SHOP, data: { spec: { description: body } } }, { resource: WEB }],
    history: [{ ...entry(SHOP, 1), body }],
  };
}

const committed = async (store: Store) => ({
  specs: await store.readSpecs(SHOP),
  controls: await store.read("controls", SHOP),
  members: await store.readProject("rollouts", "r1"),
  history: await store.readHistory(SHOP, 10),
});

const allSaying = (body: string) => ({
  specs: [{ resource: SHOP, data: { spec: { description: body } } }],
  controls: { format: 2, body },
  members: [{ key: MEMBER, body }],
  history: [{ body }],
});

/** `open` gives an empty store, and a way to connect further instances to it. */
export function storeContract(open: () => Promise<() => Store>) {
  const storeTest = (title: string, body: (store: Store, connect: () => Store) => Promise<void>) =>
    test(title, async () => {
      const connect = await open();
      await body(connect(), connect);
    });

  storeTest("an empty store has nothing to say", async (store) => {
    expect(await store.readSpecs(SHOP)).toEqual([]);
    expect(await store.hasSpecs(SHOP)).toBe(false);
    expect(await store.listProjects()).toEqual([]);
    expect(await store.readProjectSpecs("acme")).toEqual([]);
    expect(await store.read("state", SHOP)).toBeUndefined();
    expect(await store.listDue(Date.now(), 10)).toEqual([]);
    expect(await store.readHistory(SHOP, 10)).toEqual([]);
    await store.appendHistory([]);
    expect(await store.writeSpecs(SHOP, [], [])).toBe("written");
  });

  storeTest("a cluster is read with its pools, and without a neighbour whose name starts the same", async (store) => {
    const resources = [WEB, SHOP, `${SHOP}/nodePools/api`];
    const writes = resources.map((resource) => ({ resource, data: { spec: {} } }));
    expect(await store.writeSpecs(SHOP, writes, [])).toBe("written");
    await put(store, `${SHOP}-2/nodePools/web`, { spec: {} });

    expect(names(await store.readSpecs(SHOP))).toEqual(resources.toSorted());
    expect(await store.hasSpecs(SHOP)).toBe(true);
    expect(await store.hasSpecs(`${SHOP}-2`)).toBe(true);
    expect(await store.hasSpecs(clusterIn("acme", "sho"))).toBe(false);
  });

  storeTest("project acme holds nothing of acme-prod, and a project of pools alone is listed", async (store) => {
    const scoped = `${clusterIn("example.com:acme")}/nodePools/web`;
    for (const resource of [SHOP, WEB, `${SHOP}-2`, clusterIn("acme-prod"), clusterIn("acm"), scoped]) {
      await put(store, resource, { spec: {} });
    }
    expect(await store.listProjects()).toEqual(["acm", "acme", "acme-prod", "example.com:acme"]);
    expect(names(await store.readProjectSpecs("acme"))).toEqual([SHOP, `${SHOP}-2`, WEB]);
    expect(names(await store.readProjectSpecs("example.com:acme"))).toEqual([scoped]);
    await put(store, scoped, undefined);
    expect(await store.listProjects()).toEqual(["acm", "acme", "acme-prod"]);
  });

  storeTest("any key and any value of a user's comes back as it was written", async (store) => {
    const keys = ["__proto__", "__name__", "~__proto__", "", "~", "~x", "a.b/c", "`x`[0]*", "constructor", "日本語"];
    const labels = Object.fromEntries(keys.map((key) => [key, `of ${key}`]));
    const values = [0, -1, 1.5, 2 ** 53 - 1, 1e300, "", "007", "a\nb\u0000🙂", false, null, {}, { list: [] }];
    await put(store, SHOP, { spec: { labels, values } });
    const spec = (await store.readSpecs(SHOP))[0]?.data.spec as { labels: object; values: unknown };
    expect(new Map(Object.entries(spec.labels))).toEqual(new Map(Object.entries(labels)));
    expect(spec.values).toEqual(values);
  });

  storeTest("a write replaces a spec whole, and a version is never reused", async (store) => {
    const versions = [];
    for (const data of [{ spec: { a: 1 } }, { spec: { b: 2 } }, undefined, { spec: { a: 1 } }]) {
      await put(store, SHOP, data);
      const specs = await store.readSpecs(SHOP);
      expect(specs[0]?.data).toEqual(data);
      versions.push(...specs.map(({ version }) => version));
    }
    expect(new Set(versions).size).toBe(3);
    await put(store, SHOP, { spec: { a: 1 } });
    expect((await store.readSpecs(SHOP))[0]?.version).toBe(versions[2]);
  });

  storeTest("specs are not stored over an edit, an addition or a removal that came in between", async (store) => {
    await put(store, SHOP, { spec: {} });
    for (const data of [{ spec: {} }, { spec: { nodeCount: 2 } }, undefined]) {
      const seen = await store.readSpecs(SHOP);
      await put(store, WEB, data);
      expect(await store.writeSpecs(SHOP, [{ resource: SHOP, data: { state: "absent" } }], seen)).toBe("conflict");
    }
    expect((await store.readSpecs(SHOP)).map(({ data }) => data)).toEqual([{ spec: {} }]);
  });

  storeTest("specs and their history are stored together or not at all", async (store) => {
    const write = (id: string) =>
      store.writeSpecs(SHOP, [{ resource: SHOP, data: { spec: {} } }], [], [entry(SHOP, 5, id)]);
    expect([await write("aa"), await write("bb")]).toEqual(["written", "conflict"]);
    expect(await store.readHistory(SHOP, 10)).toEqual([entry(SHOP, 5, "aa")]);
  });

  storeTest("our own documents are written and removed only at the expected version", async (store) => {
    const first = await versionOf(store.write("state", SHOP, envelope(SHOP, "one", 5), NEW));
    expect(await store.read("state", SHOP)).toEqual({ ...envelope(SHOP, "one", 5), version: first });
    expect(await store.read("controls", SHOP)).toBeUndefined();
    const second = await versionOf(store.write("state", SHOP, envelope(SHOP, "two"), { expected: first }));

    for (const expected of [undefined, first]) {
      for (const next of [envelope(SHOP, "late"), undefined]) {
        expect(await store.write("state", SHOP, next, { expected })).toEqual({ kind: "conflict" });
      }
    }
    expect(await store.read("state", SHOP)).toEqual({ ...envelope(SHOP, "two"), version: second });
    await versionOf(store.write("state", SHOP, undefined, { expected: second }));
    expect(await store.write("state", SHOP, envelope(SHOP, "late"), { expected: second })).toEqual({
      kind: "conflict",
    });
    expect(await store.read("state", SHOP)).toBeUndefined();
  });

  storeTest("of 20 instances that race for a lease, one wins", async (store, connect) => {
    const instances = Array.from({ length: 20 }, connect);
    let expected: string | undefined;
    for (const round of ["no state yet", "a released lease"]) {
      const outcomes = await Promise.all(
        instances.map((instance, n) => instance.write("state", SHOP, envelope(SHOP, `${round} ${n}`), { expected })),
      );
      const winners = outcomes.flatMap((outcome, n) => (outcome.kind === "written" ? [{ n, ...outcome }] : []));
      expect(winners).toHaveLength(1);
      expected = winners[0]?.version;
      expect(await store.read("state", SHOP)).toMatchObject({ body: `${round} ${winners[0]?.n}`, version: expected });
    }
  });

  storeTest("an intent and its history are recorded only while specs and controls are unchanged", async (store) => {
    await put(store, SHOP, { spec: {} });
    const lease = await versionOf(store.write("state", SHOP, envelope(SHOP, "lease"), NEW));
    const look = async () => ({
      specs: await store.readSpecs(SHOP),
      controlsVersion: (await store.read("controls", SHOP))?.version,
    });
    const intend = (unchanged: Awaited<ReturnType<typeof look>>, expected = lease) =>
      store.write("state", SHOP, envelope(SHOP, "intent"), { expected, unchanged, history: [entry(SHOP, 1)] });

    for (const interfere of [
      () => put(store, SHOP, { spec: { description: "edited" } }),
      () => put(store, WEB, { spec: {} }),
      () => put(store, WEB, undefined),
      () => store.write("controls", SHOP, envelope(SHOP, "paused"), NEW),
    ]) {
      const seen = await look();
      await interfere();
      expect(await intend(seen)).toEqual({ kind: "conflict" });
    }
    expect(await store.readHistory(SHOP, 10)).toEqual([]);

    const version = await versionOf(intend(await look()));
    expect(await store.read("state", SHOP)).toMatchObject({ body: "intent", version });
    expect(await store.readHistory(SHOP, 10)).toEqual([entry(SHOP, 1)]);
    expect(await intend(await look())).toEqual({ kind: "conflict" });
  });

  storeTest("a document and the notices that it causes are stored together or not at all", async (store) => {
    const write = (key: string) =>
      store.write("state", SHOP, envelope(SHOP, key), { ...NEW, notices: [grouped(key, "OUTBOX", "text")] });
    expect([(await write("outbox/a")).kind, (await write("outbox/b")).kind]).toEqual(["written", "conflict"]);
    expect(await store.readProject("notices", "OUTBOX")).toMatchObject([{ key: "outbox/a", body: "text" }]);
  });

  storeTest("a commit stores specs, controls, members and history together, and only once", async (store) => {
    await put(store, WEB, { spec: {} });
    const lease = await replace(store, "rollouts", grouped(LEASE, "LEASES", ""));
    for (const body of ["created", "replaced"]) {
      const commit = await commitOf(store, body);
      expect([await store.commit(commit), await store.commit(commit)]).toEqual(["written", "conflict"]);
      expect(await committed(store)).toMatchObject(allSaying(body));
    }
    expect((await store.read("rollouts", LEASE))?.version).toBe(lease);
  });

  storeTest("a commit writes nothing once a spec, the controls or a guard has changed", async (store) => {
    await put(store, SHOP, { spec: {} });
    await replace(store, "rollouts", grouped(LEASE, "LEASES", "ours"));
    const rollout = await replace(store, "rollouts", grouped(ROLLOUT, "OPEN", ""));
    for (const interfere of [
      () => put(store, SHOP, { spec: { description: "edited" } }),
      () => put(store, WEB, { spec: {} }),
      () => put(store, WEB, undefined),
      () => replace(store, "controls", envelope(SHOP, "paused")),
      () => replace(store, "controls", envelope(SHOP, "resumed")),
      () => replace(store, "rollouts", grouped(LEASE, "LEASES", "theirs")),
      () => store.write("rollouts", ROLLOUT, undefined, { expected: rollout }),
    ]) {
      const commit = await commitOf(store, "late");
      await interfere();
      const before = await committed(store);
      expect(await store.commit(commit)).toBe("conflict");
      expect(await committed(store)).toEqual(before);
    }
    expect(await store.commit(await commitOf(store, "in time"))).toBe("written");
  });

  storeTest("of two commits that race, one is stored whole", async (store, connect) => {
    const commits = await Promise.all(["0", "1"].map((body) => commitOf(store, body)));
    const outcomes = await Promise.all(commits.map((commit) => connect().commit(commit)));
    expect(outcomes.toSorted()).toEqual(["conflict", "written"]);
    expect(await committed(store)).toMatchObject(allSaying(String(outcomes.indexOf("written"))));
  });

  storeTest("overdue rollouts are listed oldest first, and apart from overdue clusters", async (store) => {
    const due = [900, 2000, 2001].map((dueAt) => ({ key: `${ROLLOUT}-${dueAt}`, dueAt }));
    for (const { key, dueAt } of due) await replace(store, "rollouts", { ...grouped(key, "OPEN", ""), dueAt });
    await replace(store, "rollouts", grouped(LEASE, "LEASES", ""));
    await store.write("state", SHOP, envelope(SHOP, "", 1), NEW);

    expect(await store.listDue(2000, 10, "rollouts")).toEqual(due.slice(0, 2));
    expect(await store.listDue(2000, 1, "rollouts")).toEqual(due.slice(0, 1));
    expect(await store.listDue(2000, 10)).toEqual([{ key: SHOP, dueAt: 1 }]);
    await replace(store, "rollouts", grouped(`${ROLLOUT}-900`, "OVER", ""));
    expect(await store.listDue(2000, 10, "rollouts")).toEqual(due.slice(1, 2));
  });

  storeTest("overdue work is listed oldest first, until its state no longer says so", async (store) => {
    const [late, later, future] = ["late", "later", "future"].map((name) => clusterIn("acme", name)) as [
      string,
      string,
      string,
    ];
    const other = clusterIn("acme-prod");
    const version = await versionOf(store.write("state", later, envelope(later, "", 900), NEW));
    await store.write("state", late, envelope(late, "", 2000), NEW);
    await store.write("state", future, envelope(future, "", 2001), NEW);
    await store.write("state", other, envelope(other, ""), NEW);
    await store.write("controls", other, envelope(other, "", 1), NEW);

    expect(await store.listDue(2000, 10)).toEqual([
      { key: later, dueAt: 900 },
      { key: late, dueAt: 2000 },
    ]);
    expect(await store.listDue(2000, 1)).toEqual([{ key: later, dueAt: 900 }]);
    await store.write("state", later, envelope(later, ""), { expected: version });
    expect(await store.listDue(2000, 10)).toEqual([{ key: late, dueAt: 2000 }]);
    expect((await store.readProject("state", "acme")).map(({ key }) => key)).toEqual([future, late, later]);
    expect(await store.readProject("controls", "acme")).toEqual([]);
  });

  storeTest("history comes newest first, once per entry, and for one cluster only", async (store) => {
    const now = 1_790_000_000_123;
    await store.appendHistory([entry(SHOP, 999), entry(SHOP, now), entry(`${SHOP}-2`, 5), entry(`${SHOP}s`, 5)]);
    const history = [entry(SHOP, now), entry(SHOP, 1000, "cd"), entry(SHOP, 1000), entry(SHOP, 1000)];
    await store.write("state", SHOP, envelope(SHOP, ""), { ...NEW, history });
    expect(await store.readHistory(SHOP, 10)).toEqual([
      entry(SHOP, now),
      entry(SHOP, 1000),
      entry(SHOP, 1000, "cd"),
      entry(SHOP, 999),
    ]);
    expect(await store.readHistory(SHOP, 1)).toEqual([entry(SHOP, now)]);
  });
}
