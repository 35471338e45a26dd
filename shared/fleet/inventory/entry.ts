/** A cluster or pool as `gker inventory -o json` prints it. */
import type { JsonObject } from "../../spec/json.ts";
import type { Kind } from "../../spec/names.ts";
import { SEVERITIES, type Severity } from "../../spec/severity.ts";

export type FindingKind =
  | "EndOfSupport"
  | "SecurityBulletin"
  | "DeprecatedApi"
  | "Insight"
  | "Condition"
  | "VersionSkew"
  | "AutoUpgrade"
  | "OldPatch"
  | "Rule";

/** How long before its end of support a minor is a finding. */
export const SUPPORT_WARNING_DAYS = 60;

export interface Risk {
  kind: FindingKind;
  severity: Severity;
  /** The minor, the bulletin's id, the insight's subtype, the condition's code or the rule's name. */
  id: string;
  message: string;
  /** Of a bulletin. */
  cveIds?: string[];
}

/** Findings of this kind may be missing. With `Listing`, so may whole clusters. */
export interface Unknown {
  kind: FindingKind | "Listing";
  /** The cause, with its remedy. */
  message: string;
}

export interface Entry {
  resource: string;
  /** A project is listed only to say what could not be read of it. */
  kind: Kind | "Project";
  managed: boolean;
  /** A replaced pool's name in GKE. */
  liveName?: string;
  version: string;
  channel: string;
  /** A date, or null if it is unknown. */
  endOfSupport: string | null;
  /** The labels that `-l` and the rules' selectors match. */
  labels: JsonObject;
  /** The gravest first. */
  findings: Risk[];
  unknown: Unknown[];
}

export const byGravity = (a: Pick<Risk, "severity">, b: Pick<Risk, "severity">): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
