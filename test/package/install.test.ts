import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const MINUTES = 10 * 60_000;
const scratch = mkdtempSync(join(tmpdir(), "gker-install-"));
const source = join(scratch, "source");

/** A user's shell: none of this checkout's tools or npm's script settings, so `node` is the machine's own. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|GKER_|INIT_CWD)/.test(name))),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
};

const sh = async (cwd: string, command: string, ...argv: string[]) =>
  (await promisify(execFile)(command, argv, { cwd, env, maxBuffer: 1 << 26 })).stdout;

beforeAll(async () => {
  const files = await sh(PROJECT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0")) {
    if (file && existsSync(join(PROJECT, file))) cpSync(join(PROJECT, file), join(source, file));
  }
  await sh(source, "git", "init", "-q");
  await sh(source, "git", "add", "-A");
  await sh(source, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Snapshot");
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Shows the state that `gker dev` left in `first`, in a browser that can reach no other host. */
async function expectConsole(home: string, gker: string) {
  const served = spawn(gker, ["ui", "--state", "first"], { cwd: home, env, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(served, "exit");
  const browser = await launchChromium();
  try {
    const url = new URL(String(await once(served.stdout, "data")).trim());
    const page = await browser.newPage();
    const origins = new Set<string>();
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    await page.goto(`${url.href}#/fleet`);
    await page.getByRole("link", { name: "shop", exact: true }).click();
    // A pool's panel has no text until the browser has laid it out, which it does once the panel is in sight.
    const pool = page.getByRole("article", { name: "Pool web" });
    await pool.scrollIntoViewIfNeeded();
    await expect.poll(() => pool.innerText(), { timeout: 20_000 }).toMatch(/Synced[^]*Declared\s+Live/);
    expect(await page.evaluate("document.styleSheets[0].cssRules.length")).toBeGreaterThan(10);
    expect([...origins]).toEqual([url.origin]);
  } finally {
    served.kill("SIGINT");
    await browser.close();
  }
  expect(await exited).toEqual([0, null]);
}

async function installAndRun(name: string, from: string) {
  const home = join(scratch, name);
  mkdirSync(home);
  writeFileSync(join(home, "package.json"), "{}");
  await sh(home, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--allow-git=root", from);
  const gker = join(home, "node_modules/.bin/gker");
  const installed = join(home, "node_modules/gke-reconciler");
  const { version } = JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8"));
  expect(await sh(home, gker, "--version")).toBe(`${version}\n`);
  for (const file of ["LICENSE", "schema/manifest.schema.json"]) expect(existsSync(join(installed, file))).toBe(true);

  const dev = [
    "dev",
    "-f",
    join(installed, "examples/shop.yaml"),
    "--exit-when-settled",
    "--speed",
    "600",
    "-o",
    "json",
  ];
  const onMachineNode = await sh(home, gker, ...dev, "--state", "first");
  const onThisNode = await sh(home, process.execPath, gker, ...dev, "--state", "second");
  for (const output of [onMachineNode, onThisNode]) {
    expect(JSON.parse(output).map(({ phase }: { phase: string }) => phase)).toEqual(["Synced", "Synced", "Synced"]);
  }
  await expectConsole(home, gker);

  // Only a child process, which is a file of its own in the package, finds this damage without crashing `gker`.
  truncateSync(join(home, "second/state.mdb"), 3 * 4096);
  await expect(sh(home, gker, "get", "--state", "second")).rejects.toThrow("is truncated or corrupt");
}

test("the packed tarball installs outside the checkout, and its gker converges a cluster and serves the console", {
  timeout: MINUTES,
}, async () => {
  symlinkSync(join(PROJECT, "node_modules"), join(source, "node_modules"));
  const tarball = (await sh(source, "npm", "pack", "--silent", "--pack-destination", scratch)).trim();
  await installAndRun("from-tarball", join(scratch, tarball));
});

test("so does a git URL", { timeout: MINUTES }, () => installAndRun("from-git", `git+${pathToFileURL(source).href}`));
