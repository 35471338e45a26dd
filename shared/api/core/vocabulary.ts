/**
 * The words that the command line and the console share: names, times, selectors, versions, phases and impacts.
 * The browser loads this file, so nothing that it imports may need Node or a package.
 */
export { IMPACTS } from "../../fields/impact.ts";
export { SUPPORT_WARNING_DAYS } from "../../fleet/inventory/entry.ts";
export { DAY, HOUR, MINUTE } from "../../plan/core/timing.ts";
export { showProgress } from "../../rollout/progress-text.ts";
export { isOver } from "../../rollout/record.ts";
export { andMore, andMoreInBrackets, count, someLines, someOf } from "../../spec/counting.ts";
export { groupBy } from "../../spec/group-by.ts";
export { LIMITS } from "../../spec/limits.ts";
export {
  clusterName,
  clusterOf,
  groupByCluster,
  idOf,
  kindOf,
  namePartFault,
  parseName,
  poolName,
  shortName,
  splitName,
} from "../../spec/names.ts";
export { formatSelector, matchesSelector, parseSelector } from "../../spec/selector.ts";
export { isAtLeast, SEVERITIES } from "../../spec/severity.ts";
export { durationSeconds, isoTime, showDuration } from "../../spec/time.ts";
export { compareVersions, minorName, minorOf } from "../../spec/versions.ts";
export { isHeldReason } from "../../status/reasons.ts";
export { PHASES } from "../../status/resource-status.ts";
export { toManifest } from "../../spec/document.ts";
export { fleetKindOf, fleetManifest, fleetResource } from "../../spec/fleet-object.ts";
export { findingLines } from "../../workloads/words.ts";
