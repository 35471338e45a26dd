import type { Phase, ResourceStatus } from "../../status/resource-status.ts";

/** How a set of resources stands. Waiting ends at anything but `busy`; `held` needs a person or a window. */
export type Standing = "busy" | "stalled" | "held" | "done";

const STANDINGS: Record<Phase, Standing> = {
  Progressing: "busy",
  Deleting: "busy",
  Stalled: "stalled",
  AwaitingApproval: "held",
  Paused: "held",
  Drifted: "held",
  Synced: "done",
  Deleted: "done",
  Abandoned: "done",
};

/** Work in progress outranks a stall, so that waiting goes on while any resource may still change. */
const PRECEDENCE: Standing[] = ["busy", "stalled", "held"];

export const isBusy = ({ phase }: ResourceStatus): boolean => STANDINGS[phase] === "busy";

export const worstStanding = (standings: Standing[]): Standing =>
  PRECEDENCE.find((standing) => standings.includes(standing)) ?? "done";

export const standingOf = (statuses: ResourceStatus[]): Standing =>
  worstStanding(statuses.map(({ phase }) => STANDINGS[phase]));
