/** Follows every port call, keeps the ledgers, and hands each write to the oracles. */
import { TIMING } from "../../../shared/plan/core/timing.ts";
import { putsIn } from "../../support/store.ts";
import {
  type Call,
  findingsPutBy,
  type Instance,
  type Monitor,
  type Scheduler,
  specsIn,
  statePutBy,
} from "../harness/scheduler.ts";
import type { Declared } from "../model/declared.ts";
import { type Live, poolIn } from "../model/fields.ts";
import { clusterOf, labelOf } from "../model/fleet.ts";
import { effectsOf, recreatesNodes, signatureOf, targetOf, type Write } from "../model/write.ts";
import { createCallBudget } from "./call-budget.ts";
import { checkAttempt } from "./guards.ts";
import type { Ledger } from "./ledger.ts";
import { createLoopBreakerOracle } from "./loop-breaker.ts";
import { recordCommit, recordRead } from "./ownership.ts";
import type { Verdict } from "./verdict.ts";
import { checkAccepted } from "./writes.ts";

/** What one handler instance has read and committed. */
interface InstanceView {
  declared?: Declared;
  read?: { cluster: Live | undefined; at: number };
  commits: { declared: Declared; at: number }[];
  began: number;
  served: boolean;
  /** Outcomes of calls, which count against the reconciler only once the instance has stored them. */
  unrecorded: (() => void)[];
}

function toWrite(ledger: Ledger, call: Call, view: InstanceView, late: boolean): Write {
  const { issuedAt } = call;
  const [rpc, request] = call.args;
  const recorded = view.commits.findLast(({ at }) => at <= issuedAt && issuedAt - at < TIMING.lease);
  const { declared, at: decidedAt } = recorded ?? { declared: ledger.declared, at: issuedAt };
  const changedExternally = ledger.externalUntil >= (view.read?.at ?? ledger.now()) - ledger.readLag;
  const [target, truth] = [targetOf(declared, rpc, request), ledger.truth()];
  return {
    ...target,
    rpc,
    request,
    declared,
    decidedAt,
    sentAt: issuedAt,
    began: view.began,
    role: ledger.roleOf(call),
    truth,
    read: view.read?.cluster,
    size: ledger.sizeOf(poolIn(truth, target.pool ?? "")),
    staleRead: late || changedExternally || ledger.lateWrite,
  };
}

function monitorCluster(scheduler: Scheduler, ledger: Ledger): Monitor {
  const { expect, count, shape } = ledger;
  const views = new WeakMap<Instance, InstanceView>();
  const budget = createCallBudget(scheduler, ledger);
  const loopBreaker = createLoopBreakerOracle(ledger);
  let recreating = { pool: "", until: 0 };

  function checkOneRecreation(write: Write) {
    const { pool = "", request, read } = write;
    if (!request.nodeVersion && !effectsOf(write, read).some(({ path }) => recreatesNodes(path))) return;
    const alone = recreating.until <= scheduler.now() || ledger.lateWrite;
    expect(alone, "one pool at a time has its nodes recreated", () => `${pool} and ${recreating.pool}`);
    recreating = { pool, until: scheduler.lastOperationEnd };
  }

  function onAccepted(write: Write, { fault }: Call, view: InstanceView, { replied, late }: Record<string, boolean>) {
    const effect = fault.gke?.effect;
    if (replied && !fault.overdue && (!effect || effect === "ignore")) {
      view.unrecorded.push(() => budget.recordedWrite(write));
      if (effect) view.unrecorded.push(() => loopBreaker.recordIgnored(write));
    }
    count(`step: ${write.rpc}`);
    if (late) count("excused: a write fell into the remaining gap");
    else loopBreaker.checkAccepted(write);
    ledger.lateWrite ||= Boolean(late);
    checkAccepted(ledger, write, effect);
    checkOneRecreation(write);
    if (effect === "fail" || effect === "stockout") ledger.failed.add(write.name);
  }

  function monitorWrite(call: Call, view: InstanceView) {
    const late = scheduler.now() - call.issuedAt > TIMING.lease;
    const write = toWrite(ledger, call, view, late);
    const { name, parent, cluster } = write.request;
    const target = cluster ? `${parent}/clusters/${cluster.name}` : clusterOf(name ?? parent);
    expect(target === shape.resource, "a pass writes to its own cluster only", () => target);
    ledger.lastWriteAt = scheduler.now();
    checkAttempt(ledger, write);
    if (!late) budget.checkWrite(write);
    return (result: Live) => {
      const accepted = result.ok || (call.fault.gke?.effect === "lose-reply" && result.error.code === 4);
      scheduler.note(`GKE ${accepted ? "accepts" : "refuses"} ${labelOf(target)} ${signatureOf(write).slice(0, 400)}`);
      if (accepted) return onAccepted(write, call, view, { replied: result.ok, late });
      if (!call.fault.overdue)
        view.unrecorded.push(() => budget.recordedRefusal(write, result.error.code, view.declared));
      return count(`refused: code ${result.error.code}`);
    };
  }

  function onRead(view: InstanceView, { ok, value, error }: Live) {
    if (!ok && error.code !== 5) return;
    view.read = { cluster: value, at: scheduler.now() };
    if (ledger.readLag > 0 && value?.etag !== ledger.truth()?.etag) count("fault: stale read");
    if (view.declared) recordRead(ledger, view.declared, value);
  }

  function onStateWritten(view: InstanceView, call: Call, { written }: Live) {
    if (!written) return count("race: a conditional write lost");
    const envelope = statePutBy(call)?.envelope;
    const history = putsIn(call.args[0], "history").flatMap((entry) => entry.envelope ?? []);
    budget.recordedState(envelope, view.read ? view.began : 0);
    if (!view.read || !findingsPutBy(call)) return;
    view.commits.push({ declared: ledger.declared, at: scheduler.now() });
    for (const record of view.unrecorded.splice(0)) record();
    if (view.declared) recordCommit(ledger, view.declared, view.read.cluster, envelope, history);
  }

  return (call) => {
    const { instance, name, args } = call;
    const view = views.get(instance) ?? {
      began: scheduler.now(),
      served: budget.isServed(instance),
      commits: [],
      unrecorded: [],
    };
    views.set(instance, view);
    if (name === "store.list" && args[0] === "specs" && args[1].cluster && !args[1].limit)
      view.declared = ledger.declared;
    if (name === "queue.schedule") budget.checkTimers();
    if (view.served)
      expect(
        name === "store.get" || (name === "store.list" && !args[1].limit),
        "a message that a pass has served starts no other",
        () => name,
      );
    if (name === "gke.write") return monitorWrite(call, view);
    if (name === "gke.getCluster") return (result) => onRead(view, result);
    return statePutBy(call) ? (result) => onStateWritten(view, call, result) : undefined;
  };
}

/** A pass belongs to the cluster that its message names, and another handler's call to the one in its arguments. */
export function monitorPorts(scheduler: Scheduler, { expect }: Verdict, ledgers: Ledger[]): Monitor {
  const monitors = new Map(ledgers.map((ledger) => [ledger.shape.resource, monitorCluster(scheduler, ledger)]));
  return (call) => {
    const { instance, name, args } = call;
    const inPass = instance.handler === "reconcile";
    if (name === "store.commit") expect(specsIn(args[0]).length === 0, "no spec is written by us");
    if (name === "gke.write") expect(inPass, "only a pass writes to GKE", () => instance.handler);
    const resource = inPass
      ? JSON.parse(instance.message?.data ?? "").resource
      : (args[0]?.resource ?? args[0]?.key ?? statePutBy(call)?.key);
    return monitors.get(clusterOf(String(resource)))?.(call);
  };
}
