const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

export const table = (head: string[], rows: string[][]): string =>
  [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");

/** Paragraphs, headings and tables, of which the empty ones are left out. */
export const page = (...blocks: string[]): string => `${blocks.filter(Boolean).join("\n\n")}\n`;
