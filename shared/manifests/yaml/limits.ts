import { LIMITS } from "../../spec/limits.ts";

/** Other kinds, such as CRDs, nest deeper than a manifest may, and they must still be skipped. */
export const FILE_NESTING = 5 * LIMITS.nesting;
export const MEMBERS = 200_000;

/** Limits on all the files of one command together. 5,000 clusters with 3 pools each have about 340,000 separators. */
export const INPUT_LIMITS = {
  lines: 1_200_000,
  separators: 1_200_000,
  tokens: 2_400_000,
  documents: 200_000,
  objects: 200_000,
  aliasBytes: 2 * LIMITS.fileBytes,
  errors: 10_000,
  warnings: 200_000,
} as const;

/** How much of each limit the input has used so far. */
export type Usage = Partial<Record<keyof typeof INPUT_LIMITS, number>>;

const REFUSALS: Record<keyof Usage, string> = {
  lines: `the limit on lines is ${INPUT_LIMITS.lines} in all files together`,
  separators: `the limit on separators (commas, colons, dashes and brackets) is ${INPUT_LIMITS.separators} in all files together`,
  tokens: `the limit on YAML tokens (keys, values, anchors, tags and escapes) is ${INPUT_LIMITS.tokens} in all files together`,
  documents: `the limit on YAML documents is ${INPUT_LIMITS.documents} in all files together`,
  objects: `the limit on objects is ${INPUT_LIMITS.objects} in all files together`,
  aliasBytes: `YAML aliases expand past the limit of ${INPUT_LIMITS.aliasBytes / 2 ** 20} MiB in all files together`,
  errors: `the limit on errors is ${INPUT_LIMITS.errors}, so the rest of the input was not checked`,
  warnings: `the limit on warnings is ${INPUT_LIMITS.warnings}, so the rest of the input was not checked`,
};

/** Ends the reading of all files. */
export class PastInputLimit extends Error {}

export const noUsage = (): Usage => ({});

export function use(usage: Usage, limit: keyof Usage, amount = 1): void {
  usage[limit] = (usage[limit] ?? 0) + amount;
  if (usage[limit] > INPUT_LIMITS[limit]) throw new PastInputLimit(REFUSALS[limit]);
}

/** Every value needs a separator, so counting those refuses a flood of small values before it is parsed. */
export function countSeparators(usage: Usage, text: string): void {
  const separator = /[,[{]|[-:?](?=\s)|[\r\n](?:\.\.\.| *[\]}])/g;
  while (separator.test(text)) use(usage, "separators");
}

/** The parser keeps a token for each line, even an empty one. */
export function countLinesOf(usage: Usage, text: string): void {
  const end = /\r\n?|\n/g;
  while (end.test(text)) use(usage, "lines");
}
