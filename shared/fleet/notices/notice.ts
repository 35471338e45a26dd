/** A notice as a CloudEvent, and its words. */
import { LISTED_RESOURCES } from "../../reconcile/outbox.ts";
import { andMore, someOf } from "../../spec/counting.ts";
import { groupBy } from "../../spec/group-by.ts";
import { digest } from "../../spec/json.ts";
import { idOf, kindOf, shortName } from "../../spec/names.ts";
import { isoTime } from "../../spec/time.ts";
import type { CloudEvent, NoticeKind, OutboxEntry } from "../../store/schemas/notices.ts";

/** The most lines of a chat message that name resources. */
const LINES = 5;

interface Words {
  title: (subject: string, resources: string) => string;
  /** The command to go on with. */
  command: (subject: string) => string;
}

const ofRollout = (state: string): Words => ({
  title: (id) => `Rollout ${id} ${state}`,
  command: (id) => `gker rollout status ${id}`,
});

const WORDS: Record<NoticeKind, Words> = {
  approval: { title: (_, all) => `Approval needed: ${all}`, command: () => "gker describe NAME" },
  stall: { title: (reason, all) => `Stalled (${reason}): ${all}`, command: () => "gker get --phase Stalled" },
  drift: {
    title: (reason, all) => `Drift is not repaired (${reason}): ${all}`,
    command: () => "gker get --phase Drifted",
  },
  pause: { title: (_, all) => `Paused for over a day: ${all}`, command: () => "gker get --phase Paused" },
  finding: { title: (finding, all) => `New finding (${finding}): ${all}`, command: () => "gker inventory" },
  "rollout.halted": ofRollout("has halted"),
  "rollout.waiting": ofRollout("is waiting"),
  "rollout.deadline": ofRollout("is about to lose its way back"),
  "rollout.done": ofRollout("is done"),
  "rollout.undone": ofRollout("is undone"),
};

/**
 * Text from specs, GKE or people, on one line and unable to page anyone. Slack and Google Chat write mentions and links
 * in angle brackets, and other chats take a bare `@channel`, which a zero-width space breaks. Neither Slack nor Google
 * Chat has a way to escape markup, so markup's signs become look-alikes.
 */
const inert = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ")
    .replaceAll("->", "→")
    .replaceAll("<", "‹")
    .replaceAll(">", "›")
    .replaceAll("*", "∗")
    .replaceAll("`", "'")
    .replaceAll("~", "∼")
    .replace(/(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "‗")
    .replace(/&(?=#?\w+;)/g, "&\u200b")
    .replace(/(?<![a-z0-9])@/gi, "@\u200b");

const nameOf = (resource: string): string => `${shortName(resource)} (${idOf(resource).project})`;

function textOf(kind: NoticeKind, subject: string, resources: OutboxEntry["resources"], count: number): string {
  const { title, command } = WORDS[kind];
  const next = `See \`${command(subject)}\`, or \`gker ui\`.`;
  if (kind.startsWith("rollout."))
    return [`*${title(subject, "")}*`, ...resources.map(({ message }) => inert(message)), next].join("\n");
  const kinds = new Set(resources.map(({ resource }) => kindOf(resource)));
  const noun = kinds.size > 1 ? "clusters and node pools" : kinds.has("Cluster") ? "clusters" : "node pools";
  const groups = [...groupBy(resources, ({ message }) => message)].slice(0, LINES);
  const lines = groups.map(([message, same]) => {
    const names = same.map(({ resource }) => nameOf(resource));
    return inert(count === 1 ? message : `• ${someOf(names)}: ${message}`);
  });
  const rest = count - groups.flatMap(([, same]) => same).length;
  const all = count === 1 ? nameOf(resources[0]?.resource ?? "") : `${count} ${noun}`;
  return [`*${inert(title(subject, all))}*`, ...lines, ...(rest > 0 ? [`•${andMore(rest)}`] : []), next].join("\n");
}

/** One notice of entries that share their kind and subject. The notice's id comes from the entries alone. */
export function noticeOf(source: string, entries: [OutboxEntry, ...OutboxEntry[]]): CloudEvent {
  const [{ kind, subject }] = entries;
  const all = entries.flatMap((entry) => entry.resources);
  const resources = all.slice(0, LISTED_RESOURCES);
  const count = entries.reduce((sum, entry) => sum + entry.count, 0);
  return {
    specversion: "1.0",
    id: digest(entries),
    source,
    type: `gke-reconciler.notice.${kind}`,
    subject,
    time: isoTime(entries.reduce((first, { at }) => Math.min(first, at), Infinity)),
    datacontenttype: "application/json",
    data: { text: textOf(kind, subject, resources, count), count, resources },
  };
}
