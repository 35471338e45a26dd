import type { JSX } from "preact";
import { groupBy, showProgress } from "../../../shared/api/core/vocabulary.ts";
import type { RolloutPage, SharedValue, WaveCluster } from "../../protocol/pages.ts";
import { Badge, Icon } from "../parts/badge.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { OwnCards } from "../parts/cards.tsx";
import { placeOf, ResourceLink, ResourceLinks } from "../parts/names.tsx";
import { outcomeOf, RolloutBadge, WaitingFor } from "../parts/rollout-list.tsx";
import { FromTo, ImpactTag } from "../parts/steps.tsx";
import { Head } from "../parts/table.tsx";
import { Ago, count, Gaps, Prose, useSome } from "../parts/text.tsx";
import { Checks } from "./checks.tsx";
import { History } from "./history.tsx";
import { Waves } from "./waves.tsx";

function Values({ values, all }: { values: SharedValue[]; all: number }): JSX.Element | null {
  const [shown, more] = useSome(values, 10, 100);
  if (values.length === 0) return null;
  return (
    <section aria-label="Changes">
      <h2>Changes</h2>
      <div class="box">
        <ul class="rows">
          {shown.map(({ name, values: both, impact, clusters }, index) => (
            <li key={index} class="line">
              <code>{name}</code>
              {both && <FromTo {...both} />}
              <ImpactTag impact={impact} />
              <span class="muted">on{clusters.length === all && all > 1 && ` all ${count(all, "cluster")}`}</span>
              {(clusters.length < all || all === 1) && <ResourceLinks resources={clusters} />}
            </li>
          ))}
        </ul>
        {more}
      </div>
    </section>
  );
}

function Left({ clusters }: { clusters: WaveCluster[] }): JSX.Element | null {
  const all = clusters.flatMap(({ resource, left = [] }) => left.map((text) => ({ resource, text })));
  const [shown, more] = useSome([...groupBy(all, ({ text }) => text)], 10, 100);
  if (all.length === 0) return null;
  return (
    <section aria-label="Not taken back">
      <h2>Not taken back</h2>
      <div class="box">
        <ul class="rows">
          {shown.map(([text, same]) => (
            <li key={text} class="line">
              <code>{text}</code> <span class="muted">on</span>
              <ResourceLinks resources={same.map(({ resource }) => resource)} />
            </li>
          ))}
        </ul>
        {more}
      </div>
    </section>
  );
}

function Next({ page: { row, waves } }: { page: RolloutPage }): JSX.Element {
  const coming = waves.filter(({ clusters }) => clusters.some(({ next }) => next));
  return (
    <>
      {coming.map(({ name, clusters }) => (
        <div key={name} class="line">
          <strong>Next to {row.count.undo ? "go back" : "start"}:</strong>
          <ResourceLinks resources={clusters.flatMap(({ next, resource }) => (next ? resource : []))} />
          <span class="muted">in wave {name}</span>
        </div>
      ))}
    </>
  );
}

/** The later in this list, the earlier in the table. */
const NOTABLE: WaveCluster["status"][] = ["Skipped", "Updating", "GoingBack", "Waiting", "PartlyBack", "Failed"];

function Clusters({ page: { waves } }: { page: RolloutPage }): JSX.Element {
  const all = waves
    .flatMap(({ name, clusters }) => clusters.map((cluster) => ({ ...cluster, wave: name })))
    .sort((a, b) => NOTABLE.indexOf(b.status) - NOTABLE.indexOf(a.status));
  const [shown, more] = useSome(all, 50, 200);
  return (
    <section aria-label="Clusters">
      <h2>
        Clusters <span class="count">{all.length}</span>
      </h2>
      <div class="box">
        <table>
          <Head columns={["Cluster", "Status", "Wave", "Location", "Message"]} />
          <tbody>
            {shown.map(({ resource, status, wave, message, actions }) => (
              <tr key={resource}>
                <th scope="row">
                  <ResourceLink resource={resource} isPlaced />
                </th>
                <td class="end">
                  <Badge status={status} />
                </td>
                <td class="tight">{wave}</td>
                <td class="tight muted">{placeOf(resource)}</td>
                <td class="what">
                  <div class="beside">
                    <span class="grow">
                      <Prose text={message} />
                    </span>
                    <Buttons actions={actions} />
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
  const { row, waves, history } = page;
  const { id, message, author, strategy, createdAt, waitingFor } = row;
  const [tone, shape] = outcomeOf(row).look;
  return (
    <>
      <header>
        <h1>{message || `Rollout ${id}`}</h1>
        <RolloutBadge rollout={row} />
        <span class="muted grow">
          {message && `${id} · `}strategy {strategy} · by {author}, <Ago time={createdAt} />
        </span>
        <Buttons actions={page.actions} />
      </header>
      {waitingFor && !page.cards.some(({ cause }) => cause === waitingFor) && (
        <p class={`callout ${tone}`}>
          <Icon shape={shape} />
          <span>
            <WaitingFor rollout={row} />
          </span>
        </p>
      )}
      <OwnCards cards={page.cards} />
      <Gaps gaps={page.gaps} />
      <Values values={page.values} all={row.count.all} />
      <Left clusters={waves.flatMap(({ clusters }) => clusters)} />
      <section aria-label="Waves">
        <h2>
          Waves <span class="muted">{showProgress(row.count)}</span>
        </h2>
        <Waves waves={waves} />
        <Next page={page} />
      </section>
      <Checks checks={page.checks} phase={row.phase} />
      <Clusters page={page} />
      {history && <History history={history} name={`rollouts/${id}`} />}
    </>
  );
}
