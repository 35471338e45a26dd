import { expect, test } from "vitest";
import { documentChanges } from "../../shared/api/documents/changes.ts";
import { loosenedGuards } from "../../shared/api/preview/guards.ts";
import { unmanagedFields } from "../../shared/api/preview/unmanaged-fields.ts";
import { policyValue } from "../../shared/spec/policy.ts";
import { type JsonObject, setAt } from "../../shared/spec/json.ts";
import { createWorld, doc, fullName } from "../support/world.ts";

const WEB = fullName("shop/web");
const taint = (key: string, effect = "NO_SCHEDULE") => ({ key, effect });
const tainted = (...taints: JsonObject[]) => ({ config: { taints } });

test.each<[JsonObject, JsonObject, string[]]>([
  [{}, { config: { labels: { "a.io/b": "c" }, tags: ["x"] } }, ["spec.config.labels.a.io/b", "spec.config.tags"]],
  [tainted(taint("a"), taint("b")), tainted(taint("a", "NO_EXECUTE"), taint("b")), ["spec.config.taints.a"]],
  [tainted(taint("a"), taint("b")), tainted(taint("b"), taint("a")), ["spec.config.taints"]],
  [{ config: { labels: { constructor: "a" } } }, {}, ["spec.config.labels.constructor"]],
  [{}, { management: {} }, ["spec.management"]],
  [{ nodeCount: 1 }, { nodeCount: 1 }, []],
])("from %j to %j, the changed paths are %j", (before, after, paths) => {
  const changes = documentChanges({ resource: WEB, before: { spec: before }, after: { spec: after } });
  expect(changes.map(({ path }) => path)).toEqual(paths);
});

test.each([
  ["approval", "all", "disruptive", "looser"],
  ["approval", "disruptive", "none", "looser"],
  ["mode", "paused", "enforce", "looser"],
  ["mode", "paused", "observe", "neither"],
  ["onDelete", "refuse", "abandon", "looser"],
  ["onDelete", "abandon", "delete", "looser"],
  ["adopt", "ifUnchanged", "always", "looser"],
  ["create", "false", "true", "looser"],
  ["replace", "never", "createFirst", "looser"],
  ["ignore", "config.*", "config.labels.team", "looser"],
  ["ignore", "nodeCount", "version", "both"],
  ["window", "Sat 02:00-06:00", "none", "looser"],
  ["window", "Sat 02:00-06:00", "Sat,Sun 02:00-06:00", "looser"],
  ["window", "02:00-06:00", "02:00-06:01", "looser"],
  ["window", "Mon 00:00-01:00", "Sun 23:00-02:00", "looser"],
  ["window", "02:00-06:00", "03:00-07:00", "both"],
  ["window", "02:00-06:00", "02:00-06:00 Asia/Tokyo", "both"],
  ["window", "02:00-06:00", "02:00-06:00 UTC", "neither"],
])("%s from %s to %s is %s", (key, from, to, verdict) => {
  const data = (text: string) => ({ spec: {}, policy: text === "none" ? {} : { [key]: policyValue(key, text) } });
  const loosened = (a: string, b: string) => loosenedGuards({ resource: WEB, before: data(a), after: data(b) });
  expect(loosened(from, to)).toEqual(verdict === "neither" ? [] : [key]);
  expect(loosened(to, from)).toEqual(verdict === "both" ? [key] : []);
});

const offLines = (name: string, spec: JsonObject) =>
  unmanagedFields({ resource: fullName(name), before: { spec }, after: { spec: {} } }).flatMap(
    ({ message }) => /`(.*)`/.exec(message)?.[1] ?? [],
  );

test.each<[string, JsonObject, string]>([
  ["shop/web", { autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: 3 } }, "autoscaling.enabled: false"],
  ["shop/web", { config: { tags: ["a"] } }, "config.tags: []"],
  [
    "shop",
    { addonsConfig: { httpLoadBalancing: { disabled: false } } },
    "addonsConfig.httpLoadBalancing.disabled: true",
  ],
  [
    "shop",
    { workloadIdentityConfig: { workloadPool: "demo-project.svc.id.goog" } },
    'workloadIdentityConfig.workloadPool: ""',
  ],
  [
    "shop",
    { networkConfig: { gatewayApiConfig: { channel: "CHANNEL_STANDARD" } } },
    "networkConfig.gatewayApiConfig.channel: CHANNEL_DISABLED",
  ],
  ["shop", { releaseChannel: { channel: "REGULAR" } }, "releaseChannel.channel: UNSPECIFIED"],
  [
    "shop",
    { maintenancePolicy: { window: { dailyMaintenanceWindow: { startTime: "03:00" } } } },
    "maintenancePolicy.window: {}",
  ],
])("removing from %s %j suggests %s, which does make a step", async (name, spec, line) => {
  expect(offLines(name, spec)).toEqual([line]);
  const world = createWorld();
  await world.given(...(name === "shop" ? [] : [doc("shop")]), doc(name, spec));
  const [path = "", value = ""] = line.split(": ");
  const off = setAt({}, path, /^[A-Z]/.test(value) ? value : JSON.parse(value));
  expect(await world.plan(doc(name, off))).toMatchObject({ steps: [{ resource: fullName(name) }], problems: [] });
});

test("no line is suggested for what is off already, or has no off", () => {
  expect(offLines("shop/web", { nodeCount: 2, locations: ["us-central1-a"], config: { spot: false } })).toEqual([]);
});
