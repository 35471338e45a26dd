import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Timestamp } from "@google-cloud/firestore";
import { expect, test } from "vitest";
import { ENTRY_POINTS, readEnvironment, VARIABLES } from "../../functions/environment.ts";
import { DEFAULTS } from "../../shared/gcp/connect.ts";
import { COLLECTION_IDS, envelopeFields } from "../../shared/gcp/firestore/documents.ts";
import { TIMING } from "../../shared/plan/core/timing.ts";
import * as kinds from "../../shared/store/kinds.ts";
import { PROBE_LOG } from "../../shared/reconcile/probes.ts";
import { WRITES_PER_MINUTE } from "../../shared/reconcile/settings.ts";

const ROOT = join(import.meta.dirname, "../..");

const read = (pattern: string) =>
  globSync(pattern, { cwd: ROOT })
    .map((file) => readFileSync(join(ROOT, file), "utf8"))
    .join("\n");

const MODULE = read("infra/terraform/*.tf");

/** The first group of every match. No match is a failure, so that a rename cannot leave a test with nothing to check. */
function all(text: string, pattern: RegExp) {
  const found = [...text.matchAll(new RegExp(pattern, "gm"))].map((match) => match[1] ?? "");
  expect(found, `matches of ${pattern}`).not.toEqual([]);
  return found;
}

const one = (text: string, pattern: RegExp) => all(text, pattern)[0] ?? "";

// `tofu fmt` fixes the indentation, which is enough to find a block's end.
const local = (name: string) => one(MODULE, new RegExp(`^  ${name} = .*[[{]\\n([^]*?)^  [\\]}]`));
const block = (header: string) => one(MODULE, new RegExp(`^${header} \\{\\n([^]*?)^\\}`));
const keysOf = (name: string) => all(local(name), /^ {4}(\w+) +=/);
const valueIn = (text: string, name: string) => JSON.parse(one(text, new RegExp(`^ +${name} += (.+)$`)));

test("the module deploys the entry points that the code registers, each with its kind of trigger", () => {
  const index = read("functions/index.ts");
  const events = all(index, /^cloudEvent\(\s*"(\w+)"/);
  const pushed = all(index, /^http\(\s*"(\w+)"/);

  expect(new Set(keysOf("entry_points"))).toEqual(new Set(ENTRY_POINTS));
  expect(new Set(all(MODULE, /topic = .*, function = "(\w+)"/))).toEqual(new Set(pushed));
  expect(all(MODULE, /"event_trigger" \{\s+for_each = each.key == "(\w+)"/)).toEqual(events);
});

test("the module sets the variables that the code reads, and each function gets those it requires", () => {
  const [common, tasks, webhooks] = [keysOf("environment"), keysOf("task_environment"), keysOf("webhook_environment")];
  expect(new Set([...common, ...tasks, ...webhooks, ...keysOf("notice_environment")])).toEqual(
    new Set(Object.keys(VARIABLES)),
  );

  for (const [name, { requiredBy }] of Object.entries(VARIABLES)) {
    const setFor = common.includes(name)
      ? ENTRY_POINTS
      : tasks.includes(name)
        ? ["reconcile"]
        : webhooks.includes(name)
          ? ["notify"]
          : [];
    expect(setFor, name).toEqual(expect.arrayContaining([...requiredBy]));
  }
});

test("a deployment with the module's defaults is the one that gker assumes", () => {
  const { deployment, settings } = readEnvironment(
    {
      GKER_HOST_PROJECT: "acme-host",
      GKER_DATABASE: valueIn(block('variable "database"'), "default"),
      GKER_WORK_TOPIC: valueIn(local("topic_names"), "work"),
      GKER_SWEEP_TOPIC: valueIn(local("topic_names"), "sweep"),
      GKER_NOTICES_TOPIC: valueIn(local("notice_environment"), "GKER_NOTICES_TOPIC"),
      GKER_SETTLE_SECONDS: String(valueIn(block('variable "settle_seconds"'), "default")),
      GKER_WRITES_PER_MINUTE: String(valueIn(block('variable "writes_per_minute"'), "default")),
    },
    "sweep",
  );
  expect(deployment).toMatchObject(DEFAULTS);
  expect(settings.timing).toEqual(TIMING);
  expect(settings.writesPerMinute).toBe(WRITES_PER_MINUTE);
});

test("a pass's calls fit in the timeout, the timeout fits in the lease, and the Scheduler keeps the tick", () => {
  const timeout = Number(one(MODULE, /^ {2}timeout_seconds = (\d+)$/)) * 1000;
  expect(2 * TIMING.readDeadline + TIMING.writeDeadline).toBeLessThan(timeout);
  expect(timeout + TIMING.skew).toBeLessThan(TIMING.lease);
  expect(valueIn(MODULE, "schedule")).toBe(`*${TIMING.tick === 60_000 ? "" : `/${TIMING.tick / 60_000}`} * * * *`);
});

test("the alert for stalled resources looks back over two drift checks", () => {
  const window = Number(one(local("log_alerts"), /series\.stalled\}\[(\d+)m\]/)) * 60_000;
  expect(window).toBeGreaterThan(2 * TIMING.driftCheck);
});

test("index exemptions name fields that the code writes and never queries", () => {
  const fields = Object.keys(envelopeFields({ format: 3, dueAt: 1, body: "" }));
  const store = read("shared/gcp/firestore/store.ts");
  const queried = all(store, /\.(?:where|orderBy)\("(\w+)"/);
  const written = [
    ...["clusters", "nodePools"].map((collection) => `${collection}.spec`),
    ...Object.values(COLLECTION_IDS).flatMap((collection) => fields.map((field) => `${collection}.${field}`)),
  ];

  const exempt = all(local("unindexed_fields"), /"(.+)"/);
  expect(written).toEqual(expect.arrayContaining(exempt));
  expect(exempt).toEqual(expect.arrayContaining(Object.values(COLLECTION_IDS).map((name) => `${name}.body`)));
  expect(exempt.filter((path) => queried.some((field) => path.endsWith(`.${field}`)))).toEqual([]);
});

test.each(["history", "rollouts"] as const)(
  "%s has a TTL policy on the timestamp that the code writes",
  (collection) => {
    const expiry = block(`resource "google_firestore_field" "${collection}_expiry"`);
    expect(valueIn(expiry, "collection")).toBe(COLLECTION_IDS[collection]);
    expect(expiry).toContain("ttl_config {}");
    expect(envelopeFields({ format: 3, body: "", expiresAt: 2 })[valueIn(expiry, "field")]).toBeInstanceOf(Timestamp);
  },
);

test("every kind of record that expires is in a collection with a TTL policy", () => {
  const expiring = Object.values(kinds).flatMap((kind) =>
    typeof kind === "object" && kind.expiresAt ? kind.collection : [],
  );
  expect(expiring).toContain("history");
  for (const collection of expiring) expect(MODULE).toContain(`"google_firestore_field" "${collection}_expiry"`);
});

test("the metrics count actions that the code logs, and label them with fields that it gives", () => {
  // Innermost object literals. One that is a row of a table, `StepStarted: {…}`, keeps its key.
  const objects = all(read("{functions,shared}/**/*.ts"), /((?:\w+: )?\{(?:[^{}$]|\$\{[^{}]*\})*\})/);
  const having = (text: string) => objects.filter((object) => object.includes(text));

  for (const metric of local("metrics").trim().split("\n")) {
    const entries = having(`action: "${one(metric, /action = "(\w+)"/)}"`).filter((entry) => /severity/.test(entry));
    expect(entries, metric).not.toEqual([]);
    if (metric.includes('"ERROR"')) expect(entries.join(), metric).toContain('"ERROR"');

    // A row gives the action for a kind of history entry, which brings the other fields.
    const sources = entries.flatMap((entry) =>
      entry.startsWith("{") ? entry : having(`kind: "${entry.split(":")[0]}"`),
    );
    for (const [, field] of one(metric, /labels = (\{.*?\})/).matchAll(/"(\w+)"/g)) {
      expect(sources.join(), metric).toMatch(new RegExp(`[{,]\\s+${field}[,: ]`));
    }
  }
});

test("no grant escapes the module's own test of who may do what", () => {
  const examined = one(read("infra/terraform/tests/*.hcl"), /for grant in flatten\(\[([^]*?)\]\) :/);
  const grants = all(MODULE, /^resource "(\w+_iam_member" "\w+)"/).map((name) => name.replace('" "', "."));
  expect(new Set(all(examined, /(google_\w+\.\w+)/))).toEqual(new Set(grants));
});

/** What a resource waits for: all that it names, and all that those wait for. Locals are left out. */
function awaitedBy(address: string): string[] {
  const body = block(`resource "${address.replace(".", '" "')}"`).replaceAll(/#.*/g, "");
  const named = body.match(/(?<!data\.)\b(google|time)_\w+\.\w+/g) ?? [];
  return [...new Set(named)].flatMap((name) => [name, ...awaitedBy(name)]);
}

test.each([
  ["google_cloudfunctions2_function.this", "google_cloudfunctions2_function.first"],
  ["google_cloudfunctions2_function.first", "time_sleep.grants"],
  ["google_cloudfunctions2_function.this", "google_secret_manager_secret_iam_member.webhook"],
  ["time_sleep.grants", "google_project_iam_member.host"],
  ["time_sleep.grants", "google_project_iam_member.eventarc_agent"],
  ["time_sleep.grants", "google_artifact_registry_repository_iam_member.build"],
  ["time_sleep.grants", "google_storage_bucket_iam_member.build"],
  ["google_project_iam_member.eventarc_agent", "time_sleep.agents"],
  ["google_service_account_iam_member.push_tokens", "time_sleep.agents"],
  ["google_service_account_iam_member.task_tokens", "time_sleep.agents"],
  ["google_pubsub_topic_iam_member.this", "time_sleep.agents"],
  ["time_sleep.agents", "google_workload_identity_service_agent.host"],
  ["time_sleep.agents", "google_logging_project_sink.gke"],
  ["google_workload_identity_service_agent.host", "google_project_service.api"],
  ["google_logging_project_sink.gke", "google_project_service.api"],
])("%s is created after %s", (later, earlier) => {
  expect(awaitedBy(later)).toContain(earlier);
});

test("reconcile, which 0.1.0 deployed with the other functions, is moved and not recreated", () => {
  expect(all(block("moved"), /= (.+)/)).toEqual([
    'google_cloudfunctions2_function.this["reconcile"]',
    'google_cloudfunctions2_function.first["reconcile"]',
  ]);
});

test("the sinks forward the log to which doctor writes its probe", () => {
  expect(block('resource "google_logging_project_sink" "gke"')).toContain(`/logs/${PROBE_LOG}"`);
});

test("the manual's restore replaces the function with the trigger, and the grant that goes with its service", () => {
  const replaced = all(read("docs/operating.md"), /-replace='module\.gke_reconciler\.(.+?)'/);
  const triggered = one(MODULE, /"event_trigger" \{\s+for_each = each.key == "(\w+)"/);
  expect(replaced.map((address) => one(address, /\["(\w+)"\]$/))).toEqual([triggered, triggered]);
  expect(replaced.map((address) => block(`resource "${one(address, /^(.+)\[/).replace(".", '" "')}"`))).toEqual([
    expect.stringContaining("event_trigger"),
    expect.stringContaining("roles/run.invoker"),
  ]);
});

test("the reference lists every variable, metric and alert", () => {
  const manual = read("docs/reference/module.md");
  for (const name of all(MODULE, /^variable "(\w+)"/)) expect(manual).toContain(`| \`${name}\` |`);
  for (const name of all(MODULE, /^ +(\w+) += optional\(/)) expect(manual).toContain(`: \`${name}\` | \``);
  expect(all(manual, /^### (.+)\n\n\w/)).toHaveLength(all(MODULE, /^ +(advice) += /).length);
  for (const name of keysOf("metrics")) expect(manual).toContain(`\`gker_${name}\``);
});
