import type { JSX } from "preact";
import { groupBy } from "../../../shared/spec/group-by.ts";
import type { RolloutPage } from "../../protocol/pages.ts";
import { Badge, Icon, LOOKS, Tag } from "../parts/badge.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { WaitingFor } from "../parts/rollout-list.tsx";
import { Head } from "../parts/table.tsx";
import { Ago, count, placeOf, Prose, ResourceLink, useSome } from "../parts/text.tsx";
import { Waves } from "./waves.tsx";

type Check = RolloutPage["checks"][number];

const short = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 4 });

function Verdict({ summary }: Check): JSX.Element {
  if (!summary) return <Tag look={LOOKS.Queued}>Not run yet</Tag>;
  if (summary.failed > 0) return <Tag look={LOOKS.Failed}>{`Failed on ${summary.failed}`}</Tag>;
  if (summary.unknown > 0) return <Tag look={LOOKS.medium}>{`Unknown on ${summary.unknown}`}</Tag>;
  return <Tag look={LOOKS.Done}>{`Passed on ${summary.passed}`}</Tag>;
}

function CheckRow({ check }: { check: Check }): JSX.Element {
  const { name, min, max, summary } = check;
  const limits = [min !== undefined && `at least ${short(min)}`, max !== undefined && `at most ${short(max)}`];
  return (
    <tr>
      <th scope="row">{name}</th>
      <td class="end">
        <Verdict {...check} />
      </td>
      <td class="tight" data-label="Last values">
        {[...new Set(summary?.range?.map(short))].join(" to ")}
      </td>
      <td class="tight" data-label="Allowed">
        {limits.filter(Boolean).join(", ")}
      </td>
      <td class="what">{summary?.message}</td>
    </tr>
  );
}

const Checks = ({ checks }: { checks: Check[] }): JSX.Element => (
  <section aria-label="Checks">
    <h2>Checks</h2>
    {checks.length > 0 && (
      <div class="box">
        <table>
          <Head columns={["Check", "Result", "Last values", "Allowed", "Message"]} />
          <tbody>
            {checks.map((check) => (
              <CheckRow key={check.name} check={check} />
            ))}
          </tbody>
        </table>
      </div>
    )}
    <p class="muted">
      {checks.length === 0 && "Its strategy has no metric check. "}A cluster always fails on a stalled step, on becoming
      unhealthy, and on pods that were forced out.
    </p>
  </section>
);

function Listed({ title, texts }: { title: string; texts: string[] }): JSX.Element | null {
  const [shown, more] = useSome([...groupBy(texts, (text) => text)], 10, 100);
  if (texts.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <div class="box summary">
        <ul class="changes">
          {shown.map(([text, same]) => (
            <li key={text}>
              <code>{text}</code> <span class="muted">on {count(same.length, "cluster")}</span>
            </li>
          ))}
        </ul>
        {more}
      </div>
    </section>
  );
}

const NOTABLE = ["Skipped", "Updating", "Failed"];

function Clusters({ page: { row, waves } }: { page: RolloutPage }): JSX.Element {
  const all = waves
    .flatMap(({ name, clusters }) => clusters.map((cluster) => ({ ...cluster, wave: name })))
    .sort((a, b) => NOTABLE.indexOf(b.phase) - NOTABLE.indexOf(a.phase));
  const [shown, more] = useSome(all, 50, 200);
  return (
    <section aria-label="Clusters">
      <h2>
        Clusters <span class="count">{all.length}</span>
      </h2>
      <div class="box">
        <table>
          <Head columns={["Cluster", "Status", "Wave", "Place", "Message"]} />
          <tbody>
            {shown.map(({ resource, phase, wave, message, canSkip }) => (
              <tr key={resource}>
                <th scope="row">
                  <ResourceLink resource={resource} />
                </th>
                <td class="end">
                  <Badge status={phase} />
                </td>
                <td class="tight">{wave}</td>
                <td class="tight muted">{placeOf(resource)}</td>
                <td class="what">
                  <div class="beside">
                    <span class="grow">
                      <Prose text={message} />
                    </span>
                    <Buttons actions={canSkip ? [{ verb: "skip", rollout: row.id, resource }] : []} />
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {more}
      </div>
    </section>
  );
}

export function Rollout({ page }: { page: RolloutPage }): JSX.Element {
  const { id, phase, message, author, strategy, createdAt, waitingFor } = page.row;
  const clusters = page.waves.flatMap((wave) => wave.clusters);
  const [tone, shape] = LOOKS[phase];
  return (
    <>
      <header>
        <h1>{message || `Rollout ${id}`}</h1>
        <Badge status={phase} />
        <span class="muted grow">
          {id} · strategy {strategy} · by {author}, <Ago time={createdAt} />
        </span>
        <Buttons actions={page.actions} />
      </header>
      {waitingFor && (
        <p class={`callout ${tone}`}>
          <Icon shape={shape} />
          <span>
            <WaitingFor rollout={page.row} />
          </span>
        </p>
      )}
      <section aria-label="Waves">
        <h2>Waves</h2>
        <Waves waves={page.waves} />
      </section>
      <Checks checks={page.checks} />
      <Listed title="Changes" texts={clusters.flatMap(({ changes }) => changes)} />
      <Listed title="Not taken back" texts={clusters.flatMap(({ left }) => left ?? [])} />
      <Clusters page={page} />
    </>
  );
}
