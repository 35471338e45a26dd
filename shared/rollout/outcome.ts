/** The clusters on which a rollout did not get its way, by name. */
import type { Course } from "../store/schemas/members.ts";
import { isPartlyBack } from "./member.ts";
import { namesOf } from "./record.ts";

/** Joins the texts that are there. A check's message has no full stop of its own. */
export const sentences = (...texts: (string | undefined)[]): string =>
  texts.reduce<string>(
    (all, text) => (all && text ? `${all.replace(/([^.…])$/, "$1.")} ${text}` : all || (text ?? "")),
    "",
  );

/** The names of the clusters that `causeOf` speaks of, and the cause on the first of them. */
function told(opening: string, members: Course[], causeOf: (member: Course) => string | false | undefined): string {
  const named = members.filter((member) => typeof causeOf(member) === "string");
  return named[0] ? `${opening} ${namesOf(named)}. ${causeOf(named[0])}` : "";
}

export const failuresIn = (members: Course[]): string =>
  told("It failed on", members, ({ state }) => state.kind === "failed" && state.message);

export const failuresBackIn = (members: Course[]): string =>
  told("It could not go back on", members, ({ state }) => "left" in state && state.failure);

export const leftIn = (members: Course[]): string =>
  told("It is only partly back on", members.filter(isPartlyBack), ({ state }) =>
    "left" in state ? `Left: ${state.left[0]}.` : undefined,
  );

/** What a rollout that is over has to say. */
export const leftBehind = (members: Course[]): string =>
  sentences(failuresIn(members), failuresBackIn(members), leftIn(members));
