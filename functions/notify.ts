/** Sends one notice to one webhook. Each webhook has its own subscription, so a dead one repeats nothing to the others. */
import { setTimeout } from "node:timers/promises";
import type { Log } from "../shared/reconcile/ports.ts";
import { getAt, textOf } from "../shared/spec/json.ts";
import { type Delivery, logUnreadable, parseObject } from "./delivery.ts";

export const WEBHOOK_FORMATS = ["slack", "chat", "cloudevents"] as const;

export interface Webhook {
  name: string;
  format: (typeof WEBHOOK_FORMATS)[number];
  /** The URL is a secret. It is read for each notice, so that a new version counts at once. */
  readUrl(): Promise<string>;
}

const DEADLINE = 10_000;

/** Slack and Google Chat take one message a second. */
const GAP = 1100;
const LONGEST_WAIT = 30_000;

/** When each chat may be sent its next message. The module runs one instance of this function. */
const nextTurns = new Map<string, number>();

async function awaitTurn({ name, format }: Webhook, gap: number): Promise<void> {
  if (format === "cloudevents") return;
  const now = performance.now();
  const turn = Math.max(now, nextTurns.get(name) ?? 0);
  if (turn - now > LONGEST_WAIT) throw new Error(`Too many notices wait for the webhook ${name}`);
  nextTurns.set(name, turn + gap);
  await setTimeout(turn - now);
}

function requestFor({ format }: Webhook, event: string, text: string): { type: string; body: string } {
  if (format === "cloudevents") return { type: "application/cloudevents+json", body: event };
  // Slack decodes entities, and Google Chat would show them.
  const body = JSON.stringify({ text: format === "slack" ? text.replaceAll("&", "&amp;") : text });
  return { type: "application/json", body };
}

/** The error's own words may quote the URL, so only its code or its name is passed on. */
function causeOf(error: unknown): string {
  const { name, code, cause } = error as NodeJS.ErrnoException;
  return [(cause as NodeJS.ErrnoException | undefined)?.code, code].find((each) => typeof each === "string") ?? name;
}

/** Throws, so that Pub/Sub delivers the notice again, unless the webhook took the notice or refused it for good. */
export async function handleNotice(
  { webhook, log, deadline = DEADLINE, gap = GAP }: { webhook: Webhook; log: Log; deadline?: number; gap?: number },
  delivery: Delivery,
): Promise<void> {
  const event = parseObject(delivery.data);
  const text = textOf(getAt(event, "data.text"));
  if (!text) return logUnreadable(log, "a notice");
  const about = `notice ${textOf(event?.id)}`;
  const { type, body } = requestFor(webhook, delivery.data, text);
  async function post(): Promise<number> {
    const response = await fetch((await webhook.readUrl()).trim(), {
      method: "POST",
      headers: { "content-type": `${type}; charset=utf-8` },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(deadline),
    });
    await response.body?.cancel();
    return response.status;
  }
  await awaitTurn(webhook, gap);
  const status = await post().catch((error: unknown) => {
    throw new Error(`The webhook ${webhook.name} could not be sent ${about}: ${causeOf(error)}`);
  });
  const message = `The webhook ${webhook.name} answered ${about} with HTTP ${status}`;
  if (status === 408 || status === 429 || status >= 500) throw new Error(message);
  if (status < 300) log({ severity: "INFO", action: "notify", message });
  else log({ severity: "ERROR", action: "notify", message: `${message}, so it is not sent again` });
}
