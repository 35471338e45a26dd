/** Steps, each with its changes and what it does to workloads. */
import type { JSX } from "preact";
import type { Change } from "../../../shared/fields/change.ts";
import { IMPACTS } from "../../../shared/fields/impact.ts";
import { shortName } from "../../../shared/spec/names.ts";
import type { Step } from "../../protocol/fleet.ts";
import { inWords, Tag } from "./badge.tsx";
import { count, useSome, Value } from "./text.tsx";

const Changes = ({ changes }: { changes: Change[] }): JSX.Element => (
  <ul class="changes">
    {changes.map(({ path, from, to }) => (
      <li key={path}>
        <code>{path}</code>{" "}
        {(from !== null || to !== null) && (
          <span>
            <Value value={from} /> <span class="muted">→</span> <Value value={to} />
          </span>
        )}
      </li>
    ))}
  </ul>
);

function StepItem({ step: { resource, rpc, impact, changes, nodes, waits } }: { step: Step }): JSX.Element {
  const words = IMPACTS[impact];
  return (
    <li class="step">
      <div class="line">
        <strong>{shortName(resource)}</strong>
        <span class="muted">{rpc}</span>
        {words ? <Tag look={["bad", "alert"]}>{inWords(words)}</Tag> : <Tag look={["idle", "tick"]}>No disruption</Tag>}
        {nodes?.lost ? <span>{count(nodes.lost, "node")} lost</span> : null}
        {nodes?.gained ? <span>{count(nodes.gained, "node")} gained</span> : null}
      </div>
      <Changes changes={changes} />
      {waits && <p class="muted">{waits}</p>}
    </li>
  );
}

/** A dialog shows them all, since what is confirmed must have been on the screen. */
export function Steps({ steps, first = Infinity }: { steps: Step[]; first?: number }): JSX.Element | null {
  const [shown, more] = useSome(steps, first, 50);
  if (steps.length === 0) return null;
  return (
    <>
      <ul class="steps">
        {shown.map((step, index) => (
          <StepItem key={index} step={step} />
        ))}
      </ul>
      {more}
    </>
  );
}
