import type { LogEntry } from "../../shared/reconcile/ports.ts";
import { shortName, splitName } from "../../shared/api/core/vocabulary.ts";
import { type Line, type Style, styled } from "../io/terminal.ts";
import type { Namer } from "../../shared/api/core/display-names.ts";

const STYLES: Partial<Record<LogEntry["severity"], Style>> = { WARNING: "yellow", ERROR: "red" };

/** Entries about timers and incoming events would bury the reconciler's steps. `gker events` lists the events. */
const ROUTINE = new Set(["tick", "sweep", "stalled", "spec", "event", "decision"]);

/** The reconciler's log as `gker dev` shows it; nothing for routine entries. */
export function logLines(
  { severity, action, message, resource }: LogEntry,
  now: number,
  displayName: Namer = shortName,
): Line[] {
  if (severity === "DEBUG" || (ROUTINE.has(action) && severity !== "ERROR")) return [];
  const name = resource && splitName(resource) ? `${displayName(resource)}: ` : "";
  const time = new Date(now).toTimeString().slice(0, 8);
  return [[styled("dim", `${time}  `), styled(STYLES[severity], action.padEnd(9)), ` ${name}${message}`]];
}
