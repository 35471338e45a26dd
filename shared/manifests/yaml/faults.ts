import type { YAMLError } from "yaml";
import { LIMITS } from "../../spec/limits.ts";
import { FILE_NESTING, MEMBERS } from "./limits.ts";

const UNEXPECTED = "unexpected text; check the indentation, and that --- separates documents";
const UNCLOSED = "a quote or bracket is not closed, or what it holds is not indented enough";
const MISPLACED = 'the indentation is wrong, or a value that holds ": " or starts with a symbol needs quotes';

export const FAULTS = {
  noKey: `not valid YAML or JSON: ${MISPLACED}`,
  stray: `not valid YAML or JSON: ${UNEXPECTED}`,
  size: `the limit on file size is ${LIMITS.fileBytes / 2 ** 20} MiB`,
  nesting: `the limit on nesting is ${LIMITS.nesting} levels in a manifest, and ${FILE_NESTING} in other documents`,
  members: `the limit on the members of one map or list is ${MEMBERS}`,
  aliases: `the limit on YAML aliases is ${LIMITS.yamlAliases} in one file`,
  expansion: `YAML aliases expand past the limit on file size, ${LIMITS.fileBytes / 2 ** 20} MiB`,
  encoding: "the text is not UTF-8 (it may be UTF-16 or a Windows code page); save the file as UTF-8",
  control: "not valid YAML or JSON: there is a control character",
  tag: "tags are not supported; a value that starts with ! needs quotes",
  anchor: "no anchor above in this document has that name; a value that starts with * needs quotes",
  merge: "<< takes a map or a list of maps",
  template: "a key must be text; if this is a {{ template }}, render it first",
  noBreakSpace: "a no-break space cannot indent; use plain spaces",
};

/** Ends the reading of one document, or with `endsFile` of its file. */
export class Refusal extends Error {
  line: number;
  endsFile: boolean;
  constructor(line: number, message: string, endsFile = false) {
    super(message);
    this.line = line;
    this.endsFile = endsFile;
  }
}

/** Text that pasting or a git merge leaves behind. Within two lines above a syntax error, it is the likely cause. */
const LEFTOVERS: [RegExp, string][] = [
  [/^```/m, "a Markdown fence (```) was copied with the text; remove it"],
  [/^(<{7}|={7}|>{7})/m, "a merge conflict is not resolved"],
  [/^ *\/[/*]/m, "comments start with #, not with // or /*"],
  [/[:-]\u00a0/, "a no-break space stands where a plain space is needed"],
];

/**
 * Our words for the library's errors. The library's own messages are never shown, as some quote the input, which may be
 * a password.
 */
const CAUSES: [RegExp, string][] = [
  [/^TAB_AS_INDENT|Block scalar.* tabbed/, "tabs cannot indent; use spaces"],
  [/^BAD_DQ_ESCAPE/, "a backslash in double quotes starts no known escape; use single quotes"],
  [/Missing closing|must end with|and end with|^MULTILINE.* quoted/, UNCLOSED],
  [/(Missing|Unexpected) ,|empty item|^BLOCK_IN_FLOW/, "a comma is missing, or there is one too many"],
  [/Implicit/, "a key needs a colon and a space after it"],
  [/Block scalar header|^BAD_ALIAS/, UNEXPECTED],
  [/^(BAD_|BLOCK_AS)|without -|midline/, MISPLACED],
];

/** The offset at which the text stops making sense. The library points to the end of what still did. */
function offsetOf({ code, message, pos }: YAMLError, text: string): number {
  if (code === "MULTILINE_IMPLICIT_KEY") return pos[1];
  const quote = /^Missing closing (.)/.exec(message)?.[1];
  const from = quote ? `${text}\n`.indexOf("\n", text.lastIndexOf(quote, pos[0] - 1)) : pos[0];
  return from + text.slice(from).search(/\S|$/);
}

/** An error within brackets makes the library take them for a key, which it reports first, at their start. */
const isEcho = ({ code, pos }: YAMLError, text: string): boolean =>
  code === "MULTILINE_IMPLICIT_KEY" && /^[[{]$/.test(text.slice(...pos));

/** The words that `CAUSES` knows for the text at an error. `lead` is what stands before it on its line. */
function surroundings({ pos }: YAMLError, text: string, lead = ""): string {
  const words = { midline: /\S/.test(lead), tabbed: lead.includes("\t"), quoted: text[pos[0]] === '"' };
  return Object.entries(words)
    .flatMap(([word, holds]) => (holds ? word : []))
    .join(" ");
}

/** Explains the first syntax error. A line that runs into the next causes two: one has the place, one the cause. */
export function explain(first: YAMLError, second: YAMLError | undefined, text: string): [number, string] {
  if (second && (isEcho(first, text) || (second.code === "BAD_SCALAR_START" && second.pos[0] <= first.pos[0])))
    return explain(second, undefined, text);
  const ranOn = first.code === "BLOCK_AS_IMPLICIT_KEY" && second?.code === "MULTILINE_IMPLICIT_KEY";
  const offset = offsetOf(ranOn ? second : first, text);
  const before = text.slice(0, offset).split("\n");
  const nearby = text.split("\n", before.length).slice(-3).join("\n");
  const telling = first.code === "MULTILINE_IMPLICIT_KEY" && second?.code === "BLOCK_IN_FLOW" ? second : first;
  const reason = `${telling.code} ${telling.message} ${surroundings(first, text, before.at(-1))}`;
  const [, cause = UNEXPECTED] =
    LEFTOVERS.find(([pattern]) => pattern.test(nearby)) ?? CAUSES.find(([pattern]) => pattern.test(reason)) ?? [];
  return [offset, `not valid YAML or JSON: ${cause}`];
}
