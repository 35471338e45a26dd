import * as z from "zod/mini";
import type { Deprecation } from "../../plan/core/input.ts";
import type { Rule } from "../../spec/rule.ts";
import { SEVERITIES } from "../../spec/severity.ts";
import { flag, fleetObject, maybeNumber, maybeText, maybeTexts, number, text, textMap, texts } from "./values.ts";

const severity = z.enum(SEVERITIES);

export const rule = z.toZod<Rule>()(
  z.object({
    ...fleetObject,
    spec: z.object({
      kind: z.enum(["Cluster", "NodePool"]),
      selector: z.optional(textMap),
      require: text,
      message: maybeText,
      action: z.optional(z.enum(["deny", "warn"])),
      severity: z.optional(severity),
      except: maybeTexts,
    }),
  }),
);

const bulletin = z.object({
  id: text,
  /** GKE sends one notification for each of the two. If a notification names neither, both count as affected. */
  affects: z.optional(z.enum(["controlPlane", "nodes"])),
  severity,
  cveIds: texts,
  description: text,
  uri: text,
  minors: texts,
  patches: texts,
  /** The version that GKE suggests, which is on offer in the cluster's location. */
  target: text,
  manualSteps: z.boolean(),
});

/** The security bulletins that GKE has sent to one cluster. */
export const bulletins = z.object({ bulletins: z.array(bulletin) });

/** An answer of Google's, and when it was given. */
export interface Cached<T> {
  at: number;
  value: T;
}

/** The dates on which a minor's support ends. */
const support = z.object({ standard: text, extended: maybeText });

export const cachedSupport = z.object({ at: number, value: support });

export const cachedMachineSize = z.object({
  at: number,
  value: z.object({ cpus: number, memoryMb: number, gpus: number }),
});

export const cachedDeprecations = z.toZod<Cached<Deprecation[]>>()(
  z.object({
    at: number,
    value: z.array(z.object({ cluster: text, id: text, removedIn: maybeNumber, isOther: flag, use: text })),
  }),
);

export type Bulletin = z.infer<typeof bulletin>;
export type Support = z.infer<typeof support>;
