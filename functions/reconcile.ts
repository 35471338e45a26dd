import { reconcile } from "../shared/reconcile/pass.ts";
import { CAUSES, type Ports, type WorkMessage } from "../shared/reconcile/ports.ts";
import { answerProbe, isProbe } from "../shared/reconcile/probes.ts";
import { untilUnreadable } from "../shared/reconcile/unreadable.ts";
import { strategyIn } from "../shared/spec/strategy.ts";
import { ROLLOUT } from "../shared/store/kinds.ts";
import { type Delivery, logUnreadable, parseObject } from "./delivery.ts";

/** An unknown `cause` or a bad `dueAt` is dropped. They only let a pass be skipped, so at worst a needless one runs. */
function readWork(data: string): WorkMessage | undefined {
  const { resource, cause, dueAt } = parseObject(data) ?? {};
  if (typeof resource !== "string") return undefined;
  return {
    resource,
    cause: CAUSES.find((known) => known === cause),
    ...(typeof dueAt === "number" && Number.isFinite(dueAt) && { dueAt }),
  };
}

async function work(ports: Ports, message: WorkMessage, publishedAt: number | undefined): Promise<void> {
  const { resource } = message;
  if (isProbe(resource)) await answerProbe(ports, message);
  // A cold pass need not load the controller.
  else if (strategyIn(resource) ?? resource.startsWith(ROLLOUT.prefix))
    await (await import("../shared/rollout/controller.ts")).controlRollouts(ports, resource);
  else await reconcile(ports, message, publishedAt);
}

export async function handleWork(ports: Ports, delivery: Delivery): Promise<void> {
  const message = readWork(delivery.data);
  if (!message) return logUnreadable(ports.log, '{"resource": "projects/P/locations/L/clusters/C"}');
  await untilUnreadable(ports.log, message.resource, () => work(ports, message, delivery.publishedAt));
}
