/** The files of the package that the console reads: its page, and the runbook's remedies. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const ROOT = dirname(createRequire(import.meta.url).resolve("gke-reconciler/package.json"));

export const readPackageFile = (path: string): string => readFileSync(join(ROOT, path), "utf8");

/** The last column of each reason's row in the runbook, so that the page and the manual give the same advice. */
export function readRemedies(): Map<string, string> {
  const rows = readPackageFile("docs/runbook.md").matchAll(/^\| `(\w+)` \|.*\| (.+) \|\r?$/gm);
  return new Map(
    [...rows].map(([, reason = "", text = ""]) => [reason, `${text.replace(/\[(.+?)\]\(.+?\)/g, "$1")}.`]),
  );
}
