import { type Choice, labelsIn, narrow, type Selection, selectSome } from "../../shared/api/status/select.ts";
import { type Named, selectFleetObjects } from "../../shared/api/specs/fleet-objects.ts";
import { resourcesOf } from "../../shared/api/core/names.ts";
import { textOf } from "../../shared/api/core/values.ts";
import { clusterOf, formatSelector, idOf, parseSelector } from "../../shared/api/core/vocabulary.ts";
import type { StoredSpec } from "../../shared/store/port.ts";
import { type Args, Failure } from "../io/context.ts";
import type { Namer } from "../../shared/api/core/display-names.ts";
import { shellWord } from "../render/names.ts";
import type { Session } from "./installation.ts";
import { orFail } from "./refusals.ts";

/** NAME, `-l` or `--all`, within `--project` and `--location`. With none of the three it is everything. */
export function choiceOf({ names, selector, all, project, location }: Args): Choice {
  if ([names.length > 0, selector, all].filter(Boolean).length > 1) {
    throw new Failure("Give only one of NAME, -l and --all.");
  }
  if (names.length > 0) return { by: "names", names, project, location };
  return selector ? { by: "labels", selector, project, location } : { by: "all", project, location };
}

/** The strategies and rules among the names, and the rest of the choice, if any. No label or `--all` reaches those. */
export async function splitFleetObjects(
  { store }: Session,
  args: Args,
): Promise<{ objects: Named[]; rest: Args | undefined }> {
  choiceOf(args);
  const { objects, others } = orFail(await selectFleetObjects(store, args.names), args);
  return { objects, rest: objects.length > 0 && others.length === 0 ? undefined : { ...args, names: others } };
}

/** As `choiceOf`, for verbs that take everything only when given `--all`. */
export function explicitChoiceOf(args: Args): Choice {
  if (args.names.length === 0 && !args.selector && !args.all) throw new Failure("Give a NAME, -l KEY=VALUE or --all.");
  return choiceOf(args);
}

/** The specs that the command line chooses, which must be at least one. */
export const selectChosen = async (session: Session, args: Args): Promise<Selection> =>
  orFail(await selectSome(session, explicitChoiceOf(args)), args);

/** A choice as a command line gives it, quoted for the shell. */
export function choiceWords(choice: Choice, name: Namer = (resource) => resource): string {
  if (choice.by === "names") return choice.names.map(name).join(" ");
  const { project, location } = choice;
  return [
    ...(choice.by === "labels" ? ["-l", formatSelector(choice.selector)] : ["--all"]),
    ...(project ? ["--project", project] : []),
    ...(location ? ["--location", location] : []),
  ]
    .map(shellWord)
    .join(" ");
}

/**
 * A short way to choose all that is `wanted`, and the resources that it covers: everything, a project or a label, if
 * that stays within `allowed`, and otherwise names. A cluster's name always covers its pools.
 */
export function shortChoice(
  stored: StoredSpec[],
  wanted: string[],
  allowed: Set<string>,
): { choice: Choice; covered: Set<string> } {
  const [first = ""] = wanted;
  // Each label is tried as the command line would read it, since a value may hold a comma.
  const selectors = Object.entries(labelsIn(stored)(first)).map(([key, value]) =>
    parseSelector(`${key}=${textOf(value)}`),
  );
  const candidates: Choice[] = [
    { by: "all" },
    { by: "all", project: idOf(first).project },
    ...selectors.flatMap((selector): Choice[] => (selector ? [{ by: "labels", selector }] : [])),
  ];
  for (const choice of candidates) {
    const covered = new Set(resourcesOf(narrow(stored, choice)));
    if (wanted.every((each) => covered.has(each)) && [...covered].every((each) => allowed.has(each)))
      return { choice, covered };
  }
  const all = resourcesOf(stored);
  const partly = new Set(all.filter((each) => !allowed.has(each)).map(clusterOf));
  const own = new Set(wanted);
  const names = new Set(
    wanted.map((each) => (partly.has(clusterOf(each)) && !own.has(clusterOf(each)) ? each : clusterOf(each))),
  );
  return {
    choice: { by: "names", names: [...names] },
    covered: new Set(all.filter((each) => names.has(each) || names.has(clusterOf(each)))),
  };
}
