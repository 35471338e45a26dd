import type { CloudEvent, HttpFunction } from "@google-cloud/functions-framework";
import protobuf from "protobufjs";
import * as z from "zod/mini";
import type { Log } from "../shared/reconcile/ports.ts";
import { type Delivery, logUnreadable, parseTime } from "./delivery.ts";
import type { SpecWrite } from "./on-spec-write.ts";

/** The body with which a push subscription delivers a message. */
const PUSH = z.object({
  message: z.object({
    data: z.optional(z.string()),
    attributes: z.optional(z.record(z.string(), z.string())),
    publishTime: z.optional(z.string()),
  }),
  subscription: z.optional(z.string()),
});

function readDelivery(body: unknown): Delivery | undefined {
  if (!z.validate(PUSH, body)) return undefined;
  const { data = "", attributes = {}, publishTime } = body.message;
  return {
    data: Buffer.from(data, "base64").toString(),
    attributes,
    publishedAt: parseTime(publishTime),
    subscription: body.subscription?.split("/").at(-1),
  };
}

export function logNack(log: Log, error: unknown): void {
  const message = error instanceof Error ? (error.stack ?? error.message) : String(error);
  log({ severity: "ERROR", action: "nack", message });
}

/** Pub/Sub delivers again on any status but success, so even an unreadable request gets 204. */
export function pushFunction(log: Log, handle: (delivery: Delivery) => Promise<void>): HttpFunction {
  return async (request, response) => {
    try {
      const delivery = readDelivery(request.body);
      if (delivery) await handle(delivery);
      else logUnreadable(log, "from Pub/Sub");
      response.status(204).end();
    } catch (error) {
      logNack(log, error);
      response.status(500).end();
    }
  };
}

/** Firestore's payload, which Eventarc sends as protobuf. Only which of the two documents it has matters here. */
const DOCUMENT_EVENT = protobuf.Type.fromJSON("DocumentEventData", {
  fields: { value: { id: 1, type: "bytes" }, oldValue: { id: 2, type: "bytes" } },
});

/**
 * The trigger's one type of event, `written`, covers deletions too. The difference affects only the wording of an entry
 * of history, so a payload that is missing or cannot be decoded passes for a write, and still wakes the cluster.
 */
function isDeletion(payload: Buffer = Buffer.of()): boolean {
  try {
    const documents = DOCUMENT_EVENT.toObject(DOCUMENT_EVENT.decode(payload));
    return "oldValue" in documents && !("value" in documents);
  } catch {
    return false;
  }
}

/** The key comes from an attribute, since Firestore leaves out a payload that is too large. */
function readSpecWrite(event: CloudEvent<Buffer> | undefined): SpecWrite | undefined {
  if (typeof event?.document !== "string") return undefined;
  const actor = [event.authid, event.authtype].find((value) => typeof value === "string" && value !== "unknown");
  return {
    document: event.document,
    id: event.id,
    time: parseTime(event.time),
    actor: typeof actor === "string" ? actor : undefined,
    type: isDeletion(event.data) ? "deleted" : "written",
  };
}

/** The returned function takes one parameter: with two, the framework would wait for a callback. */
export function specWriteFunction(
  log: Log,
  handle: (write: SpecWrite) => Promise<void>,
): (event: CloudEvent<Buffer>) => Promise<void> {
  return async (event) => {
    const write = readSpecWrite(event);
    if (!write) return logUnreadable(log, "a Firestore event");
    await handle(write).catch((error: unknown) => {
      logNack(log, error);
      throw error;
    });
  };
}
