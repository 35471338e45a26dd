import type { Deployment } from "../shared/gcp/connect.ts";
import { TIMING } from "../shared/plan/core/timing.ts";
import type { Settings } from "../shared/reconcile/settings.ts";
import { getAt, showValue, textOf } from "../shared/spec/json.ts";
import { namePartFault } from "../shared/spec/names.ts";
import { parseObject } from "./delivery.ts";
import { type Webhook, WEBHOOK_FORMATS } from "./notify.ts";

export const ENTRY_POINTS = ["reconcile", "onSpecWrite", "onGkeEvent", "sweep", "notify"] as const;
export type EntryPoint = (typeof ENTRY_POINTS)[number];

interface Variable {
  /** The entry points that refuse to start without the variable. */
  requiredBy: readonly EntryPoint[];
  expected: string;
  accepts(value: string): boolean;
}

const isProjectId = (value: string): boolean => namePartFault("project", value) === undefined;

function isProjectMap(value: string): boolean {
  const projects = parseObject(value);
  const isNumber = (number: unknown): boolean => /^"?\d+"?$/.test(JSON.stringify(number));
  return !!projects && Object.entries(projects).every(([id, number]) => isProjectId(id) && isNumber(number));
}

function isWebhookMap(value: string): boolean {
  const webhooks = parseObject(value);
  return (
    !!webhooks &&
    Object.values(webhooks).every(
      (each) => textOf(getAt(each, "file")) && WEBHOOK_FORMATS.some((format) => format === getAt(each, "format")),
    )
  );
}

const topic: Variable = {
  requiredBy: [],
  expected: "a topic's id, such as gker-work, not its full name",
  accepts: (value) => /^[A-Za-z][-\w.~+%]{2,254}$/.test(value),
};

/** Every variable that a deployment sets. */
export const VARIABLES = {
  GKER_HOST_PROJECT: {
    requiredBy: ENTRY_POINTS,
    expected: "the id of the project that holds the database and the topics",
    accepts: isProjectId,
  },
  GKER_DATABASE: {
    requiredBy: [],
    expected: "a Firestore database's id, such as (default)",
    accepts: (value) => /^(\(default\)|[a-z][-a-z0-9]{2,61}[a-z0-9])$/.test(value),
  },
  GKER_WORK_TOPIC: topic,
  GKER_SWEEP_TOPIC: topic,
  /** Setting this variable switches notices on. */
  GKER_NOTICES_TOPIC: topic,
  GKER_WEBHOOKS: {
    requiredBy: ["notify"],
    expected: `a JSON object from subscription id to {"format", "file"}, with the format ${WEBHOOK_FORMATS.join(" or ")} and the file that holds the URL`,
    accepts: isWebhookMap,
  },
  GKER_TASK_QUEUE: {
    requiredBy: ["reconcile"],
    expected: "a Cloud Tasks queue's full name, projects/P/locations/L/queues/Q",
    accepts: (value) => /^projects\/[^/\s]+\/locations\/[-a-z0-9]+\/queues\/[-A-Za-z0-9]{1,100}$/.test(value),
  },
  GKER_TASK_ACCOUNT: {
    requiredBy: ["reconcile"],
    expected: "the e-mail address of the service account that tasks publish as",
    accepts: (value) => /^[^@\s]+@[^@\s]+$/.test(value),
  },
  GKER_MANAGED_PROJECTS: {
    requiredBy: [],
    expected: 'a JSON object from project id to project number, such as {"acme-prod": "123456789012"}',
    accepts: isProjectMap,
  },
  GKER_READ_ONLY: {
    requiredBy: [],
    expected: "true or false",
    accepts: (value) => value === "true" || value === "false",
  },
  GKER_SETTLE_SECONDS: {
    requiredBy: [],
    expected: "a number of seconds, at most 3600",
    accepts: (value) => /^\d+(\.\d+)?$/.test(value) && Number(value) <= 3600,
  },
  GKER_WRITES_PER_MINUTE: {
    requiredBy: [],
    expected: "a whole number from 1 to 100000",
    accepts: (value) => /^[1-9]\d*$/.test(value) && Number(value) <= 100_000,
  },
} satisfies Record<string, Variable>;

export interface Environment {
  deployment: Deployment;
  settings: Settings;
  /** Project ids by project number. */
  projectIds: Map<string, string>;
  /** Webhooks, by the id of the subscription that serves each. */
  webhooks: Map<string, { format: Webhook["format"]; file: string }>;
}

function faultsOf(env: NodeJS.ProcessEnv, entryPoint: EntryPoint): string[] {
  return Object.entries<Variable>(VARIABLES).flatMap(([name, variable]) => {
    const value = env[name];
    if (value ? variable.accepts(value) : !variable.requiredBy.includes(entryPoint)) return [];
    return `${name} is ${showValue(value || undefined)} but must be ${variable.expected}`;
  });
}

/** Throws one Error that names every wrong variable. An empty variable is unset. */
export function readEnvironment(env: NodeJS.ProcessEnv, entryPoint: EntryPoint): Environment {
  const faults = faultsOf(env, entryPoint);
  if (faults.length > 0) throw new Error(`${entryPoint} cannot start. ${faults.join(". ")}.`);

  const read = (name: keyof typeof VARIABLES): string | undefined => env[name] || undefined;
  const [queue, account, settle] = [read("GKER_TASK_QUEUE"), read("GKER_TASK_ACCOUNT"), read("GKER_SETTLE_SECONDS")];
  const projects: Record<string, string | number> | undefined =
    JSON.parse(read("GKER_MANAGED_PROJECTS") ?? "null") ?? undefined;
  return {
    deployment: {
      hostProject: read("GKER_HOST_PROJECT") ?? "",
      database: read("GKER_DATABASE"),
      workTopic: read("GKER_WORK_TOPIC"),
      sweepTopic: read("GKER_SWEEP_TOPIC"),
      noticesTopic: read("GKER_NOTICES_TOPIC"),
      tasks: queue && account ? { queue, account } : undefined,
    },
    settings: {
      timing: settle ? { ...TIMING, settle: Math.round(Number(settle) * 1000) } : TIMING,
      readOnly: read("GKER_READ_ONLY") === "true",
      managedProjects: projects && Object.keys(projects),
      writesPerMinute: Number(read("GKER_WRITES_PER_MINUTE")) || undefined,
      ...(read("GKER_NOTICES_TOPIC") && {
        notices: { source: `//gke-reconciler/projects/${read("GKER_HOST_PROJECT")}` },
      }),
    },
    webhooks: new Map(Object.entries(JSON.parse(read("GKER_WEBHOOKS") ?? "{}"))),
    projectIds: new Map(Object.entries(projects ?? {}).map(([id, number]) => [String(number), id])),
  };
}
