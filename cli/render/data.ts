import type { Args, Context } from "../io/context.ts";
import { escapeCharacter, type Line, UNPRINTABLE } from "../io/terminal.ts";

export const wantsData = ({ output }: Args): boolean => output === "json" || output === "yaml";

/** What is printed as an escape. The manifest reader would take a bare U+FFFD for a sign of a wrong encoding. */
const ESCAPED = new RegExp(`${UNPRINTABLE.source}|\ufffd`, "gu");

/** Without quotes, a no-break space or byte order mark cannot be seen, and YAML 1.1 gives `=` a meaning. */
const QUOTED = new RegExp(`${ESCAPED.source}|[\u00a0\ufeff]|^=$`, "u");

/** These characters stand only inside double quotes, where JSON and YAML both read `\u001b` as the character. */
const escapeUnprintable = (text: string): string =>
  text.replace(ESCAPED, (character) => (character === "\n" ? character : escapeCharacter(character)));

/** `compat` also quotes what YAML 1.1 would misread, such as `on` and `03:00`, as kubectl needs. */
async function yamlText(values: unknown[]): Promise<string> {
  const { Document, visit } = await import("yaml");
  const texts = values.map((value) => {
    const document = new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });
    visit(document, {
      Scalar(_, node) {
        if (String(node.value).search(QUOTED) >= 0) node.type = "QUOTE_DOUBLE";
      },
    });
    return document.toString({ lineWidth: 0, singleQuote: false, doubleQuotedAsJSON: true });
  });
  return texts.join("---\n");
}

/** JSON when asked for, and otherwise YAML: the value, or `documents` as a stream. */
export async function printData(context: Context, args: Args, value: unknown, documents = [value]): Promise<void> {
  const text = args.output === "json" ? `${JSON.stringify(value, null, 2)}\n` : await yamlText(documents);
  context.terminal.print();
  context.terminal.stdout.write(escapeUnprintable(text));
}

/** As `printData` of an array, with one item in memory at a time. */
export async function printList(context: Context, args: Args, items: AsyncIterable<unknown>): Promise<void> {
  const write = (text: string): Promise<unknown> =>
    new Promise((done) => context.terminal.stdout.write(escapeUnprintable(text), done));
  let isEmpty = true;
  for await (const item of items) {
    if (args.output === "json") await write((isEmpty ? "[" : ",") + JSON.stringify([item], null, 2).slice(1, -2));
    else await write(await yamlText([[item]]));
    isEmpty = false;
  }
  if (isEmpty) await printData(context, args, []);
  else if (args.output === "json") await write("\n]\n");
}

/** The value for `-o json` and `-o yaml`; the lines for people. */
export async function printResult(context: Context, args: Args, value: unknown, lines: Line[]): Promise<void> {
  if (wantsData(args)) return printData(context, args, value);
  for (const line of lines) context.terminal.print(line);
}
