/** Steps, each with its changes and what it does to workloads. */
import type { JSX } from "preact";
import { findingLines, IMPACTS } from "../../../shared/api/core/vocabulary.ts";
import type { Change } from "../../../shared/fields/change.ts";
import type { Step } from "../../protocol/fleet.ts";
import { inWords, Tag } from "./badge.tsx";
import { Name } from "./names.tsx";
import { count, useSome, Value } from "./text.tsx";

export const FromTo = ({ from, to }: Pick<Change, "from" | "to">): JSX.Element => (
  <span>
    <Value value={from} /> <span class="muted">→</span> <Value value={to} />
  </span>
);

const Changes = ({ changes }: { changes: Change[] }): JSX.Element => (
  <ul class="changes">
    {changes.map(({ path, from, to }) => (
      <li key={path}>
        <code>{path}</code> {(from !== null || to !== null) && <FromTo from={from} to={to} />}
      </li>
    ))}
  </ul>
);

export function ImpactTag({ impact }: Pick<Step, "impact">): JSX.Element {
  const words = IMPACTS[impact];
  if (!words) return <Tag look={["idle", "tick"]}>No disruption</Tag>;
  return <Tag look={[impact === "unknown" ? "wait" : "bad", "alert"]}>{inWords(words)}</Tag>;
}

const nodeWords = ({ nodes = {} }: Step): string[] =>
  (["recreated", "lost", "gained"] as const).flatMap((what) =>
    nodes[what] ? `${count(nodes[what], "node")} ${what}` : [],
  );

const MEASURES = [
  ["cpus", "vCPU"],
  ["memoryGb", "Memory in GB"],
  ["gpus", "GPUs"],
] as const;

function resourceWords({ resources }: Step): string[] {
  if (!resources) return [];
  const { lost, gained, unknown = [] } = resources;
  const short = (amount: number): string => amount.toLocaleString("en", { maximumFractionDigits: 2 });
  return [
    ...MEASURES.filter(([key]) => lost[key] + gained[key] > 0).map(
      ([key, label]) => `${label}: ${short(lost[key])} lost, ${short(gained[key])} gained`,
    ),
    ...(unknown.length > 0 ? [`Not counted, since their size is unknown: ${unknown.join(", ")}`] : []),
  ];
}

const TONES = { holds: "bad", warns: "wait", unknown: "idle" };

function Findings({ workloads }: Pick<Step, "workloads">): JSX.Element | null {
  const lines = findingLines(workloads);
  if (lines.length === 0)
    return workloads?.checked ? <p class="muted">Its pods were checked, and all have a place.</p> : null;
  return (
    <ul class="findings" aria-label="Workloads">
      {lines.map(({ weight, text }) => (
        <li key={text} class={TONES[weight]}>
          {text}
        </li>
      ))}
    </ul>
  );
}

function StepItem({ step }: { step: Step }): JSX.Element {
  const { resource, rpc, impact, changes, waits } = step;
  const [nodes, resources] = [nodeWords(step).join(", "), resourceWords(step).join(" · ")];
  return (
    <li class="step">
      <div class="line">
        <strong>
          <Name resource={resource} />
        </strong>
        <span class="muted">{rpc}</span>
        <ImpactTag impact={impact} />
        {nodes && <span>{nodes}</span>}
      </div>
      <Changes changes={changes} />
      <Findings workloads={step.workloads} />
      {resources && <p class="muted">{resources}</p>}
      {waits && <p class="muted">{waits}</p>}
    </li>
  );
}

/** A dialog shows all steps, since what is confirmed must have been on the screen. */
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
