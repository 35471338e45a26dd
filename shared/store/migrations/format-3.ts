/**
 * From formats 1 and 2, whose bodies are alike: 2 only marked controls that had holdbacks. Both kept `dueAt` only in
 * the envelope, and had other names for the controller state's fields. `holdbacks.ts` has what concerns rollouts.
 */
import { type JsonObject, objectOf, without } from "../../spec/json.ts";
import { eachItem, eachValue, ifObject, type Migration } from "./migration.ts";

function resource({ origin = "unknown", spent, owned, ...rest }: JsonObject): JsonObject {
  const ownership = origin === "created" ? "ours" : origin;
  return { ...rest, lifecycle: { phase: spent ? "deleted" : ownership }, ownedKeys: owned };
}

function pendingWrite({ witness, ...rest }: JsonObject): JsonObject {
  const { pool, paths } = objectOf(witness);
  return { ...rest, pool, readback: paths };
}

function controllerState(memory: JsonObject): JsonObject {
  const { defaultPool, bootstrap, resources, flights, blocks, backoff, spentApprovals, ...rest } = memory;
  return {
    ...rest,
    ownsDefaultPool: defaultPool,
    ownsBootstrapPool: bootstrap,
    resources: eachValue(resources, resource),
    writes: eachItem(flights, pendingWrite),
    // In the older formats, only a backoff's key showed that it was a creation's.
    backoffs: eachValue(blocks, (block, key) => ({ ...block, ofCreation: key.endsWith(":create") })),
    clusterBackoff: backoff,
    usedApprovals: spentApprovals,
  };
}

export const clusterRecordTo3: Migration = {
  to: 3,
  migrate: (body, { dueAt }) =>
    ifObject(body, ({ memory, statuses, waves: _verdicts, ...rest }) => ({
      ...rest,
      dueAt,
      state: ifObject(memory, controllerState),
      statuses: eachItem(statuses, ({ speaksOf, ...status }) => ({ ...status, inputsDigest: speaksOf })),
    })),
};

/** The tick's record told `gker` which formats the functions read. */
export const fanOutTo3: Migration = { to: 3, migrate: (body) => ifObject(body, (old) => without(old, "format")) };
