/**
 * Judges that nodes go only by a current decision, in both stories. It follows the calls to GKE. Of the store it notes
 * only that a pass got as far as storing its outcome, and never what that was.
 */
import { TIMING } from "../../../shared/plan/core/timing.ts";
import {
  type Call,
  type Instance,
  type Monitor,
  RELIABLE,
  type Scheduler,
  findingsPutBy,
} from "../harness/scheduler.ts";
import { type Live, poolIn } from "../model/fields.ts";
import { clusterOf, labelOf } from "../model/fleet.ts";
import type { Verdict } from "../oracles/verdict.ts";
import { checkGrowth, type Role, roleOf } from "./autoscaler.ts";
import { createDiary, type Diary, type Pass, type Sent, truthOf } from "./diary.ts";
import { recordSent } from "./entries.ts";
import { checkUpgrade } from "./exclusions.ts";
import { rememberPass, rememberRead } from "./memory.ts";
import { checkPruned } from "./prunes.ts";
import { checkReplaced, checkUpdate } from "./repairs.ts";

function checkSent(diary: Diary, sent: Sent, role: Role | undefined) {
  const { rpc, pool, read, truth } = sent;
  // A call without a token can "delete a namesake".
  if (rpc.startsWith("Create") || read?.id !== truth?.id) return;
  checkUpgrade(diary, sent);
  if (role) diary.count(`step: ${role}`);
  if (pool && (rpc === "DeleteNodePool" || role === "switches off for a deletion")) {
    checkReplaced(diary, sent, pool);
    checkPruned(diary, sent, pool);
  } else if (pool && role === "grows to the minimum") checkGrowth(diary, sent, pool);
  else checkUpdate(diary, sent);
}

const clusterNamedBy = ({ name, parent, cluster }: Live) =>
  cluster ? `${parent}/clusters/${cluster.name}` : clusterOf(name ?? parent);

export function createWatch(scheduler: Scheduler, verdict: Verdict, readLag: number) {
  const { sim, now } = scheduler;
  const diaries = new Map<string, Diary>();
  const instances = new WeakMap<Instance, { began: number; metFault: boolean; passes: Map<string, Pass> }>();
  const roles = new WeakMap<Call, Role | undefined>();

  function diaryOf(resource: string) {
    const expect: Verdict["expect"] = (holds, assertion, detail) =>
      verdict.expect(holds, assertion, () => `in ${labelOf(resource)}, ${detail?.() ?? ""}`);
    const diary = diaries.get(resource) ?? createDiary({ sim, now, resource, readLag, expect, count: verdict.count });
    diaries.set(resource, diary);
    return diary;
  }

  function onWrite(call: Call, diary: Diary, pass: Pass) {
    const [rpc, request] = call.args;
    const truth = truthOf(diary);
    const pool = poolIn(truth, String(request.name).split("/nodePools/")[1] ?? "");
    const sent: Sent = { ...pass, rpc, request, calledAt: call.issuedAt, truth, pool };
    const role = roleOf(diary, sent);
    roles.set(call, role);
    return (result: Live) => {
      const effect = call.fault.gke?.effect;
      if (!result.ok && !(effect === "lose-reply" && result.error.code === 4)) return;
      // "An instance that freezes between its last check and its call can still send it, after its lease has ended."
      const late = now() - call.issuedAt > TIMING.lease;
      if (!late) checkSent(diary, sent, role);
      diary.hadLateWrite ||= late;
      diary.oursUntil = Math.max(diary.oursUntil, scheduler.lastOperationEnd);
      const takesEffect = !effect || effect === "lose-reply";
      const landed = scheduler.network.deliveries === RELIABLE.deliveries ? "audited" : "landed";
      recordSent(diary, sent, role, takesEffect, takesEffect && !late ? landed : "unsure");
    };
  }

  const monitor: Monitor = (call) => {
    const { instance, name, args, fault } = call;
    if (instance.handler !== "reconcile") return undefined;
    const seen = instances.get(instance) ?? { began: call.issuedAt, metFault: false, passes: new Map<string, Pass>() };
    instances.set(instance, seen);
    const { began, passes } = seen;
    if (name === "gke.write") {
      const resource = clusterNamedBy(args[1]);
      return onWrite(call, diaryOf(resource), passes.get(resource) ?? { began, read: undefined, readAt: began });
    }
    seen.metFault ||= fault.gke !== undefined;
    if (name === "gke.getCluster")
      return ({ ok, value, error }) => {
        if (!ok && error.code !== 5) return;
        const pass = { began, read: value, readAt: now() };
        passes.set(args[0], pass);
        rememberRead(diaryOf(args[0]), pass);
      };
    const resource = findingsPutBy(call)?.key ?? "";
    const pass = passes.get(resource);
    if (!pass) return undefined;
    return ({ written }) => {
      if (!written) return;
      // An intent is stored beside the status of an earlier pass.
      const isIntent = findingsPutBy(call)?.envelope?.body.includes('"intended"');
      diaryOf(resource).lastPass = seen.metFault || isIntent ? undefined : pass;
      if (!seen.metFault) rememberPass(diaryOf(resource), pass);
    };
  };

  return {
    /** It must come before any monitor that asks for `roleOf`. */
    monitor,
    diaryOf,
    roleOf: (call: Call) => roles.get(call),
  };
}

export type Watch = ReturnType<typeof createWatch>;
