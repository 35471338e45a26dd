/** What `-o json` and `-o yaml` print, for `--help` and the command line's reference. */
import type { CommandRow } from "./row.ts";

const STATUS = "resource, kind, phase, conditions, observed, problems, notes, pending, operation";
const LISTED = `${STATUS}, labels, owner, declaredVersion`;
const CHANGES = "changes: [{path, from, to}]";
const RESOURCES = "resources: {gained: {cpus, memoryGb, gpus}, lost, unknown}";
const WORKLOADS =
  "workloads: {checked, why, stranded: [{owner, pods, cause}], blocked: [{budget, cause}], warnings, notChecked}";
const MANIFESTS = "[{apiVersion, kind, metadata, policy, spec}]";

const ROLLOUT =
  "{id, strategy, message, author, createdAt, phase, waitingFor, waves: [{name, maxConcurrent, soakEndsAt, clusters: [{resource, phase, message, changes, values: [{resource, path, from, to}], impacts, next, held, rollbackUntil, left}]}], undo: {reached, back, partlyBack}, checks: [{name, passed, failed, unknown, range, message}], checkedAt, checksRunning}";

const PLAN = `{id, steps: [{resource, rpc, request, impact, ${CHANGES}, nodes: {gained, lost}, ${RESOURCES}, heldBy, ${WORKLOADS}}], problems: [{resource, path, reason, message}], notes: [{resource, message}], documents: [{resource, changes, new, loosened: [{path, frees, how}]}], rollouts: [{strategy, quick, waves: [{name, clusters}], takesOver: [{rollout, cluster, changes}], restarts: [{cluster, after}], waits: [{verb, reason}]}], unknown: [{cluster, why}]}`;

const PREVIEW =
  "{title, lines, warnings, lists: [{title, items}], steps: [{resource, rpc, impact, changes, nodes: {gained, lost, recreated}, resources, heldBy, workloads}], unknown: [{cluster, why}], clusters, digest}";

const HANDOVER =
  '[{file, releases}], of which each is {by: "module", from}, {by: "resources", from, module, others} or {by: "instances", block, addresses, staying}';

const RESULTS = "[{resource, result}]";

/** Each command's shape, and then the flags that give it another. Any other command prints `RESULTS`. */
const SHAPES: Record<string, string[]> = {
  plan: [PLAN],
  get: [`[{${LISTED}}]`],
  describe: [`[{${LISTED}, policy, pauses, planId}]`],
  events: [
    `[{time, resource, kind, message, actor, account, decision, operation, revision: {id, time, author, message, commit, dirty}, ${CHANGES}}], oldest first`,
  ],
  inventory: [
    '[{resource, kind, managed, liveName, version, channel, endOfSupport, labels, findings: [{kind, severity, id, message, cveIds}], unknown: [{kind, message}]}]; a project that could not be listed whole has the kind "Project"',
  ],
  wait: [`[{${STATUS}}]`],
  kubeconfig: ["a kubeconfig"],
  sweep: ["--wait: [{project, clusters, woke, missingZones, error}]"],
  "rollout list": ["an array of what rollout status prints"],
  "rollout status": [`${ROLLOUT}; impacts is in the order of values`, "--watch: the same, at each change"],
  convert: [MANIFESTS, `--handover: ${HANDOVER}`],
  import: [MANIFESTS],
  export: [MANIFESTS],
  dev: [`--exit-when-settled: [{${STATUS}}]`],
  ui: ["{url}"],
  doctor: ["[{check, result, message, remedy}]"],
  completion: [],
};

export function jsonShapesOf({ name, options }: CommandRow): string[] {
  const usual = name.startsWith("rollout ") ? "what rollout status prints" : RESULTS;
  const hasPreview = options.some(({ long }) => long === "--dry-run");
  return [...(SHAPES[name] ?? [usual]), ...(hasPreview ? [`--dry-run: ${PREVIEW}`] : [])];
}
