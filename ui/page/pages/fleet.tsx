import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { idOf, SEVERITIES } from "../../../shared/api/core/vocabulary.ts";
import type { ClusterRow } from "../../protocol/fleet.ts";
import type { FleetPage, Support } from "../../protocol/pages.ts";
import { fleetAddress, replaceAddress } from "../client/address.ts";
import { Badge, Icon, inWords, LOOKS, Tag } from "../parts/badge.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { ResourceLink } from "../parts/names.tsx";
import { Head } from "../parts/table.tsx";
import { count, Empty, Gaps, useSome } from "../parts/text.tsx";
import { FILTER_NAMES, type FilterName, FILTERS, filterRows, SHOWN_PHASES } from "./filters.ts";
import { supportOf, Versions } from "./versions.tsx";

type Filters = Record<string, string>;

/** Unless `isSure`, GKE may have clusters that could not be read. */
export const NoClusters = ({ isSure }: { isSure: boolean }): JSX.Element => (
  <Empty title={isSure ? "No cluster yet" : "No cluster has a spec, and GKE could not be read"}>
    Store specs with <code>gker apply -f FILE</code>, or write them from running clusters with <code>gker import</code>.
  </Empty>
);

function choicesOf(name: FilterName, rows: ClusterRow[]): [value: string, label: string][] {
  if (name === "severity")
    return SEVERITIES.map((each, index) => [each, `${inWords(each)}${index > 0 ? " or worse" : ""}`]);
  const present = new Set(rows.map(FILTERS[name].of));
  if (name === "phase") return SHOWN_PHASES.filter((each) => present.has(each)).map((each) => [each, inWords(each)]);
  return [...present]
    .filter(Boolean)
    .sort()
    .map((each) => [each, each]);
}

function Filter({ name, rows, filters }: { name: FilterName; rows: ClusterRow[]; filters: Filters }): JSX.Element {
  const chosen = filters[name] ?? "";
  const present = useMemo(() => choicesOf(name, rows), [name, rows]);
  const choices = new Map([["", "Any"], ...present]);
  if (!choices.has(chosen)) choices.set(chosen, chosen);
  return (
    <div class="field">
      <label for={name}>{FILTERS[name].label}</label>
      <select
        id={name}
        value={chosen}
        onChange={(event) => location.assign(fleetAddress({ ...filters, [name]: event.currentTarget.value }))}
      >
        {[...choices].map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </div>
  );
}

const poolsOn = ({ pools, minor }: Support): string =>
  `${pools.length === 1 ? `pool ${pools[0]}` : count(pools.length, "pool")} on ${minor}`;

function Row({ row }: { row: ClusterRow }): JSX.Element {
  const { cluster, phase, message, version, support, pools, findings, severity } = row;
  const { project, location } = idOf(cluster);
  const { text, tone, shape } = supportOf(support?.date);
  return (
    <tr>
      <th scope="row">
        <ResourceLink resource={cluster} isPlaced />
      </th>
      <td class="end">
        <Badge status={phase} />
      </td>
      <td class="tight">{project}</td>
      <td class="tight">{location}</td>
      <td class="tight">{version}</td>
      <td class={`tight ${tone === "good" || tone === "idle" ? "muted" : `ink ${tone}`}`} data-label="Support">
        {(tone === "bad" || tone === "wait") && <Icon shape={shape} />} {support && text}
        {support && support.pools.length > 0 && <div>for {poolsOn(support)}</div>}
      </td>
      <td class="wide">{pools.length}</td>
      <td title={findings.join(", ")}>
        {severity && (
          <Tag
            look={LOOKS[severity]}
          >{`${inWords(severity)}${findings.length > 1 ? ` +${findings.length - 1}` : ""}`}</Tag>
        )}
      </td>
      <td class="message muted" title={message}>
        {message.replaceAll("`", "")}
      </td>
    </tr>
  );
}

const COLUMNS = ["Cluster", "Status", "Project", "Location", "Version", "Support", "Pools", "Findings", "Message"];

function Table({ rows }: { rows: ClusterRow[] }): JSX.Element {
  const [shown, more] = useSome(rows, 50, 200);
  return (
    <div class="box">
      <table class="fleet">
        <Head columns={COLUMNS} />
        <tbody>
          {shown.map((row) => (
            <Row key={row.cluster} row={row} />
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

export function Fleet({
  page: { clusters, unknown },
  query,
}: {
  page: FleetPage;
  query: URLSearchParams;
}): JSX.Element {
  const filters: Filters = Object.fromEntries(query);
  const ofAnyDate = filterRows(clusters, { ...filters, support: "" });
  const rows = filterRows(ofAnyDate, { support: filters.support ?? "" });
  const total = count(clusters.length, "cluster");
  const header = (
    <header>
      <h1>Fleet</h1>
      <span class="muted grow" role="status">
        {rows.length < clusters.length ? `${rows.length.toLocaleString("en")} of ${total}` : total}
      </span>
      {clusters.length > 0 && <Buttons actions={[{ verb: "pause" }]} />}
    </header>
  );
  if (clusters.length === 0)
    return (
      <>
        {header}
        <NoClusters isSure={unknown.length === 0} />
        <Gaps gaps={unknown} />
      </>
    );
  return (
    <>
      {header}
      <div class="filters" role="search">
        <div class="field grow">
          <label for="search">Search</label>
          <input
            id="search"
            type="search"
            autocomplete="off"
            spellcheck={false}
            placeholder="shop/web, a bulletin, or env=prod"
            aria-keyshortcuts="/"
            value={filters.q ?? ""}
            onInput={(event) => replaceAddress(fleetAddress({ ...filters, q: event.currentTarget.value }))}
          />
        </div>
        {FILTER_NAMES.map((name) => (
          <Filter key={name} name={name} rows={clusters} filters={filters} />
        ))}
      </div>
      <Versions rows={ofAnyDate} filters={filters} />
      {rows.length > 0 ? (
        <Table rows={rows} />
      ) : (
        <Empty title={unknown.length === 0 ? "No cluster matches" : "Nothing that could be read matches"}>
          <a href={fleetAddress({})}>Clear the search and the filters</a>
        </Empty>
      )}
      <Gaps gaps={unknown} />
    </>
  );
}
