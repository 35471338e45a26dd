// Fails when an import points against the layers, or when folders import each other. Usage: node scripts/check-imports.ts [ROOT]
import { globSync, readFileSync } from "node:fs";
import { posix, resolve, sep } from "node:path";
import { type ESTree, parseSync, Visitor } from "rolldown/utils";

/** Each layer, and those directly below it. A layer may import anything that is below it, however far. */
const BELOW: Record<string, string[]> = {
  "infra/conformance": ["infra/local", "shared/api"],
  cli: ["infra/local", "ui/server"],
  "ui/server": ["ui/protocol"],
  "ui/page": ["ui/protocol"],
  "ui/protocol": ["shared/api"],
  // The simulator judges the planner, so it shares no code with it, not even by way of the rest of infra/local.
  "infra/local/simulator": [],
  "infra/local": ["infra/local/simulator", "functions"],
  functions: ["shared/gcp", "shared/fleet", "shared/rollout"],
  "shared/gcp": ["shared/reconcile"],
  "shared/api": ["shared/fleet", "shared/rollout", "shared/gcp", "shared/manifests"],
  "shared/rollout": ["shared/reconcile"],
  "shared/fleet": ["shared/reconcile", "shared/cel"],
  "shared/reconcile": ["shared/store"],
  "shared/store": ["shared/plan"],
  "shared/plan": ["shared/status"],
  "shared/status": ["shared/workloads"],
  "shared/workloads": ["shared/fields"],
  "shared/fields": ["shared/spec"],
  "shared/manifests": ["shared/cel"],
  "shared/cel": ["shared/fields"],
  "shared/spec": [],
};

/** The front ends take all their code from `shared/api`, and only types from below it. `gker dev` also hosts the local stack. */
const FRONT_END = /^(cli|ui)\//;
const FOR_FRONT_ENDS = /^(cli|ui|shared\/api|infra\/local)\//;

const SOURCES = "{cli,functions,infra/conformance,infra/local,shared,ui}/**/*.{ts,tsx,mts,cts,js,mjs,cjs}";

const layerOf = (path: string): string | undefined => Object.keys(BELOW).find((layer) => path.startsWith(`${layer}/`));

const reaches = (from: string, to: string): boolean => from === to || !!BELOW[from]?.some((next) => reaches(next, to));

function textOf(node: ESTree.Node | undefined): string | undefined {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.raw;
  return undefined;
}

interface Import {
  /** The expression that names the module. */
  node: ESTree.Node;
  /** The import loads nothing. `import { type A }` does: Node strips the name, and keeps the import. */
  isType: boolean;
}

/** Every kind of import and re-export. */
function importsIn(program: ESTree.Program): Import[] {
  const found: Import[] = [];
  const add = (given: { type: string; source: ESTree.Node | null; importKind?: string; exportKind?: string }): void => {
    const isType = given.type === "TSImportType" || (given.importKind ?? given.exportKind) === "type";
    if (given.source) found.push({ node: given.source, isType });
  };
  new Visitor({
    ImportDeclaration: add,
    ImportExpression: add,
    ExportAllDeclaration: add,
    ExportNamedDeclaration: add,
    TSImportType: add,
  }).visit(program);
  return found;
}

function objection(file: string, layer: string, specifier: string | undefined, isType: boolean): string | undefined {
  if (specifier === undefined) return "a computed import cannot be checked; name the module in a plain string";
  if (!/^[./]/.test(specifier)) return undefined;
  const target = specifier.startsWith("/") ? specifier : posix.join(posix.dirname(file), specifier);
  const targetLayer = layerOf(target);
  if (target === "package.json") return undefined;
  if (!targetLayer || !reaches(layer, targetLayer)) return `${layer} may not import ${target}`;
  const isAllowed = isType || !FRONT_END.test(file) || FOR_FRONT_ENDS.test(target);
  return isAllowed ? undefined : `${layer} may import only types from ${target}; take its code through shared/api`;
}

/** Which folders each folder imports, with one import as the example. The loose files of `a` count as the folder `a/*`. */
const folderImports = new Map<string, Map<string, string>>();

/** Records an import between the two folders, side by side in one parent, that it crosses. */
function recordCrossing(file: string, target: string, place: string): void {
  const [from, to] = [file, target].map((path) => [...posix.dirname(path).split("/"), "*"]) as [string[], string[]];
  const depth = from.findIndex((part, index) => part !== to[index]);
  if (depth < 0) return;
  const [source = "", destination = ""] = [from, to].map((parts) => parts.slice(0, depth + 1).join("/"));
  folderImports.set(source, (folderImports.get(source) ?? new Map()).set(destination, place));
}

function leadsTo(from: string, to: string, seen = new Set<string>()): boolean {
  if (from === to) return true;
  if (seen.has(from)) return false;
  return [...(folderImports.get(from)?.keys() ?? [])].some((next) => leadsTo(next, to, seen.add(from)));
}

const circularImports = (): string[] =>
  [...folderImports].flatMap(([from, imported]) =>
    [...imported]
      .filter(([to]) => leadsTo(to, from))
      .map(([to, place]) => `${place}: ${from} imports ${to}, which leads back to it`),
  );

function faultsIn(root: string, file: string): string[] {
  const layer = layerOf(file);
  if (!layer) return [`${file}: belongs to no layer; add its folder to scripts/check-imports.ts`];
  const text = readFileSync(resolve(root, file), "utf8");
  const { program, errors } = parseSync(file, text);
  if (errors[0]) return [`${file}: ${errors[0].message}`];
  return importsIn(program).flatMap(({ node, isType }) => {
    const specifier = textOf(node);
    const place = `${file}:${text.slice(0, node.start).split("\n").length}`;
    const fault = objection(file, layer, specifier, isType);
    if (!fault && specifier?.startsWith(".")) recordCrossing(file, posix.join(posix.dirname(file), specifier), place);
    return fault ? [`${place}: ${fault}`] : [];
  });
}

const root = process.argv[2] ?? resolve(import.meta.dirname, "..");
const files = globSync(SOURCES, { cwd: root }).map((file) => file.replaceAll(sep, "/"));
const faults = files.length > 0 ? files.sort().flatMap((file) => faultsIn(root, file)) : [`${root}: no source files`];
faults.push(...circularImports());

if (faults.length > 0) {
  console.error(faults.join("\n"));
  process.exitCode = 1;
} else {
  console.log(`The imports of ${files.length} files point the right way.`);
}
