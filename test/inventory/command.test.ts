import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { listen, sendJson } from "../../infra/local/loopback.ts";
import { serveGrpc } from "../../infra/local/simulator/grpc.ts";
import { createSimulator } from "../../infra/local/simulator/index.ts";
import { serveRest } from "../../infra/local/simulator/rest.ts";
import { connectGke } from "../../shared/gcp/connect.ts";
import { shell } from "../cli/shell.ts";
import { closedAfterTest } from "../contract/support.ts";
import { findingsIn, rule } from "./support.ts";

const NOW = Date.parse("2026-12-25");
const live = (name: string, version: string, more = {}) => ({
  name,
  location: "us-central1",
  currentMasterVersion: version,
  nodePools: [{ name: "web", version }],
  ...more,
});

/** Google's clients on the simulator's ports, with nothing deployed. */
async function newUser() {
  const sim = createSimulator({ now: () => NOW, denied: { projects: ["locked"] } });
  sim.load([live("old", "1.34.9-gke.1131000", { resourceLabels: { env: "prod" } })], { project: "acme" });
  sim.load([live("new", "1.35.6-gke.1127000")], { project: "beta" });
  const rest = `127.0.0.1:${closedAfterTest(await serveRest(sim)).port}`;
  const endpoints = {
    gke: `127.0.0.1:${closedAfterTest(await serveGrpc(sim)).port}`,
    recommender: rest,
    logging: rest,
  };
  const tools = shell({ clock: { now: () => NOW }, connectGke: async () => connectGke(endpoints) });
  return {
    ...tools,
    sim,
    control: (name: string, body: object) => sendJson("POST", `http://${rest}/_sim/${name}`, body),
  };
}

describe("with nothing deployed", () => {
  test("it reads every source, writes nothing, and leads with what needs attention", async () => {
    const { gker, sim, control } = await newUser();
    await control("bulletin", {
      bulletinId: "GCP-2026-070",
      patchedVersions: ["1.35.6-gke.1250000"],
      severity: "Critical",
      affects: "nodes",
    });
    await control("deprecation", { resource: "projects/beta/locations/us-central1/clusters/new", removedIn: "1.37" });
    const { code, out } = await gker("inventory --project acme --project beta");
    expect(code).toBe(0);
    expect(out).toMatch(
      /^Needs attention\n {2}critical +GCP-2026-070.*\n +new\/web\n {2}high +Support for 1\.34 ended on 2026-12-11.*\n +old, old\/web\n {2}medium +1\.37 removes/,
    );
    expect(out).toMatch(/\nold +acme +us-central1 +1\.34\.9-gke\.1131000 +none +2026-12-11 +no +1 high\n/);
    expect(out).toContain("2 clusters and 2 node pools, 4 with no spec. Findings: 1 critical, 2 high, 1 medium.\n");
    expect(sim.calls().filter(({ write }) => write)).toEqual([]);
  });

  test.each([
    ["--below 1.35", ["old", "web"]],
    ["--below 1.34.9-gke.1131000", []],
    ["-l env=prod", ["old", "web"]],
    ["--location us-east1", []],
    ["--bulletin GCP-1999-001", []],
  ])("%s", async (flags, names) => {
    const { json } = await (await newUser()).gker(`inventory --project acme,beta -o json ${flags}`);
    expect(json().map(({ resource }) => resource.split("/").at(-1))).toEqual(names);
  });

  test.each([
    ["acme --fail-on high", 1],
    ["acme --fail-on critical", 0],
    ["beta --fail-on unknown", 0],
    ["beta,locked", 0],
    ["beta,locked --fail-on critical", 1],
    ["locked", 1],
    ["Acme", 1],
  ])("--project %s exits with %d", async (flags, code) => {
    expect((await (await newUser()).gker(`inventory --project ${flags}`)).code).toBe(code);
  });

  test("what cannot be read is never all clear", async () => {
    const { gker, control } = await newUser();
    await control("api", { project: "beta", api: "logging", enabled: false });
    const { code, out } = await gker("inventory --project beta --bulletin GCP-2026-070 --fail-on unknown");
    expect(code).toBe(1);
    expect(out).toContain("Security bulletins of new, new/web are unknown. Logging's API is off");
    expect(out).toContain("No findings in what could be read.");
    expect((await gker("inventory --project beta -o csv")).err).toContain("Logging's API is off");
  });

  test("it says what to give", async () =>
    expect((await shell().gker("inventory")).err).toContain("--project PROJECT"));
});

test("every page of Recommender's answer is read, and one that never ends is an error", async () => {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
    const page = Number(searchParams.get("pageToken") ?? 0);
    const more = page < 2 || pathname.includes("endless");
    const body = { ...(page !== 1 && { insights: [{ page }] }), ...(more && { nextPageToken: String(page + 1) }) };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const { gke } = closedAfterTest(connectGke({ recommender: closedAfterTest(await listen(server)).address }));
  expect(await gke.listInsights("projects/acme/locations/us-east1")).toEqual({
    ok: true,
    value: [{ page: 0 }, { page: 2 }],
  });
  expect(await gke.listInsights("projects/endless/locations/us-east1")).toMatchObject({ ok: false });
});

describe("offline", () => {
  const MARKUP = `<img src=x onerror="alert('x')">&amp;`;
  function offline(output: string, version: string, message: string) {
    const { gker, save } = shell();
    save("live.json", [live("shop", version, { resourceLabels: { "=cmd": "a" } })]);
    save("rules.json", rule("never", "false", { message }));
    return gker(`inventory --live live.json --project acme -f rules.json -o ${output}`);
  }

  test("rules that are not stored judge a saved file, and what it lacks is unknown", async () => {
    const entries = (await offline("json", "1.35.1", "No.")).json();
    expect(findingsIn(entries)).toEqual(["shop: high Rule never"]);
    expect(entries[0]).toMatchObject({
      endOfSupport: null,
      unknown: [{ kind: "EndOfSupport" }, { kind: "SecurityBulletin" }, { kind: "DeprecatedApi" }],
    });
  });

  test.each(["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r\n=1", "＝1"])(
    "in CSV, %j stays text",
    async (formula) => {
      const { out } = await offline("csv", formula, `a,"b";${formula}`);
      const [header = "", row = ""] = out.split("\n");
      const cells = [...row.matchAll(/("(?:[^"]|"")*"|[^,"]*)(?:,|$)/gy)]
        .map(([, cell = ""]) => cell.replace(/^"|"$/g, ""))
        .slice(0, -1);
      expect(out.trim().split("\n")).toHaveLength(3);
      expect(cells).toHaveLength(header.split(",").length);
      expect(cells.flatMap((cell) => cell.split(";")).filter((cell) => /^\s*[-=+@＝]/.test(cell))).toEqual([]);
    },
  );

  test("in HTML, markup stays text, and the page loads nothing", async () => {
    const { out } = await offline("html", MARKUP, MARKUP);
    expect(out).toContain("&#60;img src=x onerror=&#34;alert(&#39;x&#39;)&#34;&#62;&#38;amp;");
    expect(out).not.toMatch(/<img|<script|<link|https?:/);
  });
});
