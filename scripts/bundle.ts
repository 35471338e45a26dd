/** Writes the folder that Google's buildpack turns into the functions: `npm run bundle [-- FOLDER]`. */
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const root = resolve(import.meta.dirname, "..");
const [given] = process.argv.slice(2);
const folder = given ? resolve(given) : join(root, "build", "functions");

function npm(cwd: string, ...args: string[]): void {
  execFileSync("npm", args, { cwd, stdio: ["ignore", "ignore", "inherit"] });
}

/** The project's dependencies that the compiled code names. */
function usedDependencies(dependencies: Record<string, string>): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".js"));
  const code = files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n");
  return Object.fromEntries(
    Object.entries(dependencies).filter(([name]) => new RegExp(`(from |\\()"${name}["/]`).test(code)),
  );
}

if (!given) rmSync(folder, { recursive: true, force: true });
if (existsSync(folder) && readdirSync(folder).length > 0) {
  console.error(`${folder} is not empty`);
  process.exit(1);
}
npm(root, "exec", "--no", "--", "tsc", "--project", "scripts/tsconfig.bundle.json", "--outDir", folder);

const { name, version, license, dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const manifest = {
  name: `${name}-functions`,
  version,
  license,
  private: true,
  type: "module",
  main: "functions/index.js",
  // An empty gcp-build tells the buildpack that there is nothing to compile.
  scripts: { "gcp-build": "" },
  dependencies: usedDependencies(dependencies),
};
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

// npm prunes the project's lockfile, so the functions run the versions that were tested. Without download
// addresses it installs from whichever registry the build uses.
copyFileSync(join(root, "package-lock.json"), join(folder, "package-lock.json"));
npm(
  folder,
  "install",
  "--package-lock-only",
  "--omit-lockfile-registry-resolved",
  "--offline",
  "--no-audit",
  "--loglevel=error",
);
console.error(`Wrote ${folder}`);
