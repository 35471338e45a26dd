/** Storing one cluster's specs, with the holds and the prune marks that go with them. */
import { type Controls, NO_CONTROLS, type PruneMark } from "../../plan/core/controls.ts";
import { effectiveSpecs } from "../../plan/core/effective-spec.ts";
import { STATE_PATH } from "../../plan/core/hold.ts";
import { withoutVoid } from "../../plan/held/changes.ts";
import { putHolds, shrunk, wakeRolloutsNow } from "../../reconcile/holds.ts";
import { withoutEdited } from "../../rollout/start/overlap.ts";
import { sameJson } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { CONTROLS } from "../../store/kinds.ts";
import type { Expectation, Put, SpecPut, StoredSpec } from "../../store/port.ts";
import { commit, read, readValue, unchanged } from "../../store/records.ts";
import { specsUnchanged } from "../../store/specs.ts";
import { withoutApprovals } from "../controls/approvals.ts";
import { editControls } from "../controls/edit-controls.ts";
import { withoutPruneMarks, withPruneMarks } from "../controls/prune-marks.ts";
import type { ApiPorts } from "../core/ports.ts";
import { holdsDiffer, type HoldWrites } from "../rollouts/starter.ts";

export interface SpecWrites {
  cluster: string;
  stored: StoredSpec[];
  writes: SpecPut[];
  /** The documents that are marked absent because their manifests are missing. */
  pruned?: string[];
  /** The documents whose state the user gave, changed or not. */
  stated: string[];
  history?: Put[];
  /** What else must hold. */
  expect?: Expectation[];
  /** Gives what rollouts store with the specs. Without it, the stated documents' deletion or removal is not held. */
  hold?: (controls: Controls) => Promise<HoldWrites>;
}

function withoutHold(ports: ApiPorts, { cluster, stored, writes, stated }: SpecWrites, controls: Controls): HoldWrites {
  const written = new Map([...stored, ...writes].map(({ resource, data }) => [resource, data]));
  const after = [...written].flatMap(([resource, data]) => (data ? [{ resource, data }] : []));
  const states = stated.map((resource) => ({ pool: idOf(resource).pool, path: STATE_PATH }));
  const holds = withoutVoid(
    controls.holds?.map((hold) => withoutEdited(hold, states)),
    controls.holds ? effectiveSpecs(cluster, after, NO_CONTROLS, false, 0) : [],
  );
  return {
    expect: [],
    put: holdsDiffer(controls, holds) ? putHolds(cluster, controls, holds, ports.clock.now()) : [],
    committed: () => wakeRolloutsNow(ports, shrunk(controls.holds, holds)),
  };
}

async function commitSpecs(ports: ApiPorts, given: SpecWrites): Promise<boolean> {
  const { cluster, stored, writes, history = [], hold } = given;
  const controls = await read(ports.store, CONTROLS, cluster);
  const held = hold ? await hold(controls.value) : withoutHold(ports, given, controls.value);
  if (writes.length + held.put.length === 0) return true;
  const expect = [
    specsUnchanged(cluster, stored),
    ...(given.expect ?? []),
    ...(held.put.length > 0 ? [unchanged(controls), ...held.expect] : []),
  ];
  if (!(await commit(ports.store, { expect, put: [...held.put, ...writes, ...history] }))) return false;
  await held.committed();
  // Controls have no trigger of their own.
  if (writes.length === 0) await ports.queue.publish({ resource: cluster, cause: "spec" });
  return true;
}

/**
 * Writes a cluster's specs if they are still `stored`, and says whether it did. Marks are set before the write and
 * lifted after it, so a failure in between can only cause a needless request for approval.
 */
export async function writeSpecs(ports: ApiPorts, given: SpecWrites): Promise<boolean> {
  const { cluster, stored, writes, pruned = [], stated } = given;
  const isAbsent = (specs: SpecWrites["writes"], name: string): boolean =>
    specs.find(({ resource }) => resource === name)?.data?.state === "absent";
  const after = [...writes, ...stored.filter(({ resource }) => !writes.some((each) => each.resource === resource))];
  const mayBeMarked = stated.filter((name) => isAbsent(stored, name) || isAbsent(after, name));
  const marks = mayBeMarked.length > 0 ? ((await readValue(ports.store, CONTROLS, cluster)).pruned ?? []) : [];
  const outdated = marks.filter(({ resource }) => mayBeMarked.includes(resource));
  // What was approved for a document, such as its deletion in a replacement, was not approved for its prune or its return.
  const ended = [...pruned, ...writes.flatMap(({ resource, data }) => (data ? [] : [resource]))];
  if (ended.length > 0)
    await editControls(ports, cluster, (controls, id) => {
      const next = withPruneMarks(withoutApprovals(controls, ended), pruned, { before: stored, after }, id);
      return sameJson(next, controls) ? undefined : next;
    });
  if (!(await commitSpecs(ports, given))) return false;
  // Only the marks that were read above are lifted, and not one that another apply has set since.
  const isOutdated = (mark: PruneMark): boolean => outdated.some((old) => sameJson(old, mark));
  if (outdated.length > 0) await editControls(ports, cluster, (controls) => withoutPruneMarks(controls, isOutdated));
  return true;
}
