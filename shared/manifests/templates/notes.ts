import { someOf } from "../../spec/counting.ts";
import { idOf } from "../../spec/names.ts";
import { isTemplate } from "../native/dialect.ts";
import { fail, type Item, type Origin, warn } from "../objects/item.ts";
import type { Level } from "./tree.ts";

/** What is wrong with one written value, for each cluster that it reaches. The key "" is the template by itself. */
type Note = { level: Level; origin: Origin; messages: Map<string, string> };

/** Faults of merged documents. They are gathered by where the value was written, so that each place is reported once. */
export type Notes = Map<Item, Map<string, Note>>;

const NAMED_CLUSTERS = 10;

export function addNote(notes: Notes, cluster: string, level: Level, origin: Origin, message: string): void {
  const ofItem = notes.get(origin.item) ?? new Map<string, Note>();
  const key = JSON.stringify([level, origin.place]);
  const note = ofItem.get(key) ?? { level, origin, messages: new Map<string, string>() };
  notes.set(origin.item, ofItem.set(key, note));
  if (!note.messages.has(cluster)) note.messages.set(cluster, message);
}

function reach(clusters: string[]): string {
  const names = clusters.slice(0, NAMED_CLUSTERS).map((name) => `${idOf(name).cluster} in ${idOf(name).project}`);
  return ` (reaches ${clusters.length > 1 ? `${clusters.length} clusters: ` : ""}${someOf(names, NAMED_CLUSTERS, clusters.length)})`;
}

/** Where variables make the message differ between clusters, it is that of the first one named. */
export function reportNotes(notes: Notes): void {
  for (const { level, origin, messages } of [...notes.values()].flatMap((ofItem) => [...ofItem.values()])) {
    const clusters = [...messages.keys()].filter(Boolean).sort();
    const suffix = clusters.length > 0 && isTemplate(origin.item) ? reach(clusters) : "";
    (level === "error" ? fail : warn)(origin.item, origin.place, `${messages.get(clusters[0] ?? "")}${suffix}`);
  }
}
