import {
  createReadStream,
  type Dirent,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseSaved } from "../../shared/api/preview/saved-gke.ts";
import { messageOf } from "../../shared/api/core/errors.ts";
import {
  FAULTS,
  isCodeFile,
  isSavedPlan,
  isStateFile,
  mayBeTerraform,
} from "../../shared/api/documents/terraform-files.ts";
import { LIMITS } from "../../shared/api/core/vocabulary.ts";
import type { Source } from "../../shared/manifests/read.ts";
import type { Json } from "../../shared/spec/json.ts";
import { type Context, Failure } from "./context.ts";

export const MANIFEST = /\.(ya?ml|json)$/i;
const MIB = 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EACCES: "permission denied",
  ELOOP: "its links lead in a circle",
  ENOTDIR: "a part of its path is not a folder",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

const showFile = (file: string): string => (file === "-" ? "standard input" : file);

function cannotRead(file: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return new Failure(`Cannot read ${showFile(file)}: ${CAUSES[code] ?? messageOf(error)}.`);
}

/** `limitFor` gets the start of the file. */
async function readText(context: Context, file: string, limitFor: (start: string) => number): Promise<string> {
  const stream: AsyncIterable<Buffer> =
    file === "-" ? context.terminal.stdin : createReadStream(resolve(context.cwd, file));
  const chunks: Buffer[] = [];
  let size = 0;
  let limit: number | undefined;
  try {
    for await (const chunk of stream) {
      limit ??= limitFor(chunk.toString("utf8", 0, 4096));
      size += chunk.length;
      if (size > limit) throw new Error(`it is larger than the limit of ${limit / MIB} MiB`);
      chunks.push(chunk);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw cannotRead(file, error);
  }
}

/** A part of the input that holds nothing, as when a checkout or a `helm template > file` has failed. */
export interface Gap {
  path: string;
  /** `folder` was found inside a folder of `-f`, and `argument` was given to `-f` itself. */
  kind: "file" | "folder" | "argument" | "submodule";
}

interface Walk {
  cwd: string;
  /** The real paths that were visited. */
  seen: Set<string>;
  /** The files that were passed over for their names. */
  others: string[];
  gaps: Gap[];
}

/** Whether a `.gitmodules` in `root` or above it lists the folder. */
function isSubmodule(folder: string, root = dirname(folder)): boolean {
  const file = join(root, ".gitmodules");
  const listed = existsSync(file) ? [...readFileSync(file, "utf8").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)] : [];
  if (listed.some(([, path = ""]) => resolve(root, path) === folder)) return true;
  return root !== dirname(root) && isSubmodule(folder, dirname(root));
}

/** A link of any name is followed, since it may lead to a folder. A dangling one then fails. */
const mayHoldManifests = (entry: Dirent): boolean =>
  !entry.name.startsWith(".") && (MANIFEST.test(entry.name) || !entry.isFile());

/** Hidden entries of a folder, such as `.git`, are passed over. A file that two paths lead to is listed once. */
function filesAt(walk: Walk, path: string, isArgument: boolean): string[] {
  try {
    const full = resolve(walk.cwd, path);
    if (!existsSync(full) && lstatSync(full).isSymbolicLink() && !statSync(full, { throwIfNoEntry: false })) {
      throw new Error("it is a link to something that does not exist");
    }
    const stats = statSync(full);
    if (!stats.isDirectory() && !isArgument && !MANIFEST.test(path)) return [];
    if (!stats.isFile() && !stats.isDirectory()) return [path];
    const real = realpathSync(full);
    if (walk.seen.has(real)) return [];
    walk.seen.add(real);
    return stats.isFile() ? [path] : filesIn(walk, path, real, isArgument);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

function filesIn(walk: Walk, path: string, real: string, isArgument: boolean): string[] {
  const entries = readdirSync(real, { withFileTypes: true });
  if (entries.length === 0) {
    walk.gaps.push({ path, kind: isSubmodule(real) ? "submodule" : isArgument ? "argument" : "folder" });
  }
  for (const entry of entries) if (entry.isFile() && !mayHoldManifests(entry)) walk.others.push(join(path, entry.name));
  const names = entries.filter(mayHoldManifests).map(({ name }) => name);
  return names.sort().flatMap((name) => filesAt(walk, join(path, name), false));
}

function limitOfSource(start: string): number {
  if (isSavedPlan(start)) throw new Error(FAULTS.savedPlan);
  return mayBeTerraform(start) ? LIMITS.terraformBytes : LIMITS.fileBytes;
}

/** With no manifest anywhere, a folder may be Terraform's own. */
function stateFilesIn({ others }: Walk, paths: string[]): string[] {
  const states = others.filter(isStateFile);
  if (states.length > 0) return states;
  const code = others.find(isCodeFile);
  throw new Failure(
    `There is no .yaml, .yml or .json file in ${paths.join(" or ")}.`,
    code ? [`${code}: ${FAULTS.code}.`] : [],
  );
}

/** The text of every manifest under the paths of `-f`. Whatever cannot be read fails. */
export async function readSources(context: Context, paths: string[]): Promise<{ sources: Source[]; gaps: Gap[] }> {
  const walk: Walk = { cwd: context.cwd, seen: new Set(), gaps: [], others: [] };
  const found = [...new Set(paths)].flatMap((path) => (path === "-" ? [path] : filesAt(walk, path, true)));
  const files = found.length > 0 ? found : stateFilesIn(walk, paths);
  const named = new Set(paths.map((path) => resolve(context.cwd, path)));
  const sources = [];
  for (const file of files) {
    const text = await readText(context, file, limitOfSource);
    if (text.trim() === "") walk.gaps.push({ path: showFile(file), kind: "file" });
    sources.push({ file: file === "-" ? "<stdin>" : file, text, inFolder: !named.has(resolve(context.cwd, file)) });
  }
  return { sources, gaps: walk.gaps };
}

/** Hands the text of a flag's file to `interpret`, whose errors are reported as faults of the file. */
export async function readSaved<T>(
  context: Context,
  flag: string,
  file: string,
  interpret: (text: string) => T | Promise<T>,
): Promise<T> {
  const text = await readText(context, file, () => LIMITS.savedBytes);
  try {
    return await interpret(text);
  } catch (error) {
    throw new Failure(`Cannot use ${showFile(file)} as ${flag}: ${messageOf(error)}`);
  }
}

export const readLive = <T>(context: Context, file: string, interpret: (saved: Json) => T): Promise<T> =>
  readSaved(context, "--live", file, (text) => interpret(parseSaved(text)));
