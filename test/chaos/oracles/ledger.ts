/** What the oracles know of one cluster: what users wrote, what was changed externally, and what we sent. */
import type { Scheduler } from "../harness/scheduler.ts";
import { type Declared, isIgnored, type Manifest } from "../model/declared.ts";
import type { Live } from "../model/fields.ts";
import { CLUSTER_DOC, labelOf, type Shape } from "../model/fleet.ts";
import type { Watch } from "../nodes/watch.ts";
import type { Verdict } from "./verdict.ts";

export function createLedger(scheduler: Scheduler, verdict: Verdict, watch: Watch, shape: Shape) {
  const diary = watch.diaryOf(shape.resource);
  const expect: Verdict["expect"] = (holds, assertion, detail) =>
    verdict.expect(holds, assertion, () => `in ${labelOf(shape.resource)}, ${detail?.() ?? ""}`);
  return {
    shape,
    diary,
    roleOf: watch.roleOf,
    readLag: diary.readLag,
    expect,
    count: verdict.count,
    now: scheduler.now,
    declared: { manifests: {}, pauses: [], approved: [] } as Declared,
    declaredAt: 0,
    /** When the last operation of someone in the Cloud console, or of GKE itself, ends. */
    externalUntil: 0,
    /** By `name path`: changes by hand, and our writes that GKE dropped. */
    undone: new Map<string, number>(),
    /** By `name path`, or `name` for all its fields: when the loop breaker last had a reason to let it be written. */
    rearmedAt: new Map<string, number>(),
    /** `clusterId name`: we created it, or were entitled to adopt it. */
    ours: new Set<string>(),
    created: new Set<string>(),
    /** `name path`: keys that we may remove, and those that we must once the spec drops them. */
    mayRemove: new Set<string>(),
    mustRemove: new Set<string>(),
    /** When each document last gave up its keys, by being removed, made absent or ignoring some. */
    gaveUpAt: new Map<string, number>(),
    /** Documents that say absent, and whose status has said Deleted. */
    confirmedGone: new Set<string>(),
    /** Documents whose pool we may have lost sight of, since they were removed for a while or gave it to another. */
    forgotten: new Set<string>(),
    /** Documents with an operation that failed. */
    failed: new Set<string>(),
    /** The id of the cluster whose `default-pool` had a document of its own, until it has passed to the cluster's. */
    defaultPoolDeclaredOn: undefined as string | undefined,
    /** A frozen instance sent a write after its lease ended: the remaining gap of docs/promises.md. */
    lateWrite: false,
    lastWriteAt: 0,

    truth: () => scheduler.sim.peek(shape.resource) as Live | undefined,
    /** A pool's nodes in each zone, from its instance group. */
    sizeOf(pool: Live | undefined) {
      const group = pool && scheduler.sim.instanceGroup(pool.instanceGroupUrls[0]);
      return group?.ok ? Number(group.response.targetSize ?? 0) : undefined;
    },
  };
}

export type Ledger = ReturnType<typeof createLedger>;

export function declare(ledger: Ledger, change: Partial<Declared>) {
  ledger.declared = { ...ledger.declared, ...change };
  ledger.declaredAt = ledger.now();
}

export function rearm({ rearmedAt, now }: Ledger, scope: string, time = now()) {
  rearmedAt.set(scope, Math.max(time, rearmedAt.get(scope) ?? 0));
}

/** A new value re-arms its field. Any other kind of edit is allowed to re-arm the whole document. */
function rearmByEdit(ledger: Ledger, name: string, before: Manifest | undefined, after: Manifest | undefined) {
  const [was, is] = [before, after].map((manifest) => JSON.stringify(manifest && { ...manifest, fields: {} }));
  if (was !== is) rearm(ledger, name);
  for (const path of Object.keys({ ...before?.fields, ...after?.fields })) {
    if (before?.fields[path] !== after?.fields[path]) rearm(ledger, `${name} ${path}`);
  }
}

function giveUpKeys({ mustRemove, gaveUpAt, now }: Ledger, name: string, manifest: Manifest | undefined) {
  const all = !manifest || manifest.absent;
  if (all || manifest.policy.ignore) gaveUpAt.set(name, now());
  for (const key of mustRemove) {
    if (key.startsWith(`${name} `) && (all || isIgnored(manifest, key.slice(name.length + 1)))) mustRemove.delete(key);
  }
}

/** Notes that a document was stored or, with no manifest, removed. */
export function recordManifest(ledger: Ledger, name: string, manifest: Manifest | undefined) {
  rearmByEdit(ledger, name, ledger.declared.manifests[name], manifest);
  giveUpKeys(ledger, name, manifest);
  declare(ledger, { manifests: { ...ledger.declared.manifests, [name]: manifest } });
  if (!manifest?.absent) ledger.confirmedGone.delete(name);
  if (!manifest || (manifest.absent && manifest.policy.onDelete === "abandon")) ledger.forgotten.add(name);
  if (!manifest && name === CLUSTER_DOC) ledger.defaultPoolDeclaredOn = undefined;
}

/** A replaced pool passes to the document that has its live name, and may bring its ownership and keys along. */
export function recordHandover({ ours, mayRemove, forgotten, failed, undone }: Ledger, from: string, to: string) {
  forgotten.add(from);
  if (failed.has(from)) failed.add(to);
  for (const key of ours) if (key.endsWith(` ${from}`)) ours.add(`${key.split(" ")[0]} ${to}`);
  for (const key of mayRemove) if (key.startsWith(`${from} `)) mayRemove.add(key.replace(from, to));
  for (const [key, times] of undone) if (key.startsWith(`${from} `)) undone.set(key.replace(from, to), times);
}
