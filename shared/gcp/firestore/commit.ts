/** A commit as one Firestore transaction. */
import { FieldValue, type Transaction } from "@google-cloud/firestore";
import {
  type Commit,
  type Expectation,
  type Place,
  type Put,
  type RecordExpectation,
  samePlace,
  sameVersions,
} from "../../store/port.ts";
import type { Database } from "../clients/firestore.ts";
import { documentPath, envelopeFields, timeOf, versionOf } from "./documents.ts";
import { poolsOf, specsIn } from "./specs.ts";
import { toStored } from "./values.ts";

/** `set` takes no precondition, and `update` keeps a field that it is not given. */
const CLEARED = { dueAt: FieldValue.delete(), expiresAt: FieldValue.delete() };

function write({ firestore }: Database, transaction: Transaction, put: Put, expected?: RecordExpectation): void {
  const document = firestore.doc("resource" in put ? put.resource : documentPath(put));
  const fields = "resource" in put ? put.data && toStored(put.data) : put.envelope && envelopeFields(put.envelope);
  if (expected?.version !== undefined) {
    const precondition = { lastUpdateTime: timeOf(expected.version) };
    if (fields) transaction.update(document, { ...CLEARED, ...fields }, precondition);
    else transaction.delete(document, precondition);
  } else if (!fields) transaction.delete(document, expected && { exists: false });
  else if (expected) transaction.create(document, fields);
  else transaction.set(document, fields);
}

/** Reads in the transaction, so that what it has read cannot change before the commit. */
async function allHold(database: Database, transaction: Transaction, expectations: Expectation[]): Promise<boolean> {
  const { firestore, read } = database;
  const references = expectations.map((each) => firestore.doc("cluster" in each ? each.cluster : documentPath(each)));
  const documents = await read(() => transaction.getAll(...references));
  for (const [index, document] of documents.entries()) {
    const expected = expectations[index];
    if (expected && "cluster" in expected) {
      const pools = await read(() => transaction.get(poolsOf(database, expected.cluster).select()));
      if (!sameVersions(specsIn(database, [document, ...pools.docs]), expected.specs)) return false;
    } else if (versionOf(document) !== expected?.version) return false;
  }
  return true;
}

/**
 * What is expected of a record that is also written becomes the precondition of that write, and costs no read. A commit
 * that writes specs reads the record all the same: on the emulator, two such commits that raced would otherwise lock
 * each other out.
 */
export async function commitTo(database: Database, { expect = [], put }: Commit): Promise<boolean> {
  const expectedOf = (place: Place): RecordExpectation | undefined =>
    expect.filter((each) => "key" in each).find((each) => samePlace(each, place));
  const writesSpecs = put.some((each) => "resource" in each);
  const preconditions = put.map((each) => ("key" in each && !writesSpecs ? expectedOf(each) : undefined));
  const toRead = expect.filter((each) => !preconditions.some((precondition) => precondition === each));
  const writes = (transaction: Transaction): void =>
    put.forEach((each, index) => write(database, transaction, each, preconditions[index]));
  if (expect.length === 0) return database.write(writes).then(() => true);
  return database.writeIf(writes, toRead.length > 0 ? (reader) => allHold(database, reader, toRead) : undefined);
}
