import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  type Node,
  type Pair,
  Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { clip } from "../../spec/json.ts";
import { LIMITS } from "../../spec/limits.ts";
import { FAULTS, Refusal } from "./faults.ts";
import { FILE_NESTING, MEMBERS, type Usage, use } from "./limits.ts";
import { isMerge, type LineAt, locate, mergedBy } from "./locate.ts";

/** The state of reading one file. */
export type Reader = {
  usage: Usage;
  aliases: number;
  aliasBytes: number;
  report(fault: { line?: number; message: string }): void;
};

/** Counts what an alias or a merge key repeats, `depth` levels into its document. */
function countRepeat(reader: Reader, repeated: Node, depth: number, line: number): void {
  visit(repeated, {
    Node(_, node, path) {
      const bytes = 8 + (isScalar(node) ? (node.source?.length ?? 0) : 0);
      reader.aliasBytes += bytes;
      if (reader.aliasBytes > LIMITS.fileBytes) throw new Refusal(line, FAULTS.expansion, true);
      if (isCollection(node) && depth + path.filter(isCollection).length >= FILE_NESTING)
        throw new Refusal(line, FAULTS.nesting, true);
      use(reader.usage, "aliasBytes", bytes);
    },
  });
}

/** `!!map` on an empty value is null. `.inf`, `.nan` and `<<` are text, as JSON has nothing else for them. */
function jsonOf({ tag, value, source }: Scalar): unknown {
  if (source === "" && tag && !tag.endsWith(":str")) return null;
  return typeof value === "symbol" || (typeof value === "number" && !Number.isFinite(value)) ? source : value;
}

function keyFault(name: string | undefined, firstLine: number | undefined): string | undefined {
  if (name === undefined) return FAULTS.template;
  if (name.startsWith("\u00a0")) return FAULTS.noBreakSpace;
  if (firstLine === undefined) return undefined;
  const hint = name === "apiVersion" ? "is a --- missing between two documents?" : "keep one";
  return `the key ${JSON.stringify(clip(name, 80))} is repeated, first on line ${firstLine}; ${hint}`;
}

/** Makes keys text as typed, drops the pairs that are at fault, and puts merges last. */
function checkPairs(reader: Reader, map: YAMLMap, lineAt: LineAt): void {
  const firstLines = new Map<unknown, number>();
  const [own, merges]: [Pair[], Pair[]] = [[], []];
  for (const pair of map.items) {
    const { line } = locate(pair.key, lineAt);
    const name = isScalar(pair.key) ? (pair.key.value === null ? "null" : pair.key.source) : undefined;
    // The library reads `a: {b: c}: d` as two pairs, the second with no key.
    if (isScalar(pair.key) && pair.key.type === "PLAIN" && pair.key.source === "")
      throw new Refusal(line, FAULTS.noKey);
    const mergeFault = isMerge(pair) && !mergedBy(pair).every(isMap) ? FAULTS.merge : undefined;
    const message = mergeFault ?? keyFault(name, firstLines.get(name));
    if (message) reader.report({ line, message });
    else if (isMerge(pair)) merges.push(pair);
    else {
      firstLines.set(name, line);
      own.push(pair);
      (pair.key as Scalar).value = name;
    }
  }
  map.items = own.concat(merges);
}

/**
 * Reports what JSON cannot hold, and leaves a document that `toJS` converts in linear time.
 * The library would search the document for each alias, so this puts the anchored node in its place.
 */
export function checkNodes(reader: Reader, document: Document, lineAt: LineAt): void {
  const anchors = new Map<string, Node>();
  const maps: YAMLMap[] = [];
  let copy: Node | undefined;
  function copyFor(alias: Alias, path: readonly unknown[]): Node {
    const { line } = locate(alias, lineAt);
    if (++reader.aliases > LIMITS.yamlAliases) throw new Refusal(line, FAULTS.aliases, true);
    const anchored = anchors.get(alias.source);
    const target = anchored && !path.includes(anchored) ? anchored : new Scalar(null);
    if (target !== anchored) reader.report({ line, message: FAULTS.anchor });
    countRepeat(reader, target, path.filter(isCollection).length, line);
    return Object.create(target, { range: { value: alias.range } });
  }
  visit(document, {
    Pair(_, pair) {
      if (isMerge(pair) && isCollection(pair.value)) countRepeat(reader, pair.value, 0, locate(pair.key, lineAt).line);
    },
    Node(_, node, path) {
      if (node === copy) return visit.SKIP;
      if (isAlias(node)) return (copy = copyFor(node, path));
      if (node.anchor) anchors.set(node.anchor, node);
      if (isMap(node)) maps.push(node);
      if (isCollection(node) && node.items.length > MEMBERS)
        throw new Refusal(locate(node, lineAt).line, FAULTS.members, true);
      if (isScalar(node)) node.value = jsonOf(node);
      return undefined;
    },
  });
  for (const map of maps) checkPairs(reader, map, lineAt);
}
