import { shortName } from "../../spec/names.ts";
import { stepKey } from "../core/step.ts";
import type { Gate } from "./gate.ts";

/** A step waits for those that must come first. If one of them is stuck, the waiting step takes its phase. */
export const orderGate: Gate = ({ step, earlier }) => {
  const waited = step.after.flatMap((id) => earlier.get(stepKey(id)) ?? []).filter(({ gate }) => !gate?.inherited);
  const stuck = waited.find(({ gate }) => gate && gate.phase !== "Progressing");
  const first = stuck ?? waited[0];
  if (!first) return undefined;
  const message = `Waits for ${first.rpc} on ${shortName(first.resource)}${stuck?.gate ? `, which is ${stuck.gate.phase}` : ""}.`;
  return { reason: "Queued", phase: stuck?.gate?.phase ?? "Progressing", message };
};
