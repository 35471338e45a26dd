/** Writes the package's two programs to `dist/`: `gker`, and the console's page. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build, type RolldownOutput } from "rolldown";
import { googlePackages } from "./bundle-packages.ts";

/** The licences and notices of every package that was joined into these programs. */
function licencesOf(programs: RolldownOutput[]): string {
  const ids = programs.flatMap(({ output }) => output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])));
  const folders = new Set(ids.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))];
  });
  return texts.map((text) => text.join("\n\n")).join(`\n\n${"-".repeat(80)}\n\n`);
}

// Node pays for each file that it loads, so packages are joined too, but for lmdb, which has native code, and the small commander.
const cli = await build({
  input: ["cli/main.ts", "infra/local/check-state-file.ts"],
  platform: "node",
  external: ["commander", "lmdb"],
  plugins: [googlePackages],
  // yaml's build for Node is the same but for reading `process.env` at every token.
  resolve: { alias: { yaml: resolve("node_modules/yaml/browser/index.js") } },
  output: { dir: "dist/cli", cleanDir: true, minify: true },
});

const page = await build({
  input: "ui/page/main.tsx",
  platform: "browser",
  tsconfig: "ui/page/tsconfig.json",
  output: { file: "dist/page/app.js", minify: true },
});

writeFileSync("dist/LICENSES.txt", licencesOf([cli, page]));
