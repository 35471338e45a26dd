import { expect, test } from "vitest";
import { readEnvironment } from "../../functions/environment.ts";
import { endpointsFrom } from "../../shared/gcp/clients/endpoints.ts";
import { TIMING } from "../../shared/plan/core/timing.ts";

const host = { GKER_HOST_PROJECT: "acme-ops" };

test("a deployment's variables become its settings", () => {
  const tasks = { queue: "projects/acme-ops/locations/us-central1/queues/gker-1", account: "t@acme-ops.example.com" };
  const env = {
    ...host,
    GKER_DATABASE: "gker",
    GKER_WORK_TOPIC: "a-work",
    GKER_SWEEP_TOPIC: "a-sweep",
    GKER_TASK_QUEUE: tasks.queue,
    GKER_TASK_ACCOUNT: tasks.account,
    GKER_MANAGED_PROJECTS: '{"acme-prod": "4815", "acme-dev": 1623}',
    GKER_READ_ONLY: "true",
    GKER_SETTLE_SECONDS: "0",
    GKER_WRITES_PER_MINUTE: "900",
    GKER_NOTICES_TOPIC: "a-notices",
    GKER_WEBHOOKS: '{"team": {"format": "slack", "file": "/secrets/url"}}',
  };
  expect(readEnvironment(env, "reconcile")).toEqual({
    deployment: {
      hostProject: "acme-ops",
      database: "gker",
      workTopic: "a-work",
      sweepTopic: "a-sweep",
      noticesTopic: "a-notices",
      tasks,
    },
    settings: {
      timing: { ...TIMING, settle: 0 },
      readOnly: true,
      managedProjects: ["acme-prod", "acme-dev"],
      writesPerMinute: 900,
      notices: { source: "//gke-reconciler/projects/acme-ops" },
    },
    webhooks: new Map([["team", { format: "slack", file: "/secrets/url" }]]),
    projectIds: new Map(Object.entries({ 4815: "acme-prod", 1623: "acme-dev" })),
  });
});

test("without a list any project may be managed, and with an empty one none", () => {
  expect(readEnvironment(host, "sweep").settings).toEqual({ timing: TIMING, readOnly: false });
  expect(readEnvironment({ ...host, GKER_MANAGED_PROJECTS: "{}" }, "sweep").settings.managedProjects).toEqual([]);
});

test("everything that is missing is named at once", () => {
  expect(() => readEnvironment({}, "reconcile")).toThrow(
    /^reconcile cannot start. GKER_HOST_PROJECT is unset.*GKER_TASK_QUEUE is unset.*GKER_TASK_ACCOUNT is unset/,
  );
});

test.each([
  ["GKER_HOST_PROJECT", "123456789012"],
  ["GKER_DATABASE", "a/b"],
  ["GKER_WORK_TOPIC", "projects/acme-ops/topics/gker-work"],
  ["GKER_TASK_QUEUE", "gker"],
  ["GKER_MANAGED_PROJECTS", "acme-prod,acme-dev"],
  ["GKER_MANAGED_PROJECTS", '{"4815": "acme-prod"}'],
  ["GKER_WEBHOOKS", '{"team": {"format": "teams", "file": "/secrets/url"}}'],
  ["GKER_READ_ONLY", "yes"],
  ["GKER_SETTLE_SECONDS", "30s"],
  ["GKER_WRITES_PER_MINUTE", "0"],
  ["GKER_WRITES_PER_MINUTE", "7.5"],
])("%s=%s is refused, not guessed at", (name, value) => {
  expect(() => readEnvironment({ ...host, [name]: value }, "sweep")).toThrow(`${name} is ${JSON.stringify(value)} but`);
});

test("an emulator must be on this machine, since it is reached without TLS", () => {
  expect(endpointsFrom({})).toBe("google");
  expect(endpointsFrom({ FIRESTORE_EMULATOR_HOST: "localhost:8080" })).toEqual({ firestore: "localhost:8080" });
  expect(() => endpointsFrom({ PUBSUB_EMULATOR_HOST: "example.invalid:8085" })).toThrow("PUBSUB_EMULATOR_HOST must be");
});
