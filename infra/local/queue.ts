import type { Delivery } from "../../functions/delivery.ts";
import type { Queue } from "../../shared/reconcile/ports.ts";
import { type KeyValues, nextNumber, sortable } from "./key-values.ts";

/** `specs` stands in for Firestore's trigger, and `events` for the log sink. */
export type Topic = "work" | "sweep" | "events" | "specs" | "notices";

export interface Subscription {
  /** Stops delivering, and waits for the handlers that are running. */
  close(): Promise<void>;
}

export interface EmbeddedQueue extends Queue {
  /** Inside a write to the same data, the message is kept if and only if that write is. */
  send(topic: Topic, data: string, attributes?: Record<string, string>): void;
  /** One subscriber to a topic, in one process. A message is removed only once its handler resolves. */
  subscribe(topic: Topic, handle: (delivery: Delivery) => Promise<void>, concurrency: number): Subscription;
}

interface Message extends Delivery {
  deliverAt: number;
  failures: number;
}

/** How soon a message from another process is seen. This process's own are seen at once. */
const POLL = 20;
const BACKOFF = { min: 100, max: 30_000 };

const prefixOf = (topic: Topic): string => `queue ${topic} `;

export function createEmbeddedQueue(data: KeyValues): EmbeddedQueue {
  const subscribers = new Map<Topic, () => void>();

  function put(topic: Topic, message: Message): void {
    data.put(`${prefixOf(topic)}${sortable(message.deliverAt)} ${sortable(nextNumber(data))}`, JSON.stringify(message));
    subscribers.get(topic)?.();
  }

  function send(topic: Topic, text: string, attributes: Record<string, string> = {}, time = Date.now()): void {
    data.write(() => put(topic, { data: text, attributes, publishedAt: time, deliverAt: time, failures: 0 }));
  }

  function settle(topic: Topic, key: string, message: Message, acknowledged: boolean): void {
    data.write(() => {
      data.remove(key);
      if (acknowledged) return;
      const delay = Math.min(BACKOFF.min * 2 ** message.failures, BACKOFF.max);
      put(topic, { ...message, deliverAt: Date.now() + delay, failures: message.failures + 1 });
    });
  }

  function subscribe(topic: Topic, handle: (delivery: Delivery) => Promise<void>, concurrency: number): Subscription {
    const running = new Map<string, Promise<void>>();
    let soon: NodeJS.Immediate | undefined;
    const deliverSoon = (): void => {
      soon ??= setImmediate(deliverDue);
    };

    function findDue(): Map<string, Message> {
      const due = new Map<string, Message>();
      for (const { key, value } of data.scan(prefixOf(topic))) {
        if (running.size + due.size >= concurrency) break;
        if (running.has(key)) continue;
        const message: Message = JSON.parse(value);
        if (message.deliverAt > Date.now()) break;
        due.set(key, message);
      }
      return due;
    }

    async function deliver(key: string, message: Message): Promise<void> {
      const { data, attributes, publishedAt } = message;
      const [outcome] = await Promise.allSettled([handle({ data, attributes, publishedAt })]);
      settle(topic, key, message, outcome.status === "fulfilled");
      running.delete(key);
      subscribers.get(topic)?.();
    }

    function deliverDue(): void {
      soon = undefined;
      for (const [key, message] of data.read(findDue)) running.set(key, deliver(key, message));
    }

    const poll = setInterval(deliverSoon, POLL);
    subscribers.set(topic, deliverSoon);
    deliverSoon();
    return {
      async close() {
        subscribers.delete(topic);
        clearInterval(poll);
        clearImmediate(soon);
        await Promise.all(running.values());
      },
    };
  }

  return {
    send,
    subscribe,
    publish: async (message) => send("work", JSON.stringify(message)),
    publishSweep: async (message) => send("sweep", JSON.stringify(message)),
    publishNotice: async (notice) => send("notices", JSON.stringify(notice)),
    logProbe: async (_, probe) => send("events", JSON.stringify({ jsonPayload: { probe } })),
    schedule: async (message, time, id) =>
      data.write(() => {
        if (data.get(`task ${id}`) !== undefined) return;
        data.put(`task ${id}`, "");
        send("work", JSON.stringify(message), {}, Math.max(time, Date.now()));
      }),
  };
}
