/** The bar above every page, and the banners that say when a page cannot be trusted. */
import type { JSX } from "preact";
import { isoTime } from "../../shared/api/core/vocabulary.ts";
import type { Banner, Count } from "../protocol/fleet.ts";
import type { Live } from "./client/requests.ts";
import { Icon, Tag, type Tone } from "./parts/badge.tsx";
import { Prose } from "./parts/text.tsx";

const TABS: { label: string; pages: string[]; count: Count }[] = [
  { label: "Needs a person", pages: ["attention"], count: "attention" },
  { label: "Fleet", pages: ["fleet", "cluster"], count: "clusters" },
  { label: "Rollouts", pages: ["rollouts", "rollout"], count: "rollouts" },
];

function Liveness({ live: { frame, lost } }: { live: Live }): JSX.Element | null {
  if (lost || frame?.trouble) return <Tag look={["bad", "cross"]}>Not live</Tag>;
  if (!frame) return null;
  return frame.warnings.length > 0 ? (
    <Tag look={["wait", "alert"]}>Partly live</Tag>
  ) : (
    <Tag look={["good", "tick"]}>Live</Tag>
  );
}

export function Bar({ live, page }: { live: Live; page: string }): JSX.Element {
  const { frame } = live;
  return (
    <header class="top">
      <span class="brand">gke-reconciler</span>
      <nav aria-label="Pages">
        {TABS.map(({ label, pages, count }) => (
          <a key={label} href={`#/${pages[0]}`} aria-current={pages.includes(page) && "page"}>
            {label}{" "}
            {frame?.counts?.[count] ? <span class="count">{frame.counts[count].toLocaleString("en")}</span> : null}
          </a>
        ))}
      </nav>
      {frame && (
        <span class="target muted" title={frame.target}>
          {frame.user} on {frame.target}
        </span>
      )}
      {frame?.readOnly && <Tag look={["idle", "dash"]}>Read-only</Tag>}
      <Liveness live={live} />
    </header>
  );
}

const Callout = ({ tone, banner: { message, detail } }: { tone: Tone; banner: Banner }): JSX.Element => (
  <p class={`callout ${tone}`}>
    <Icon shape="alert" />
    <span>
      <strong>
        <Prose text={message} />
      </strong>{" "}
      <Prose text={detail ?? ""} />
    </span>
  </p>
);

export function Banners({ live: { frame, lost } }: { live: Live }): JSX.Element {
  const trouble: (Banner & { since?: number }) | undefined = lost ?? frame?.trouble;
  const age = trouble?.since === undefined ? "" : `This page shows the fleet as of ${isoTime(trouble.since)}.`;
  const detail = `${age} It keeps trying.${trouble?.detail ? ` (${trouble.detail})` : ""}`;
  return (
    <div class="banners" role="alert">
      {trouble && <Callout tone="bad" banner={{ message: trouble.message, detail }} />}
      {!trouble && frame?.warnings.map((banner) => <Callout key={banner.message} tone="wait" banner={banner} />)}
    </div>
  );
}
