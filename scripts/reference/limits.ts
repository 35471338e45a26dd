import { STEPS } from "../../shared/cel/budget.ts";
import { EXPANSION_LIMITS, MAX_TEMPLATES } from "../../shared/manifests/templates/limits.ts";
import { FILE_NESTING, INPUT_LIMITS, MEMBERS } from "../../shared/manifests/yaml/limits.ts";
import { LIMITS } from "../../shared/spec/limits.ts";
import { page, table } from "./markdown.ts";

/** What each limit is on. A name that ends in "bytes" is shown as a size. */
type Subjects<Limits> = Record<keyof Limits, string>;

const MAIN: Subjects<typeof LIMITS> = {
  fileBytes: "A manifest file",
  yamlAliases: "Aliases and `<<` in a file",
  terraformBytes: "A Terraform state or plan",
  terraformValues: "Values in a Terraform file",
  terraformKeys: "Keys in a Terraform file",
  terraformMembers: "Members of one map or list of a cluster or pool in a Terraform file",
  terraformSettings: "Values that are set in all its clusters and pools; about 12,000 ordinary ones have that many",
  savedBytes: "The file of `--live` or `--workloads`",
  documentBytes: "The document of one cluster or pool",
  nesting: "Levels of nesting in a document, and of variables within variables",
  poolsPerCluster: "Pool documents of a cluster",
  absentPoolsPerCluster: "Its documents that say `state: absent`, which count toward no other limit",
  clusterBytes: "The documents of a cluster and its pools together",
  clusterKeyBytes: "The keys of their labels, taints and other maps",
  heldPaths: "Paths that rollouts hold on one cluster",
  heldBytes: "Those paths with their values",
  strategyBytes: "A rollout strategy",
  wavesPerStrategy: "Waves of a strategy",
  checksPerStrategy: "Checks of a strategy",
  strategyDays: "Days of a soak, a delay or a deadline",
  ruleCharacters: "Characters of a rule's expression",
  ruleMessageCharacters: "Characters of a rule's message",
  exceptionsPerRule: "Exceptions of a rule",
};

const OTHER_LIMITS = { nesting: FILE_NESTING, members: MEMBERS, templates: MAX_TEMPLATES, steps: STEPS };
const OTHERS: Subjects<typeof OTHER_LIMITS> = {
  steps: "Steps of one evaluation of a rule. Each value, each member of a list or map, and each 16 characters is one",
  nesting: "Levels of nesting in a file",
  members: "Members of one map or list in a file",
  templates: "Templates behind one manifest",
};

const INPUT: Subjects<typeof INPUT_LIMITS> = {
  lines: "Lines",
  separators:
    "Separators, also in strings and comments: each `,`, `[` and `{`, each `:`, `-` and `?` before white space, and each `]`, `}` or `...` that starts a line. 5,000 clusters with three pools each have about 340,000",
  tokens: 'Tokens: each key, value, anchor, tag and closing bracket, and each escape other than `\\"` and `\\n`',
  documents: "YAML documents",
  objects: "Objects",
  aliasBytes: "Text that aliases repeat",
  errors: "Errors",
  warnings: "Warnings",
};

const EXPANSION: Subjects<typeof EXPANSION_LIMITS> = {
  documents: "Documents that templates and `pools` expand to",
  values: "Values in those, counted each time that they are inherited",
  bytes: "The size of those",
};

const showSize = (bytes: number): string => (bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`);

const rowsOf = <Name extends string>(limits: Record<Name, number>, subjects: Record<Name, string>): string[][] =>
  (Object.keys(subjects) as Name[]).map((name) => [
    subjects[name],
    /bytes$/i.test(name) ? showSize(limits[name]) : limits[name].toLocaleString("en"),
  ]);

export const limitReference = (): string =>
  page(
    "# Limits",
    "Input past a limit is refused with a message that names the limit. `npm run reference` writes this page from the code's constants.",
    table(["Of", "Limit"], [...rowsOf(LIMITS, MAIN), ...rowsOf(OTHER_LIMITS, OTHERS)]),
    "## All the files of one command",
    "Terraform's files count only toward the errors and warnings.",
    table(["Of", "Limit"], [...rowsOf(INPUT_LIMITS, INPUT), ...rowsOf(EXPANSION_LIMITS, EXPANSION)]),
  );
