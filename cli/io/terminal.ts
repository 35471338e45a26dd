import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { styleText } from "node:util";
import { clip } from "../../shared/api/core/values.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Span = string | { text: string; style: Style };
export type Line = string | Span[];

export type Output = Writable & { isTTY?: boolean; columns?: number };

export interface Streams {
  stdin: Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
}

/** Text is written as lines of spans, whose control characters are escaped so that a spec cannot steer the terminal. */
export interface Terminal extends Streams {
  /** The result, on standard output. */
  print: (...lines: Line[]) => void;
  /** Progress, on standard error. */
  say: (...lines: Line[]) => void;
  warn(message: string): void;
  /** A last line that the next output replaces. It shows only on a terminal. */
  flash(text: string): void;
  /** The answer, or nothing when the input ends first. */
  ask(question: string): Promise<string | undefined>;
}

/** Control characters, line separators and the marks that reorder text. */
export const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

export const escapeCharacter = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const printable = (text: string): string =>
  text.replace(/[\t\r\n]+/g, " ").replace(UNPRINTABLE, escapeCharacter);

export const styled = (style: Style | undefined, text: string): Span => (style ? { text, style } : text);
const textIn = (span: Span): string => printable(typeof span === "string" ? span : span.text);
const spansOf = (line: Line): Span[] => (typeof line === "string" ? [line] : line);
export const plainText = (line: Line): string => spansOf(line).map(textIn).join("").trimEnd();
export const indent = (lines: Line[], by = "  "): Line[] => lines.map((line) => [by, ...spansOf(line)]);

/** The columns of a terminal. Other output has no limit. */
export const widthOf = ({ isTTY, columns }: Output): number => (isTTY ? columns || 80 : Infinity);

const GAP = 2;
/** No column is cut to less than this. */
const NARROWEST = 7;

function columnWidths(rows: Span[][]): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, textIn(cell).length);
  }
  return widths;
}

const lastColumnStart = (widths: number[]): number => widths.slice(0, -1).reduce((sum, each) => sum + each + GAP, 0);

/** What a width leaves for the last column of a table. */
export const roomIn = (rows: Span[][], width: number): number => width - lastColumnStart(columnWidths(rows));

/** Aligns columns. To fit a width, the last column is cut, and then the widest of the others. */
export function table(rows: Span[][], width = Infinity): Line[] {
  const widths = columnWidths(rows);
  const room = width - lastColumnStart(widths);
  if (room < NARROWEST) {
    const widest = Math.max(...widths.slice(0, -1));
    widths[widths.indexOf(widest)] = Math.max(Math.min(widest, NARROWEST), widest + room - NARROWEST);
  }
  return rows.map((row) =>
    row.flatMap((cell, index): Span[] => {
      const isLast = index === row.length - 1;
      const limit = isLast ? Math.max(room, NARROWEST) : (widths[index] ?? 0);
      const text = clip(textIn(cell), limit);
      const span = styled(typeof cell === "string" ? undefined : cell.style, text);
      return isLast ? [span] : [span, " ".repeat(limit + GAP - text.length)];
    }),
  );
}

function render(line: Line, colour: boolean): string {
  const paint = (span: Span): string =>
    colour && typeof span !== "string" ? styleText(span.style, textIn(span), { validateStream: false }) : textIn(span);
  return `${spansOf(line).map(paint).join("").trimEnd()}\n`;
}

export function createTerminal(streams: Streams, env: Record<string, string | undefined>): Terminal {
  const { stdin, stdout, stderr } = streams;
  const isScreen = (stream: Output): boolean => stream.isTTY === true && env.TERM !== "dumb";
  let flashing = false;

  function write(stream: Output, lines: Line[]): void {
    if (flashing) stderr.write("\r\x1b[K");
    flashing = false;
    const colour = isScreen(stream) && !env.NO_COLOR;
    if (lines.length > 0) stream.write(lines.map((line) => render(line, colour)).join(""));
  }

  return {
    ...streams,
    print: (...lines) => write(stdout, lines),
    say: (...lines) => write(stderr, lines),
    warn: (message) => write(stderr, [[styled("yellow", "warning: "), message]]),
    flash(text) {
      if (!isScreen(stderr)) return;
      stderr.write(`\r${clip(printable(text), (stderr.columns || 80) - 1)}\x1b[K`);
      flashing = true;
    },
    ask(question) {
      const reader = createInterface({ input: stdin, output: stderr, terminal: false });
      return new Promise((resolve) => {
        reader.once("close", () => resolve(undefined));
        reader.question(printable(question), (answer) => {
          resolve(answer.trim());
          reader.close();
        });
      });
    },
  };
}
