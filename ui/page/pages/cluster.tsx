import type { JSX } from "preact";
import { idOf, kindOf } from "../../../shared/api/core/vocabulary.ts";
import type { ClusterPage, FieldRow, Panel } from "../../protocol/pages.ts";
import { fleetAddress } from "../client/address.ts";
import { Badge, type Shape, Tag, type Tone } from "../parts/badge.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { OwnCards } from "../parts/cards.tsx";
import { placeOf } from "../parts/names.tsx";
import { RolloutList } from "../parts/rollout-list.tsx";
import { Steps } from "../parts/steps.tsx";
import { Head } from "../parts/table.tsx";
import { Gaps, Prose, useSome, Value } from "../parts/text.tsx";
import { History } from "./history.tsx";

const MARKS: Record<NonNullable<FieldRow["mark"]>, [label: string, Tone, Shape]> = {
  differs: ["Differs", "wait", "differs"],
  held: ["Held by a rollout", "busy", "clock"],
  ignored: ["Ignored", "idle", "dash"],
};

const FIRST_POOLS = 20;

/** `blank` stands where there is no live value. */
function Field({ field: { path, declared, live, mark }, blank }: { field: FieldRow; blank: string }): JSX.Element {
  const look = mark && MARKS[mark];
  return (
    <tr>
      <th scope="row">
        <code>{path}</code> {look && <Tag look={[look[1], look[2]]}>{look[0]}</Tag>}
      </th>
      <td data-label="Declared">
        <Value value={declared} />
      </td>
      <td data-label="Live">{live === undefined ? <span class="muted">{blank}</span> : <Value value={live} />}</td>
    </tr>
  );
}

function Fields({ panel: { fields, isMissing } }: { panel: Panel }): JSX.Element | null {
  const differingFirst = fields.toSorted((a, b) => Number(b.mark !== undefined) - Number(a.mark !== undefined));
  const [shown, more] = useSome(differingFirst, 12, 200);
  if (fields.length === 0) return null;
  return (
    <>
      <table class="values">
        <Head columns={["Field", "Declared", "Live"]} />
        <tbody>
          {shown.map((field) => (
            <Field key={field.path} field={field} blank={isMissing ? "not in GKE" : "unknown"} />
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

function PanelBox({ panel }: { panel: Panel }): JSX.Element {
  const { resource, phase, message, facts, steps, notes, findings, actions } = panel;
  const { pool, cluster } = idOf(resource);
  return (
    <article class="box panel" aria-label={pool ? `Pool ${pool}` : `Cluster ${cluster}`}>
      <div class="summary">
        <div class="line">
          <h3>{pool ?? cluster}</h3>
          <Badge status={phase} />
          <span class="grow" />
          <Buttons actions={actions} />
        </div>
        <dl>
          {facts.map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {[...(phase === "Synced" ? [] : [message]), ...notes].map((text) => (
          <p key={text}>
            <Prose text={text} />
          </p>
        ))}
        {findings.map((finding, index) => (
          <p key={index}>
            <Badge status={finding.severity} /> {finding.kind === "Rule" && <strong>{finding.id}: </strong>}
            <Prose text={finding.message} />
          </p>
        ))}
        {steps.length > 0 && <h4>Pending steps</h4>}
        <Steps steps={steps} first={10} />
      </div>
      <Fields panel={panel} />
    </article>
  );
}

/** A cluster may have 200 pools. Pools that are not `Synced` come first, so that no problem is behind the button. */
function Pools({ pools }: { pools: Panel[] }): JSX.Element {
  const isCalm = ({ phase }: Panel): number => Number(phase === "Synced" && pools.length > FIRST_POOLS);
  const ordered = pools.toSorted((a, b) => isCalm(a) - isCalm(b));
  const [shown, more] = useSome(ordered, FIRST_POOLS, 200);
  return (
    <>
      {shown.map((panel) => (
        <PanelBox key={panel.resource} panel={panel} />
      ))}
      {more}
    </>
  );
}

export function Cluster({ page: { row, cards, panels, rollouts, history, gaps } }: { page: ClusterPage }): JSX.Element {
  const own = panels.find(({ resource }) => kindOf(resource) === "Cluster");
  const pools = panels.filter((panel) => panel !== own);
  const labels = Object.entries(row.labels).map(([key, value]) => `${key}=${typeof value === "string" ? value : ""}`);
  return (
    <>
      <header>
        <h1>{idOf(row.cluster).cluster}</h1>
        <Badge status={row.phase} />
        <span class="muted">{placeOf(row.cluster)}</span>
        {labels.map((label) => (
          <a key={label} class="label" href={fleetAddress({ q: label })}>
            {label}
          </a>
        ))}
      </header>
      <OwnCards cards={cards} />
      <Gaps gaps={gaps} />
      {rollouts.length > 0 && (
        <section>
          <h2>Rollouts</h2>
          <RolloutList rollouts={rollouts} />
        </section>
      )}
      {own && (
        <section>
          <h2>Cluster</h2>
          <PanelBox panel={own} />
        </section>
      )}
      <section>
        <h2>
          Node pools <span class="count">{pools.length}</span>
        </h2>
        {pools.length === 0 && <p class="muted">None is declared. On Autopilot, GKE manages the nodes.</p>}
        <Pools pools={pools} />
      </section>
      {history && <History history={history} name={row.cluster} />}
    </>
  );
}
