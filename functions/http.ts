import type { CloudEvent, HttpFunction } from "@google-cloud/functions-framework";
import type { Log } from "../shared/reconcile/ports.ts";
import { getAt, isObject, type Json, objectOf, textOf } from "../shared/spec/json.ts";
import { type Delivery, logUnreadable, parseTime } from "./delivery.ts";
import type { SpecWrite } from "./on-spec-write.ts";

/** A push and a binary CloudEvent have the message at the top; a structured CloudEvent has it under `data`. */
function readDelivery(body: Json | undefined): Delivery | undefined {
  const message = getAt(body, "message") ?? getAt(body, "data.message");
  if (!isObject(message)) return undefined;
  const attributes = Object.entries(objectOf(message.attributes)).map(([key, value]) => [key, textOf(value)]);
  return {
    data: Buffer.from(textOf(message.data), "base64").toString(),
    attributes: Object.fromEntries(attributes),
    publishedAt: parseTime(message.publishTime),
    subscription: textOf(getAt(body, "subscription")).split("/").at(-1) || undefined,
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

/** The tag of DocumentEventData's second field, `old_value`. It comes first only when there is no new value. */
const OLD_VALUE_TAG = 0x12;

function isDeletion({ type, data }: CloudEvent<unknown>): boolean {
  if (/\.deleted\b/.test(type)) return true;
  if (Buffer.isBuffer(data)) return data[0] === OLD_VALUE_TAG;
  return isObject(data) && isObject(data.oldValue) && !isObject(data.value);
}

/** The key comes from an attribute, since Firestore leaves out a payload that is too large. */
function readSpecWrite(event: CloudEvent<unknown> | undefined): SpecWrite | undefined {
  if (typeof event?.document !== "string") return undefined;
  const actor = [event.authid, event.authtype].find((value) => typeof value === "string" && value !== "unknown");
  return {
    document: event.document,
    id: event.id,
    time: parseTime(event.time),
    actor: typeof actor === "string" ? actor : undefined,
    type: isDeletion(event) ? "deleted" : "written",
  };
}

/** It takes one parameter: with two, the framework would wait for a callback. */
export function specWriteFunction(
  log: Log,
  handle: (write: SpecWrite) => Promise<void>,
): (event: CloudEvent<unknown>) => Promise<void> {
  return async (event) => {
    const write = readSpecWrite(event);
    if (!write) return logUnreadable(log, "a Firestore event");
    await handle(write).catch((error: unknown) => {
      logNack(log, error);
      throw error;
    });
  };
}
