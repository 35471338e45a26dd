/** Nothing is written for a resource that is paused or only observed. */
import { andMoreInBrackets } from "../../spec/counting.ts";
import { poolName } from "../../spec/names.ts";
import { isoTime } from "../../spec/time.ts";
import { commandOn } from "../../status/commands.ts";
import { type Pause, pausesHolding } from "../core/controls.ts";
import { type EffectiveSpec, isValid } from "../core/effective-spec.ts";
import { clusterDocument, type PlanInput } from "../core/input.ts";
import { isDisruptive } from "../core/step.ts";
import type { ClosedGate, Gate, GateInput } from "./gate.ts";

function describePauses([longest, ...others]: Pause[]): string {
  const until = longest?.until === undefined ? "" : ` until ${isoTime(longest.until)}`;
  const more = andMoreInBrackets(others.length, "pause");
  const kind = longest?.disruptive ? "Disruptive steps are paused" : "Paused";
  return `${kind} by ${longest?.by}${until}${longest?.reason ? `: ${longest.reason}` : ""}${more}`;
}

export function pauseMessage({ pauses, policy }: EffectiveSpec, documents: EffectiveSpec[]): string {
  if (pauses.length > 0) return describePauses(pauses);
  if (policy.mode === "paused") return "policy.mode is paused.";
  const readable = documents.every((document) => document.pool || isValid(document));
  return readable
    ? "The cluster's policy.mode is paused."
    : "The cluster's document is invalid, and may mean to pause it.";
}

function observeMessage(input: PlanInput, document: EffectiveSpec): string {
  if (document.policy.mode === "observe") return "policy.mode is observe.";
  const cluster = clusterDocument(input);
  if (cluster && !isValid(cluster) && cluster.mode === "observe") return "Its cluster is only observed.";
  return cluster?.policy.mode === "observe" ? "The cluster's policy.mode is observe." : "The deployment is read-only.";
}

/** A pool's pause outlives its document, and still holds when another document comes to govern that pool. */
function pauseOfFormerDocument({ input, step, document }: GateInput): ClosedGate | undefined {
  if (step.pool === undefined || step.pool === document.pool) return undefined;
  const pauses = pausesHolding(input.controls, [poolName(input.cluster, step.pool)], input.now, isDisruptive(step));
  if (pauses.length === 0) return undefined;
  const message = `Pool ${step.pool}: ${describePauses(pauses)}. To lift that: ${commandOn("resume", input.cluster)}.`;
  return { reason: "Paused", phase: "Paused", message };
}

/** A freeze holds a step on any resource that the step acts on. */
function freezeOn({ input, step, governing }: GateInput): ClosedGate | undefined {
  const resources = [input.cluster, ...governing.map(({ resource }) => resource)];
  const freezes = pausesHolding(input.controls, resources, input.now, true).filter(({ disruptive }) => disruptive);
  if (!isDisruptive(step) || freezes.length === 0) return undefined;
  return { reason: "Paused", phase: "Paused", message: `${describePauses(freezes)}.` };
}

/** A cluster's step that moves its pools waits for their pauses too. */
function pauseOfMovedPool({ step, governing }: GateInput): ClosedGate | undefined {
  const paused = step.kind === "update" ? governing.find(({ pauses }) => pauses.length > 0) : undefined;
  return (
    paused && { reason: "Paused", phase: "Paused", message: `Pool ${paused.pool}: ${describePauses(paused.pauses)}.` }
  );
}

export const modeGate: Gate = (asked) => {
  const { input, document } = asked;
  if (document.mode === "paused")
    return { reason: "Paused", phase: "Paused", message: pauseMessage(document, input.documents) };
  if (document.mode === "observe")
    return { reason: "Observing", phase: "Drifted", message: observeMessage(input, document) };
  return pauseOfMovedPool(asked) ?? freezeOn(asked) ?? pauseOfFormerDocument(asked);
};

/** The input as it would be after `gker resume`. */
export const withoutPauses = (input: PlanInput): PlanInput => ({
  ...input,
  controls: { ...input.controls, pauses: [] },
  documents: input.documents.map((document) => ({ ...document, pauses: [], mode: document.modeAfterResume })),
});
