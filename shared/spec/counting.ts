/** Numbers of things, and lists that are cut short, in messages. */

/** `1 pool`, or `2 pools`. */
export const count = (number: number, noun: string, plural = `${noun}s`): string =>
  `${number} ${number === 1 ? noun : plural}`;

/** ` and 4 more`, or with a noun ` and 1 more step`, to follow a list that was cut short. Empty if nothing was cut. */
export const andMore = (cut: number, noun?: string): string =>
  cut > 0 ? ` and ${noun ? count(cut, `more ${noun}`) : `${cut} more`}` : "";

/** ` (and 4 more)`, to follow a whole sentence. */
export const andMoreInBrackets = (cut: number, noun?: string): string => andMore(cut, noun).replace(/and.*/, "($&)");

/** `a, b, c and 4 more`. Give `total` if `names` has been cut already. */
export const someOf = (names: string[], most = 3, total = names.length): string =>
  names.slice(0, most).join(", ") + andMore(total - Math.min(most, names.length));

/** The first lines, and then the line `and 4 more`. Give `total` if `lines` has been cut already. */
export const someLines = <Line>(lines: Line[], most: number, total = lines.length): (Line | string)[] =>
  total > most ? [...lines.slice(0, most), andMore(total - most).trimStart()] : lines;
