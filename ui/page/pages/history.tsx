import type { JSX } from "preact";
import { showActor } from "../../../shared/api/history/actors.ts";
import type { Event } from "../../../shared/api/history/events.ts";
import { isoTime, shortName, splitName } from "../../../shared/api/core/vocabulary.ts";
import type { HistoryEntry } from "../../../shared/store/schemas/history.ts";
import type { RecentHistory } from "../../protocol/pages.ts";
import { Icon, type Shape, type Tone } from "../parts/badge.tsx";
import { Head } from "../parts/table.tsx";
import { Prose, useSome } from "../parts/text.tsx";

/** `by` is who acts where an entry names nobody. */
const KINDS: Record<HistoryEntry["kind"], [label: string, by: string, Tone, Shape]> = {
  SpecChanged: ["Spec changed", "unknown", "busy", "person"],
  ControlChanged: ["Control changed", "unknown", "busy", "person"],
  RolloutChanged: ["Rollout", "reconciler", "busy", "skip"],
  GkeChanged: ["Changed in GKE", "unknown", "wait", "differs"],
  GkeNotice: ["Notice of GKE", "GKE", "wait", "alert"],
  StepStarted: ["Step started", "reconciler", "idle", "work"],
  StepSucceeded: ["Step succeeded", "reconciler", "good", "tick"],
  StepFailed: ["Step failed", "reconciler", "bad", "cross"],
  StepRefused: ["Step refused", "reconciler", "bad", "cross"],
  Adopted: ["Adopted", "reconciler", "idle", "tick"],
  PhaseChanged: ["Status changed", "reconciler", "idle", "ring"],
};

function Row({ entry }: { entry: Event }): JSX.Element {
  const { at, resource, kind, message } = entry;
  const [label, by, tone, shape] = KINDS[kind] ?? [kind, "unknown", "idle", "ring"];
  return (
    <tr>
      <td class="tight muted">{isoTime(at).replace("T", " ").replace("Z", "")}</td>
      <td class="tight">
        <span class={`ink ${tone}`}>
          <Icon shape={shape} />
        </span>{" "}
        {label}
      </td>
      <td class="tight">{splitName(resource) ? shortName(resource) : resource}</td>
      <td class="who">{showActor(entry) ?? <span class="muted">{by}</span>}</td>
      <td class="what">{kind === "PhaseChanged" ? <Prose text={message} /> : message}</td>
    </tr>
  );
}

/** `name` is what `gker events` calls the cluster or the rollout. */
export function History({
  history: { entries, hasOlder },
  name,
}: {
  history: RecentHistory;
  name: string;
}): JSX.Element {
  const [shown, more] = useSome(entries, 15, 100);
  return (
    <section aria-label="History">
      <h2>History</h2>
      {entries.length === 0 ? (
        <p class="muted">Nothing has been recorded in the last 90 days.</p>
      ) : (
        <div class="box">
          <table>
            <Head columns={["Time (UTC)", "Event", "Of", "Who", "What"]} />
            <tbody>
              {shown.map((entry, index) => (
                <Row key={index} entry={entry} />
              ))}
            </tbody>
          </table>
          {more}
        </div>
      )}
      {hasOlder && (
        <p class="muted">
          Only the last {entries.length} entries are here. <code>gker events {name} --since 90d</code> has the older
          ones.
        </p>
      )}
    </section>
  );
}
