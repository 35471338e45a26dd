/** Commands to suggest, which must work as they are printed. */
import { resourcesOf } from "../../shared/api/core/names.ts";
import { readAllSpecs } from "../../shared/api/status/select.ts";
import { clusterOf, poolName, shortName } from "../../shared/api/core/vocabulary.ts";
import type { ResourceStatus } from "../../shared/status/resource-status.ts";
import type { Args } from "../io/context.ts";
import { type Namer, repeatsAmong } from "../../shared/api/core/display-names.ts";
import { commandFor, type Session } from "./installation.ts";

/**
 * Names for command lines: the short one, or the full one where another stored or `incoming` cluster has that name.
 * It reads every spec, so call it only when there is something to suggest.
 */
export async function readNamer({ store }: Session, incoming: string[] = []): Promise<Namer> {
  const stored = await readAllSpecs(store).catch(() => undefined);
  const repeats = repeatsAmong([...resourcesOf(stored ?? []), ...incoming]);
  return (resource) => (!stored || repeats(resource) ? resource : shortName(resource));
}

const COMMAND = /`gker (\w+) ([a-z][^ `]*)([^`]*)`/g;

/** The reconciler writes `gker approve shop` knowing neither the user's `--state` nor the other clusters' names. */
export function completeText(args: Args, name: Namer, cluster: string | undefined, text: string): string {
  function complete(_: string, verb: string, given: string, flags: string): string {
    const [first, pool] = given.split("/");
    const meant =
      cluster && verb !== "rollout" && first === shortName(cluster)
        ? name(pool ? poolName(cluster, pool) : cluster)
        : given;
    return `\`${commandFor(args, `${verb} ${meant}${flags}`)}\``;
  }
  return text.replace(COMMAND, complete);
}

function completeCommands(args: Args, name: Namer, status: ResourceStatus): ResourceStatus {
  const inText = (text: string): string => completeText(args, name, clusterOf(status.resource), text);
  const inMessage = <T extends { message: string }>(each: T): T => ({ ...each, message: inText(each.message) });
  const { conditions, problems, notes } = status;
  return {
    ...status,
    conditions: conditions.map(inMessage),
    problems: problems.map(inMessage),
    notes: notes.map(inText),
  };
}

/** Makes a function that readies statuses for people, by completing the commands in their messages. */
export function commandCompleter(
  session: Session,
  args: Args,
): (statuses: ResourceStatus[]) => Promise<ResourceStatus[]> {
  let name: Namer | undefined;
  return async (statuses) => {
    const texts = JSON.stringify(statuses.map(({ conditions, problems, notes }) => [conditions, problems, notes]));
    if (texts.search(COMMAND) < 0) return statuses;
    const known = (name ??= await readNamer(session));
    return statuses.map((status) => completeCommands(args, known, status));
  };
}
