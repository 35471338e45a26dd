/** Small pieces of text. All of it is inserted as text, never as markup. */
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Json } from "../../../shared/spec/json.ts";
import { isoTime, showDuration } from "../../../shared/api/core/vocabulary.ts";
import { now } from "../client/requests.ts";

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Messages put commands and fields between backticks. */
export const Prose = ({ text }: { text: string }): JSX.Element => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
);

export function Value({ value }: { value: Json }): JSX.Element {
  if (value === null) return <span class="muted">unset</span>;
  return <code class="value">{typeof value === "string" && value !== "" ? value : JSON.stringify(value)}</code>;
}

export function useNow(interval: number): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now();
}

export function Ago({ time }: { time: number }): JSX.Element {
  const minutes = Math.floor((useNow(20_000) - time) / 60_000);
  return (
    <time dateTime={isoTime(time)} title={isoTime(time)}>
      {minutes < 1 ? "just now" : `${showDuration(minutes * 60_000)} ago`}
    </time>
  );
}

export const Empty = ({ title, children }: { title: string; children: ComponentChildren }): JSX.Element => (
  <div class="empty">
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

/** The first `step` items, and a button for more if there are any. */
export function useSome<T>(items: T[], step: number, grow = step): [T[], JSX.Element | undefined] {
  const [limit, setLimit] = useState(step);
  const rest = items.length - limit;
  const more = (
    <button type="button" class="more" onClick={() => setLimit(limit + grow)}>
      {rest > grow ? `Show ${grow} more of ${rest.toLocaleString("en")}` : `Show ${rest} more`}
    </button>
  );
  return [items.slice(0, limit), rest > 0 ? more : undefined];
}

export function Gaps({ gaps }: { gaps: string[] }): JSX.Element | null {
  if (gaps.length === 0) return null;
  return (
    <section class="box gaps">
      <h2>Not known</h2>
      <ul>
        {gaps.map((gap) => (
          <li key={gap}>
            <Prose text={gap} />
          </li>
        ))}
      </ul>
    </section>
  );
}
