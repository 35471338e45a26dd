/** Whether the workloads that were ready before a rollout came to a cluster are ready afterwards. */
import { digest } from "../spec/json.ts";
import * as objects from "./snapshot/objects.ts";
import { isReady, parsed } from "./snapshot/objects.ts";
import type { Reducer } from "./snapshot/types.ts";

interface Controller {
  /** The id changes with the pod template, so after an application's own rollout the controller counts as a new one. */
  id: string;
  owner: string;
  isDaemonSet: boolean;
  wanted: number;
  ready: number;
}

export interface Readiness {
  controllers: Controller[];
  nodes: { id: string; name: string; ready: boolean; createdAt: number }[];
}

export const CONTROLLER_KINDS = ["Deployment", "StatefulSet", "DaemonSet"] as const;

const idOf = (...parts: unknown[]): string => digest(parts).slice(0, 8);

export function readinessReducer(): Reducer<Readiness> {
  const found: Readiness = { controllers: [], nodes: [] };
  function add(kind: string, object: unknown): void {
    if (kind === "Node") {
      const { metadata, status } = parsed(objects.node, object);
      const createdAt = Date.parse(metadata.creationTimestamp ?? "") || 0;
      found.nodes.push({
        id: idOf(metadata.name, metadata.uid),
        name: metadata.name,
        ready: isReady(status),
        createdAt,
      });
      return;
    }
    const { metadata, spec, status } = parsed(objects.controller, object);
    const [owner, isDaemonSet] = [`${metadata.namespace ?? "default"}/${kind}/${metadata.name}`, kind === "DaemonSet"];
    const wanted = isDaemonSet ? (status?.desiredNumberScheduled ?? 0) : (spec?.replicas ?? 1);
    const ready = (isDaemonSet ? status?.numberReady : status?.readyReplicas) ?? 0;
    found.controllers.push({ id: idOf(owner, metadata.uid, spec?.template), owner, isDaemonSet, wanted, ready });
  }
  return { add, finish: () => found };
}

/** A baseline is stored as it stands, so it holds digests and no name. */
export interface Baseline {
  /** The replicas of each controller that was fully ready. */
  ready: Record<string, number>;
  nodes: string[];
}

/** The controllers with the most replicas are watched, which keeps a cluster's record small. */
export const WATCHED_CONTROLLERS = 3000;

export function baselineOf({ controllers, nodes }: Readiness): Baseline {
  const whole = controllers.filter(({ wanted, ready }) => wanted > 0 && ready >= wanted);
  const watched = whole.sort((a, b) => b.wanted - a.wanted).slice(0, WATCHED_CONTROLLERS);
  return { ready: Object.fromEntries(watched.map(({ id, wanted }) => [id, wanted])), nodes: nodes.map(({ id }) => id) };
}

/**
 * The controllers that lack ready pods and the new nodes that are not ready, in words, by id. Nodes that were created
 * after `youngSince` may still be starting their daemons.
 */
export function shortOf(
  baseline: Baseline,
  { controllers, nodes }: Readiness,
  youngSince: number,
): Map<string, string> {
  const old = new Set(baseline.nodes);
  const starting = nodes.filter(({ createdAt }) => createdAt > youngSince).length;
  const short = controllers.filter(({ id, isDaemonSet, wanted, ready }) => {
    const had = baseline.ready[id];
    // Replicas that scaling has added or removed since do not count.
    return had !== undefined && ready < (isDaemonSet ? wanted - starting : Math.min(had, wanted));
  });
  const unready = nodes.filter(({ id, ready }) => !ready && !old.has(id));
  return new Map([
    ...short.map(({ id, owner, wanted, ready }) => [id, `${owner} has ${ready} of ${wanted} pods ready`] as const),
    ...unready.map(({ id, name }) => [id, `the new node ${name} is not ready`] as const),
  ]);
}
