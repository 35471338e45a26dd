/** A plan as a comment on a pull request. All text from manifests stands in one code block, where it is only text. */
import { clip } from "../../shared/api/core/values.ts";
import { count } from "../../shared/api/core/vocabulary.ts";
import { type Line, plainText } from "../io/terminal.ts";
import { type Block, type Section, sectionLines, TOPICS } from "./groups.ts";
import { planSections, type ShownPlan, totalsLine } from "./plan.ts";

/** GitHub takes 65,536 characters. The rest is for our heading, fences and footer, and a workflow's own few lines. */
const BUDGET = 60_000;
const LINE_LENGTH = 1000;

/** GitHub colours a line of a diff by its first character, so a sign moves there. */
const diffLine = (line: Line): string => clip(plainText(line), LINE_LENGTH).replace(/^( +)([-+!])(?= )/, "$2$1");

const sizeOf = (lines: Line[]): number => lines.reduce((sum, line) => sum + diffLine(line).length + 1, 0);

/** One block, such as a list of 5,000 clusters, may not crowd out all the others. */
function shortened(block: Block): Block {
  let size = 0;
  const kept = block.lines.filter((line) => (size += sizeOf([line])) <= BUDGET / 10);
  const rest = block.lines.length - kept.length;
  return rest > 0 ? { ...block, lines: [...kept, `      … ${count(rest, "more line")} left out`] } : block;
}

/** Takes blocks, the gravest first, until one does not fit. They stay in their order. */
function fit(whole: Section[]): { sections: Section[]; leftOut: Block[] } {
  const all = whole.map(({ title, blocks }) => ({ title, blocks: blocks.map(shortened) }));
  const ranked = all
    .flatMap(({ title, blocks }) => blocks.map((block) => ({ title, block })))
    .sort((a, b) => TOPICS.indexOf(a.block.topic) - TOPICS.indexOf(b.block.topic) || b.block.entries - a.block.entries);
  const [titles, leftOut] = [new Set<Line[]>(), new Set<Block>()];
  let size = 0;
  for (const { title, block } of ranked) {
    size += sizeOf(block.lines) + (titles.has(title) ? 0 : sizeOf([...title, ""]));
    titles.add(title);
    if (size > BUDGET) leftOut.add(block);
  }
  const sections = all.map(({ title, blocks }) => ({ title, blocks: blocks.filter((block) => !leftOut.has(block)) }));
  return { sections: sections.filter(({ blocks }) => blocks.length > 0), leftOut: [...leftOut] };
}

function footer(leftOut: Block[]): string {
  const counts = TOPICS.flatMap((topic) => {
    const total = leftOut.reduce((sum, block) => sum + (block.topic === topic ? block.entries : 0), 0);
    return total > 0 ? [count(total, topic)] : [];
  });
  const what = counts.join(", ") || "the ends of long lines and lists";
  return `**Left out to fit a comment:** ${what}. \`gker plan\` without \`-o markdown\` prints everything.`;
}

function codeBlock(sections: Section[]): string[] {
  const lines = sectionLines(sections).slice(0, -1).map(diffLine);
  const runs = lines.flatMap((line) => line.match(/`+/g) ?? []);
  const fence = "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), 3));
  return lines.length > 0 ? ["", `${fence}diff`, ...lines, fence] : [];
}

export function planMarkdown(preview: ShownPlan, onlyChanged: boolean): string[] {
  const whole = planSections(preview);
  const lines = sectionLines(whole);
  const { sections, leftOut } = sizeOf(lines) > BUDGET ? fit(whole) : { sections: whole, leftOut: [] };
  const isCut = sections !== whole || lines.some((line) => plainText(line).length > LINE_LENGTH);
  return [
    `### ${plainText(totalsLine(preview, onlyChanged))}`,
    ...codeBlock(sections),
    ...(isCut ? ["", footer(leftOut)] : []),
  ];
}
