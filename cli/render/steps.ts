import type { Change } from "../../shared/fields/change.ts";
import { stableText } from "../../shared/api/core/values.ts";
import { count, findingLines, IMPACTS, kindOf, poolName, shortName } from "../../shared/api/core/vocabulary.ts";
import type { Impact } from "../../shared/fields/impact.ts";
import type { WriteRpc } from "../../shared/fields/rule.ts";
import type { Json } from "../../shared/spec/json.ts";
import type { Reason } from "../../shared/status/reasons.ts";
import type { NodeChange, Problem } from "../../shared/status/resource-status.ts";
import type { WorkloadCheck } from "../../shared/workloads/findings.ts";
import { indent, type Line, type Span, styled } from "../io/terminal.ts";

export interface ShownStep {
  resource: string;
  rpc: WriteRpc;
  impact: Impact;
  changes: Change[];
  heldBy?: Reason;
  nodes?: NodeChange & { recreated?: number };
  workloads?: WorkloadCheck;
  wayBack?: string;
}

export type Action = "create" | "change" | "delete";

export const SIGNS: Record<Action, Span> = {
  create: styled("green", "+ "),
  change: styled("yellow", "~ "),
  delete: styled("red", "- "),
};

/** Two lists that are longer than this together are shown an item a line. */
const INLINE_LENGTH = 70;

export const actionOf = ({ rpc }: ShownStep): Action =>
  rpc.startsWith("Create") ? "create" : rpc.startsWith("Delete") ? "delete" : "change";

/** `cluster shop` or `node pool shop/web`. */
export const titleOf = (resource: string): string =>
  `${kindOf(resource) === "Cluster" ? "cluster" : "node pool"} ${shortName(resource)}`;

function listLines(from: Json[], to: Json[]): Line[] {
  const [before, after] = [new Set(from.map(stableText)), new Set(to.map(stableText))];
  return [
    ...from.map((item): Line => [after.has(stableText(item)) ? "  " : SIGNS.delete, JSON.stringify(item)]),
    ...to.filter((item) => !before.has(stableText(item))).map((item): Line => [SIGNS.create, JSON.stringify(item)]),
  ];
}

export function changeLines({ path, from, to }: Change): Line[] {
  const sign = SIGNS[from === null ? "create" : to === null ? "delete" : "change"];
  const values = [from, to].filter((value) => value !== null);
  const inline = values.map((value) => JSON.stringify(value)).join(" -> ");
  const [before, after] = [from ?? [], to ?? []];
  if (inline.length <= INLINE_LENGTH || !Array.isArray(before) || !Array.isArray(after)) {
    return [[sign, `${path}: ${inline}`]];
  }
  return [[sign, `${path}:`], ...indent(listLines(before, after), "    ")];
}

/** CreateCluster creates the cluster's first pools too. Each is shown as a creation of its own. */
export function withInlinePools(step: ShownStep): ShownStep[] {
  if (step.rpc !== "CreateCluster") return [step];
  const own: Change[] = [];
  const pools = new Map<string, Change[]>();
  for (const change of step.changes) {
    const [, pool, path = "state"] = /^nodePools\.([-a-z0-9]+)(?:\.(.+))?$/s.exec(change.path) ?? [];
    if (pool) pools.set(pool, [...(pools.get(pool) ?? []), { ...change, path }]);
    else own.push(change);
  }
  const inline = [...pools].map(([pool, changes]) => ({ ...step, resource: poolName(step.resource, pool), changes }));
  return [{ ...step, changes: own }, ...inline];
}

export const stepLines = (step: ShownStep): Line[] => withInlinePools(step).flatMap((part) => partLines(part));

/** The step deletes the temporary pool that a cluster is created with when no declared pool can be its first. */
export const removesBootstrap = ({ rpc, changes }: ShownStep): boolean =>
  rpc === "DeleteNodePool" && changes.some(({ path }) => path.startsWith("nodePools."));

/** The step creates a pool's successor. */
const replaces = ({ rpc, changes }: ShownStep): boolean =>
  rpc === "CreateNodePool" && changes.some(({ path, from }) => path === "name" && from !== null);

/** `3 nodes lost, 2 gained`. */
export function showNodes({ recreated = 0, lost, gained }: NonNullable<ShownStep["nodes"]>): string {
  const [[what, nodes] = ["gained", 0], ...rest] = Object.entries({ recreated, lost, gained }).filter(([, n]) => n > 0);
  return [`${count(nodes, "node")} ${what}`, ...rest.map(([other, number]) => `${number} ${other}`)].join(", ");
}

/** One of the parts of `withInlinePools`. `many`, such as `40 clusters`, stands in for the resource. */
export function partLines(step: ShownStep, many?: string): Line[] {
  if (removesBootstrap(step))
    return [[styled("dim", `  remove the temporary pool that the creation needs (${step.rpc})`)]];
  const impact = IMPACTS[step.impact];
  const heading: Line = [
    SIGNS[replaces(step) ? "change" : actionOf(step)],
    styled("bold", `${replaces(step) ? "replace" : actionOf(step)} ${many ?? titleOf(step.resource)}`),
    styled(
      "dim",
      step.rpc === "CreateCluster" && kindOf(step.resource) === "NodePool" ? " (in the same call)" : ` (${step.rpc})`,
    ),
    step.nodes ? `  ${showNodes(step.nodes)}${many ? " in each" : ""}` : "",
    impact ? styled("red", `  ! disruptive: ${impact}`) : "",
    step.heldBy ? styled("cyan", `  [waits: ${step.heldBy}]`) : "",
  ];
  // The heading already says that the resource is created or deleted.
  const changes = step.changes.filter(({ path }) => path !== "state");
  const wayBack: Line[] = step.wayBack ? [[styled("dim", `way back: ${step.wayBack}`)]] : [];
  return [heading, ...indent([...changes.flatMap(changeLines), ...wayBack, ...workloadLines(step.workloads)], "    ")];
}

const WEIGHTS = { holds: ["red", "! "], warns: ["yellow", "? "], unknown: ["dim", "? "] } as const;

const workloadLines = (check: WorkloadCheck | undefined): Line[] =>
  findingLines(check).map(({ weight, text }) => [styled(WEIGHTS[weight][0], WEIGHTS[weight][1] + text)]);

/** The two halves of a replacement have the same findings, and they are printed with the first. */
export function withoutRepeatedFindings<T extends ShownStep>(steps: T[]): T[] {
  const told = new Set<string>();
  return steps.map((step) => {
    const text = step.workloads?.checked && stableText([step.resource, step.workloads]);
    const isNew = text && !told.has(text) && told.add(text);
    return isNew || !step.workloads ? step : { ...step, workloads: undefined };
  });
}

export const problemLines = (problem: Problem): Line[] => problemLinesOn(shortName(problem.resource), problem);

export function problemLinesOn(subject: string, { path, reason, message }: Problem): Line[] {
  return [[styled("red", `x ${subject}: ${reason}`), path ? ` at ${path}` : ""], `    ${message}`];
}
