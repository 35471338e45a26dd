import * as z from "zod/mini";
import type { Controls } from "../../plan/core/controls.ts";
import { hold } from "./holds.ts";
import { flag, maybeNumber, maybeText, maybeTexts, number, text, textMap, texts } from "./values.ts";

const pauseTerms = { reason: maybeText, disruptive: flag, from: maybeNumber, until: maybeNumber, by: text, at: number };

export const controls = z.toZod<Controls>()(
  z.object({
    pauses: z.array(z.object({ ...pauseTerms, resource: text, fleet: maybeText })),
    approvals: z.array(
      z.object({ id: text, clusterId: maybeText, keys: texts, pools: maybeTexts, by: text, at: number }),
    ),
    request: maybeText,
    poolRequests: z.optional(textMap),
    pruned: z.optional(z.array(z.object({ resource: text, id: text, withCluster: flag }))),
    createdBeside: z.optional(z.record(text, texts)),
    resumed: z.optional(z.array(z.object({ fleet: text, resource: text }))),
    holds: z.optional(z.array(hold)),
  }),
);

const fleetPause = z.object({
  ...pauseTerms,
  id: text,
  /** The pause covers only this project, or only this location. */
  project: maybeText,
  location: maybeText,
});

export const fleetControls = z.object({
  pauses: z.array(fleetPause),
  /** The ids of the last pauses that were lifted. A cluster that had no spec then still has its copy of the pause. */
  lifted: maybeTexts,
});

export type FleetPause = z.infer<typeof fleetPause>;
export type FleetControls = z.infer<typeof fleetControls>;

export const NO_FLEET_CONTROLS: FleetControls = { pauses: [] };
