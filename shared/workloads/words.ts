/** Findings in words. The console's page loads this file, so it imports nothing that needs Node. */
import { andMore, count } from "../spec/counting.ts";
import type { Blocked, Stranded, WorkloadCheck } from "./findings.ts";

export const IGNORED = "policy.workloads is ignore.";

export const showStranded = ({ owner, pods, cause }: Stranded): string =>
  `${owner}, ${count(pods, "pod")}, ${cause.startsWith("Together") ? "would not all fit. " : "would fit nowhere: "}${cause}`;

export const showBlocked = ({ budget, cause }: Blocked): string =>
  `The budget ${budget} would block the drain: ${cause}`;

export interface FindingLine {
  /** `holds`: the step waits because of this finding. */
  weight: "holds" | "warns" | "unknown";
  text: string;
}

const LINES_OF_A_KIND = 20;

/** The findings in words, the same for the command line and the console. */
export function findingLines(check: WorkloadCheck | undefined): FindingLine[] {
  if (!check) return [];
  if (!check.checked)
    return check.why === IGNORED ? [] : [{ weight: "unknown", text: `Workloads not checked: ${check.why}` }];
  const { stranded, blocked, warnings, notChecked } = check;
  const lines = (weight: FindingLine["weight"], texts: string[]): FindingLine[] =>
    texts.slice(0, LINES_OF_A_KIND).map((text) => ({ weight, text }));
  const unlisted = [stranded, blocked, warnings, notChecked].reduce(
    (total, list) => total + Math.max(0, list.length - LINES_OF_A_KIND),
    check.unlisted ?? 0,
  );
  return [
    ...lines("holds", stranded.map(showStranded)),
    ...lines("holds", blocked.map(showBlocked)),
    ...lines("warns", warnings),
    ...lines(
      "unknown",
      notChecked.map((text) => `Not checked: ${text}`),
    ),
    ...lines("unknown", unlisted ? [`…${andMore(unlisted)}, which \`gker plan -o json\` lists`] : []),
  ];
}
