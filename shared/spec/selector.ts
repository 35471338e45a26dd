/** Label selectors, with kubectl's syntax and meaning. */
import type { JsonObject } from "./json.ts";

/** The label has one of `values`, or with no `values` any value. A `negated` one is also met by a missing label. */
export interface Requirement {
  key: string;
  values?: string[];
  negated?: boolean;
}

/** All of a selector's requirements must be met, so an empty selector matches everything. */
export type Selector = Requirement[];

/**
 * Each form matches one requirement, up to its comma. Keys and values may hold more characters than Kubernetes allows
 * in its own.
 */
const FORMS = [
  /^\s*(?<key>[^=!\s,]+)\s*(?:==?|(?<not>!=)(?!=))(?<value>[^,]*)/,
  /^\s*(?<key>[^=!\s,]+)\s+(?<not>not)?in\s*\((?<list>[^()]*)\)\s*(?=,|$)/,
  /^\s*(?:(?<not>!)\s*)?(?<key>[^=!\s,()<>]+)\s*(?=,|$)/,
];

/** Reads `env=prod,tier!=1,team in (a,b),zone notin (c),canary,!legacy`; nothing if any part is malformed. */
export function parseSelector(text: string): Selector | undefined {
  const selector: Selector = [];
  for (let start = 0; start <= text.length; ) {
    const rest = text.slice(start);
    const match = FORMS.map((form) => form.exec(rest)).find(Boolean);
    if (!match?.groups) return undefined;
    const { key = "", not, value, list } = match.groups;
    const values = (value ?? list)?.split(",").map((each) => each.trim());
    selector.push({ key, values, negated: not !== undefined });
    start += match[0].length + 1;
  }
  return selector;
}

function formatRequirement({ key, values, negated }: Requirement): string {
  const not = negated ? "!" : "";
  if (!values) return `${not}${key}`;
  if (values.length > 1) return `${key} ${negated ? "notin" : "in"} (${values.join(",")})`;
  // The space keeps a value that begins with `=` out of the operator.
  return `${key}${not}=${values.join("").replace(/^=/, " =")}`;
}

/** Text that `parseSelector` reads as the same selector. */
export const formatSelector = (selector: Selector): string => selector.map(formatRequirement).join(",");

export const matchesSelector = (selector: Selector, labels: JsonObject): boolean =>
  selector.every(({ key, values, negated = false }) => {
    const has = Object.hasOwn(labels, key) && (values?.some((value) => value === labels[key]) ?? true);
    return has !== negated;
  });
