import { publishNotices } from "../shared/fleet/notices/publish.ts";
import type { Ports, SweepMessage } from "../shared/reconcile/ports.ts";
import { isProbe, relayProbe } from "../shared/reconcile/probes.ts";
import { sweepProject } from "../shared/reconcile/sweep.ts";
import { tick } from "../shared/reconcile/tick.ts";
import { untilUnreadable } from "../shared/reconcile/unreadable.ts";
import { type Delivery, logUnreadable, parseObject } from "./delivery.ts";

function readSweep(data: string): SweepMessage | undefined {
  const body = parseObject(data);
  if (!body) return undefined;
  const { project, request, ...others } = body;
  if (project === undefined) return Object.keys(others).length === 0 ? {} : undefined;
  if (typeof project !== "string") return undefined;
  return typeof request === "string" ? { project, request } : { project };
}

/** Notices come after the work that matters more, which is not repeated if they fail. The next tick retries them. */
async function ifNoticesAreOn({ settings, log }: Ports, work: () => Promise<void>): Promise<void> {
  if (!settings.notices) return;
  await work().catch((error: unknown) =>
    log({ severity: "ERROR", action: "notice", message: `Notices are delayed: ${String(error)}` }),
  );
}

async function checkProject(ports: Ports, project: string, request: string | undefined): Promise<void> {
  const checked = await sweepProject(ports, project, request);
  // Without notices, the function need not load the inventory and its rules.
  if (checked)
    await ifNoticesAreOn(ports, async () =>
      (await import("../shared/fleet/notices/findings.ts")).noticeFindings(ports, checked),
    );
}

async function sweep(ports: Ports, { project, request }: SweepMessage): Promise<void> {
  if (request && isProbe(request)) await relayProbe(ports, request);
  else if (project !== undefined) await checkProject(ports, project, request);
  else await tick(ports).then(() => ifNoticesAreOn(ports, () => publishNotices(ports)));
}

export async function handleSweep(ports: Ports, delivery: Delivery): Promise<void> {
  const message = readSweep(delivery.data);
  if (!message) return logUnreadable(ports.log, '{} or {"project": "PROJECT_ID"}');
  await untilUnreadable(ports.log, `projects/${message.project ?? "-"}`, () => sweep(ports, message));
}
