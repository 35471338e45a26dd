/** A Rule as it is stored, and the checks of its `spec`. The expression is checked elsewhere. */
import type { FleetObject, Labels } from "./fleet-object.ts";
import type { Json } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { formatName, type Kind, parseName } from "./names.ts";
import { block, type CheckedSpec, list, type Reader, scalar, selector } from "./readers.ts";
import { type Read, readChoice } from "./scalars.ts";
import { SEVERITIES, type Severity } from "./severity.ts";
import type { Report } from "./typed.ts";

export type RuleSpec = {
  kind: Kind;
  selector?: Labels;
  /** In CEL. */
  require: string;
  message?: string;
  /** `deny` by default. */
  action?: "deny" | "warn";
  /** The severity of the rule's findings: by default `high`, or `medium` if the rule only warns. */
  severity?: Severity;
  /** Full names. A cluster's name covers its pools. */
  except?: string[];
};

export type Rule = FleetObject<RuleSpec>;

const text = (limit: number): Reader =>
  scalar((value) => {
    if (typeof value !== "string" || value.trim() === "") return { fault: "expected text" };
    return value.length > limit ? { fault: `is longer than the limit of ${limit} characters` } : { value };
  });

function readException(value: Json): Read {
  const id = typeof value === "string" ? parseName(value.trim()) : undefined;
  return id ? { value: formatName(id) } : { fault: "expected a full name, such as projects/P/locations/L/clusters/C" };
}

const SPEC: Record<keyof RuleSpec, Reader> = {
  kind: scalar((value) => readChoice(value, ["Cluster", "NodePool"])),
  selector,
  require: text(LIMITS.ruleCharacters),
  message: text(LIMITS.ruleMessageCharacters),
  action: scalar((value) => readChoice(value, ["deny", "warn"])),
  severity: scalar((value) => readChoice(value, SEVERITIES)),
  except: list(scalar(readException), LIMITS.exceptionsPerRule),
};

export function checkRuleSpec(data: Json | undefined): CheckedSpec<RuleSpec> {
  const report: Report = { faults: [], warnings: [], ignoreUnknown: false };
  const spec = block(SPEC, "kind", "require")(data ?? {}, ["spec"], report) as RuleSpec;
  return report.faults.length > 0 ? { ok: false, faults: report.faults } : { ok: true, spec };
}
