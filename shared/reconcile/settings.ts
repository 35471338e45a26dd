import type { Timing } from "../plan/core/timing.ts";

/** Three quarters of GKE's quota for a project, which other tools share. */
export const WRITES_PER_MINUTE = 450;

export interface Settings {
  timing: Timing;
  /** Every resource is at most observed. */
  readOnly: boolean;
  /** The projects that may be managed; any, when there is no list. */
  managedProjects?: string[];
  /** The pace of writes to each project; `WRITES_PER_MINUTE` by default. */
  writesPerMinute?: number;
  /** Notices are recorded and published only if this is set. `source` names the deployment in each notice. */
  notices?: { source: string };
}

export const isManaged = ({ managedProjects }: Settings, project: string): boolean =>
  managedProjects?.includes(project) ?? true;
