/** Writes the folder that Google's buildpack turns into the functions: `npm run bundle [-- FOLDER]`. */
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "rolldown";
import { googlePackages } from "./bundle-packages.ts";

const root = resolve(import.meta.dirname, "..");
const [given] = process.argv.slice(2);
const folder = given ? resolve(given) : join(root, "build", "functions");

if (!given) rmSync(folder, { recursive: true, force: true });
if (existsSync(folder) && readdirSync(folder).length > 0) {
  console.error(`${folder} is not empty`);
  process.exit(1);
}

const { name, version, license, dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// Code that is imported on demand is still loaded only then. Nothing is minified, so a stack trace can be read.
const { output } = await build({
  cwd: root,
  input: "./functions/index.ts",
  platform: "node",
  // The functions framework must be the same copy that starts the function, so it is not bundled.
  external: ["@google-cloud/functions-framework"],
  plugins: [googlePackages],
  output: { dir: join(folder, "functions"), comments: { jsdoc: false } },
});

// The packages that were joined are installed too, for their licences, for scanners, and for GKE's descriptor.
const used = output.flatMap((file) => (file.type === "chunk" ? [file.code, ...file.moduleIds] : [])).join("\n");
const isUsed = (dependency: string): boolean => new RegExp(`(from "|\\("|/node_modules/)${dependency}["/]`).test(used);

const manifest = {
  name: `${name}-functions`,
  version,
  license,
  private: true,
  type: "module",
  main: "functions/index.js",
  // An empty gcp-build tells the buildpack that there is nothing to compile.
  scripts: { "gcp-build": "" },
  dependencies: Object.fromEntries(Object.entries(dependencies).filter(([dependency]) => isUsed(dependency))),
};
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

// npm prunes the project's lockfile, so the functions run the versions that were tested. Without download
// addresses it installs from whichever registry the build uses.
copyFileSync(join(root, "package-lock.json"), join(folder, "package-lock.json"));
const flags = [
  "--package-lock-only",
  "--omit-lockfile-registry-resolved",
  "--offline",
  "--no-audit",
  "--loglevel=error",
];
execFileSync("npm", ["install", ...flags], { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
console.error(`Wrote ${folder}`);
