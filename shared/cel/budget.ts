/** The library sets no limit on an evaluation, so every value that an expression works on is charged for by its size. */
import { Optional } from "@marcbachmann/cel-js";

/** A step is one value, one member of a list or map, or 16 characters. */
export const STEPS = 1_000_000;

const OVER = `it takes more than the limit of ${STEPS} steps; nest fewer loops, or build smaller lists`;

/** Evaluation is synchronous, so one counter serves all. */
let left = STEPS;

export function spend(steps: number): void {
  left -= steps;
  if (left < 0) throw new Error(OVER);
}

/** A list may hold the same inner list many times over, so each value is charged for as the walk reaches it. */
export function charge<T>(value: T): T {
  spend(typeof value === "string" || value instanceof Uint8Array ? 1 + (value.length >> 4) : 1);
  if (value instanceof Optional && value.hasValue()) charge(value.value());
  else if (Array.isArray(value)) value.forEach(charge);
  else if (value instanceof Map) [...value].forEach(charge);
  else if (value?.constructor === Object || (typeof value === "object" && value && !value.constructor))
    Object.entries(value).forEach(charge);
  return value;
}

/** `||` and `exists` pass over errors, so the budget is checked again at the end. */
export function withinBudget<T>(evaluate: () => T): T {
  left = STEPS;
  try {
    return evaluate();
  } finally {
    spend(0);
  }
}
