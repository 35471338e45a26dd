/** What `convert --handover` prints: Terraform code, in which all that is not a `removed` block is a comment. */
import { someLines } from "../../shared/api/core/vocabulary.ts";
import type { Removal } from "../../shared/manifests/terraform/handover.ts";
import { shellWord } from "./names.ts";

const SHOWN = 20;

const removed = (from: string): string[] => [
  "removed {",
  `  from = ${from}`,
  "  lifecycle {",
  "    destroy = false",
  "  }",
  "}",
];

/** A key or a file name may hold a line break, after which the rest would be code. */
const comment = (...lines: string[]): string[] => lines.map((line) => `# ${line.replace(/[\r\n]+/g, " ")}`);

const listed = (addresses: string[]): string[] => someLines(addresses, SHOWN).map((line) => `  ${line}`);

function besideOthers({ module, others }: Extract<Removal, { by: "resources" }>): string[] {
  return comment(
    `Keep the call of ${module}, and delete only the resource blocks below from its code.`,
    "Deleting the call would DESTROY what else it holds, and a block for the whole module would forget it:",
    ...listed(others),
    "If you cannot edit the module, use a copy of it, or hand all of that over too: delete the call, and write",
    ...removed(module).map((line) => `  ${line}`),
    "in place of the blocks below. Nothing then manages those resources until you import them again.",
  );
}

const RENUMBERING = [
  "Taking an instance out of a count renumbers those after it, and an apply then DESTROYS and recreates them.",
  "Give each its new index with `terraform state mv`, and apply only once the plan destroys nothing.",
];

function linesOf(removal: Removal): string[] {
  if (removal.by === "module")
    return [...comment(`Delete the call of ${removal.from}. It holds nothing else.`), ...removed(removal.from)];
  if (removal.by === "resources")
    return [
      ...(removal.module ? besideOthers(removal) : comment("Delete these resource blocks.")),
      ...removal.from.flatMap(removed),
    ];
  return comment(
    `There is no removed block for ${removal.block}. It cannot name one instance, so it would also take:`,
    ...listed(removal.staying),
    "Run these instead, and only then take those instances out of the code. In the other order an apply DESTROYS them.",
    ...removal.addresses.map((address) => `  terraform state rm ${shellWord(address)}`),
    ...(removal.addresses.some((address) => /\[\d+\]/.test(address)) ? RENUMBERING : []),
  );
}

export function handoverLines(files: { file: string; releases: Removal[] }[]): string[] {
  const header = comment(
    "Add this to the root module, with Terraform 1.7, OpenTofu 1.10 or later.",
    'Apply it only if the plan says "0 to destroy". References to these resources must become data sources.',
  );
  return [
    ...header,
    ...files.flatMap(({ file, releases }) => [
      ...(files.length > 1 ? ["", ...comment(`For the root module of ${file}:`)] : []),
      ...releases.flatMap((removal) => ["", ...linesOf(removal)]),
    ]),
  ];
}
