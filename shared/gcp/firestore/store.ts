/** Every query orders by id, upwards, or filters on one field: none needs an index beyond the automatic ones. */
import {
  type DocumentReference,
  type DocumentSnapshot,
  FieldPath,
  FieldValue,
  type Query,
  type Transaction,
} from "@google-cloud/firestore";
import type {
  Collection,
  Commit,
  Envelope,
  HistoryEnvelope,
  Store,
  StoredSpec,
  WriteOptions,
} from "../../reconcile/ports.ts";
import { formatName, splitName } from "../../spec/names.ts";
import type { Database } from "../clients/firestore.ts";
import {
  COLLECTIONS,
  envelopeFields,
  envelopePath,
  historyFields,
  historyIds,
  historyPath,
  readEnvelope,
  readHistoryEnvelope,
  timeOf,
  versionOf,
} from "./documents.ts";
import { fromStored, toStored } from "./values.ts";
import { sameVersions } from "./versions.ts";

/** A version from 1970, which no document has: a write that expects it meets a conflict. */
const OUTDATED = "1.000000000";

function isSpecPath(path: string): boolean {
  const id = splitName(path);
  return id !== undefined && formatName(id) === path;
}

export function createFirestoreStore(database: Database): Store {
  const { firestore, read } = database;
  const poolsOf = (cluster: string): Query => firestore.doc(cluster).collection("nodePools");
  const envelopeAt = (collection: Collection, key: string): DocumentReference =>
    firestore.doc(envelopePath(collection, key));

  const toSpecs = (documents: DocumentSnapshot[]): StoredSpec[] =>
    documents
      .filter(({ exists, ref }) => exists && isSpecPath(ref.path))
      .map((document) => ({
        resource: document.ref.path,
        data: fromStored(document.data(), database.root),
        version: versionOf(document) ?? "",
      }))
      .sort((a, b) => (a.resource < b.resource ? -1 : 1));

  /** Runs the query on the database as an earlier read saw it. */
  async function queryAsOf(earlier: Pick<DocumentSnapshot, "readTime">, query: Query): Promise<DocumentSnapshot[]> {
    const options = { readOnly: true, readTime: earlier.readTime } as const;
    return (await read(() => firestore.runTransaction((transaction) => transaction.get(query), options))).docs;
  }

  /** Whether the cluster's specs, and its controls if `expected` has them, are as they were read. */
  async function isUnchanged(
    transaction: Transaction,
    cluster: string,
    expected: { specs: StoredSpec[]; controls?: { version: string | undefined } },
  ): Promise<boolean> {
    const withControls = expected.controls ? [envelopeAt("controls", cluster)] : [];
    const documents = await read(() => transaction.getAll(firestore.doc(cluster), ...withControls));
    const pools = await read(() => transaction.get(poolsOf(cluster).select()));
    const controls = documents[1];
    return (
      sameVersions(toSpecs([...documents, ...pools.docs]), expected.specs) &&
      (controls && versionOf(controls)) === expected.controls?.version
    );
  }

  function addHistory(transaction: Transaction, entries: HistoryEnvelope[]): void {
    for (const entry of entries) transaction.set(firestore.doc(historyPath(entry)), historyFields(entry));
  }

  function replaceSpecs(transaction: Transaction, writes: Commit["specs"] = []): void {
    for (const { resource, data } of writes) {
      if (data) transaction.set(firestore.doc(resource), toStored(data));
      else transaction.delete(firestore.doc(resource));
    }
  }

  async function guardsHold(transaction: Transaction, guards: Commit["guards"] = []): Promise<boolean> {
    if (guards.length === 0) return true;
    const documents = await read(() => transaction.getAll(...guards.map(({ key }) => envelopeAt("rollouts", key))));
    return documents.every((document, index) => versionOf(document) === guards[index]?.version);
  }

  function replaceEnvelope(
    transaction: Transaction,
    document: DocumentReference,
    envelope: Envelope | undefined,
    expected: WriteOptions["expected"],
  ): void {
    const precondition = expected === undefined ? { exists: false } : { lastUpdateTime: timeOf(expected) };
    if (!envelope) transaction.delete(document, precondition);
    else if (expected === undefined) transaction.create(document, envelopeFields(envelope));
    // `set` takes no precondition, and `update` keeps a field that it is not given.
    else transaction.update(document, { dueAt: FieldValue.delete(), ...envelopeFields(envelope) }, precondition);
  }

  const readOne: Store["read"] = async (collection, key) => {
    const document = await read(() => envelopeAt(collection, key).get());
    return document.exists ? readEnvelope(document) : undefined;
  };

  /**
   * A transaction does not tell the time of its commit, so the version is read back. If someone has replaced the
   * document in between, their version must not pass for ours: a pass that lost its lease could then write on.
   */
  async function versionWritten(collection: Collection, key: string, envelope: Envelope): Promise<string> {
    const found = await readOne(collection, key);
    return found?.body === envelope.body && found.dueAt === envelope.dueAt ? found.version : OUTDATED;
  }

  return {
    async readSpecs(cluster) {
      const own = await read(() => firestore.doc(cluster).get());
      return toSpecs([own, ...(await queryAsOf(own, poolsOf(cluster)))]);
    },

    async hasSpecs(cluster) {
      if ((await read(() => firestore.doc(cluster).get())).exists) return true;
      return !(await read(() => poolsOf(cluster).select().limit(1).get())).empty;
    },

    // No document is stored at `projects/P`. Unlike a query, a listing includes those that only have children.
    listProjects: async () =>
      (await read(() => firestore.collection("projects").listDocuments())).map(({ id }) => id).sort(),

    async readProjectSpecs(project) {
      // Paths compare segment by segment, so the range for `acme` ends before `acme-prod`.
      const inProject = (collection: string): Query =>
        firestore
          .collectionGroup(collection)
          .orderBy(FieldPath.documentId())
          .startAt(`projects/${project}`)
          .endBefore(`projects/${project}\0`);
      const clusters = await read(() => inProject("clusters").get());
      return toSpecs([...clusters.docs, ...(await queryAsOf(clusters, inProject("nodePools")))]);
    },

    async writeSpecs(cluster, writes, specs, history = []) {
      const written = await database.writeIf(
        (transaction) => {
          replaceSpecs(transaction, writes);
          addHistory(transaction, history);
        },
        (transaction) => isUnchanged(transaction, cluster, { specs }),
      );
      return written ? "written" : "conflict";
    },

    read: readOne,

    async readProject(collection, project) {
      const query = firestore.collection(COLLECTIONS[collection]).where("project", "==", project);
      return (await read(() => query.get())).docs.map(readEnvelope).sort((a, b) => (a.key < b.key ? -1 : 1));
    },

    async write(collection, key, envelope, { expected, unchanged, last, history = [], notices = [] }) {
      const written = await database.writeIf(
        (transaction) => {
          replaceEnvelope(transaction, envelopeAt(collection, key), envelope, expected);
          addHistory(transaction, history);
          for (const entry of notices) transaction.set(envelopeAt("notices", entry.key), envelopeFields(entry));
        },
        unchanged &&
          ((transaction) =>
            isUnchanged(transaction, key, {
              specs: unchanged.specs,
              controls: { version: unchanged.controlsVersion },
            })),
      );
      if (!written) return { kind: "conflict" };
      return {
        kind: "written",
        version: envelope && !last ? await versionWritten(collection, key, envelope) : OUTDATED,
      };
    },

    async commit({ cluster, unchanged, guards, envelopes, specs, history = [] }) {
      const expected = { specs: unchanged.specs, controls: { version: unchanged.controlsVersion } };
      const written = await database.writeIf(
        (transaction) => {
          replaceSpecs(transaction, specs);
          for (const { collection, envelope } of envelopes)
            transaction.set(envelopeAt(collection, envelope.key), envelopeFields(envelope));
          addHistory(transaction, history);
        },
        async (transaction) => (await isUnchanged(transaction, cluster, expected)) && guardsHold(transaction, guards),
      );
      return written ? "written" : "conflict";
    },

    async listDue(time, limit, collection = "state") {
      const query = firestore.collection(COLLECTIONS[collection]).where("dueAt", "<=", time).orderBy("dueAt");
      const { docs } = await read(() => query.select("key", "dueAt").limit(limit).get());
      return docs.map(readEnvelope).map(({ key, dueAt = 0 }) => ({ key, dueAt }));
    },

    appendHistory: (entries) => database.write((transaction) => addHistory(transaction, entries)),

    async readHistory(cluster, limit) {
      const { start, end } = historyIds(cluster);
      const query = firestore
        .collection(COLLECTIONS.history)
        .orderBy(FieldPath.documentId())
        .startAt(start)
        .endBefore(end)
        .limit(Math.min(limit, 2 ** 31 - 1));
      return (await read(() => query.get())).docs.map(readHistoryEnvelope);
    },
  };
}
