import type { Queue, WorkMessage } from "../reconcile/ports.ts";
import { type Clients, once } from "./clients/create.ts";
import { CODE, codeOf } from "./clients/errors.ts";
import { logProbe } from "./logging.ts";

export interface QueueNames {
  /** The topics' full names. */
  workTopic: string;
  sweepTopic: string;
  noticesTopic: string;
  /** The queue's full name, and the account that a task publishes as. Only `reconcile` and `onSpecWrite` set timers. */
  tasks?: { queue: string; account: string };
}

const DEADLINE = 10_000;

const encode = (message: object): Buffer => Buffer.from(JSON.stringify(message));

export function createCloudQueue(
  clients: Clients,
  { workTopic, sweepTopic, noticesTopic, tasks }: QueueNames,
  deadline = DEADLINE,
): Queue {
  async function publish(topic: string, message: object, attributes?: Record<string, string>): Promise<void> {
    const request = { topic, messages: [{ data: encode(message), attributes }] };
    await clients.pubsub.twice(({ client }) => client.publish(request, once(deadline)));
  }

  /** Pub/Sub cannot delay a message, so a task calls its REST endpoint when the time comes. */
  async function schedule(message: WorkMessage, time: number, id: string): Promise<void> {
    if (!tasks) throw new Error("No Cloud Tasks queue is configured");
    const due = Math.ceil(time);
    const task = {
      name: `${tasks.queue}/tasks/${id}`,
      scheduleTime: { seconds: Math.floor(due / 1000), nanos: (due % 1000) * 1e6 },
      httpRequest: {
        httpMethod: "POST" as const,
        url: `https://pubsub.googleapis.com/v1/${workTopic}:publish`,
        headers: { "Content-Type": "application/json" },
        body: encode({ messages: [{ data: encode(message).toString("base64") }] }),
        oauthToken: { serviceAccountEmail: tasks.account },
      },
    };
    await clients.tasks
      .twice(({ client }) => client.createTask({ parent: tasks.queue, task }, once(deadline)))
      .catch((error: unknown) => {
        if (codeOf(error) !== CODE.ALREADY_EXISTS) throw error;
      });
  }

  return {
    publish: (message) => publish(workTopic, message),
    publishSweep: (message) => publish(sweepTopic, message),
    // A subscription can filter only by attributes.
    publishNotice: (notice) =>
      publish(noticesTopic, notice, { "Content-Type": "application/cloudevents+json", "ce-type": notice.type }),
    schedule,
    logProbe: (project, probe) => logProbe(clients, project, probe, deadline),
  };
}
