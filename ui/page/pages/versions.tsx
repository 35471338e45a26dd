/** Each minor as a bar from today to its end of support. */
import type { JSX } from "preact";
import { SUPPORT_WARNING_DAYS } from "../../../shared/fleet/inventory/entry.ts";
import { DAY } from "../../../shared/plan/core/timing.ts";
import { groupBy } from "../../../shared/spec/group-by.ts";
import { compareVersions } from "../../../shared/spec/versions.ts";
import type { ClusterRow } from "../../protocol/fleet.ts";
import { fleetAddress } from "../client/address.ts";
import { now } from "../client/requests.ts";
import { Icon, type Shape, type Tone } from "../parts/badge.tsx";
import { count } from "../parts/text.tsx";
import { minorIn } from "./filters.ts";

const daysUntil = (date: string): number => Math.ceil((Date.parse(date) - now()) / DAY);

export function supportOf(date: string | null): { text: string; tone: Tone; shape: Shape } {
  if (!date) return { text: "Unknown", tone: "idle", shape: "dash" };
  const days = daysUntil(date);
  if (days <= 0)
    return { text: days === 0 ? "Ended today" : `Ended ${count(-days, "day")} ago`, tone: "bad", shape: "alert" };
  const text = `${count(days, "day")} left`;
  return days <= SUPPORT_WARNING_DAYS ? { text, tone: "wait", shape: "clock" } : { text, tone: "good", shape: "tick" };
}

/** A minor has two rows if some of its clusters have extended support. */
export function Versions({
  rows,
  filters,
}: {
  rows: ClusterRow[];
  filters: Record<string, string>;
}): JSX.Element | null {
  const running = rows.filter(({ version }) => version !== "");
  const groups = [...groupBy(running, (row) => `${minorIn(row)} ${row.endOfSupport}`)]
    .flatMap(([key, [first, ...others]]) =>
      first ? [{ key, minor: minorIn(first), date: first.endOfSupport, size: others.length + 1 }] : [],
    )
    .sort((a, b) => compareVersions(a.minor, b.minor) || (a.key < b.key ? -1 : 1));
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
      {groups.map(({ key, minor, date, size }, index) => {
        const { text, tone, shape } = supportOf(date);
        const days = spans[index] ?? 0;
        const isChosen = filters.minor === minor;
        return (
          <a
            key={key}
            class="version"
            aria-current={isChosen}
            href={fleetAddress({ ...filters, minor: isChosen ? "" : minor })}
          >
            <span>
              <strong>{minor}</strong> <span class="muted">{count(size, "cluster")}</span>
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
