import { InvalidArgumentError, Option } from "commander";
import { namePartFault, parseSelector, PHASES, SEVERITIES } from "../../shared/api/core/vocabulary.ts";
import type { Selector } from "../../shared/spec/selector.ts";
import type { Format, Since } from "../io/context.ts";
import { parseDuration, parseTime } from "../render/time.ts";

/** A hundred years. The cap keeps the end of a pause within what a `Date` can hold. */
const LONGEST = 36_500 * 86_400_000;

function refuse(message: string): never {
  throw new InvalidArgumentError(message);
}

/** An empty value is usually a shell variable that was not set, and must not mean "any" or "here". */
const text = (value: string): string => value || refuse("It is empty.");

const texts = (value: string, earlier: string[] = []): string[] => [...earlier, text(value)];

function pair(value: string): [string, string] {
  const [, key, rest] = /^\s*([^=!\s]+)\s*==?(.*)$/s.exec(value) ?? [];
  return key ? [key, rest?.trim() ?? ""] : refuse("Write it as KEY=VALUE.");
}

const duration =
  (least: number) =>
  (value: string): number => {
    const time = parseDuration(value) ?? refuse("Write a duration with its unit, such as 90s, 45m or 2h.");
    return time >= least && time <= LONGEST ? time : refuse("It is out of range.");
  };

const whole =
  (least: number, most: number) =>
  (value: string): number =>
    /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most
      ? Number(value)
      : refuse(`Give a whole number from ${least} to ${most}.`);

const speed = (value: string): number =>
  Number(value) > 0 && Number(value) <= 1e6 ? Number(value) : refuse("Give a number above 0, up to a million.");

/** A simulated fleet's notices must not reach a real channel. */
const localUrl = (value: string): string =>
  /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?([/?]|$)/.test(value) && URL.canParse(value)
    ? value
    : refuse("Give an address on this machine, such as http://127.0.0.1:9000/notices.");

const selector = (value: string): Selector =>
  parseSelector(value) ?? refuse("Write KEY=VALUE, KEY!=VALUE, 'KEY in (A,B)', 'KEY notin (A,B)', KEY or '!KEY'.");

const instant = (value: string): number =>
  parseTime(value) ?? refuse("Write a time such as 2026-11-27T00:00Z. Without an offset it is UTC.");

function since(value: string): Since {
  const [ago, at] = [parseDuration(value), parseTime(value)];
  if (ago !== undefined) return { ago };
  return at === undefined ? refuse("Write a duration such as 2h, or a time such as 2026-03-02T10:00Z.") : { at };
}

/** A flag that takes some of `choices`, in any case. */
function someOf(flags: string, about: string, choices: readonly string[]): Option {
  const choose = (word: string): string =>
    choices.find((choice) => choice.toLowerCase() === word.trim().toLowerCase()) ??
    refuse(`Allowed choices are ${choices.join(", ")}.`);
  return new Option(flags, `${about}; repeats, or takes commas`)
    .choices(choices)
    .argParser((value, earlier?: string[]) => [...(earlier ?? []), ...value.split(",").map(choose)]);
}

const valued = (flags: string, about: string): Option => new Option(flags, about).argParser(text);

export const output = (...formats: Format[]): Option =>
  new Option("-o, --output <format>", "what standard output carries").choices(formats);

export const installationFlags = (): Option[] => [
  valued("--state <dir>", "use the local stack of `gker dev --state <dir>`").conflicts("hostProject"),
  valued("--host-project <id>", "use the deployment in that project (or set GKER_HOST_PROJECT)"),
];

export const fileFlag = (): Option =>
  new Option(
    "-f, --file <path>",
    "manifests or Terraform state: a file, a folder, or - for standard input; repeats",
  ).argParser(texts);

export const policyFlag = (about: string): Option =>
  new Option("--policy <key=value>", `${about}; repeats`).argParser((value, earlier?: Record<string, string>) => ({
    ...earlier,
    ...Object.fromEntries([pair(value)]),
  }));

export const manifestFlags = (): Option[] => [
  valued("--project <id>", "the project of manifests that name none"),
  valued("--location <name>", "the region or zone of manifests that name none"),
  policyFlag("set a policy, over what the manifests say"),
  new Option("--ignore-unknown", "drop unknown fields with a warning"),
];

export const ownerFlags = (): Option[] => [
  valued("--owner <name>", "record who manages these specs"),
  new Option("--prune", "mark that owner's other specs absent"),
  new Option("--take-over", "replace specs of another owner"),
  new Option("--allow-older", "take input whose commit comes before the last one that was applied"),
  new Option("--max-deletions <number>", "refuse input that newly deletes more clusters and pools").argParser(
    whole(0, 1_000_000),
  ),
];

export const ownedFlags = (): Option[] => [
  valued("--owner <name>", "the owner of these specs, if they have one"),
  new Option("--take-over", "act on them whoever owns them"),
];

export const exportFlags = (): Option[] => [
  new Option("--strategies", "also print every rollout strategy"),
  new Option("--rules", "also print every rule"),
];

/** The message may be empty, as the subject of a commit may. */
export const messageFlag = (): Option => new Option("-m, --message <text>", "why, for the history");

export const nowFlag = (): Option =>
  new Option("--now", "let what this apply changes take effect at once, with no rollout");

export const clusterFlag = (about: string): Option =>
  new Option("--cluster <name>", `${about}, by its short or full name; repeats`).argParser(texts);

export const promoteFlags = (): Option[] => [
  clusterFlag("admit only this cluster, ahead of its wave"),
  new Option("--only <path>", "admit only this path, on every cluster; repeats").argParser(texts),
  new Option("--full", "admit everything, with no further soak or wave approval").conflicts(["cluster", "only"]),
  new Option("--approve", "also give the approvals that policy.approval asks for this change"),
];

export const yesFlag = (): Option => new Option("-y, --yes", "do not ask");

export const previewFlags = (): Option[] => [yesFlag(), new Option("--dry-run", "only show what it would do")];

export const plannedFlag = (): Option =>
  valued("--plan <id>", "refuse unless `plan --changed` of this input has that id");

export const selectorFlag = (labels = "metadata.labels"): Option =>
  new Option(
    "-l, --selector <selector>",
    `choose by ${labels}, as in env=prod,tier!=1 or 'wave in (1,2)'; repeats`,
  ).argParser((value, earlier?: Selector) => [...(earlier ?? []), ...selector(value)]);

export const scopeFlags = (): Option[] => [
  valued("--project <id>", "look only in this project"),
  valued("--location <name>", "look only in this region or zone"),
];

export const choiceFlags = (labels?: string): Option[] => [
  selectorFlag(labels),
  new Option("--all", "choose everything"),
  ...scopeFlags(),
];

export const timeoutFlag = (byDefault = "1h"): Option =>
  new Option("--timeout <duration>", `how long to wait, such as 90s or 45m (default: ${byDefault})`).argParser(
    duration(0),
  );

export const waitFlags = (): Option[] => [new Option("--wait", "wait until the work is over"), timeoutFlag()];

export const workloadsFlag = (): Option =>
  valued("--workloads <file>", "check the steps against the output of `kubectl get -o json`, for one cluster");

export const liveFlag = (purpose: string): Option =>
  valued("--live <file>", `${purpose} the output of \`gcloud container clusters list\` or \`describe\``);

function projects(value: string, earlier: string[] = []): string[] {
  const given = value.split(",").map((each) => each.trim());
  const [fault] = given.flatMap((each) => namePartFault("project", each) ?? []);
  return fault ? refuse(`${fault}.`) : [...earlier, ...given];
}

const version = (value: string): string =>
  /^v?(\d+\.\d+(\.\d+(-gke\.\d+)?)?)$/.exec(value.trim())?.[1] ??
  refuse("Give a version such as 1.34 or 1.34.8-gke.1278000.");

export const inventoryFlags = (): Option[] => [
  // Other verbs take one project, so the list gets another name.
  Object.assign(
    new Option("--project <id>", "list this project, with or without a deployment; repeats").argParser(projects),
    {
      attributeName: () => "projects",
    },
  ),
  valued("--location <name>", "look only in this region or zone"),
  selectorFlag("metadata.labels, or with no spec by GKE's resource labels"),
  new Option("--below <version>", "list only what runs an older version").argParser(version),
  valued("--bulletin <id>", "list only what lacks the patch for this bulletin or CVE"),
  new Option("-f, --file <path>", "judge by these Rule manifests too: a file, a folder or -; repeats").argParser(texts),
  new Option("--fail-on <severity>", "exit with 1 on a finding that is at least this grave").choices([
    ...SEVERITIES,
    "unknown",
  ]),
  liveFlag("work offline from"),
];

export const devFlags = (): Option[] => [
  new Option("--port <number>", "the simulator's REST port (default: a free one)").argParser(whole(0, 65_535)),
  new Option("--speed <factor>", "divides the time of operations and timers (default: 60)").argParser(speed),
  new Option("--backend <name>", "the store and queue (default: embedded)").choices(["embedded", "emulators"]),
  new Option("--notify <url>", "post each notice to this address on this machine, as a CloudEvent").argParser(localUrl),
  new Option("--exit-when-settled", "print the status and exit when the work is over"),
];

export const uiFlags = (): Option[] => [
  new Option("--port <number>", "the port on 127.0.0.1 (default: a free one)").argParser(whole(0, 65_535)),
  new Option("--read-only", "offer no actions, and refuse them"),
];

export const pauseFlags = (): Option[] => [
  new Option("--disruptive", "hold only disruptive steps, so that pools can still grow"),
  new Option("--from <time>", "begin at this time, such as 2026-11-27T00:00Z").argParser(instant),
  new Option("--until <time>", "end the pause by itself at this time").argParser(instant).conflicts("for"),
  new Option("--for <duration>", "end the pause by itself after this long, such as 2h").argParser(duration(1)),
  valued("--reason <text>", "why, for the status and the history"),
];

export const statusFlags = (): Option[] => [
  someOf("--phase <phase,...>", "list only these phases", PHASES),
  someOf("--kind <kind,...>", "list only this kind", ["Cluster", "NodePool"]),
];

export const sinceFlag = (): Option =>
  new Option("--since <when>", "show all since a duration ago or a time, such as 2h or 2026-03-02T10:00Z").argParser(
    since,
  );

export const limitFlag = (): Option =>
  new Option("--limit <number>", "show this many of the latest (default: 100, or all with --since)").argParser(
    whole(1, 100_000),
  );

export const approveFlags = (): Option[] => [
  valued("--plan <id>", "refuse unless exactly that plan is pending"),
  new Option("--only <path>", "allow only the changes at or below this path; repeats").argParser(texts),
  new Option("--repairs", "also allow the steps that undo someone's change in GKE"),
  new Option("--revoke", "take back the approval of steps that have not started").conflicts([
    "plan",
    "only",
    "repairs",
  ]),
];
