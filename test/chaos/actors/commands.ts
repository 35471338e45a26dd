/** The verbs of `gker`, by way of shared/api. Each gives false when it is refused, and then has changed nothing. */
import { approveSteps, prepareApproval, revokeApprovals } from "../../../shared/api/controls/approve.ts";
import { forgetSpecs } from "../../../shared/api/specs/forget.ts";
import { resourcesOf } from "../../../shared/api/core/names.ts";
import {
  type PauseOptions,
  pauseResources,
  prepareResume,
  resumeResources,
} from "../../../shared/api/controls/pause.ts";
import type { ApiPorts } from "../../../shared/api/core/ports.ts";
import { reconcileNow } from "../../../shared/api/controls/reconcile.ts";
import type { Report } from "../../../shared/api/core/report.ts";
import { type Selection, selectSome } from "../../../shared/api/status/select.ts";
import { readViews, statusesOf } from "../../../shared/api/status/statuses.ts";

/** Stands for `--all` in place of a resource's name. */
export const ALL = "--all";

/** Users' ports meet no faults, so a command that stops halfway is a fault of its own. */
function finished({ stoppedBy }: Report) {
  if (!stoppedBy) return true;
  throw stoppedBy.kind === "error" ? stoppedBy.error : new Error(`A command stopped: ${JSON.stringify(stoppedBy)}`);
}

async function onSelection(ports: ApiPorts, name: string, act: (selection: Selection) => Promise<Report>) {
  const selected = await selectSome(ports, name === ALL ? { by: "all" } : { by: "names", names: [name] });
  return selected.ok && finished(await act(selected.value));
}

export const forget = (ports: ApiPorts, name: string) =>
  onSelection(ports, name, (selection) => forgetSpecs(ports, "ana", selection));

export const reconcile = (ports: ApiPorts, name: string) =>
  onSelection(ports, name, (selection) => reconcileNow(ports, "ana", selection));

export const revoke = (ports: ApiPorts, name: string) =>
  onSelection(ports, name, (selection) => revokeApprovals(ports, "approver@example.com", selection));

export const pause = (ports: ApiPorts, name: string, by: string, options: PauseOptions) =>
  onSelection(ports, name, (selection) => pauseResources(ports, by, selection, options));

export const resume = (ports: ApiPorts, name: string, by: string) =>
  onSelection(ports, name, async (selection) => {
    const views = await readViews(ports, resourcesOf(selection.specs));
    return resumeResources(ports, by, prepareResume(selection, views, ports.clock.now()));
  });

/** The two halves of `approve`: what it shows of these resources, and the approval of exactly that. */
export async function review(ports: ApiPorts, resources: string[], repairs: boolean) {
  const views = await readViews(ports, resources);
  const prepared = prepareApproval(views, repairs);
  async function approve() {
    return finished(await approveSteps(ports, "approver@example.com", prepared));
  }
  return { steps: prepared.steps, statuses: statusesOf(views), approve };
}
