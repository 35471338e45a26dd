import { byCluster, resourcesOf } from "../../shared/api/core/names.ts";
import { readSweeps, requestSweep } from "../../shared/api/controls/sweeps.ts";
import { count } from "../../shared/api/core/vocabulary.ts";
import type { SweepRecord } from "../../shared/store/schemas/sweeps.ts";
import { listProjects, readAllSpecs } from "../../shared/api/status/select.ts";
import { type Args, type Context, EXIT } from "../io/context.ts";
import { announce, needInstallation, type Session, withSession } from "../session/installation.ts";
import { nothingFound } from "../session/refusals.ts";
import { printResult } from "../render/data.ts";
import { type Line, styled } from "../io/terminal.ts";
import { giveUp, startWaiting, waitFor } from "../session/waiting.ts";

function recordLine([project, { clusters, woke, missingZones, error }]: [string, SweepRecord]): Line {
  if (error !== undefined) return [`project ${project} `, styled("red", "failed"), `: ${error}`];
  const missing = missingZones.length > 0 ? `; GKE could not list ${missingZones.join(", ")}` : "";
  return `project ${project} checked: ${count(clusters, "cluster")}, ${woke.length} woken${missing}`;
}

/** Waits for the drift checks that this request started, then for a pass of each cluster that they found drifted. */
async function follow(
  context: Context,
  args: Args,
  session: Session,
  projects: string[],
  request: string,
): Promise<number> {
  const waiter = startWaiting(context, session, args.timeout);
  const records = new Map<string, SweepRecord>();
  const unchecked = (): string[] => projects.filter((project) => !records.has(project));
  const ending = await waiter.until(async () => {
    for (const [project, record] of await readSweeps(session, unchecked(), request)) records.set(project, record);
    return unchecked().length > 0 ? `the check of ${unchecked().join(", ")}` : undefined;
  });
  const checks = [...records].sort(([a], [b]) => a.localeCompare(b));
  const data = checks.map(([project, { clusters, woke, missingZones, error }]) => ({
    project,
    clusters,
    woke,
    missingZones,
    error,
  }));
  await printResult(context, args, data, checks.map(recordLine));
  if (ending !== "over") return giveUp(context, args, waiter, ending);

  const wokenAt = new Map(checks.flatMap(([, { woke, startedAt }]) => woke.map((name) => [name, startedAt] as const)));
  const resources = resourcesOf(byCluster(await readAllSpecs(session.store)));
  const { code } = await waitFor(context, args, session, resources, {
    waiter,
    isBehind: ({ cluster, lastPassAt = 0 }) => lastPassAt < (wokenAt.get(cluster) ?? 0),
  });
  const failed = checks.some(([, { error }]) => error !== undefined);
  return failed && (code === EXIT.done || code === EXIT.held) ? EXIT.failed : code;
}

export function sweep(context: Context, args: Args): Promise<number> {
  return withSession(context, needInstallation(context, args), async (session) => {
    const projects = await listProjects(session.store);
    announce(context, session);
    if (projects.length === 0) context.terminal.say(nothingFound(args));
    const request = await requestSweep(session, projects);
    if (args.wait) return follow(context, args, session, projects, request);
    const when = session.idle ? "once the stack runs" : "now";
    const lines = projects.map((project) => `project ${project} will be checked ${when}`);
    await printResult(
      context,
      args,
      projects.map((project) => ({ project })),
      lines,
    );
    return EXIT.done;
  });
}
