/** Readers from which the checks of a strategy and of a rule are put together. */
import type { Finding } from "./document.ts";
import { isObject, type Json } from "./json.ts";
import { type Read, readMapText } from "./scalars.ts";
import { didYouMean, nearest } from "./suggest.ts";
import { accept, type Report, readMap, wrongShape } from "./typed.ts";

type Place = Finding["path"];
export type Reader = (value: Json, path: Place, report: Report) => Json | undefined;

export const scalar =
  (read: (value: Json) => Read): Reader =>
  (value, path, report) =>
    accept(read(value), path, report);

/** An unknown key is always a fault: dropping `aproval` would remove a guard. */
export const block =
  (fields: Record<string, Reader>, ...required: string[]): Reader =>
  (value, path, report) => {
    const keys = Object.keys(fields);
    const faults = report.faults.length;
    const read = readMap(value, path, report, (item, place, key) => {
      if (keys.includes(key)) return fields[key]?.(item, place, report);
      const hint = didYouMean(nearest(key, keys)) || `; the fields here are ${keys.join(", ")}`;
      return accept({ fault: `unknown field${hint}` }, place, report);
    });
    const missing = report.faults.length > faults ? [] : required.filter((key) => read?.[key] === undefined);
    report.faults.push(...missing.map((key) => ({ path: [...path, key], message: "is missing" })));
    return read;
  };

export const list =
  (member: Reader, limit: number): Reader =>
  (value, path, report) => {
    if (!Array.isArray(value)) return wrongShape("a list", value, path, report);
    if (value.length > limit)
      return accept({ fault: `has ${value.length} entries, past the limit of ${limit}` }, path, report);
    return value.map(
      (item, index) =>
        (item === null
          ? accept({ fault: "is empty" }, [...path, index], report)
          : member(item, [...path, index], report)) ?? null,
    );
  };

/** A label without a value is a fault, since leaving it out would select more clusters. */
export const selector: Reader = (value, path, report) => {
  if (!isObject(value)) return wrongShape("a map of labels, such as {env: prod}", value, path, report);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      accept(item === null ? { fault: "needs a value" } : readMapText(item), [...path, key], report),
    ]),
  );
};

export type CheckedSpec<Spec> = { ok: true; spec: Spec } | { ok: false; faults: Finding[] };
