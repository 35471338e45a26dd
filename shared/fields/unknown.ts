/** Settings that GKE has and the pinned descriptor lacks. They are kept as they were read, by name or by number. */
import type { Message } from "../spec/descriptor.ts";
import { isObject, type JsonObject, listOf, objectOf } from "../spec/json.ts";

/** The paths of the unknown settings, without the positions in lists. A path stands once for each value. */
function unknownIn(message: Message, value: JsonObject, parent = ""): string[] {
  return Object.entries(value).flatMap(([name, held]) => {
    const field = message.fields.get(name);
    if (!field) return held === undefined ? [] : [parent + name];
    if (field.type !== "message") return [];
    const members =
      field.shape === "single" ? [held] : field.shape === "list" ? listOf(held) : Object.values(objectOf(held));
    return members.flatMap((member) => (isObject(member) ? unknownIn(field.message, member, `${parent}${name}.`) : []));
  });
}

/** Says which unknown settings of `before` are missing from `after`, if any. */
export function unknownLoss(message: Message, before: JsonObject, after: JsonObject): string | undefined {
  const had = unknownIn(message, before);
  const kept = had.length > 0 ? unknownIn(message, after) : [];
  const count = (paths: string[], path: string): number => paths.filter((each) => each === path).length;
  const lost = [...new Set(had)].filter((path) => count(kept, path) < count(had, path));
  return lost.length > 0 ? `It would drop settings that this release cannot name: ${lost.join(", ")}.` : undefined;
}
