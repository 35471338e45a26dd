/**
 * When each minor's support ends. GKE tells that only of one cluster or pool, but the answer holds for the whole minor.
 */
import type { Lookup } from "../../plan/core/input.ts";
import { DAY } from "../../plan/core/timing.ts";
import type { Cache } from "../../reconcile/cache.ts";
import { CODE } from "../../reconcile/errors.ts";
import { whyUnreadable } from "../../reconcile/insights.ts";
import type { Gke } from "../../reconcile/ports.ts";
import { groupBy } from "../../spec/group-by.ts";
import { type Json, textOf } from "../../spec/json.ts";
import { idOf } from "../../spec/names.ts";
import { inParallel } from "../../spec/parallel.ts";
import { minorName, minorOf } from "../../spec/versions.ts";
import { SUPPORT_DATES } from "../../store/kinds.ts";
import type { Support } from "../../store/schemas/inventory.ts";
import { type Entry, type Risk, SUPPORT_WARNING_DAYS } from "./entry.ts";

export type SupportDates = Map<number, NonNullable<Lookup<Support>>>;

/** Something that runs a version, by its name in GKE. */
export type Sample = Pick<Entry, "resource" | "version" | "channel">;

/** A sample may have gone since it was listed, or be in a project that may not be read, so several are tried. */
const TRIES = 3;

/** GKE gives a bare date or a whole time. */
const dateIn = (value: Json | undefined): string | undefined => /^\d{4}-\d\d-\d\d/.exec(textOf(value))?.[0];

async function askAbout(gke: Pick<Gke, "getUpgradeInfo">, samples: Sample[]): Promise<NonNullable<Lookup<Support>>> {
  let error = "GKE gives no date for this minor";
  for (const { resource } of samples.slice(0, TRIES)) {
    const info = await gke.getUpgradeInfo(resource);
    const standard = info.ok && dateIn(info.value.endOfStandardSupportTimestamp);
    if (standard) return { value: { standard, extended: dateIn(info.value.endOfExtendedSupportTimestamp) } };
    if (info.ok) break;
    error = whyUnreadable("GKE", idOf(resource).project, info.error);
    if (info.error.code !== CODE.NOT_FOUND && info.error.code !== CODE.PERMISSION_DENIED) break;
  }
  return { error };
}

export async function readSupportDates(
  gke: Pick<Gke, "getUpgradeInfo">,
  cache: Cache,
  all: Sample[],
): Promise<SupportDates> {
  const extendedFirst = all.toSorted((a, b) => Number(b.channel === "EXTENDED") - Number(a.channel === "EXTENDED"));
  const byMinor = groupBy(extendedFirst, ({ version }) => minorOf(version));
  byMinor.delete(0);
  const ask = async ([minor, samples]: [number, Sample[]]): Promise<[number, NonNullable<Lookup<Support>>]> => [
    minor,
    await cache(SUPPORT_DATES, minorName(minor), DAY, () => askAbout(gke, samples)),
  ];
  return new Map(await inParallel(byMinor, ask));
}

function riskOf(minor: string, date: string, now: number): Risk[] {
  const days = Math.ceil((Date.parse(date) - now) / DAY);
  const common = { kind: "EndOfSupport", id: minor } as const;
  if (days <= 0)
    return [
      {
        ...common,
        severity: "high",
        message: `Support for ${minor} ended on ${date}. It gets no patches, and GKE may upgrade it at any time.`,
      },
    ];
  const message = `Support for ${minor} ends on ${date}. Raise the version before GKE does.`;
  return days <= SUPPORT_WARNING_DAYS ? [{ ...common, severity: "medium", message }] : [];
}

export function supportOf(
  dates: SupportDates,
  { version, channel }: Sample,
  now: number,
): Pick<Entry, "endOfSupport" | "findings" | "unknown"> {
  const answer = dates.get(minorOf(version)) ?? { error: "GKE reports no version for it" };
  const date = "value" in answer && answer.value[channel === "EXTENDED" ? "extended" : "standard"];
  if (date) return { endOfSupport: date, findings: riskOf(minorName(minorOf(version)), date, now), unknown: [] };
  const message = `${"error" in answer ? answer.error : "GKE gives no date for extended support"}.`;
  return { endOfSupport: null, findings: [], unknown: [{ kind: "EndOfSupport", message }] };
}
