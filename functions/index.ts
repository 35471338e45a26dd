/**
 * The entry points on Google Cloud. Each imports its own handler, and a Google client loads on its first call,
 * so a function pays only for what it uses. To run them on 127.0.0.1, see shared/gcp/clients/endpoints.ts.
 */
import { readFile } from "node:fs/promises";
import { cloudEvent, http } from "@google-cloud/functions-framework";
import { pino } from "pino";
import { connectCloud } from "../shared/gcp/connect.ts";
import type { Log, Ports } from "../shared/reconcile/ports.ts";
import { ENTRY_POINTS, type EntryPoint, readEnvironment } from "./environment.ts";
import { pushFunction, specWriteFunction } from "./http.ts";
import { handleNotice } from "./notify.ts";
import type { GkeEventPorts } from "./on-gke-event.ts";

// Cloud Logging reads `severity`, `message` and `time`. Writes are synchronous, as the CPU stops once we answer.
const logger = pino(
  {
    base: undefined,
    level: "debug",
    customLevels: { notice: 35, warning: 45 },
    messageKey: "message",
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ severity: label.toUpperCase() }) },
  },
  pino.destination({ sync: true }),
);

const LEVELS = { DEBUG: "debug", INFO: "info", NOTICE: "notice", WARNING: "warning", ERROR: "error" } as const;
const log: Log = ({ severity, message, ...fields }) => logger[LEVELS[severity]](fields, "%s", message);

function connect(entryPoint: EntryPoint): Ports & GkeEventPorts {
  const { deployment, settings, projectIds } = readEnvironment(process.env, entryPoint);
  const { store, queue, gke, metrics } = connectCloud(deployment);
  return { store, queue, gke, metrics, clock: Date, log, settings, projectIdOf: (number) => projectIds.get(number) };
}

const connected: Partial<Record<EntryPoint, Ports & GkeEventPorts>> = {};
const portsOf = (entryPoint: EntryPoint): Ports & GkeEventPorts => (connected[entryPoint] ??= connect(entryPoint));

http(
  "reconcile",
  pushFunction(log, async (delivery) => (await import("./reconcile.ts")).handleWork(portsOf("reconcile"), delivery)),
);
http(
  "sweep",
  pushFunction(log, async (delivery) => (await import("./sweep.ts")).handleSweep(portsOf("sweep"), delivery)),
);
http(
  "onGkeEvent",
  pushFunction(log, async (delivery) =>
    (await import("./on-gke-event.ts")).handleGkeEvent(portsOf("onGkeEvent"), delivery),
  ),
);
http(
  "notify",
  pushFunction(log, async (delivery) => {
    const { subscription: name = "" } = delivery;
    const found = readEnvironment(process.env, "notify").webhooks.get(name);
    if (!found) throw new Error(`GKER_WEBHOOKS has no webhook for the subscription ${JSON.stringify(name)}`);
    await handleNotice(
      { webhook: { name, format: found.format, readUrl: () => readFile(found.file, "utf8") }, log },
      delivery,
    );
  }),
);
cloudEvent(
  "onSpecWrite",
  specWriteFunction(log, async (write) =>
    (await import("./on-spec-write.ts")).handleSpecWrite(portsOf("onSpecWrite"), write),
  ),
);

// The settings are read at start, so that a wrong one fails the deployment and not its first message.
const target = ENTRY_POINTS.find((name) => name === process.env.FUNCTION_TARGET);
if (target) portsOf(target);
