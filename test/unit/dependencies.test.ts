import { globSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { type ESTree, parseSync, Visitor } from "rolldown/utils";
import { expect, test } from "vitest";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const DESCRIPTOR = "@google-cloud/container/build/protos/protos.json";

/** What a file names in an import, a re-export or a call of `createRequire(…)`, apart from Node and our own files. */
function importsOf(file: string) {
  const names: string[] = [];
  const add = (node: ESTree.Node | null | undefined) => {
    if (node?.type === "Literal" && typeof node.value === "string") names.push(node.value);
  };
  const addSource = ({ source }: { source: ESTree.Node | null }) => add(source);
  const text = readFileSync(file, "utf8");
  new Visitor({
    ImportDeclaration: addSource,
    ImportExpression: addSource,
    ExportAllDeclaration: addSource,
    ExportNamedDeclaration: addSource,
    CallExpression: (call) => (text.startsWith("createRequire(", call.start) ? add(call.arguments[0]) : undefined),
  }).visit(parseSync(file, text).program);
  return names.filter((name) => !name.startsWith(".") && !isBuiltin(name)).map((name) => ({ file, name }));
}

const packageOf = (name: string) => /^(@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? name;

const imports = globSync("{cli,functions,infra/local,shared,ui/server}/**/*.ts")
  .flatMap(importsOf)
  .filter(({ name }) => packageOf(name) !== manifest.name);

test("the dependencies are exactly the packages that the source imports", () => {
  const imported = new Set(imports.map(({ name }) => packageOf(name)));
  expect([...imported].sort()).toEqual(Object.keys(manifest.dependencies).sort());
});

test("a package is imported by its name, or by a path that it exports", () => {
  const isPublic = (name: string) => {
    const { exports = {} } = JSON.parse(readFileSync(`node_modules/${packageOf(name)}/package.json`, "utf8"));
    return name === packageOf(name) || name.replace(packageOf(name), ".") in exports;
  };
  expect(imports.filter(({ name }) => name !== DESCRIPTOR && !isPublic(name))).toEqual([]);
});

test("GKE's descriptor is loaded once for the reconciler and once for the simulator, from a pinned package", () => {
  const readers = imports.filter(({ name }) => name === DESCRIPTOR).map(({ file }) => file.split("/")[0] ?? "");
  expect(readers.sort()).toEqual(["infra", "shared"]);
  expect(manifest.dependencies["@google-cloud/container"]).toMatch(/^\d+\.\d+\.\d+$/);
});
