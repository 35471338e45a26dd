/** Each end of support as a bar from today. A cluster counts once, by its oldest minor, which may be a pool's. */
import type { JSX } from "preact";
import { compareVersions, DAY, groupBy, SUPPORT_WARNING_DAYS } from "../../../shared/api/core/vocabulary.ts";
import type { ClusterRow } from "../../protocol/fleet.ts";
import { fleetAddress } from "../client/address.ts";
import { now } from "../client/requests.ts";
import { Icon, type Shape, type Tone } from "../parts/badge.tsx";
import { count } from "../parts/text.tsx";
import { supportIn } from "./filters.ts";

const daysUntil = (date: string): number => Math.ceil((Date.parse(date) - now()) / DAY);

export function supportOf(date: string | null | undefined): { text: string; tone: Tone; shape: Shape } {
  if (!date) return { text: "Unknown", tone: "idle", shape: "dash" };
  const days = daysUntil(date);
  if (days <= 0)
    return { text: days === 0 ? "Ended today" : `Ended ${count(-days, "day")} ago`, tone: "bad", shape: "alert" };
  const text = `${count(days, "day")} left`;
  return days <= SUPPORT_WARNING_DAYS ? { text, tone: "wait", shape: "clock" } : { text, tone: "good", shape: "tick" };
}

/** `1.34`, or `1.33 extended, 1.35` where two minors end on one day. */
function minorsOf(rows: ClusterRow[]): string {
  const names = rows.map(({ support, channel }) => `${support?.minor}${channel === "EXTENDED" ? " extended" : ""}`);
  return [...new Set(names)].sort(compareVersions).join(", ");
}

function sizeOf(rows: ClusterRow[]): string {
  const pools = rows.flatMap(({ support }) => support?.pools ?? []).length;
  return `${count(rows.length, "cluster")}${pools > 0 ? `, with ${count(pools, "older pool")}` : ""}`;
}

export function Versions({
  rows,
  filters,
}: {
  rows: ClusterRow[];
  filters: Record<string, string>;
}): JSX.Element | null {
  const running = rows.filter(({ support }) => support);
  // Dates sort as text, and before "unknown".
  const groups = [...groupBy(running, supportIn)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, own]) => ({ key, own, date: own[0]?.support?.date }));
  if (groups.length === 0) return null;
  const spans = groups.map(({ date }) => (date ? daysUntil(date) : 0));
  const [past, future] = [Math.max(30, ...spans.map((days) => -days)), Math.max(90, ...spans)];
  const percent = (days: number): string => `${(100 * days) / (past + future)}%`;
  return (
    <section class="box versions" aria-label="Versions and their end of support">
      <div class="version axis">
        <h2>End of support</h2>
        <span class="track" aria-hidden="true">
          <span style={{ left: percent(past) }}>Today</span>
        </span>
      </div>
      {groups.map(({ key, own, date }, index) => {
        const { text, tone, shape } = supportOf(date);
        const days = spans[index] ?? 0;
        const isChosen = filters.support === key;
        return (
          <a
            key={key}
            class="version"
            aria-current={isChosen}
            href={fleetAddress({ ...filters, support: isChosen ? "" : key })}
          >
            <span>
              <strong>{minorsOf(own)}</strong> <span class="muted">{sizeOf(own)}</span>
            </span>
            <span class="track" aria-hidden="true">
              <span
                class={`bar ${tone}`}
                style={{ left: percent(past + Math.min(days, 0)), width: percent(Math.abs(days)) }}
              />
              <span class="today" style={{ left: percent(past) }} />
            </span>
            <span class="line">
              <span class={`ink ${tone}`}>
                <Icon shape={shape} /> {text}
              </span>
              <span class="muted">{date}</span>
            </span>
          </a>
        );
      })}
    </section>
  );
}
